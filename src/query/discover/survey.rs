//! What a scan has learned so far, in the order in which it came.

use std::num::NonZeroU32;

use super::ScanOptions;
use crate::Error;
use crate::fabric::{MAX_NODES, MAX_PORTS};
use crate::grow::{self, Map, OutOfMemory, TryPush, table_id};
use crate::mad::{Data, Description, NodeInfo, NodeKind, PortInfo, Route, SwitchInfo};

table_id! {
    pub(super) FoundId
}

table_id! {
    ReadingId
}

table_id! {
    ExtendedId
}

/// One end of a cable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct End {
    pub node: FoundId,
    pub port: u8,
}

impl FoundId {
    pub fn at(self, port: u8) -> End {
        End { node: self, port }
    }
}

/// A node that has answered.
pub(super) struct FoundNode {
    /// Its first answer.
    pub info: NodeInfo,
    pub switch_info: SwitchInfo,
    pub description: Description,
    /// The route by which it is read, and the port at which that arrives.
    pub route: Route,
    pub entry: u8,
    /// Hops from the hub by the shortest way known.
    pub distance: u32,
    /// Answers that came along `route`, and how many of them needed a resend.
    pub answers: u32,
    pub resent_answers: u32,
    /// Its route now leads to another node, so what was probed through it may be that node's.
    pub has_moved: bool,
    /// It had to be read by another route, so the order must not enter it by a suspect cable.
    pub was_rerouted: bool,
    first_port: u32,
}

impl FoundNode {
    pub fn is_switch(&self) -> bool {
        self.info.kind() == NodeKind::Switch
    }
}

#[derive(Clone, Default)]
pub(super) struct FoundPort {
    /// Where this port itself was seen to lead: by a probe out of it, or by entering its node here.
    pub seen: Option<End>,
    pub was_entered: bool,
    /// The far end of its cable. Until [`Survey::settle_cables`] it may be another port's mere claim.
    pub peer: Option<End>,
    /// A request that crossed this cable failed, and the cable may be why.
    pub is_suspect: bool,
    pub was_scouted: bool,
    reading: Option<ReadingId>,
}

struct Reading {
    /// Only for the ports of adapters and routers.
    guid: u64,
    info: Option<PortInfo>,
    extended: Option<ExtendedId>,
}

/// Where a scan starts.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub end: End,
    pub route: Route,
}

pub(super) struct Survey {
    pub nodes: Vec<FoundNode>,
    pub ports: Vec<FoundPort>,
    readings: Vec<Reading>,
    extended: Vec<Data>,
    by_guid: Map<u64, FoundId>,
    /// The node that `from` names, once it has answered.
    pub start: Option<Origin>,
    /// When the start is a far adapter, the port that it is cabled to.
    pub pivot: Option<Origin>,
    pub from: Route,
    pub max_hops: Option<NonZeroU32>,
    wants_extended: bool,
    local_lid: u16,
}

impl Survey {
    pub fn new(options: &ScanOptions, local_lid: u16) -> Self {
        Self {
            nodes: Vec::new(),
            ports: Vec::new(),
            readings: Vec::new(),
            extended: Vec::new(),
            by_guid: Map::default(),
            start: None,
            pivot: None,
            from: options.from.sent_from(local_lid),
            max_hops: options.max_hops,
            wants_extended: options.extended_port_info,
            local_lid,
        }
    }

    pub fn node(&self, id: FoundId) -> &FoundNode {
        &self.nodes[id.index()]
    }

    pub fn node_mut(&mut self, id: FoundId) -> &mut FoundNode {
        &mut self.nodes[id.index()]
    }

    pub fn node_ids(&self) -> impl Iterator<Item = FoundId> + use<> {
        (0..self.nodes.len()).map(FoundId::new)
    }

    /// Every port of `node` but port 0.
    pub fn ends(&self, node: FoundId) -> impl Iterator<Item = End> + use<> {
        (1..=self.node(node).info.port_count()).map(move |port| node.at(port))
    }

    pub fn find(&self, guid: u64) -> Option<FoundId> {
        self.by_guid.get(&guid).copied()
    }

    pub fn port_index(&self, end: End) -> usize {
        self.node(end.node).first_port as usize + usize::from(end.port)
    }

    pub fn port(&self, end: End) -> &FoundPort {
        &self.ports[self.port_index(end)]
    }

    pub fn port_mut(&mut self, end: End) -> &mut FoundPort {
        let index = self.port_index(end);
        &mut self.ports[index]
    }

