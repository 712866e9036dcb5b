//! Resends: early for a lost packet, patient with a slow agent, and polite throughout.

use std::time::Duration;

use ibnetdisc::{Attribute, Fabric, Packet, ProblemKind, Received, ScanOptions, Transport};
use ibnetdisc_sim::{Faults, Wire, shapes};

use crate::truth::*;

const SECOND: Duration = Duration::from_secs(1);

#[test]
fn a_dead_host_gets_at_least_stocks_attempts_and_as_long() {
    for (cap, retries, timeout) in
        [(0, 3, SECOND), (2, 3, SECOND), (0, 1, SECOND / 10), (0, 7, SECOND / 2), (1, 0, SECOND)]
    {
        let mut faults = Faults::default();
        faults.mute(1);
        let mut options = capped(cap);
        (options.requests.retries, options.requests.timeout) = (retries, timeout);
        let mut wire = Wire::with_faults(shapes::fat_tree(16, 8), faults, 1);
        let fabric = scan(&mut wire, &options);

        let times = &wire.log.as_ref().unwrap()[&(0xFFFF, vec![1, 2], Attribute::NODE_INFO, 0)];
        let (first, last) = (times[0], *times.last().unwrap());
        let patience = timeout * (retries + 1);
        assert!((retries + 1..=retries + 4).contains(&(times.len() as u32)), "early resends come on top");
        assert!(last - first >= timeout * retries && wire.now() >= first + patience);
        assert!(wire.now() < patience + SECOND / 10, "{:?} with {retries} retries", wire.now());
        assert!(times[1] - first < SECOND / 50, "the first resend is early");
        let [problem] = fabric.problems() else { panic!("{:?}", fabric.problems()) };
        assert_eq!(
            problem.log_line(),
            "umad (DR path slid 0; dlid 0; 0,1,2 Attr 0x11:0) bad status 110; Connection timed out"
        );
    }
}

#[test]
fn dead_hosts_hold_up_nobody_else() {
    let topology = shapes::fat_tree(800, 40);
    let mut faults = Faults::default();
    // The rest of our own rack, and two more.
    (1..60).for_each(|host| faults.mute(host));
    let mut wire = Wire::with_faults(topology.clone(), faults, 1);
    let fabric = scan(&mut wire, &ScanOptions::default());
    assert_eq!(fabric.nodes().len(), topology.nodes.len() - 59);
    assert_eq!(kinds(&fabric), [ProblemKind::NoAnswer; 59]);
    let first_sends = wire.log.as_ref().unwrap().values().map(|times| times[0]);
    assert!(first_sends.max().unwrap() < SECOND, "{:?}", wire.now());
    assert!(wire.now() < SECOND * 5, "{:?}", wire.now());
}

#[test]
fn a_thousand_dead_hosts_stay_within_128_outstanding() {
    let mut faults = Faults::default();
    (1..=1000).for_each(|host| faults.mute(host));
    let mut wire = Wire::with_faults(shapes::fat_tree(1200, 40), faults, 1);
    assert_eq!(scan(&mut wire, &ScanOptions::default()).problems().len(), 1000);
    assert!(wire.stats.peak <= 128 && wire.now() < SECOND * 80, "{:?} {:?}", wire.stats, wire.now());
}

#[test]
fn an_agent_that_stalls_for_two_seconds_is_still_heard() {
    let topology = shapes::fat_tree(120, 40);
    for (node, start_ms, cap) in
        [(5, 0, 0), (120, 0, 0), (120, 1, 0), (123, 8, 0), (127, 0, 0), (127, 6, 0), (123, 8, 4)]
    {
        let mut wire = Wire::new(topology.clone());
        let start = Duration::from_millis(start_ms);
        wire.faults.silences.insert(node, start..start + SECOND * 2);
        assert!(contents(&scan(&mut wire, &capped(cap))) == contents(&topology.scan()), "node {node}");
    }
}

#[test]
fn one_slow_agent_among_fast_ones_is_not_overrun() {
    for (topology, nodes) in
        [(shapes::fat_tree(120, 40), [7, 120, 123, 127]), (shapes::fat_tree(800, 40), [7, 800, 811, 850])]
    {
        let healthy = topology.scan();
        for (node, millis, cap) in
            nodes.into_iter().flat_map(|node| [(node, 8, 0), (node, 50, 0), (node, 200, 0), (node, 50, 2)])
        {
            let mut wire = Wire::new(topology.clone());
            wire.faults.slow_agents.insert(node, Duration::from_millis(millis));
            let fabric = scan(&mut wire, &capped(cap));
            assert!(contents(&fabric) == contents(&healthy), "node {node} at {millis} ms: {:?}", fabric.problems());
        }
    }
}

#[test]
fn a_host_that_takes_longer_than_one_time_out_is_heard() {
    let topology = shapes::fat_tree(16, 8);
    for cap in [0, 1] {
        let mut wire = Wire::new(topology.clone());
        wire.faults.delay = SECOND * 5 / 2;
        let fabric = scan(&mut wire, &capped(cap));
        assert!(contents(&fabric) == contents(&topology.scan()), "cap {cap}: {:?}", fabric.problems());
    }
}

#[test]
fn slow_agents_are_hardly_ever_asked_more_than_their_queues_hold() {
    for topology in [
        shapes::fat_tree(120, 40),
        shapes::fat_tree(2000, 40),
        shapes::trunks(20, 2, 18, 4),
        shapes::dragonfly(9, 8, 4),
    ] {
        let mut wire = Wire::new(topology);
        wire.model.agent_time = Duration::from_micros(200);
        scan(&mut wire, &ScanOptions::default());
        assert!(wire.stats.overflowed * 1000 <= wire.stats.sent && wire.stats.peak <= 32, "{:?}", wire.stats);
    }
}

/// A process that is stopped for ten seconds after every hundredth send.
struct Paused(Wire, usize);

impl Transport for Paused {
    fn local_lid(&self) -> u16 {
        self.0.local_lid()
    }

    fn now(&self) -> Duration {
        self.0.now()
    }

    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> std::io::Result<()> {
        self.0.send(lid, packet, timeout)?;
        self.1 += 1;
        if self.1 % 100 == 0 {
            self.0.advance_to(self.0.now() + SECOND * 10);
        }
        Ok(())
    }

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> std::io::Result<Received> {
        self.0.receive(packet, wait)
    }
}

#[test]
fn a_pause_of_the_process_causes_no_resend() {
    let topology = shapes::fat_tree(120, 40);
    let fabric =
        Fabric::scan_with(&mut Paused(Wire::new(topology.clone()), 0), &ScanOptions::default(), |_| {}).unwrap();
    assert_eq!(fabric.packets_sent(), topology.scan().packets_sent());
}
