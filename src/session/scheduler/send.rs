//! What to send next.

use std::time::Duration;

use super::{Pending, Scheduler};
use crate::Error;
use crate::grow::OutOfMemory;
use crate::mad::{Packet, Request};
use crate::port::Destination;
use crate::session::flight::{Flight, Stage};
use crate::session::ledger::{Attempt, Listening};
use crate::session::options::{KERNEL_LIMIT, Limits};
use crate::session::resend::Evidence;
use crate::session::{Target, Work};

/// Bounds the search of the flights. Not all of them have a packet in the kernel.
const MOST_UNSETTLED: usize = 2 * KERNEL_LIMIT;

pub(in crate::session) struct Outgoing {
    pub destination: Destination,
    pub packet: Packet,
    pub listening: Listening,
}

impl<W: Work> Scheduler<'_, W> {
    /// The next packet to send, if there is work and room for it. Resends go first.
    pub fn poll_send(&mut self, now: Duration) -> Result<Option<Outgoing>, Error> {
        let is_window_full =
            self.flights.iter().filter(|flight| flight.stage == Stage::InWindow).count() >= self.memory.window.size();
        let outgoing = match (self.has_room(), is_window_full) {
            (false, _) => None,
            (true, true) => self.poll_echo(now),
            (true, false) => match self.poll_resend(now)? {
                None => self.poll_new(now)?.or_else(|| self.poll_echo(now)),
                resend => resend,
            },
        };
        if outgoing.is_some() {
            (self.is_echo_due, self.burst) = (false, self.burst - 1);
            self.sent = self.sent.saturating_add(1);
            self.review_at = self.review_at.min(now + self.memory.pace.overdue());
        } else if !is_window_full {
            self.full_since = None;
        }
        Ok(outgoing)
    }

    fn has_room(&self) -> bool {
        self.burst > 0 && self.memory.ledger.len() < self.limits.cap.unwrap_or(KERNEL_LIMIT)
    }

    fn poll_resend(&mut self, now: Duration) -> Result<Option<Outgoing>, OutOfMemory> {
        let due = self.flights.iter().enumerate().find_map(|(position, flight)| match flight.stage {
            Stage::Due { is_bet } if self.queue.has_room(flight.target) => Some((position, is_bet)),
            _ => None,
        });
        due.map(|(position, is_bet)| self.launch(position, is_bet, now)).transpose()
    }

    fn poll_new(&mut self, now: Duration) -> Result<Option<Outgoing>, Error> {
        while self.flights.len() < MOST_UNSETTLED {
            let Some((job, target)) = self.queue.pop(|job| self.work.target(job))? else { break };
            let request = self.work.request(job);
            if target.group.is_none() && self.agents.is_silent(target.agent) {
                self.work.skipped(job, &request, &mut self.queue)?;
                continue;
            }
            self.flights.push(Flight::new(self.memory.ledger.next_serial(), target, &self.limits, now));
            self.pending.push(Pending { job, request });
            return Ok(Some(self.launch(self.flights.len() - 1, true, now)?));
        }
        Ok(None)
    }

    fn launch(&mut self, position: usize, may_bet: bool, now: Duration) -> Result<Outgoing, OutOfMemory> {
        let flight = &self.flights[position];
        let evidence = Evidence { agent: self.agents.pace(flight.target.agent), ..self.evidence() };
        let bet = flight.plan_bet(&evidence).filter(|_| may_bet);
        let attempt = self.memory.ledger.record(Some(flight.id), bet.unwrap_or(flight.plan_patient(&evidence)), now);

        let (flight, request) = (&mut self.flights[position], &self.pending[position].request);
        self.work.sending(request, flight.attempts);
        // Probes need not take turns at waiting out an agent that seems to be gone.
        let is_waiting_out = flight.target.group.is_some() && flight.attempts > 0 && bet.is_none();
        flight.sent(&attempt, bet.is_some());
        self.queue.hold(
            &mut flight.held,
            Target { agent: flight.target.agent.filter(|_| !is_waiting_out), ..flight.target },
        )?;
        Ok(outgoing(request, &attempt, &self.limits))
    }

    /// Silence may mean dead nodes, or an adapter that sends nothing. An answer to a later packet tells them apart.
    fn poll_echo(&mut self, now: Duration) -> Option<Outgoing> {
        let (request, ledger) = (self.echo.as_ref().filter(|_| self.is_echo_due)?, &mut self.memory.ledger);
        let listening = Listening::once(self.memory.pace.overdue());
        let attempt = ledger.record(None, listening, now);
        self.work.sending(request, 1);
        Some(outgoing(request, &attempt, &self.limits))
    }
}

fn outgoing(request: &impl Request, attempt: &Attempt, limits: &Limits) -> Outgoing {
    let packet = request.encode(attempt.transaction, limits.mkey);
    Outgoing { destination: request.destination(), packet, listening: attempt.listening }
}
