//! Generated trees with one mistake each: the findings are at the mistake, and OpenSM does as predicted.
//!
//! `IBND_TEST_ROUNDS` repeats each case with that many seeds.

mod support;

use std::collections::BTreeSet;
use std::fs;

use ibnetdisc::{Fabric, FatTree, NameMap, NodeKind};
use ibnetdisc_sim::{End, Topology, shapes};
use support::ibsim::Ibsim;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    CableMoved,
    CablePulled,
    CableAdded,
    CableLooped,
    LoopAdded,
    HostMoved,
    HostPulled,
    HostAdded,
}
use Mistake::*;

const MISTAKES: [Mistake; 8] =
    [CableMoved, CablePulled, CableAdded, CableLooped, LoopAdded, HostMoved, HostPulled, HostAdded];

struct Case {
    name: String,
    topology: Topology,
    roots: Vec<u64>,
    /// The switches at the ends of the cables that changed.
    touched: BTreeSet<u64>,
}

/// A tree whose switches have two spare ports, and the GUIDs of its roots.
fn tree(shape: &str, seed: u64) -> (Topology, Vec<u64>) {
    let topology = shapes::parse(shape).unwrap().with_random_guids(seed).with_spare_ports(2);
    let top = &topology.nodes.last().unwrap().description[..4];
    let roots = topology.nodes.iter().filter(|node| node.description.starts_with(top)).map(|node| node.guid).collect();
    (topology, roots)
}

fn case(shape: &str, mistake: Mistake, seed: u64) -> Case {
    let (mut topology, roots) = tree(shape, seed);
    let mut random = fastrand::Rng::with_seed(seed);
    let switches: Vec<_> = (0..topology.nodes.len()).filter(|&node| topology.nodes[node].is_switch()).collect();
    let ends = switches.iter().flat_map(|&switch| topology.nodes[switch].cables().map(move |(port, _)| (switch, port)));
    let (trunks, host_ports): (Vec<End>, Vec<End>) =
        ends.partition(|&end| topology.nodes[topology.peer(end).unwrap().0].is_switch());
    // The first host runs the scan.
    let (trunk, host_port) = (*random.choice(&trunks).unwrap(), *random.choice(&host_ports[1..]).unwrap());
    let other = *random.choice(&switches).unwrap();
    let mut touched = Vec::new();
    if matches!(mistake, CableMoved | CablePulled | CableLooped) {
        touched.extend([trunk.0, topology.pull(trunk).unwrap().0]);
    }
    let ends = match mistake {
        CableMoved | CableAdded => Some((trunk.0, other)),
        CableLooped | LoopAdded => Some((trunk.0, trunk.0)),
        HostMoved => Some((topology.pull(host_port).unwrap().0, other)),
        HostAdded => Some((topology.add_host("stray"), other)),
        HostPulled => topology.pull(host_port).and(None),
        CablePulled => None,
    };
    if let Some((a, b)) = ends {
        topology.cable(a, b);
        touched.extend([a, b]);
    }
    let touched = touched.into_iter().map(|node| topology.nodes[node].guid).collect();
    Case { name: format!("{shape} {mistake:?} seed {seed}"), topology, roots, touched }
}

