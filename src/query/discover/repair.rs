//! Requests that failed for good on a route: finding the cable to blame, and asking by another.
//!
//! This runs in rounds, whenever nothing is in flight. After a round in which something went wrong,
//! an *audit* checks every switch's route and scouts the other ways into each silent switch. Then
//! each failed request is asked again if a route with fewer suspect cables is known. So a dead host,
//! whose route is sound, costs one round and no more.
//!
//! The scheduler skips what a silent agent still owes. The audit sends one skipped request as a *witness*, and the
//! rest are asked only if that is answered, or on a better route.

use std::num::NonZeroU8;

use super::job::{Ask, Job};
use super::routing;
use super::survey::{FoundId, FoundNode, Survey};
use crate::fabric::Problem;
use crate::grow::{self, Map, OutOfMemory, TryPush};
use crate::mad::Route;
use crate::session::{Failure, Queue};

/// The most routes on which one request is tried.
const MOST_ROUTES: usize = 4;

/// The other ways into a silent switch that are tried under a cap, where each costs seconds.
const MOST_CAPPED_SCOUTS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Fresh,
    Blamed,
    Solved,
}

struct Setback {
    job: Job,
    /// `None` if it was skipped.
    failure: Option<Failure>,
    /// If it was skipped, the setback that stands for it.
    witness: Option<usize>,
    /// Whether its route was seen to lose packets.
    was_lossy: bool,
    /// The route of the latest failure, and those before it.
    route: Route,
    earlier: Vec<Route>,
    state: State,
}

#[derive(Default)]
pub(super) struct Repairs {
    setbacks: Vec<Setback>,
    by_job: Map<Job, usize>,
    /// The requests that switches have left unanswered for themselves.
    silent_switches: Vec<Job>,
    needs_audit: bool,
    is_auditing: bool,
}

impl Repairs {
    /// Notes a sign that the fabric may have changed.
    pub fn doubt(&mut self) {
        self.needs_audit = true;
    }

    pub fn failed(&mut self, job: Job, route: Route, failure: Option<Failure>) -> Result<(), OutOfMemory> {
        self.doubt();
        let position = *grow::entry(&mut self.by_job, job, self.setbacks.len())?;
        let mut setback =
            Setback { job, failure, witness: None, was_lossy: false, route, earlier: Vec::new(), state: State::Fresh };
        let Some(old) = self.setbacks.get_mut(position) else {
            return self.setbacks.try_push(setback);
        };
        setback.earlier = std::mem::take(&mut old.earlier);
        if old.route != route {
            setback.earlier.try_push(old.route)?;
        }
        *old = setback;
        Ok(())
    }

    pub fn answered(&mut self, survey: &mut Survey, job: Job, was_resent: bool) {
        // An adapter's answers speak for the route to its switch as well.
        let end = job.end();
        let carrier = survey.port(end).seen.filter(|_| !survey.node(end.node).is_switch()).unwrap_or(end);
        let node = survey.node_mut(carrier.node);
        node.answers += 1;
        node.resent_answers += u32::from(was_resent);

        if let Some(&position) = self.by_job.get(&job) {
            let setback = &mut self.setbacks[position];
            setback.state = State::Solved;
            for route in setback.earlier.iter().chain([&setback.route]) {
                for entry in routing::entries(survey, route) {
                    survey.node_mut(entry.node).was_rerouted |= survey.port(entry).is_suspect;
                }
            }
        }
    }

    /// Each request that is still missing, with its problem.
    pub fn unsolved(&self) -> impl Iterator<Item = (Job, Problem)> {
        let unsolved = self.setbacks.iter().filter(|setback| setback.state != State::Solved);
        unsolved.map(|setback| {
            let failure = setback.failure.unwrap_or(Failure::NoAnswer);
            (setback.job, failure.problem(&setback.job.request(setback.route), None))
        })
    }

    /// Blames cables for the latest failures. Queues an audit, if one is needed and has not just ended.
    pub fn audit(&mut self, survey: &mut Survey, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        let mut witnesses = Map::default();
        // The last to be skipped is the least like those that failed.
        for (position, setback) in
            self.setbacks.iter_mut().enumerate().rev().filter(|(_, setback)| setback.state == State::Fresh)
        {
            setback.state = State::Blamed;
            let failure = setback.failure;
            match failure {
                Some(Failure::NoAnswer) if blame(survey, setback) => self.silent_switches.try_push(setback.job)?,
                Some(_) => {}
                None => {
                    let witness = *grow::entry(&mut witnesses, setback.job.end().node, position)?;
                    setback.witness = Some(witness);
                    if witness == position {
                        setback.job.enqueue(queue)?;
                    }
                }
            }
        }
        let has_just_ended = std::mem::take(&mut self.is_auditing);
        if std::mem::take(&mut self.needs_audit) && !has_just_ended {
            self.check_switches(survey, queue)?;
        }
        self.scout(survey, queue)?;
        self.is_auditing = !queue.is_empty();
        Ok(())
    }

