//! What the counters say. They hold the errors of years, so only what rises is a warning.

mod unread;

use std::collections::BTreeMap;

use super::{Finding, Location, Severity};
use crate::fabric::{Node, Port};
use crate::query::counters::{Counter, Counters, Readings, Unread};

/// A count in one counter of one port.
#[derive(Clone, Copy, Debug)]
pub struct Tally<'a> {
    /// The port.
    pub port: Port<'a>,
    /// The counter.
    pub counter: Counter,
    /// Its value, or its rise.
    pub count: u64,
    /// Whether the counter is full, so that the true count may be higher.
    pub is_stuck: bool,
}

/// What [`Readings::findings`] finds. A list of tallies is for the two ends of one cable, and is never empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum CounterFault<'a> {
    /// Counters rose, among them one that points at the cable itself.
    RisingErrors(Vec<Tally<'a>>),
    /// Packets were lost at a cable, for a cause that may lie elsewhere.
    RisingDrops(Vec<Tally<'a>>),
    /// Error counters are not zero, but were not seen to rise.
    PastErrors(Vec<Tally<'a>>),
    /// Error counters are full, and cannot show a rise.
    StuckErrors(Vec<Tally<'a>>),
    /// These ports have a full counter of traffic or congestion.
    StuckTraffic(Vec<Port<'a>>),
    /// These ports have a counter that fell.
    Cleared(Vec<Port<'a>>),
    /// These ports of the earlier fabric have lost their links: one port, or all that led to a node that is gone.
    LinkWentDown(Vec<Port<'a>>),
    /// Nodes that are cabled to each other have ports that were not read, for one reason.
    Unread {
        /// The reason.
        why: Unread,
        /// The nodes.
        nodes: Vec<Node<'a>>,
        /// Their ports that were not read.
        ports: Vec<Port<'a>>,
    },
}

type CounterFinding<'a> = Finding<'a, CounterFault<'a>>;

impl Readings {
    /// What the counters say, worst first. Without `earlier` readings nothing can be seen to rise.
    pub fn findings<'a>(&'a self, earlier: Option<&'a Self>) -> Vec<Finding<'a, CounterFault<'a>>> {
        let before = |port| earlier?.get(port);
        let mut findings = unread::findings(self);
        findings.extend(earlier.map(|earlier| lost_links(self, earlier)).unwrap_or_default());
        for (port, _) in self.iter().filter(|(port, _)| port.peer().is_none_or(|far| *port <= far)) {
            let ends = [Some(port), port.peer()].into_iter().flatten();
            let ends = ends.filter_map(|port| Some((port, self.at(port)?.ok()?)));
            let past = tallies(ends.clone(), |_, counter, counters| counters.get(counter).unwrap_or(0));
            if !past.is_empty() {
                let rises = tallies(ends, |port, counter, now| before(port).map_or(0, |then| now.rise(counter, then)));
                judge_cable(port, past, rises, &mut findings);
            }
        }
        findings.sort_by_key(|finding| (finding.severity, std::cmp::Reverse(weight(&finding.fault))));

        let mut note = |fault: fn(Vec<Port<'a>>) -> CounterFault<'a>, ports: Vec<Port<'a>>| {
            if !ports.is_empty() {
                findings.push(Finding::new(Severity::Note, fault(ports.clone()), ports));
            }
        };
        let cleared = self.read().filter(|&(port, now)| before(port).is_some_and(|then| now.has_fallen(then)));
        note(CounterFault::Cleared, cleared.map(|(port, _)| port).collect());
        let stuck = self.read().filter(|(_, counters)| counters.stuck().any(|counter| !counter.is_error()));
        note(CounterFault::StuckTraffic, stuck.map(|(port, _)| port).collect());
        findings
    }
}

/// The error counters of a cable's `ends` for which `count` is not zero.
fn tallies<'a>(
    ends: impl Iterator<Item = (Port<'a>, &'a Counters)>,
    count: impl Fn(Port<'a>, Counter, &Counters) -> u64,
) -> Vec<Tally<'a>> {
    let mut tallies = Vec::new();
    for (port, counters) in ends {
        for &counter in Counter::ALL.iter().filter(|counter| counter.is_error()) {
            let count = count(port, counter, counters);
            if count > 0 {
                tallies.push(Tally { port, counter, count, is_stuck: counters.is_stuck(counter) });
            }
        }
    }
    tallies
}

fn judge_cable<'a>(
    port: Port<'a>,
    past: Vec<Tally<'a>>,
    rises: Vec<Tally<'a>>,
    findings: &mut Vec<CounterFinding<'a>>,
) {
    let mut report = |severity, fault| findings.push(Finding::new(severity, fault, Location::ends(port)));
    let (stuck, past): (Vec<_>, Vec<_>) = past.into_iter().partition(|tally| tally.is_stuck);
    if rises.iter().any(|rise| points_at_cable(rise.counter)) {
        report(Severity::Warning, CounterFault::RisingErrors(rises));
    } else if !rises.is_empty() {
        // Multicast, and packets for a host that has gone, make relay errors on a sound fabric.
        let is_harmless = rises.iter().all(|rise| rise.counter == Counter::RcvSwitchRelayErrors);
        report(if is_harmless { Severity::Note } else { Severity::Warning }, CounterFault::RisingDrops(rises));
    } else if !past.is_empty() {
        report(Severity::Note, CounterFault::PastErrors(past));
    }
    if !stuck.is_empty() {
        report(Severity::Note, CounterFault::StuckErrors(stuck));
    }
}

fn points_at_cable(counter: Counter) -> bool {
    use Counter::*;
    matches!(
        counter,
        SymbolErrors
            | LinkErrorRecoveries
            | LinkDowned
            | RcvErrors
            | LocalLinkIntegrityErrors
            | ExcessiveBufferOverrunErrors
    )
}

/// Puts the cable with the most errors of its own first.
fn weight(fault: &CounterFault<'_>) -> u64 {
    let (CounterFault::RisingErrors(tallies) | CounterFault::PastErrors(tallies)) = fault else { return 0 };
    tallies.iter().filter(|tally| points_at_cable(tally.counter)).map(|tally| tally.count).fold(0, u64::saturating_add)
}

fn lost_links<'a>(now: &'a Readings, earlier: &'a Readings) -> Vec<CounterFinding<'a>> {
    let is_down = |port| now.counterpart(port).is_some_and(|port| port.is_up() == Some(false));
    let mut lost = BTreeMap::<_, Vec<_>>::new();
    for (a, b) in earlier.fabric().cables() {
        if let Some((near, far)) = [(a, b), (b, a)].into_iter().find(|&(near, _)| is_down(near)) {
            let is_still_there = now.fabric().node_by_guid(far.node().guid()).is_some();
            lost.entry((far.node(), is_still_there.then_some(far))).or_default().push(near);
        }
    }
    let finding = |ports: Vec<Port<'a>>| {
        let ends = ports.iter().flat_map(|&port| Location::ends(port));
        Finding::new(Severity::Warning, CounterFault::LinkWentDown(ports.clone()), ends)
    };
    lost.into_values().map(finding).collect()
}
