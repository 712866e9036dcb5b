//! The commands on ibsim, beside `perfquery` and under a real Prometheus.

use serde_json::Value;

use super::watcher::{Daemon, Metrics, get, wait_for};
use super::{CABLED_PORTS, LEAF, small};
use crate::rig::{IBND, guid, invoke};
use crate::support::ibsim::Ibsim;
use crate::support::{run, text};

/// Ours, and ibsim's and `perfquery`'s. Neither has a QP1Dropped.
const ERRORS: [(&str, &str); 12] = [
    ("symbol_errors", "SymbolErrorCounter"),
    ("link_error_recoveries", "LinkErrorRecoveryCounter"),
    ("link_downed", "LinkDownedCounter"),
    ("rcv_errors", "PortRcvErrors"),
    ("rcv_remote_physical_errors", "PortRcvRemotePhysicalErrors"),
    ("rcv_switch_relay_errors", "PortRcvSwitchRelayErrors"),
    ("xmit_discards", "PortXmitDiscards"),
    ("xmit_constraint_errors", "PortXmitConstraintErrors"),
    ("rcv_constraint_errors", "PortRcvConstraintErrors"),
    ("local_link_integrity_errors", "LocalLinkIntegrityErrors"),
    ("excessive_buffer_overrun_errors", "ExcessiveBufferOverrunErrors"),
    ("vl15_dropped", "VL15Dropped"),
];

fn routed() -> Ibsim {
    let sim = Ibsim::start(&small().to_ibsim());
    sim.route(&[]);
    sim
}

fn set(sim: &Ibsim, (node, port): (usize, u8), field: &str, value: u64) {
    sim.tell(&format!("PerformanceSet \"N{node}\"[{port}] PortCounters.{field}={value}"));
}

#[test]
fn every_error_counter_equals_perfquerys() {
    let (topology, sim) = (small(), routed());
    let ends = [((LEAF + 1, 7), 0), ((5, 1), 2)];
    let fields = || (1..).zip(ERRORS.into_iter().chain([("xmit_wait", "PortXmitWait")]));
    for (end, offset) in ends {
        fields().for_each(|(value, (_, field))| set(&sim, end, field, value + offset));
    }
    let outcome = invoke(sim.client(IBND), "counters --json");
    let json = outcome.json();
    assert_eq!((outcome.status, json["ports"].as_array().unwrap().len()), (0, CABLED_PORTS), "{outcome:?}");
    for ((node, port), offset) in ends {
        let lid = topology.nodes[node].ports.iter().map(|port| port.lid).max().unwrap();
        let theirs = text(&run(sim.client("perfquery").args([lid.to_string(), port.to_string()])).stdout);
        let is_it = |entry: &&Value| entry["guid"] == guid(&topology, node) && entry["port"] == port;
        let ours = &json["ports"].as_array().unwrap().iter().find(is_it).unwrap()["counters"];
        for (value, (name, field)) in fields() {
            let printed = theirs.lines().find_map(|line| line.strip_prefix(&format!("{field}:"))).unwrap();
            let printed: u64 = printed.trim_start_matches('.').parse().unwrap();
            assert_eq!((ours[name].as_u64(), printed), (Some(printed), value + offset), "{name} of node {node}");
        }
    }
}

#[test]
fn a_fabric_with_no_subnet_manager_is_one_error() {
    let sim = Ibsim::start(&small().to_ibsim());
    let outcome = invoke(sim.client(IBND), "counters");
    assert_eq!((outcome.status, outcome.out.matches("subnet manager").count()), (1, 1), "{outcome:?}");
}

