//! The requests in flight. No I/O, and the time is an argument.

mod receive;
mod review;
mod send;

use std::time::Duration;

pub(super) use send::Outgoing;

use super::flight::{Flight, Stage};
use super::ledger::Attempt;
use super::options::Limits;
use super::pace::Agents;
use super::resend::Evidence;
use super::{Failure, Memory, Queue, Target, Work};
use crate::Error;
use crate::grow::OutOfMemory;

/// The packets that each answer, or each review, lets go at once. Stock sends as many.
const LEAST_BURST: usize = 2;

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
    /// How many packets may go before more is heard. A whole window at once would overflow a short queue.
    burst: usize,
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
            burst: LEAST_BURST,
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
}

/// An overdue request holds up no others but those for its own agent.
fn leave_window<J: Copy>(flight: &mut Flight, queue: &mut Queue<J>) -> Result<(), OutOfMemory> {
    flight.stage = Stage::Overdue;
    let agent_only = Target { group: None, ..flight.held };
    queue.hold(&mut flight.held, agent_only)
}
