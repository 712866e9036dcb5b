//! Nodes and cables: the truth that a scan is held against.

use std::collections::BTreeSet;

use ibnetdisc::{Fabric, NodeKind, ScanOptions, Speed};

use crate::Wire;

const HIGHEST_LID: u32 = 0xBFFF;

/// A node's position in [`Topology::nodes`], and a port number.
pub type End = (usize, u8);

/// A port. On a switch only port 0 has a LID.
#[derive(Clone, Debug)]
pub struct SimPort {
    /// The far end of its cable.
    pub peer: Option<End>,
    /// Its base LID.
    pub lid: u16,
    /// The speed of its link.
    pub speed: Speed,
    /// The lanes of its link: 1, 2, 4, 8 or 12.
    pub width: u8,
    /// The highest speed that it supports and enables.
    pub best_speed: Speed,
    /// The most lanes that it supports and enables.
    pub best_width: u8,
    /// Its state, unless that is Active with a cable and Polling without.
    pub state: Option<LinkState>,
    /// Its operational data VLs: 1, 2, 4, 8 or 15. With 0 it does not say.
    pub data_vls: u8,
}

impl Default for SimPort {
    fn default() -> Self {
        let (speed, width) = (Speed::Hdr, 4);
        Self { peer: None, lid: 0, speed, width, best_speed: speed, best_width: width, state: None, data_vls: 0 }
    }
}

/// How far a link has come. The first three are for ports with no cable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names are the InfiniBand specification's")]
pub enum LinkState {
    Disabled,
    Polling,
    Training,
    Initialize,
    Armed,
    Active,
}

/// A switch, adapter or router.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields are NodeInfo's")]
pub struct SimNode {
    pub kind: NodeKind,
    pub guid: u64,
    pub system_guid: u64,
    pub vendor: u32,
    pub device: u16,
    pub description: Vec<u8>,
    pub lmc: u8,
    /// By number, from port 0.
    pub ports: Vec<SimPort>,
    /// A switch's linear forwarding table: an exit port for each LID from 0.
    pub table: Vec<u8>,
}

impl SimNode {
    /// Whether it is a switch.
    pub fn is_switch(&self) -> bool {
        self.kind == NodeKind::Switch
    }

    /// The GUID of one of its ports.
    pub fn port_guid(&self, port: u8) -> u64 {
        if self.is_switch() { self.guid } else { self.guid.wrapping_add(port.into()) }
    }

    /// Its highest port number.
    pub fn port_count(&self) -> u8 {
        (self.ports.len() - 1) as u8
    }

    /// Its cabled ports, each with the far end.
    pub fn cables(&self) -> impl Iterator<Item = (u8, End)> {
        (0..=u8::MAX).zip(&self.ports).filter_map(|(number, port)| Some((number, port.peer?)))
    }
}

/// A fabric. The scan runs on node 0: on its port 1, or port 0 if it is a switch.
#[derive(Clone, Debug, Default)]
pub struct Topology {
    /// Every node.
    pub nodes: Vec<SimNode>,
    /// The M_Key without which agents stay silent, or 0.
    pub mkey: u64,
    lids_given: u32,
}

impl Topology {
    /// Adds a node with the next GUID and LIDs, and returns its position.
    pub fn add(&mut self, kind: NodeKind, port_count: u8, description: impl Into<Vec<u8>>) -> usize {
        let (prefix, device) =
            if kind == NodeKind::Switch { (0x0002_C902_0000_0000, 0xD2F0) } else { (0x0002_C903_0000_0000, 0x101B) };
        let guid = prefix + 16 * (self.nodes.len() as u64 + 1);
        let ports = vec![SimPort::default(); usize::from(port_count) + 1];
        let description = description.into();
        self.nodes.push(SimNode {
            kind,
            guid,
            system_guid: guid,
            vendor: 0x2C9,
            device,
            description,
            lmc: 0,
            ports,
            table: Vec::new(),
        });
        self.give_lids(self.nodes.len() - 1);
        self.nodes.len() - 1
    }

    /// Adds a switch.
    pub fn add_switch(&mut self, port_count: u8, description: impl Into<Vec<u8>>) -> usize {
        self.add(NodeKind::Switch, port_count, description)
    }

    /// Adds an adapter with one port.
    pub fn add_host(&mut self, description: impl Into<Vec<u8>>) -> usize {
        self.add(NodeKind::Adapter, 1, description)
    }

    fn give_lids(&mut self, node: usize) {
        let node = &mut self.nodes[node];
        let (span, end_ports) = (1 << node.lmc, if node.is_switch() { 0..1 } else { 1..node.ports.len() });
        for port in &mut node.ports[end_ports] {
            let base = (self.lids_given + 1).next_multiple_of(span);
            self.lids_given = base + span - 1;
            port.lid = if self.lids_given <= HIGHEST_LID { base as u16 } else { 0 };
        }
    }

