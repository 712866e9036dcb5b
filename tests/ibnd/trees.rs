//! What `fat-tree` says.

use ibnetdisc_sim::{Topology, shapes};

use crate::rig::{Saved, guid};

#[test]
fn a_sound_tree_passes() {
    let saved = Saved::new(&shapes::fat_tree(128, 8));
    let outcome = saved.ibnd("fat-tree --json");
    assert_eq!((outcome.status, outcome.findings()), (0, vec![]));
    assert_eq!(outcome.json()["opensm_accepts"], true);
    assert!(saved.ibnd("fat-tree").out.contains("Switches by rank, from the roots: 16, 32, 32.\nOpenSM will route"));
}

#[test]
fn a_moved_cable_is_named_first_with_where_it_belongs() {
    let mut topology = shapes::fat_tree(24, 8);
    topology.pull((25, 5));
    topology.cable(25, 31);
    let saved = Saved::new(&topology);
    let outcome = saved.ibnd("fat-tree");
    let cause = format!(
        "Likely cause: the cable from \"leaf1\" ({}, rank 1) port 5 to \"spine1\" ({}, rank 0) port 7 \
         should go to \"spine0\" ({}, rank 0) port 2.",
        guid(&topology, 25),
        guid(&topology, 31),
        guid(&topology, 30)
    );
    assert_eq!((outcome.status, outcome.out.lines().nth(2)), (1, Some(cause.as_str())));
    let expected = [("group_size", 25), ("down_groups", 30), ("up_groups", 25)];
    let expected = expected.map(|(kind, switch)| (kind.to_owned(), guid(&topology, switch)));
    assert_eq!(saved.ibnd("fat-tree --json").findings(), expected);
}

#[test]
fn where_opensm_differs_the_reason_is_given() {
    let mut sibling = shapes::fat_tree(30, 8);
    sibling.pull((1, 1));
    sibling.cable(30, 37);
    let outcome = Saved::new(&sibling).ibnd("fat-tree");
    assert!(outcome.status == 1 && outcome.out.contains("OpenSM will route it as a fat tree.\nIt does not check"));

    let mut empty_leaf = shapes::fat_tree(128, 8);
    for host in 4..8 {
        empty_leaf.pull((host, 1));
    }
    let saved = Saved::new(&empty_leaf);
    let outcome = saved.ibnd("fat-tree");
    assert!(outcome.status == 1 && outcome.out.starts_with("The fabric is a fat tree."));
    assert!(outcome.out.contains("these are not:\n  - \"leaf1\"") && outcome.out.contains("given a root GUID file"));
    saved.write("roots", saved.ibnd("fat-tree --list-roots").out);
    assert_eq!(saved.ibnd("fat-tree --roots roots").status, 0);

    let outcome = Saved::new(&shapes::fat_tree(32, 8).with_lmc(2)).ibnd("fat-tree");
    assert!(outcome.status == 1 && outcome.out.contains("the LMC is 2"));
}

#[test]
fn the_only_cable_of_a_cascaded_switch_is_a_finding_but_not_one_to_pull() {
    let mut topology = shapes::fat_tree(30, 8);
    let cascaded = topology.add_switch(8, "cascaded");
    topology.cable(37, cascaded);
    for host in 4..8 {
        topology.pull((host, 1));
        topology.cable(cascaded, host);
    }
    let json = Saved::new(&topology).ibnd("fat-tree --json").json();
    assert_eq!((&json["findings"][0]["kind"], &json["causes"]), (&"host_rank".into(), &serde_json::json!([])));
}

#[test]
fn aggregation_nodes_alone_do_not_fail_the_check() {
    let mut topology = shapes::fat_tree(24, 8);
    let node = topology.add_host("renamed");
    topology.nodes[node].device = 0xCF09;
    topology.cable(30, node);
    let outcome = Saved::new(&topology).ibnd("fat-tree --json");
    assert_eq!((outcome.status, &outcome.json()["opensm_accepts"]), (0, &false.into()));
}

#[test]
fn the_verdict_on_a_sharp_cluster_agrees_with_itself() {
    let mut topology = shapes::fat_tree(32, 8).with_aggregation_nodes();
    let outcome = Saved::new(&topology).ibnd("fat-tree");
    assert!(outcome.status == 0 && outcome.out.contains("only because it takes SHARP"), "{outcome:?}");
    assert!(!outcome.out.contains("As OpenSM sees it"));
    topology.pull((33, 5));
    let outcome = Saved::new(&topology).ibnd("fat-tree");
    assert!(outcome.status == 1 && outcome.out.contains("other objections without them"), "{outcome:?}");
}

