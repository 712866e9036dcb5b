//! One unsettled request, and what has become of its attempts.

use std::time::Duration;

use super::ledger::{Attempt, Listening, Serial};
use super::options::Limits;
use super::{Failure, Target};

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
    pub listening: u32,
    /// The patient attempt, while the kernel holds it.
    pub patient: Option<Serial>,
    /// The time for which its first attempt listens.
    pub first_listen: Duration,
    /// What is left of the `retries + 1` that stock would send. Bets come on top.
    pub tries_left: u32,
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
}
