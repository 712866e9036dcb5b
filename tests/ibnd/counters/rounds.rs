//! What a monitor sends, when it scans, and what it finds.

use std::time::Duration;

use ibnetdisc::Transport;
use ibnetdisc::check::Severity::{Note, Warning};
use ibnetdisc::query::counters::Counter;
use ibnetdisc_sim::clusters::LinkState;
use ibnetdisc_sim::performance::Agent;
use ibnetdisc_sim::{Topology, shapes};

use super::{Bench, CABLED_PORTS, LEAF, small};

/// Each of `nodes` takes the next one's LID.
pub fn trade_lids(topology: &mut Topology, nodes: &[usize]) {
    let end_port = |topology: &Topology, node: usize| usize::from(!topology.nodes[node].is_switch());
    let ends: Vec<_> = nodes.iter().map(|&node| (node, end_port(topology, node))).collect();
    let lids: Vec<_> = ends.iter().map(|&(node, port)| topology.nodes[node].ports[port].lid).collect();
    for (&(node, port), &lid) in ends.iter().zip(lids.iter().cycle().skip(1)) {
        topology.nodes[node].ports[port].lid = lid;
    }
}

#[test]
fn a_quiet_round_sends_one_packet_for_each_port() {
    let mut bench = Bench::new(small().with_spare_ports(2), |_| {});
    let before = bench.wire().stats.sent;
    assert!(!bench.round());
    assert_eq!(bench.wire().stats.sent - before, CABLED_PORTS + 6 * 2);
    assert_eq!(bench.now.packets_sent(), CABLED_PORTS as u64 + 6 * 2);
    assert_eq!(bench.findings(), []);
}

#[test]
fn only_what_rises_is_a_warning_and_it_names_both_ends() {
    let cable = vec![(2, 1), (LEAF, 3)];
    for &counter in Counter::ALL {
        let mut bench = Bench::new(small(), |wire| wire.performance.set((LEAF, 3), counter, 3));
        let past = Vec::from_iter(counter.is_error().then(|| (Note, "past_errors", cable.clone())));
        bench.round();
        assert_eq!(bench.findings(), past, "{counter:?}");
        bench.wire().performance.set((LEAF, 3), counter, 5);
        assert_eq!(bench.round(), counter == Counter::LinkDowned);
        let found: Vec<_> = bench.findings().into_iter().map(|(severity, _, ends)| (severity, ends)).collect();
        let severity = if counter == Counter::RcvSwitchRelayErrors { Note } else { Warning };
        assert_eq!(found, Vec::from_iter(counter.is_error().then(|| (severity, cable.clone()))), "{counter:?}");
    }
}

#[test]
fn errors_at_both_ends_are_one_finding_and_the_worst_cable_is_first() {
    let mut bench = Bench::new(small(), |_| {});
    for (end, errors) in [((1, 1), 4), ((2, 1), 700), ((LEAF, 3), 1), ((3, 1), 5)] {
        bench.wire().performance.set(end, Counter::SymbolErrors, errors);
    }
    bench.round();
    assert_eq!(bench.findings().iter().map(|it| it.2[0].0).collect::<Vec<_>>(), [2, 3, 1]);
    let message = &bench.messages()[0];
    assert!(message.contains("symbol_errors +700 at \"node00002 mlx5_0\" port 1"), "{message}");
    assert!(message.contains("symbol_errors +1 at \"leaf0\" port 3"), "{message}");
}

#[test]
fn a_cleared_counter_is_no_rise_and_brings_one_scan() {
    let mut bench = Bench::new(small(), |wire| wire.performance.set((2, 1), Counter::SymbolErrors, 500));
    bench.wire().performance.set((2, 1), Counter::SymbolErrors, 0);
    assert!(bench.round());
    assert_eq!(bench.findings(), [(Note, "cleared_counters", vec![(2, 1)])]);
    assert!(!bench.round());
}

