//! The requests in flight. No I/O, and the time is an argument.

use std::time::Duration;

use super::flight::{BACK_OFF, Evidence, Flight, QUIET_SERVICES, Stage, Step};
use super::ledger::{Attempt, Listening};
use super::options::{KERNEL_LIMIT, Limits};
use super::pace::{Agents, TICK};
use super::{AgentId, Answer, Failure, Memory, Queue, Target, Work};
use crate::Error;
use crate::grow::OutOfMemory;
use crate::mad::{Packet, Reply, Request};
use crate::port::Destination;

/// Bounds the search of the flights. Not all of them have a packet in the kernel.
const MOST_UNSETTLED: usize = 2 * KERNEL_LIMIT;

/// No link trains sooner than this.
const OUTAGE: Duration = Duration::from_millis(500);

pub(super) struct Outgoing {
    pub destination: Destination,
    pub packet: Packet,
    pub listening: Listening,
}

/// A request that has been sent and is not yet settled.
struct Pending<W: Work> {
    job: W::Job,
    request: W::Request,
}

pub(super) struct Scheduler<'a, W: Work> {
    memory: &'a mut Memory,
    limits: Limits,
    work: &'a mut W,
    queue: Queue<W::Job>,
    /// These two run in step. They are short unless much is silent, so they are searched.
    flights: Vec<Flight>,
    pending: Vec<Pending<W>>,
    agents: Agents,
    slow_until: Duration,
    /// A request that was answered promptly, to repeat when all is silent.
    echo: Option<W::Request>,
    is_echo_due: bool,
    blind_bet_at: Duration,
    given_up: u32,
    /// When the previous answer came, if the window has been full since.
    full_since: Option<Duration>,
    review_at: Duration,
    pub sent: u32,
}

impl<'a, W: Work> Scheduler<'a, W> {
    pub fn new(memory: &'a mut Memory, limits: Limits, work: &'a mut W) -> Self {
        memory.window.restart(limits.cap);
        Self {
            memory,
            limits,
            work,
            queue: Queue::new(limits.cap.is_some()),
            flights: Vec::new(),
            pending: Vec::new(),
            agents: Agents::default(),
            slow_until: Duration::ZERO,
            is_echo_due: false,
            echo: None,
            blind_bet_at: Duration::ZERO,
            given_up: 0,
            full_since: None,
            review_at: Duration::ZERO,
            sent: 0,
        }
    }

    /// Whether the work is done. Once all is settled, it is asked for more.
    pub fn is_done(&mut self) -> Result<bool, Error> {
        if self.is_idle() {
            // What the work asks next is meant for these agents, perhaps on other routes.
            self.agents.forgive_silences();
            self.work.idle(&mut self.queue)?;
        }
        Ok(self.is_idle())
    }

    pub fn is_idle(&self) -> bool {
        self.flights.is_empty() && self.queue.is_empty()
    }

    /// When [`review`](Self::review) next has something to do.
    pub fn deadline(&self) -> Duration {
        self.review_at
    }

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
            self.is_echo_due = false;
            self.sent = self.sent.saturating_add(1);
            self.review_at = self.review_at.min(now + self.memory.pace.overdue());
        } else if !is_window_full {
            self.full_since = None;
        }
        Ok(outgoing)
    }

    fn has_room(&self) -> bool {
        self.memory.ledger.len() < self.limits.cap.unwrap_or(KERNEL_LIMIT)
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
        let attempt = self.memory.ledger.record(Some(flight.id), bet.unwrap_or(flight.plan_patient(&self.limits)), now);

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

    /// What is known of a blind request.
    fn evidence(&self) -> Evidence {
        let is_blind = |flight: &&Flight| self.agents.pace(flight.target.agent).is_none();
        Evidence {
            limits: self.limits,
            fabric: self.memory.pace,
            agent: None,
            slow_until: self.slow_until,
            blind_probes: self.flights.iter().filter(|flight| flight.target.agent.is_none()).count(),
            open_bets: self
                .flights
                .iter()
                .filter(|flight| flight.open_bets() > 0)
                .filter(is_blind)
                .map(Flight::open_bets)
                .sum(),
            bet_at: self.blind_bet_at,
            outstanding: self.memory.ledger.len(),
            given_up: self.given_up,
        }
    }

    /// Takes an answer. Any attempt's settles its request.
    pub fn handle_answer(&mut self, packet: &[u8], now: Duration) -> Result<(), Error> {
        let Memory { ledger, pace, .. } = &mut *self.memory;
        if ledger.echoed_at().is_some_and(|sent| now.saturating_sub(sent) > pace.overdue() * BACK_OFF) {
            ledger.stalled_until(now);
        }
        let Some(attempt) = self.hear(packet, now) else { return Ok(()) };
        let Some(position) = self.position_of(&attempt) else { return Ok(()) };
        let (flight, Pending { job, request }) = (&self.flights[position], &self.pending[position]);
        let (job, round_trip) = (*job, now.saturating_sub(attempt.sent));
        let failure = match request.decode(packet) {
            Reply::Data(data) if self.work.is_plausible(job, data) => {
                // The kernel does not say which of its copies was answered.
                let may_be_copy = attempt.listening.retries > 0 && round_trip >= attempt.listening.timeout;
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

    fn position_of(&self, attempt: &Attempt) -> Option<usize> {
        self.flights.iter().rposition(|flight| Some(flight.id) == attempt.flight)
    }

    fn end(&mut self, attempt: &Attempt, failure: Option<Failure>, now: Duration) -> Result<(), OutOfMemory> {
        let Some(position) = self.position_of(attempt) else { return Ok(()) };
        let flight = &mut self.flights[position];
        flight.ended(attempt, failure, now);
        if flight.stage == Stage::InWindow && flight.latest == attempt.serial {
            leave_window(flight, &mut self.queue)?;
            self.memory.window.overdue(flight.latest, self.memory.ledger.next_serial());
        }
        self.review_at = now;
        Ok(())
    }

    fn settle(&mut self, position: usize) -> Result<(Flight, Pending<W>), OutOfMemory> {
        let mut flight = self.flights.swap_remove(position);
        self.queue.hold(&mut flight.held, Target::default())?;
        Ok((flight, self.pending.swap_remove(position)))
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
        if !is_resend && attempt.listening.retries > 0 && round_trip >= attempt.listening.timeout {
            return Ok(());
        }
        let service = agent
            .map_or(Ok(round_trip), |agent| self.agents.answered(agent, attempt.serial, attempt.sent, now, longest))?;
        let is_slow = round_trip.min(service) > prompt;
        if let Some(agent) = agent.filter(|_| is_slow) {
            self.queue.hurry(agent)?;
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
}

/// An overdue request holds up no others but those for its own agent.
fn leave_window<J: Copy>(flight: &mut Flight, queue: &mut Queue<J>) -> Result<(), OutOfMemory> {
    flight.stage = Stage::Overdue;
    let agent_only = Target { group: None, ..flight.held };
    queue.hold(&mut flight.held, agent_only)
}

fn outgoing(request: &impl Request, attempt: &Attempt, limits: &Limits) -> Outgoing {
    let packet = request.encode(attempt.transaction, limits.mkey);
    Outgoing { destination: request.destination(), packet, listening: attempt.listening }
}
