//! When a request is overdue, when it is sent again, and how long each attempt listens.

use std::time::Duration;

use super::{Lane, RequestOptions};
use crate::grow::{self, OutOfMemory};

/// Below this, a late answer is more likely a busy processor than a lost packet.
const LEAST_WAIT: Duration = Duration::from_millis(5);

/// Each resend waits this many times as long as the one before.
const BACK_OFF: u32 = 16;

/// What one lane has shown, in microseconds.
#[derive(Clone, Copy, Default)]
struct Pace {
    round_trip: u32,
    /// How long an unanswered attempt keeps the lane to itself. It doubles until an answer comes.
    rest: u32,
}

/// The times of one attempt, from the moment it is sent.
pub(super) struct Plan {
    /// It no longer counts against the window.
    pub overdue: Duration,
    /// It no longer counts against its lanes.
    pub lanes_free: Duration,
    /// The next attempt is due, unless this is the last.
    pub resend: Option<Duration>,
    /// The kernel stops listening for its answer.
    pub listen: Duration,
}

pub(super) struct Timing {
    timeout: Duration,
    retries: u32,
    /// Whether an attempt must end before the next may start.
    is_capped: bool,
    /// The smoothed round trip and its mean deviation, as TCP keeps them.
    estimate: Option<(Duration, Duration)>,
    paces: Vec<Pace>,
}

impl Timing {
    pub fn new(options: &RequestOptions, is_capped: bool) -> Self {
        let timeout = options.timeout.clamp(Duration::from_millis(1), Duration::from_millis(u32::MAX.into()));
        Self { timeout, retries: options.retries, is_capped, estimate: None, paces: Vec::new() }
    }

    pub fn answered(&mut self, lane: Lane, round_trip: Duration) -> Result<(), OutOfMemory> {
        self.estimate = Some(match self.estimate {
            None => (round_trip, round_trip / 2),
            Some((mean, deviation)) => ((mean * 7 + round_trip) / 8, (deviation * 3 + mean.abs_diff(round_trip)) / 4),
        });
        let pace = self.pace(lane)?;
        // Slow to forget, since answers from one agent's queue come in bursts.
        *pace = Pace { round_trip: micros(round_trip).max(pace.round_trip / 4 * 3), rest: 0 };
        Ok(())
    }

    /// Slows a lane that has not answered for `waited`: its agent may be slow, not dead.
    pub fn unanswered(&mut self, lane: Lane, waited: Duration) -> Result<(), OutOfMemory> {
        self.pace(lane)?.rest = micros((waited * 2).min(self.timeout / 16));
        Ok(())
    }

    /// Plans attempt number `attempt` of a request that was first sent `age` ago.
    pub fn plan(&mut self, lane: Lane, attempt: u32, age: Duration) -> Result<Plan, OutOfMemory> {
        let pace = *self.pace(lane)?;
        let expected = self.estimate.map_or(self.timeout / 4, |(mean, deviation)| mean * 2 + deviation * 4);
        let overdue = expected.max(Duration::from_micros(pace.round_trip.into()) * 3).max(LEAST_WAIT).min(self.timeout);
        let lanes_free = overdue.max(Duration::from_micros(pace.rest.into()));

        // Stock sends attempt n after n time-outs. We are never later, and the last is never sooner.
        let stocks_resend = (self.timeout * attempt.saturating_add(1)).saturating_sub(age).max(overdue);
        let (resend, listen) = match self.retries - attempt {
            0 => return Ok(Plan { overdue, lanes_free, resend: None, listen: self.timeout }),
            // Listens to the very end, for an agent that takes longer than one time-out.
            1 => (stocks_resend, stocks_resend + self.timeout),
            _ => {
                let early = overdue.saturating_mul(BACK_OFF.saturating_pow(attempt)).min(stocks_resend);
                (early, (early * 4).max(self.timeout / 4))
            }
        };
        Ok(Plan { overdue, lanes_free, resend: Some(resend), listen: if self.is_capped { resend } else { listen } })
    }

    fn pace(&mut self, lane: Lane) -> Result<&mut Pace, OutOfMemory> {
        grow::extend_to(&mut self.paces, lane.index() + 1, Pace::default())?;
        Ok(&mut self.paces[lane.index()])
    }
}

fn micros(duration: Duration) -> u32 {
    duration.as_micros().try_into().unwrap_or(u32::MAX)
}
