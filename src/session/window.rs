//! The requests in flight and their attempts. No I/O, and the time is an argument.

use std::time::Duration;

use super::timing::Timing;
use super::{Answer, Failure, Queue, RequestOptions, Target, Work};
use crate::Error;
use crate::grow::OutOfMemory;
use crate::mad::{self, Packet, Reply, Request};

/// Where a local port saturates.
const DEFAULT_WINDOW: usize = 8;
static NEXT: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(1);
const HIGHEST_CAP: usize = 128;
const MOST_OUTSTANDING: usize = 256;

/// The attempts that go to an unknown agent while other work waits.
const BLIND_ATTEMPTS: u32 = 2;

/// No link trains sooner than this.
const OUTAGE: Duration = Duration::from_millis(500);

/// How long past its time-out we wait for the kernel to say so. ibsim's shim never does.
const NOTICE_GRACE: Duration = Duration::from_millis(50);

/// A request that has been sent and is not yet settled.
struct Flight<J, R> {
    /// The transaction id of its first attempt.
    id: u32,
    job: J,
    request: R,
    first_sent: Duration,
    attempts: u32,
    next: Next,
    /// What to report if no attempt succeeds.
    failure: Failure,
}

#[derive(PartialEq)]
enum Next {
    ResendAt(Duration),
    ResendNow,
    GiveUp,
}

/// A packet that the kernel still tracks. It may outlive its flight.
pub(super) struct Attempt {
    transaction: u32,
    flight: u32,
    lanes: Target,
    sent: Duration,
    /// Each is `None` once it has passed.
    overdue_at: Option<Duration>,
    lanes_free_at: Option<Duration>,
    forget_at: Duration,
}

pub(super) struct Outgoing {
    pub destination: crate::port::Destination,
    pub packet: Packet,
    pub listen: Duration,
}

/// Both lists hold at most [`MOST_OUTSTANDING`] entries and usually eight, so they are searched.
pub(super) struct Scheduler<J, R> {
    pub queue: Queue<J>,
    flights: Vec<Flight<J, R>>,
    attempts: Vec<Attempt>,
    timing: Timing,
    window: usize,
    most_outstanding: usize,
    mkey: u64,
    /// The number of packets sent, and so the latest transaction id.
    pub sent: u32,
    latest_heard: u32,
}

impl<J: Copy, R: Request> Scheduler<J, R> {
    pub fn new(options: &RequestOptions) -> Self {
        let cap = options.max_smps.map(|cap| (cap.get() as usize).min(HIGHEST_CAP));
        Self {
            queue: Queue::new(),
            flights: Vec::new(),
            attempts: Vec::new(),
            timing: Timing::new(options, cap.is_some()),
            window: cap.unwrap_or(DEFAULT_WINDOW),
            most_outstanding: cap.unwrap_or(MOST_OUTSTANDING),
            mkey: options.mkey,
            sent: 0,
            latest_heard: 0,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.flights.is_empty() && self.queue.is_empty()
    }

    /// Whether a packet was sent after the latest one that we have heard of.
    pub fn expects_more(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.transaction > self.latest_heard)
    }

    /// When [`expire`](Self::expire) next has something to do.
    pub fn deadline(&self) -> Duration {
        let attempts = self.attempts.iter().map(|it| it.overdue_at.or(it.lanes_free_at).unwrap_or(it.forget_at));
        let resends = self.flights.iter().filter_map(|flight| match flight.next {
            Next::ResendAt(due) => Some(due),
            _ => None,
        });
        attempts.chain(resends).min().unwrap_or_default()
    }

    /// The next packet to send, if there is work and room for it. Resends go first.
    pub fn poll_send(
        &mut self,
        work: &mut impl Work<Job = J, Request = R>,
        now: Duration,
    ) -> Result<Option<Outgoing>, OutOfMemory> {
        let in_window = self.attempts.iter().filter(|attempt| attempt.overdue_at.is_some()).count();
        if in_window >= self.window || self.attempts.len() >= self.most_outstanding {
            return Ok(None);
        }
        let transaction = NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let is_other_work = !self.queue.is_empty() && self.flights.len() < MOST_OUTSTANDING;
        let can_resend = |flight: &Flight<J, R>| {
            flight.next == Next::ResendNow && {
                // Many such requests may be overrunning one slow agent. The other work tends to show whose they are.
                let lanes = work.target(flight.job);
                let is_put_off = lanes.agent.is_none() && flight.attempts >= BLIND_ATTEMPTS && is_other_work;
                !is_put_off && self.queue.has_room(lanes)
            }
        };
        let position = self.flights.iter().position(can_resend).unwrap_or(self.flights.len());
        if position == self.flights.len() {
            if position == MOST_OUTSTANDING {
                return Ok(None);
            }
            let Some(job) = self.queue.pop(|job| work.target(job))? else {
                return Ok(None);
            };
            self.flights.push(Flight {
                id: transaction,
                job,
                request: work.request(job),
                first_sent: now,
                attempts: 0,
                next: Next::ResendNow,
                failure: Failure::NoAnswer,
            });
        }

        let flight = &mut self.flights[position];
        let lanes = work.target(flight.job);
        let plan = self.timing.plan(lanes.agent, flight.attempts, now.saturating_sub(flight.first_sent));
        work.sending(&flight.request, flight.attempts);
        flight.attempts = flight.attempts.saturating_add(1);
        flight.next = plan.resend.map_or(Next::GiveUp, |wait| Next::ResendAt(now + wait));
        self.queue.enter(lanes)?;
        self.attempts.push(Attempt {
            transaction,
            flight: flight.id,
            lanes,
            sent: now,
            overdue_at: Some(now + plan.overdue),
            lanes_free_at: Some(now + plan.lanes_free),
            forget_at: now + plan.listen + NOTICE_GRACE,
        });
        self.sent += 1;
        let packet = flight.request.encode(transaction, self.mkey);
        Ok(Some(Outgoing { destination: flight.request.destination(), packet, listen: plan.listen }))
    }

