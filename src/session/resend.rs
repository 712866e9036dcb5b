//! How long each attempt of a request listens, when the next is due, and when to give up.
//!
//! A request's last resort is the *patient* attempt, which is what stock sends: the kernel repeats it after each
//! time-out, and hears an answer to any copy. Every attempt before it is a *bet* that the one before was lost.

use std::time::Duration;

use super::Failure;
use super::flight::{Flight, Stage};
use super::ledger::Listening;
use super::options::Limits;
use super::pace::{AgentPace, FabricPace, LEAST_WAIT};

/// Each wait after one that was in vain is this much longer.
pub(super) const BACK_OFF: u32 = 4;

/// The attempts that may go before the patient one.
const MOST_BETS: u32 = 3;

/// An agent that has work and is quiet for this many of its service times does not have our packet.
pub(super) const QUIET_SERVICES: u32 = 3;

/// The most blind probes that are taken to be queued at one switch. So many may listen long, and no more.
const MOST_QUEUED: usize = 64;

/// All that is known when a request's next step is decided.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pub limits: Limits,
    pub fabric: FabricPace,
    /// The pace of the request's agent. If that is unknown or has never answered, the request is *blind*.
    pub agent: Option<AgentPace>,
    /// Until this time a slow agent is at work, and may hold any blind probe.
    pub slow_until: Duration,
    /// Unsettled probes whose agent is unknown. Any of them may be queued at any agent.
    pub blind_probes: usize,
    /// The bets that unsettled blind requests have had, and when the latest was made.
    pub open_bets: u32,
    pub bet_at: Duration,
    pub outstanding: usize,
    pub given_up: u32,
}

impl Evidence {
    /// How many of an agent's service times its answer can take: our two requests, and whatever probes it holds.
    fn services_ahead(&self) -> u32 {
        4 + 2 * self.blind_probes.min(MOST_QUEUED) as u32
    }
}

pub(super) enum Step {
    /// Nothing is due before this time, unless a packet comes.
    Wait(Option<Duration>),
    /// Send a bet or, if not, the patient attempt.
    Resend { is_bet: bool },
    /// Report its failure.
    GiveUp,
}

impl Flight {
    /// How the next attempt listens if it is a bet, or `None` if no bet is worth making.
    pub fn plan_bet(&self, evidence: &Evidence) -> Option<Listening> {
        let Evidence { limits, fabric, .. } = *evidence;
        let brief = evidence.fabric.overdue() * BACK_OFF.pow(self.attempts.min(MOST_BETS));
        let is_capped = limits.cap.is_some();
        let listen = match evidence.agent {
            Some(agent) => brief.max(agent.service() * evidence.services_ahead()),
            None if self.attempts > 0 => brief,
            None => {
                let is_safe = evidence.open_bets == 0 && evidence.slow_until <= self.first_sent;
                match is_capped {
                    true if is_safe && fabric.bets_break_even() => brief,
                    true => return None,
                    false if is_safe && fabric.is_loss_proven(0, 0) => brief,
                    false => return Some(Listening::once(self.blind_listen(evidence))),
                }
            }
        };
        // Under a cap a bet holds a slot, so it must be much shorter than stock's wait or else hear more than that does.
        let is_useless = is_capped && (limits.timeout / 8..=limits.timeout).contains(&listen);
        (!is_useless).then_some(Listening::once(listen))
    }

    /// A probe may be queued behind every other blind one, at the slowest switch that stock can read.
    /// But listening that long for dead nodes would fill the kernel's room for requests.
    fn blind_listen(&self, evidence: &Evidence) -> Duration {
        let Evidence { limits, fabric, .. } = *evidence;
        let may_be_queued = self.target.agent.is_none()
            && evidence.outstanding < MOST_QUEUED
            && !fabric.is_loss_proven(evidence.given_up, limits.tries);
        limits.patience() + limits.slowest_service() * if may_be_queued { evidence.blind_probes as u32 } else { 0 }
    }

    /// How the patient attempt listens.
    pub fn plan_patient(&self, evidence: &Evidence) -> Listening {
        let limits = evidence.limits;
        // If the first attempt has listened as long as stock would, this one only has to make up stock's resends.
        let timeout = if self.first_listen >= limits.patience() { limits.timeout / 2 } else { limits.timeout };
        // Copies that come faster than an agent can answer them would only bury it.
        let service = evidence.agent.map_or(Duration::ZERO, |agent| agent.service());
        Listening { timeout: timeout.max(service * QUIET_SERVICES), retries: self.tries_left.saturating_sub(1) }
    }

