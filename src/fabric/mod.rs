//! The model: nodes, ports and cables by index. A [`Builder`] fills it from a scan, a cache or text,
//! and nothing changes it after.

#![forbid(unsafe_code)]

mod builder;
pub mod chassis;
mod facts;
mod groups;
mod handles;
mod index;
mod link;
mod names;
mod parts;
mod problem;
mod state;
pub mod table;

pub(crate) use builder::Source;
pub use builder::{BuildError, Builder, Witness};
pub use facts::{NodeFacts, PortFacts};
pub use groups::{Group, Groups};
pub use handles::{Node, Port};
pub(crate) use index::Index;
#[cfg(feature = "capi")]
pub(crate) use index::{BUCKETS, bucket_of};
pub use link::{Link, Rates, Speed};
pub(crate) use parts::{NodeData, Parts, PortData};
pub use problem::{Completeness, Place, Problem, ProblemKind};
pub use state::{PhysicalState, PortState};

use crate::grow::table_id;

/// The most nodes that a scan or a load takes: over five times the LIDs that a subnet has.
pub const MAX_NODES: usize = 1 << 18;

/// The most ports that a scan or a load takes, counting port 0 and unseen ports on every node.
pub const MAX_PORTS: usize = 1 << 22;

table_id! {
    /// A node's position in [`Fabric::nodes`].
    pub NodeId
}

table_id! {
    /// A port's identity within its fabric. Its index is below the length of [`Fabric::ports`].
    pub PortId
}

/// An InfiniBand subnet, from [`Fabric::scan`], [`Fabric::load`] or a text file.
///
/// What its source doesn't say is unknown: methods that return an `Option` give `None` for it.
#[derive(Debug)]
pub struct Fabric {
    pub(crate) parts: Parts,
    pub(crate) start: Option<NodeId>,
    /// The ports as `ibnd_iter_ports` meets them.
    pub(crate) chained_ports: Vec<PortId>,
    pub(crate) index: Index,
}

impl Fabric {
    /// Every node, the one found last coming first. This is the order of `ibnd_iter_nodes`.
    ///
    /// From text, they are in the order in which it first names them.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> + DoubleEndedIterator + Clone {
        (0..self.parts.nodes.len()).map(|index| self.node(NodeId::new(index)))
    }

    /// The switches among [`nodes`](Self::nodes).
    pub fn switches(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.nodes().filter(|node| node.is_switch())
    }

    /// Every port, in the order of `ibnd_iter_ports`.
    pub fn ports(&self) -> impl ExactSizeIterator<Item = Port<'_>> + Clone {
        self.chained_ports.iter().map(|&id| self.port(id))
    }

    /// Every cable once, as its two ends.
    pub fn cables(&self) -> impl Iterator<Item = (Port<'_>, Port<'_>)> + Clone {
        let ends = self.nodes().flat_map(Node::cables);
        ends.filter(|(near, far)| (near.node().id(), near.number()) <= (far.node().id(), far.number()))
    }

    /// The node with this id. An id from another fabric gives a wrong node or a panic.
    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node::new(self, id)
    }

    /// The port with this id. An id from another fabric gives a wrong port or a panic.
    pub fn port(&self, id: PortId) -> Port<'_> {
        Port::new(self, id)
    }

    /// The node with this GUID.
    pub fn node_by_guid(&self, guid: u64) -> Option<Node<'_>> {
        self.index.node(guid).map(|id| self.node(id))
    }

    /// The port with this GUID. A switch's ports share one, and this gives the highest.
    pub fn port_by_guid(&self, guid: u64) -> Option<Port<'_>> {
        self.index.port(guid).map(|id| self.port(id))
    }

    /// A port whose LID range holds `lid`.
    pub fn port_by_lid(&self, lid: u16) -> Option<Port<'_>> {
        self.index.lid(lid).map(|id| self.port(id))
    }

    /// The node at which the scan started, or the first node if that is [unknown](Self::known_start).
    pub fn start(&self) -> Node<'_> {
        self.node(self.start.unwrap_or(NodeId::new(0)))
    }

    /// The node at which the scan started, which text need not say.
    pub fn known_start(&self) -> Option<Node<'_>> {
        self.start.map(|id| self.node(id))
    }

    /// Whether it was read from text, and so has no raw attributes.
    pub fn is_from_text(&self) -> bool {
        !self.parts.node_facts.is_empty()
    }

    /// The port by which the scan entered [`start`](Self::start). It is 0 if a file doesn't say.
    pub fn start_port(&self) -> u8 {
        self.parts.start_port
    }

    /// The hops in the longest route that was probed. Text gives 0.
    pub fn longest_route(&self) -> u32 {
        self.parts.longest_route
    }

    /// How many packets the scan sent, resends included. 0 after a load.
    pub fn packets_sent(&self) -> u32 {
        self.parts.packets_sent
    }

    /// What the scan missed, or found wrong.
    pub fn problems(&self) -> &[Problem] {
        &self.parts.problems
    }

    /// Whether anything is missing.
    pub fn completeness(&self) -> Completeness {
        if self.problems().iter().any(|problem| problem.kind.is_gap()) {
            Completeness::Partial
        } else if self.parts.gaps_are_known {
            Completeness::Complete
        } else {
            Completeness::Unknown
        }
    }
}
