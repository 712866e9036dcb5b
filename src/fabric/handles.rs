//! Cheap, copyable views for walking a fabric.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::{Fabric, NodeData, NodeFacts, NodeId, PortData, PortFacts, PortId};
use crate::mad::{Data, Description, NodeInfo, NodeKind, PortInfo, Route, SwitchInfo};

/// A switch, adapter or router of a [`Fabric`].
#[derive(Clone, Copy)]
pub struct Node<'a> {
    fabric: &'a Fabric,
    id: NodeId,
}

impl<'a> Node<'a> {
    pub(super) fn new(fabric: &'a Fabric, id: NodeId) -> Self {
        Self { fabric, id }
    }

    #[inline]
    pub(crate) fn data(self) -> &'a NodeData {
        &self.fabric.parts.nodes[self.id.index()]
    }

    /// What the text said, if it came from text.
    #[inline]
    pub(super) fn stated(self) -> Option<&'a NodeFacts> {
        self.fabric.parts.node_facts.get(self.id.index())
    }

    /// Its position in [`Fabric::nodes`].
    pub fn id(self) -> NodeId {
        self.id
    }

    /// The node GUID, unless it [is a stand-in](Self::guid_is_stand_in).
    pub fn guid(self) -> u64 {
        self.data().guid
    }

    /// Its type.
    pub fn kind(self) -> NodeKind {
        self.data().kind
    }

    /// Whether it is a switch.
    pub fn is_switch(self) -> bool {
        self.kind() == NodeKind::Switch
    }

    /// The name that it gives itself. It is empty if unknown.
    pub fn description(self) -> &'a Description {
        &self.data().description
    }

    /// Its NodeInfo, which is all zero in a fabric from text. See [`raw_info`](Self::raw_info).
    pub fn info(self) -> &'a NodeInfo {
        &self.data().info
    }

    /// Its SwitchInfo, which is all zero on other nodes and in a fabric from text.
    pub fn switch_info(self) -> &'a SwitchInfo {
        &self.data().switch_info
    }

    /// A working route to it from the port that scanned. A loaded fabric has none.
    pub fn route(self) -> Option<&'a Route> {
        self.fabric.parts.routes.get(self.id.index())
    }

    /// Its highest port number. If that is [unknown](Self::known_port_count), the highest that the text names.
    pub fn port_count(self) -> u8 {
        self.data().port_count
    }

    /// Its port with this number, if the scan saw it or the text names it.
    pub fn port(self, number: u8) -> Option<Port<'a>> {
        self.fabric.parts.port_at(self.id, number).map(|id| self.fabric.port(id))
    }

    /// Its ports, ascending: all of a switch's, and those of other nodes that the scan reached.
    ///
    /// From text, they are those that it names, and port 0 of a switch.
    pub fn ports(self) -> impl DoubleEndedIterator<Item = Port<'a>> + Clone {
        let slots = &self.fabric.parts.slots[self.data().slots()];
        slots.iter().flatten().map(move |&id| self.fabric.port(id))
    }

    /// Its cabled ports, ascending, each with the port at the far end.
    pub fn cables(self) -> impl DoubleEndedIterator<Item = (Port<'a>, Port<'a>)> + Clone {
        self.ports().filter_map(|port| Some((port, port.peer()?)))
    }

    /// Its cables to `other`, each as the port here and the port there.
    pub fn cables_to(self, other: Self) -> impl Iterator<Item = (Port<'a>, Port<'a>)> + Clone {
        self.cables().filter(move |(_, far)| far.node() == other)
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:#018x} \"{}\"", self.kind(), self.guid(), self.description())
    }
}

/// A port of a [`Node`].
#[derive(Clone, Copy)]
pub struct Port<'a> {
    fabric: &'a Fabric,
    id: PortId,
}

impl<'a> Port<'a> {
    pub(super) fn new(fabric: &'a Fabric, id: PortId) -> Self {
        Self { fabric, id }
    }

    #[inline]
    pub(crate) fn data(self) -> &'a PortData {
        &self.fabric.parts.ports[self.id.index()]
    }

    /// What the text said, if it came from text.
    #[inline]
    pub(super) fn stated(self) -> Option<&'a PortFacts> {
        self.fabric.parts.port_facts.get(self.id.index())
    }

    /// Its identity within the fabric.
    pub fn id(self) -> PortId {
        self.id
    }

    /// The node that it belongs to.
    pub fn node(self) -> Node<'a> {
        self.fabric.node(self.data().node)
    }

    /// Its number on its node. Port 0 is a switch's management port.
    pub fn number(self) -> u8 {
        self.data().number
    }

    /// The port GUID, which all ports of a switch share. It is 0 if [unknown](Self::known_guid).
    pub fn guid(self) -> u64 {
        self.data().guid
    }

    /// The port at the far end of its cable.
    pub fn peer(self) -> Option<Port<'a>> {
        self.data().peer.map(|id| self.fabric.port(id))
    }

    /// Its base LID, or port 0's on a switch. 0 until a subnet manager gives it one, or if [unknown](Self::known_lid).
    pub fn lid(self) -> u16 {
        self.data().lid
    }

    /// Its LID mask count: it owns 2 to that power LIDs. It is 0 if [unknown](Self::known_lmc).
    pub fn lmc(self) -> u8 {
        self.data().lmc
    }

    /// The unicast LIDs that it owns.
    pub fn lids(self) -> Range<u16> {
        self.data().lids()
    }

    /// Its PortInfo, which is all zero if it was never read. See [`raw_info`](Self::raw_info).
    pub fn info(self) -> &'a PortInfo {
        &self.data().info
    }

    /// Its Mellanox ExtendedPortInfo, if that was read.
    pub fn extended_info(self) -> Option<&'a Data> {
        self.data().extended.map(|id| &self.fabric.parts.extended[id.index()])
    }
}

impl fmt::Debug for Port<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} port {}", self.node(), self.number())
    }
}

/// Handles are equal if they are the same part of the same fabric, and within a fabric they sort by id.
macro_rules! compare_by_identity {
    ($handle:ident) => {
        impl PartialEq for $handle<'_> {
            fn eq(&self, other: &Self) -> bool {
                self.id == other.id && std::ptr::eq(self.fabric, other.fabric)
            }
        }

        impl Eq for $handle<'_> {}

        impl Hash for $handle<'_> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.id.hash(state);
            }
        }

        impl PartialOrd for $handle<'_> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl Ord for $handle<'_> {
            fn cmp(&self, other: &Self) -> Ordering {
                (self.id, std::ptr::from_ref(self.fabric)).cmp(&(other.id, std::ptr::from_ref(other.fabric)))
            }
        }
    };
}

compare_by_identity!(Node);
compare_by_identity!(Port);