    /// Takes an answer. One with an unknown id is dropped.
    pub fn handle_answer(
        &mut self,
        work: &mut impl Work<Job = J, Request = R>,
        packet: &[u8],
        now: Duration,
    ) -> Result<(), Error> {
        let Some(attempt) = self.hear(packet)? else {
            return Ok(());
        };
        self.timing.answered(attempt.lanes.agent, now.saturating_sub(attempt.sent))?;
        let Some(position) = self.flight_of(&attempt) else {
            return Ok(());
        };
        let flight = &mut self.flights[position];
        flight.failure = match flight.request.decode(packet) {
            Reply::Data(data) if work.is_plausible(flight.job, data) => {
                let was_resent = attempt.transaction != flight.id;
                let follows_outage = attempt.sent - flight.first_sent >= OUTAGE;
                let answer = Answer { request: &flight.request, data, was_resent, follows_outage };
                work.answered(flight.job, answer, &mut self.queue)?;
                self.flights.remove(position);
                return Ok(());
            }
            Reply::Refused(status) => {
                let Flight { job, request, .. } = self.flights.remove(position);
                return work.failed(job, &request, Failure::Status(status), &mut self.queue);
            }
            Reply::Busy(status) => Failure::Status(status),
            Reply::Data(_) | Reply::Malformed => Failure::Malformed,
        };
        self.fail_spent(work)
    }

    /// Takes the kernel's notice that an attempt has had its time.
    pub fn handle_time_out(&mut self, work: &mut impl Work<Job = J, Request = R>, packet: &[u8]) -> Result<(), Error> {
        let Some(attempt) = self.hear(packet)? else {
            return Ok(());
        };
        if let Some(position) = self.flight_of(&attempt) {
            let flight = &mut self.flights[position];
            // A kernel sends no notice before the resend is due. ibsim sends it at once, and need not be waited for.
            if flight.next != Next::GiveUp
                && flight.failure == Failure::NoAnswer
                && !is_listening(&self.attempts, flight)
            {
                flight.next = Next::ResendNow;
            }
        }
        self.fail_spent(work)
    }

    /// Acts on every deadline up to `now`. All that had arrived by then must have been handled.
    pub fn expire(&mut self, work: &mut impl Work<Job = J, Request = R>, now: Duration) -> Result<(), Error> {
        for attempt in &mut self.attempts {
            let is_over = attempt.forget_at <= now;
            attempt.overdue_at.take_if(|due| is_over || *due <= now);
            if let Some(due) = attempt.lanes_free_at.take_if(|due| is_over || *due <= now) {
                self.queue.leave(attempt.lanes)?;
                self.timing.unanswered(attempt.lanes.agent, due - attempt.sent)?;
            }
        }
        self.attempts.retain(|attempt| attempt.forget_at > now);
        for flight in &mut self.flights {
            if matches!(flight.next, Next::ResendAt(due) if due <= now) {
                flight.next = Next::ResendNow;
            }
        }
        self.fail_spent(work)
    }

    /// Ends the attempt that `packet` belongs to.
    pub fn hear(&mut self, packet: &[u8]) -> Result<Option<Attempt>, OutOfMemory> {
        let transaction = mad::transaction_of(packet);
        let Some(position) = self.attempts.iter().position(|attempt| Some(attempt.transaction) == transaction) else {
            return Ok(None);
        };
        let attempt = self.attempts.swap_remove(position);
        self.latest_heard = self.latest_heard.max(attempt.transaction);
        if attempt.lanes_free_at.is_some() {
            self.queue.leave(attempt.lanes)?;
        }
        Ok(Some(attempt))
    }

    fn flight_of(&self, attempt: &Attempt) -> Option<usize> {
        self.flights.iter().position(|flight| flight.id == attempt.flight)
    }

    /// Fails each request that has no attempt left to send or to hear from.
    fn fail_spent(&mut self, work: &mut impl Work<Job = J, Request = R>) -> Result<(), Error> {
        let is_spent = |flight: &Flight<J, R>| flight.next == Next::GiveUp && !is_listening(&self.attempts, flight);
        while let Some(position) = self.flights.iter().position(is_spent) {
            let Flight { job, request, failure, .. } = self.flights.remove(position);
            work.failed(job, &request, failure, &mut self.queue)?;
        }
        Ok(())
    }
}

fn is_listening<J, R>(attempts: &[Attempt], flight: &Flight<J, R>) -> bool {
    attempts.iter().any(|attempt| attempt.flight == flight.id)
}
