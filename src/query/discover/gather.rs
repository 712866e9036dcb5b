//! The first phase: what to ask next, given each answer.

use super::event::{ScanEvent, Sighting};
use super::job::{self, Ask, Job};
use super::repair::Repairs;
use super::survey::{End, FoundId, Origin, Survey};
use super::troubles::Troubles;
use super::{ScanOptions, routing};
use crate::Error;
use crate::fabric::ProblemKind;
use crate::grow::{OutOfMemory, TryPush};
use crate::mad::{Data, Description, NodeInfo, NodeKind, PortInfo, Route, SmpRequest, SwitchInfo};
use crate::session::{Answer, Failure, Queue, Target, Turn, Work};

pub(super) struct Gather<'a> {
    survey: Survey,
    repairs: Repairs,
    /// Ports that are too far to probe, unless a shorter way to them turns up.
    held: Vec<End>,
    troubles: Troubles,
    /// The sightings that the last settling of cables dropped.
    contradicted: Vec<(End, End)>,
    switch_count: usize,
    observer: &'a mut dyn FnMut(ScanEvent<'_>),
}

impl<'a> Gather<'a> {
    pub fn new(options: &ScanOptions, local_lid: u16, observer: &'a mut dyn FnMut(ScanEvent<'_>)) -> Self {
        Self {
            survey: Survey::new(options, local_lid),
            repairs: Repairs::default(),
            held: Vec::new(),
            troubles: Troubles::default(),
            contradicted: Vec::new(),
            switch_count: 0,
            observer,
        }
    }

    /// All that was learned, and all that went wrong for good.
    pub fn finish(self) -> Result<(Survey, Troubles), OutOfMemory> {
        let Self { mut survey, mut troubles, repairs, contradicted, held, .. } = self;
        for (job, problem) in repairs.unsolved() {
            troubles.add(job.end().node, job.named_port(), problem)?;
        }
        for (near, far) in contradicted {
            troubles.add_duplicate(&survey, near, survey.node(far.node).info.guid())?;
        }
        for node in survey.node_ids() {
            for end in survey.ends(node) {
                if survey.forget_pulled_cable(end) {
                    troubles.add_at(&survey, node, Some(end.port), ProblemKind::FabricChanged)?;
                }
            }
        }
        // Stock gives the lone node without a word, and a monitor would take it for the whole fabric.
        if let Some(start) = survey
            .start
            .map(|start| start.end)
            .filter(|&end| !survey.node(end.node).is_switch() && survey.forwards(end))
        {
            if survey.port_info(start).is_some_and(|info| !info.is_link_up()) {
                troubles.add_at(&survey, start.node, Some(start.port), ProblemKind::LocalLinkDown)?;
            }
        }
        for end in held {
            if survey.is_within_max_hops(end.node) && survey.port(end).peer.is_none() {
                troubles.add_at(&survey, end.node, Some(end.port), ProblemKind::RouteTooLong)?;
            }
        }
        Ok((survey, troubles))
    }

    /// Takes a NodeInfo answer. Gives the port arrived at, and whether that is now a way in to read by.
    /// Gives nothing for a second device with a known GUID.
    fn sight(
        &mut self,
        info: NodeInfo,
        route: &Route,
        distance: u32,
        queue: &mut Queue<Job>,
    ) -> Result<Option<(End, bool)>, Error> {
        let known = self.survey.find(info.guid());
        let node = match known {
            Some(node) => node,
            None => self.survey.add_node(info, *route, distance)?,
        };
        let first = &self.survey.node(node).info;
        if (first.kind(), first.port_count()) != (info.kind(), info.port_count()) {
            return Ok(None);
        }
        let arrival = node.at(info.local_port());
        self.announce(arrival, route, known.is_none());
        let mut enters = known.is_none();
        if enters {
            // Nothing lies beyond a far adapter, and the sooner a dead node is probed, the sooner it is waited out.
            if info.kind() != NodeKind::Switch && distance > 0 {
                queue.set_turn(job::agent_of(node), Turn::Last)?;
            }
            Job::new(Ask::Description, arrival).enqueue(queue)?;
        }
        if info.kind() != NodeKind::Switch {
            enters = self.survey.add_end_port(arrival, info.port_guid())?;
            if enters {
                Job::new(Ask::PortInfo, arrival).enqueue(queue)?;
            }
        } else if enters {
            self.read_switch(node, queue)?;
        }
        Ok(Some((arrival, enters)))
    }

    fn announce(&mut self, arrival: End, route: &Route, is_new: bool) {
        let node = self.survey.node(arrival.node);
        let end_port = self.survey.end_port(arrival);
        let info = self.survey.port_info(end_port).unwrap_or(&PortInfo::MISSING);
        let lid = u32::from(info.lid());
        (self.observer)(ScanEvent::Sighted(Sighting {
            route,
            is_new,
            kind: node.info.kind(),
            guid: node.info.guid(),
            port: end_port.port,
            lids: lid..=lid + (1 << info.lmc()) - 1,
            description: &node.description,
        }));
    }

    fn read_switch(&mut self, node: FoundId, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        // Neighbours are cabled alike. If all began at port 1, their probes would meet at one agent.
        const STAGGER: usize = 7;
        let count = usize::from(self.survey.node(node).info.port_count());
        let first = self.switch_count * STAGGER;
        self.switch_count += 1;
        Job::new(Ask::PortInfo, node.at(0)).enqueue(queue)?;
        for offset in first..first + count {
            Job::new(Ask::PortInfo, node.at((offset % count + 1) as u8)).enqueue(queue)?;
        }
        Job::new(Ask::SwitchInfo, node.at(0)).enqueue(queue)
    }

    fn started(&mut self, info: NodeInfo, route: &Route, queue: &mut Queue<Job>) -> Result<(), Error> {
        if let Some((end, _)) = self.sight(info, route, 0, queue)? {
            self.survey.start = Some(Origin { end, route: *route });
            if info.kind() != NodeKind::Switch && !route.hops().is_empty() {
                Job::new(Ask::Pivot, end).enqueue(queue)?;
            }
        }
        Ok(())
    }

    fn pivoted(&mut self, start: End, info: NodeInfo, route: &Route, queue: &mut Queue<Job>) -> Result<(), Error> {
        match (self.sight(info, route, 0, queue)?, self.survey.from.hops().last()) {
            (Some((arrival, _)), Some(&dropped)) => {
                let end = arrival.node.at(dropped);
                self.survey.pivot = Some(Origin { end, route: *route });
                self.survey.connect(end, start, true);
            }
            _ => self.troubles.add_duplicate(&self.survey, start, info.guid())?,
        }
        Ok(())
    }

    fn probed(&mut self, near: End, info: NodeInfo, route: &Route, queue: &mut Queue<Job>) -> Result<(), Error> {
        let distance = self.survey.node(near.node).distance.saturating_add(1);
        match self.sight(info, route, distance, queue)? {
            Some((far, enters)) => self.survey.connect(near, far, enters),
            None => {
                self.repairs.doubt();
                self.troubles.add_duplicate(&self.survey, near, info.guid())?;
            }
        }
        Ok(())
    }

    fn checked(&mut self, id: FoundId, info: NodeInfo) -> Result<(), OutOfMemory> {
        let node = self.survey.node_mut(id);
        if node.info.guid() == info.guid() {
            return Ok(());
        }
        (node.has_moved, node.was_rerouted) = (true, true);

        let entry = id.at(node.entry);
        routing::suspect(&mut self.survey, entry);
        self.troubles.add_at(&self.survey, id, None, ProblemKind::FabricChanged)
    }

    fn port_read(&mut self, end: End, info: PortInfo, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        self.survey.set_port_info(end, info)?;
        let node = self.survey.node(end.node);
        if node.is_switch() && node.entry != info.local_port() {
            self.repairs.doubt();
        }
        // Whether a switch's port needs ExtendedPortInfo is known only once port 0 has come too.
        if self.survey.port_info(self.survey.end_port(end)).is_some() {
            let waiting = self.survey.ends(end.node).filter(|_| end.port == 0);
            for end in std::iter::once(end).chain(waiting).filter(|&end| self.survey.needs_extended(end)) {
                Job::new(Ask::ExtendedPortInfo, end).enqueue(queue)?;
            }
        }
        if info.is_link_up() && self.survey.forwards(end) {
            self.probe_or_hold(end, queue)?;
        }
        Ok(())
    }

    fn probe_or_hold(&mut self, end: End, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        if self.survey.port(end).seen.is_some() || self.survey.node(end.node).has_moved {
            Ok(())
        } else if self.survey.is_within_max_hops(end.node) && self.survey.route_beyond(end).is_some() {
            Job::new(Ask::Probe, end).enqueue(queue)
        } else {
            self.held.try_push(end)
        }
    }
}

