//! Merges what a text says of each node and port, wherever and however often it says it.

use std::mem;

use super::{Builder, Source};
use crate::fabric::{
    Fabric, MAX_NODES, MAX_PORTS, NodeData, NodeFacts, NodeId, PortData, PortFacts, PortId, Problem, ProblemKind,
};
use crate::grow::{Map, OutOfMemory};
use crate::mad::{Description, NodeInfo, NodeKind, PortInfo, SwitchInfo};

/// Whose record a mention stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Witness {
    /// The node's own. Two such mentions must agree.
    Own,
    /// A neighbour's. It only fills in what the node's own record leaves unknown.
    Peer,
}

/// Why a [`Builder`] refused. Each `guid` is a node's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum BuildError {
    #[error("node {guid:#018x} was given another {fact} before")]
    NodeDiffers { guid: u64, fact: &'static str },
    #[error("port {port} of node {guid:#018x} was given another {fact} before")]
    PortDiffers { guid: u64, port: u8, fact: &'static str },
    #[error("node {guid:#018x} has {count} ports, so it has no port {port}")]
    NoSuchPort { guid: u64, port: u8, count: u8 },
    #[error("node {guid:#018x} is no switch, so it has no port 0")]
    NoPort0 { guid: u64 },
    #[error("node {guid:#018x} has a cable at port 0, which is inside it")]
    CableAtPort0 { guid: u64 },
    #[error("LMC {0} is above 7")]
    Lmc(u8),
    #[error("the fabric has more than the limit of {MAX_NODES} nodes or {MAX_PORTS} ports")]
    TooLarge,
    #[error("it holds no node")]
    Empty,
    #[error("out of memory")]
    OutOfMemory,
}

impl From<OutOfMemory> for BuildError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// What is known besides each node's and port's own facts, which are in the parts.
#[derive(Debug, Default)]
pub(super) struct Mentions {
    by_guid: Map<u64, NodeId>,
    nodes: Vec<NodeMentions>,
    ports: Vec<PortMentions>,
    /// The sum of `port_count` over the nodes.
    port_total: usize,
    start: Option<(u64, Option<u8>)>,
}

#[derive(Debug, Default)]
struct NodeMentions {
    from_peers: NodeFacts,
    has_record: bool,
    has_twin: bool,
    /// The count that was stated, or else the highest port so far. Until the end, the node may have more slots.
    port_count: u8,
}

#[derive(Debug, Default)]
struct PortMentions {
    from_peers: PortFacts,
    names_its_cable: bool,
}

impl Builder {
    /// Adds the node with this GUID, or adds to what is known of it.
    pub fn node(
        &mut self,
        guid: u64,
        kind: NodeKind,
        witness: Witness,
        facts: &NodeFacts,
    ) -> Result<NodeId, BuildError> {
        let node = match self.mentions.by_guid.get(&guid) {
            Some(&node) => node,
            None => self.new_node(guid, kind)?,
        };
        if self.parts.nodes[node.index()].kind != kind {
            return Err(BuildError::NodeDiffers { guid, fact: "type" });
        }
        let mentions = &mut self.mentions.nodes[node.index()];
        if witness == Witness::Peer {
            mentions.from_peers.absorb(facts);
            return Ok(node);
        }
        mentions.has_record = true;
        let highest = mentions.port_count;
        if let Some(fact) = self.parts.node_facts[node.index()].absorb(facts) {
            self.disagree(node, |guid| BuildError::NodeDiffers { guid, fact })?;
        }
        if let Some(count) = facts.port_count {
            if count < highest {
                return Err(BuildError::NoSuchPort { guid, port: highest, count });
            }
            self.widen(node, count)?;
        }
        Ok(node)
    }

    /// Adds a port of `node`, or adds to what is known of it. A switch's GUID, LID and LMC hold for all its ports.
    pub fn port(
        &mut self,
        node: NodeId,
        number: u8,
        witness: Witness,
        facts: &PortFacts,
    ) -> Result<PortId, BuildError> {
        if let Some(lmc) = facts.lmc.filter(|&lmc| lmc > PortInfo::HIGHEST_LMC) {
            return Err(BuildError::Lmc(lmc));
        }
        let port = match self.parts.port_at(node, number) {
            Some(port) => port,
            None => self.new_port(node, number)?,
        };
        if let Some(port0) = self.parts.port_at(node, 0) {
            self.mention_port(port0, witness, &facts.address())?;
        }
        self.mention_port(port, witness, facts)?;
        Ok(port)
    }

    /// Notes that the record of `near` names `far` as its peer. A whole file names each cable from both ends.
    ///
    /// A port that is given a second cable keeps its first, and has a problem: a scan shows two devices with one GUID so.
    pub fn cable(&mut self, near: PortId, far: PortId) -> Result<(), BuildError> {
        for (end, other) in [(near, far), (far, near)] {
            let PortData { node, number, peer, .. } = self.parts.ports[end.index()];
            if number == 0 {
                return Err(BuildError::CableAtPort0 { guid: self.parts.nodes[node.index()].guid });
            }
            if peer.is_some_and(|peer| peer != other) {
                self.report_twin(node, Some(number));
            }
        }
        self.join(near, far);
        self.mentions.ports[near.index()].names_its_cable = true;
        Ok(())
    }

    /// Notes where the scan started. It is ignored if no node has this GUID in the end.
    pub fn start_at(&mut self, guid: u64, port: Option<u8>) {
        self.mentions.start = Some((guid, port));
    }

    /// Makes the fabric. It is partial if a node has no record of its own, if only one end names a cable, or if a
    /// switch port is up and leads nowhere.
    pub fn finish(mut self) -> Result<Fabric, BuildError> {
        if self.parts.nodes.is_empty() {
            return Err(BuildError::Empty);
        }
        for node in (0..self.parts.nodes.len()).map(NodeId::new) {
            self.settle_node(node)?;
        }
        self.settle_ports();
        let mentions = mem::take(&mut self.mentions);
        let start = mentions.start.and_then(|(guid, port)| Some((*mentions.by_guid.get(&guid)?, port)));
        drop(mentions);

        let parts = &mut self.parts;
        parts.start_port = start.and_then(|(_, port)| port).unwrap_or(0);
        parts.gaps_are_known = true;
        let placed: Vec<_> = parts.ports_from_last_node().collect();
        Ok(self.build(Source::Text, start.map(|(node, _)| node), &placed)?)
    }

    fn new_node(&mut self, guid: u64, kind: NodeKind) -> Result<NodeId, BuildError> {
        let node = self.add_node(NodeData {
            guid,
            kind,
            port_count: 0,
            sma_lid: 0,
            sma_lmc: 0,
            enhanced_port0: 0,
            info: NodeInfo([0; 64]),
            switch_info: SwitchInfo([0; 64]),
            description: Description([0; 64]),
            first_slot: 0,
        })?;
        self.parts.node_facts.push(NodeFacts::default());
        self.mentions.nodes.push(NodeMentions::default());
        self.mentions.by_guid.insert(guid, node);
        if kind == NodeKind::Switch {
            self.new_port(node, 0)?;
        }
        self.check_limits()?;
        Ok(node)
    }

    fn new_port(&mut self, node: NodeId, number: u8) -> Result<PortId, BuildError> {
        let NodeData { guid, kind, .. } = self.parts.nodes[node.index()];
        if number == 0 && kind != NodeKind::Switch {
            return Err(BuildError::NoPort0 { guid });
        }
        if let Some(count) = self.parts.node_facts[node.index()].port_count.filter(|&count| count < number) {
            return Err(BuildError::NoSuchPort { guid, port: number, count });
        }
        self.widen(node, number)?;
        let port = self.add_port(PortData {
            guid: 0,
            node,
            number,
            lid: 0,
            lmc: 0,
            saved_panel_number: 0,
            peer: None,
            extended: None,
            info: PortInfo::MISSING,
        })?;
        self.parts.port_facts.push(PortFacts::default());
        self.mentions.ports.push(PortMentions::default());
        Ok(port)
    }

    /// Gives `node` at least `count` ports.
    fn widen(&mut self, node: NodeId, count: u8) -> Result<(), BuildError> {
        let known = &mut self.mentions.nodes[node.index()].port_count;
        self.mentions.port_total += usize::from(count.saturating_sub(*known));
        *known = count.max(*known);
        let (data, slots) = (&mut self.parts.nodes[node.index()], &mut self.parts.slots);
        if count > data.port_count {
            // The slots move to the end. Doubling them keeps what is left behind in proportion.
            let old = data.slots();
            (data.first_slot, data.port_count) = (slots.len() as u32, count.max(data.port_count.saturating_mul(2)));
            slots.extend_from_within(old);
            slots.resize(data.slots().end, None);
        }
        self.check_limits()
    }

    fn check_limits(&self) -> Result<(), BuildError> {
        let nodes = self.parts.nodes.len();
        if nodes > MAX_NODES || nodes + self.mentions.port_total > MAX_PORTS {
            Err(BuildError::TooLarge)
        } else {
            Ok(())
        }
    }

    fn mention_port(&mut self, id: PortId, witness: Witness, facts: &PortFacts) -> Result<(), BuildError> {
        if witness == Witness::Peer {
            self.mentions.ports[id.index()].from_peers.absorb(facts);
        } else if let Some(fact) = self.parts.port_facts[id.index()].absorb(facts) {
            let PortData { node, number: port, .. } = self.parts.ports[id.index()];
            self.disagree(node, |guid| BuildError::PortDiffers { guid, port, fact })?;
        }
        Ok(())
    }

    fn settle_node(&mut self, node: NodeId) -> Result<(), BuildError> {
        let (facts, mentions) = (&mut self.parts.node_facts[node.index()], &self.mentions.nodes[node.index()]);
        facts.absorb(&mentions.from_peers);
        // A neighbour's word doesn't count against a port that is there.
        facts.port_count = facts.port_count.filter(|&count| count >= mentions.port_count);
        let (count, description) = (facts.port_count.unwrap_or(mentions.port_count), facts.description);
        if !mentions.has_record {
            self.report(ProblemKind::MissingRecord, node, None);
        }
        self.widen(node, count)?;
        let data = &mut self.parts.nodes[node.index()];
        data.port_count = count;
        data.description = description.unwrap_or(data.description);
        Ok(())
    }

    fn settle_ports(&mut self) {
        for (facts, mentions) in self.parts.port_facts.iter_mut().zip(&self.mentions.ports) {
            facts.absorb(&mentions.from_peers);
        }
        for position in 0..self.parts.ports.len() {
            let parts = &mut self.parts;
            let PortData { node, number, peer, .. } = parts.ports[position];
            let mut facts = parts.port_facts[position];
            if let Some(port0) = parts.port_at(node, 0) {
                let PortFacts { guid, lid, lmc, .. } = parts.port_facts[port0.index()];
                facts = PortFacts { guid, lid, lmc, ..facts };
            } else if parts.node_facts[node.index()].guid_is_stand_in {
                facts.guid.get_or_insert(parts.nodes[node.index()].guid);
            }
            if let Some(far) = peer.map(|peer| &parts.port_facts[peer.index()]) {
                (facts.width, facts.speed) = (facts.width.or(far.width), facts.speed.or(far.speed));
            }
            parts.port_facts[position] = facts;
            let port = &mut parts.ports[position];
            (port.guid, port.lid, port.lmc) = (facts.guid.unwrap_or(0), facts.lid.unwrap_or(0), facts.lmc.unwrap_or(0));

            let is_silent = peer.is_some() && !self.mentions.ports[position].names_its_cable;
            if is_silent && self.mentions.nodes[node.index()].has_record {
                self.report(ProblemKind::OneSidedCable, node, Some(number));
            }
        }
    }

    /// Two records of one node contradict each other, unless two adapters may share the port GUID that stands in.
    fn disagree(&mut self, node: NodeId, error: impl FnOnce(u64) -> BuildError) -> Result<(), BuildError> {
        if !self.parts.node_facts[node.index()].guid_is_stand_in {
            return Err(error(self.parts.nodes[node.index()].guid));
        }
        self.report_twin(node, None);
        Ok(())
    }

    /// Reports, once, that two devices seem to have the GUID of `node`.
    fn report_twin(&mut self, node: NodeId, port: Option<u8>) {
        if !mem::replace(&mut self.mentions.nodes[node.index()].has_twin, true) {
            let place = self.parts.place(node, port);
            self.parts
                .problems
                .push(Problem { subject: place.guid, ..Problem::new(ProblemKind::DuplicateNodeGuid, Some(place)) });
        }
    }

    fn report(&mut self, kind: ProblemKind, node: NodeId, port: Option<u8>) {
        self.parts.problems.push(Problem::new(kind, Some(self.parts.place(node, port))));
    }
}
