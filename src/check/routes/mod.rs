//! Follows the forwarding tables from every adapter to every other.

pub(super) mod choices;
mod credit;
mod fault;
mod hot;
pub(super) mod intake;
pub(super) mod mask;
pub(super) mod packed;
pub(super) mod rooted;
pub(super) mod shortest;
mod trace;
mod walk;
pub(super) mod wiring;

use std::cmp::Reverse;

pub use fault::{Break, HotLink, Lost, PathFault, SomeLids};
pub use intake::Reassignment;
pub use trace::{Arrival, Trace, Tracer};

use self::intake::Intake;
use self::packed::PackedTable;
use self::walk::Failure;
use self::wiring::{Exit, Wiring};
use super::{Finding, Severity};
use crate::fabric::table::{PartialTable, Unread};
use crate::fabric::{Fabric, Port};
use crate::grow::Map;
use crate::mad::NodeKind;

/// More hot links than this come from the routing engine, and are one finding.
const MOST_SEPARATE_HOT_LINKS: usize = 4;

type PathFinding<'a> = Finding<'a, PathFault<'a>>;

/// The result of a [`RouteCheck`]. A path is an ordered pair of an adapter's port and a LID of another such port.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Routes<'a> {
    /// What is wrong, worst first.
    pub findings: Vec<Finding<'a, PathFault<'a>>>,
    /// How many paths there are.
    pub paths: u64,
    /// How many of them go wrong.
    pub failed_paths: u64,
    /// How many could not be followed to their end, since the tables or the fabric leave something out.
    pub unknown_paths: u64,
    /// How many switches had a table.
    pub tables: usize,
    /// Whether hot links were looked for. That needs a sound table for every switch.
    pub has_loads: bool,
}

/// Takes a fabric's tables one at a time, and then follows every path between its adapters.
///
/// The time and the memory grow with the tables, not with the number of paths.
///
/// ```
/// use ibnetdisc::check::routes::RouteCheck;
///
/// # let topology = ibnetdisc_sim::shapes::fat_tree(16, 8).routed();
/// # let (fabric, mut port) = (topology.scan(), ibnetdisc_sim::Wire::new(topology));
/// let mut check = RouteCheck::new(&fabric);
/// let unread = fabric.read_tables(&mut port, &Default::default(), |table| check.add(table))?;
/// // From a dump: ibnetdisc::format::tables::read_partial_tables(reader, |table| check.add(table))?;
/// let routes = check.finish(&unread);
/// assert!(routes.findings.is_empty());
/// assert_eq!((routes.paths, routes.failed_paths), (16 * 15, 0));
/// # Ok::<(), ibnetdisc::Error>(())
/// ```
pub struct RouteCheck<'a> {
    intake: Intake<'a>,
    /// By switch.
    tables: Vec<Option<PackedTable>>,
}

impl<'a> RouteCheck<'a> {
    /// Starts a check of `fabric`.
    pub fn new(fabric: &'a Fabric) -> Self {
        let intake = Intake::new(fabric);
        Self { tables: intake.wiring.graph.switches.iter().map(|_| None).collect(), intake }
    }

    /// Whether any path leads through a switch. If none does, the tables need not be read.
    pub fn needs_tables(&self) -> bool {
        self.intake.wiring.destinations.len() > 1
    }

