//! The packets that the kernel holds for us. Each stays here until its answer or the kernel's notice comes.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use crate::mad;

/// How long past every time-out we wait for the kernel to speak. A stalled adapter keeps it quiet meanwhile.
const NOTICE_GRACE: Duration = Duration::from_secs(60);

/// The kernel refuses a transaction id (TID) that is still outstanding, also from an earlier session on the port.
static NEXT_TRANSACTION: AtomicU32 = AtomicU32::new(1);

/// Counts the session's packets from 1.
pub(super) type Serial = u64;

/// What the kernel is told to do with a packet.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Listening {
    pub timeout: Duration,
    /// How often the kernel sends it again. An answer to any of those counts.
    pub retries: u32,
}

impl Listening {
    pub fn once(timeout: Duration) -> Self {
        Self { timeout, retries: 0 }
    }

    pub fn total(self) -> Duration {
        self.timeout.saturating_mul(self.retries + 1)
    }
}

/// One packet. It may outlive its request, and its query.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt {
    pub transaction: u32,
    pub serial: Serial,
    /// The serial of its request's first attempt, or `None` for an echo.
    pub flight: Option<Serial>,
    /// When it was handed over or, after a stall, when that ended.
    pub sent: Duration,
    pub listening: Listening,
}

impl Attempt {
    /// Whether the kernel may have sent it again by `now`. It does not say which of its copies was answered.
    pub fn may_be_repeated(&self, now: Duration) -> bool {
        self.listening.retries > 0 && now.saturating_sub(self.sent) >= self.listening.timeout
    }
}

#[derive(Debug, Default)]
pub(super) struct Ledger {
    /// Oldest first. There are a few hundred at most, and answers are usually for the newest, so it is searched.
    attempts: Vec<Attempt>,
    latest_sent: Serial,
    latest_heard: Serial,
    heard_at: Duration,
}

impl Ledger {
    pub fn len(&self) -> usize {
        self.attempts.len()
    }

    pub fn next_serial(&self) -> Serial {
        self.latest_sent + 1
    }

    pub fn record(&mut self, flight: Option<Serial>, listening: Listening, now: Duration) -> Attempt {
        self.latest_sent += 1;
        let transaction = NEXT_TRANSACTION.fetch_add(1, Ordering::Relaxed);
        let attempt = Attempt { transaction, serial: self.latest_sent, flight, sent: now, listening };
        self.attempts.push(attempt);
        attempt
    }

    /// Ends the attempt that `packet` belongs to. One with an unknown id is dropped.
    pub fn hear(&mut self, packet: &[u8], now: Duration) -> Option<Attempt> {
        let transaction = mad::transaction_of(packet)?;
        let position = self.attempts.iter().rposition(|attempt| attempt.transaction == transaction)?;
        let attempt = self.attempts.remove(position);
        (self.latest_heard, self.heard_at) = (self.latest_heard.max(attempt.serial), now);
        Some(attempt)
    }

    /// Whether a packet is known to have left the port: they leave in order, and we have heard of it or a later one.
    pub fn has_left(&self, serial: Serial) -> bool {
        serial <= self.latest_heard
    }

    /// The packets that may still be waiting in the kernel or the adapter.
    pub fn in_doubt(&self) -> &[Attempt] {
        &self.attempts[self.attempts.partition_point(|attempt| self.has_left(attempt.serial))..]
    }

    /// When the oldest echo was sent that has had neither an answer nor a notice.
    pub fn echoed_at(&self) -> Option<Duration> {
        self.in_doubt().iter().find(|attempt| attempt.flight.is_none()).map(|echo| echo.sent)
    }

    /// Notes that nothing has left the port until `now`, so that the wait is not taken for an agent's.
    pub fn stalled_until(&mut self, now: Duration) {
        let latest_heard = self.latest_heard;
        self.attempts.iter_mut().filter(|attempt| attempt.serial > latest_heard).for_each(|attempt| attempt.sent = now);
    }

    /// When to conclude that the transport gives no notices. Time-outs start only as earlier packets make room.
    pub fn despair_at(&self) -> Option<Duration> {
        let ends = self.attempts.iter().map(|it| it.sent.max(self.heard_at).saturating_add(it.listening.total()));
        ends.max().map(|end| end.saturating_add(NOTICE_GRACE))
    }

    pub fn forget_all(&mut self, now: Duration) -> Vec<Attempt> {
        (self.latest_heard, self.heard_at) = (self.latest_sent, now);
        std::mem::take(&mut self.attempts)
    }
}
