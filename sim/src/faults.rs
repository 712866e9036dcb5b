//! What can go wrong on the wire.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use ibnetdisc::Attribute;

use crate::End;

/// A cable that is plugged or pulled during the scan.
#[derive(Clone, Debug)]
pub struct Rewiring {
    /// When.
    pub at: Duration,
    /// One end.
    pub near: End,
    /// The other end, or `None` to pull the cable.
    pub far: Option<End>,
}

/// The default is a faultless wire. Shares are from 0 to 1, of all packets.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// The share that is lost.
    pub loss: f64,
    /// The share that is answered "busy".
    pub busy: f64,
    /// The share whose answer is cut short, mislabelled or impossible.
    pub garbage: f64,
    /// The share whose answer comes twice.
    pub duplicates: f64,
    /// The most that an answer is held up, so that others overtake it.
    pub delay: Duration,
    /// If set, the shares above spare a request from its attempt of this number on, counted from 0.
    pub spared_attempt: Option<u32>,
    /// For a cable, by either end, the share that it loses.
    pub bad_cables: BTreeMap<End, f64>,
    /// For a node, a span in which its agent answers nothing.
    pub silences: BTreeMap<usize, Range<Duration>>,
    /// For a node, the time that its agent takes in place of the model's.
    pub slow_agents: BTreeMap<usize, Duration>,
    /// How many requests may wait for a slow agent, in place of the model's number.
    pub slow_queue: Option<u32>,
    /// For a node, how many more requests its agent answers before it dies.
    pub dying: BTreeMap<usize, u32>,
    /// A span in which the adapter sends nothing. No time-out starts meanwhile.
    pub stall: Range<Duration>,
    /// Requests for an attribute that arrive at a port: dropped, or refused with a status.
    pub blocks: BTreeMap<(End, Attribute), Option<u16>>,
    /// Changes to the cabling, earliest first.
    pub rewirings: Vec<Rewiring>,
    /// Whether the kernel's notices of time-outs never come.
    pub no_notices: bool,
}

impl Faults {
    /// Makes `node` never answer.
    pub fn mute(&mut self, node: usize) {
        self.silences.insert(node, Duration::ZERO..Duration::MAX);
    }
}
