//! Whatever ails the fabric, a scan finds what stock's way of asking finds, no later, and overflows little.

use std::sync::Arc;
use std::time::Duration;

use ibnetdisc::session::Session;
use ibnetdisc::{Fabric, ScanOptions, Transport};
use ibnetdisc_sim::{Ailments, Topology, shapes, share, stock};

use crate::truth::*;

/// The ways in which our scan is worse than stock's.
fn shortfalls(topology: &Arc<Topology>, ailments: &Ailments) -> Vec<String> {
    let (mut theirs, mut ours) = (ailments.wire(topology), ailments.wire(topology));
    let window = ailments.cap.unwrap_or(2);
    let found = stock::scan(&mut theirs, window as usize);
    let fabric = scan(&mut ours, &capped(ailments.cap.unwrap_or(0)));
    assert_cables_are_real(topology, &fabric);

    let radix = topology.nodes.iter().map(|node| usize::from(node.port_count())).max().unwrap();
    let (slow, slow_time, _) = ailments.slow_switches.unwrap_or_default();
    // What a switch takes with it when it dies, and how often it is waited for, depends on the order of asking.
    let dying = ailments.dying_switches.filter(|&(_, answers)| answers > 0).map_or(0, |(count, _)| count);
    let chance = radix * dying;
    let dying_wait = (Duration::from_secs(32) / window).max(Duration::from_secs(20));
    let waits = dying_wait * dying as u32 + slow_time * 4 + Duration::from_millis(100);
    // Until a slow switch has answered, nothing shows that its cables all lead to it.
    let overflow = theirs.stats.overflowed + theirs.stats.sent / 100 + radix * slow;
    let checks = [
        ("nodes", fabric.nodes().len() + chance >= found.nodes.len()),
        ("cables", found.cables.difference(&cables(&fabric)).count() <= chance),
        ("time", ours.now() <= theirs.now().mul_f64(1.15) + waits),
        ("cap", ours.stats.peak <= ailments.cap.map_or(128, |cap| cap as usize)),
        ("overflow", ours.stats.overflowed <= overflow),
    ];
    let told = |what| {
        format!(
            "{what}: stock {:?} {:?}, ours {:?} {:?}; {} nodes, {ailments:?}",
            theirs.now(),
            theirs.stats,
            ours.now(),
            ours.stats,
            topology.nodes.len()
        )
    };
    checks.into_iter().filter(|(_, holds)| !holds).map(|(what, _)| told(what)).collect()
}

#[test]
fn no_worse_than_two_in_flight_with_stocks_time_outs() {
    let topologies =
        [shapes::fat_tree(600, 40), shapes::fat_tree(500, 16), shapes::dragonfly(9, 8, 6), shapes::torus(6, 2)]
            .map(Arc::new);
    let cases = u64::from(seeded().cases);
    let case = |seed: u64| shortfalls(&topologies[seed as usize % topologies.len()], &Ailments::random(seed));
    let shortfalls: Vec<_> = (0..cases).flat_map(case).collect();
    // One unlucky drop costs a whole time-out, on stock too.
    let is_luck = shortfalls.len() as u64 <= cases / 400 && shortfalls.iter().all(|it| it.starts_with("time"));
    assert!(is_luck, "{} of {cases}:\n{}", shortfalls.len(), shortfalls.join("\n"));
}

#[test]
fn a_switch_that_takes_longer_than_a_time_out_for_each_answer_is_read_whole() {
    let topology = Arc::new(shapes::fat_tree(600, 40));
    for (seed, queue) in (1..).zip([64, 64, 64, 16, 4, 4, 2, 2]) {
        let slow_switches = Some((1, Duration::from_millis(1400), queue));
        let mut wire = Ailments { slow_switches, seed, ..Ailments::default() }.wire(&topology);
        let fabric = scan(&mut wire, &ScanOptions::default());
        assert!(
            cables(&fabric) == topology.cables() && fabric.problems().is_empty(),
            "seed {seed}: {:?}",
            fabric.problems()
        );
        // It owes 43 answers of its own and 40 to its neighbours.
        assert!(wire.now() < Duration::from_millis(1400) * 83 * 23 / 20, "seed {seed}: {:?}", wire.now());
    }
}

#[test]
fn so_is_one_with_few_cables_and_a_short_queue() {
    let topology = Arc::new(shapes::fat_tree(24, 8));
    let is_whole = |&seed: &u64| {
        let slow_switches = Some((1, Duration::from_millis(1400), 1 + seed as u32 % 4));
        let mut wire = Ailments { slow_switches, seed, ..Ailments::default() }.wire(&topology);
        let fabric = scan(&mut wire, &ScanOptions::default());
        cables(&fabric) == topology.cables() && fabric.problems().is_empty()
    };
    assert_eq!((0..200).filter(|seed| !is_whole(seed)).collect::<Vec<_>>(), []);
}

#[test]
fn eight_scanners_on_one_port_drop_under_one_packet_in_a_hundred() {
    for (topology, port_queue) in
        [(shapes::fat_tree(600, 40), 32), (shapes::fat_tree(500, 16), 32), (shapes::fat_tree(600, 40), 20)]
    {
        let healthy = contents(&topology.scan());
        let mut wire = ibnetdisc_sim::Wire::new(topology);
        wire.model.port_queue = port_queue;
        let fabrics =
            share(&mut wire, 8, |mut port| Fabric::scan_with(&mut port, &ScanOptions::default(), |_| {}).unwrap());
        assert!(fabrics.iter().all(|fabric| contents(fabric) == healthy));
        assert!(wire.stats.overflowed * 100 < wire.stats.sent, "{:?}", wire.stats);
    }
}

#[test]
fn the_window_grows_while_that_brings_more_answers_and_shrinks_when_packets_only_queue() {
    let mut wire = ibnetdisc_sim::Wire::new(shapes::fat_tree(2000, 40));
    wire.model.agent_time = Duration::from_millis(1);
    let packets = scan(&mut wire, &ScanOptions::default()).packets_sent();
    assert!(wire.now() < wire.model.agent_time * packets / 20, "{:?}", wire.now());

    // Here two in flight keep the port busy, so a second scan starts with no more than its queue holds.
    let mut session = Session::new(ibnetdisc_sim::Wire::new(shapes::fat_tree(2000, 40)));
    session.transport_mut().model.port_time = Duration::from_micros(300);
    session.scan(&ScanOptions::default(), |_| {}).unwrap();
    session.transport_mut().stats.peak = 0;
    session.scan(&ScanOptions::default(), |_| {}).unwrap();
    assert!(session.transport().stats.peak <= 4, "{:?}", session.transport().stats);
}

#[test]
fn a_later_query_on_the_port_reuses_no_transaction_id_that_the_kernel_still_holds() {
    let topology = shapes::fat_tree(120, 40).routed();
    let mut wire = ibnetdisc_sim::Wire::new(topology);
    wire.faults.loss = 0.05;
    for _ in 0..3 {
        let fabric = scan(&mut wire, &ScanOptions::default());
        assert!(fabric.read_tables(&mut wire, &Default::default(), |_| {}).unwrap().is_empty());
    }
}
