//! Where a scan starts, and how far it goes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::num::NonZeroU32;
use std::time::Duration;

use ibnetdisc::{Completeness, Error, Fabric, ProblemKind, Route, ScanOptions};
use ibnetdisc_sim::{Faults, Topology, Wire, shapes};
use proptest::prelude::*;

use crate::truth::*;

fn from(route: Route) -> ScanOptions {
    let mut options = ScanOptions::default();
    options.from = route;
    options
}

fn jumbled(topology: &Topology, seed: u64) -> Wire {
    Wire::with_faults(topology.clone(), Faults { delay: Duration::from_millis(3), ..Faults::default() }, seed)
}

/// The GUIDs of the nodes within `hops` of `start`, which is a switch or the local node.
fn within(topology: &Topology, start: usize, hops: u32) -> BTreeSet<u64> {
    let mut distances = BTreeMap::from([(start, 0)]);
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        let distance = distances[&node];
        for (port, (far, _)) in topology.nodes[node].cables() {
            let forwards = topology.nodes[node].is_switch() || distance == 0 && port == 1;
            if forwards && distance < hops && !distances.contains_key(&far) {
                distances.insert(far, distance + 1);
                queue.push_back(far);
            }
        }
    }
    distances.keys().map(|&node| topology.nodes[node].guid).collect()
}

fn guids(fabric: &Fabric) -> BTreeSet<u64> {
    fabric.nodes().map(|node| node.guid()).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_start_by_route_finds_the_same_cables(seed in any::<u64>(), size in 1..20_usize, pick in any::<usize>()) {
        let topology = shapes::random(seed, size);
        let whole = topology.scan();
        let start = whole.nodes().nth(pick % whole.nodes().len()).unwrap();
        let options = from(*start.route().unwrap());
        let fabric = scan(&mut jumbled(&topology, seed), &options);
        prop_assert_eq!((fabric.start().guid(), fabric.start_port()), (start.guid(), start.info().local_port()));
        prop_assert_eq!(cables(&fabric), topology.cables());
        prop_assert_eq!(fabric.problems(), []);
        prop_assert!(contents(&fabric) == contents(&scan(&mut Wire::new(topology.clone()), &options)));
        assert_routes_work(&topology, &fabric);
    }

    #[test]
    fn max_hops_is_exact_whatever_the_timing(seed in any::<u64>(), size in 1..40_usize, hops in 1..7_u32, pick in any::<usize>()) {
        let topology = shapes::random(seed, size);
        let whole = topology.scan();
        let start = whole.nodes().nth(pick % whole.nodes().len()).unwrap();
        let mut options = from(*start.route().unwrap());
        options.max_hops = NonZeroU32::new(hops);
        // From a far adapter, the hops count from the node before it.
        let hub = arrivals(&topology, start).iter().rev().map(|end| end.0).find(|&node| topology.nodes[node].is_switch());
        let fabric = scan(&mut jumbled(&topology, seed), &options);
        prop_assert_eq!(guids(&fabric), within(&topology, hub.unwrap_or(0), hops));
        prop_assert_eq!(fabric.problems(), []);
        prop_assert!(contents(&fabric) == contents(&scan(&mut Wire::new(topology.clone()), &options)));
    }

    #[test]
    fn a_ring_is_whole_if_its_far_side_is_within_63_hops(seed in any::<u64>(), slow in 1..62_usize) {
        // One way round is held up, so the scan first meets some switches by a route that is too long to go on.
        let mut topology = shapes::chains(2, 60, 1);
        let first_switch = 120;
        topology.cable(first_switch + 59, first_switch + 119);
        let mut wire = jumbled(&topology, seed);
        wire.faults.silences.insert(first_switch + slow, Duration::ZERO..Duration::from_secs(2));
        let fabric = scan(&mut wire, &ScanOptions::default());
        prop_assert_eq!(fabric.problems(), []);
        prop_assert!(contents(&fabric) == contents(&topology.scan()));
    }
}

#[test]
fn a_switchs_lid_starts_a_whole_scan() {
    let topology = shapes::fat_tree(16, 8);
    let leaf = &topology.nodes[18];
    for hops in [&[][..], &[5], &[2]] {
        let route = Route::to_lid(leaf.ports[0].lid).through(hops).unwrap();
        let fabric = scan(&mut Wire::new(topology.clone()), &from(route));
        let start = hops.first().map_or(18, |&port| topology.peer((18, port)).unwrap().0);
        assert_eq!(fabric.start().guid(), topology.nodes[start].guid);
        assert_eq!((cables(&fabric), fabric.completeness()), (topology.cables(), Completeness::Complete));
        let host = fabric.node_by_guid(topology.nodes[9].guid).unwrap();
        assert!(host.route().unwrap().to_string().starts_with("Lid 19 DR path slid 1; dlid 65535; 0,"));
    }
}

#[test]
fn an_adapters_lid_gives_just_that_port() {
    let topology = shapes::fat_tree(16, 8);
    for host in [0, 7] {
        let fabric = scan(&mut Wire::new(topology.clone()), &from(Route::to_lid(topology.nodes[host].ports[1].lid)));
        assert_eq!(guids(&fabric), BTreeSet::from([topology.nodes[host].guid]));
        assert_eq!((fabric.ports().len(), fabric.problems()), (1, &[][..]));
    }
}

#[test]
fn a_start_that_does_not_answer_is_an_error() {
    let options = from(Route::directed(&[1, 200]).unwrap());
    let error = Fabric::scan_with(&mut Wire::new(shapes::fat_tree(16, 8)), &options, |_| {}).unwrap_err();
    assert!(matches!(error, Error::Start(_)));
    let tail = "umad (DR path slid 0; dlid 0; 0,1,200 Attr 0x11:0) bad status 110; Connection timed out";
    assert!(error.to_string().ends_with(tail), "{error}");
}

#[test]
fn ports_beyond_63_hops_are_reported() {
    let fabric = shapes::chains(1, 70, 1).scan();
    assert_eq!((fabric.switches().count(), fabric.longest_route()), (64, 63));
    assert_eq!(kinds(&fabric), [ProblemKind::RouteTooLong; 2]);
    assert_eq!(fabric.completeness(), Completeness::Partial);
}
