//! Servers, boxes, and the names that descriptions give.

use ibnetdisc::NodeKind::{Adapter, Switch};
use ibnetdisc::fabric::Groups;

use crate::*;

/// Nodes with these descriptions and system image GUIDs. Their GUIDs count from 0.
fn fabric_of(kind: NodeKind, nodes: &[(&str, Option<u64>)]) -> Fabric {
    let mut builder = Builder::default();
    for (guid, &(description, system_guid)) in (0..).zip(nodes) {
        builder.node(guid, kind, Witness::Own, &NodeFacts { system_guid, ..described(description) }).unwrap();
    }
    builder.finish().unwrap()
}

/// Each group's name and GUIDs.
fn members<'a>(groups: &Groups<'a>) -> Vec<(Option<&'a str>, Vec<u64>)> {
    for (index, group) in groups.iter().enumerate() {
        assert!(group.nodes().iter().all(|&node| groups.of(node).unwrap().index() == index));
    }
    groups.iter().map(|group| (group.name(), group.nodes().iter().map(|node| node.guid()).collect())).collect()
}

#[test]
fn an_adapter_names_its_server() {
    for (description, server, adapter) in [
        ("luna-0001 mlx5_0", Some("luna-0001"), Some("mlx5_0")),
        (" store2   HCA-1 ", Some("store2"), Some("HCA-1")),
        ("MTX7", Some("MTX7"), None),
        ("MT4123 ConnectX6   Mellanox Technologies", None, None),
        ("MT25408", None, None),
        ("ConnectX-7 Mellanox Technologies", None, None),
        ("localhost.localdomain HCA-1", None, None),
        ("Mellanox Technologies Aggregation Node", None, None),
        ("", None, None),
    ] {
        let fabric = fabric_of(Adapter, &[(description, None)]);
        assert_eq!((fabric.start().server_name(), fabric.start().adapter_name()), (server, adapter), "{description}");
    }
}

#[test]
fn a_switch_names_its_box_and_its_place() {
    for (description, expected) in [
        ("MF0;leaf1:MQM8700/U1", (Some("leaf1"), None, Some(1))),
        ("MF0;core-A:MCS8500/L16/U2 ", (Some("core-A"), Some("L16"), Some(2))),
        ("MF0;old:IS5600/S03:MIS5600MDC/U1", (Some("old"), Some("S03"), Some(1))),
        ("MF0;row/3:SX6036", (Some("row/3"), None, None)),
        ("leaf0/U4", (Some("leaf0"), None, Some(4))),
        ("QLogic 12800 GUID=0x66a00e8 S201B", (Some("QLogic 12800 GUID=0x66a00e8"), Some("S201"), Some(2))),
        ("Quantum Mellanox Technologies", (None, None, None)),
        ("MF0;:MQM8700/U1", (None, None, None)),
    ] {
        let fabric = fabric_of(Switch, &[(description, None)]);
        let switch = fabric.start();
        assert_eq!((switch.switch_name(), switch.board(), switch.chip()), expected, "{description}");
    }
}

#[test]
fn a_server_is_the_adapters_with_one_name_or_system_guid() {
    let factory = "MT4123 ConnectX6 Mellanox Technologies";
    let adapters = [
        (factory, Some(7)),
        ("a mlx5_0", Some(0)),
        ("b mlx5_0", Some(0)),
        ("a mlx5_1", Some(7)),
        (factory, None),
        (factory, None),
        ("Mellanox Technologies Aggregation Node", Some(7)),
    ];
    let fabric = fabric_of(Adapter, &adapters);
    let expected = [(Some("a"), vec![0, 1, 3]), (Some("b"), vec![2]), (None, vec![4]), (None, vec![5])];
    assert_eq!(members(&fabric.servers()), expected);
    assert!(fabric.servers().of(fabric.node_by_guid(6).unwrap()).is_none() && fabric.boxes().is_empty());
}

#[test]
fn a_box_is_the_chips_with_one_system_guid_or_name() {
    let chips = [
        ("MF0;core:MCS8500/L01/U1", None),
        ("MF0;core:MCS8500/S01/U1", None),
        ("line", Some(5)),
        ("spine", Some(5)),
        ("MF0;switch:MQM8700/U1", None),
        ("MF0;switch:MQM8700/U1", None),
    ];
    let expected =
        [(Some("core"), vec![0, 1]), (None, vec![2, 3]), (Some("switch"), vec![4]), (Some("switch"), vec![5])];
    assert_eq!(members(&fabric_of(Switch, &chips).boxes()), expected);
}

#[test]
fn boxes_are_of_any_number_and_size() {
    let chips: Vec<_> = (0..900).map(|chip: u64| ("chip", Some(1 + chip.saturating_sub(298) / 2))).collect();
    let fabric = fabric_of(Switch, &chips);
    let sizes: Vec<_> = fabric.boxes().iter().map(|group| group.nodes().len()).collect();
    assert_eq!(sizes, [vec![300], vec![2; 300]].concat());
}
