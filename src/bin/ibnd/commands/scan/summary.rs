//! The fabric in a few lines.

use std::collections::BTreeMap;
use std::io::{self, Write};

use ibnetdisc::{Completeness, Port, Printable};

use super::type_name;
use crate::report::{Report, counted};

pub fn write(out: &mut impl Write, report: &Report<'_>) -> io::Result<()> {
    let fabric = report.fabric;
    if let Some(start) = fabric.known_start() {
        writeln!(out, "Scanned from {}", report.names.label(start))?;
    }
    write_nodes(out, report)?;
    write_cables(out, report)?;
    write_chassis(out, report)?;
    match (fabric.problems().len(), fabric.completeness()) {
        (0, Completeness::Unknown) => writeln!(out, "Problems: none seen; this cache file does not record the scan's"),
        (0, _) => writeln!(out, "Problems: none"),
        (count, Completeness::Partial) => writeln!(out, "Problems: {count}, listed above"),
        (count, _) => writeln!(out, "Problems: {count}").and_then(|()| report.write_problems(out)),
    }
}

fn write_nodes(out: &mut impl Write, report: &Report<'_>) -> io::Result<()> {
    let count = |kind| report.fabric.nodes().filter(|&node| type_name(node) == kind).count();
    writeln!(out, "Switches: {}\nHosts: {}", count("switch"), count("host"))?;

    let servers = report.fabric.servers();
    let nameless = servers.iter().filter(|server| server.name().is_none());
    write!(out, "Servers: {}", servers.len() - nameless.clone().count())?;
    match nameless.map(|server| server.nodes().len()).sum() {
        0 => writeln!(out)?,
        adapters => writeln!(out, ", and {} with no server's name", counted(adapters, "adapter"))?,
    }

    let rare = [("Routers", "router"), ("Aggregation nodes", "aggregation_node"), ("Unknown nodes", "unknown")];
    let mut counts = rare.into_iter().map(|(title, kind)| (title, count(kind))).filter(|&(_, count)| count > 0);
    counts.try_for_each(|(title, count)| writeln!(out, "{title}: {count}"))
}

fn write_cables(out: &mut impl Write, report: &Report<'_>) -> io::Result<()> {
    let mut rates = BTreeMap::<_, usize>::new();
    let is_inside_a_chip = |port: Port<'_>| port.node().is_aggregation_node();
    for (near, far) in report.fabric.cables().filter(|&(near, far)| !is_inside_a_chip(near) && !is_inside_a_chip(far)) {
        *rates.entry((near.speed().or_else(|| far.speed()), near.width().or_else(|| far.width()))).or_default() += 1;
    }
    writeln!(out, "Cables: {}", rates.values().sum::<usize>())?;
    rates.into_iter().rev().try_for_each(|(rate, count)| match rate {
        (Some(speed), Some(width)) => writeln!(out, "  {count:>7}  {width}x{}", speed.name()),
        (None, Some(width)) => writeln!(out, "  {count:>7}  {width}x, of unknown speed"),
        (_, None) => writeln!(out, "  {count:>7}  unknown"),
    })
}

fn write_chassis(out: &mut impl Write, report: &Report<'_>) -> io::Result<()> {
    let boxes = report.fabric.boxes();
    let mut chassis: Vec<_> = boxes.iter().filter(|chips| chips.nodes().len() > 1).collect();
    chassis.sort_by_key(|chips| chips.name());
    writeln!(out, "Chassis: {}", chassis.len())?;
    report.list(out, chassis, |out, chips| {
        write!(out, "  {:>7}  switch chips", chips.nodes().len())?;
        chips.name().map_or(Ok(()), |name| write!(out, " in \"{}\"", Printable(name)))?;
        chips.nodes()[0].system_guid().map_or(Ok(()), |guid| write!(out, " ({guid:#018x})"))?;
        writeln!(out)
    })
}
