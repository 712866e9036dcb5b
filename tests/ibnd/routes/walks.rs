//! The Rust API beside a plain walk of every pair.

use std::collections::{BTreeMap, BTreeSet};

use ibnetdisc::check::routes::{Arrival, Break, PathFault, RouteCheck, Tracer};
use ibnetdisc::{Node, Port, Table};
use ibnetdisc_sim::routing::Fate;
use ibnetdisc_sim::{End, Topology, shapes};

use super::{Walk, pairs, ring, spoil};

fn cases() -> impl Iterator<Item = (String, Topology)> {
    (0..120).map(|seed| {
        let tangle = format!("random:{seed}:{}", 3 + seed / 4);
        let others =
            ["fat-tree:54:6", "fat-tree:24:8,lmc=2", "torus:3:1,lmc=1", "dragonfly:3:3:2", "chains:2:5:1", "ring"];
        let shape = *others.get(seed % 10).unwrap_or(&tangle.as_str());
        let mut topology =
            if shape == "ring" { ring(3 + seed / 10, 1) } else { shapes::parse(shape).unwrap() }.routed();
        if !pairs(&topology).is_empty() {
            spoil(&mut topology, &mut fastrand::Rng::with_seed(seed as u64), [0, 1, 5, 60][seed / 10 % 4]);
        }
        (format!("{shape}, seed {seed}"), topology)
    })
}

fn tables(topology: &Topology) -> impl Iterator<Item = Table<'_>> {
    topology.nodes.iter().filter(|node| node.is_switch()).map(|node| Table { guid: node.guid, ports: &node.table })
}

fn position(topology: &Topology, node: Node<'_>) -> usize {
    topology.nodes.iter().position(|it| it.guid == node.guid()).unwrap()
}

fn end(topology: &Topology, port: Port<'_>) -> End {
    (position(topology, port.node()), port.number())
}

/// A break as a fate, and the switches and ports to fix.
fn place(topology: &Topology, at: &Break<'_>) -> (Fate, BTreeSet<End>) {
    match at {
        Break::NoRoute(switches) => (Fate::Dropped, switches.iter().map(|&it| (position(topology, it), 255)).collect()),
        Break::DeadPort { switch, port } => (Fate::Dropped, [(position(topology, *switch), *port)].into()),
        Break::Loop(ports) => (Fate::Looped, ports.iter().map(|&port| end(topology, port)).collect()),
        Break::Misdelivered(port) => (Fate::Misdelivered, [end(topology, *port)].into()),
        _ => unreachable!(),
    }
}

/// The same for a path that the plain walk found to fail.
fn place_of_walk(topology: &Topology, (fate, exits): &(Fate, Vec<End>)) -> (Fate, BTreeSet<End>) {
    let last = *exits.last().unwrap();
    let first = if *fate == Fate::Looped { topology.peer(last).unwrap().0 } else { last.0 };
    (*fate, exits.iter().copied().skip_while(|exit| exit.0 != first).collect())
}

#[test]
fn each_error_has_the_place_and_the_pairs_of_a_plain_walk() {
    let mut seen = BTreeSet::new();
    for (case, topology) in cases() {
        let (fabric, walk) = (topology.scan(), Walk::of(&topology));
        let mut check = RouteCheck::new(&fabric);
        tables(&topology).for_each(|table| check.add(table));
        let routes = check.finish(&[]);
        let counts = [routes.paths, routes.failed_paths, routes.unknown_paths].map(|count| count as usize);
        assert_eq!(counts, [walk.paths, walk.failed.len(), 0], "{case}");

        // Switches that lack the same routes are one finding, so all that lack a route are compared as one.
        let (mut balance, mut unrouted) = (BTreeMap::<_, i64>::new(), [BTreeSet::new(), BTreeSet::new()]);
        let mut add = |side: usize, (fate, mut ends): (Fate, BTreeSet<End>), paths: i64| {
            if ends.iter().all(|end| end.1 == 255) {
                unrouted[side].append(&mut ends);
            }
            *balance.entry((fate, ends)).or_default() += paths;
        };
        walk.failed.iter().for_each(|path| add(0, place_of_walk(&topology, path), 1));
        let mut has_credit_loop = false;
        for finding in &routes.findings {
            seen.insert(ibnetdisc::wording::Describe::kind(&finding.fault));
            match &finding.fault {
                PathFault::Broken { at, lost, .. } => add(1, place(&topology, at), -(lost.paths as i64)),
                PathFault::CreditLoop { ports, .. } => {
                    let cables: Vec<_> = ports.iter().chain(&ports[..1]).map(|&port| end(&topology, port)).collect();
                    assert!(cables.windows(2).all(|it| walk.turns.contains(&(it[0], it[1]))), "{case}");
                    has_credit_loop = true;
                }
                _ => {}
            }
        }
        assert!(balance.values().all(|&paths| paths == 0) && unrouted[0] == unrouted[1], "{case}: {balance:?}");
        assert_eq!(has_credit_loop, walk.has_credit_loop(), "{case}");
    }
    assert!(seen.is_superset(&["dead_end", "routing_loop", "misdelivered", "credit_loop"].into()), "{seen:?}");
}

#[test]
fn a_trace_is_the_path_of_a_plain_walk() {
    let mut fates = BTreeSet::new();
    for (case, topology) in cases() {
        let (fabric, pairs) = (topology.scan(), pairs(&topology));
        for &(source, lid) in pairs.iter().step_by(pairs.len() / 40 + 1) {
            let mut tracer = Tracer::new(&fabric, lid as u16);
            tables(&topology).for_each(|table| tracer.add(table));
            let from = fabric.node_by_guid(topology.nodes[source.0].guid).unwrap().port(source.1).unwrap();
            let (trace, path) = (tracer.trace(from, &[]), topology.forward(source, lid));
            let cables = [source].into_iter().chain(path.1.clone()).filter(|&exit| topology.peer(exit).is_some());
            assert!(trace.hops.iter().map(|&port| end(&topology, port)).eq(cables), "{case}");
            match &trace.arrival {
                Arrival::Broken(at) => assert_eq!(place(&topology, at), place_of_walk(&topology, &path), "{case}"),
                arrival => assert!(matches!((arrival, path.0), (Arrival::Delivered, Fate::Delivered)), "{case}"),
            }
            fates.insert(path.0);
        }
    }
    assert_eq!(fates.len(), 4);
}
