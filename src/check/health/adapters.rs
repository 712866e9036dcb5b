//! Servers that lack an adapter which most servers like them have.

use std::cmp::Reverse;

use super::Socket;
use super::problems::Unseen;
use super::servers::{Cluster, Findings, Layout, Server, ServerFault, Slot};
use crate::check::graph::Graph;
use crate::check::likeness::{gather, most_common, tally};
use crate::check::{Finding, Location, Severity};
use crate::fabric::Port;

/// How many of a class's sets of slots, the most common first, may set the standard.
const MOST_MODELS: usize = 32;

/// The servers of one class that have the same slots cabled.
struct Model<'l, 'a> {
    slots: Vec<Slot<'a>>,
    layouts: Vec<&'l Layout<'a>>,
    servers: usize,
}

pub(super) fn check<'a>(cluster: &Cluster<'_, 'a>, unseen: &Unseen) -> Findings<'a> {
    let (mut lacking, mut findings) = (Vec::new(), Findings::new());
    for (_, layouts) in gather(cluster.layouts.iter().map(|layout| (layout.class, layout))) {
        let by_slots = gather(layouts.into_iter().map(|it| (it.plugs.iter().map(|plug| plug.0).collect(), it)));
        let model = |(slots, layouts): (_, Vec<_>)| Model { slots, servers: count_servers(&layouts), layouts };
        let mut models: Vec<_> = by_slots.into_iter().map(model).collect();
        models.sort_by_key(|model| Reverse(model.servers));
        for (position, model) in models.iter().enumerate() {
            let others = models.iter().enumerate().take(MOST_MODELS).filter(|&(other, _)| other != position);
            let (slots, peers) = lacks(model, others.map(|(_, other)| other));
            // Many servers with at most half of the adapters are another build, unless one dead leaf explains them.
            let is_another_build = slots.len() >= model.slots.len()
                && model.servers >= 3
                && (slots.len() > 1 || (model.servers * 4 > peers && model.layouts.len() > 1));
            if is_another_build {
                findings.push(missing(&model.layouts, slots, Vec::new(), Severity::Note));
            } else if !slots.is_empty() {
                lacking.extend(model.layouts.iter().map(|&layout| ((slots.clone(), &layout.leaves), layout)));
            }
        }
    }
    findings.extend(
        gather(lacking).into_iter().filter_map(|((slots, _), layouts)| locate(cluster, &layouts, slots, unseen)),
    );
    findings
}

fn count_servers(layouts: &[&Layout<'_>]) -> usize {
    layouts.iter().map(|layout| layout.servers.len()).sum()
}

/// The slots that `model` lacks, though most of the servers that have all its own have them; and how many those are.
fn lacks<'m, 'a: 'm>(model: &Model<'_, 'a>, others: impl Iterator<Item = &'m Model<'m, 'a>>) -> (Vec<Slot<'a>>, usize) {
    let has = |model: &Model<'_, 'a>, slot: &Slot<'a>| model.slots.binary_search(slot).is_ok();
    let larger: Vec<_> = others.filter(|other| model.slots.iter().all(|slot| has(other, slot))).collect();
    let peers = model.servers + larger.iter().map(|other| other.servers).sum::<usize>();
    let more = tally(larger.iter().flat_map(|other| &other.slots).filter(|slot| !has(model, slot)));
    let is_usual = |slot: &&Slot<'a>| {
        let count: usize = larger.iter().filter(|other| has(other, slot)).map(|other| other.servers).sum();
        // One dead leaf of a cluster of two units takes a rail from exactly half.
        count * 2 > peers || (count * 2 == peers && count > 1 && more.len() == 1 && model.slots.len() > 1)
    };
    (more.iter().map(|&(slot, _)| slot).filter(is_usual).copied().collect(), peers)
}

fn servers<'l, 'a>(layouts: &[&'l Layout<'a>]) -> impl Iterator<Item = &'l Server<'a>> + Clone {
    layouts.iter().flat_map(|layout| &layout.servers)
}

/// A server is named by one of the adapters that it has.
fn adapters<'a>(layouts: &[&Layout<'a>]) -> impl Iterator<Item = Location<'a>> {
    servers(layouts).filter_map(|server| Some(server.ports[0].peer()?.node().into()))
}

