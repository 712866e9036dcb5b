//! The second phase: replays the answers as a scan of one request at a time would have met them.
//!
//! That fixes the order of nodes and ports, and each node's route, whatever the timing was.

use std::collections::VecDeque;

use super::survey::{End, FoundId, Survey};
use crate::grow::{self, OutOfMemory, TryPush};
use crate::mad::{PortInfo, Route};

/// A node, with the route that placed it and the port at which that arrives.
pub(super) struct Placing {
    pub arrival: End,
    pub route: Route,
}

pub(super) struct Order {
    pub nodes: Vec<Placing>,
    pub ports: Vec<End>,
    /// For each node, its position in `nodes`. A node that only a dropped cable led to has none.
    pub positions: Vec<Option<u32>>,
    pub longest_route: usize,
}

impl Order {
    pub fn placing(&self, node: FoundId) -> Option<&Placing> {
        self.positions[node.index()].map(|position| &self.nodes[position as usize])
    }
}

/// A request in the reference scan's queue.
#[derive(Clone, Copy)]
enum Step {
    Probe { near: End, far: End },
    Pivot,
    PortInfo(End),
    ExtendedPortInfo(End),
}

struct Replay<'a> {
    survey: &'a Survey,
    order: Order,
    queue: VecDeque<Step>,
    /// Arrivals that the reference scan cannot make. They count only if nothing else reaches there.
    last_resorts: VecDeque<End>,
    is_placed: Vec<bool>,
}

pub(super) fn arrange(survey: &Survey) -> Result<Order, OutOfMemory> {
    let mut replay = Replay {
        survey,
        order: Order {
            nodes: grow::with_capacity(survey.nodes.len())?,
            ports: grow::with_capacity(survey.ports.len())?,
            positions: grow::filled(survey.nodes.len(), None)?,
            longest_route: survey.from.hops().len(),
        },
        queue: VecDeque::new(),
        last_resorts: VecDeque::new(),
        is_placed: grow::filled(survey.ports.len(), false)?,
    };
    if let Some(start) = survey.start {
        replay.arrive(start.end, start.route)?;
    }
    loop {
        while let Some(step) = replay.queue.pop_front() {
            replay.take(step)?;
        }
        match replay.last_resorts.pop_front() {
            Some(far) => replay.arrive_as_gathered(far)?,
            None => return Ok(replay.order),
        }
    }
}

impl Replay<'_> {
    fn take(&mut self, step: Step) -> Result<(), OutOfMemory> {
        match step {
            Step::Probe { near, far } => self.route_beyond(near).map_or(Ok(()), |route| self.arrive(far, route)),
            Step::Pivot => self.survey.pivot.map_or(Ok(()), |pivot| self.arrive_as_gathered(pivot.end)),
            Step::PortInfo(end) => self.place_port(end),
            Step::ExtendedPortInfo(end) => self.probe(end),
        }
    }

    fn route_beyond(&self, end: End) -> Option<Route> {
        self.survey.onward(&self.order.placing(end.node)?.route, end.port)
    }

    fn arrive(&mut self, arrival: End, route: Route) -> Result<(), OutOfMemory> {
        let position = &mut self.order.positions[arrival.node.index()];
        if position.is_none() {
            *position = Some(self.order.nodes.len() as u32);
            self.order.nodes.try_push(Placing { arrival, route })?;
        }
        self.ask_port_info(self.survey.end_port(arrival))
    }

    /// Arrives at `end`'s node by the route on which it was really read.
    fn arrive_as_gathered(&mut self, end: End) -> Result<(), OutOfMemory> {
        let node = self.survey.node(end.node);
        let arrival = if node.is_switch() { end.node.at(node.entry) } else { end };
        self.arrive(arrival, self.survey.route_to(end).unwrap_or(node.route))
    }

    fn ask_port_info(&mut self, end: End) -> Result<(), OutOfMemory> {
        if std::mem::replace(&mut self.is_placed[self.survey.port_index(end)], true) {
            return Ok(());
        }
        self.queue.try_push(Step::PortInfo(end))
    }

    fn place_port(&mut self, end: End) -> Result<(), OutOfMemory> {
        self.order.ports.try_push(end)?;
        if self.survey.needs_extended(end) {
            self.queue.try_push(Step::ExtendedPortInfo(end))?;
        } else {
            self.probe(end)?;
        }
        if end.port == 0 {
            self.survey.ends(end.node).try_for_each(|end| self.ask_port_info(end))?;
        }
        Ok(())
    }

    fn probe(&mut self, near: End) -> Result<(), OutOfMemory> {
        let survey = self.survey;
        if survey.pivot.is_some() && survey.start.is_some_and(|start| start.end == near) {
            return self.queue.try_push(Step::Pivot);
        }
        let hops = self.order.placing(near.node).map_or(0, |placing| placing.route.hops().len()) + 1;
        let is_probed = self.would_probe(near) && hops <= Route::MAX_HOPS;
        if is_probed {
            self.order.longest_route = self.order.longest_route.max(hops);
        }

        let port = survey.port(near);
        let Some(far) = port.peer.filter(|&far| !self.is_placed[survey.port_index(survey.end_port(far))]) else {
            return Ok(());
        };
        let is_avoided = port.is_suspect && survey.node(far.node).was_rerouted;
        if is_probed && !is_avoided && survey.trusted_sighting(near).is_some() {
            self.queue.try_push(Step::Probe { near, far })
        } else {
            self.last_resorts.try_push(far)
        }
    }

    fn would_probe(&self, end: End) -> bool {
        let survey = self.survey;
        let is_way_back = match survey.hub().filter(|hub| hub.end.node == end.node) {
            Some(hub) => survey.pivot.is_some() && hub.end == end,
            None => self.order.placing(end.node).is_some_and(|placing| placing.arrival == end),
        };
        let is_up = survey.port_info(end).is_some_and(PortInfo::is_link_up);
        is_up && !is_way_back && survey.forwards(end) && survey.is_within_max_hops(end.node)
    }
}