#[test]
fn every_missing_cable_is_counted_with_its_ports() {
    let mut topology = shapes::parse("rails:4:4:4:4:3").unwrap();
    let leaves = ["leaf00-1", "leaf02-3"].map(|name| topology.named(name));
    let ends = [(leaves[0], 5), (leaves[0], 6), (leaves[1], 8), (leaves[1], 9), (leaves[1], 10), (leaves[1], 16)];
    let mut expected =
        ends.map(|end| [end, topology.pull(end).unwrap()].map(|(node, port)| (guid(&topology, node), port)));
    let saved = Saved::new(&topology);
    let end = |end: &serde_json::Value| (end["guid"].as_str().unwrap().to_owned(), end["port"].as_u64().unwrap() as u8);
    let json = saved.ibnd("fat-tree --json").json();
    let mut gaps: Vec<_> =
        json["causes"].as_array().unwrap().iter().map(|it| [0, 1].map(|at| end(&it["gap"][at]))).collect();
    gaps.sort();
    expected.sort();
    assert_eq!(gaps, expected);
    assert!(saved.ibnd("fat-tree").out.contains("In all, 6 cables are missing or down."));
}

#[test]
fn a_long_report_is_cut_to_120_lines() {
    let mut topology = shapes::fat_tree(1024, 16);
    for leaf in (0..128).step_by(2) {
        topology.pull((1024 + leaf, 9 + leaf as u8 % 8));
    }
    let saved = Saved::new(&topology);
    let outcome = saved.ibnd("fat-tree");
    assert!(outcome.status == 1 && outcome.out.lines().count() <= 120, "{outcome:?}");
    assert!(saved.ibnd("fat-tree -v").out.lines().count() > 120);
}

#[test]
fn roots_are_listed_with_status_0_if_there_are_any() {
    let mut topology = shapes::fat_tree(32, 8);
    topology.pull((33, 5));
    let outcome = Saved::new(&topology).ibnd("fat-tree --list-roots");
    assert_eq!((outcome.status, outcome.out.lines().count()), (0, 4));
    let outcome = Saved::new(&shapes::torus(4, 1)).ibnd("fat-tree --list-roots");
    assert!(outcome.status == 2 && outcome.out.is_empty() && outcome.err.contains("has no roots"));
}

#[test]
fn roots_that_are_not_in_the_fabric_are_reported() {
    let topology = shapes::fat_tree(32, 8);
    let saved = Saved::new(&topology);
    saved.write("none", "0xdead\n");
    assert_eq!(saved.ibnd("fat-tree --roots none").status, 2);
    saved.write("some", saved.ibnd("fat-tree --list-roots").out + "0xdead\n");
    let findings = saved.ibnd("fat-tree --json --roots some").findings();
    assert_eq!(findings, [("unknown_root".to_owned(), "0x000000000000dead".to_owned())]);
}

#[test]
fn other_shapes_get_a_short_answer() {
    let mut back_to_back = Topology::default();
    let hosts = ["a", "b"].map(|name| back_to_back.add_host(name));
    back_to_back.cable(hosts[0], hosts[1]);
    let mut bare_switch = Topology::default();
    bare_switch.add_switch(8, "alone");
    let shapes = ["torus:6:2", "dragonfly:9:4:2", "chains:2:30:1", "trunks:1:2:2:3", "random:5:60"];
    for topology in shapes.map(|shape| shapes::parse(shape).unwrap()).into_iter().chain([back_to_back, bare_switch]) {
        let saved = Saved::new(&topology);
        let outcome = saved.ibnd("fat-tree");
        assert!(outcome.status == 1 && outcome.out.lines().count() <= 120, "{outcome:?}");
        let findings = saved.ibnd("fat-tree --json").json()["findings"].as_array().unwrap().len();
        assert!(findings > 0 || outcome.out.contains("As OpenSM sees it"), "{outcome:?}");
        assert!(saved.ibnd("fat-tree -v").out.matches("\n  - ").count() >= findings);
        assert_eq!(saved.ibnd("scan").status, 0);
        assert!(saved.ibnd("fat-tree --dot").out.ends_with("}\n"));
    }
}
