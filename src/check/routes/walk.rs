//! Follows every path.
//!
//! All paths to one LID that meet at a switch go on together. So for each LID a switch is visited once, and the
//! number of sources behind it is carried along: the work follows the tables, not the pairs.

use std::ops::{AddAssign, SubAssign};

use super::fault::{Break, Lost, SomeLids};
use super::intake::Entry;
use super::mask::Mask;
use super::packed::PackedTable;
use super::wiring::{Destination, End, Exit, Link, Wiring};
use crate::fabric::table::Table;
use crate::grow::Map;
use crate::mad::NodeKind;

/// How many destinations are unpacked at once, so that each table is read a cache line at a time.
const BLOCK: usize = 64;

/// Where paths go wrong.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Failure {
    /// The packet is dropped here, or delivered to another port than its own.
    At(Exit),
    /// The packet goes round by these. The lowest is first.
    Loop(Vec<Exit>),
}

impl Failure {
    pub fn locate<'a>(&self, wiring: &Wiring<'a>) -> Break<'a> {
        match *self {
            Self::Loop(ref exits) => Break::Loop(wiring.ports(exits)),
            Self::At((switch, Table::NO_ROUTE)) => Break::NoRoute(vec![wiring.switch(switch)]),
            Self::At((switch, port)) => match (wiring.link(switch, port), wiring.switch(switch).port(port)) {
                (Link::End(_), Some(port)) => Break::Misdelivered(port),
                _ => Break::DeadPort { switch: wiring.switch(switch), port },
            },
        }
    }
}

/// What the paths to all hosts put on one link.
#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    /// Pairs of a host's port and a host's LID.
    pub pairs: u64,
    /// The most of those that have one LID.
    pub of_one_lid: u32,
}

pub(super) struct Walked {
    /// Pairs of an adapter's port and a LID of another adapter port.
    pub paths: u64,
    pub delivered: u64,
    /// Each with whether it cuts off a host, and not only aggregation nodes from each other.
    pub failures: Vec<(Failure, Lost, bool)>,
    /// By link.
    pub loads: Vec<Load>,
    /// By link to a switch: the ports of that switch by which delivered paths go on to another.
    pub onward: Vec<Mask>,
}

/// A number of source ports.
#[derive(Clone, Copy, Default)]
struct Sources {
    adapters: u32,
    /// Those that are not aggregation nodes.
    hosts: u32,
}

impl Sources {
    fn of(end: &End<'_>) -> Self {
        let node = end.port.node();
        Self { adapters: (node.kind() == NodeKind::Adapter).into(), hosts: node.is_host().into() }
    }
}

impl AddAssign for Sources {
    fn add_assign(&mut self, other: Self) {
        *self = Self { adapters: self.adapters + other.adapters, hosts: self.hosts + other.hosts };
    }
}

impl SubAssign for Sources {
    fn sub_assign(&mut self, other: Self) {
        *self = Self { adapters: self.adapters - other.adapters, hosts: self.hosts - other.hosts };
    }
}

/// What becomes of the packets for one LID that reach a switch.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// They are being followed now.
    Pending,
    Delivered,
    Unknown,
    /// A position in [`Walked::failures`].
    Failed(u32),
}

/// What one switch does with one LID.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    /// The LID that the rest is about.
    lid: u16,
    port: u8,
    fate: Fate,
    pub link: u32,
    /// The switch that `link` leads to.
    pub next: Option<u32>,
    /// The host ports whose paths come through the switch.
    pub hosts: u32,
}

impl Visit {
    const UNKNOWN: Self = Self { lid: 0, port: 0, fate: Fate::Unknown, link: 0, next: None, hosts: 0 };

    pub fn has_failed(&self) -> bool {
        matches!(self.fate, Fate::Failed(_))
    }
}

struct Walker<'w, 'a> {
    wiring: &'w Wiring<'a>,
    /// By switch: the sources that are cabled to it.
    sources: Vec<Sources>,
    /// By switch.
    visits: Vec<Visit>,
    /// The switches visited for this LID, each after the one that it forwards to.
    order: Vec<u32>,
    failure_positions: Map<Failure, u32>,
    walked: Walked,
}

/// Follows the paths to each LID of an adapter for which `is_trusted` holds, and counts the paths to the rest.
///
/// After each LID of a host, `observe` gets the switches that were visited, and the visits by switch.
pub(super) fn walk(
    wiring: &Wiring<'_>,
    tables: &[Option<PackedTable>],
    is_trusted: impl Fn(u16) -> bool,
    mut observe: impl FnMut(&[u32], &[Visit]),
) -> Walked {
    let (mut sources, mut all) = (vec![Sources::default(); tables.len()], Sources::default());
    for end in &wiring.ends {
        sources[end.switch] += Sources::of(end);
        all += Sources::of(end);
    }
    let known: Vec<_> = tables.iter().enumerate().filter_map(|(switch, it)| Some((switch, it.as_ref()?))).collect();
    let starts: Vec<_> = known.iter().map(|&(switch, _)| switch).filter(|&it| sources[it].adapters > 0).collect();
    let (loads, onward) = (vec![Load::default(); wiring.links.len()], vec![Mask::default(); wiring.links.len()]);
    let mut walker = Walker {
        wiring,
        sources,
        visits: vec![Visit::UNKNOWN; tables.len()],
        order: Vec::new(),
        failure_positions: Map::default(),
        walked: Walked { paths: 0, delivered: 0, failures: Vec::new(), loads, onward },
    };

    let mut columns = vec![vec![None; tables.len()]; BLOCK];
    for (block, destinations) in wiring.destinations.chunks(BLOCK).enumerate() {
        for &(switch, table) in &known {
            for (offset, column) in columns[..destinations.len()].iter_mut().enumerate() {
                column[switch] = table.get(block * BLOCK + offset);
            }
        }
        for (destination, column) in destinations.iter().zip(&columns) {
            let mut own = Sources::default();
            wiring.owners(destination).for_each(|end| own += Sources::of(end));
            if own.adapters == 0 {
                continue;
            }
            walker.walked.paths += u64::from(all.adapters - own.adapters);
            if is_trusted(destination.lid) {
                walker.follow_all(destination, own.hosts > 0, &starts, column);
                if own.hosts > 0 {
                    observe(&walker.order, &walker.visits);
                }
            }
        }
    }
    walker.walked
}

