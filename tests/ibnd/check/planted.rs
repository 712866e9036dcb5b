//! Each kind of fault, planted in trees, director fabrics and rail clusters: its ports are named, and little else.
//!
//! `IBND_TEST_ROUNDS` repeats each case with that many seeds.

use ibnetdisc::check::Location;
use ibnetdisc::check::health::HealthFault;
use ibnetdisc::wording::Describe;
use ibnetdisc::{Fabric, ScanOptions};
use ibnetdisc_sim::clusters::LinkState;
use ibnetdisc_sim::{End, Faults, Topology, Wire, shapes};

use super::plant::{Expected, Fault, IN_ANY_TREE, ON_RAILS, plant};
use super::{kinds, story};

/// What is wrong with the findings, if anything.
pub fn judge(topology: &Topology, expected: &Expected) -> Option<String> {
    let fabric = topology.scan();
    let health = fabric.check_health();
    let is_at = |at: &Location<'_>, (node, port): End| {
        (at.device.guid(), at.port) == (Some(topology.nodes[node].guid), Some(port))
    };
    let is_named = health.findings.iter().any(|finding| {
        finding.fault.kind() == expected.kind
            && (finding.severity.is_fault() || !expected.is_fault)
            && expected.ports.iter().all(|&end| finding.ports.iter().any(|at| is_at(at, end)))
    });
    assert!(health.findings.iter().all(|finding| HealthFault::kinds().any(|kind| kind == finding.fault.kind())));
    let faults = health.findings.iter().filter(|finding| finding.severity.is_fault()).count();
    let ports: Vec<_> = expected
        .ports
        .iter()
        .map(|&(node, port)| (String::from_utf8_lossy(&topology.nodes[node].description), port))
        .collect();
    (!is_named || faults > 2).then(|| format!("expected {} at {ports:?}, but:\n{}", expected.kind, story(&health)))
}

fn assert_found(shapes: &[&str], faults: &[Fault]) {
    let rounds = std::env::var("IBND_TEST_ROUNDS").map_or(5, |rounds| rounds.parse().unwrap());
    let (mut wrong, mut unplanted) = (Vec::new(), faults.to_vec());
    for shape in shapes {
        let sound = shapes::parse(shape).unwrap().with_spare_ports(1);
        assert_eq!(kinds(&sound), [""; 0], "{shape}");
        for (&fault, seed) in faults.iter().flat_map(|fault| (0..rounds).map(move |seed| (fault, seed))) {
            let mut topology = sound.clone();
            let Some(expected) = plant(&mut topology, fault, &mut fastrand::Rng::with_seed(seed)) else { continue };
            unplanted.retain(|&other| other != fault);
            wrong.extend(judge(&topology, &expected).map(|why| format!("{shape} {fault:?} seed {seed}: {why}")));
        }
    }
    assert!(wrong.is_empty(), "{} wrong\n{}", wrong.len(), wrong.join("\n"));
    assert!(
        unplanted.iter().all(|fault| [Fault::UpperLinkPulled, Fault::HostAboveLeaves].contains(fault)),
        "{unplanted:?}"
    );
}

#[test]
fn in_trees() {
    let shapes = [
        "fat-tree:16:8",
        "fat-tree:32:8,sharp",
        "fat-tree:48:12,random-guids",
        "fat-tree:54:6",
        "fat-tree:128:8,random-guids",
    ];
    assert_found(&shapes, &IN_ANY_TREE);
}

#[test]
fn in_director_fabrics() {
    assert_found(
        &["directors:2:8:2:4", "directors:4:12:1:4,sharp", "directors:1:10:4:3", "directors:3:48:3:2"],
        &IN_ANY_TREE,
    );
}

#[test]
fn in_rail_clusters() {
    let shapes = ["rails:3:6:4:3:2,sharp", "rails:2:8:8:4:1,random-guids", "rails:4:5:3:2:2"];
    assert_found(&shapes, &[&IN_ANY_TREE[..], &ON_RAILS].concat());
}

fn unplug(topology: &mut Topology, name: &str) {
    let switch = topology.named(name);
    for port in 1..=topology.nodes[switch].port_count() {
        topology.pull((switch, port));
    }
}

#[test]
fn a_dead_switch_is_one_finding() {
    let cases = [
        ("fat-tree:128:8", "spine3-1"),
        ("fat-tree:128:8", "core2-1"),
        ("directors:2:12:2:4", "MF0;director1:MCS8500/L01/U2"),
        ("directors:3:12:2:4", "MF0;director1:MCS8500/S03/U1"),
        ("directors:1:100:4:1", "MF0;director0:MCS8500/L04/U1"),
    ];
    for (shape, name) in cases {
        let mut topology = shapes::parse(shape).unwrap();
        unplug(&mut topology, name);
        assert_eq!(kinds(&topology), ["warning absent_switch"], "{name}");
    }
    let mut two_levels = shapes::fat_tree(32, 8);
    unplug(&mut two_levels, "spine2");
    assert_eq!(kinds(&two_levels), ["note absent_switch"]);
}

