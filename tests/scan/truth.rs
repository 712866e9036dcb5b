//! Holds a scan's result against the topology that it scanned.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use ibnetdisc::{Attribute, Fabric, Node, PortInfo, ProblemKind, Route, ScanOptions};
use ibnetdisc_sim::{End, Topology, Wire};
use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` asks for more.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Options with this cap, or with none for 0.
pub fn capped(cap: u32) -> ScanOptions {
    let mut options = ScanOptions::default();
    options.requests.max_smps = NonZeroU32::new(cap);
    options
}

pub fn scan(wire: &mut Wire, options: &ScanOptions) -> Fabric {
    Fabric::scan_with(wire, options, |_| {}).unwrap()
}

/// All that a caller can see, in order, but for the number of packets.
pub fn contents(fabric: &Fabric) -> (Vec<u8>, Vec<Route>) {
    let mut bytes = Vec::new();
    fabric.write_to(&mut bytes).unwrap();
    (bytes, fabric.nodes().map(|node| *node.route().unwrap()).collect())
}

pub fn cables(fabric: &Fabric) -> BTreeSet<[(u64, u8); 2]> {
    let ends = fabric.cables().map(|(near, far)| [near, far].map(|port| (port.node().guid(), port.number())));
    ends.map(|[near, far]| [near.min(far), near.max(far)]).collect()
}

pub fn kinds(fabric: &Fabric) -> Vec<ProblemKind> {
    fabric.problems().iter().map(|problem| problem.kind).collect()
}

/// The ports at which a node's route arrives, hop by hop from the local port.
pub fn arrivals(topology: &Topology, node: Node<'_>) -> Vec<End> {
    let route = node.route().unwrap();
    let arrivals: Vec<_> =
        std::iter::once(topology.home()).chain(topology.walk(topology.home(), route.hops())).collect();
    assert_eq!(arrivals.len(), route.hops().len() + 1, "{route} leads nowhere");
    arrivals
}

pub fn assert_routes_work(topology: &Topology, fabric: &Fabric) {
    for node in fabric.nodes() {
        let (reached, port) = *arrivals(topology, node).last().unwrap();
        assert_eq!((topology.nodes[reached].guid, port), (node.guid(), node.info().local_port()), "{node:?}");
    }
}

pub fn assert_cables_are_real(topology: &Topology, fabric: &Fabric) {
    let false_cables: Vec<_> = cables(fabric).difference(&topology.cables()).copied().collect();
    assert!(false_cables.is_empty(), "{false_cables:x?}");
}

/// Each missing answer, and each live switch port without a cable, has a problem at that place.
pub fn assert_gaps_are_reported(fabric: &Fabric) {
    let is_reported = |node: Node<'_>, port: Option<u8>, attribute: Attribute| {
        let mut problems = fabric.problems().iter().filter(|problem| problem.attribute == Some(attribute));
        problems.any(|problem| problem.place.is_some_and(|place| (place.node, place.port) == (node.id(), port)))
    };
    for node in fabric.nodes() {
        if node.description().bytes().is_empty() {
            assert!(is_reported(node, None, Attribute::NODE_DESCRIPTION), "{node:?}");
        }
        if node.is_switch() {
            assert_eq!(node.ports().count(), usize::from(node.port_count()) + 1);
            assert!(node.switch_info().0 != [0; 64] || is_reported(node, None, Attribute::SWITCH_INFO), "{node:?}");
        }
        for port in node.ports() {
            if *port.info() == PortInfo([0; 64]) {
                assert!(is_reported(node, Some(port.number()), Attribute::PORT_INFO), "{port:?}");
            } else if port.number() != 0 && port.info().is_link_up() && port.peer().is_none() {
                assert!(is_reported(node, Some(port.number()), Attribute::NODE_INFO), "{port:?}");
            }
        }
    }
}
