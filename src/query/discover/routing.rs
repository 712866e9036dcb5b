//! Routes over the cables that are known so far.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::survey::{End, SiteId, Survey};
use crate::grow::{self, OutOfMemory, TryPush};
use crate::mad::Route;

/// Marks both ends of the cable at `end`.
pub(super) fn suspect(survey: &mut Survey, end: End) {
    for end in std::iter::once(end).chain(survey.socket(end).peer) {
        survey.socket_mut(end).is_suspect = true;
    }
}

/// The port by which `route` enters each node after the hub, as far as the cables are known.
pub(super) fn entries(survey: &Survey, route: &Route) -> impl Iterator<Item = End> + use<> {
    let mut entries = [None; Route::MAX_HOPS];
    if let Some(hub) = survey.hub() {
        let mut site = hub.end.site;
        for (entry, &port) in entries.iter_mut().zip(route.hops().iter().skip(hub.route.hops().len())) {
            *entry = (port <= survey.site(site).info.port_count()).then(|| survey.socket(site.at(port)).peer).flatten();
            let Some(end) = entry else { break };
            site = end.site;
        }
    }
    entries.into_iter().map_while(|entry| entry)
}

pub(super) fn suspects_on(survey: &Survey, route: &Route) -> usize {
    entries(survey, route).filter(|&entry| survey.socket(entry).is_suspect).count()
}

/// The cables by which a request can leave `site` for a switch.
fn exits(survey: &Survey, site: SiteId) -> impl Iterator<Item = (End, End)> {
    let cables = survey
        .ends(site)
        .filter(|&near| survey.forwards(near))
        .filter_map(|near| Some((near, survey.socket(near).peer?)));
    cables.filter(|(_, far)| survey.site(far.site).is_switch())
}

/// Sets each switch's distance from the hub, since it may first have been found by a longer way.
pub(super) fn measure_distances(survey: &mut Survey) -> Result<(), OutOfMemory> {
    let mut distances = grow::filled(survey.sites.len(), None)?;
    let mut reached = grow::collect(survey.hub().map(|hub| (hub.end.site, 0)))?;
    let mut next = 0;
    while let Some(&(site, distance)) = reached.get(next) {
        next += 1;
        distances[site.index()] = Some(distance);
        for (_, far) in exits(survey, site) {
            if distances[far.site.index()].is_none() {
                distances[far.site.index()] = Some(distance + 1);
                reached.try_push((far.site, distance + 1))?;
            }
        }
    }
    for (site, distance) in reached {
        survey.site_mut(site).distance = distance;
    }
    Ok(())
}

/// Gives each switch the route with the fewest suspect cables, and then the fewest hops, unless its own is as good.
pub(super) fn improve_routes(survey: &mut Survey) -> Result<(), OutOfMemory> {
    type Cost = (usize, usize);
    let Some(hub) = survey.hub() else { return Ok(()) };
    let mut best: Vec<Option<(Cost, Route, u8)>> = grow::filled(survey.sites.len(), None)?;
    let hub_cost = (0, hub.route.hops().len());
    best[hub.end.site.index()] = Some((hub_cost, hub.route, survey.site(hub.end.site).entry));
    let mut frontier = BinaryHeap::from([Reverse((hub_cost, hub.end.site))]);
    while let Some(Reverse((cost, site))) = frontier.pop() {
        let Some((_, route, _)) = best[site.index()].filter(|best| best.0 == cost) else { continue };
        for (near, far) in exits(survey, site).filter(|(_, far)| !survey.site(far.site).has_moved) {
            let Some(onward) = survey.onward(&route, near.port) else { break };
            let cost = (cost.0 + usize::from(survey.socket(near).is_suspect), cost.1 + 1);
            if best[far.site.index()].as_ref().is_none_or(|best| cost < best.0) {
                best[far.site.index()] = Some((cost, onward, far.port));
                frontier.try_reserve(1)?;
                frontier.push(Reverse((cost, far.site)));
            }
        }
    }

    for (id, best) in survey.site_ids().zip(best) {
        let Some((cost, route, entry)) = best else { continue };
        let current = &survey.site(id).route;
        if cost < (suspects_on(survey, current), current.hops().len()) {
            let site = survey.site_mut(id);
            (site.route, site.entry, site.answers, site.resent_answers) = (route, entry, 0, 0);
        }
    }
    Ok(())
}
