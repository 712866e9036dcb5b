//! One unsettled request: how long each of its attempts listens, when the next is due, and when to give up.
//!
//! A request's last resort is the *patient* attempt, which is what stock sends: the kernel repeats it after each
//! time-out, and hears an answer to any copy. Every attempt before it is a *bet* that the one before was lost.

use std::time::Duration;

use super::ledger::{Attempt, Listening, Serial};
use super::options::Limits;
use super::pace::{AgentPace, FabricPace, LEAST_WAIT};
use super::{Failure, Target};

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
    Resend {
        is_bet: bool,
    },
    GiveUp,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// Its latest attempt counts against the window.
    InWindow,
    /// Its latest attempt has left the port, and is overdue or has ended.
    Overdue,
    /// It waits for room to send a bet or, if not, the patient attempt.
    Due { is_bet: bool },
}

pub(super) struct Flight {
    /// The serial of its first attempt.
    pub id: Serial,
    pub target: Target,
    /// The part of `target` that it counts against.
    pub held: Target,
    pub stage: Stage,
    pub first_sent: Duration,
    pub latest: Serial,
    /// When its latest attempt left the port, as far as we can tell.
    pub left_at: Duration,
    /// The same for its first attempt.
    pub first_left_at: Duration,
    pub attempts: u32,
    /// What to report if no attempt succeeds.
    pub failure: Failure,
    /// How many of its attempts the kernel holds.
    listening: u32,
    /// The patient attempt, while the kernel holds it.
    patient: Option<Serial>,
    /// The time for which its first attempt listens.
    first_listen: Duration,
    /// What is left of the `retries + 1` that stock would send. Bets come on top.
    tries_left: u32,
}

impl Flight {
    pub fn new(id: Serial, target: Target, limits: &Limits, now: Duration) -> Self {
        Self {
            id,
            target,
            held: Target::default(),
            stage: Stage::InWindow,
            first_sent: now,
            latest: id,
            left_at: now,
            first_left_at: now,
            attempts: 0,
            failure: Failure::NoAnswer,
            listening: 0,
            patient: None,
            first_listen: Duration::ZERO,
            tries_left: limits.tries,
        }
    }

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
    pub fn plan_patient(&self, limits: &Limits) -> Listening {
        // If the first attempt has listened as long as stock would, this one only has to make up stock's resends.
        let timeout = if self.first_listen >= limits.patience() { limits.timeout / 2 } else { limits.timeout };
        Listening { timeout, retries: self.tries_left.saturating_sub(1) }
    }

    pub fn sent(&mut self, attempt: &Attempt, is_bet: bool) {
        if self.attempts == 0 && is_bet {
            self.first_listen = attempt.listening.total();
        }
        self.patient = self.patient.or((!is_bet).then_some(attempt.serial));
        (self.stage, self.latest, self.left_at) = (Stage::InWindow, attempt.serial, attempt.sent);
        self.attempts = self.attempts.saturating_add(1);
        self.listening += 1;
    }

    /// Notes that its latest attempt had left the port by `time`. Before that the adapter may have been stalled.
    pub fn left_by(&mut self, time: Duration) {
        self.left_at = self.left_at.max(time);
        if self.attempts == 1 {
            self.first_left_at = self.left_at;
        }
    }

    /// Takes the end of an attempt that brought no usable answer. `failure` is what an unusable one showed.
    pub fn ended(&mut self, attempt: &Attempt, failure: Option<Failure>, now: Duration) {
        self.listening -= 1;
        if attempt.serial == self.id {
            self.first_listen = self.first_listen.min(now.saturating_sub(attempt.sent));
        }
        let was_patient = self.patient.take_if(|serial| *serial == attempt.serial).is_some();
        let used = match failure {
            // A transport may end an attempt without its retries: ibsim does so at once.
            None if was_patient => {
                let Listening { timeout, retries } = attempt.listening;
                ((now.saturating_sub(attempt.sent).div_duration_f64(timeout) + 0.5) as u32).clamp(1, retries + 1)
            }
            None => 0,
            Some(_) => 1,
        };
        self.tries_left = self.tries_left.saturating_sub(used);
        if let Some(failure) = failure {
            (self.failure, self.left_at) = (failure, now);
        }
    }

