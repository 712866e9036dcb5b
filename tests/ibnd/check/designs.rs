//! Fabrics that are irregular on purpose get no warning.

use ibnetdisc::Speed;
use ibnetdisc_sim::{Topology, shapes};

use super::{kinds, story};

fn assert_well(topology: &Topology) {
    let fabric = topology.scan();
    let health = fabric.check_health();
    assert!(health.is_well(), "{}", story(&health));
}

/// Leaves of four hosts, each with the given number of cables to each spine.
fn two_levels(uplinks: &[&[usize]]) -> Topology {
    let mut topology = Topology::default();
    let hosts: Vec<_> = (0..4 * uplinks.len()).map(|host| topology.add_host(format!("node{host} mlx5_0"))).collect();
    let spines: Vec<_> = (0..uplinks[0].len()).map(|spine| topology.add_switch(64, format!("spine{spine}"))).collect();
    for (number, (counts, hosts)) in uplinks.iter().zip(hosts.chunks(4)).enumerate() {
        let leaf = topology.add_switch(36, format!("leaf{number}"));
        let above = spines.iter().zip(*counts).flat_map(|(spine, &count)| std::iter::repeat_n(spine, count));
        for &far in hosts.iter().chain(above) {
            topology.cable(leaf, far);
        }
    }
    topology
}

#[test]
fn shapes_that_are_no_trees_get_no_advice() {
    for shape in ["torus:3:1", "torus:6:2", "dragonfly:9:4:2", "chains:3:20:1", "trunks:13:3:2:2"] {
        let topology = shapes::parse(shape).unwrap();
        assert_eq!((kinds(&topology), topology.scan().ranks().is_tree()), (vec![], false), "{shape}");
    }
}

#[test]
fn tangles_are_judged_without_a_panic() {
    let findings = (0..300).map(|seed| {
        let fabric = shapes::random(seed, 2 + seed as usize % 25).scan();
        let tree = fabric.check_fat_tree(None).unwrap();
        assert!(tree.causes.iter().all(|cause| !cause.describe(&Default::default()).is_empty()));
        story(&fabric.check_health()).lines().count()
    });
    assert!(findings.sum::<usize>() > 300);
}

#[test]
fn uplinks_in_proportion_or_in_rotation_are_a_design() {
    let designs: [&[&[usize]]; 7] = [
        &[&[2, 2], &[2, 2], &[2, 2], &[4, 4]],
        &[&[4, 4], &[4, 4], &[4, 4], &[2, 2]],
        &[&[4, 4], &[4, 4], &[4, 4], &[4, 4], &[3, 3], &[3, 3], &[3, 3]],
        &[&[3, 3, 2], &[3, 2, 3], &[2, 3, 3], &[3, 3, 2], &[3, 2, 3], &[2, 3, 3]],
        &[&[2, 2, 3], &[2, 3, 2], &[3, 2, 2], &[2, 2, 3], &[2, 3, 2], &[3, 2, 2]],
        &[&[0, 1, 1, 1, 1], &[1, 0, 1, 1, 1], &[1, 1, 0, 1, 1], &[1, 1, 1, 0, 1], &[1, 1, 1, 1, 0]],
        &[&[2, 2], &[2, 2], &[2, 2], &[3, 1]],
    ];
    designs.into_iter().for_each(|design| assert_well(&two_levels(design)));
}

#[test]
fn a_shortfall_is_found_among_rotated_uplinks_and_however_many_share_it() {
    let rotated = two_levels(&[&[2, 2, 3], &[2, 3, 2], &[3, 2, 2], &[2, 2, 3], &[2, 3, 2], &[2, 2, 2]]);
    assert_eq!(kinds(&rotated), ["warning missing_cable"]);
    let shared = two_levels(&[&[2, 2], &[2, 2], &[2, 2], &[2, 2], &[2, 1], &[2, 1], &[2, 1]]);
    assert_eq!(kinds(&shared), ["warning missing_cable"; 3]);
    for halved in
        [two_levels(&[&[1, 1], &[1, 1], &[1, 0]]), two_levels(&[&[1, 1], &[1, 0]]), two_levels(&[&[2], &[2], &[1]])]
    {
        assert_eq!(kinds(&halved), ["warning missing_cable"]);
    }
}

#[test]
fn a_long_cascade_does_not_move_the_roots() {
    let mut topology = shapes::parse("directors:2:8:2:4").unwrap().with_spare_ports(1);
    let mut above = topology.named("leaf003");
    for depth in 0..2 {
        let switch = topology.add_switch(8, format!("cascade{depth}"));
        topology.cable(above, switch);
        above = switch;
        for host in 0..4 {
            let host = topology.add_host(format!("far{depth}{host} mlx5_0"));
            topology.cable(switch, host);
        }
    }
    assert_well(&topology);
    assert!(topology.scan().ranks().roots().all(|root| root.board().is_some_and(|board| board.starts_with('S'))));
}

#[test]
fn a_cascaded_switch_that_is_named_like_the_spines_is_no_root() {
    let mut topology = two_levels(&[&[2, 2][..]; 4]);
    let cascaded = topology.add_switch(8, "spine9");
    topology.cable(topology.named("leaf1"), cascaded);
    assert_eq!(kinds(&topology), ["note unusual_uplinks"]);
}

#[test]
fn a_small_switch_between_two_leaves_and_a_cascade_is_no_root() {
    let mut topology = two_levels(&[&[6, 6][..]; 3]);
    let [bridge, far] = ["bridge", "old"].map(|name| topology.add_switch(8, name));
    for other in [topology.named("leaf0"), topology.named("leaf1"), far] {
        topology.cable(bridge, other);
    }
    for host in 0..4 {
        let host = topology.add_host(format!("old{host} mlx4_0"));
        topology.cable(far, host);
    }
    assert_well(&topology);
    assert_eq!(topology.scan().ranks().roots().count(), 2);
}

#[test]
fn a_spine_with_as_many_hosts_as_a_leaf_is_a_root() {
    let mut topology = two_levels(&[&[2, 2], &[2, 2], &[2, 2], &[2, 1]]);
    for host in 0..4 {
        let host = topology.add_host(format!("store{host} mlx5_0"));
        topology.cable(topology.named("spine0"), host);
    }
    assert_eq!(kinds(&topology), ["warning missing_cable", "note host_above_leaves"]);
}

#[test]
fn islands_that_are_joined_at_the_top_are_checked_each_on_its_own() {
    let mut topology = two_levels(&[&[1, 1, 1, 0, 0, 0][..], &[0, 0, 0, 1, 1, 1]].repeat(4));
    for spine in 0..3 {
        topology.cable(topology.named(&format!("spine{spine}")), topology.named(&format!("spine{}", spine + 3)));
    }
    assert_eq!(kinds(&topology), [""; 0]);
    topology.pull((topology.named("leaf3"), 6));
    assert_eq!(kinds(&topology), ["warning missing_cable"]);
}

#[test]
fn an_adapter_that_can_go_no_faster_is_a_note() {
    let mut topology = shapes::fat_tree(32, 8);
    topology.set_speed((5, 1), Speed::Edr);
    assert_eq!(kinds(&topology), ["note slow_link"]);
}

#[test]
fn servers_of_a_smaller_build_are_one_note() {
    let mut topology = shapes::parse("rails:4:6:4:2:2").unwrap();
    for server in 18..24 {
        topology.pull((4 * server + 2, 1));
        topology.pull((4 * server + 3, 1));
    }
    assert_eq!(kinds(&topology), ["note missing_adapter"]);
}