    /// Gives every adapter this LMC, and all nodes new LIDs. Once those run out, the rest have none.
    pub fn with_lmc(mut self, lmc: u8) -> Self {
        self.lids_given = 0;
        for node in 0..self.nodes.len() {
            self.nodes[node].lmc = if self.nodes[node].is_switch() { 0 } else { lmc };
            self.give_lids(node);
        }
        self
    }

    /// Replaces the sequential GUIDs with random ones.
    pub fn with_random_guids(mut self, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        for node in &mut self.nodes {
            node.guid = random.u64(1..1 << 59) << 4;
            node.system_guid = node.guid;
        }
        self
    }

    /// The lowest port of `node` that has no cable.
    pub fn free_port(&self, node: usize) -> Option<u8> {
        (1..=self.nodes[node].port_count()).find(|&port| self.peer((node, port)).is_none())
    }

    /// Cables the lowest free ports of two nodes, which may be one node.
    pub fn cable(&mut self, a: usize, b: usize) -> (End, End) {
        let near = (a, self.free_port(a).expect("a free port"));
        self.port_mut(near).peer = Some(near);
        let far = (b, self.free_port(b).expect("a free port"));
        self.plug(near, far);
        (near, far)
    }

    /// Cables two ports, after pulling what was in them.
    pub fn plug(&mut self, a: End, b: End) {
        self.pull(a);
        self.pull(b);
        self.port_mut(a).peer = Some(b);
        self.port_mut(b).peer = Some(a);
    }

    /// Takes out the cable at `end`, and returns where its other end was.
    pub fn pull(&mut self, end: End) -> Option<End> {
        let far = self.port_mut(end).peer.take()?;
        self.port_mut(far).peer = None;
        Some(far)
    }

    /// Makes the cables at `a` and `b` trade those ends.
    pub fn swap(&mut self, a: End, b: End) {
        for (far, end) in [(self.pull(a), b), (self.pull(b), a)] {
            self.plug(far.expect("two different cables"), end);
        }
    }

    /// Builds the cable at `end` for this speed: both ends run at it, and can do no better.
    pub fn set_speed(&mut self, end: End, speed: Speed) {
        self.edit_both_ends(end, |port| (port.speed, port.best_speed) = (speed, speed));
    }

    /// Has the cable at `end` train to this rate, whatever its ends enable.
    pub fn degrade(&mut self, end: End, width: u8, speed: Speed) {
        self.edit_both_ends(end, |port| (port.width, port.speed) = (width, speed));
    }

    /// Sets the state of the port at `end`, and of any at the far end.
    pub fn set_state(&mut self, end: End, state: LinkState) {
        self.edit_both_ends(end, |port| port.state = Some(state));
    }

    /// Gives every port this many operational data VLs.
    pub fn with_data_vls(mut self, count: u8) -> Self {
        self.nodes.iter_mut().flat_map(|node| &mut node.ports).for_each(|port| port.data_vls = count);
        self
    }

    fn edit_both_ends(&mut self, end: End, edit: impl Fn(&mut SimPort)) {
        for end in std::iter::once(end).chain(self.peer(end)) {
            edit(self.port_mut(end));
        }
    }

    /// The far end of the cable at `end`.
    pub fn peer(&self, (node, port): End) -> Option<End> {
        self.nodes[node].ports.get(usize::from(port))?.peer
    }

    fn port_mut(&mut self, (node, port): End) -> &mut SimPort {
        &mut self.nodes[node].ports[usize::from(port)]
    }

    /// The port that scans.
    pub fn home(&self) -> End {
        (0, u8::from(!self.nodes[0].is_switch()))
    }

    /// Each port at which a directed route from `start` arrives, for as long as the route leads on.
    pub fn walk(&self, start: End, hops: &[u8]) -> impl Iterator<Item = End> {
        hops.iter().enumerate().scan(start, move |at, (hop, &exit)| {
            let forwards = self.nodes[at.0].is_switch() || (hop == 0 && (at.0, exit) == self.home());
            *at = self.peer((at.0, exit)).filter(|_| forwards)?;
            Some(*at)
        })
    }

    /// Every cable, as the node GUID and port of each end, the lower first.
    pub fn cables(&self) -> BTreeSet<[(u64, u8); 2]> {
        let ends = self
            .nodes
            .iter()
            .flat_map(|node| node.cables().map(|(port, far)| [(node.guid, port), (self.nodes[far.0].guid, far.1)]));
        ends.filter(|[near, far]| near <= far).collect()
    }

    /// What a faultless scan with default options finds.
    pub fn scan(&self) -> Fabric {
        Fabric::scan_with(&mut Wire::new(self.clone()), &ScanOptions::default(), |_| {}).expect("a faultless scan")
    }
}
