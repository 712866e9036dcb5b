//! `ibnd scan`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use ibnetdisc::{Completeness, Grouping, IfExists, Node, NodeKind, Port};
use serde::Serialize;

use crate::args::{FabricArg, SourceArgs};
use crate::report::dot;
use crate::report::json::{Each, End, Guid, Named};
use crate::report::{Out, Report, counted};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fabric: FabricArg,
    /// Print the whole fabric as JSON
    #[arg(long)]
    pub json: bool,
    /// Print a picture for Graphviz
    #[arg(long, conflicts_with = "json")]
    pub dot: bool,
    /// Also save the fabric as a cache file
    #[arg(long, value_name = "FILE")]
    pub cache: Option<PathBuf>,
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let names = source.names()?;
    let (fabric, _) = source.fabric(args.fabric.path())?;
    if let Some(path) = &args.cache {
        fabric.save(path, IfExists::Replace)?;
    }
    let report = Report { fabric: &fabric, names: &names, verbose: source.verbose };
    if args.dot {
        dot::print(&report, &fabric.check_fat_tree(None)?, dot::Marks::default())?;
    } else {
        let grouping = fabric.chassis()?;
        if args.json {
            print_json(&report, &grouping)?;
        } else {
            report.print_text(|out| write_summary(out, &report, &grouping))?;
        }
    }
    Ok(fabric.problems().is_empty() && !report.is_incomplete())
}

/// The chassis by number, each with its nodes. A switch with only its aggregation node is no chassis.
fn boxes<'a>(report: &Report<'a>, grouping: &Grouping) -> BTreeMap<(u8, u64), Vec<Node<'a>>> {
    let mut boxes = BTreeMap::<_, Vec<_>>::new();
    for node in report.fabric.nodes().filter(|node| !node.is_aggregation_node()) {
        if let Some(chassis) = grouping.chassis_of(node).filter(|chassis| chassis.number != 0) {
            boxes.entry((chassis.number, chassis.guid)).or_default().push(node);
        }
    }
    boxes.retain(|_, nodes| nodes.len() > 1 || grouping.placement(nodes[0]).role.is_some());
    boxes
}

fn write_summary(out: &mut Out, report: &Report<'_>, grouping: &Grouping) -> io::Result<()> {
    let fabric = report.fabric;
    writeln!(out, "Scanned from {}", report.names.label(fabric.start()))?;
    for (title, kind, is_usual) in [
        ("Switches", "switch", true),
        ("Hosts", "host", true),
        ("Routers", "router", false),
        ("Aggregation nodes", "aggregation_node", false),
        ("Unknown nodes", "unknown", false),
    ] {
        let count = fabric.nodes().filter(|&node| type_name(node) == kind).count();
        if is_usual || count > 0 {
            writeln!(out, "{title}: {count}")?;
        }
    }

    let mut links = BTreeMap::<_, usize>::new();
    let is_inside_a_chip = |port: Port<'_>| port.node().is_aggregation_node();
    for (near, far) in fabric.cables().filter(|&(near, far)| !is_inside_a_chip(near) && !is_inside_a_chip(far)) {
        *links.entry(near.link().or(far.link())).or_default() += 1;
    }
    writeln!(out, "Cables: {}", links.values().sum::<usize>())?;
    for (link, count) in links.iter().rev() {
        writeln!(out, "  {count:>7}  {}", link.map_or_else(|| "unknown".to_owned(), |link| link.to_string()))?;
    }

    let mut boxes = boxes(report, grouping);
    boxes.retain(|_, nodes| nodes.iter().any(|node| node.is_switch()));
    writeln!(out, "Chassis: {}", boxes.len())?;
    report.list(out, boxes, |out, ((number, guid), nodes)| {
        writeln!(out, "  {number:>7}  {guid:#018x}, {}", counted(nodes.len(), "node"))
    })?;

    match (fabric.problems().len() + report.loose_ends().count(), fabric.completeness()) {
        (0, Completeness::Unknown) => writeln!(out, "Problems: none seen; this cache file does not record the scan's"),
        (0, _) => writeln!(out, "Problems: none"),
        (count, _) if report.is_incomplete() => writeln!(out, "Problems: {count}, listed above"),
        (count, _) => writeln!(out, "Problems: {count}").and_then(|()| report.write_problems(out)),
    }
}

fn type_name(node: Node<'_>) -> &'static str {
    match node.kind() {
        NodeKind::Switch => "switch",
        NodeKind::Adapter if node.is_host() => "host",
        NodeKind::Adapter => "aggregation_node",
        NodeKind::Router => "router",
        NodeKind::Other(_) => "unknown",
    }
}

#[derive(Serialize)]
struct Document<N> {
    start: Guid,
    chassis: Vec<ChassisEntry>,
    nodes: N,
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
    system_guid: Guid,
    vendor_id: u32,
    device_id: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    board: Option<Board>,
    port_count: u8,
    ports: P,
}

#[derive(Serialize)]
struct Board {
    role: &'static str,
    slot: u8,
    chip: u8,
}

#[derive(Serialize)]
struct PortEntry {
    number: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    panel_number: Option<u8>,
    guid: Guid,
    lid: u16,
    lmc: u8,
    state: Option<&'static str>,
    width: Option<u8>,
    speed: Option<&'static str>,
    peer: Option<End>,
}

fn print_json(report: &Report<'_>, grouping: &Grouping) -> Result<()> {
    let chassis = boxes(report, grouping).into_iter().map(|((number, guid), nodes)| ChassisEntry {
        number,
        guid: Guid(guid),
        members: nodes.iter().map(|node| Guid(node.guid())).collect(),
    });
    let nodes = report.fabric.nodes().map(|node| {
        let placement = grouping.placement(node);
        NodeEntry {
            node: report.named(Some(node)),
            r#type: type_name(node),
            description: node.description().text(),
            system_guid: Guid(node.info().system_guid()),
            vendor_id: node.info().vendor_id(),
            device_id: node.info().device_id(),
            board: placement.role.map(|role| Board { role: role.name(), slot: placement.slot, chip: placement.chip }),
            port_count: node.port_count(),
            ports: Each(node.ports().map(|port| port_entry(port, grouping))),
        }
    });
    let start = Guid(report.fabric.start().guid());
    report.print_json(Document { start, chassis: chassis.collect(), nodes: Each(nodes) })
}

fn port_entry(port: Port<'_>, grouping: &Grouping) -> PortEntry {
    let link = port.link().filter(|_| port.number() != 0);
    PortEntry {
        number: port.number(),
        panel_number: Some(grouping.panel_number(port)).filter(|&number| number != 0),
        guid: Guid(port.guid()),
        lid: port.lid(),
        lmc: port.lmc(),
        state: ["down", "initialize", "armed", "active"].get(usize::from(port.info().state()).wrapping_sub(1)).copied(),
        width: link.map(|link| link.width),
        speed: link.map(|link| link.speed.name()),
        peer: port.peer().map(End::from),
    }
}
