//! The requests of a scan, named in a few bytes each.

use std::num::NonZeroU8;

use super::survey::{End, FoundId, Survey};
use crate::grow::OutOfMemory;
use crate::mad::{Attribute, Route, SmpRequest};
use crate::session::{AgentId, Queue, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Ask {
    /// NodeInfo of the start.
    Start,
    /// NodeInfo of the node before a far adapter that is the start.
    Pivot,
    /// NodeInfo of whatever is beyond a port.
    Probe,
    /// NodeInfo of a known switch, to see that its route still leads to it.
    Check,
    Description,
    SwitchInfo,
    PortInfo,
    ExtendedPortInfo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Job {
    pub ask: Ask,
    node: FoundId,
    port: u8,
    /// A scout enters its switch by this port, only to see whether an answer comes that way.
    pub scouts: Option<NonZeroU8>,
}

impl Job {
    pub fn new(ask: Ask, end: End) -> Self {
        Self { ask, node: end.node, port: end.port, scouts: None }
    }

    /// The start is always the first node, once it is known.
    pub fn start() -> Self {
        Self::new(Ask::Start, FoundId::new(0).at(0))
    }

    pub fn end(self) -> End {
        self.node.at(self.port)
    }

    /// The port to name when the request fails.
    pub fn named_port(self) -> Option<u8> {
        matches!(self.ask, Ask::Pivot | Ask::Probe | Ask::PortInfo | Ask::ExtendedPortInfo).then_some(self.port)
    }

    pub fn route(self, survey: &Survey) -> Option<Route> {
        if let Some(entry) = self.scouts {
            return survey.route_beyond(survey.port(self.node.at(entry.get())).peer?);
        }
        match self.ask {
            Ask::Start => Some(survey.from),
            Ask::Pivot => Some(survey.from.split_last()?.0),
            Ask::Probe => survey.route_beyond(self.end()),
            _ => survey.route_to(self.end()),
        }
    }

    pub fn request(self, route: Route) -> SmpRequest {
        let (attribute, modifier) = match self.ask {
            Ask::Start | Ask::Pivot | Ask::Probe | Ask::Check => (Attribute::NODE_INFO, 0),
            Ask::Description => (Attribute::NODE_DESCRIPTION, 0),
            Ask::SwitchInfo => (Attribute::SWITCH_INFO, 0),
            Ask::PortInfo => (Attribute::PORT_INFO, self.port),
            Ask::ExtendedPortInfo => (Attribute::EXTENDED_PORT_INFO, self.port),
        };
        SmpRequest { route, attribute, modifier: modifier.into() }
    }

    /// A request to the node's own agent, on the node's own route.
    fn is_direct(self) -> bool {
        self.ask != Ask::Probe && self.scouts.is_none()
    }

    /// Requests wait for their node's agent. Probes wait in a group for each node that they leave, since parallel
    /// cables would bring them to one unknown switch together.
    fn line(self) -> AgentId {
        if self.is_direct() { agent_of(self.node) } else { AgentId::new(self.node.index() * 2 + 1) }
    }

    /// A probe also counts toward the agent at its far end, where that is known.
    pub fn target(self, survey: &Survey) -> Target {
        if self.is_direct() {
            return Target::agent(self.line());
        }
        let far = survey.port(self.end()).peer.filter(|_| self.scouts.is_none());
        Target { agent: far.map(|far| agent_of(far.node)), group: Some(self.line()) }
    }

    pub fn enqueue(self, queue: &mut Queue<Self>) -> Result<(), OutOfMemory> {
        queue.push(self.line(), self)
    }
}

pub(super) fn agent_of(node: FoundId) -> AgentId {
    AgentId::new(node.index() * 2)
}
