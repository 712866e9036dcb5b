//! Cheap, copyable views for walking a fabric.

use std::fmt;
use std::ops::Range;

use super::{Fabric, NodeData, NodeId, PortData, PortId};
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
        &self.fabric.data.nodes[self.id.index()]
    }

    /// Its position in [`Fabric::nodes`].
    pub fn id(self) -> NodeId {
        self.id
    }

    /// The node GUID.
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

    /// The name that it gives itself.
    pub fn description(self) -> &'a Description {
        &self.data().description
    }

    /// Its NodeInfo.
    pub fn info(self) -> &'a NodeInfo {
        &self.data().info
    }

    /// Its SwitchInfo, which is all zero on other nodes.
    pub fn switch_info(self) -> &'a SwitchInfo {
        &self.data().switch_info
    }

    /// A working route to it from the port that scanned. A loaded fabric has none.
    pub fn route(self) -> Option<&'a Route> {
        self.fabric.data.routes.get(self.id.index())
    }

    /// Its highest port number.
    pub fn port_count(self) -> u8 {
        self.data().port_count
    }

    /// Its port with this number, if the scan saw it.
    pub fn port(self, number: u8) -> Option<Port<'a>> {
        self.fabric.data.port_at(self.id, number).map(|id| self.fabric.port(id))
    }

    /// Its ports, ascending: all of a switch's, and those of other nodes that the scan reached.
    pub fn ports(self) -> impl DoubleEndedIterator<Item = Port<'a>> + Clone {
        let slots = &self.fabric.data.slots[self.data().slots()];
        slots.iter().flatten().map(move |&id| self.fabric.port(id))
    }

    /// Its cabled ports, ascending, each with the port at the far end.
    pub fn cables(self) -> impl DoubleEndedIterator<Item = (Port<'a>, Port<'a>)> + Clone {
        self.ports().filter_map(|port| Some((port, port.peer()?)))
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
        &self.fabric.data.ports[self.id.index()]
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

    /// The port GUID, which all ports of a switch share.
    pub fn guid(self) -> u64 {
        self.data().guid
    }

    /// The port at the far end of its cable.
    pub fn peer(self) -> Option<Port<'a>> {
        self.data().peer.map(|id| self.fabric.port(id))
    }

    /// Its base LID, or port 0's on a switch. 0 until a subnet manager gives it one.
    pub fn lid(self) -> u16 {
        self.data().lid
    }

    /// Its LID mask count: it owns 2 to that power LIDs.
    pub fn lmc(self) -> u8 {
        self.data().lmc
    }

    /// The unicast LIDs that it owns.
    pub fn lids(self) -> Range<u16> {
        self.data().lids()
    }

    /// Its PortInfo.
    pub fn info(self) -> &'a PortInfo {
        &self.data().info
    }

    /// Its Mellanox ExtendedPortInfo, if that was read.
    pub fn extended_info(self) -> Option<&'a Data> {
        self.data().extended.map(|id| &self.fabric.data.extended[id.index()])
    }
}

impl fmt::Debug for Port<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} port {}", self.node(), self.number())
    }
}
