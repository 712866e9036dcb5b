//! The whole fabric as JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::Result;
use ibnetdisc::fabric::{Group, PhysicalState, PortState};
use ibnetdisc::{Grouping, Node, Port, Speed};
use serde::Serialize;

use super::type_name;
use crate::report::Report;
use crate::report::json::{Each, End, Guid, Named};

/// The chassis by number, each with its nodes. A switch with only its aggregation node is no chassis.
fn chassis(report: &Report<'_>, grouping: &Grouping) -> Vec<ChassisEntry> {
    let mut chassis = BTreeMap::<_, Vec<_>>::new();
    for node in report.fabric.nodes().filter(|node| !node.is_aggregation_node()) {
        if let Some(entry) = grouping.chassis_of(node).filter(|entry| entry.number != 0) {
            chassis.entry((entry.number, entry.guid)).or_default().push(node);
        }
    }
    chassis.retain(|_, nodes| nodes.len() > 1 || grouping.placement(nodes[0]).role.is_some());
    let entries = chassis.into_iter();
    entries.map(|((number, guid), nodes)| ChassisEntry { number, guid: Guid(guid), members: guids(&nodes) }).collect()
}

fn guids(nodes: &[Node<'_>]) -> Vec<Guid> {
    nodes.iter().map(|node| Guid(node.guid())).collect()
}

#[derive(Serialize)]
struct Document<'a, N> {
    start: Option<Guid>,
    chassis: Vec<ChassisEntry>,
    boxes: Vec<GroupEntry<'a>>,
    servers: Vec<GroupEntry<'a>>,
    nodes: N,
}

#[derive(Serialize)]
struct GroupEntry<'a> {
    name: Option<&'a str>,
    members: Vec<Guid>,
}

impl<'a> From<&Group<'a>> for GroupEntry<'a> {
    fn from(group: &Group<'a>) -> Self {
        Self { name: group.name(), members: guids(group.nodes()) }
    }
}

#[derive(Serialize)]
struct ChassisEntry {
    number: u8,
    guid: Guid,
    members: Vec<Guid>,
}

#[derive(Serialize)]
struct NodeEntry<'a, P> {
    #[serde(flatten)]
    node: Named<'a>,
    r#type: &'static str,
    description: Cow<'a, str>,
    system_guid: Option<Guid>,
    vendor_id: Option<u32>,
    device_id: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    board: Option<Board>,
    port_count: Option<u8>,
    ports: P,
}

#[derive(Serialize)]
struct Board {
    role: &'static str,
    slot: u8,
    chip: u8,
}

#[derive(Serialize)]
struct PortEntry<W, S> {
    number: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    panel_number: Option<u8>,
    guid: Option<Guid>,
    lid: Option<u16>,
    lmc: Option<u8>,
    state: Option<&'static str>,
    physical_state: Option<&'static str>,
    width: Option<u8>,
    speed: Option<&'static str>,
    enabled_widths: Option<W>,
    enabled_speeds: Option<S>,
    peer: Option<End>,
}

pub fn print(report: &Report<'_>) -> Result<()> {
    let fabric = report.fabric;
    let grouping = &fabric.chassis()?;
    let nodes = fabric.nodes().map(|node| {
        let placement = grouping.placement(node);
        NodeEntry {
            node: report.named(Some(node)),
            r#type: type_name(node),
            description: node.description().text(),
            system_guid: node.system_guid().map(Guid),
            vendor_id: node.vendor_id(),
            device_id: node.device_id(),
            board: placement.role.map(|role| Board { role: role.name(), slot: placement.slot, chip: placement.chip }),
            port_count: node.known_port_count(),
            ports: Each(node.ports().map(|port| port_entry(port, grouping))),
        }
    });
    report.print_json(Document {
        start: fabric.known_start().map(|start| Guid(start.guid())),
        chassis: chassis(report, grouping),
        boxes: fabric.boxes().iter().filter(|chips| chips.nodes().len() > 1).map(GroupEntry::from).collect(),
        servers: fabric.servers().iter().map(GroupEntry::from).collect(),
        nodes: Each(nodes),
    })
}

fn port_entry(port: Port<'_>, grouping: &Grouping) -> impl Serialize + use<> {
    // A switch's port 0 has no link.
    let external = Some(port).filter(|port| port.number() != 0);
    let enabled = external.and_then(Port::enabled_rates);
    PortEntry {
        number: port.number(),
        panel_number: Some(grouping.panel_number(port)).filter(|&number| number != 0),
        guid: port.known_guid().map(Guid),
        lid: port.known_lid(),
        lmc: port.known_lmc(),
        state: port.state().map(PortState::name),
        physical_state: port.physical_state().map(PhysicalState::name),
        width: external.and_then(Port::width),
        speed: external.and_then(Port::speed).map(Speed::name),
        enabled_widths: enabled.map(|rates| Each(rates.widths())),
        enabled_speeds: enabled.map(|rates| Each(rates.speeds().map(Speed::name))),
        peer: port.peer().map(End::from),
    }
}