    /// What to do about a request that is overdue.
    pub fn step(&self, evidence: &Evidence, now: Duration) -> Step {
        if self.tries_left == 0 {
            return match (self.listening, self.patient) {
                (0, _) => Step::GiveUp,
                (_, None) => Step::GiveUp.at(self.hopeless_at(evidence), now),
                (_, Some(_)) => Step::Wait(None),
            };
        }
        if self.failure != Failure::NoAnswer && self.listening == 0 {
            // The agent is there, but busy. Give it time.
            let refusals = (evidence.limits.tries - self.tries_left).min(8);
            let pause = LEAST_WAIT * (BACK_OFF * BACK_OFF).pow(refusals - 1);
            return Step::Resend { is_bet: false }.at(self.left_at + pause.min(evidence.limits.timeout), now);
        }
        let (bet_at, patient_at) = match evidence.agent {
            Some(agent) => self.resends_to(&agent, evidence),
            None => self.blind_resends(evidence),
        };
        let bet_at = bet_at.filter(|_| self.attempts < MOST_BETS && self.plan_bet(evidence).is_some());
        let patient_at = self.patient.is_none().then_some(patient_at);
        match (bet_at, patient_at) {
            // A known agent gets all its bets first. A blind request's may be put off for good.
            (Some(due), _) if evidence.agent.is_some() || due <= now => Step::Resend { is_bet: true }.at(due, now),
            (_, Some(due)) if due <= now => Step::Resend { is_bet: false },
            _ => Step::Wait(bet_at.into_iter().chain(patient_at).min()),
        }
    }

    /// By then any agent that holds one of its attempts would have answered it.
    fn hopeless_at(&self, evidence: &Evidence) -> Duration {
        let answered_at =
            evidence.agent.map_or(evidence.slow_until, |agent| agent.quiet_at(evidence.services_ahead(), self.left_at));
        answered_at.max(self.left_at + evidence.fabric.overdue())
    }

    /// When its latest attempt has had a fair time, which grows with each.
    fn waited_at(&self, evidence: &Evidence) -> Duration {
        self.left_at + evidence.fabric.overdue() * BACK_OFF.pow(self.attempts.min(MOST_BETS) - 1)
    }

    /// When a bet and the patient attempt are due, for an agent whose pace is known.
    fn resends_to(&self, agent: &AgentPace, evidence: &Evidence) -> (Option<Duration>, Duration) {
        if self.listening == 0 || agent.latest_answered > self.latest {
            return (Some(Duration::ZERO), Duration::ZERO);
        }
        let quiet_at = agent.quiet_at(QUIET_SERVICES * self.attempts.min(MOST_BETS), self.left_at);
        (Some(quiet_at.max(self.waited_at(evidence))), self.hopeless_at(evidence))
    }

    /// The same for a blind request.
    fn blind_resends(&self, evidence: &Evidence) -> (Option<Duration>, Duration) {
        let Evidence { limits, fabric, .. } = evidence;
        if self.listening == 0 && limits.cap.is_some() {
            return (None, Duration::ZERO);
        }
        // Blind bets may all be piling up at one slow switch, so each that is open puts off the next.
        let unexplained = evidence.open_bets.saturating_sub(fabric.bets_lost_to_drops());
        let pause = fabric.overdue() * ((2 * BACK_OFF).pow(unexplained.min(8)) - 1);
        let bet_at = self.waited_at(evidence).max(evidence.bet_at + pause).max(evidence.slow_until);
        // While its first attempt listens, there is time for a slow switch to give its first answer.
        let head_start = if self.first_listen < limits.patience() { Duration::ZERO } else { limits.slowest_service() };
        (Some(bet_at), self.hopeless_at(evidence).max(self.first_left_at + head_start))
    }

    /// How many bets it has had, or is about to have, without an answer.
    pub fn open_bets(&self) -> u32 {
        let is_due = matches!(self.stage, Stage::Due { is_bet: true });
        let resends = self.attempts.saturating_sub(1).min(MOST_BETS) + u32::from(is_due);
        resends.max((self.attempts > 0 && self.listening == 0).into())
    }
}

impl Step {
    fn at(self, due: Duration, now: Duration) -> Self {
        if due <= now { self } else { Self::Wait(Some(due)) }
    }
}
