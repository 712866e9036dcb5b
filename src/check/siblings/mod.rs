//! Missing, moved and stray cables between switches, found by holding each switch against its siblings.

mod compare;
mod families;
mod fault;
mod moves;
mod sockets;
mod unusual;

use std::collections::HashSet;

pub use fault::{CableFault, Oddity, Socket, Vacancy};

use self::compare::{Difference, Verdict, compare};
use self::families::{Family, families};
use self::moves::{Shortfall, Surplus};
use self::sockets::{Sockets, exactly};
use super::likeness::{gather, most_common};
use super::ranks::{Layers, Way};
use super::{Finding, Severity};
use crate::fabric::Port;

pub(super) type Findings<'a> = Vec<Finding<'a, CableFault<'a>>>;

/// So many switches that lack a cable to one box, from the same line chips, lack a board and not a cable each.
const FEWEST_ON_A_BOARD: usize = 3;

/// The families of one rank, each with the members that differ from it.
type Row = Vec<(Family, Vec<Difference>)>;

/// `may_be_stray` tells which cables that don't join one rank to the next are this check's business.
pub(super) fn check<'a>(layers: &Layers<'_, 'a>, may_be_stray: impl Fn([usize; 2]) -> bool) -> Findings<'a> {
    let compared = |family: Family| {
        let differences = compare(layers, &family);
        (family, differences)
    };
    let switches = layers.rows();
    let rows: Vec<Row> = switches.iter().map(|row| families(layers, row).into_iter().map(compared).collect()).collect();
    let (host_rank, _) = layers.host_rank(|switch| layers.graph.hosts(switch));

    let mut surpluses = crossings(layers, layers.crossings().filter(|&ends| may_be_stray(ends)), &switches, host_rank);
    for difference in rows.iter().flatten().flat_map(|(_, differences)| differences) {
        if let Verdict::Wrong(severity) | Verdict::Moved(severity) = difference.verdict {
            let over = difference.over.iter();
            surpluses.extend(over.map(|it| Surplus { ends: [difference.switch, it.far], cables: it.size, severity }));
        }
    }
    let strays: HashSet<_> = surpluses.iter().flat_map(|it| [it.ends, [it.ends[1], it.ends[0]]]).collect();
    let is_stray = |port: Port<'a>| {
        let ends = [Some(port), port.peer()].map(|end| layers.graph.position(end?.node()));
        ends[0].zip(ends[1]).is_some_and(|(near, far)| strays.contains(&[near, far]))
    };
    let sockets = Sockets { layers, is_stray: &is_stray };

    let mut shortfalls: Vec<_> =
        rows.iter().flatten().flat_map(|(family, it)| shortfalls(&sockets, family, it)).collect();
    let mut findings = moves::pair_up(layers, &mut shortfalls, &mut surpluses);
    findings.extend(rows.iter().flat_map(|row| absent_switches(&sockets, row)));
    findings.extend(rows.iter().filter_map(|row| hole_in_uplinks(&sockets, row)));
    shortfalls.sort_by_key(|shortfall| layers.graph.switches[shortfall.switch].description().bytes());
    findings.extend(missing_cables(&sockets, shortfalls));
    findings.extend(stray_cables(layers, &surpluses));
    findings.extend(rows.iter().flat_map(|row| unusual::notes(layers, row, host_rank)));
    findings
}

/// The groups that don't join one rank to the next.
fn crossings(
    layers: &Layers<'_, '_>,
    all: impl Iterator<Item = [usize; 2]>,
    rows: &[Vec<usize>],
    host_rank: u32,
) -> Vec<Surplus> {
    let graph = layers.graph;
    let mut surpluses = Vec::new();
    for (rank, crossings) in gather(all.map(|ends| (layers.of(ends[0]).unwrap_or(0), ends))) {
        let joined = crossings.iter().flatten().collect::<HashSet<_>>().len();
        // A ring or a mesh through most of a rank is a design, and so is a trunk, or a cable below the leaves.
        let is_design = rank > host_rank || (joined * 2 > rows[rank as usize].len() && (joined > 2 || rank == 0));
        surpluses.extend(crossings.into_iter().map(|ends| {
            let cables = graph.group_to(ends[0], ends[1]).map_or(0, |at| graph.groups_of(ends[0])[at].size);
            Surplus { ends, cables, severity: if is_design || cables > 1 { Severity::Note } else { Severity::Warning } }
        }));
    }
    surpluses
}

fn shortfalls<'a>(sockets: &Sockets<'_, '_, 'a>, family: &Family, differences: &[Difference]) -> Vec<Shortfall<'a>> {
    let mut habits = None;
    let shortfall = |&Difference { switch, ref short, verdict, .. }: &Difference| {
        let habits = habits.get_or_insert_with(|| sockets.habits(family));
        let cables = match verdict {
            Verdict::Unusual(_) => return None,
            Verdict::Wrong(_) | Verdict::Moved(_) => sockets.vacancies(switch, short, habits),
            Verdict::Fewer(count) => {
                let unknown = vec![Socket::on(sockets.layers.graph, switch); count as usize];
                let lowers = exactly(count, sockets.open_uplinks(switch, habits)).unwrap_or(unknown);
                lowers.into_iter().map(|lower| Vacancy { lower, upper: None }).collect()
            }
        };
        let moved = if let Verdict::Moved(severity) = verdict { Some(severity) } else { None };
        Some(Shortfall { switch, cables, usual: family.uplinks, moved })
    };
    differences.iter().filter_map(shortfall).collect()
}

