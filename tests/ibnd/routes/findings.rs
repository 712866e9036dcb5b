//! What the command says of planted faults.

use ibnetdisc_sim::clusters::LinkState;
use ibnetdisc_sim::{Topology, shapes};
use serde_json::{Value, json};

use super::{LEAF, SPINE, kinds, ring, routes};
use crate::rig::{Saved, dump, guid};

fn tree() -> Topology {
    shapes::fat_tree(32, 8).routed()
}

/// The one finding: its kind, severity and ports; and its message.
fn only_finding(topology: &Topology) -> (Value, String) {
    let outcome = routes(topology, &dump(topology), "--json");
    let [finding] = &outcome.json()["findings"].as_array().unwrap().clone()[..] else { panic!("{outcome:?}") };
    assert_eq!(outcome.status, i32::from(finding["severity"] != "note"));
    let ports: Vec<_> = finding["ports"].as_array().unwrap().iter().map(|it| json!([it["name"], it["port"]])).collect();
    (json!([finding["kind"], finding["severity"], ports]), finding["message"].as_str().unwrap().to_owned())
}

#[test]
fn a_sound_fabric_says_what_was_checked() {
    let outcome = routes(&tree(), &dump(&tree()), "");
    let expected = "No findings.\nChecked: the routes of 992 paths through 12 forwarding tables.\n";
    assert_eq!((outcome.status, outcome.out.as_str()), (0, expected));
}

#[test]
fn each_error_names_the_switch_the_port_and_the_pairs() {
    for (entry, expected, words) in [
        (255, json!(["dead_end", "error", [["leaf1", null]]]), "has no route for LID 1 of \"node00000 mlx5_0\""),
        (0, json!(["dead_end", "error", [["leaf1", 0]]]), "to port 0, which is the switch itself"),
        (9, json!(["dead_end", "error", [["leaf1", 9]]]), "to port 9, which does not exist"),
        (2, json!(["misdelivered", "error", [["leaf1", 2], ["node00005 mlx5_0", 1]]]), "wrong adapter, \"node00005"),
    ] {
        let mut topology = tree();
        topology.nodes[LEAF].table[1] = entry;
        let (finding, message) = only_finding(&topology);
        assert!(finding == expected && message.contains(words) && message.ends_with("4 paths"), "{finding} {message}");
    }

    let mut topology = tree();
    topology.nodes[SPINE].table[1] = 2;
    let (finding, message) = only_finding(&topology);
    assert_eq!(finding, json!(["routing_loop", "error", [["leaf1", 5], ["spine0", 2]]]));
    assert!(
        message.contains("\"leaf1\" port 5 -> \"spine0\" port 2 -> \"leaf1\"") && message.ends_with("28 paths"),
        "{message}"
    );
}

#[test]
fn a_cable_that_is_not_active_is_a_dead_end_from_both_sides() {
    let mut topology = tree();
    topology.set_state((LEAF, 5), LinkState::Initialize);
    let outcome = routes(&topology, &dump(&topology), "");
    assert_eq!(outcome.out.matches("which is not active").count(), 2, "{outcome:?}");
}

#[test]
fn an_entry_that_no_path_uses_is_nothing() {
    let mut topology = tree();
    topology.nodes[SPINE + 1].table[1] = 255;
    topology.nodes[LEAF].table[SPINE + 1] = 255;
    assert_eq!(routes(&topology, &dump(&topology), "--json").json()["findings"], json!([]));
}

#[test]
fn a_host_that_no_table_has_is_one_finding() {
    let mut topology = tree();
    topology.nodes[32..].iter_mut().for_each(|switch| switch.table[7] = 255);
    assert!(only_finding(&topology).1.starts_with("8 switches (\"leaf0\", "));
}

#[test]
fn a_host_with_no_lid_does_not_pass() {
    let mut topology = tree();
    topology.nodes[5].ports[1].lid = 0;
    assert_eq!(only_finding(&topology).0, json!(["no_lid", "warning", [["leaf1", 2], ["node00005 mlx5_0", 1]]]));
}

