//! Requests that failed for good on a route: finding the cable to blame, and asking by another.
//!
//! This runs in rounds, whenever nothing is in flight. After a round in which something went wrong,
//! an *audit* checks every switch's route and scouts the other ways into each silent switch. Then
//! each failed request is asked again if a route with fewer suspect cables is known. So a dead host,
//! whose route is sound, costs one round and no more.

use std::num::NonZeroU8;

use super::job::{Ask, Job};
use super::routing;
use super::survey::{Site, Survey};
use crate::fabric::Problem;
use crate::grow::{self, Map, OutOfMemory, TryPush};
use crate::mad::Route;
use crate::session::{Failure, Queue};

/// The most routes on which one request is tried.
const MOST_ROUTES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Fresh,
    Blamed,
    Solved,
}

struct Setback {
    job: Job,
    failure: Failure,
    /// The route of the latest failure, and those before it.
    route: Route,
    earlier: Vec<Route>,
    state: State,
}

#[derive(Default)]
pub(super) struct Repairs {
    setbacks: Vec<Setback>,
    by_job: Map<Job, usize>,
    needs_audit: bool,
    is_auditing: bool,
}

impl Repairs {
    /// Notes a sign that the fabric may have changed.
    pub fn doubt(&mut self) {
        self.needs_audit = true;
    }

    pub fn failed(&mut self, job: Job, route: Route, failure: Failure) -> Result<(), OutOfMemory> {
        self.doubt();
        let position = *grow::entry(&mut self.by_job, job, self.setbacks.len())?;
        let mut setback = Setback { job, failure, route, earlier: Vec::new(), state: State::Fresh };
        let Some(old) = self.setbacks.get_mut(position) else {
            return self.setbacks.try_push(setback);
        };
        setback.earlier = std::mem::take(&mut old.earlier);
        setback.earlier.try_push(old.route)?;
        *old = setback;
        Ok(())
    }

    pub fn answered(&mut self, survey: &mut Survey, job: Job, was_resent: bool) {
        // An adapter's answers speak for the route to its switch as well.
        let end = job.end();
        let carrier = survey.socket(end).seen.filter(|_| !survey.site(end.site).is_switch()).unwrap_or(end);
        let site = survey.site_mut(carrier.site);
        site.answers += 1;
        site.resent_answers += u32::from(was_resent);

        if let Some(&position) = self.by_job.get(&job) {
            let setback = &mut self.setbacks[position];
            setback.state = State::Solved;
            for route in setback.earlier.iter().chain([&setback.route]) {
                for entry in routing::entries(survey, route) {
                    survey.site_mut(entry.site).was_rerouted |= survey.socket(entry).is_suspect;
                }
            }
        }
    }

    /// Each request that is still missing, with its problem.
    pub fn unsolved(&self) -> impl Iterator<Item = (Job, Problem)> {
        let unsolved = self.setbacks.iter().filter(|setback| setback.state != State::Solved);
        unsolved.map(|setback| (setback.job, setback.failure.problem(&setback.job.request(setback.route), None)))
    }

    /// Blames cables for the latest failures. Queues an audit, if one is needed and has not just ended.
    pub fn audit(&mut self, survey: &mut Survey, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        let mut silent_switches = Vec::new();
        for setback in self.setbacks.iter_mut().filter(|setback| setback.state == State::Fresh) {
            setback.state = State::Blamed;
            if setback.failure == Failure::NoAnswer && blame(survey, setback) {
                silent_switches.try_push(setback.job)?;
            }
        }
        let has_just_ended = std::mem::take(&mut self.is_auditing);
        if !std::mem::take(&mut self.needs_audit) || has_just_ended {
            return Ok(());
        }

        for site in survey.site_ids().filter(|&site| survey.site(site).is_switch() && !survey.site(site).has_moved) {
            let check = Job::new(Ask::Check, site.at(0));
            if self.by_job.get(&check).is_none_or(|&position| self.setbacks[position].state == State::Solved) {
                check.enqueue(queue)?;
            }
        }
        for job in silent_switches {
            for entry in survey.ends(job.end().site) {
                let mut scout = job;
                scout.scouts = NonZeroU8::new(entry.port);
                let socket = survey.socket(entry);
                let is_open = !socket.was_scouted && socket.peer.is_some_and(|peer| survey.forwards(peer));
                if is_open && scout.route(survey).is_some_and(|route| routing::suspects_on(survey, &route) == 0) {
                    survey.socket_mut(entry).was_scouted = true;
                    scout.enqueue(queue)?;
                }
            }
        }
        self.is_auditing = !queue.is_empty();
        Ok(())
    }

    /// Queues each unanswered request that now has a better route.
    pub fn ask_again(&self, survey: &Survey, queue: &mut Queue<Job>) -> Result<(), OutOfMemory> {
        for Setback { job, failure, route: failed, earlier, state } in &self.setbacks {
            let may_retry = *state == State::Blamed && *failure == Failure::NoAnswer && earlier.len() + 1 < MOST_ROUTES;
            let is_better = |route: Route| {
                !earlier.contains(&route) && routing::suspects_on(survey, &route) < routing::suspects_on(survey, failed)
            };
            if may_retry && !survey.site(job.end().site).has_moved && job.route(survey).is_some_and(is_better) {
                job.enqueue(queue)?;
            }
        }
        Ok(())
    }
}

/// Suspects the cables that may have lost a request, and says whether a switch failed to answer for itself.
fn blame(survey: &mut Survey, setback: &Setback) -> bool {
    let target = setback.job.end().site;
    // Silence to these may be the far device's, or mean only that the attribute is unknown.
    let is_excusable = matches!(setback.job.ask, Ask::Probe | Ask::Pivot | Ask::ExtendedPortInfo);
    let is_silent_switch = survey.site(target).is_switch() && !is_excusable;
    for entry in routing::entries(survey, &setback.route) {
        let site = survey.site(entry.site);
        if site.is_switch() && (is_lossy(site) || is_silent_switch && entry.site == target) {
            routing::suspect(survey, entry);
        }
    }
    is_silent_switch
}

/// Below one loss in twenty, four in a row are too rare to be the route's fault.
fn is_lossy(site: &Site) -> bool {
    site.resent_answers >= 2 && site.resent_answers * 20 >= site.answers
}
