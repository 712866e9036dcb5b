//! Notes on uplinks that are unusual, but may well be the design.

use super::compare::Verdict;
use super::fault::{CableFault, Oddity, Socket};
use super::{Findings, Row, uplinks};
use crate::check::likeness::{gather, most_common};
use crate::check::ranks::{Layers, Way};
use crate::check::{Finding, Location, Severity};

/// One note for all the switches of a rank that are unusual in one way.
pub(super) fn notes<'a>(layers: &Layers<'_, 'a>, row: &Row, host_rank: u32) -> Findings<'a> {
    let count = |switch| layers.cables(switch, Way::Up);
    let members = row.iter().flat_map(|(family, _)| family.members.iter().copied());
    let (usual_in_rank, _) = most_common(members.map(count)).unwrap_or_default();

    let mut odd = Vec::new();
    for (family, differences) in row {
        odd.extend(differences.iter().filter_map(|difference| match difference.verdict {
            Verdict::Unusual(oddity) => Some(((oddity, count(difference.switch), family.uplinks), difference.switch)),
            _ => None,
        }));
        // A family as a whole is held against its rank.
        for &switch in family.members.iter().filter(|&&member| count(member) == family.uplinks) {
            let has_neighbours =
                || layers.groups(switch, Way::Up).any(|it| layers.groups(it.far, Way::Down).nth(1).is_some());
            let oddity = if layers.of(switch) > Some(host_rank) {
                Oddity::Cascaded
            } else if family.uplinks * 2 <= usual_in_rank {
                Oddity::Count
            } else if family.uplinks == 1 && layers.graph.hosts(switch) > 0 && layers.graph.groups_of(switch).len() == 1
            {
                Oddity::SingleCable
            } else if family.members.len() == 1 && row.len() > 1 && has_neighbours() {
                if family.uplinks == usual_in_rank { Oddity::Spread } else { Oddity::Count }
            } else {
                continue;
            };
            odd.push(((oddity, family.uplinks, usual_in_rank), switch));
        }
    }

    odd.sort_by_key(|&(_, switch)| layers.graph.switches[switch].description().bytes());
    let note = |((oddity, count, usual), switches): (_, Vec<usize>)| {
        let ports = switches.iter().flat_map(|&switch| uplinks(layers, switch)).flat_map(Location::ends);
        let sockets = switches.iter().map(|&switch| Socket::on(layers.graph, switch)).collect();
        Finding::new(Severity::Note, CableFault::Unusual { switches: sockets, oddity, count, usual }, ports)
    };
    gather(odd).into_iter().map(note).collect()
}
