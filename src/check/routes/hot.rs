//! Hot links: cables that carry far more than those that could share their load.

use std::cmp::Reverse;

use super::choices::Choices;
use super::fault::HotLink;
use super::packed::PackedTable;
use super::shortest::ShortestPaths;
use super::walk::Load;
use super::wiring::Wiring;

/// The hot links, the busiest first.
pub(super) fn links<'a>(wiring: &Wiring<'a>, tables: &[Option<PackedTable>], loads: &[Load]) -> Vec<HotLink<'a>> {
    let hosts = wiring.ends.iter().filter(|end| end.port.node().is_host()).map(|end| end.lids.len() as u64);
    let on_own_cable = hosts.clone().sum::<u64>() - hosts.min().unwrap_or(0);
    let mut paths = ShortestPaths::new(wiring);
    let mut hot = Vec::new();
    for (switch, table) in tables.iter().enumerate() {
        let loads: Vec<_> = wiring.trunks(switch).map(|(port, _)| loads[wiring.link_at(switch, port)]).collect();
        let least = loads.iter().map(|load| load.pairs).min().unwrap_or(0);
        let is_suspect = |load: &Load| load.pairs > on_own_cable && is_far_above(*load, least, 1);
        let Some(table) = table.as_ref().filter(|_| loads.iter().any(is_suspect)) else { continue };

        let choices = Choices::new(wiring, &mut paths, switch, &table.entries());
        for (trunk, &load) in loads.iter().enumerate().filter(|(_, load)| is_suspect(load)) {
            let others = alternatives(&choices, trunk);
            let total = others.iter().map(|&other| loads[other].pairs).sum();
            if !others.is_empty() && is_far_above(load, total, others.len() as u64) {
                hot.extend(wiring.switch(switch).port(choices.ports[trunk]).map(|port| HotLink {
                    port,
                    pairs: load.pairs,
                    others: others.iter().map(|&other| choices.ports[other]).collect(),
                    mean: total / others.len() as u64,
                }));
            }
        }
    }
    hot.sort_by_key(|link| Reverse(link.pairs));
    hot
}

/// Whether `load` is at least twice the mean of `count` others, and above it by the pairs of two LIDs.
/// A LID can't be split, so moving one where the difference is less would only move the heat.
fn is_far_above(load: Load, total: u64, count: u64) -> bool {
    let scaled = load.pairs * count;
    scaled >= 2 * total && scaled - total >= 2 * u64::from(load.of_one_lid) * count
}

/// The other trunks that lie on shortest paths for at least half of the LIDs that take `trunk`.
fn alternatives(choices: &Choices, trunk: usize) -> Vec<usize> {
    let (mut lids, mut movable) = (0, vec![0; choices.ports.len()]);
    for bundle in choices.bundles.iter().filter(|bundle| bundle.trunk == trunk) {
        lids += bundle.lids;
        bundle.shortest.iter().for_each(|other| movable[other] += bundle.lids);
    }
    (0..movable.len()).filter(|&other| other != trunk && 2 * movable[other] >= lids).collect()
}
