//! Each planted fault is one finding, which names exactly the ports that changed.

use std::collections::BTreeSet;

use fastrand::Rng;
use ibnetdisc::check::differences::Differences;
use ibnetdisc::check::{Device, Severity};
use ibnetdisc::format::plan::Plan;
use ibnetdisc::{Fabric, NameMap, Speed};
use ibnetdisc_sim::{End, Topology, clusters, shapes};

use super::{kinds, plan_of, sentences, tree, unplug};

const SEEDS: u64 = 25;

fn sound_fabrics() -> [Topology; 5] {
    let shapes = [
        shapes::fat_tree(32, 8),
        shapes::fat_tree(96, 8),
        clusters::directors(2, 6, 2, 4),
        clusters::rails(2, 4, 4, 3, 2),
        shapes::torus(3, 2),
    ];
    shapes.map(|topology| topology.with_spare_ports(2).with_aggregation_nodes())
}

/// Chooses where to plant, away from the node that scans and its switch.
struct Planter {
    topology: Topology,
    random: Rng,
}

impl Planter {
    fn node(&mut self, fits: impl Fn(&Topology, usize) -> bool) -> usize {
        let home = self.topology.peer(self.topology.home()).unwrap().0;
        let fitting: Vec<_> =
            (1..self.topology.nodes.len()).filter(|&node| node != home && fits(&self.topology, node)).collect();
        self.random.choice(fitting).unwrap()
    }

    fn switch(&mut self) -> usize {
        self.node(|topology, node| topology.nodes[node].is_switch())
    }

    fn host(&mut self) -> usize {
        self.node(|topology, node| {
            !topology.nodes[node].is_switch() && !topology.nodes[node].description.ends_with(b"Node")
        })
    }

    fn host_port(&mut self) -> End {
        let host = self.host();
        self.topology.peer((host, 1)).unwrap()
    }

    fn trunk_port(&mut self) -> End {
        let switch = self.node(|it, node| {
            it.nodes[node].is_switch() && it.nodes[node].cables().any(|(_, far)| it.nodes[far.0].is_switch())
        });
        let nodes = &self.topology.nodes;
        let trunks: Vec<_> = nodes[switch].cables().filter(|(_, far)| nodes[far.0].is_switch()).collect();
        (switch, self.random.choice(trunks).unwrap().0)
    }

    fn free_port(&mut self) -> End {
        let switch = self.switch();
        (switch, self.topology.free_port(switch).unwrap())
    }

    fn shift(&mut self, from: End) {
        let to = self.free_port();
        let stays = self.topology.pull(from).unwrap();
        self.topology.plug(stays, to);
    }

    fn swap(&mut self, choose: fn(&mut Self) -> End) {
        let a = choose(self);
        let b = std::iter::repeat_with(|| choose(self))
            .take(20)
            .collect::<Vec<_>>()
            .into_iter()
            .find(|&b| b != a && self.topology.peer(b) != Some(a));
        self.topology.swap(a, b.unwrap());
    }
}

type Plant = fn(&mut Planter);

const CABLING_FAULTS: [(&str, Plant); 9] = [
    ("missing_cable", |it| {
        let end = it.trunk_port();
        it.topology.pull(end);
    }),
    ("moved_cable", |it| {
        let end = it.trunk_port();
        it.shift(end);
    }),
    ("moved_cable", |it| {
        let end = it.host_port();
        it.shift(end);
    }),
    ("swapped_cables", |it| it.swap(Planter::trunk_port)),
    ("swapped_cables", |it| it.swap(Planter::host_port)),
    ("missing_node", |it| {
        let host = it.host();
        unplug(&mut it.topology, host);
    }),
    ("missing_node", |it| {
        let switch = it.switch();
        unplug(&mut it.topology, switch);
    }),
    ("new_cable", |it| {
        let (a, b) = (it.switch(), it.switch());
        it.topology.cable(a, b);
    }),
    ("new_node", |it| {
        let (port, host) = (it.free_port(), it.topology.add_host("newcomer mlx5_0"));
        it.topology.plug(port, (host, 1));
    }),
];

type Ends = BTreeSet<(u64, u8)>;

/// The ends of the cables that only one of two fabrics has.
fn changed_ends(old: &Fabric, new: &Fabric, counts_aggregation_nodes: bool) -> Ends {
    let cables = |fabric: &Fabric| {
        let ends = fabric.cables().map(|(a, b)| [a, b]);
        let counted =
            ends.filter(|ends| counts_aggregation_nodes || !ends.iter().any(|end| end.node().is_aggregation_node()));
        counted.map(|ends| Ends::from(ends.map(|end| (end.node().guid(), end.number())))).collect::<BTreeSet<_>>()
    };
    cables(old).symmetric_difference(&cables(new)).flatten().copied().collect()
}