#[test]
fn a_pulled_cable_shows_in_the_next_round_and_so_does_its_return() {
    let (topology, sim) = (small(), routed());
    let mut watcher = Daemon::watch(sim.client(IBND), "--interval 0.1 --listen 0");
    let address = watcher.address();
    // One round may be under way, and may have passed the port.
    let next_round = || {
        let last = Metrics::served(&address, |_| true).rounds();
        Metrics::served(&address, |metrics| metrics.rounds() >= last + 2)
    };
    assert!(!next_round().0.contains("ibnd_findings{"));
    for (node, port) in [(LEAF + 1, 2), (LEAF + 2, 5), (LEAF + 3, 8)] {
        let guid = topology.nodes[node].guid;
        for (command, state) in [("Unlink", 1), ("ReLink", 4)] {
            sim.tell(&format!("{command} \"N{node}\"[{port}]"));
            sim.route(&[]);
            let metrics = next_round();
            assert_eq!(metrics.of_port("state", guid, port), Some(state), "{command} {port}\n{}", watcher.log());
            assert_eq!(metrics.of_port("rcv_bytes_total", guid, port).is_some(), state == 4);
            let is_missed = |line: &str| line.starts_with("ibnd_findings{kind=\"missing") && line.ends_with(" 1");
            assert!(port < 5 || metrics.0.lines().any(is_missed) == (state == 1), "{}", watcher.log());
        }
    }
    assert_eq!(watcher.log().matches("warning: the link went down").count(), 3, "{}", watcher.log());
    assert_eq!(watcher.terminate(), Some(0));
}

#[test]
fn reassigned_lids_leave_each_count_with_its_port() {
    let (topology, sim) = (small(), routed());
    set(&sim, (5, 1), "SymbolErrorCounter", 77);
    let mut watcher = Daemon::watch(sim.client(IBND), "--interval 0.05 --listen 0");
    let address = watcher.address();
    Metrics::served(&address, |_| true);
    sim.route(&["--reassign_lids"]);
    let last = Metrics::served(&address, |_| true).rounds();
    let metrics = Metrics::served(&address, |metrics| metrics.rounds() >= last + 2);
    assert!(metrics.value("ibnd_scans_total") > Some(1));
    assert_eq!(metrics.of_port("symbol_errors_total", topology.nodes[5].guid, 1), Some(77));
    assert_eq!((metrics.value("ibnd_unread_ports"), watcher.log().contains("rising")), (Some(0), false));
}

#[test]
fn prometheus_alerts_on_a_rising_counter_and_a_pulled_cable() {
    let sim = routed();
    set(&sim, (LEAF, 2), "SymbolErrorCounter", 500);
    set(&sim, (LEAF + 1, 3), "SymbolErrorCounter", 5);
    let mut watcher = Daemon::watch(sim.client(IBND), "--interval 0.2 --listen 0");
    let address = watcher.address();
    Metrics::served(&address, |_| true).check();
    let mut prometheus = Daemon::prometheus(&address);
    let server = prometheus.address();
    let api = |path: &str| Some(serde_json::from_str::<Value>(&get(&server, path).ok()?).unwrap()["data"].take());
    let firing = |count| {
        wait_for("an alert", || {
            let alerts = api("/api/v1/alerts")?["alerts"].take();
            let firing = alerts.as_array()?.iter().filter(|alert| alert["state"] == "firing");
            let mut summaries: Vec<_> =
                firing.map(|it| it["annotations"]["summary"].as_str().unwrap().to_owned()).collect();
            summaries.sort();
            (summaries.len() >= count).then_some(summaries)
        })
    };
    wait_for("a scrape", || api("/api/v1/query?query=ibnd_up")?["result"].get(0).cloned());

    set(&sim, (LEAF + 1, 3), "SymbolErrorCounter", 12);
    let rising = "Errors are rising at leaf1 port 3, on the cable to node00006 mlx5_0 port 1";
    assert_eq!(firing(1), [rising]);
    assert!(watcher.log().contains("symbol_errors +7 at \"leaf1\" port 3"), "{}", watcher.log());
    sim.tell("Unlink \"N9\"[1]");
    assert_eq!(firing(2), [rising, "The link went down between leaf2 port 2 and node00009 mlx5_0 port 1"]);
}
