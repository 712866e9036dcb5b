//! Agents of every sort, and wires that lose or spoil their answers.

use std::sync::Arc;
use std::time::Duration;

use ibnetdisc::check::Severity::{Error, Note, Warning};
use ibnetdisc::query::counters::{Counter, Unread};
use ibnetdisc::session::Session;
use ibnetdisc_sim::clusters::LinkState;
use ibnetdisc_sim::performance::Agent;
use ibnetdisc_sim::{Wire, shapes};

use super::{Bench, CABLED_PORTS, LEAF, small};

/// A value for each counter that fits in four bits, and differs from its neighbours'.
fn sample(counter: Counter) -> u64 {
    counter as u64 % 14 + 1
}

#[test]
fn each_sort_of_agent_gives_all_that_it_has_and_no_more() {
    use Counter::{Qp1Dropped, UnicastXmitPackets, XmitWait};
    type Has = fn(Counter) -> bool;
    let sorts: [(Agent, Has); 5] = [
        (Agent::Wide, |_| true),
        (Agent::Redirecting(7), |_| true),
        (Agent::Extended, |it| it != Qp1Dropped),
        (Agent::Boastful, |it| it < UnicastXmitPackets),
        (Agent::Narrow, |it| it < UnicastXmitPackets && ![Qp1Dropped, XmitWait].contains(&it)),
    ];
    for (agent, has) in sorts {
        let ends = [(LEAF, 6), (5, 1)];
        let mut bench = Bench::new(small(), |wire| {
            wire.performance.usual = agent;
            for end in ends {
                Counter::ALL.iter().for_each(|&counter| wire.performance.set(end, counter, sample(counter)));
            }
        });
        for _ in 0..2 {
            assert_eq!(bench.now.read().count(), CABLED_PORTS, "{agent:?}");
            for (end, &counter) in ends.into_iter().flat_map(|end| Counter::ALL.iter().map(move |it| (end, it))) {
                let unit = if counter.name().ends_with("bytes") { 4 } else { 1 };
                let wanted = has(counter).then(|| sample(counter) * unit);
                assert_eq!(bench.value(end, counter), wanted, "{agent:?} {counter:?}");
            }
            assert!(!bench.round(), "{agent:?}");
        }
    }
}

#[test]
fn a_hostile_wire_changes_no_value() {
    for seed in 0..100 {
        let topology = shapes::random(seed, 8);
        let ends: Vec<_> =
            (0..).zip(&topology.nodes).flat_map(|(at, it)| it.cables().map(move |it| (at, it.0))).collect();
        let errors = |(node, port): (usize, u8)| node as u64 * 16 + u64::from(port);
        let bench = Bench::new(topology, |wire| {
            wire.random.seed(seed);
            wire.log = Some(Default::default());
            let faults = &mut wire.faults;
            (faults.loss, faults.busy, faults.garbage, faults.duplicates) = (0.02, 0.01, 0.01, 0.05);
            faults.delay = Duration::from_millis(2);
            for &end in &ends {
                let sorts = [Agent::Wide, Agent::Extended, Agent::Narrow, Agent::Boastful, Agent::Redirecting(9)];
                wire.performance.agents.insert(end.0, sorts[end.0 % sorts.len()]);
                wire.performance.set(end, Counter::RcvErrors, errors(end));
            }
        });
        for (port, reading) in bench.now.iter() {
            let wanted = errors(bench.end(port.node().guid(), port.number()));
            assert_eq!(reading.map(|it| it.get(Counter::RcvErrors)), Ok(Some(wanted)), "seed {seed}, {port:?}");
        }
        assert!(bench.now.read().count() > 14);
    }
}

#[test]
fn a_silent_host_has_no_values_and_one_finding() {
    let bench = Bench::new(small(), |wire| wire.performance.agents.extend([(2, Agent::Silent)]));
    assert_eq!(bench.now.read().count(), CABLED_PORTS - 1);
    assert_eq!(bench.findings(), [(Warning, "unread_counters", vec![(2, 1), (LEAF, 3)])]);
    assert!(bench.messages()[0].contains("port 1, which is cabled to \"leaf0\""), "{:?}", bench.messages());
}

