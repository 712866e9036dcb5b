//! `lft-balance` on tables with known faults.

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
    redirect(&mut topology, LEAF, (5, 6), 2);
    redirect(&mut topology, LEAF + 2, (5, 6), 1);
    redirect(&mut topology, LEAF + 1, (7, 8), 3);
    let outcome = check(&topology, &dump(&topology), "--json");
    assert_eq!(outcome.findings(), [LEAF + 1, LEAF].map(|leaf| ("unbalanced".to_owned(), guid(&topology, leaf))));
    assert_eq!((outcome.status, &outcome.json()["findings"][0]["spread"]), (1, &6.into()));

    let text = check(&topology, &dump(&topology), "").out;
    assert!(text.contains("  port   5   6   7   8\n  LIDs   7   7   4  10\n"), "{text}");
    assert!(
        text.contains("its busiest port has 10 LIDs, and needs only 7") && text.contains("`ibnd routes`"),
        "{text}"
    );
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

#[test]
fn a_missing_cable_hides_no_skew_and_is_none() {
    let mut topology = shapes::fat_tree(32, 8);
    topology.pull((LEAF + 3, 5));
    let mut topology = topology.routed();
    assert_eq!(check(&topology, &dump(&topology), "--json").findings(), []);
    redirect(&mut topology, LEAF, (6, 5), 4);
    assert_eq!(
        check(&topology, &dump(&topology), "--json").findings(),
        [("unbalanced".to_owned(), guid(&topology, LEAF))]
    );
}

/// The count on the busiest port of `switch`, and the least that it could be. By Hall's theorem, that is the highest
/// mean over any set of ports of the LIDs that can go nowhere else.
fn busiest_and_best(topology: &Topology, switch: usize) -> (u32, u32) {
    let is_switch = |node: usize| topology.nodes[node].is_switch();
    let trunks: Vec<_> =
        topology.nodes[switch].cables().filter(|(_, far)| is_switch(far.0) && far.0 != switch).collect();
    let (mut loads, mut options) = (vec![0; trunks.len()], Vec::new());
    for node in (0..topology.nodes.len()).filter(|&node| !is_switch(node)) {
        for (port, (target, _)) in topology.nodes[node].cables() {
            let distances = topology.distances_from(target);
            let nearer = (0..trunks.len()).filter(|&it| distances[trunks[it].1.0] < distances[switch]);
            let nearer: u32 = nearer.map(|trunk| 1 << trunk).sum();
            for lid in topology.lids_of((node, port)) {
                if let Some(taken) = trunks.iter().position(|trunk| trunk.0 == topology.nodes[switch].table[lid]) {
                    loads[taken] += 1;
                    options.push(nearer | 1 << taken);
                }
            }
        }
    }
    let mean = |set: u32| (options.iter().filter(|&&it| it & !set == 0).count() as u32).div_ceil(set.count_ones());
    (loads.into_iter().max().unwrap_or(0), (1..1 << trunks.len()).map(mean).max().unwrap_or(0))
}

#[test]
fn the_default_names_a_switch_if_shortest_paths_could_relieve_its_busiest_port() {
    let mut verdicts = [0; 2];
    // More than 64 switches with hosts take more than one search.
    for shape in
        ["random:1:20", "random:2:150", "torus:5:1", "dragonfly:5:4:1,lmc=2", "fat-tree:54:6", "trunks:70:2:2:1"]
    {
        let mut topology = shapes::parse(shape).unwrap().routed();
        let mut random = fastrand::Rng::with_seed(1);
        for switch in topology.nodes.iter_mut().filter(|node| node.is_switch()) {
            let (favourite, share) = (random.u8(1..=switch.port_count()), random.f32() / 4.0);
            switch.table.iter_mut().filter(|_| random.f32() < share).for_each(|port| *port = favourite);
        }
        let fabric = topology.scan();
        let mut check = BalanceCheck::new(&fabric, BalanceRule::Interchangeable).unwrap();
        let switches = topology.nodes.iter().filter(|node| node.is_switch());
        switches.for_each(|switch| check.add(Table { guid: switch.guid, ports: &switch.table }));
        let loads = check.finish(&[]).unwrap().switches;
        assert_eq!(loads.len(), fabric.switches().count());
        for load in loads {
            let switch = topology.nodes.iter().position(|node| node.guid == load.switch.guid()).unwrap();
            let (busiest, best) = busiest_and_best(&topology, switch);
            let is_uneven = busiest - best > 1 && 10 * (busiest - best) > busiest;
            assert_eq!((load.busiest(), load.attainable), (busiest, is_uneven.then_some(best)), "{shape}: {load:?}");
            verdicts[usize::from(load.is_balanced())] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 50), "{verdicts:?}");
}
