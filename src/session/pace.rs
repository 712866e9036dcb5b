//! What the answers so far say of how long the next will take.

use std::time::Duration;

use super::AgentId;
use super::ledger::Serial;
use crate::grow::{self, OutOfMemory};

/// The kernel and libibumad count time in milliseconds.
pub(super) const TICK: Duration = Duration::from_millis(1);

/// Below this, a late answer is more likely a busy processor than a lost packet.
pub(super) const LEAST_WAIT: Duration = Duration::from_millis(5);

/// How many answers make up the usual round trip, and how many at first are taken as they come.
const ANSWERS_REMEMBERED: u32 = 64;
const ANSWERS_TRUSTED: u32 = 8;

/// Stock would by then have waited longer than a flood of needless resends can cost us.
const LOSS_PROVEN: i32 = 32;
/// A needless resend costs a slow agent about as much time as this many good ones save.
const LOST_BET: i32 = 4;

/// The pace of the fabric as a whole.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FabricPace {
    round_trip: Duration,
    answers: u32,
    /// Early resends that made good a loss, less those that a slow agent had to answer twice.
    winnings: i32,
}

impl FabricPace {
    pub fn answered(&mut self, round_trip: Duration) {
        self.answers = (self.answers + 1).min(ANSWERS_REMEMBERED);
        // One slow agent, or one pause, must not move it far.
        let sample = if self.answers > ANSWERS_TRUSTED { round_trip.min(self.round_trip * 2) } else { round_trip };
        self.round_trip = (self.round_trip * (self.answers - 1) + sample) / self.answers;
    }

    /// An answer that takes longer than this comes from a slow agent, or was held up.
    pub fn prompt(&self) -> Duration {
        (self.round_trip * 4).max(TICK)
    }

    /// The age at which an unanswered packet is overdue.
    pub fn overdue(&self) -> Duration {
        self.prompt().max(LEAST_WAIT)
    }

    pub fn won_bet(&mut self) {
        self.winnings = (self.winnings + 1).min(2 * LOSS_PROVEN);
    }

    pub fn lost_bet(&mut self) {
        self.winnings = (self.winnings - LOST_BET).max(-LOSS_PROVEN);
    }

    /// How many unanswered bets may just have been dropped, since other packets were.
    pub fn bets_lost_to_drops(&self) -> u32 {
        (self.winnings / 2).clamp(0, 2).unsigned_abs()
    }

    pub fn bets_break_even(&self) -> bool {
        self.winnings >= 0
    }

    /// Whether packets go missing so often that silence is unlikely to mean a slow agent.
    /// Each of `given_up` requests has cost stock `tries` time-outs.
    pub fn is_loss_proven(&self, given_up: u32, tries: u32) -> bool {
        i64::from(self.winnings) + i64::from(given_up) * i64::from(tries) >= LOSS_PROVEN.into()
    }
}

/// The pace of one agent.
#[derive(Clone, Copy, Default)]
pub(super) struct AgentPace {
    /// Its time for one request, in microseconds, or 0 if it has not answered yet.
    service: u32,
    /// How many requests in a row it has left unanswered for good.
    silences: u8,
    heard_at: Duration,
    /// The latest packet that it has answered. An agent answers in order, so it holds none from before that.
    pub latest_answered: Serial,
}

impl AgentPace {
    pub fn service(&self) -> Duration {
        Duration::from_micros(self.service.into())
    }

    /// Takes the answer to packet `serial`, which the agent may have had since `since`.
    fn answered(&mut self, serial: Serial, since: Duration, now: Duration, longest: Duration) {
        let sample = now.saturating_sub(since.max(self.heard_at)).min(longest);
        // Quick to learn that it is slow, and slower to forget it.
        let service = u32::try_from(sample.as_micros()).unwrap_or(u32::MAX).max(self.service / 3 * 2).max(1);
        *self = Self { service, silences: 0, heard_at: now, latest_answered: self.latest_answered.max(serial) };
    }

    /// When it will have been quiet for `services` of its service times, counted from `since` at the earliest.
    pub fn quiet_at(&self, services: u32, since: Duration) -> Duration {
        since.max(self.heard_at) + self.service() * services
    }
}

/// The pace of each agent of one query.
#[derive(Default)]
pub(super) struct Agents(Vec<AgentPace>);

impl Agents {
    /// The pace of `agent`, if it is known and has answered.
    pub fn pace(&self, agent: Option<AgentId>) -> Option<AgentPace> {
        self.0.get(agent?.index()).copied().filter(|pace| pace.service != 0)
    }

    /// Takes the answer to packet `serial`, and gives the agent's service time, which is at most `longest`.
    pub fn answered(
        &mut self,
        agent: AgentId,
        serial: Serial,
        sent: Duration,
        now: Duration,
        longest: Duration,
    ) -> Result<Duration, OutOfMemory> {
        let pace = self.entry(agent)?;
        pace.answered(serial, sent, now, longest);
        Ok(pace.service())
    }

    pub fn unanswered(&mut self, agent: AgentId) -> Result<(), OutOfMemory> {
        self.entry(agent).map(|pace| pace.silences = pace.silences.saturating_add(1))
    }

    /// Whether `agent` has left two requests in a row unanswered for good.
    pub fn is_silent(&self, agent: Option<AgentId>) -> bool {
        agent.and_then(|agent| self.0.get(agent.index())).is_some_and(|pace| pace.silences >= 2)
    }

    pub fn forgive_silences(&mut self) {
        self.0.iter_mut().for_each(|pace| pace.silences = 0);
    }

    fn entry(&mut self, agent: AgentId) -> Result<&mut AgentPace, OutOfMemory> {
        grow::extend_to(&mut self.0, agent.index() + 1, AgentPace::default())?;
        Ok(&mut self.0[agent.index()])
    }
}