    /// Takes one switch's table.
    pub fn add<'t>(&mut self, table: impl Into<PartialTable<'t>>) {
        let table = table.into();
        if let Some(switch) = self.intake.admit(&table) {
            self.tables[switch] = Some(PackedTable::new(&self.intake.entries(switch, &table)));
        }
    }

    /// Follows the paths. `unread` is what [`Fabric::read_tables`] returned, or nothing for a dump.
    pub fn finish(self, unread: &[Unread<'a>]) -> Routes<'a> {
        let (intake, wiring) = (&self.intake, &self.intake.wiring);
        let walked = walk::walk(wiring, &self.tables, intake.trust(), |_, _| {});
        let failed_paths = walked.failures.iter().map(|(_, lost, _)| lost.paths).sum();
        let has_loads = intake.is_whole();

        let mut findings = broken_paths(wiring, walked.failures);
        if self.needs_tables() {
            findings.extend(intake.findings(unread));
        }
        let lidless: Vec<_> = wiring.graph.switches.iter().flat_map(|&switch| wiring::lidless(switch)).collect();
        if !lidless.is_empty() {
            findings.push(on_cables(Severity::Warning, PathFault::NoLid(lidless.clone()), lidless));
        }
        findings.extend(credit::loops(wiring, &walked.onward).iter().map(|exits| credit_loop(wiring, exits)));
        if has_loads {
            findings.extend(hot_links(wiring, &self.tables, hot::links(wiring, &self.tables, &walked.loads)));
        }
        findings.sort_by_key(|finding| finding.severity);
        Routes {
            findings,
            paths: walked.paths + direct_paths(wiring.graph.fabric),
            failed_paths,
            unknown_paths: walked.paths - walked.delivered - failed_paths,
            tables: intake.tables,
            has_loads,
        }
    }
}

/// The paths between adapters that are cabled to each other, which need no table.
fn direct_paths(fabric: &Fabric) -> u64 {
    let has_lid = |port: Port<'_>| port.node().kind() == NodeKind::Adapter && !port.lids().is_empty();
    let direct = fabric.cables().filter(|&(near, far)| has_lid(near) && has_lid(far));
    direct.map(|(near, far)| (near.lids().len() + far.lids().len()) as u64).sum()
}

fn on_cables<'a>(
    severity: Severity,
    fault: PathFault<'a>,
    ports: impl IntoIterator<Item = Port<'a>>,
) -> PathFinding<'a> {
    Finding::new(severity, fault, fault::cable_ends(ports))
}

/// The findings for `failures`, the one with the most paths first.
fn broken_paths<'a>(wiring: &Wiring<'a>, mut failures: Vec<(Failure, Lost, bool)>) -> Vec<PathFinding<'a>> {
    failures.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let mut breaks: Vec<(Break<'a>, Lost, bool)> = Vec::new();
    // A LID that the subnet manager has not routed is missing from every table, and is one fault.
    let mut unrouted = Map::default();
    for (failure, lost, cuts_off_host) in failures {
        let at = failure.locate(wiring);
        if let Break::NoRoute(switches) = &at {
            let position = *unrouted.entry((lost.lids.count, lost.lids.lowest.clone())).or_insert(breaks.len());
            if let Some((Break::NoRoute(others), total, any)) = breaks.get_mut(position) {
                others.extend(switches);
                total.paths += lost.paths;
                *any |= cuts_off_host;
                continue;
            }
        }
        breaks.push((at, lost, cuts_off_host));
    }
    breaks.sort_by_key(|(_, lost, _)| Reverse(lost.paths));
    let finding = |(at, lost, cuts_off_host): (Break<'a>, Lost, bool)| {
        // Up/down routing has no way from one root to another, and SHARP needs none.
        let severity = if cuts_off_host { Severity::Error } else { Severity::Note };
        let (ports, owner) = (at.locations(), wiring.owner(lost.lids.lowest[0])?);
        Some(Finding::new(severity, PathFault::Broken { at, lost, owner }, ports))
    };
    breaks.into_iter().filter_map(finding).collect()
}

fn hot_links<'a>(wiring: &Wiring<'a>, tables: &[Option<PackedTable>], links: Vec<HotLink<'a>>) -> Vec<PathFinding<'a>> {
    let is_rooted = if links.is_empty() { Vec::new() } else { rooted::switches(wiring, tables) };
    let is_design = |link: &HotLink<'_>| wiring.graph.position(link.port.node()).is_some_and(|it| is_rooted[it]);
    let (by_design, others): (Vec<_>, _) = links.into_iter().partition(is_design);
    let mut findings = Vec::new();
    for (severity, links) in [(Severity::Warning, others), (Severity::Note, by_design)] {
        let together = if links.len() > MOST_SEPARATE_HOT_LINKS { links.len() } else { 1 };
        findings.extend(
            links.chunks(together).map(|links| {
                on_cables(severity, PathFault::HotLinks(links.to_vec()), links.iter().map(|link| link.port))
            }),
        );
    }
    findings
}

fn credit_loop<'a>(wiring: &Wiring<'a>, exits: &[Exit]) -> PathFinding<'a> {
    let ports = wiring.ports(exits);
    let of_cable = |port: &Port<'_>| [port.data_vls(), port.peer()?.data_vls()].into_iter().flatten().min();
    let data_vls = ports.iter().try_fold(1, |most, port| Some(of_cable(port)?.max(most)));
    let severity = if data_vls == Some(1) { Severity::Warning } else { Severity::Note };
    on_cables(severity, PathFault::CreditLoop { ports: ports.clone(), data_vls }, ports)
}