    /// Tries the ways into each silent switch that have not been tried, as far as sound routes lead to them.
    pub fn scout(&self, survey: &mut Survey, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        let mut unsolved =
            self.silent_switches.iter().filter(|job| self.setbacks[self.by_job[job]].state != State::Solved);
        unsolved.try_for_each(|&job| scout(survey, job, queue))
    }

    fn check_switches(&self, survey: &Survey, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        for node in survey.node_ids().filter(|&node| survey.node(node).is_switch() && !survey.node(node).has_moved) {
            let check = Job::new(Ask::Check, node.at(0));
            if self.by_job.get(&check).is_none_or(|&position| self.setbacks[position].state == State::Solved) {
                check.enqueue(queue)?;
            }
        }
        Ok(())
    }

    /// Whether a switch has ever failed its check. If not, a probe that left it was lost beyond it.
    fn was_silent(&self, switch: FoundId) -> bool {
        self.by_job.contains_key(&Job::new(Ask::Check, switch.at(0)))
    }

    /// Queues each unanswered request that now has a better route, or whose witness was answered.
    pub fn ask_again(&self, survey: &Survey, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        for Setback { job, failure, witness, was_lossy, route: failed, earlier, state } in &self.setbacks {
            let may_retry = *state == State::Blamed && matches!(failure, None | Some(Failure::NoAnswer));
            let is_vouched_for = witness.is_some_and(|witness| self.setbacks[witness].state == State::Solved);
            let is_better = |route: Route| {
                earlier.len() + 1 < MOST_ROUTES
                    && (job.ask != Ask::Probe || *was_lossy || self.was_silent(job.end().node))
                    && !earlier.contains(&route)
                    && routing::suspects_on(survey, &route) < routing::suspects_on(survey, failed)
            };
            if may_retry
                && !survey.node(job.end().node).has_moved
                && job.route(survey).is_some_and(|route| is_vouched_for || is_better(route))
            {
                job.enqueue(queue)?;
            }
        }
        Ok(())
    }
}

/// Sends a request that a switch left unanswered by each other way into it.
fn scout(survey: &mut Survey, job: Job, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
    let scouted = survey.ends(job.end().node).filter(|&entry| survey.port(entry).was_scouted).count();
    let mut scouts_left = if queue.is_capped() { MOST_CAPPED_SCOUTS.saturating_sub(scouted) } else { usize::MAX };
    for entry in survey.ends(job.end().node) {
        let mut scout = job;
        scout.scouts = NonZeroU8::new(entry.port);
        let port = survey.port(entry);
        let is_open = !port.was_scouted && port.peer.is_some_and(|peer| survey.forwards(peer));
        if is_open && scout.route(survey).is_some_and(|route| routing::suspects_on(survey, &route) == 0) {
            survey.port_mut(entry).was_scouted = true;
            if scouts_left == 0 {
                // So that only a way that has been seen to work counts as better.
                routing::suspect(survey, entry);
            } else {
                scouts_left -= 1;
                scout.enqueue(queue)?;
            }
        }
    }
    Ok(())
}

/// Suspects the cables that may have lost a request, and says whether a switch failed to answer for itself.
fn blame(survey: &mut Survey, setback: &mut Setback) -> bool {
    let target = setback.job.end().node;
    // Silence to these may be the far device's, or mean only that the attribute is unknown.
    let is_excusable = matches!(setback.job.ask, Ask::Probe | Ask::Pivot | Ask::ExtendedPortInfo);
    let is_silent_switch = survey.node(target).is_switch() && !is_excusable;
    for entry in routing::entries(survey, &setback.route) {
        let node = survey.node(entry.node);
        setback.was_lossy |= node.is_switch() && is_lossy(node);
        if node.is_switch() && (is_lossy(node) || is_silent_switch && entry.node == target) {
            routing::suspect(survey, entry);
        }
    }
    is_silent_switch
}

/// Below one loss in eight, five or more in a row are too rare to be the route's fault.
fn is_lossy(node: &FoundNode) -> bool {
    node.resent_answers >= 3 && node.resent_answers * 8 >= node.answers
}
