//! The cables as a cabling plan, for a spreadsheet and for `ibnd diff`.

use std::borrow::Cow;
use std::io::{self, Write};

use ibnetdisc::format::plan::Directory;
use ibnetdisc::{Description, Port};

use crate::report::Report;

const HEADER: [&str; 7] = ["device", "port", "peer device", "peer port", "link", "guid", "peer guid"];

pub fn write(out: &mut impl Write, report: &Report<'_>) -> io::Result<()> {
    let devices = devices(report);
    let guids: Vec<_> = report.fabric.nodes().map(|node| format!("{:#018x}", node.guid())).collect();
    let numbers: Vec<_> = (0..=u8::MAX).map(|number| number.to_string()).collect();
    let guid = |port: Port<'_>| guids[port.node().id().index()].as_str();
    let device = |port: Port<'_>| devices[port.node().id().index()].as_deref().unwrap_or(guid(port));
    let number = |port: Port<'_>| numbers[usize::from(port.number())].as_str();

    // A person reads a plan switch by switch, and two plans of one fabric should compare line by line.
    let mut nodes: Vec<_> = report.fabric.nodes().collect();
    nodes.sort_by_cached_key(|node| (!node.is_switch(), devices[node.id().index()].as_deref(), node.guid()));
    let mut is_done = vec![false; nodes.len()];
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(HEADER).map_err(io_error)?;
    for node in nodes.into_iter().filter(|node| !node.is_aggregation_node()) {
        for (near, far) in node.cables() {
            let is_listed = is_done[far.node().id().index()] || (far.node() == node && far.number() < near.number());
            if !is_listed && !far.node().is_aggregation_node() {
                let link = near.link().or(far.link()).map(|link| link.to_string()).unwrap_or_default();
                let row = [device(near), number(near), device(far), number(far), &link, guid(near), guid(far)];
                writer.write_record(row).map_err(io_error)?;
            }
        }
        is_done[node.id().index()] = true;
    }
    writer.flush()
}

/// By node, its name if that can stand for it in a plan.
fn devices<'a>(report: &Report<'a>) -> Vec<Option<Cow<'a, str>>> {
    let directory = Directory::new(report.fabric, report.names);
    let names = report.fabric.nodes().map(|node| report.names.name(node));
    names.map(|name| Some(name).filter(|name| stays_text(name) && directory.is_unique(name))).collect()
}

/// Whether a terminal leaves `name` alone, and a spreadsheet takes it for no formula, number or date.
fn stays_text(name: &str) -> bool {
    /// `1E5` and `1-Jan` have no more.
    const LETTERS_IN_A_VALUE: usize = 3;
    let letters = name.chars().filter(|character| character.is_alphabetic()).count();
    let is_word = name.starts_with(char::is_numeric) && letters > LETTERS_IN_A_VALUE;
    (name.starts_with(char::is_alphabetic) || is_word) && !name.contains(Description::is_unprintable)
}

/// Keeps the kind of an error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
