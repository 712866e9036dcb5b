//! Text names nodes and ports in any order, more than once, and not always truly.

use ibnetdisc::NodeKind::{Adapter, Switch};
use ibnetdisc::fabric::BuildError;
use ibnetdisc::fabric::Witness::{Own, Peer};
use ibnetdisc::{Completeness, IfExists, MAX_NODES, MAX_PORTS, Node, Port};
use ibnetdisc_sim::shapes;

use crate::*;

fn with_lid(lid: u16) -> PortFacts {
    PortFacts { lid: Some(lid), ..PortFacts::default() }
}

fn with_ports(count: u8) -> NodeFacts {
    NodeFacts { port_count: Some(count), ..NodeFacts::default() }
}

/// Mentions all that a text could say of `port`.
fn mention(builder: &mut Builder, port: Port<'_>, witness: Witness, states_count: bool) -> PortId {
    let node = port.node();
    let facts = NodeFacts {
        description: Some(*node.description()),
        port_count: node.known_port_count().filter(|_| states_count),
        ..NodeFacts::default()
    };
    let id = builder.node(node.guid(), node.kind(), witness, &facts).unwrap();
    let facts = PortFacts {
        guid: port.known_guid(),
        lid: port.known_lid(),
        lmc: port.known_lmc(),
        width: port.width(),
        speed: port.speed(),
        ..PortFacts::default()
    };
    builder.port(id, port.number(), witness, &facts).unwrap()
}

fn cabled_ports(fabric: &Fabric) -> Vec<String> {
    let ends = fabric.nodes().flat_map(Node::cables);
    let mut lines: Vec<_> = ends
        .map(|(near, far)| format!("{near:?} {} {:?} {:?} {far:?}", near.guid(), near.lids(), near.link()))
        .collect();
    lines.sort();
    lines
}

#[test]
fn order_and_repetition_change_nothing() {
    for seed in 0..50 {
        let scanned = shapes::random(seed, 12).scan();
        let mut random = fastrand::Rng::with_seed(seed);
        let ends: Vec<_> = scanned.nodes().flat_map(Node::cables).collect();
        let mut lines = [&ends[..], &ends[..ends.len() / 2]].concat();
        random.shuffle(&mut lines);

        let mut builder = Builder::default();
        for (near, far) in lines {
            let near = mention(&mut builder, near, Own, random.bool());
            let far = mention(&mut builder, far, Peer, random.bool());
            builder.cable(near, far).unwrap();
        }
        let built = builder.finish().unwrap();
        assert_eq!(cabled_ports(&built), cabled_ports(&scanned), "seed {seed}");
        assert_eq!((built.completeness(), problems(&built)), (Completeness::Complete, vec![]), "seed {seed}");
        for node in built.nodes() {
            let count = scanned.node_by_guid(node.guid()).unwrap().port_count();
            assert!(node.known_port_count().is_none_or(|known| known == count) && node.port_count() <= count);
        }
    }
}

#[test]
fn a_neighbour_only_fills_in_what_is_unknown() {
    let mut builder = Builder::default();
    let hearsay = NodeFacts { device_id: Some(7), port_count: Some(1), ..described("old") };
    let node = builder.node(1, Adapter, Peer, &hearsay).unwrap();
    let port = builder.port(node, 2, Peer, &PortFacts { guid: Some(3), ..with_lid(60) }).unwrap();
    builder.node(1, Adapter, Own, &described("new")).unwrap();
    builder.port(node, 2, Own, &with_lid(78)).unwrap();

    let fabric = builder.finish().unwrap();
    let (node, port) = (fabric.node(node), fabric.port(port));
    assert_eq!((&*node.description().text(), node.device_id(), node.known_port_count()), ("new", Some(7), None));
    assert_eq!((port.known_lid(), port.known_guid()), (Some(78), Some(3)));
}

#[test]
fn contradictions_are_refused() {
    let mut builder = Builder::default();
    let switch = builder.node(1, Switch, Own, &NodeFacts { port_count: Some(8), ..described("a") }).unwrap();
    let port = builder.port(switch, 1, Own, &with_lid(5)).unwrap();
    let adapter = bare_node(&mut builder, 2, Adapter);
    bare_port(&mut builder, adapter, 2);
    let port0 = bare_port(&mut builder, switch, 0);

    let refusals = [
        builder.node(1, Adapter, Peer, &NodeFacts::default()).err(),
        builder.node(1, Switch, Own, &described("b")).err(),
        builder.node(2, Adapter, Own, &with_ports(1)).err(),
        builder.port(switch, 9, Peer, &PortFacts::default()).err(),
        builder.port(switch, 2, Own, &with_lid(6)).err(),
        builder.port(switch, 2, Own, &PortFacts { lmc: Some(8), ..PortFacts::default() }).err(),
        builder.port(adapter, 0, Own, &PortFacts::default()).err(),
        builder.cable(port, port0).err(),
        Builder::default().finish().err(),
    ];
    let expected = [
        BuildError::NodeDiffers { guid: 1, fact: "type" },
        BuildError::NodeDiffers { guid: 1, fact: "description" },
        BuildError::NoSuchPort { guid: 2, port: 2, count: 1 },
        BuildError::NoSuchPort { guid: 1, port: 9, count: 8 },
        BuildError::PortDiffers { guid: 1, port: 0, fact: "LID" },
        BuildError::Lmc(8),
        BuildError::NoPort0 { guid: 2 },
        BuildError::CableAtPort0 { guid: 1 },
        BuildError::Empty,
    ];
    assert_eq!(refusals, expected.map(Some));
}