    pub fn add_node(&mut self, info: NodeInfo, route: Route, distance: u32) -> Result<FoundId, Error> {
        let first_port = self.ports.len();
        let port_total = first_port + usize::from(info.port_count()) + 1;
        if self.nodes.len() == MAX_NODES || port_total > MAX_PORTS {
            return Err(Error::TooLarge);
        }
        let id = FoundId::new(self.nodes.len());
        grow::extend_to(&mut self.ports, port_total, FoundPort::default())?;
        grow::insert(&mut self.by_guid, info.guid(), id)?;
        self.nodes.try_push(FoundNode {
            info,
            switch_info: SwitchInfo([0; 64]),
            description: Description([0; 64]),
            route,
            entry: info.local_port(),
            distance,
            answers: 0,
            resent_answers: 0,
            has_moved: false,
            was_rerouted: false,
            first_port: first_port as u32,
        })?;
        Ok(id)
    }

    fn reading(&self, end: End) -> Option<&Reading> {
        self.port(end).reading.map(|id| &self.readings[id.index()])
    }

    fn reading_mut(&mut self, end: End) -> Result<&mut Reading, OutOfMemory> {
        let next = ReadingId::new(self.readings.len());
        let id = *self.port_mut(end).reading.get_or_insert(next);
        if id == next {
            self.readings.try_push(Reading { guid: 0, info: None, extended: None })?;
        }
        Ok(&mut self.readings[id.index()])
    }

    /// Notes a port of an adapter or router, and says whether it is new.
    pub fn add_end_port(&mut self, end: End, guid: u64) -> Result<bool, OutOfMemory> {
        let is_new = self.reading(end).is_none();
        if is_new {
            self.reading_mut(end)?.guid = guid;
        }
        Ok(is_new)
    }

    pub fn port_guid(&self, end: End) -> u64 {
        let node = self.node(end.node);
        self.reading(end).filter(|_| !node.is_switch()).map_or(node.info.port_guid(), |reading| reading.guid)
    }

    pub fn port_info(&self, end: End) -> Option<&PortInfo> {
        self.reading(end)?.info.as_ref()
    }

    pub fn set_port_info(&mut self, end: End, info: PortInfo) -> Result<(), OutOfMemory> {
        self.reading_mut(end)?.info = Some(info);
        Ok(())
    }

    pub fn extended(&self, end: End) -> Option<&Data> {
        self.reading(end)?.extended.map(|id| &self.extended[id.index()])
    }

    pub fn set_extended(&mut self, end: End, data: Data) -> Result<(), OutOfMemory> {
        self.reading_mut(end)?.extended = Some(ExtendedId::new(self.extended.len()));
        self.extended.try_push(data)
    }

    /// The port that holds `end`'s LID and capabilities: itself, or port 0 on a switch.
    pub fn end_port(&self, end: End) -> End {
        if self.node(end.node).is_switch() { end.node.at(0) } else { end }
    }

    pub fn needs_extended(&self, end: End) -> bool {
        let capabilities = self.port_info(self.end_port(end)).unwrap_or(&PortInfo::MISSING);
        self.wants_extended
            && self.port_info(end).is_some_and(|info| info.may_be_fdr10(capabilities))
            && self.node(end.node).info.has_extended_port_info()
    }

    /// The node from which all routes spread.
    pub fn hub(&self) -> Option<Origin> {
        self.pivot.or(self.start)
    }

    /// Whether a request can go on out of `end`. None passes through an adapter, unless it is sent there.
    pub fn forwards(&self, end: End) -> bool {
        if self.node(end.node).is_switch() {
            return end.port != 0;
        }
        self.from.lid().is_none() && self.from.hops().is_empty() && self.start.is_some_and(|start| start.end == end)
    }

    pub fn is_within_max_hops(&self, node: FoundId) -> bool {
        self.max_hops.is_none_or(|limit| self.node(node).distance < limit.get())
    }

    /// `route` continued through `port`, unless that is too long.
    pub fn onward(&self, route: &Route, port: u8) -> Option<Route> {
        Some(self.as_sent(route.through(&[port])?))
    }

    pub fn as_sent(&self, route: Route) -> Route {
        route.sent_from(self.local_lid)
    }

    /// The route out of `end`, to whatever it is cabled to.
    pub fn route_beyond(&self, end: End) -> Option<Route> {
        self.onward(&self.node(end.node).route, end.port)
    }

    /// The route by which `end` is read. An adapter answers only for the port that a request arrives at.
    pub fn route_to(&self, end: End) -> Option<Route> {
        let node = self.node(end.node);
        if node.is_switch() {
            return Some(node.route);
        }
        match [&self.start, &self.pivot].into_iter().flatten().find(|origin| origin.end == end) {
            Some(origin) => Some(origin.route),
            None => self.route_beyond(self.port(end).seen?),
        }
    }
}