#[test]
fn a_cable_between_two_line_boards_of_a_director_is_stray() {
    let mut topology = shapes::parse("directors:2:8:2:4").unwrap().with_spare_ports(1);
    let [a, b] = ["L01/U1", "L02/U2"].map(|board| topology.named(&format!("MF0;director1:MCS8500/{board}")));
    let (a, b) = topology.cable(a, b);
    assert_eq!(judge(&topology, &Expected { kind: "stray_cable", ports: vec![a, b], is_fault: true }), None);
}

#[test]
fn a_dead_leaf_of_a_rail_is_one_finding_with_the_ports_that_it_hung_on() {
    let mut topology = shapes::parse("rails:3:6:4:3:2").unwrap();
    let spine = topology.named("spine02");
    unplug(&mut topology, "leaf01-2");
    let expected = Expected { kind: "missing_adapter", ports: vec![(spine, 13), (spine, 14)], is_fault: true };
    assert_eq!((judge(&topology, &expected), kinds(&topology).len()), (None, 1));
}

#[test]
fn a_leaf_that_has_lost_most_of_its_spines_is_still_held_to_its_siblings() {
    let mut topology = shapes::fat_tree(72, 12);
    let leaf = topology.named("leaf3");
    let ports: Vec<_> = (8..=12).flat_map(|port| [(leaf, port), topology.pull((leaf, port)).unwrap()]).collect();
    assert_eq!(judge(&topology, &Expected { kind: "missing_cable", ports, is_fault: true }), None);
}

#[test]
fn a_fault_on_all_links_of_a_switch_or_of_the_fabric_is_one_finding() {
    let sound = shapes::fat_tree(32, 8);
    let leaf = sound.named("leaf2");
    let (mut slow, mut waiting, mut unmanaged) = (sound.clone(), sound.clone(), sound.clone());
    for port in 1..=8 {
        slow.degrade((leaf, port), 4, ibnetdisc::Speed::Edr);
        waiting.set_state((leaf, port), LinkState::Initialize);
        (32..40).for_each(|leaf| unmanaged.set_state((leaf, port), LinkState::Initialize));
    }
    waiting.nodes[leaf].ports[0].lid = 0;
    assert_eq!(
        [&slow, &waiting, &unmanaged].map(kinds),
        [["warning slow_link"], ["error inactive_link"], ["error no_subnet_manager"]]
    );
}

#[test]
fn a_duplicate_lid_names_both_ports() {
    let mut topology = shapes::fat_tree(16, 8);
    topology.nodes[9].ports[1].lid = topology.nodes[3].ports[1].lid;
    let expected = Expected { kind: "duplicate_lid", ports: vec![(3, 1), (9, 1)], is_fault: true };
    assert_eq!(judge(&topology, &expected), None);
}

#[test]
fn what_the_scan_could_not_read_is_not_also_missing() {
    let topology = shapes::parse("rails:3:6:4:3:2").unwrap();
    for name in ["gpu0007 mlx5_2", "leaf01-2", "spine01"] {
        let mut faults = Faults::default();
        faults.mute(topology.named(name));
        let mut wire = Wire::with_faults(topology.clone(), faults, 1);
        let fabric = Fabric::scan_with(&mut wire, &ScanOptions::default(), |_| {}).unwrap();
        let health = fabric.check_health();
        let kinds: Vec<_> = health.findings.iter().map(|finding| finding.fault.kind()).collect();
        assert_eq!(kinds, ["no_answer"], "{name}: {}", story(&health));
    }
}

#[test]
fn an_adapter_that_leaves_the_one_leaf_of_its_server_is_found() {
    let mut topology = shapes::parse("directors:2:8:2:8").unwrap().with_spare_ports(1);
    for adapter in 0..64 {
        topology.nodes[adapter].description = format!("gpu{} mlx5_{}", adapter / 4, adapter % 4).into();
    }
    assert_eq!(kinds(&topology), [""; 0]);
    let home = topology.pull((13, 1)).unwrap();
    assert_eq!(judge(&topology, &Expected { kind: "missing_adapter", ports: vec![home], is_fault: true }), None);
    let (adapter, stray) = topology.cable(13, topology.named("leaf005"));
    assert_eq!(
        judge(&topology, &Expected { kind: "wrong_rail", ports: vec![adapter, stray, home], is_fault: true }),
        None
    );
}
