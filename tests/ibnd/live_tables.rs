//! Reading tables from a simulated fabric that has faults.

use std::collections::BTreeMap;
use std::time::Duration;

use ibnetdisc::{Attribute, Error, Fabric, ProblemKind, RequestOptions, Transport};
use ibnetdisc_sim::{Faults, Topology, Wire, shapes};

/// In `fat_tree(128, 8)`: the first spine above the local leaf, which shortest routes go through.
const SPINE: usize = 160;

fn loaded(topology: &Topology) -> Fabric {
    let mut bytes = Vec::new();
    topology.scan().write_to(&mut bytes).unwrap();
    Fabric::read_from(bytes.as_slice()).unwrap()
}

/// Checks each table that comes, and returns why the others did not.
fn read(fabric: &Fabric, wire: &mut Wire) -> BTreeMap<u64, Option<ProblemKind>> {
    let switches = wire.topology.nodes.iter().filter(|node| node.is_switch());
    let mut expected: BTreeMap<_, _> = switches.map(|switch| (switch.guid, switch.table.clone())).collect();
    let unread = fabric.read_tables(wire, &RequestOptions::default(), |table| {
        assert_eq!(Some(table.ports), expected.remove(&table.guid).as_deref());
    });
    let unread = unread.unwrap().into_iter().map(|it| (it.switch.guid(), it.problem.map(|problem| problem.kind)));
    let unread: BTreeMap<_, _> = unread.collect();
    assert!(unread.keys().eq(expected.keys()));
    unread
}

#[test]
fn every_table_comes_from_a_scanned_or_a_loaded_fabric() {
    for shape in ["fat-tree:1000:16", "chains:2:30:1", "random:3:40", "torus:3:2,lmc=2"] {
        let topology = shapes::parse(shape).unwrap().routed();
        for fabric in [topology.scan(), loaded(&topology)] {
            let mut wire = Wire::new(topology.clone());
            assert_eq!(read(&fabric, &mut wire), BTreeMap::new(), "{shape}");
            assert!(wire.stats.peak_per_node <= 2 && wire.stats.overflowed == 0, "{shape}: {:?}", wire.stats);
        }
    }
}

#[test]
fn lost_and_garbled_answers_cost_no_table() {
    let topology = shapes::fat_tree(128, 8).routed();
    let faults = Faults { loss: 0.05, busy: 0.05, garbage: 0.05, duplicates: 0.1, ..Faults::default() };
    assert_eq!(read(&loaded(&topology), &mut Wire::with_faults(topology, faults, 1)), BTreeMap::new());
}

#[test]
fn a_dead_switch_costs_its_own_table_and_a_few_seconds() {
    let topology = shapes::fat_tree(128, 8).routed();
    let mut without = topology.clone();
    for port in 1..=8 {
        without.pull((SPINE, port));
    }
    let mut tableless = Wire::new(topology.clone());
    tableless.faults.blocks.extend((1..=8).map(|port| (((SPINE, port), Attribute::LINEAR_FORWARDING_TABLE), None)));
    for fabric in [topology.scan(), loaded(&topology)] {
        let expected = BTreeMap::from([(topology.nodes[SPINE].guid, Some(ProblemKind::NoAnswer))]);
        for mut wire in [Wire::new(without.clone()), Wire::with_faults(topology.clone(), tableless.faults.clone(), 1)] {
            assert_eq!(read(&fabric, &mut wire), expected);
            assert!(wire.now() < Duration::from_secs(20), "{:?}", wire.now());
        }
    }
}

#[test]
fn switches_behind_a_dead_one_are_named_without_waiting_for_each() {
    let topology = shapes::chains(1, 40, 1).routed();
    let mut wire = Wire::new(topology.clone());
    wire.faults.mute(45);
    let unread = read(&loaded(&topology), &mut wire);
    assert_eq!((unread.len(), unread.values().flatten().count()), (35, 1));
    assert!(wire.now() < Duration::from_secs(10));
}

#[test]
fn a_cable_moved_since_the_cache_gives_no_switch_anothers_table() {
    let topology = shapes::fat_tree(128, 8).routed();
    let mut moved = topology.clone();
    let (first, second) = (moved.peer((128, 5)).unwrap(), moved.peer((128, 6)).unwrap());
    moved.plug((128, 5), second);
    moved.plug((128, 6), first);
    assert_eq!(read(&loaded(&topology), &mut Wire::new(moved)), BTreeMap::new());
}

#[test]
fn a_cache_serves_on_any_of_its_nodes_and_on_no_other() {
    let topology = shapes::fat_tree(32, 8).routed();
    let mut elsewhere = topology.clone();
    let (here, there) = (topology.peer((0, 1)).unwrap(), topology.peer((31, 1)).unwrap());
    elsewhere.nodes.swap(0, 31);
    elsewhere.nodes[here.0].ports[usize::from(here.1)].peer = Some((31, 1));
    elsewhere.nodes[there.0].ports[usize::from(there.1)].peer = Some((0, 1));
    assert_eq!(read(&loaded(&topology), &mut Wire::new(elsewhere)), BTreeMap::new());

    let (fabric, mut stranger) = (loaded(&topology), Wire::new(topology.with_random_guids(1)));
    let outcome = fabric.read_tables(&mut stranger, &RequestOptions::default(), |_| panic!("a table"));
    assert!(matches!(outcome, Err(Error::OtherFabric(_))));
}