#[test]
fn the_limits_are_kept() {
    for (ports, most) in [(1, MAX_NODES), (255, MAX_PORTS / 256)] {
        let mut builder = Builder::default();
        let mut outcomes = (0..).map(|guid| builder.node(guid, Adapter, Own, &with_ports(ports)).err());
        assert!(outcomes.by_ref().take(most).all(|outcome| outcome.is_none()));
        assert_eq!(outcomes.next().unwrap(), Some(BuildError::TooLarge));
    }
}

#[test]
fn what_a_text_leaves_open_makes_it_partial() {
    let mut builder = Builder::default();
    let [near, far] = [1, 2].map(|guid| bare_node(&mut builder, guid, Switch));
    let absent = builder.node(3, Adapter, Peer, &NodeFacts::default()).unwrap();
    for (from, to) in [((near, 1), (far, 7)), ((near, 2), (absent, 1)), ((near, 2), (far, 8)), ((near, 3), (near, 3))] {
        let [from, to] = [from, to].map(|(node, number)| bare_port(&mut builder, node, number));
        builder.cable(from, to).unwrap();
    }
    let active = PortFacts { state: Some(ibnetdisc::fabric::PortState::Active), ..PortFacts::default() };
    builder.port(near, 4, Own, &active).unwrap();

    let fabric = builder.finish().unwrap();
    assert_eq!((fabric.completeness(), fabric.cables().count()), (Completeness::Partial, 3));
    let expected = [
        (ProblemKind::DuplicateNodeGuid, 1, Some(2)),
        (ProblemKind::MissingRecord, 3, None),
        (ProblemKind::OneSidedCable, 2, Some(7)),
        (ProblemKind::LooseEnd, 1, Some(4)),
    ];
    assert_eq!(problems(&fabric), expected);
}

#[test]
fn two_adapters_behind_one_stand_in_are_a_problem() {
    let mut builder = Builder::default();
    for name in ["a", "b", "c"] {
        builder.node(9, Adapter, Own, &NodeFacts { guid_is_stand_in: true, ..described(name) }).unwrap();
    }
    assert_eq!(problems(&builder.finish().unwrap()), [(ProblemKind::DuplicateNodeGuid, 9, None)]);
}

/// The kinds of problem among adapter ports, each given as its node's GUID, its own and its LID.
fn duplicates(ports: &[(u64, Option<u64>, u16)]) -> Vec<ProblemKind> {
    let mut builder = Builder::default();
    for (number, &(node, guid, lid)) in (1..).zip(ports) {
        let node = bare_node(&mut builder, node, Adapter);
        builder.port(node, number, Own, &PortFacts { guid, ..with_lid(lid) }).unwrap();
    }
    builder.finish().unwrap().problems().iter().map(|problem| problem.kind).collect()
}

#[test]
fn planes_and_what_is_no_address_are_no_duplicates() {
    assert_eq!(duplicates(&[(1, Some(10), 5); 4]), [], "four planes");
    assert_eq!(duplicates(&[(1, None, 0), (2, None, 0), (3, None, 65535), (4, None, 65535)]), []);
    assert_eq!(duplicates(&[(1, Some(10), 5), (1, Some(11), 5)]), [ProblemKind::DuplicateLid]);
    assert_eq!(duplicates(&[(1, Some(10), 5), (2, Some(10), 6)]), [ProblemKind::DuplicatePortGuid]);
}

#[test]
fn a_fabric_from_text_is_not_saved() {
    let mut builder = Builder::default();
    bare_node(&mut builder, 1, Switch);
    let fabric = builder.finish().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let refusal = fabric.save(folder.path().join("cache"), IfExists::Replace).unwrap_err().to_string();
    assert!(refusal.contains("keep the text file"), "{refusal}");
    let mut bytes = Vec::new();
    assert!(fabric.write_to(&mut bytes).is_err() && bytes.is_empty());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
