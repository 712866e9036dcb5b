//! What to do about the requests that have had no answer.

use std::time::Duration;

use super::{LEAST_BURST, Pending, Scheduler, leave_window};
use crate::Error;
use crate::grow::OutOfMemory;
use crate::session::flight::{Flight, Stage};
use crate::session::resend::{BACK_OFF, QUIET_SERVICES, Step};
use crate::session::{Failure, Target, Work};

impl<W: Work> Scheduler<'_, W> {
    /// Whether any request has waited so long that a review could act on it.
    pub fn awaits_overdue(&self, now: Duration) -> bool {
        self.flights
            .iter()
            .any(|flight| flight.stage != Stage::InWindow || flight.left_at + self.memory.pace.overdue() <= now)
    }

    /// Acts on all that is due by `now`. All that had arrived by then must have been handled.
    pub fn review(&mut self, now: Duration) -> Result<(), Error> {
        if self.memory.ledger.despair_at().is_some_and(|due| due <= now) {
            for attempt in self.memory.ledger.forget_all(now) {
                self.end(&attempt, None, now)?;
            }
        }
        self.review_at = self.memory.ledger.despair_at().unwrap_or(Duration::MAX);
        self.burst = self.burst.max(LEAST_BURST);
        self.review_window(now)?;
        self.review_overdue(now)?;
        match self.echo_at() {
            Some(due) if due <= now => self.is_echo_due = true,
            due => self.review_at = self.review_at.min(due.unwrap_or(Duration::MAX)),
        }
        Ok(())
    }

    /// An overdue request leaves the window once it is known to have left the port, or if its agent is just slow.
    fn review_window(&mut self, now: Duration) -> Result<(), OutOfMemory> {
        let overdue = self.memory.pace.overdue();
        for (flight, pending) in self.flights.iter_mut().zip(&self.pending) {
            if flight.stage == Stage::InWindow && now < flight.left_at + overdue {
                self.review_at = self.review_at.min(flight.left_at + overdue);
                continue;
            }
            // Other answers may have shown by now who a blind probe is for.
            flight.target = self.work.target(pending.job);
            let is_slow = self.agents.pace(flight.target.agent).is_some_and(|agent| agent.service() > overdue);
            if flight.stage == Stage::InWindow && (is_slow || self.memory.ledger.has_left(flight.latest)) {
                flight.left_by(now - overdue);
                if !is_slow {
                    self.memory.window.overdue(flight.latest, self.memory.ledger.next_serial());
                }
                leave_window(flight, &mut self.queue)?;
            }
        }
        Ok(())
    }

    fn review_overdue(&mut self, now: Duration) -> Result<(), Error> {
        let mut evidence = self.evidence();
        for position in (0..self.flights.len()).rev() {
            let flight = &mut self.flights[position];
            if flight.stage != Stage::Overdue || !self.memory.ledger.has_left(flight.latest) {
                continue;
            }
            evidence.agent = self.agents.pace(flight.target.agent);
            match flight.step(&evidence, now) {
                Step::Wait(until) => self.review_at = self.review_at.min(until.unwrap_or(Duration::MAX)),
                Step::GiveUp => self.give_up(position)?,
                Step::Resend { is_bet } => {
                    if is_bet && evidence.agent.is_none() {
                        evidence.open_bets += 1;
                        (evidence.bet_at, self.blind_bet_at) = (now, now);
                    }
                    flight.stage = Stage::Due { is_bet };
                    self.queue.hold(&mut flight.held, Target::default())?;
                }
            }
        }
        Ok(())
    }

    fn give_up(&mut self, position: usize) -> Result<(), Error> {
        let (Flight { target, failure, .. }, Pending { job, request }) = self.settle(position)?;
        if failure == Failure::NoAnswer {
            self.given_up = self.given_up.saturating_add(1);
            // A probe takes another route than the agent's own requests, so its fate says nothing of theirs.
            if let Target { agent: Some(agent), group: None } = target {
                self.agents.unanswered(agent)?;
            }
        }
        self.work.failed(job, &request, failure, &mut self.queue)
    }

    /// When to repeat an answered request, to learn whether the port still sends.
    fn echo_at(&self) -> Option<Duration> {
        let ledger = &self.memory.ledger;
        let last = ledger.in_doubt().last().filter(|_| self.echo.is_some())?.sent;
        let in_vain_for = last.saturating_sub(ledger.echoed_at().unwrap_or(last));
        let due = last + self.memory.pace.overdue().max(in_vain_for * (BACK_OFF - 1));
        let in_doubt = self.flights.iter().filter(|flight| !ledger.has_left(flight.latest));
        let quiet = in_doubt.map(|flight| {
            self.agents.pace(flight.target.agent).map_or(due, |agent| agent.quiet_at(QUIET_SERVICES, flight.left_at))
        });
        Some(due.max(quiet.min()?))
    }
}