fn missing<'a>(
    layouts: &[&Layout<'a>],
    slots: Vec<Slot<'a>>,
    sockets: Vec<Socket<'a>>,
    severity: Severity,
) -> Finding<'a, ServerFault<'a>> {
    let ports: Vec<_> = sockets.iter().map(|&socket| socket.into()).chain(adapters(layouts)).collect();
    let servers = servers(layouts).map(|server| server.name).collect();
    Finding::new(severity, ServerFault::MissingAdapter { servers, slots, sockets }, ports)
}

/// The finding for `layouts`, which lack `slots` on the same leaves, unless the scan may only have missed them.
fn locate<'a>(
    cluster: &Cluster<'_, 'a>,
    layouts: &[&Layout<'a>],
    slots: Vec<Slot<'a>>,
    unseen: &Unseen,
) -> Option<Finding<'a, ServerFault<'a>>> {
    let (layout, mates) = (layouts[0], cluster.mates(layouts[0]));
    let leaf_for = |&slot: &Slot<'a>| {
        let votes = mates.iter().flat_map(|mate| mate.servers.iter().filter_map(|_| mate.leaf_of(slot)));
        let own = Some(layout.leaves[0]).filter(|_| layout.leaves.len() == 1 && layout.plugs.len() > 1);
        most_common(votes).map(|(leaf, _)| leaf).or(own)
    };
    let leaves: Vec<_> = slots.iter().filter_map(leaf_for).collect();
    if let (&[slot], [], 2..) = (&slots[..], &leaves[..], count_servers(layouts)) {
        let sockets = holes_above(cluster.graph, &layout.leaves);
        let mut above = cluster.graph.neighbours(layout.leaves[0]).map(|upper| Socket::on(cluster.graph, upper));
        let ports: Vec<_> = sockets.iter().map(|&socket| socket.into()).chain(adapters(layouts)).collect();
        let fault = ServerFault::AbsentLeaf { servers: servers(layouts).map(|it| it.name).collect(), slot, sockets };
        return (!above.all(|upper| unseen.may_hide(upper)) || cluster.graph.switches.len() == 1)
            .then(|| Finding::new(Severity::Warning, fault, ports));
    }

    let is_unnamed =
        |port: Port<'_>| port.peer().is_some_and(|far| far.node().is_host() && far.node().server_name().is_none());
    let is_open = |port: Option<Port<'a>>| port.is_none_or(|port| port.peer().is_none() || is_unnamed(port));
    let sockets =
        servers(layouts).flat_map(|server| leaves.iter().map(move |&leaf| cluster.socket(server, leaf, is_open)));
    let sockets: Vec<_> = gather(sockets.map(|socket| (socket, ()))).into_iter().map(|(socket, _)| socket).collect();
    let all = |test: &dyn Fn(Socket<'a>) -> bool| !sockets.is_empty() && sockets.iter().all(|&socket| test(socket));
    if all(&|socket| unseen.may_hide(socket)) {
        return None;
    }
    // An adapter that has not been given its name yet sits just where the missing one would.
    let severity =
        if all(&|socket| socket.known_port().is_some_and(is_unnamed)) { Severity::Note } else { Severity::Warning };
    Some(missing(layouts, slots, sockets, severity))
}

/// The ports that are free on every switch above `leaves`, if they are just enough for one more leaf like them.
fn holes_above<'a>(graph: &Graph<'a>, leaves: &[usize]) -> Vec<Socket<'a>> {
    let uppers = graph.groups_of(leaves[0]);
    // Where each rail has spines of its own, those of the absent leaf are not among these.
    if !leaves.iter().all(|&leaf| uppers.iter().any(|upper| graph.group_to(leaf, upper.far).is_some())) {
        return Vec::new();
    }
    let holes = |far: usize| {
        let switch = graph.switches[far];
        let last = graph.cables_of(far).filter(|ends| !ends.1.node().is_aggregation_node()).map(|ends| ends.0.number());
        let last = last.max().filter(|_| !graph.is_box(far)).unwrap_or(0);
        (1..last).filter(move |&number| switch.port(number).is_none_or(|port| port.peer().is_none()))
    };
    let mut shared = tally(uppers.iter().flat_map(|upper| holes(upper.far)));
    shared.retain(|&(_, count)| count == uppers.len());
    let is_enough = most_common(uppers.iter().map(|upper| upper.size as usize)).is_some_and(|it| it.0 == shared.len());
    let on = |far: usize| shared.iter().map(move |&(number, _)| Socket::at(graph.switches[far], Some(number)));
    uppers.iter().filter(|_| is_enough).flat_map(|upper| on(upper.far)).collect()
}