    /// What to do about a request that is overdue.
    pub fn step(&self, evidence: &Evidence, now: Duration) -> Step {
        let limits = evidence.limits;
        let agent = evidence.agent;
        // By then any agent that holds one of its attempts would have answered it.
        let hopeless_at = match agent {
            Some(agent) => agent.quiet_at(evidence.services_ahead(), self.left_at),
            None => evidence.slow_until,
        };
        if self.tries_left == 0 {
            let is_over = self.listening == 0 || (self.patient.is_none() && now >= hopeless_at);
            return if is_over { Step::GiveUp } else { Step::Wait(self.patient.is_none().then_some(hopeless_at)) };
        }
        let at = |due: Duration, step| if now >= due { step } else { Step::Wait(Some(due)) };
        if self.failure != Failure::NoAnswer && self.listening == 0 {
            // The agent is there, but busy. Give it time.
            let pause =
                LEAST_WAIT.saturating_mul(BACK_OFF.saturating_pow(2 * (limits.tries - self.tries_left - 1).min(8)));
            return at(self.left_at + pause.min(limits.timeout), Step::Resend { is_bet: false });
        }

        let bet_at = self.bet_at(evidence);
        let patient_at = match (self.patient, agent) {
            (Some(_), _) => None,
            (None, Some(agent)) if self.listening == 0 || agent.latest_answered > self.latest => Some(now),
            (None, None) if self.listening == 0 && limits.cap.is_some() => Some(now),
            (None, None) if self.first_listen < limits.patience() => {
                Some(hopeless_at.max(self.left_at + evidence.fabric.overdue()))
            }
            // A slow switch that holds it will have answered something by then.
            (None, None) => Some(hopeless_at.max(self.first_left_at + limits.slowest_service())),
            (None, Some(_)) => Some(hopeless_at.max(self.left_at + evidence.fabric.overdue())),
        };
        match (bet_at, patient_at) {
            (Some(bet_at), _) if agent.is_some() || now >= bet_at => at(bet_at, Step::Resend { is_bet: true }),
            (_, Some(patient_at)) if now >= patient_at => Step::Resend { is_bet: false },
            _ => Step::Wait(bet_at.into_iter().chain(patient_at).min()),
        }
    }

    /// When a bet will pay, as things stand.
    fn bet_at(&self, evidence: &Evidence) -> Option<Duration> {
        if self.attempts >= MOST_BETS || self.plan_bet(evidence).is_none() {
            return None;
        }
        let waited_at = self.left_at + evidence.fabric.overdue() * BACK_OFF.pow(self.attempts - 1);
        match evidence.agent {
            Some(agent) if self.listening == 0 || agent.latest_answered > self.latest => Some(Duration::ZERO),
            Some(agent) => Some(waited_at.max(agent.quiet_at(QUIET_SERVICES << (self.attempts - 1), self.left_at))),
            None if self.listening == 0 && evidence.limits.cap.is_some() => None,
            // Blind bets may all be piling up at one slow switch, so each that is open puts off the next.
            None => {
                let unexplained = evidence.open_bets.saturating_sub(evidence.fabric.bets_lost_to_drops());
                let pause = evidence.fabric.overdue() * ((2 * BACK_OFF).pow(unexplained.min(8)) - 1);
                Some(waited_at.max(evidence.bet_at + pause).max(evidence.slow_until))
            }
        }
    }

    /// How many bets it has had, or is about to have, without an answer.
    pub fn open_bets(&self) -> u32 {
        let is_due = matches!(self.stage, Stage::Due { is_bet: true });
        let resends = self.attempts.saturating_sub(1).min(MOST_BETS) + u32::from(is_due);
        resends.max((self.attempts > 0 && self.listening == 0).into())
    }
}
