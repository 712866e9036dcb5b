//! `lft-balance` on tables with known faults.

use std::collections::BTreeSet;

use ibnetdisc::{BalanceCheck, BalanceRule, Table};
use ibnetdisc_sim::{Topology, shapes};

use crate::rig::{Outcome, Saved, dump, guid};

/// In `fat_tree(32, 8)`: a leaf has hosts on ports 1 to 4, and spines on 5 to 8.
const LEAF: usize = 33;

fn check(topology: &Topology, tables: &str, options: &str) -> Outcome {
    let saved = Saved::new(topology);
    saved.write("lfts", tables);
    saved.ibnd(&format!("lft-balance --lfts lfts {options}"))
}

fn redirect(topology: &mut Topology, switch: usize, (from, to): (u8, u8), count: usize) {
    let host_lids = &mut topology.nodes[switch].table[1..=32];
    host_lids.iter_mut().filter(|port| **port == from).take(count).for_each(|port| *port = to);
}

#[test]
fn healthy_trees_are_balanced_and_the_classic_rule_names_their_middle_switches() {
    for shape in ["fat-tree:128:8", "fat-tree:128:8,lmc=2"] {
        let topology = shapes::parse(shape).unwrap().routed();
        let outcome = check(&topology, &dump(&topology), "--json");
        assert_eq!((outcome.status, outcome.findings()), (0, vec![]));
        assert_eq!(outcome.json()["host_lids"], 128 << topology.nodes[0].lmc);
        assert_eq!(check(&topology, &dump(&topology), "--json --all-ports").findings().len(), 32);
    }
}

#[test]
fn skewed_switches_come_worst_first_with_their_counts() {
    let mut topology = shapes::fat_tree(32, 8).routed();
    redirect(&mut topology, LEAF, (5, 6), 1);
    redirect(&mut topology, LEAF + 1, (7, 8), 3);
    let outcome = check(&topology, &dump(&topology), "--json");
    assert_eq!(outcome.findings(), [LEAF + 1, LEAF].map(|leaf| ("unbalanced".to_owned(), guid(&topology, leaf))));
    assert_eq!((outcome.status, &outcome.json()["findings"][0]["spread"]), (1, &6.into()));

    let text = check(&topology, &dump(&topology), "").out;
    assert!(text.contains("  port   5   6   7   8\n  LIDs   7   7   4  10\n"), "{text}");
    assert!(!text.contains("spine0") && check(&topology, &dump(&topology), "-v").out.contains("spine0"));
}

#[test]
fn what_is_missing_or_broken_is_a_finding() {
    let mut topology = shapes::fat_tree(32, 8).routed();
    topology.nodes[LEAF].table[1] = Table::NO_ROUTE;
    topology.pull((LEAF + 1, 4));
    topology.nodes[LEAF + 1].table[9] = 4;
    topology.nodes[20].ports[1].lid = 0;
    let tables = dump(&topology).replace(&guid(&topology, LEAF + 2), "0x00000000000abcde");
    let mut findings = check(&topology, &tables, "--json").findings();
    findings.retain(|(kind, _)| kind != "unbalanced");
    let expected = [
        ("unknown_switch", "0x00000000000abcde".to_owned()),
        ("no_table", guid(&topology, LEAF + 2)),
        ("no_lid", guid(&topology, 37)),
        ("no_route", guid(&topology, LEAF)),
        ("down_port", guid(&topology, LEAF + 1)),
    ];
    assert_eq!(findings, expected.map(|(kind, guid)| (kind.to_owned(), guid)));
    assert!(check(&topology, &tables, "").out.starts_with("The tables are incomplete: 1 of 12"));
}

/// For each of the ports of `switch` that lead to a switch, the switches with hosts to which it starts a shortest path.
fn served(topology: &Topology, switch: usize) -> Vec<(u8, Vec<usize>)> {
    let is_switch = |node: usize| topology.nodes[node].is_switch();
    let mut served: Vec<_> = topology.nodes[switch].cables().map(|(port, far)| (port, far.0, Vec::new())).collect();
    served.retain(|&(_, far, _)| is_switch(far) && far != switch);
    let has_hosts = |&node: &usize| is_switch(node) && topology.nodes[node].cables().any(|(_, far)| !is_switch(far.0));
    for target in (0..topology.nodes.len()).filter(has_hosts) {
        let distances = topology.distances_from(target);
        served.iter_mut().filter(|it| distances[it.1] < distances[switch]).for_each(|it| it.2.push(target));
    }
    served.into_iter().map(|(port, _, targets)| (port, targets)).collect()
}

#[test]
fn the_sets_are_the_ports_on_shortest_paths_to_the_same_hosts() {
    // More than 64 switches with hosts take more than one search.
    for shape in ["random:1:20", "random:2:150", "torus:5:1", "dragonfly:5:4:1", "fat-tree:54:6", "trunks:70:2:2:1"] {
        let topology = shapes::parse(shape).unwrap();
        let fabric = topology.scan();
        let mut check = BalanceCheck::new(&fabric, BalanceRule::Interchangeable).unwrap();
        fabric.switches().for_each(|switch| check.add(Table { guid: switch.guid(), ports: &[] }));
        for load in check.finish(&[]).unwrap().switches {
            let served = served(&topology, topology.nodes.iter().position(|it| it.guid == load.switch.guid()).unwrap());
            let alike = |targets| served.iter().filter(|it| &it.1 == targets).map(|it| it.0).collect::<Vec<_>>();
            let expected: BTreeSet<_> = served.iter().map(|(_, targets)| alike(targets)).collect();
            let sets = load.sets.iter().map(|set| set.loads.iter().map(|&(port, _)| port).collect::<Vec<_>>());
            assert_eq!(sets.collect::<BTreeSet<_>>(), expected, "{shape}");
        }
    }
}
