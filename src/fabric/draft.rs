//! A fabric's tables, as a scan or a load fills them.

use std::ops::Range;

use super::index::{self, Index};
use super::{Fabric, NodeId, Place, PortId, Problem};
use crate::grow::{self, Map, OutOfMemory, TryPush, table_id};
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
    /// Set by [`Draft::add_node`].
    pub first_slot: u32,
}

impl NodeData {
    /// Where this node's ports are in [`Draft::slots`], port 0 first.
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

/// What filled a draft.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Scan,
    /// A cache file that lists its problems.
    OwnCache,
    StockCache,
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    /// In list order: the node placed last comes first.
    pub nodes: Vec<NodeData>,
    /// In the order of placing after a scan, and of the file after a load.
    pub ports: Vec<PortData>,
    pub slots: Vec<Option<PortId>>,
    pub extended: Vec<Data>,
    /// One for each node after a scan, none after a load.
    pub routes: Vec<Route>,
    pub problems: Vec<Problem>,
    pub gaps_are_known: bool,
    pub start_port: u8,
    pub longest_route: u32,
    pub packets_sent: u32,
}

impl Draft {
    #[inline]
    pub fn add_node(&mut self, mut node: NodeData) -> Result<NodeId, OutOfMemory> {
        node.first_slot = self.slots.len() as u32;
        grow::extend_to(&mut self.slots, node.slots().end, None)?;
        self.nodes.try_push(node)?;
        Ok(NodeId::new(self.nodes.len() - 1))
    }

    /// Adds a port whose number fits its node.
    #[inline(always)]
    pub fn add_port(&mut self, port: PortData) -> Result<PortId, OutOfMemory> {
        let id = PortId::new(self.ports.len());
        let slot = self.nodes[port.node.index()].slot(port.number).expect("the number fits");
        self.slots[slot] = Some(id);
        self.ports.try_push(port)?;
        Ok(id)
    }

    pub fn set_extended(&mut self, port: PortId, data: Data) -> Result<(), OutOfMemory> {
        self.ports[port.index()].extended = Some(ExtendedId::new(self.extended.len()));
        self.extended.try_push(data)
    }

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

    pub fn place(&self, node: NodeId, port: Option<u8>) -> Place {
        Place { node, guid: self.nodes[node.index()].guid, port }
    }

    /// Makes the fabric. `placed` is every port, in the order of placing.
    pub fn finish(mut self, source: Source, start: NodeId, placed: &[PortId]) -> Result<Fabric, OutOfMemory> {
        let index = Index::new(&self, source, placed)?;
        if source != Source::OwnCache {
            index.report_duplicates(&mut self)?;
        }
        let chained_ports = index::chain(&self, placed)?;
        Ok(Fabric { data: self, start, chained_ports, index })
    }
}