/// The families that have one switch fewer above them than their like, and its ports empty.
fn absent_switches<'a>(sockets: &Sockets<'_, '_, 'a>, row: &Row) -> Findings<'a> {
    let regular = row.iter().map(|(family, _)| family).filter(|family| family.is_regular);
    let mut findings = Vec::new();
    for (_, cousins) in gather(regular.map(|family| (&family.pattern, family))) {
        let size = |family: &Family| (family.norm.len() as u32, family.uplinks);
        let sizes = cousins.iter().flat_map(|family| family.members.iter().map(|_| size(family)));
        let ((uppers, uplinks), _) = most_common(sizes).unwrap_or_default();
        let Some(model) = cousins.iter().find(|family| size(family) == (uppers, uplinks)) else { continue };
        let (habits, each) = (sockets.habits(model), uplinks / uppers.max(1));
        for family in cousins.iter().filter(|family| (size(family).0 + 1, size(family).1 + each) == (uppers, uplinks)) {
            let open: Vec<_> = family.members.iter().map(|&member| sockets.open_uplinks(member, &habits)).collect();
            // A member may have lost another cable besides, so the ports are those that the others show.
            let Some(ports) = open.iter().find(|open| open.len() == each as usize) else { continue };
            let is_shared = |socket: &&Socket<'a>| ports.iter().any(|it| it.port == socket.port);
            let cables: Vec<_> =
                open.iter().flatten().filter(is_shared).map(|&lower| Vacancy { lower, upper: None }).collect();
            if family.members.len() == 1 {
                findings.push(CableFault::Missing { cables, usual: uplinks }.found(Severity::Warning));
            } else if open.iter().all(|open| open.len() >= each as usize) {
                findings.push(CableFault::AbsentSwitch { cables }.found(Severity::Warning));
            }
        }
    }
    findings
}

/// A family that is alone in its rank has no like. A hole among its uplinks may be a dead switch, or room for a new one.
fn hole_in_uplinks<'a>(sockets: &Sockets<'_, '_, 'a>, row: &Row) -> Option<Finding<'a, CableFault<'a>>> {
    let [(family, _)] = &row[..] else { return None };
    let each = family.norm.first().filter(|_| family.members.len() > 1 && family.norm.len() > 2)?.size;
    let habits = sockets.habits(family);
    let holes = family.members.iter().map(|&member| exactly(each, sockets.holes_among_uplinks(member, &habits)));
    let cables = holes.collect::<Option<Vec<_>>>()?.concat().into_iter().map(|lower| Vacancy { lower, upper: None });
    Some(CableFault::AbsentSwitch { cables: cables.collect() }.found(Severity::Note))
}

/// One finding for each switch, but one for all those that a director's absent line board leaves short.
fn missing_cables<'a>(sockets: &Sockets<'_, '_, 'a>, shortfalls: Vec<Shortfall<'a>>) -> Findings<'a> {
    let keyed = shortfalls.into_iter().filter(|it| !it.cables.is_empty()).map(|shortfall| {
        let director = shortfall.cables[0].upper.filter(|upper| upper.is_any_chip);
        let director = director.filter(|_| shortfall.cables.iter().all(|cable| cable.upper == director));
        (director.map(|director| (director, sockets.upper_chips(shortfall.switch))), shortfall)
    });
    let mut faults = Vec::new();
    for (board, alike) in gather(keyed) {
        if board.is_some() && alike.len() >= FEWEST_ON_A_BOARD {
            faults.push(CableFault::AbsentSwitch { cables: alike.into_iter().flat_map(|it| it.cables).collect() });
        } else {
            faults
                .extend(alike.into_iter().map(|Shortfall { cables, usual, .. }| CableFault::Missing { cables, usual }));
        }
    }
    faults.into_iter().map(|fault| fault.found(Severity::Warning)).collect()
}

/// One finding for each surplus, but one note for all the crossings of a rank that look like a design.
fn stray_cables<'a>(layers: &Layers<'_, 'a>, surpluses: &[Surplus]) -> Findings<'a> {
    let ports = |it: &Surplus| layers.graph.ports_to(it.ends[0], it.ends[1]);
    let keyed = surpluses.iter().enumerate().filter(|(_, it)| it.cables > 0).map(|(position, surplus)| {
        let [lower, upper] = surplus.ends.map(|end| layers.of(end).unwrap_or(0));
        let stands_alone = surplus.severity.is_fault() || lower == upper + 1;
        ((lower, upper, stands_alone.then_some(position)), surplus)
    });
    let finding = |((lower, upper, _), alike): ((u32, u32, _), Vec<&Surplus>)| {
        let cables = alike.iter().flat_map(|it| ports(it)).collect();
        let fault = match lower - upper {
            1 => CableFault::Extra { among: cables },
            apart => CableFault::Crossing { cables, skip_a_rank: apart > 1 },
        };
        fault.found(alike[0].severity)
    };
    gather(keyed).into_iter().map(finding).collect()
}

/// The ports of `switch` whose cables go up.
fn uplinks<'a>(layers: &Layers<'_, 'a>, switch: usize) -> Vec<Port<'a>> {
    let is_above = |far| layers.groups(switch, Way::Up).any(|group| Some(group.far) == far);
    layers
        .graph
        .cables_of(switch)
        .filter(|ends| is_above(layers.graph.position(ends.1.node())))
        .map(|ends| ends.0)
        .collect()
}
