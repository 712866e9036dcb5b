//! Whether each switch spreads the hosts' LIDs evenly over its ports.

mod classes;
mod finding;

use std::cmp::Reverse;

pub use finding::{PortSet, RouteFault, RouteFinding, SomeLids, SwitchLoad};

use super::graph::{self, Graph};
use crate::Error;
use crate::fabric::table::{Table, UNICAST_LIDS, Unread};
use crate::fabric::{Fabric, Node};
use crate::grow::{self, OutOfMemory, TryPush};

/// Which of a switch's ports are compared. Those that are down or lead to a host never are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BalanceRule {
    /// Ports that lie on shortest paths to the same hosts.
    #[default]
    Interchangeable,
    /// All of them, as `check_lft_balance` does. It calls a healthy middle switch unbalanced.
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

/// Takes a fabric's tables one at a time, and keeps only their counts.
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
    graph: Graph<'a>,
    /// By group of the graph.
    classes: Vec<u8>,
    host_lids: Vec<u16>,
    /// By switch.
    loads: Vec<Option<SwitchLoad<'a>>>,
    /// A failure waits here for `finish`, so that `add` can be a plain callback.
    findings: Result<Vec<RouteFinding<'a>>, OutOfMemory>,
}

impl<'a> BalanceCheck<'a> {
    /// Starts a check of `fabric`.
    pub fn new(fabric: &'a Fabric, rule: BalanceRule) -> Result<Self, Error> {
        let graph = Graph::new(fabric)?;
        let classes = match rule {
            BalanceRule::Interchangeable => classes::interchangeable(&graph)?,
            BalanceRule::AllPorts => grow::filled(graph.groups.len(), 0)?,
        };
        let is_host_lid = |&lid: &u16| fabric.port_by_lid(lid).is_some_and(|port| !port.node().is_switch());
        let host_lids = grow::collect((1..UNICAST_LIDS as u16).filter(is_host_lid))?;
        let loads = grow::filled(graph.switches.len(), None)?;
        Ok(Self { graph, classes, host_lids, loads, findings: Ok(Vec::new()) })
    }

    /// Counts one switch's table.
    pub fn add(&mut self, table: Table<'_>) {
        let Some(position) = self.graph.find(table.guid) else {
            return self.report(RouteFinding { guid: table.guid, switch: None, fault: RouteFault::UnknownSwitch });
        };
        let switch = self.graph.switches[position];
        let mut counts = [0; 256];
        for &lid in &self.host_lids {
            counts[usize::from(table.exit(lid))] += 1;
        }
        for fault in self.broken_routes(switch, table, &counts) {
            self.report(RouteFinding::at(switch, fault));
        }
        self.loads[position] = Some(SwitchLoad { switch, sets: self.port_sets(position, &counts) });
    }

    /// Ends the check. `unread` is what [`Fabric::read_tables`] returned, or nothing for a dump.
    pub fn finish(self, unread: &[Unread<'a>]) -> Result<Balance<'a>, Error> {
        let mut reasons = grow::map_with_capacity(unread.len())?;
        reasons.extend(unread.iter().map(|unread| (unread.switch.id(), *unread)));
        let mut findings = self.findings?;
        for (&switch, load) in self.graph.switches.iter().zip(&self.loads) {
            let of_table = match load {
                None => Some(RouteFault::NoTable(reasons.remove(&switch.id()).map(Box::new))),
                Some(load) => (!load.is_balanced()).then(|| RouteFault::Unbalanced(load.clone())),
            };
            for fault in of_table.into_iter().chain(RouteFault::of_lidless_hosts(switch)) {
                findings.try_push(RouteFinding::at(switch, fault))?;
            }
        }
        findings.sort_by_cached_key(|finding| {
            let (urgency, size) = match &finding.fault {
                RouteFault::UnknownSwitch => (0, 0),
                RouteFault::NoTable(_) => (1, 0),
                RouteFault::NoLid(ports) => (2, ports.len() as u32),
                RouteFault::NoRoute(lids) => (3, lids.count),
                RouteFault::DownPort { lids, .. } => (4, lids.count),
                RouteFault::Unbalanced(load) => (5, load.spread()),
            };
            (urgency, Reverse(size), finding.guid)
        });
        let mut switches = grow::collect(self.loads.into_iter().flatten())?;
        switches.sort_by_cached_key(|load| Reverse(load.spread()));
        Ok(Balance { findings, switches, host_lids: self.host_lids.len() })
    }

    fn report(&mut self, finding: RouteFinding<'a>) {
        if let Ok(Err(failure)) = self.findings.as_mut().map(|findings| findings.try_push(finding)) {
            self.findings = Err(failure);
        }
    }

    fn broken_routes(&self, switch: Node<'_>, table: Table<'_>, counts: &[u32; 256]) -> Vec<RouteFault<'a>> {
        let sent_to = |exits: &[u8]| {
            let count = exits.iter().map(|&exit| counts[usize::from(exit)]).sum();
            let lids = self.host_lids.iter().copied().filter(|&lid| exits.contains(&table.exit(lid)));
            (count > 0).then(|| SomeLids { count, lowest: lids.take(SomeLids::KEPT.min(count as usize)).collect() })
        };
        let down = (1..Table::NO_ROUTE).filter(|&port| is_down(switch, port));
        let down = down.filter_map(|port| Some(RouteFault::DownPort { port, lids: sent_to(&[port])? }));
        sent_to(&[0, Table::NO_ROUTE]).map(RouteFault::NoRoute).into_iter().chain(down).collect()
    }

    fn port_sets(&self, position: usize, counts: &[u32; 256]) -> Vec<PortSet> {
        let classes = &self.classes[self.graph.group_range(position)];
        let class_count = classes.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut sets = vec![PortSet { loads: Vec::new() }; class_count];
        for (near, far) in graph::cables(self.graph.switches[position]) {
            let group = self.graph.position(far.node()).and_then(|far| self.graph.group_to(position, far));
            if let Some(group) = group.filter(|_| near.number() != Table::NO_ROUTE) {
                sets[usize::from(classes[group])].loads.push((near.number(), counts[usize::from(near.number())]));
            }
        }
        sets.retain(|set| !set.loads.is_empty());
        sets.sort_by_key(|set| set.loads[0]);
        sets
    }
}

/// A port whose state the scan missed is not known to be down.
fn is_down(switch: Node<'_>, number: u8) -> bool {
    const DOWN: u8 = 1;
    number > switch.port_count() || switch.port(number).is_some_and(|port| port.info().state() == DOWN)
}
