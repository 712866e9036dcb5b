//! When a request is overdue, when it is sent again, and how long each attempt listens.

use std::time::Duration;

use super::{AgentId, RequestOptions};
use crate::grow::{self, OutOfMemory};

/// Below this, a late answer is more likely a busy processor than a lost packet.
const LEAST_WAIT: Duration = Duration::from_millis(5);

/// The least wait grows this much with each resend, so that a few attempts outlast a burst of loss.
const BACK_OFF: u32 = 16;

/// What one agent has shown, in microseconds.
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

    pub fn answered(&mut self, agent: Option<AgentId>, round_trip: Duration) -> Result<(), OutOfMemory> {
        self.estimate = Some(match self.estimate {
            None => (round_trip, round_trip / 2),
            Some((mean, deviation)) => ((mean * 7 + round_trip) / 8, (deviation * 3 + mean.abs_diff(round_trip)) / 4),
        });
        // Slow to forget, since answers from one agent's queue come in bursts.
        self.update(agent, |pace| Pace { round_trip: micros(round_trip).max(pace.round_trip / 4 * 3), rest: 0 })
    }

    /// Eases off an agent that has not answered for `waited`: it may be slow, not dead.
    pub fn unanswered(&mut self, agent: Option<AgentId>, waited: Duration) -> Result<(), OutOfMemory> {
        let rest = micros((waited * 2).min(self.timeout / 16));
        self.update(agent, |pace| Pace { rest, ..pace })
    }

    fn update(&mut self, agent: Option<AgentId>, change: impl FnOnce(Pace) -> Pace) -> Result<(), OutOfMemory> {
        if let Some(index) = agent.map(AgentId::index) {
            grow::extend_to(&mut self.paces, index + 1, Pace::default())?;
            self.paces[index] = change(self.paces[index]);
        }
        Ok(())
    }

    /// Plans attempt number `attempt` of a request that was first sent `age` ago.
    pub fn plan(&self, agent: Option<AgentId>, attempt: u32, age: Duration) -> Plan {
        let pace = agent.and_then(|lane| self.paces.get(lane.index())).copied().unwrap_or_default();
        let usual = self.estimate.map_or(self.timeout / 4, |(mean, deviation)| mean * 2 + deviation * 4);
        let expected = usual.max(Duration::from_micros(pace.round_trip.into()) * 3).max(LEAST_WAIT);
        let overdue = expected.min(self.timeout);
        let lanes_free = overdue.max(Duration::from_micros(pace.rest.into()));

        // Stock sends attempt n after n time-outs, and hears a late answer to any of them until the end.
        // Under a cap a resend ends the listening, so it waits for a slow agent, and the early ones leave time for that.
        let (spacing, least) = if self.is_capped {
            (self.timeout / 4, expected.min(self.timeout * self.retries.max(1)))
        } else {
            (self.timeout, overdue)
        };
        let last = (self.timeout * self.retries).saturating_sub(age).max(least);
        let (resend, listen) = match self.retries - attempt {
            0 => return Plan { overdue, lanes_free, resend: None, listen: self.timeout },
            1 => (last, last + self.timeout),
            _ => {
                let backed_off = overdue.saturating_mul(2_u32.saturating_pow(attempt));
                let backed_off = backed_off.max(LEAST_WAIT.saturating_mul(BACK_OFF.saturating_pow(attempt)));
                let early = backed_off.min((spacing * (attempt + 1)).saturating_sub(age)).max(least);
                (early, (early * 4).clamp(self.timeout / 4, last + self.timeout))
            }
        };
        Plan { overdue, lanes_free, resend: Some(resend), listen: if self.is_capped { resend } else { listen } }
    }
}

fn micros(duration: Duration) -> u32 {
    duration.as_micros().try_into().unwrap_or(u32::MAX)
}
