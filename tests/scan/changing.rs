//! A fabric that is recabled while it is scanned.

use std::time::Duration;

use ibnetdisc::{Completeness, ProblemKind, ScanOptions};
use ibnetdisc_sim::{End, Faults, Rewiring, Topology, Wire, shapes};
use proptest::prelude::*;

use crate::truth::*;

/// Names, so that a failure prints briefly.
fn shape_names() -> impl Strategy<Value = String> {
    prop_oneof![
        (any::<u32>(), 2..15).prop_map(|(seed, size)| format!("random:{seed}:{size}")),
        proptest::sample::select(&["fat-tree:32:8", "fat-tree:48:8", "trunks:7:2:1:6"]).prop_map(String::from),
    ]
}

fn pick(topology: &Topology, choice: usize) -> End {
    let switches = topology.nodes.iter().enumerate().filter(|(_, node)| node.is_switch());
    let ends: Vec<_> =
        switches.flat_map(|(position, node)| node.cables().map(move |(port, _)| (position, port))).collect();
    ends[choice % ends.len()]
}

/// Each cable that is reported was there at some time. A complete scan has all that could be reached throughout.
fn assert_no_false_cable(before: &Topology, rewirings: Vec<Rewiring>, seed: u64) -> Result<(), TestCaseError> {
    let mut throughout = before.clone();
    for rewiring in &rewirings {
        throughout.pull(rewiring.near);
    }
    let mut wire = Wire::with_faults(before.clone(), Faults { rewirings, ..Faults::default() }, seed);
    let fabric = scan(&mut wire, &ScanOptions::default());
    let (found, ever) = (cables(&fabric), &before.cables() | &wire.topology.cables());
    prop_assert!(found.is_subset(&ever), "{:x?} with {:?}", &found - &ever, fabric.problems());
    if fabric.completeness() == Completeness::Complete {
        prop_assert!(found.is_superset(&cables(&throughout.scan())));
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_pulled_cable_makes_no_false_one(shape in shape_names(), choice in any::<usize>(), micros in 100..8000_u64) {
        let topology = shapes::parse(&shape).unwrap();
        let pull = Rewiring { at: Duration::from_micros(micros), near: pick(&topology, choice), far: None };
        assert_no_false_cable(&topology, vec![pull], micros)?;
    }

    #[test]
    fn two_swapped_cables_make_no_false_one(
        shape in shape_names(), choices in any::<(usize, usize)>(), micros in 100..8000_u64, outage_ms in 500..6000_u64,
    ) {
        let topology = shapes::parse(&shape).unwrap();
        let (at, a, b) = (Duration::from_micros(micros), pick(&topology, choices.0), pick(&topology, choices.1));
        prop_assume!(a != b && topology.peer(a) != Some(b));
        let pulls = [a, b].map(|near| Rewiring { at, near, far: None });
        assert_no_false_cable(&topology, [pulls, swap(&topology, a, b, at + Duration::from_millis(outage_ms))].concat(), micros)?;
    }

    #[test]
    fn in_a_fat_tree_even_a_swap_that_takes_no_time_makes_none(choices in any::<(usize, usize)>(), micros in 100..8000_u64) {
        let topology = shapes::fat_tree(48, 8);
        let (a, b) = (pick(&topology, choices.0), pick(&topology, choices.1));
        prop_assume!(a != b && topology.peer(a) != Some(b));
        assert_no_false_cable(&topology, swap(&topology, a, b, Duration::from_micros(micros)).into(), micros)?;
    }
}

fn swap(topology: &Topology, a: End, b: End, at: Duration) -> [Rewiring; 2] {
    [(a, b), (b, a)].map(|(near, other)| Rewiring { at, near, far: topology.peer(other) })
}

#[test]
fn a_switch_whose_way_in_is_pulled_is_read_by_another() {
    let topology = shapes::fat_tree(48, 8);
    let (near, spine) = ((48, 5), topology.nodes[60].guid);
    let mut healthy = Wire::with_faults(topology.clone(), Faults::default(), 1);
    scan(&mut healthy, &ScanOptions::default());
    let found_at = healthy.log.unwrap()[&(0xFFFF, vec![1, 5], ibnetdisc::Attribute::NODE_INFO, 0)][0];

    let rewirings = vec![Rewiring { at: found_at + Duration::from_micros(50), near, far: None }];
    let mut wire = Wire::with_faults(topology, Faults { rewirings, ..Faults::default() }, 1);
    let fabric = scan(&mut wire, &ScanOptions::default());
    assert_eq!(cables(&fabric), wire.topology.cables());
    assert_routes_work(&wire.topology, &fabric);
    let [problem] = fabric.problems() else { panic!("{:?}", fabric.problems()) };
    assert_eq!((problem.kind, problem.place.unwrap().guid), (ProblemKind::FabricChanged, spine));
}
