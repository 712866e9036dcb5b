//! The requests of a scan, named in a few bytes each.

use std::num::NonZeroU8;

use super::survey::{End, SiteId, Survey};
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
    site: SiteId,
    port: u8,
    /// A scout enters its switch by this port, only to see whether an answer comes that way.
    pub scouts: Option<NonZeroU8>,
}

impl Job {
    pub fn new(ask: Ask, end: End) -> Self {
        Self { ask, site: end.site, port: end.port, scouts: None }
    }

    /// The start is always the first site, once it is known.
    pub fn start() -> Self {
        Self::new(Ask::Start, SiteId::new(0).at(0))
    }

    pub fn end(self) -> End {
        self.site.at(self.port)
    }

    /// The port to name when the request fails.
    pub fn named_port(self) -> Option<u8> {
        matches!(self.ask, Ask::Pivot | Ask::Probe | Ask::PortInfo | Ask::ExtendedPortInfo).then_some(self.port)
    }

    pub fn route(self, survey: &Survey) -> Option<Route> {
        if let Some(entry) = self.scouts {
            return survey.route_beyond(survey.socket(self.site.at(entry.get())).peer?);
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

    /// Each node has a lane for its agent, and one for the probes that leave it: parallel cables
    /// would bring those to one unknown switch together.
    fn lane(self) -> AgentId {
        AgentId::new(self.site.index() * 2 + usize::from(self.ask == Ask::Probe))
    }

    /// A probe also counts toward the agent at its far end, where that is known.
    pub fn lanes(self, survey: &Survey) -> Target {
        if self.ask != Ask::Probe {
            return Target { agent: Some(self.lane()), group: None };
        }
        let agent = survey.socket(self.end()).peer.map(|far| Self::new(Ask::Check, far).lane());
        Target { agent, group: Some(self.lane()) }
    }

    pub fn enqueue(self, queue: &mut Queue<Self>) -> Result<(), OutOfMemory> {
        queue.push(self.lane(), self)
    }
}
