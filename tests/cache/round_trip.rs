//! What is saved comes back.

use ibnetdisc::{Attribute, Completeness, Fabric, ProblemKind, ScanOptions};
use ibnetdisc_sim::{Faults, Topology, Wire, shapes};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::*;

/// A random fabric, scanned under loss, in which some port GUIDs clash. A scan that loses its start gives none.
fn troubled(seed: u64, size: usize, loss: f64, clashes: &[(usize, usize)]) -> Option<Fabric> {
    let mut topology = shapes::random(seed, size);
    let count = topology.nodes.len();
    for &(node, other) in clashes {
        topology.nodes[node % count].guid = topology.nodes[other % count].guid + 1;
    }
    let mut wire = Wire::with_faults(topology, Faults { loss, ..Faults::default() }, seed);
    wire.faults.blocks.insert(((1, 1), Attribute::SWITCH_INFO), Some(0x1C));
    Fabric::scan_with(&mut wire, &ScanOptions::default(), |_| {}).ok()
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_load_gives_back_all_that_was_saved(
        seed in any::<u64>(), size in 1..20_usize, loss in 0.0..0.4, clashes in proptest::collection::vec(any::<(usize, usize)>(), 0..3),
    ) {
        let scanned = troubled(seed, size, loss, &clashes);
        prop_assume!(scanned.is_some());
        let scanned = scanned.unwrap();
        let loaded = load(&bytes_of(&scanned)).unwrap();
        prop_assert_eq!(describe(&loaded), describe(&scanned));
        prop_assert!(loaded.nodes().all(|node| node.route().is_none()) && loaded.packets_sent() == 0);

        // A load places ports in another order than a scan does; from then on nothing changes.
        let again = bytes_of(&loaded);
        prop_assert!(bytes_of(&load(&again).unwrap()) == again);

        let as_stock = load(stock_part(&again)).unwrap();
        prop_assert_eq!(as_stock.nodes().len(), scanned.nodes().len());
        prop_assert!(as_stock.problems().iter().all(|problem| problem.kind != ProblemKind::IncompleteCacheRecord));
    }
}

#[test]
fn port_255_of_a_full_switch_lives_in_the_trailer() {
    let mut topology = Topology::default();
    let (home, switch, far) = (topology.add_host("home"), topology.add_switch(255, "full"), topology.add_host("far"));
    topology.cable(home, switch);
    topology.plug((switch, 255), (far, 1));
    let (scanned, bytes) = (topology.scan(), bytes_of(&topology.scan()));
    assert_eq!(describe(&load(&bytes).unwrap()), describe(&scanned));

    let as_stock = load(stock_part(&bytes)).unwrap();
    assert_eq!((as_stock.ports().len(), as_stock.cables().count(), as_stock.problems()), (257, 1, &[][..]));
}

#[test]
fn a_stock_file_stays_unknown_when_saved_again() {
    let ours = bytes_of(&shapes::fat_tree(16, 8).scan());
    assert_eq!(load(&ours).unwrap().completeness(), Completeness::Complete);
    let stocks = load(stock_part(&ours)).unwrap();
    assert_eq!((stocks.completeness(), stocks.start_port()), (Completeness::Unknown, 0));
    assert_eq!(load(&bytes_of(&stocks)).unwrap().completeness(), Completeness::Unknown);
}

#[test]
fn a_later_trailer_loads_as_far_as_it_is_understood() {
    let scanned = troubled(4, 6, 0.0, &[(2, 3)]).unwrap();
    assert!(!scanned.problems().is_empty());
    let bytes = bytes_of(&scanned);
    let (records, trailer) = bytes.split_at(stock_part(&bytes).len());
    let sections = [&99_u32.to_le_bytes()[..], &3_u32.to_le_bytes(), b"new", &trailer[16..trailer.len() - 20]].concat();
    let lengths = ((sections.len() as u32).to_le_bytes(), (sections.len() as u64 + 36).to_le_bytes());
    let mut later =
        [records, b"ibndmore", &2_u32.to_le_bytes(), &lengths.0, &sections, &lengths.1, &[0; 4], b"ibndlast"].concat();
    reseal(&mut later);
    assert_eq!(describe(&load(&later).unwrap()), describe(&scanned));
}

/// A pipe that gives a byte at a time, with a signal before each.
struct Trickle<'a>(&'a [u8], bool);

impl std::io::Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.1 = !self.1;
        if self.1 { Err(std::io::ErrorKind::Interrupted.into()) } else { self.0.read(&mut buffer[..1]) }
    }
}

#[test]
fn signals_and_short_reads_change_nothing() {
    for file in [released::OURS, stock_part(released::OURS)] {
        assert_eq!(describe(&Fabric::read_from(Trickle(file, false)).unwrap()), describe(&load(file).unwrap()));
    }
}

#[test]
fn a_stock_file_is_partial_if_a_link_leads_nowhere() {
    let mut topology = Topology::default();
    let (home, switch, silent) =
        (topology.add_host("home"), topology.add_switch(4, "leaf"), topology.add_host("silent"));
    topology.cable(home, switch);
    topology.plug((switch, 3), (silent, 1));
    let mut faults = Faults::default();
    faults.blocks.insert(((silent, 1), Attribute::NODE_INFO), None);
    let scanned = Fabric::scan_with(&mut Wire::with_faults(topology, faults, 1), &ScanOptions::default(), |_| {});
    let ours = bytes_of(&scanned.unwrap());
    let problems = |fabric: &Fabric| -> Vec<_> {
        assert_eq!(fabric.completeness(), Completeness::Partial);
        fabric.problems().iter().map(|problem| (problem.kind, problem.place.unwrap().port)).collect()
    };

    assert_eq!(problems(&load(&ours).unwrap()), [(ProblemKind::NoAnswer, Some(3))]);
    let stocks = load(stock_part(&ours)).unwrap();
    assert_eq!(problems(&stocks), [(ProblemKind::LooseEnd, Some(3))]);
    assert_eq!(problems(&load(&bytes_of(&stocks)).unwrap()), problems(&stocks));
}