fn named_ends(differences: &Differences<'_>, old: &Fabric) -> Ends {
    let guid = |device: Device<'_>| match device {
        Device::Planned(name) => old.nodes().find(|node| node.description().text() == name).unwrap().guid(),
        _ => device.guid().unwrap(),
    };
    differences.findings[0].ports.iter().map(|at| (guid(at.device), at.port.unwrap_or(0))).collect()
}

fn for_each_planting(mut test: impl FnMut(&Fabric, &Plan, &dyn Fn() -> Planter)) {
    for sound in sound_fabrics() {
        let (old, plan) = (sound.scan(), Plan::read(plan_of(&sound).as_bytes()).unwrap());
        (0..SEEDS)
            .for_each(|seed| test(&old, &plan, &|| Planter { topology: sound.clone(), random: Rng::with_seed(seed) }));
    }
}

#[test]
fn a_sound_fabric_has_no_difference_even_with_new_lids() {
    for sound in sound_fabrics() {
        let (old, new) = (sound.scan(), sound.clone().with_lmc(2).scan());
        let plan = Plan::read(plan_of(&sound).as_bytes()).unwrap();
        for differences in [new.compare_with(&old), new.compare_with_plan(&plan, &NameMap::default()).unwrap()] {
            assert_eq!((sentences(&differences), differences.unchanged), (vec![], differences.expected));
        }
    }
}

#[test]
fn a_cabling_fault_is_one_finding_at_exactly_its_ports() {
    for_each_planting(|old, plan, planter| {
        for (kind, plant) in CABLING_FAULTS {
            let mut planter = planter();
            plant(&mut planter);
            let new = planter.topology.scan();
            for (differences, is_plan) in
                [(new.compare_with(old), false), (new.compare_with_plan(plan, &NameMap::default()).unwrap(), true)]
            {
                // A cable within one box is in no plan's way.
                if is_plan && kind == "new_cable" && differences.findings.is_empty() {
                    let boxes = new.boxes();
                    let homes = changed_ends(old, &new, true)
                        .into_iter()
                        .map(|(guid, _)| boxes.of(new.node_by_guid(guid).unwrap()).unwrap().index());
                    assert_eq!(homes.collect::<BTreeSet<_>>().len(), 1);
                    continue;
                }
                assert_eq!(kinds(&differences), [kind], "{:#?}", sentences(&differences));
                assert_eq!(
                    named_ends(&differences, old),
                    changed_ends(old, &new, !is_plan),
                    "{:#?}",
                    sentences(&differences)
                );
                assert_eq!(differences.findings[0].severity == Severity::Note, kind.starts_with("new"));
            }
        }
    });
}

#[test]
fn a_change_of_rate_is_one_finding_at_its_cable() {
    for_each_planting(|old, _, planter| {
        for (width, speed, choose) in [
            (1, Speed::Hdr, Planter::trunk_port as fn(&mut _) -> _),
            (4, Speed::Edr, Planter::host_port),
            (1, Speed::Ndr, Planter::host_port),
        ] {
            let mut planter = planter();
            let end = choose(&mut planter);
            planter.topology.degrade(end, width, speed);
            let ends = [end, planter.topology.peer(end).unwrap()]
                .map(|(node, port)| (planter.topology.nodes[node].guid, port));
            let new = planter.topology.scan();
            for (differences, kind) in [(new.compare_with(old), "slower_link"), (old.compare_with(&new), "faster_link")]
            {
                assert_eq!((kinds(&differences), named_ends(&differences, old)), (vec![kind], Ends::from(ends)));
            }
        }
    });
}

#[test]
fn another_guid_or_name_is_one_finding_at_its_node() {
    for_each_planting(|old, plan, planter| {
        for choose in [Planter::host, Planter::switch] {
            for (is_replaced, is_renamed) in [(true, false), (false, true), (true, true)] {
                let mut planter = planter();
                let node = choose(&mut planter);
                let node = &mut planter.topology.nodes[node];
                node.guid += u64::from(is_replaced) << 24;
                if is_renamed {
                    node.description = b"stranger".into();
                }
                let (guid, new) = (node.guid, planter.topology.scan());
                let differences = new.compare_with(old);
                assert_eq!(kinds(&differences), [if is_replaced { "replaced_node" } else { "renamed_node" }]);
                assert_eq!(differences.findings[0].ports[0].device.guid(), Some(guid));
                let differences = new.compare_with_plan(plan, &NameMap::default()).unwrap();
                assert_eq!(kinds(&differences), ["misnamed_node"][..usize::from(is_renamed)]);
            }
        }
    });
}