#[test]
fn the_port_that_faces_a_dead_host_is_still_read() {
    let bench = Bench::new(small(), |wire| {
        wire.faults.mute(2);
        wire.performance.set((LEAF, 3), Counter::XmitDiscards, 9);
    });
    assert_eq!(bench.now.fabric().problems().len(), 1);
    assert_eq!(bench.findings(), [(Note, "past_errors", vec![(LEAF, 3)])]);
}

#[test]
fn a_leaf_that_is_silent_with_its_hosts_is_one_finding() {
    let bench =
        Bench::new(small(), |wire| wire.performance.agents.extend([4, 5, 6, 7, 17].map(|it| (it, Agent::Silent))));
    let [message] = &bench.messages()[..] else { panic!("{:?}", bench.messages()) };
    assert!(message.contains("\"leaf1\"") && message.contains("4 more nodes"), "{message}");
    assert_eq!(bench.findings()[0].2.len(), 16);
}

#[test]
fn a_redirect_that_cannot_be_followed_is_a_finding() {
    let bench = Bench::new(small(), |wire| wire.performance.agents.extend([(2, Agent::Redirecting(0))]));
    assert_eq!(bench.now.unread().map(|(_, why)| why).collect::<Vec<_>>(), [Unread::BadRedirect]);
}

#[test]
fn a_fabric_with_no_lids_is_one_error_until_it_has_them() {
    let mut topology = small();
    for node in 0..topology.nodes.len() {
        topology.nodes[node].ports.iter_mut().for_each(|port| port.lid = 0);
        let cabled: Vec<_> = topology.nodes[node].cables().collect();
        cabled.into_iter().for_each(|(port, _)| topology.set_state((node, port), LinkState::Initialize));
    }
    let mut bench = Bench::new(topology, |_| {});
    let [(Error, "unread_counters", ports)] = &bench.findings()[..] else { panic!("{:?}", bench.messages()) };
    assert_eq!(ports.len(), CABLED_PORTS);
    assert!(bench.messages()[0].ends_with("is a subnet manager running?"));
    assert!(!bench.round());
    *bench.topology() = small();
    assert!(bench.round());
    assert_eq!((bench.now.read().count(), bench.findings()), (CABLED_PORTS, vec![]));
}

#[test]
fn of_two_ports_with_one_lid_only_the_one_that_answers_has_values() {
    let mut topology = small();
    topology.nodes[9].ports[1].lid = topology.nodes[2].ports[1].lid;
    let mut bench = Bench::new(topology, |wire| {
        wire.performance.set((2, 1), Counter::SymbolErrors, 2);
        wire.performance.set((9, 1), Counter::SymbolErrors, 9);
    });
    for _ in 0..2 {
        let values = [2, 9].map(|host| bench.value((host, 1), Counter::SymbolErrors));
        assert!(values == [Some(2), None] || values == [None, Some(9)], "{values:?}");
        assert_eq!(bench.now.unread().map(|(_, why)| why).collect::<Vec<_>>(), [Unread::LidTaken]);
        assert!(!bench.round());
    }
}

#[test]
fn an_old_scan_credits_nothing_to_the_wrong_port() {
    let mut session = Session::new(Wire::new(small()));
    let fabric = session.scan(&Default::default(), |_| {}).unwrap();
    super::rounds::trade_lids(Arc::make_mut(&mut session.transport_mut().topology), &[3, 4]);
    let readings = session.read_counters(fabric, &Default::default()).unwrap();
    assert_eq!(readings.unread().map(|(_, why)| why).collect::<Vec<_>>(), [Unread::LidTaken; 2]);
}

#[test]
fn a_full_counter_is_said_to_be_stuck() {
    let mut bench = Bench::new(small(), |wire| {
        wire.performance.usual = Agent::Narrow;
        wire.performance.set((2, 1), Counter::LocalLinkIntegrityErrors, 10);
    });
    bench.wire().performance.set((2, 1), Counter::LocalLinkIntegrityErrors, 99);
    bench.round();
    let kinds = |bench: &Bench| bench.findings().into_iter().map(|it| (it.0, it.1)).collect::<Vec<_>>();
    assert_eq!(kinds(&bench), [(Warning, "rising_errors"), (Note, "stuck_errors"), (Note, "stuck_traffic")]);
    assert!(bench.messages()[0].contains("local_link_integrity_errors +5 or more"), "{:?}", bench.messages());
    bench.round();
    assert_eq!(kinds(&bench), [(Note, "stuck_errors"), (Note, "stuck_traffic")]);
}
