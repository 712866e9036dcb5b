//! Whether each switch spreads the hosts' LIDs evenly over its ports.

mod finding;
mod uneven;

use std::cmp::Reverse;

pub use finding::{PortSet, RouteFault, RouteFinding, SwitchLoad};

pub use super::routes::SomeLids;
use super::routes::choices::Choices;
use super::routes::intake::{Entry, Intake};
use super::routes::mask::Mask;
use super::routes::packed::PackedTable;
use super::routes::rooted;
use super::routes::shortest::ShortestPaths;
use super::routes::wiring::{self, Link};
use crate::Error;
use crate::fabric::Fabric;
use crate::fabric::table::{PartialTable, Table, Unread};
use crate::grow::Map;

/// When a switch is unbalanced. Ports that are down or lead to a host are never compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BalanceRule {
    /// When moving LIDs to other ports that lie on their shortest paths would lower the count of its busiest port by
    /// more than 1, and by more than a tenth. The room that OpenSM's `ftree` leaves for absent hosts is no fault.
    #[default]
    Interchangeable,
    /// When any two ports differ by more than 1, as in `check_lft_balance`. It names a healthy middle switch.
    AllPorts,
}

/// The result of a [`BalanceCheck`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Balance<'a> {
    /// Missing tables, then broken routes, then the unbalanced switches, worst first.
    pub findings: Vec<RouteFinding<'a>>,
    /// Every switch that had a table, worst first.
    pub switches: Vec<SwitchLoad<'a>>,
    /// How many LIDs the adapters and routers have.
    pub host_lids: usize,
}

/// Takes a fabric's tables one at a time, and counts the LIDs on each port.
///
/// It does not check that paths arrive. [`RouteCheck`](super::routes::RouteCheck) does.
///
/// ```
/// use ibnetdisc::{BalanceCheck, BalanceRule};
///
/// # let topology = ibnetdisc_sim::shapes::fat_tree(16, 8).routed();
/// # let (fabric, mut port) = (topology.scan(), ibnetdisc_sim::Wire::new(topology));
/// let mut check = BalanceCheck::new(&fabric, BalanceRule::Interchangeable)?;
/// let unread = fabric.read_tables(&mut port, &Default::default(), |table| check.add(table))?;
/// let balance = check.finish(&unread)?;
/// assert!(balance.findings.is_empty());
/// assert_eq!(balance.switches.len(), 6);
/// # Ok::<(), ibnetdisc::Error>(())
/// ```
pub struct BalanceCheck<'a> {
    intake: Intake<'a>,
    rule: BalanceRule,
    /// Made at the first table, which settles the destinations.
    paths: Option<ShortestPaths>,
    /// By switch. Only a tree needs them, to tell whether uneven counts are those of fat-tree routing.
    tables: Vec<Option<PackedTable>>,
    /// By switch.
    loads: Vec<Option<SwitchLoad<'a>>>,
    broken_routes: Vec<RouteFinding<'a>>,
}

impl<'a> BalanceCheck<'a> {
    /// Starts a check of `fabric`.
    pub fn new(fabric: &'a Fabric, rule: BalanceRule) -> Result<Self, Error> {
        let intake = Intake::new(fabric);
        let loads = vec![None; intake.wiring.graph.switches.len()];
        let keeps_tables = rule == BalanceRule::Interchangeable && fabric.ranks().is_tree();
        let tables = if keeps_tables { loads.iter().map(|_| None).collect() } else { Vec::new() };
        Ok(Self { intake, rule, paths: None, tables, loads, broken_routes: Vec::new() })
    }

