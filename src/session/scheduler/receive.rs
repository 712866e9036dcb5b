//! What an answer or a notice settles, and what it teaches.

use std::time::Duration;

use super::{LEAST_BURST, Pending, Scheduler};
use crate::Error;
use crate::grow::OutOfMemory;
use crate::mad::{Reply, Request};
use crate::session::flight::{Flight, Stage};
use crate::session::ledger::Attempt;
use crate::session::pace::TICK;
use crate::session::resend::{BACK_OFF, QUIET_SERVICES};
use crate::session::{AgentId, Answer, Failure, Memory, Turn, Work};

/// No link trains sooner than this.
const OUTAGE: Duration = Duration::from_millis(500);

impl<W: Work> Scheduler<'_, W> {
    /// Takes an answer. Any attempt's settles its request.
    pub fn handle_answer(&mut self, packet: &[u8], now: Duration) -> Result<(), Error> {
        let Memory { ledger, pace, .. } = &mut *self.memory;
        if ledger.echoed_at().is_some_and(|sent| now.saturating_sub(sent) > pace.overdue() * BACK_OFF) {
            ledger.stalled_until(now);
        }
        let Some(attempt) = self.hear(packet, now) else { return Ok(()) };
        let Some(position) = self.position_of(&attempt) else { return Ok(()) };
        self.burst = (self.burst + LEAST_BURST).min(self.memory.window.size());
        let (flight, Pending { job, request }) = (&self.flights[position], &self.pending[position]);
        let (job, round_trip) = (*job, now.saturating_sub(attempt.sent));
        let failure = match request.decode(packet) {
            Reply::Data(data) if self.work.is_plausible(job, data) => {
                let may_be_copy = attempt.may_be_repeated(now);
                let was_resent = attempt.serial != flight.id || may_be_copy;
                let resent_at = if may_be_copy { now } else { attempt.sent };
                let follows_outage = resent_at.saturating_sub(flight.first_sent) >= OUTAGE;
                let known_agent = flight.target.agent;
                self.work.answered(job, Answer { request, data, was_resent, follows_outage }, &mut self.queue)?;
                let (flight, Pending { request, .. }) = self.settle(position)?;
                if round_trip <= self.memory.pace.prompt() {
                    self.echo = Some(request);
                }
                return Ok(self.learn(&flight, &attempt, known_agent.or_else(|| self.work.target(job).agent), now)?);
            }
            Reply::Refused(status) => {
                let (flight, Pending { request, .. }) = self.settle(position)?;
                self.learn(&flight, &attempt, flight.target.agent, now)?;
                return self.work.failed(job, &request, Failure::Status(status), &mut self.queue);
            }
            Reply::Busy(status) => Failure::Status(status),
            Reply::Data(_) | Reply::Malformed => Failure::Malformed,
        };
        Ok(self.end(&attempt, Some(failure), now)?)
    }

    /// Takes the kernel's notice that an attempt has had its time.
    pub fn handle_time_out(&mut self, packet: &[u8], now: Duration) -> Result<(), OutOfMemory> {
        self.hear(packet, now).map_or(Ok(()), |attempt| self.end(&attempt, None, now))
    }

    /// Ends the attempt that `packet` belongs to. Anything heard is evidence about the others, so they are reviewed soon.
    pub fn hear(&mut self, packet: &[u8], now: Duration) -> Option<Attempt> {
        (self.review_at, self.is_echo_due) = (self.review_at.min(now + TICK), false);
        self.memory.ledger.hear(packet, now)
    }

    /// Whether a packet was sent after the latest one that we have heard of.
    pub fn expects_more(&self) -> bool {
        !self.memory.ledger.in_doubt().is_empty()
    }

    /// Updates every estimate with the answer to `attempt`, which `agent` gave.
    fn learn(
        &mut self,
        flight: &Flight,
        attempt: &Attempt,
        agent: Option<AgentId>,
        now: Duration,
    ) -> Result<(), OutOfMemory> {
        let Memory { ledger, window, pace } = &mut *self.memory;
        let (prompt, longest) = (pace.prompt(), self.limits.slowest_service());
        let round_trip = now.saturating_sub(attempt.sent);
        let is_resend = attempt.serial != flight.id;
        pace.answered(round_trip);
        // A pause of this process is no measure of the window.
        window.answered(
            self.full_since.replace(now).map(|since| now.saturating_sub(since).min(prompt / 2)),
            ledger.next_serial(),
        );

        // It may have answered the kernel's second copy at once, or the first one slowly.
        if !is_resend && attempt.may_be_repeated(now) {
            return Ok(());
        }
        let service = agent
            .map_or(Ok(round_trip), |agent| self.agents.answered(agent, attempt.serial, attempt.sent, now, longest))?;
        let is_slow = round_trip.min(service) > prompt;
        if let Some(agent) = agent.filter(|_| is_slow) {
            self.queue.set_turn(agent, Turn::First)?;
        }
        // A packet that was still in the window may only have been held up in the port.
        if is_slow && (flight.stage != Stage::InWindow || flight.latest != attempt.serial) {
            let service = service.min(now.saturating_sub(flight.first_left_at));
            // Lost bets in its queue make gaps between the answers that we hear.
            self.slow_until = self.slow_until.max(now + service * 2 * QUIET_SERVICES);
        }
        if flight.attempts > 1 && flight.failure == Failure::NoAnswer {
            if is_resend && round_trip <= prompt {
                pace.won_bet();
                window.dropped(flight.id, ledger.next_serial());
            } else if is_slow {
                pace.lost_bet();
            }
        }
        Ok(())
    }
}
