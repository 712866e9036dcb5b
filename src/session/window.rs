//! How many requests to keep in flight.
//!
//! Now and then a larger or a smaller window is tried for a short epoch. A larger one stays if it brings more answers
//! a second. A smaller one stays if it brings as many, since the other packets were then only queued. Drops halve it.

use std::ops::Range;
use std::time::Duration;

use super::ledger::Serial;

/// Stock's window.
const SMALLEST: usize = 2;
const FIRST: usize = 8;
const LARGEST: usize = 32;

/// What a trial's rate must be, relative to the rate before it, for its window to stay.
const WORTH_GROWING: f64 = 1.06;
const SAFE_TO_SHRINK: f64 = 0.97;

/// Enough answers that one agent's hiccup does not decide a trial.
const LEAST_EPOCH: usize = 128;
/// The most epochs between two trials. Each trial that fails doubles the wait.
const LONGEST_REST: u32 = 16;

/// So many overdue packets show that a trial's window overflows a queue, before any is known to be dropped.
const OVERDUE_IN_TRIAL: u32 = 3;

/// The share of packets that may be dropped on top of the fabric's own loss, and how many of them in a burst.
const TOLERATED_LOSS: f64 = 0.002;
const TOLERATED_BURST: f64 = 3.0;

/// Answers counted while the window was full, and the time that they took.
#[derive(Debug, Default)]
struct Epoch {
    answers: usize,
    time: Duration,
}

#[derive(Debug)]
pub(super) struct Window {
    size: usize,
    ceiling: usize,
    epoch: Epoch,
    /// The size and the rate that the present size is on trial against.
    trial: Option<(usize, f64)>,
    is_growing: bool,
    /// The packets of the latest trial of a larger window, and how many of them have been overdue.
    latest_growth: Option<(Range<Serial>, u32)>,
    rest: u32,
    rest_left: u32,
    /// How many drops may still come before the window is halved.
    allowance: f64,
    /// Packets before this one were sent under a larger window.
    shrunk_at: Serial,
    /// Answers and drops at the smallest size, where drops are not of our making.
    gentle_answers: u32,
    gentle_drops: u32,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            size: FIRST,
            ceiling: LARGEST,
            epoch: Epoch::default(),
            trial: None,
            is_growing: true,
            latest_growth: Some((0..LEAST_EPOCH as Serial, 0)),
            rest: 0,
            rest_left: 0,
            allowance: TOLERATED_BURST,
            shrunk_at: 0,
            gentle_answers: 0,
            gentle_drops: 0,
        }
    }
}

impl Window {
    pub fn size(&self) -> usize {
        self.size
    }

    /// Starts a query, whose rate cannot be compared with the last one's.
    pub fn restart(&mut self, cap: Option<usize>) {
        self.ceiling = cap.unwrap_or(LARGEST).min(LARGEST);
        let settled = self.trial.take().map_or(self.size, |(size, _)| size);
        self.resize(settled);
    }

    /// Takes an answer. `interval` is the time since the one before, if the window was what held requests back.
    pub fn answered(&mut self, interval: Option<Duration>, next_serial: Serial) {
        self.gentle_answers = self.gentle_answers.saturating_add((self.size <= SMALLEST).into());
        let ambient_loss = f64::from(self.gentle_drops) / (f64::from(self.gentle_answers) + LEAST_EPOCH as f64);
        // Random loss comes in bunches, and we know its rate only roughly.
        let burst = TOLERATED_BURST * (1.0 + LEAST_EPOCH as f64 * ambient_loss);
        self.allowance = (self.allowance + TOLERATED_LOSS + 1.25 * ambient_loss).min(burst);

        let Some(interval) = interval else { return };
        self.epoch.answers += 1;
        // The first answers are to packets that were sent under the size before.
        let Some(counted @ 1..) = self.epoch.answers.checked_sub(self.size) else { return };
        self.epoch.time += interval;
        if counted >= LEAST_EPOCH.max(8 * self.size) {
            self.end_epoch(counted as f64 / self.epoch.time.as_secs_f64(), next_serial);
        }
    }

    /// Takes the news that the packet `serial` was dropped on its way to a prompt agent.
    pub fn dropped(&mut self, serial: Serial, next_serial: Serial) {
        if serial < self.shrunk_at {
            return;
        }
        if self.size <= SMALLEST {
            self.gentle_drops = self.gentle_drops.saturating_add(1);
        } else if self.allowance >= 1.0 {
            self.allowance -= 1.0;
        } else {
            self.retreat(self.size / 2, next_serial);
        }
    }

    /// Takes the news that the packet `serial` is overdue. A few of those end a trial of a larger window.
    pub fn overdue(&mut self, serial: Serial, next_serial: Serial) {
        let Some((larger, overdue)) = &mut self.latest_growth else { return };
        *overdue += u32::from(larger.contains(&serial));
        if *overdue == OVERDUE_IN_TRIAL {
            let is_first = larger.start < LEAST_EPOCH as Serial;
            let on_trial = self.trial.is_some() && self.is_growing;
            self.retreat(if on_trial || is_first { self.size / 2 } else { self.size }, next_serial);
            // The first size is only a guess, and so is half of it.
            self.latest_growth = is_first.then_some((next_serial..LEAST_EPOCH as Serial, 0));
        }
    }

    fn retreat(&mut self, size: usize, next_serial: Serial) {
        (self.shrunk_at, self.trial, self.latest_growth, self.is_growing) = (next_serial, None, None, true);
        (self.rest, self.rest_left) = (LONGEST_REST, LONGEST_REST);
        self.resize(size);
    }

    fn end_epoch(&mut self, rate: f64, next_serial: Serial) {
        if let (Some(_), Some((larger, _))) = (self.trial, &mut self.latest_growth) {
            larger.end = larger.end.min(next_serial);
        }
        let next = match self.trial.take() {
            Some((_, before)) if rate > before * if self.is_growing { WORTH_GROWING } else { SAFE_TO_SHRINK } => {
                self.rest /= 2;
                self.size
            }
            Some((settled, _)) => {
                if self.is_growing {
                    self.shrunk_at = next_serial;
                }
                self.turn_back(settled)
            }
            None if self.rest_left > 0 => {
                self.rest_left -= 1;
                self.size
            }
            None => match self.within_bounds(if self.is_growing { self.size * 2 } else { self.size * 3 / 4 }) {
                same if same == self.size => self.turn_back(same),
                other => {
                    self.trial = Some((self.size, rate));
                    if self.is_growing {
                        self.latest_growth = Some((next_serial..Serial::MAX, 0));
                    }
                    other
                }
            },
        };
        self.resize(next);
    }

    fn turn_back(&mut self, settled: usize) -> usize {
        self.is_growing = !self.is_growing;
        self.rest = (self.rest * 2).clamp(1, LONGEST_REST);
        self.rest_left = self.rest;
        settled
    }

    fn within_bounds(&self, size: usize) -> usize {
        size.max(SMALLEST).min(self.ceiling)
    }

    fn resize(&mut self, size: usize) {
        (self.size, self.epoch) = (self.within_bounds(size), Epoch::default());
    }
}