impl Walker<'_, '_> {
    /// Follows the paths to one destination, for which `column` has each switch's entry.
    fn follow_all(&mut self, destination: &Destination, is_host: bool, starts: &[usize], column: &[Entry]) {
        let (lid, owners) = (destination.lid, self.wiring.owners(destination));
        self.order.clear();
        owners.clone().for_each(|end| self.sources[end.switch] -= Sources::of(end));
        for &start in starts {
            let sources = self.sources[start];
            if sources.adapters == 0 {
                continue;
            }
            match self.follow(start, lid, column) {
                Fate::Delivered => self.walked.delivered += u64::from(sources.adapters),
                Fate::Failed(position) => {
                    let (_, lost, cuts_off_host) = &mut self.walked.failures[position as usize];
                    lost.paths += u64::from(sources.adapters);
                    *cuts_off_host |= is_host || sources.hosts > 0;
                }
                Fate::Unknown | Fate::Pending => {}
            }
        }
        owners.for_each(|end| self.sources[end.switch] += Sources::of(end));
        self.record_use(is_host);
    }

    /// Goes from `start` until the path ends, or meets one that was followed before.
    #[inline]
    fn follow(&mut self, start: usize, lid: u16, column: &[Entry]) -> Fate {
        let first = self.order.len();
        let mut switch = start;
        let fate = loop {
            match self.visits[switch] {
                Visit { lid: earlier, .. } if earlier != lid => {}
                Visit { fate: Fate::Pending, .. } => break self.fail(self.loop_through(switch), lid),
                Visit { fate, .. } => break fate,
            }
            let Some(port) = column[switch] else {
                self.visits[switch] = Visit::UNKNOWN;
                break Fate::Unknown;
            };
            let (position, link) = (self.wiring.link_at(switch, port), self.wiring.link(switch, port));
            let next = if let Link::Switch(next) = link { Some(next) } else { None };
            let hosts = self.sources[switch].hosts;
            self.visits[switch] = Visit { lid, port, fate: Fate::Pending, link: position as u32, next, hosts };
            self.order.push(switch as u32);
            match link {
                Link::Switch(next) => switch = next as usize,
                Link::Unknown => break Fate::Unknown,
                _ if self.wiring.delivers(link, lid) => break Fate::Delivered,
                _ => break self.fail(Failure::At((switch, port)), lid),
            }
        };
        let path = &mut self.order[first..];
        path.reverse();
        path.iter().for_each(|&switch| self.visits[switch as usize].fate = fate);
        fate
    }

    /// The loop that the path being followed closes by coming back to `switch`.
    #[cold]
    fn loop_through(&self, switch: usize) -> Failure {
        let first = self.order.iter().rposition(|&it| it as usize == switch).unwrap_or(0);
        let exit = |&switch: &u32| (switch as usize, self.visits[switch as usize].port);
        let mut exits: Vec<_> = self.order[first..].iter().map(exit).collect();
        let lowest = (0..exits.len()).min_by_key(|&position| exits[position]).unwrap_or(0);
        exits.rotate_left(lowest);
        Failure::Loop(exits)
    }

    #[cold]
    fn fail(&mut self, failure: Failure, lid: u16) -> Fate {
        let failures = &mut self.walked.failures;
        let position = *self.failure_positions.entry(failure).or_insert_with_key(|failure| {
            failures.push((failure.clone(), Lost { paths: 0, lids: SomeLids::default() }, false));
            failures.len() as u32 - 1
        });
        failures[position as usize].1.lids.push(lid);
        Fate::Failed(position)
    }

    /// Carries the sources along the paths just followed, and notes which link each takes after which.
    fn record_use(&mut self, is_host: bool) {
        for &switch in self.order.iter().rev() {
            let visit = self.visits[switch as usize];
            let Some(next) = visit.next else { continue };
            let next = &mut self.visits[next as usize];
            next.hosts += visit.hosts;
            if visit.fate == Fate::Delivered && next.next.is_some() {
                self.walked.onward[visit.link as usize].insert(next.port);
            }
            if is_host && visit.hosts > 0 {
                let load = &mut self.walked.loads[visit.link as usize];
                *load =
                    Load { pairs: load.pairs + u64::from(visit.hosts), of_one_lid: load.of_one_lid.max(visit.hosts) };
            }
        }
    }
}