#[test]
fn a_pulled_cable_shows_in_the_next_round_and_so_does_its_return() {
    for (agent, near) in [Agent::Wide, Agent::Narrow].into_iter().flat_map(|it| [(it, (LEAF, 3)), (it, (LEAF, 6))]) {
        let mut bench = Bench::new(small(), |wire| {
            (wire.performance.usual, wire.performance.uptime) = (agent, Duration::ZERO);
            if agent == Agent::Narrow {
                let ends = [near, wire.topology.peer(near).unwrap()];
                ends.into_iter().for_each(|end| wire.performance.set(end, Counter::LinkDowned, 255));
            }
        });
        let far = bench.topology().pull(near).unwrap();
        assert!(bench.round());
        assert_eq!(bench.findings()[0], (Warning, "link_went_down", vec![near.min(far), near.max(far)]));
        assert_eq!(bench.now.iter().count(), CABLED_PORTS - 2);
        assert!(!bench.round());
        bench.topology().plug(near, far);
        assert!(bench.round());
        assert_eq!(bench.now.read().count(), CABLED_PORTS);
        assert!(!bench.round());
    }
}

#[test]
fn a_leaf_that_dies_is_one_finding() {
    let mut bench = Bench::new(small(), |_| {});
    (1..=8).for_each(|port| _ = bench.topology().pull((LEAF + 1, port)));
    bench.round();
    let [message] = &bench.messages()[..] else { panic!("{:?}", bench.messages()) };
    assert!(message.starts_with("all 4 links to \"leaf1\""), "{message}");
}

#[test]
fn a_link_that_becomes_active_brings_a_scan() {
    let mut topology = small();
    topology.set_state((LEAF, 6), LinkState::Initialize);
    let mut bench = Bench::new(topology, |_| {});
    assert!(!bench.round());
    bench.topology().set_state((LEAF, 6), LinkState::Active);
    assert!(bench.round());
}

#[test]
fn an_agent_that_stays_silent_brings_one_scan_and_has_no_stale_value() {
    let mut bench = Bench::new(small(), |_| {});
    for (agent, value) in [(Agent::Silent, None), (Agent::Extended, Some(0))] {
        bench.wire().performance.agents.insert(2, agent);
        assert_eq!([bench.round(), bench.round()], [true, false]);
        assert_eq!(bench.value((2, 1), Counter::SymbolErrors), value);
    }
}

#[test]
fn the_timer_finds_what_gives_no_sign() {
    let mut bench = Bench::new(small(), |_| {});
    bench.topology().nodes[0].description = "renamed".into();
    assert!(!bench.round());
    bench.wire().advance_to(Duration::from_secs(301));
    assert_eq!([bench.round(), bench.round()], [true, false]);
    assert_eq!(bench.now.fabric().start().description().text(), "renamed");
}

/// The ports carry so nearly the same traffic that no counter falls when they trade LIDs.
#[test]
fn traded_lids_credit_nothing_to_the_wrong_port() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let topology = shapes::fat_tree(12, 8);
        let ends: Vec<_> =
            (0..).zip(&topology.nodes).flat_map(|(at, it)| (1..=it.port_count()).map(move |port| (at, port))).collect();
        let traffic = || Counter::ALL.iter().copied().filter(|counter| !counter.is_error());
        let spread = [1, 3, 30, 3000][seed as usize % 4];
        let mut counts: Vec<_> = ends.iter().map(|_| random.u64(..spread)).collect();
        let set = |wire: &mut ibnetdisc_sim::Wire, counts: &[u64]| {
            for (&end, &count) in ends.iter().zip(counts) {
                traffic().for_each(|counter| wire.performance.set(end, counter, count));
            }
        };
        let mut bench = Bench::new(topology, |wire| set(wire, &counts));
        for _ in 0..4 {
            counts.iter_mut().for_each(|count| *count += random.u64(..40));
            set(bench.wire(), &counts);
            let among = [1..12, 12..15, 1..bench.topology().nodes.len()][random.usize(..3)].clone();
            let count = random.usize(2..=3);
            trade_lids(bench.topology(), &random.choose_multiple(among, count));
            bench.round();
            assert_eq!(bench.now.unread().count(), 0, "seed {seed}");
            for (port, counters) in bench.now.read() {
                let (end, wire) = (bench.end(port.node().guid(), port.number()), bench.session.transport());
                let truth = wire.performance.value(end, Counter::XmitPackets, wire.now());
                assert_eq!(counters.get(Counter::XmitPackets), Some(truth), "seed {seed}, {port:?}");
            }
        }
    }
}
