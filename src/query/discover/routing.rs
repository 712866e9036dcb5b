//! Routes over the cables that are known so far.

use super::survey::{End, FoundId, Survey};
use crate::grow::OutOfMemory;
use crate::mad::Route;
use crate::query::paths::{self, Exit, Path};

/// Marks both ends of the cable at `end`.
pub(super) fn suspect(survey: &mut Survey, end: End) {
    for end in std::iter::once(end).chain(survey.port(end).peer) {
        survey.port_mut(end).is_suspect = true;
    }
}

/// The port by which `route` enters each node after the hub, as far as the cables are known.
pub(super) fn entries(survey: &Survey, route: &Route) -> impl Iterator<Item = End> + use<> {
    let mut entries = [None; Route::MAX_HOPS];
    if let Some(hub) = survey.hub() {
        let mut node = hub.end.node;
        for (entry, &port) in entries.iter_mut().zip(route.hops().iter().skip(hub.route.hops().len())) {
            *entry = (port <= survey.node(node).info.port_count()).then(|| survey.port(node.at(port)).peer).flatten();
            let Some(end) = entry else { break };
            node = end.node;
        }
    }
    entries.into_iter().map_while(|entry| entry)
}

pub(super) fn suspects_on(survey: &Survey, route: &Route) -> usize {
    entries(survey, route).filter(|&entry| survey.port(entry).is_suspect).count()
}

/// The cheapest path from the hub to each switch. `weigh` says whether a cable is suspect, or `None` to leave it out.
fn cheapest(survey: &Survey, weigh: impl Fn(End, End) -> Option<bool>) -> Result<Vec<Option<Path>>, OutOfMemory> {
    let hub = survey.hub().map(|hub| {
        (hub.end.node.index(), Path { route: hub.route, entry: survey.node(hub.end.node).entry, suspects: 0 })
    });
    paths::cheapest(survey.nodes.len(), hub, |node| {
        survey.ends(FoundId::new(node)).filter(|&near| survey.forwards(near)).filter_map(|near| {
            let far = survey.port(near).peer.filter(|far| survey.node(far.node).is_switch())?;
            Some(Exit { port: near.port, to: far.node.index(), entry: far.port, is_suspect: weigh(near, far)? })
        })
    })
}

/// Sets each switch's distance from the hub, since it may first have been found by a longer way.
pub(super) fn measure_distances(survey: &mut Survey) -> Result<(), OutOfMemory> {
    let to_hub = survey.hub().map_or(0, |hub| hub.route.hops().len());
    for (id, path) in survey.node_ids().zip(cheapest(survey, |_, _| Some(false))?) {
        if let Some(path) = path {
            survey.node_mut(id).distance = (path.route.hops().len() - to_hub) as u32;
        }
    }
    Ok(())
}

/// Gives each switch the route with the fewest suspect cables, and then the fewest hops, unless its own is as good.
pub(super) fn improve_routes(survey: &mut Survey) -> Result<(), OutOfMemory> {
    let paths = cheapest(survey, |near, far| (!survey.node(far.node).has_moved).then(|| survey.port(near).is_suspect))?;
    for (id, path) in survey.node_ids().zip(paths) {
        let current = &survey.node(id).route;
        if let Some(path) = path.filter(|path| path.cost() < (suspects_on(survey, current), current.hops().len())) {
            let route = survey.as_sent(path.route);
            let node = survey.node_mut(id);
            (node.route, node.entry, node.answers, node.resent_answers) = (route, path.entry, 0, 0);
        }
    }
    Ok(())
}
