//! The C structs' records, for a save: callers edit GUIDs and descriptions in place and then save.

use std::iter::successors;
use std::ptr::NonNull;

use zerocopy::IntoBytes;

use super::edge::Refusal;
use super::types::{ibnd_fabric, ibnd_node, ibnd_port};
use super::view::{self, Private};
use crate::fabric::{NodeId, Problem};
use crate::format::cache::{Key, NodeRecord, PortRecord, Records, Summary};
use crate::mad::Data;

/// No callback runs during a save, so for that long the structs may be borrowed.
pub(super) struct ViewRecords<'a> {
    public: &'a ibnd_fabric,
    private: &'a Private,
    start: NonNull<ibnd_node>,
}

impl<'a> ViewRecords<'a> {
    /// # Safety
    ///
    /// `fabric` is null or a live fabric whose pointers are valid, and nothing changes it for `'a`.
    pub unsafe fn new(fabric: *mut ibnd_fabric) -> Result<Self, Refusal> {
        // SAFETY: the caller vouches for it.
        let both = unsafe { fabric.as_ref().zip(view::private(fabric)) };
        let (public, private) = both.ok_or(Refusal::Argument("the fabric to save is NULL"))?;
        let start = NonNull::new(public.from_node).ok_or(Refusal::Argument("the fabric's from_node is NULL"))?;
        Ok(Self { public, private, start })
    }

    #[inline]
    fn read<T>(&self, address: NonNull<T>) -> &'a T {
        // SAFETY: every address here comes from the fabric, which `new`'s caller vouches for.
        unsafe { address.as_ref() }
    }
}

impl Records for ViewRecords<'_> {
    type Node = NonNull<ibnd_node>;
    type Port = NonNull<ibnd_port>;

    fn summary(&self) -> Summary<Self::Node> {
        Summary {
            start: self.start,
            start_port: self.public.from_portnum as u8,
            longest_route: self.public.maxhops_discovered,
            gaps_are_known: self.private.gaps_are_known,
        }
    }

    fn nodes(&self) -> impl Iterator<Item = Self::Node> {
        successors(NonNull::new(self.public.nodes), |&node| NonNull::new(self.read(node).next))
    }

    fn ports(&self) -> impl Iterator<Item = Self::Port> {
        let chain =
            |&head: &*mut ibnd_port| successors(NonNull::new(head), |&port| NonNull::new(self.read(port).htnext));
        self.public.portstbl.iter().flat_map(chain)
    }

    /// Walks the chains side by side, so that their cache misses overlap.
    fn count_ports(&self, wanted: impl Fn(Self::Port) -> bool) -> usize {
        let mut chains: Vec<_> = self.public.portstbl.into_iter().filter_map(NonNull::new).collect();
        let mut count = 0;
        while !chains.is_empty() {
            chains.retain_mut(|port| {
                count += usize::from(wanted(*port));
                NonNull::new(self.read(*port).htnext).map(|next| *port = next).is_some()
            });
        }
        count
    }

    fn ports_of(&self, node: Self::Node) -> impl Iterator<Item = Self::Port> {
        let node = self.read(node);
        let slots = (0..=node.numports as u8)
            .filter_map(|number| NonNull::new(node.ports).and(NonNull::new(node.ports.wrapping_add(number.into()))));
        slots.filter_map(|slot| NonNull::new(*self.read(slot)))
    }

    fn node_of(&self, port: Self::Port) -> Self::Node {
        NonNull::new(self.read(port).node).expect("a port has a node")
    }

    fn peer_of(&self, port: Self::Port) -> Option<Self::Port> {
        NonNull::new(self.read(port).remoteport)
    }

    fn key(&self, port: Self::Port) -> Key {
        let port = self.read(port);
        Key { guid: port.guid.into(), number: port.portnum as u8 }
    }

    fn node_record(&self, node: Self::Node) -> NodeRecord {
        let node = self.read(node);
        NodeRecord {
            sma_lid: node.smalid.into(),
            sma_lmc: node.smalmc,
            enhanced_port0: node.smaenhsp0 as u8,
            switch_info: node.switchinfo,
            guid: node.guid.into(),
            kind: node.r#type as u8,
            port_count: node.numports as u8,
            info: node.info,
            description: std::array::from_fn(|i| node.nodedesc.as_bytes()[i]),
        }
    }

    #[inline]
    fn port_record(&self, address: Self::Port) -> PortRecord {
        let port = self.read(address);
        PortRecord {
            key: self.key(address),
            panel_number: port.ext_portnum as u8,
            lid: port.base_lid.into(),
            lmc: port.lmc,
            info: port.info,
            node_guid: self.read(self.node_of(address)).guid.into(),
            has_peer: 0,
            peer: Key::default(),
        }
    }

    #[inline]
    fn extended(&self, port: Self::Port) -> Option<Data> {
        let data = &self.read(port).ext_info;
        // Quicker than a comparison, which calls `memcmp`.
        (data.iter().fold(0, |any, byte| any | byte) != 0).then_some(*data)
    }

    fn problems(&self) -> &[Problem] {
        &self.private.problems
    }

    fn node(&self, id: NodeId) -> Self::Node {
        NonNull::new(self.private.arena.node(id)).expect("the arena is not at address 0")
    }
}