impl Work for Gather<'_> {
    type Job = Job;
    type Request = SmpRequest;

    fn request(&self, job: Job) -> SmpRequest {
        job.request(
            job.route(&self.survey).expect("a job is queued with a route, and routes change only while none is"),
        )
    }

    fn target(&self, job: Job) -> Target {
        job.target(&self.survey)
    }

    fn is_plausible(&self, job: Job, data: &Data) -> bool {
        let info = NodeInfo(*data);
        let is_switch = info.kind() == NodeKind::Switch;
        let has_port = |port| (1..=info.port_count()).contains(&port);
        let is_answer = info.is_possible();
        match job.ask {
            Ask::Start | Ask::Check => is_answer,
            Ask::Probe => is_answer && info.local_port() != 0,
            Ask::Pivot => {
                let leads_on = |&dropped: &u8| has_port(dropped) && (is_switch || dropped == info.local_port());
                is_answer && self.survey.from.hops().last().is_some_and(leads_on)
            }
            _ => true,
        }
    }

    fn answered(&mut self, job: Job, answer: Answer<'_, SmpRequest>, queue: &mut Queue<Job>) -> Result<(), Error> {
        if job.scouts.is_some() {
            return Ok(());
        }
        if answer.follows_outage {
            self.repairs.doubt();
        }
        let (end, data, route) = (job.end(), *answer.data, &answer.request.route);
        match job.ask {
            Ask::Start => self.started(NodeInfo(data), route, queue)?,
            Ask::Pivot => self.pivoted(end, NodeInfo(data), route, queue)?,
            Ask::Probe => self.probed(end, NodeInfo(data), route, queue)?,
            Ask::Check => self.checked(end.node, NodeInfo(data))?,
            Ask::Description => self.survey.node_mut(end.node).description = Description(data),
            Ask::SwitchInfo => self.survey.node_mut(end.node).switch_info = SwitchInfo(data),
            Ask::PortInfo => self.port_read(end, PortInfo(data), queue)?,
            Ask::ExtendedPortInfo => self.survey.set_extended(end, data)?,
        }
        self.repairs.answered(&mut self.survey, job, answer.was_resent);
        Ok(())
    }

    fn failed(&mut self, job: Job, request: &SmpRequest, failure: Failure, _: &mut Queue<Job>) -> Result<(), Error> {
        let problem = || failure.problem(request, None);
        match (job.ask, job.scouts, failure) {
            (Ask::Start, ..) => return Err(Error::Start(Box::new(problem()))),
            (_, Some(entry), _) => routing::suspect(&mut self.survey, job.end().node.at(entry.get())),
            (Ask::ExtendedPortInfo, _, Failure::Status(_)) => {
                (self.observer)(ScanEvent::Refused(&problem()));
                self.repairs.answered(&mut self.survey, job, false);
            }
            _ => self.repairs.failed(job, request.route, Some(failure))?,
        }
        Ok(())
    }

    fn skipped(&mut self, job: Job, request: &SmpRequest, _: &mut Queue<Job>) -> Result<(), Error> {
        Ok(self.repairs.failed(job, request.route, None)?)
    }

    fn idle(&mut self, queue: &mut Queue<Job>) -> Result<(), Error> {
        if self.survey.start.is_none() {
            return Ok(Job::start().enqueue(queue)?);
        }
        let contradicted = self.survey.settle_cables()?;
        if contradicted.len() > self.contradicted.len() {
            self.repairs.doubt();
        }
        self.contradicted = contradicted;

        self.repairs.audit(&mut self.survey, queue)?;
        if !queue.is_empty() {
            return Ok(());
        }
        if self.survey.max_hops.is_some() {
            routing::measure_distances(&mut self.survey)?;
        }
        if self.repairs.unsolved().next().is_some() || !self.held.is_empty() {
            // Better routes to a silent switch's neighbours open more ways into it, which may prove no better.
            routing::improve_routes(&mut self.survey)?;
            self.repairs.scout(&mut self.survey, queue)?;
            if !queue.is_empty() {
                return Ok(());
            }
            routing::improve_routes(&mut self.survey)?;
        }
        self.repairs.ask_again(&self.survey, queue)?;
        for end in std::mem::take(&mut self.held) {
            self.probe_or_hold(end, queue)?;
        }
        Ok(())
    }

    fn sending(&mut self, request: &SmpRequest, attempt: u32) {
        let SmpRequest { ref route, attribute, modifier } = *request;
        (self.observer)(ScanEvent::Sending { route, attribute, modifier, attempt });
    }
}