fn cases(shapes: &[&'static str], rounds: u64) -> impl Iterator<Item = Case> {
    let rounds = std::env::var("IBND_TEST_ROUNDS").map_or(rounds, |rounds| rounds.parse().unwrap());
    let kinds = shapes.iter().flat_map(|&shape| MISTAKES.map(|mistake| (shape, mistake)));
    let repeated = kinds.flat_map(move |kind| (0..rounds).map(move |_| kind));
    repeated.zip(1..).map(|((shape, mistake), seed)| case(shape, mistake, seed))
}

fn story(tree: &FatTree<'_>) -> String {
    let names = NameMap::default();
    let findings = tree.findings.iter().map(|finding| finding.describe(&names));
    let causes = tree.causes.iter().map(|cause| format!("cause: {}", cause.describe(&names)));
    let objections = tree.opensm.objections.iter().map(|objection| format!("OpenSM: {}", objection.describe(&names)));
    findings.chain(causes).chain(objections.take(5)).collect::<Vec<_>>().join("\n")
}

/// Says where OpenSM does not do as predicted, and counts how often it accepts and refuses.
fn compare(name: &str, topology: &Topology, roots: &[u64], tally: &mut [u32; 2]) -> Vec<String> {
    let fabric: Fabric = topology.scan();
    let sim = Ibsim::start(&topology.to_ibsim());
    fs::write(sim.folder().join("roots"), roots.iter().map(|guid| format!("{guid:#x}\n")).collect::<String>()).unwrap();
    let lmc = topology.nodes[0].lmc.to_string();
    let disagreement = |(roots, options): (Option<&[u64]>, &[&str])| {
        let log = sim.route(&[&["-R", "ftree", "--lmc", &lmc], options].concat());
        assert!(log.contains("tables configured on all switches"), "{name}: OpenSM did not route\n{log}");
        let accepted = log.contains("ftree tables configured");
        tally[usize::from(accepted)] += 1;
        let tree = fabric.check_fat_tree(roots).unwrap();
        let errors: Vec<_> = log.lines().filter(|line| line.contains("ERR AB")).collect();
        (tree.opensm.accepts() != accepted && !tree.opensm.is_in_doubt())
            .then(|| format!("{name} {options:?}: accepted: {accepted} {errors:#?}\n{}", story(&tree)))
    };
    [(None, &[][..]), (Some(roots), &["-a", "roots"])].into_iter().filter_map(disagreement).collect()
}

fn assert_agreement(cases: impl Iterator<Item = (String, Topology, Vec<u64>)>) {
    let mut tally = [0; 2];
    let wrong: Vec<_> =
        cases.flat_map(|(name, topology, roots)| compare(&name, &topology, &roots, &mut tally)).collect();
    println!("OpenSM refused {} and accepted {}", tally[0], tally[1]);
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    assert!(tally.iter().all(|&count| count >= 4), "the cases are one-sided: {tally:?}");
}

#[test]
fn opensm_does_as_predicted_after_a_mistake() {
    let shapes = ["fat-tree:8:4", "fat-tree:16:4", "fat-tree:16:8", "fat-tree:32:8", "fat-tree:54:6"];
    assert_agreement(cases(&shapes, 2).map(|case| (case.name, case.topology, case.roots)));
}

#[test]
fn opensm_does_as_predicted_on_other_shapes() {
    let shapes = [
        "fat-tree:16:8,lmc=1",
        "fat-tree:2:8",
        "fat-tree:1:8",
        "fat-tree:44:8",
        "torus:3:1",
        "dragonfly:3:3:2",
        "chains:2:1:2",
        "chains:1:1:2",
        "chains:2:3:1",
        "trunks:1:2:2:3",
        "trunks:7:2:2:2",
    ];
    let plain = shapes.map(|shape| (shape.to_owned(), tree(shape, 1)));
    let emptied =
        [("fat-tree:16:8", 4..16), ("fat-tree:32:8", 4..8), ("fat-tree:54:6", 3..6), ("fat-tree:54:6", 9..18)].map(
            |(shape, hosts)| {
                let (mut topology, roots) = tree(shape, 1);
                for host in hosts.clone() {
                    topology.pull((host, 1));
                }
                (format!("{shape} less hosts {hosts:?}"), (topology, roots))
            },
        );
    let deep = [7, 8].map(|length| {
        let mut topology = shapes::chains(2, length, 1);
        for host in (0..2 * length).filter(|host| host % length != length - 1) {
            topology.pull((host, 1));
        }
        topology.cable(0, 3 * length - 1);
        let root = topology.nodes.last().unwrap().guid;
        (format!("{} ranks", length + 1), (topology, vec![root]))
    });
    type Addition = fn(&mut Topology, usize);
    let additions: [(&str, Addition); 4] = [
        ("a router on a spine", |topology, spine| {
            let router = topology.add(NodeKind::Router, 1, "router");
            topology.cable(spine, router);
        }),
        ("an aggregation node in a spine", |topology, spine| {
            let node = topology.add_host("Mellanox Technologies Aggregation Node");
            topology.cable(spine, node);
        }),
        ("a bare switch under a leaf", |topology, _| {
            let switch = topology.add_switch(8, "bare");
            topology.cable(33, switch);
        }),
        ("a host on two leaves", |topology, _| {
            let host = topology.add(NodeKind::Adapter, 2, "dual");
            topology.cable(33, host);
            topology.cable(34, host);
        }),
    ];
    let added = additions.map(|(name, add)| {
        let (mut topology, roots) = tree("fat-tree:32:8", 1);
        let spine = topology.nodes.len() - 1;
        add(&mut topology, spine);
        (name.to_owned(), (topology, roots))
    });
    let odd_roots = [("one root", 3..4), ("a stranger among the roots", 0..5)].map(|(name, taken)| {
        let (topology, mut roots) = tree("fat-tree:32:8", 1);
        roots.push(0x1234_5678_9ABC);
        (name.to_owned(), (topology, roots[taken].to_vec()))
    });
    let all = plain.into_iter().chain(emptied).chain(deep).chain(added).chain(odd_roots);
    assert_agreement(all.map(|(name, (topology, roots))| (name, topology, roots)));
}

#[test]
fn one_mistake_reads_as_one_cause_at_the_mistake() {
    let shapes = ["fat-tree:24:12", "fat-tree:32:8", "fat-tree:54:6", "fat-tree:128:8", "fat-tree:216:12"];
    let (mut wrong, mut noticed) = (Vec::new(), 0);
    for case in cases(&shapes, 25) {
        let fabric = case.topology.scan();
        for roots in [None, Some(case.roots.as_slice())] {
            let tree = fabric.check_fat_tree(roots).unwrap();
            let ends = tree.causes.iter().flat_map(|cause| cause.surplus().into_iter().chain(cause.gap())).flatten();
            let mut named = tree.findings.iter().map(|it| it.guid().unwrap()).chain(ends.map(|end| end.switch.guid()));
            let stories = tree.leading_findings().len() + tree.causes.len() + tree.other_findings().len();
            let must_show = roots.is_none() && (case.name.contains("CablePulled") || case.name.contains("Looped"));
            let is_right = named.all(|guid| case.touched.contains(&guid))
                && tree.findings.len() <= 5
                && (usize::from(must_show)..=1).contains(&stories);
            noticed += stories;
            wrong.extend((!is_right).then(|| format!("{} roots {}\n{}", case.name, roots.is_some(), story(&tree))));
        }
    }
    assert!(wrong.is_empty(), "{} wrong\n{}", wrong.len(), wrong.join("\n\n"));
    assert!(noticed > 100);
}
