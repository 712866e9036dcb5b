//! Adapters that are on another leaf than the servers around them use for that adapter.

use super::servers::{Cluster, Findings, Layout, ServerFault};
use crate::check::likeness::{distinct, most_common};
use crate::check::{Finding, Location, Severity};
use crate::fabric::Port;
use crate::grow::Map;

/// Whether `agreed` of `total` other servers set a standard.
fn is_standard(agreed: usize, total: usize) -> bool {
    agreed >= 3 && agreed * 4 >= total * 3
}

pub(super) fn check<'a>(cluster: &Cluster<'_, 'a>) -> Findings<'a> {
    let several = || cluster.layouts.iter().filter(|layout| layout.plugs.len() > 1);
    // For each class, its servers that have all their cables on one leaf, and all its servers.
    let mut on_one_leaf: Map<usize, [usize; 2]> = Map::default();
    for layout in several() {
        let [whole, all] = on_one_leaf.entry(layout.class).or_default();
        *whole += if layout.leaves.len() == 1 { layout.servers.len() } else { 0 };
        *all += layout.servers.len();
    }

    let mut findings = Findings::new();
    for layout in several() {
        let [whole, all] = on_one_leaf[&layout.class];
        let (mut moves, mut severity) = off_rail(cluster, layout);
        if moves.is_empty() && is_standard(whole, all - 1) {
            (moves, severity) = (off_leaf(cluster, layout), Severity::Warning);
        }
        for server in layout.servers.iter().filter(|_| !moves.is_empty()) {
            // The right port may hold another cable that is out of place.
            let is_open = |port: Option<Port<'a>>| {
                port.is_none_or(|port| {
                    port.peer().is_none() || moves.iter().any(|&(plug, _)| server.ports[plug] == port)
                })
            };
            let moves = moves
                .iter()
                .filter_map(|&(plug, leaf)| Some((server.ports[plug].peer()?, cluster.socket(server, leaf, is_open))));
            let moves: Vec<_> = moves.collect();
            let cables = moves.iter().flat_map(|&(port, _)| Location::ends(port));
            let targets = moves.iter().map(|it| it.1).filter(|it| it.known_port().is_none_or(|it| it.peer().is_none()));
            let ports: Vec<_> = cables.chain(targets.map(Into::into)).collect();
            findings.push(Finding::new(severity, ServerFault::WrongRail { server: server.name, moves }, ports));
        }
    }
    findings
}

/// The plugs that the layout's mates have on one other leaf, each with that leaf.
fn off_rail<'a>(cluster: &Cluster<'_, 'a>, layout: &Layout<'a>) -> (Vec<(usize, usize)>, Severity) {
    let mates = cluster.mates(layout);
    let (mut moves, mut severity) = (Vec::new(), Severity::Note);
    for (plug, &(slot, leaf)) in layout.plugs.iter().enumerate() {
        let votes = mates.iter().filter_map(|mate| Some((mate.leaf_of(slot)?, mate.servers.len())));
        let count =
            |on: usize| votes.clone().filter(|&(leaf, _)| leaf == on).map(|(_, servers)| servers).sum::<usize>();
        let leaves = distinct(votes.clone().map(|(leaf, _)| leaf));
        let Some(usual) = leaves.into_iter().max_by_key(|&leaf| count(leaf)) else { continue };
        let others = votes.clone().map(|(_, servers)| servers).sum::<usize>() - 1;
        if usual != leaf && is_standard(count(usual), others) {
            moves.push((plug, usual));
            // Several servers that agree may just number their adapters differently.
            severity = severity.min(if count(leaf) <= 1 { Severity::Warning } else { Severity::Note });
        }
    }
    (moves, severity)
}

/// The few plugs that are not on the leaf that has most of the layout's, each with that leaf.
fn off_leaf(cluster: &Cluster<'_, '_>, layout: &Layout<'_>) -> Vec<(usize, usize)> {
    let (home, count) = most_common(layout.plugs.iter().map(|plug| plug.1)).unwrap_or_default();
    let leaf = cluster.graph.switches[home];
    // A server that did not fit on its leaf spills over on purpose.
    let has_room = leaf.cables().count() < usize::from(leaf.port_count());
    let strays = layout.plugs.iter().enumerate().filter(|(_, plug)| plug.1 != home);
    let is_clear = count * 4 >= layout.plugs.len() * 3 && (has_room || count + 1 == layout.plugs.len());
    strays.filter(|_| is_clear).map(|(plug, _)| (plug, home)).collect()
}
