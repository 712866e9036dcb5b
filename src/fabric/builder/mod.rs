//! The one way to make a fabric. Scans and caches add whole records to it, and text adds mentions.

mod duplicates;
mod mentions;

pub use mentions::{BuildError, Witness};

use super::index::{self, Index};
use super::parts::ExtendedId;
use super::{Fabric, NodeData, NodeId, Parts, PortData, PortId, Problem, ProblemKind};
use crate::grow::{self, OutOfMemory, TryPush};
use crate::mad::Data;

/// What filled a builder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Scan,
    /// A cache file that lists its problems.
    OwnCache,
    StockCache,
    Text,
}

/// Makes a [`Fabric`] from what a file says of its nodes, ports and cables, in any order and as often as it likes.
///
/// ```
/// use ibnetdisc::fabric::{Builder, NodeFacts, PortFacts, Witness};
/// use ibnetdisc::{Completeness, NodeKind, ProblemKind};
///
/// // A switch's record names an adapter, whose own record never comes.
/// let mut builder = Builder::default();
/// let switch = builder.node(0x10, NodeKind::Switch, Witness::Own, &NodeFacts::default())?;
/// let near = builder.port(switch, 7, Witness::Own, &PortFacts { lid: Some(3), ..Default::default() })?;
/// let adapter = builder.node(0x20, NodeKind::Adapter, Witness::Peer, &NodeFacts::default())?;
/// let far = builder.port(adapter, 1, Witness::Peer, &PortFacts::default())?;
/// builder.cable(near, far)?;
///
/// let fabric = builder.finish()?;
/// assert_eq!((fabric.port(near).known_lid(), fabric.port(far).known_lid()), (Some(3), None));
/// assert_eq!((fabric.completeness(), fabric.problems()[0].kind), (Completeness::Partial, ProblemKind::MissingRecord));
/// # Ok::<(), ibnetdisc::fabric::BuildError>(())
/// ```
#[derive(Debug, Default)]
pub struct Builder {
    pub(crate) parts: Parts,
    mentions: mentions::Mentions,
}

impl Builder {
    /// `slots` counts port 0 and the unseen ports of every node.
    pub(crate) fn with_capacity(nodes: usize, ports: usize, slots: usize) -> Result<Self, OutOfMemory> {
        let parts = Parts {
            nodes: grow::with_capacity(nodes)?,
            ports: grow::with_capacity(ports)?,
            slots: grow::with_capacity(slots)?,
            ..Parts::default()
        };
        Ok(Self { parts, mentions: Default::default() })
    }

    #[inline]
    pub(crate) fn add_node(&mut self, mut node: NodeData) -> Result<NodeId, OutOfMemory> {
        let Parts { nodes, slots, .. } = &mut self.parts;
        node.first_slot = slots.len() as u32;
        grow::extend_to(slots, node.slots().end, None)?;
        nodes.try_push(node)?;
        Ok(NodeId::new(nodes.len() - 1))
    }

    /// Adds a port whose number fits its node.
    #[inline(always)]
    pub(crate) fn add_port(&mut self, port: PortData) -> Result<PortId, OutOfMemory> {
        let Parts { nodes, ports, slots, .. } = &mut self.parts;
        let id = PortId::new(ports.len());
        slots[nodes[port.node.index()].slot(port.number).expect("the number fits")] = Some(id);
        ports.try_push(port)?;
        Ok(id)
    }

    pub(crate) fn set_extended(&mut self, port: PortId, data: Data) -> Result<(), OutOfMemory> {
        self.parts.ports[port.index()].extended = Some(ExtendedId::new(self.parts.extended.len()));
        self.parts.extended.try_push(data)
    }

    /// Cables two ports together. Does nothing and returns false if either has another cable.
    #[inline]
    pub(crate) fn join(&mut self, near: PortId, far: PortId) -> bool {
        let (ports, ends) = (&mut self.parts.ports, [(near, far), (far, near)]);
        let are_free = ends.iter().all(|&(port, peer)| ports[port.index()].peer.is_none_or(|old| old == peer));
        if are_free {
            for (port, peer) in ends {
                ports[port.index()].peer = Some(peer);
            }
        }
        are_free
    }

    /// Makes the fabric, and adds the problems that its source cannot tell of itself.
    ///
    /// `placed` is every port, in the order of placing.
    pub(crate) fn build(self, source: Source, start: Option<NodeId>, placed: &[PortId]) -> Result<Fabric, OutOfMemory> {
        let mut parts = self.parts;
        let index = Index::new(&parts, source, placed)?;
        if source != Source::OwnCache {
            duplicates::report(&index, &mut parts)?;
        }
        let chained_ports = index::chain(&parts, placed)?;
        let mut fabric = Fabric { parts, start, chained_ports, index };
        if source == Source::Text || !fabric.parts.gaps_are_known {
            report_loose_ends(&mut fabric)?;
        }
        Ok(fabric)
    }
}

/// A file that lists no problems gives its gaps away by switch ports that are up and lead nowhere.
fn report_loose_ends(fabric: &mut Fabric) -> Result<(), OutOfMemory> {
    let parts = &fabric.parts;
    let mut reported = grow::map_with_capacity(parts.problems.len())?;
    for place in parts.problems.iter().filter(|problem| problem.kind.is_gap()).filter_map(|problem| problem.place) {
        grow::insert(&mut reported, (place.node, place.port), ())?;
    }

    let loose_ends = fabric
        .switches()
        .flat_map(|switch| switch.ports())
        .filter(|port| port.peer().is_none() && port.number() != 0 && port.is_up() == Some(true))
        .map(|port| parts.place(port.node().id(), Some(port.number())))
        .filter(|place| !reported.contains_key(&(place.node, place.port)));
    let mut problems = grow::collect(loose_ends.map(|place| Problem::new(ProblemKind::LooseEnd, Some(place))))?;
    fabric.parts.problems.try_reserve(problems.len())?;
    fabric.parts.problems.append(&mut problems);
    Ok(())
}