    /// Counts one switch's table.
    pub fn add<'t>(&mut self, table: impl Into<PartialTable<'t>>) {
        let table = table.into();
        let Some(position) = self.intake.admit(&table) else { return };
        let entries = self.intake.entries(position, &table);
        let mut counts = [0; 256];
        entries.iter().flatten().for_each(|&port| counts[usize::from(port)] += 1);
        self.note_broken_routes(position, &entries, &counts);
        if let Some(kept) = self.tables.get_mut(position) {
            *kept = Some(PackedTable::new(&entries));
        }

        let wiring = &self.intake.wiring;
        let set = |ports: Vec<u8>| PortSet { loads: ports.iter().map(|&it| (it, counts[usize::from(it)])).collect() };
        let (sets, attainable, is_balanced) = match self.rule {
            BalanceRule::AllPorts => {
                let all = set(wiring.trunks(position).map(|(port, _)| port).collect());
                let is_balanced = all.is_balanced();
                (Vec::from_iter((!all.loads.is_empty()).then_some(all)), None, is_balanced)
            }
            BalanceRule::Interchangeable => {
                let paths = self.paths.get_or_insert_with(|| ShortestPaths::new(wiring));
                let choices = Choices::new(wiring, paths, position, &entries);
                let attainable = uneven::attainable(&choices).filter(|_| table.damage.is_none());
                (sharing_ports(&choices).into_iter().map(set).collect(), attainable, attainable.is_none())
            }
        };
        self.loads[position] = Some(SwitchLoad { switch: wiring.switch(position), sets, attainable, is_balanced });
    }

    /// Ends the check. `unread` is what [`Fabric::read_tables`] returned, or nothing for a dump.
    pub fn finish(self, unread: &[Unread<'a>]) -> Result<Balance<'a>, Error> {
        let Self { intake, tables, mut loads, broken_routes: mut findings, .. } = self;
        if !tables.is_empty() && loads.iter().flatten().any(|load| !load.is_balanced) {
            let rooted = loads.iter_mut().zip(rooted::switches(&intake.wiring, &tables)).filter(|&(_, it)| it);
            rooted.flat_map(|(load, _)| load).for_each(SwitchLoad::acquit);
        }
        let mut switches: Vec<_> = loads.into_iter().flatten().collect();
        if let Some(evidence) = intake.reassignment() {
            findings = vec![RouteFinding { guid: evidence.guid, switch: None, fault: RouteFault::StaleDump(evidence) }];
            switches.iter_mut().for_each(SwitchLoad::acquit);
        }
        let stranger = |&guid: &u64| RouteFinding { guid, switch: None, fault: RouteFault::UnknownSwitch };
        findings.extend(intake.strangers.iter().map(stranger));

        let reasons: Map<_, _> = unread.iter().map(|&unread| (unread.switch, Box::new(unread))).collect();
        let tableless = intake.tableless().map(|switch| (switch, RouteFault::NoTable(reasons.get(&switch).cloned())));
        let damaged = intake.damaged.iter().map(|&(switch, damage)| (switch, RouteFault::DamagedDump(damage)));
        let lidless = intake.wiring.graph.switches.iter().filter_map(|&switch| {
            let ports: Vec<_> = wiring::lidless(switch).collect();
            (!ports.is_empty()).then_some((switch, RouteFault::NoLid(ports)))
        });
        let unbalanced = switches.iter().filter(|load| !load.is_balanced);
        let unbalanced = unbalanced.map(|load| (load.switch, RouteFault::Unbalanced(load.clone())));
        let faults = tableless.chain(damaged).chain(lidless).chain(unbalanced);
        findings.extend(faults.map(|(switch, fault)| RouteFinding::at(switch, fault)));

        findings.sort_by_cached_key(|finding| {
            let (urgency, size) = match &finding.fault {
                RouteFault::StaleDump(_) => (0, 0),
                RouteFault::DamagedDump(_) => (1, 0),
                RouteFault::UnknownSwitch => (2, 0),
                RouteFault::NoTable(_) => (3, 0),
                RouteFault::NoLid(ports) => (4, ports.len() as u32),
                RouteFault::NoRoute(lids) => (5, lids.count),
                RouteFault::DownPort { lids, .. } => (6, lids.count),
                RouteFault::Unbalanced(load) => (7, load.spread()),
            };
            (urgency, Reverse(size), finding.guid)
        });
        switches.sort_by_cached_key(|load| (load.is_balanced, Reverse(load.spread())));
        Ok(Balance { findings, switches, host_lids: intake.wiring.destinations.len() })
    }

    fn note_broken_routes(&mut self, position: usize, entries: &[Entry], counts: &[u32; 256]) {
        let wiring = &self.intake.wiring;
        let is_broken = |port: u8| counts[usize::from(port)] > 0 && wiring.link(position, port) == Link::Dead;
        if !(0..=u8::MAX).any(is_broken) {
            return;
        }
        // By port. The LIDs that have no route join those that go to port 0.
        let mut lost = vec![SomeLids::default(); Table::NO_ROUTE.into()];
        for (entry, destination) in entries.iter().zip(&wiring.destinations) {
            if let Some(port) = entry.filter(|&port| is_broken(port)) {
                lost[usize::from(port % Table::NO_ROUTE)].push(destination.lid);
            }
        }
        for (port, lids) in (0..=u8::MAX).zip(lost).filter(|(_, lids)| lids.count > 0) {
            let fault = if port == 0 { RouteFault::NoRoute(lids) } else { RouteFault::DownPort { port, lids } };
            self.broken_routes.push(RouteFinding::at(wiring.switch(position), fault));
        }
    }
}

/// The ports in sets between which LIDs could be moved, directly or by way of another port.
fn sharing_ports(choices: &Choices) -> Vec<Vec<u8>> {
    let mut sets: Vec<Mask> = (0..choices.ports.len()).map(|trunk| Mask::default().with(trunk)).collect();
    for bundle in &choices.bundles {
        let mut joined = bundle.shortest.with(bundle.trunk);
        if !sets.iter().any(|&set| set.union(joined) == set) {
            sets.retain(|&set| {
                let meets = set.meets(joined);
                joined = if meets { joined.union(set) } else { joined };
                !meets
            });
            sets.push(joined);
        }
    }
    let mut sets: Vec<Vec<_>> = sets.iter().map(|set| set.iter().map(|trunk| choices.ports[trunk]).collect()).collect();
    sets.sort_unstable();
    sets
}