fn told(old: &Topology, change: impl FnOnce(&mut Topology)) -> Vec<String> {
    let mut new = old.clone();
    change(&mut new);
    sentences(&new.scan().compare_with(&old.scan()))
}

#[test]
fn a_server_a_board_or_a_leaf_with_its_hosts_goes_as_one() {
    let rails = clusters::rails(1, 3, 4, 2, 1);
    assert_eq!(told(&rails, |it| (4..8).for_each(|adapter| unplug(it, adapter))).len(), 1);
    assert!(
        told(&rails, |it| (4..8).for_each(|adapter| unplug(it, adapter)))[0]
            .starts_with("4 adapters of the server \"gpu0001\" are gone")
    );
    assert_eq!(told(&rails, |it| (4..8).for_each(|adapter| it.nodes[adapter].guid += 1 << 24)).len(), 1);
    // They share servers, but two leaves are two faults.
    assert_eq!(
        told(&rails, |it| ["leaf00-1", "leaf00-2"].into_iter().for_each(|leaf| unplug(it, rails.named(leaf)))).len(),
        2
    );

    let directors = clusters::directors(2, 6, 2, 1);
    let chips = ["U1", "U2"].map(|chip| directors.named(&format!("MF0;director1:MCS8500/L02/{chip}")));
    assert_eq!(told(&directors, |it| chips.into_iter().for_each(|chip| unplug(it, chip))).len(), 1);
}

#[test]
fn moves_are_told_from_the_end_that_stayed() {
    let (tree, leaf) = (tree(), tree().named("leaf1"));
    assert_eq!(
        told(&tree, |it| it.swap((leaf, 1), (leaf, 2))),
        [
            "the cables in \"leaf1\" port 1 and port 2 are swapped: \"node00004 mlx5_0\" port 1 was in the first, and \"node00005 mlx5_0\" port 1 in the second"
        ]
    );
    let rotated = told(&tree, |it| [2, 3].into_iter().for_each(|port| it.swap((leaf, 1), (leaf, port))));
    assert!(matches!(&rotated[..], [only] if only.starts_with("3 cables have traded ports")), "{rotated:?}");

    // One host takes the port of another, which has moved on.
    let mut shifted = told(&tree, |it| {
        it.plug((7, 1), (leaf, 9));
        it.plug((6, 1), (leaf, 4));
    });
    shifted.sort();
    assert_eq!(
        shifted,
        [
            "the cable from \"node00006 mlx5_0\" port 1 is in \"leaf1\" port 4, but was in port 3",
            "the cable from \"node00007 mlx5_0\" port 1 is in \"leaf1\" port 9, but was in port 4"
        ]
    );
    let both_ends = told(&tree, |it| {
        let (spine, _) = it.pull((leaf, 5)).unwrap();
        it.plug((leaf, 9), (spine, 10));
    });
    assert!(matches!(&both_ends[..], [only] if only.contains("port 9") && only.contains("port 5")), "{both_ends:?}");
}

#[test]
fn a_replaced_server_does_not_hide_its_swapped_cables() {
    let rails = clusters::rails(1, 3, 4, 2, 1);
    let mut new = rails.clone();
    (4..8).for_each(|adapter| new.nodes[adapter].guid += 1 << 24);
    new.swap((5, 1), (6, 1));
    assert_eq!(kinds(&new.scan().compare_with(&rails.scan())), ["swapped_cables", "replaced_node"]);
}

/// However much is wrong at once, no changed cable goes untold and no other is named.
#[test]
fn many_faults_name_every_changed_port() {
    for_each_planting(|old, _, planter| {
        let mut planter = planter();
        for _ in 0..12 {
            let ends = [planter.trunk_port(), planter.trunk_port()];
            if ends[0] != ends[1] && planter.topology.peer(ends[0]) != Some(ends[1]) {
                match planter.random.u8(..4) {
                    0 => planter.topology.plug(ends[0], ends[1]),
                    _ => planter.topology.swap(ends[0], ends[1]),
                }
            }
        }
        let new = planter.topology.scan();
        let differences = new.compare_with(old);
        let named = differences.findings.iter().flat_map(|finding| &finding.ports);
        let named: Ends = named.map(|at| (at.device.guid().unwrap(), at.port.unwrap())).collect();
        assert_eq!(named, changed_ends(old, &new, true));
    });
}