#[test]
fn aggregation_nodes_that_only_cannot_reach_each_other_are_a_note() {
    let mut topology = shapes::fat_tree(32, 8).with_aggregation_nodes().routed();
    let inside = |topology: &Topology, switch: usize| topology.lids_of(topology.peer((switch, 9)).unwrap()).start;
    for (from, to) in (SPINE..SPINE + 4).flat_map(|from| (SPINE..SPINE + 4).map(move |to| (from, to))) {
        if from != to {
            let lid = inside(&topology, to);
            topology.nodes[from].table[lid] = 255;
        }
    }
    let outcome = routes(&topology, &dump(&topology), "--json");
    assert_eq!((outcome.status, &outcome.json()["failed_paths"]), (0, &12.into()));
}

#[test]
fn a_credit_loop_is_a_warning_only_with_one_data_lane() {
    for (lanes, severity) in [(Some(1), "warning"), (Some(4), "note"), (None, "note")] {
        let topology = ring(5, 1).routed();
        let (finding, message) = only_finding(&lanes.into_iter().fold(topology, Topology::with_data_vls));
        assert_eq!((&finding[0], &finding[1]), (&"credit_loop".into(), &severity.into()));
        assert!(finding[2].as_array().unwrap().len() == 10 && message.contains("data lane"), "{message}");
    }
}

#[test]
fn a_hot_link_says_by_how_much_even_beside_a_missing_cable() {
    let redirect = |topology: &mut Topology, count: usize| {
        let table = &mut topology.nodes[LEAF].table[1..=32];
        table.iter_mut().filter(|port| **port > 5).take(count).for_each(|port| *port = 5);
    };
    let mut topology = tree();
    redirect(&mut topology, 3);
    assert_eq!(kinds(&routes(&topology, &dump(&topology), "--json").json()), [""; 0]);
    redirect(&mut topology, 3);
    let (finding, message) = only_finding(&topology);
    assert_eq!(finding, json!(["hot_link", "warning", [["leaf1", 5], ["spine0", 2]]]));
    assert!(message.contains("carries 52 host pairs, 2.6 times the mean of 20 on ports 6, 7, 8"), "{message}");

    let mut cut = shapes::fat_tree(32, 8);
    cut.pull((LEAF + 6, 5));
    let mut cut = cut.routed();
    redirect(&mut cut, 12);
    assert_eq!(only_finding(&cut).0, finding);
}

#[test]
fn a_trace_takes_lids_guids_and_names() {
    let mut topology = tree();
    topology.nodes[LEAF].table[2] = 9;
    let saved = Saved::new(&topology);
    saved.write("lfts", dump(&topology));
    let trace = |ends: &str| saved.ibnd(&format!("routes --lfts lfts --trace {ends}"));
    let outcome = trace("5 1");
    assert_eq!((outcome.status, outcome.out.lines().count()), (0, 5));
    assert!(outcome.out.lines().nth(1).unwrap().contains("port 5 -> \"spine0\""), "{outcome:?}");
    assert_eq!(trace(&format!("NODE00004 {}", guid(&topology, 0))), outcome);
    assert_eq!(trace("leaf1 spine2 --json").json()["hops"].as_array().unwrap().len(), 1);

    let broken = trace("5 2 --json");
    assert_eq!((broken.status, &broken.json()["outcome"]), (1, &"dead_end".into()));
    let unknown = trace("5 nobody");
    assert!(unknown.status == 2 && unknown.err.contains("no node has the LID, GUID or name \"nobody\""));
}

#[test]
fn with_no_tables_the_error_suggests_a_dump() {
    for command in ["routes", "lft-balance"] {
        let outcome = Saved::new(&tree()).ibnd(&format!("{command} --ca no-such-device"));
        assert!(outcome.status == 2 && outcome.err.contains("--lfts FILE"), "{outcome:?}");
    }
}
