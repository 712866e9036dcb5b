//! The model's records, for a save.

use std::io;

use super::records::{Key, NodeRecord, PortRecord};
use super::save::{Records, Summary};
use crate::fabric::chassis::Grouping;
use crate::fabric::{Fabric, NodeId, PortId, Problem};
use crate::mad::Data;

pub(super) struct ModelRecords<'a> {
    fabric: &'a Fabric,
    grouping: Grouping,
}

impl<'a> ModelRecords<'a> {
    pub fn new(fabric: &'a Fabric) -> io::Result<Self> {
        if fabric.is_from_text() {
            let why = "a cache holds the attributes that a scan reads, and text lacks them; keep the text file instead";
            return Err(io::Error::new(io::ErrorKind::Unsupported, why));
        }
        Ok(Self { fabric, grouping: Grouping::new(fabric)? })
    }
}

impl Records for ModelRecords<'_> {
    type Node = NodeId;
    type Port = PortId;

    fn summary(&self) -> Summary<NodeId> {
        let parts = &self.fabric.parts;
        Summary {
            start: self.fabric.start().id(),
            start_port: parts.start_port,
            longest_route: parts.longest_route,
            gaps_are_known: parts.gaps_are_known,
        }
    }

    fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.fabric.nodes().map(|node| node.id())
    }

    fn ports(&self) -> impl Iterator<Item = PortId> {
        self.fabric.ports().map(|port| port.id())
    }

    fn ports_of(&self, node: NodeId) -> impl Iterator<Item = PortId> {
        self.fabric.node(node).ports().map(|port| port.id())
    }

    fn node_of(&self, port: PortId) -> NodeId {
        self.fabric.port(port).data().node
    }

    fn peer_of(&self, port: PortId) -> Option<PortId> {
        self.fabric.port(port).data().peer
    }

    fn key(&self, port: PortId) -> Key {
        let port = self.fabric.port(port);
        Key { guid: port.guid().into(), number: port.number() }
    }

    fn node_record(&self, node: NodeId) -> NodeRecord {
        let node = self.fabric.node(node).data();
        NodeRecord {
            sma_lid: node.sma_lid.into(),
            sma_lmc: node.sma_lmc,
            enhanced_port0: node.enhanced_port0,
            switch_info: node.switch_info.0,
            guid: node.guid.into(),
            kind: node.kind.into(),
            port_count: node.port_count,
            info: node.info.0,
            description: node.description.0,
        }
    }

    fn port_record(&self, id: PortId) -> PortRecord {
        let port = self.fabric.port(id);
        PortRecord {
            key: self.key(id),
            panel_number: self.grouping.panel_number(port),
            lid: port.lid().into(),
            lmc: port.lmc(),
            info: port.info().0,
            node_guid: port.node().guid().into(),
            has_peer: 0,
            peer: Key::default(),
        }
    }

    fn extended(&self, port: PortId) -> Option<Data> {
        self.fabric.port(port).extended_info().copied()
    }

    fn problems(&self) -> &[Problem] {
        self.fabric.problems()
    }

    fn node(&self, id: NodeId) -> NodeId {
        id
    }
}
