//! The tables that a fabric is made of.

use std::ops::Range;

use super::{NodeFacts, NodeId, Place, PortFacts, PortId, Problem};
use crate::grow::{self, Map, OutOfMemory, table_id};
use crate::mad::{Data, Description, NodeInfo, NodeKind, PortInfo, Route, SwitchInfo};

table_id! {
    pub(crate) ExtendedId
}

/// Fields that repeat part of an attribute are kept apart, since a cache file may disagree with it.
#[derive(Debug)]
pub(crate) struct NodeData {
    pub guid: u64,
    pub kind: NodeKind,
    pub port_count: u8,
    pub sma_lid: u16,
    pub sma_lmc: u8,
    pub enhanced_port0: u8,
    pub info: NodeInfo,
    pub switch_info: SwitchInfo,
    pub description: Description,
    /// Set by the builder.
    pub first_slot: u32,
}

impl NodeData {
    /// Where this node's ports are in [`Parts::slots`], port 0 first.
    pub fn slots(&self) -> Range<usize> {
        let first = self.first_slot as usize;
        first..first + usize::from(self.port_count) + 1
    }

    pub fn slot(&self, number: u8) -> Option<usize> {
        (number <= self.port_count).then(|| self.first_slot as usize + usize::from(number))
    }
}

#[derive(Debug)]
pub(crate) struct PortData {
    pub guid: u64,
    pub node: NodeId,
    pub number: u8,
    pub lid: u16,
    pub lmc: u8,
    /// The front-panel number that a cache file gave.
    pub saved_panel_number: u8,
    pub peer: Option<PortId>,
    pub extended: Option<ExtendedId>,
    pub info: PortInfo,
}

#[derive(Debug, Default)]
pub(crate) struct Parts {
    /// In list order: the node placed last comes first.
    pub nodes: Vec<NodeData>,
    /// In the order of placing after a scan, and of the file otherwise.
    pub ports: Vec<PortData>,
    pub slots: Vec<Option<PortId>>,
    pub extended: Vec<Data>,
    /// One for each node after a scan, none after a load.
    pub routes: Vec<Route>,
    /// One for each node and port of a fabric from text, whose raw attributes are all zero. Else none.
    pub node_facts: Vec<NodeFacts>,
    pub port_facts: Vec<PortFacts>,
    pub problems: Vec<Problem>,
    pub gaps_are_known: bool,
    pub start_port: u8,
    pub longest_route: u32,
    pub packets_sent: u32,
}

impl Parts {
    pub fn port_at(&self, node: NodeId, number: u8) -> Option<PortId> {
        self.slots[self.nodes[node.index()].slot(number)?]
    }

    /// For each GUID, the first node in the list that has it.
    pub fn nodes_by_guid(&self) -> Result<Map<u64, NodeId>, OutOfMemory> {
        let mut nodes = grow::map_with_capacity(self.nodes.len())?;
        for (position, node) in self.nodes.iter().enumerate() {
            grow::entry(&mut nodes, node.guid, NodeId::new(position))?;
        }
        Ok(nodes)
    }

    /// The nodes from last to first, each with its ports ascending.
    pub fn ports_from_last_node(&self) -> impl Iterator<Item = PortId> {
        self.nodes.iter().rev().flat_map(|node| self.slots[node.slots()].iter().flatten().copied())
    }

    pub fn place(&self, node: NodeId, port: Option<u8>) -> Place {
        Place { node, guid: self.nodes[node.index()].guid, port }
    }
}
