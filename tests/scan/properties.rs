//! What must hold on any topology, under any mix of faults.

use std::num::NonZeroU32;
use std::time::Duration;

use ibnetdisc::{Attribute, Completeness, Error, Fabric, ProblemKind, ScanOptions, Transport};
use ibnetdisc_sim::{Faults, Topology, Wire, shapes};
use proptest::prelude::*;

use crate::truth::*;

fn topologies() -> impl Strategy<Value = (u64, usize)> {
    (any::<u64>(), 1..25_usize)
}

prop_compose! {
    fn chances(most: f64)(
        shares in proptest::array::uniform4(prop_oneof![Just(0.0), 0.0..most]),
        delay_us in prop_oneof![Just(0), 0..300_u64, 0..200_000_u64],
        no_notices in any::<bool>(),
    ) -> Faults {
        let [loss, busy, garbage, duplicates] = shares;
        Faults { loss, busy, garbage, duplicates, delay: Duration::from_micros(delay_us), no_notices, ..Faults::default() }
    }
}

fn options() -> impl Strategy<Value = ScanOptions> {
    prop_oneof![Just(0), 1..20_u32].prop_map(|cap| {
        let mut options = ScanOptions::default();
        options.requests.max_smps = NonZeroU32::new(cap);
        options
    })
}

/// Adds lasting faults at the places that `picks` choose.
fn break_things(topology: &Topology, faults: &mut Faults, picks: &[(u8, usize, u8)]) {
    let attributes = [Attribute::NODE_INFO, Attribute::NODE_DESCRIPTION, Attribute::SWITCH_INFO, Attribute::PORT_INFO];
    for &(kind, node, port) in picks {
        let node = 1 + node % (topology.nodes.len() - 1);
        let end = (node, 1 + port % topology.nodes[node].port_count());
        match kind {
            0 => faults.mute(node),
            1 => drop(faults.silences.insert(node, Duration::from_micros(u64::from(port) * 20)..Duration::MAX)),
            2 => drop(faults.bad_cables.insert(end, f64::from(port) / 255.0)),
            3 => drop(faults.blocks.insert((end, attributes[usize::from(port / 64)]), None)),
            _ => drop(faults.blocks.insert((end, attributes[usize::from(port / 64)]), Some(0x1C))),
        }
    }
}

fn assert_within_caps(wire: &Wire, options: &ScanOptions) {
    assert!(wire.stats.peak <= options.requests.max_smps.map_or(128, |cap| cap.get() as usize));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_faultless_scan_finds_everything_politely((seed, size) in topologies(), options in options()) {
        let topology = shapes::random(seed, size);
        let mut wire = Wire::with_faults(topology.clone(), Faults::default(), seed);
        let fabric = scan(&mut wire, &options);
        prop_assert_eq!(cables(&fabric), topology.cables());
        prop_assert_eq!(fabric.completeness(), Completeness::Complete);
        prop_assert_eq!(fabric.packets_sent() as usize, wire.stats.sent);
        prop_assert!(wire.log.as_ref().unwrap().values().all(|times| times.len() == 1));
        prop_assert!(wire.stats.peak <= options.requests.max_smps.map_or(32, |cap| cap.get() as usize));
        assert_routes_work(&topology, &fabric);
    }

    #[test]
    fn when_every_request_is_answered_in_the_end_nothing_shows(
        (seed, size) in topologies(), faults in chances(0.4), options in options(),
    ) {
        let topology = shapes::random(seed, size);
        let mut wire = Wire::with_faults(topology.clone(), Faults { spared_attempt: Some(3), ..faults }, seed);
        let fabric = scan(&mut wire, &options);
        prop_assert_eq!(fabric.problems(), []);
        prop_assert!(contents(&fabric) == contents(&topology.scan()));
        prop_assert!(wire.stats.sent <= 8 * topology.scan().packets_sent() as usize);
        assert_within_caps(&wire, &options);
    }

    #[test]
    fn otherwise_what_is_reported_is_true_and_each_gap_has_a_problem(
        (seed, size) in topologies(),
        mut faults in chances(0.3),
        picks in proptest::collection::vec((0..5_u8, any::<usize>(), any::<u8>()), 0..8),
        options in options(),
    ) {
        let topology = shapes::random(seed, size);
        break_things(&topology, &mut faults, &picks);
        let mut wire = Wire::with_faults(topology.clone(), faults, seed);
        match Fabric::scan_with(&mut wire, &options, |_| {}) {
            Err(error) => prop_assert!(matches!(error, Error::Start(_)) && (4..=7).contains(&wire.stats.sent)),
            Ok(fabric) => {
                assert_cables_are_real(&topology, &fabric);
                assert_routes_work(&topology, &fabric);
                assert_gaps_are_reported(&fabric);
                prop_assert!(!kinds(&fabric).contains(&ProblemKind::DuplicateNodeGuid));
                prop_assert!(fabric.completeness() == Completeness::Partial || cables(&fabric) == topology.cables());
            }
        }
        assert_within_caps(&wire, &options);
        // Even one at a time, no request outlasts its four seconds, unless the notices of time-outs never come.
        let requests = wire.log.as_ref().unwrap().values().map(|times| times.len().div_ceil(4) as u32 + 1).sum::<u32>();
        let each = Duration::from_secs(if wire.faults.no_notices { 200 } else { 5 });
prop_assert!(wire.now() < each * requests);
        prop_assert!(wire.stats.sent <= 16 * topology.scan().packets_sent() as usize);
    }

    #[test]
    fn a_dead_cable_hides_only_what_no_other_way_reaches(
        (seed, size) in topologies(), picks in proptest::collection::vec((any::<usize>(), any::<u8>()), 1..4),
    ) {
        // These cables pass probes but no PortInfo, which is what makes stock lose a switch.
        let topology = shapes::random(seed, size);
        let (mut faults, mut without) = (Faults::default(), topology.clone());
        for (node, port) in picks {
            let end = (1 + node % size, 1 + port % topology.nodes[1 + node % size].port_count());
            if let Some(far) = topology.peer(end).filter(|far| topology.nodes[far.0].is_switch()) {
                without.pull(end);
                faults.blocks.extend([end, far].map(|end| ((end, Attribute::PORT_INFO), None)));
            }
        }
        let fabric = scan(&mut Wire::with_faults(topology.clone(), faults, seed), &ScanOptions::default());
        prop_assert!(cables(&fabric).is_superset(&cables(&without.scan())));
        assert_routes_work(&topology, &fabric);
        assert_gaps_are_reported(&fabric);
    }

    #[test]
    fn a_second_device_with_a_known_guid_makes_no_false_cable(
        (seed, size) in topologies(), twins in any::<(usize, usize)>(), faults in chances(0.1),
    ) {
        let mut topology = shapes::random(seed, size);
        let count = topology.nodes.len();
        topology.nodes[twins.0 % count].guid = topology.nodes[twins.1 % count].guid;
        let mut wire = Wire::with_faults(topology.clone(), Faults { spared_attempt: Some(2), ..faults }, seed);
        let fabric = scan(&mut wire, &ScanOptions::default());
        assert_cables_are_real(&topology, &fabric);
        prop_assert!(cables(&fabric) == topology.cables() || kinds(&fabric).contains(&ProblemKind::DuplicateNodeGuid));
        for node in fabric.nodes() {
            prop_assert_eq!(topology.nodes[arrivals(&topology, node).last().unwrap().0].guid, node.guid());
        }
    }
}
