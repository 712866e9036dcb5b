//! `ibnd routes --trace`.

use std::io::Write;

use anyhow::{Context, Result, bail};
use ibnetdisc::check::routes::{Arrival, Tracer};
use ibnetdisc::wording::Describe;
use ibnetdisc::{Fabric, Node, Port, Unread, parse_number};
use serde::Serialize;

use crate::report::Report;
use crate::report::json::Named;

/// Which path is asked for.
pub struct Question<'a> {
    from: Port<'a>,
    to: Port<'a>,
    lid: u16,
}

#[derive(Serialize)]
struct Document<'a> {
    from: Place<'a>,
    to: Place<'a>,
    lid: u16,
    hops: Vec<Hop<'a>>,
    outcome: &'static str,
    message: String,
}

#[derive(Serialize)]
struct Hop<'a> {
    from: Place<'a>,
    to: Place<'a>,
}

#[derive(Serialize)]
struct Place<'a> {
    #[serde(flatten)]
    node: Named<'a>,
    port: u8,
}

impl<'a> Question<'a> {
    pub fn new(report: &Report<'a>, from: &str, to: &str) -> Result<Self> {
        let ((from, _), (to, lid)) = (find(report, from)?, find(report, to)?);
        Ok(Self { from, to, lid })
    }

    pub fn tracer(&self, fabric: &'a Fabric) -> Tracer<'a> {
        Tracer::new(fabric, self.lid)
    }

    /// Prints the path, and gives whether it arrives.
    pub fn answer(
        &self,
        report: &Report<'a>,
        tracer: &Tracer<'a>,
        unread: &[Unread<'a>],
        is_json: bool,
    ) -> Result<bool> {
        let (trace, names, lid) = (tracer.trace(self.from, unread), report.names, self.lid);
        let cables = trace.hops.iter().filter_map(|&near| Some((near, near.peer()?)));
        let (outcome, message) = match &trace.arrival {
            Arrival::Delivered => ("delivered", format!("LID {lid} is delivered to {}", names.label(self.to.node()))),
            Arrival::Broken(at) => (at.kind(), at.describe(&format!("LID {lid}"), names)),
            Arrival::Unknown(node) => {
                let causes = trace.findings.iter().map(|finding| format!("; {}", finding.fault.describe(names)));
                let causes: String = causes.collect();
                ("unknown", format!("it is not known where {} sends LID {lid}{causes}", names.label(*node)))
            }
        };
        if is_json {
            let place = |port: Port<'a>| Place { node: report.named(Some(port.node())), port: port.number() };
            let hops = cables.map(|(near, far)| Hop { from: place(near), to: place(far) }).collect();
            report.print_json(Document { from: place(self.from), to: place(self.to), lid, hops, outcome, message })?;
        } else {
            let place = |port: Port<'_>| format!("{} port {}", names.label(port.node()), port.number());
            report.print_text(|out| {
                cables.clone().try_for_each(|(near, far)| writeln!(out, "{} -> {}", place(near), place(far)))?;
                writeln!(out, "{}{message}", if let Arrival::Broken(_) = trace.arrival { "error: " } else { "" })
            })?;
        }
        Ok(matches!(trace.arrival, Arrival::Delivered))
    }
}

/// The port that `text` names, and one of its LIDs.
fn find<'a>(report: &Report<'a>, text: &str) -> Result<(Port<'a>, u16)> {
    let (fabric, number) = (report.fabric, parse_number(text));
    let lid = number.and_then(|number| u16::try_from(number).ok());
    if let Some(found) = lid.and_then(|lid| Some((fabric.port_by_lid(lid)?, lid))) {
        return Ok(found);
    }
    if let Some(port) = number.and_then(|guid| fabric.port_by_guid(guid)).filter(|port| !port.lids().is_empty()) {
        return Ok((port, port.lid()));
    }
    let node = number.and_then(|guid| fabric.node_by_guid(guid)).map_or_else(|| find_by_name(report, text), Ok)?;
    let port = node.ports().find(|port| !port.lids().is_empty());
    let port =
        port.with_context(|| format!("{} has no LID; is the subnet manager running?", report.names.label(node)))?;
    Ok((port, port.lid()))
}

fn find_by_name<'a>(report: &Report<'a>, text: &str) -> Result<Node<'a>> {
    let is_text = |name: &str| name.trim().eq_ignore_ascii_case(text.trim());
    let by_whole_name = |node: &Node<'_>| is_text(&report.names.name(*node)) || is_text(&node.description().text());
    let by_short_name = |node: &Node<'_>| node.server_name().or(node.switch_name()).is_some_and(is_text);
    let mut nodes: Vec<_> = report.fabric.nodes().filter(by_whole_name).collect();
    if nodes.is_empty() {
        nodes.extend(report.fabric.nodes().filter(by_short_name));
    }
    match *nodes.as_slice() {
        [] => bail!("no node has the LID, GUID or name {text:?}; `ibnd scan --json` lists them"),
        [only] => Ok(only),
        [first, second, ..] => {
            let [first, second] = [first, second].map(|node| report.names.label(node));
            bail!(
                "{text:?} fits {} nodes, such as {first} and {second}; give a whole name, a GUID or a LID",
                nodes.len()
            )
        }
    }
}
