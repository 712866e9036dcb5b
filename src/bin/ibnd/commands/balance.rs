//! `ibnd lft-balance`.

use std::io::{self, Write};

use anyhow::Result;
use ibnetdisc::wording::counted;
use ibnetdisc::{Balance, BalanceCheck, BalanceRule, PortSet, RouteFault, RouteFinding, SwitchLoad};
use serde::Serialize;

use super::routes::TablesArg;
use crate::args::{FabricArg, SourceArgs};
use crate::report::json::{Guid, Named};
use crate::report::{Out, Report};

const PORTS_PER_ROW: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fabric: FabricArg,
    #[command(flatten)]
    tables: TablesArg,
    /// Name each switch whose ports differ by more than 1, as check_lft_balance does
    #[arg(long)]
    pub all_ports: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let names = source.names()?;
    let (fabric, connection) = source.fabric(args.fabric.path())?;
    let rule = if args.all_ports { BalanceRule::AllPorts } else { BalanceRule::Interchangeable };
    let mut check = BalanceCheck::new(&fabric, rule)?;
    let unread = args.tables.read(&fabric, source, connection, |table| check.add(table))?;
    let balance = check.finish(&unread)?;
    let report = Report { fabric: &fabric, names: &names, verbose: source.verbose };
    if args.json {
        print_json(&report, &balance, rule)?;
    } else {
        report.print_text(|out| write_text(out, &report, &balance))?;
    }
    Ok(balance.findings.is_empty() && !report.is_incomplete())
}

fn write_text(out: &mut Out, report: &Report<'_>, balance: &Balance<'_>) -> io::Result<()> {
    let (tables, switches) = (balance.switches.len(), report.fabric.switches().count());
    let unbalanced = balance.switches.iter().filter(|load| !load.is_balanced()).count();
    let scope = format!("{}, {}", counted(tables, "table"), counted(balance.host_lids, "host LID"));
    if tables < switches {
        writeln!(out, "The tables are incomplete: {} of {switches} are missing.", switches - tables)?;
    }
    match (unbalanced, balance.findings.len() - unbalanced) {
        (0, 0) if switches == 0 => writeln!(out, "The fabric has no switches, and so no tables.")?,
        (0, 0) => writeln!(out, "The routes are balanced ({scope}).")?,
        (_, 0) => writeln!(out, "{} unbalanced ({scope}).", counted(unbalanced, "switch"))?,
        (0, other) => writeln!(out, "{} ({scope}).", counted(other, "finding"))?,
        (_, other) => writeln!(
            out,
            "{} unbalanced, and {} ({scope}).",
            counted(unbalanced, "switch"),
            counted(other, "other finding")
        )?,
    }

    for alike in balance.findings.chunk_by(|a, b| a.fault.kind() == b.fault.kind()) {
        if !matches!(alike[0].fault, RouteFault::Unbalanced(_)) {
            writeln!(out)?;
        }
        report.list(out, alike, |out, finding| match &finding.fault {
            RouteFault::Unbalanced(load) => {
                writeln!(out, "\n{}", finding.describe(report.names))?;
                let mut shown = load.sets.iter().filter(|set| report.verbose || !set.is_balanced());
                shown.try_for_each(|set| write_set(out, set))
            }
            _ => writeln!(out, "  - {}", finding.describe(report.names)),
        })?;
    }
    for load in balance.switches.iter().filter(|load| report.verbose && load.is_balanced()) {
        writeln!(out, "\n{} is balanced", report.names.label(load.switch))?;
        load.sets.iter().try_for_each(|set| write_set(out, set))?;
    }
    writeln!(out, "\nThis counts each switch's own entries, and does not follow paths. `ibnd routes` does.")
}

/// Writes a set as rows of ports, each above its count. Its further rows are indented.
fn write_set(out: &mut Out, set: &PortSet) -> io::Result<()> {
    let width = set.loads.iter().map(|&(port, count)| count.max(port.into()).to_string().len()).max().unwrap_or(0) + 2;
    for (row, loads) in set.loads.chunks(PORTS_PER_ROW).enumerate() {
        let [ports, counts] = if row == 0 { ["port", "LIDs"] } else { ["", ""] };
        write!(out, "  {ports:4}")?;
        loads.iter().try_for_each(|(port, _)| write!(out, "{port:width$}"))?;
        write!(out, "\n  {counts:4}")?;
        loads.iter().try_for_each(|(_, count)| write!(out, "{count:width$}"))?;
        writeln!(out)?;
    }
    Ok(())
}

#[derive(Serialize)]
struct Document<'a> {
    rule: &'static str,
    tables: usize,
    host_lids: usize,
    findings: Vec<FindingEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    switches: Option<Vec<SwitchEntry<'a>>>,
}

#[derive(Serialize)]
struct FindingEntry<'a> {
    kind: &'static str,
    #[serde(flatten)]
    switch: Named<'a>,
    #[serde(flatten)]
    detail: Option<Detail<'a>>,
    message: String,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Detail<'a> {
    Ports { ports: Vec<u8> },
    Lids { port: Option<u8>, count: u32, lids: &'a [u16] },
    Counts(Counts),
}

#[derive(Serialize)]
struct SwitchEntry<'a> {
    #[serde(flatten)]
    switch: Named<'a>,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Serialize)]
struct Counts {
    spread: u32,
    attainable: Option<u32>,
    sets: Vec<Vec<PortCount>>,
}

#[derive(Serialize)]
struct PortCount {
    port: u8,
    lids: u32,
}

fn counts(load: &SwitchLoad<'_>) -> Counts {
    let sets = load.sets.iter().map(|set| set.loads.iter().map(|&(port, lids)| PortCount { port, lids }).collect());
    Counts { spread: load.spread(), attainable: load.attainable, sets: sets.collect() }
}

fn finding_entry<'a>(report: &Report<'a>, finding: &'a RouteFinding<'a>) -> FindingEntry<'a> {
    let detail = match &finding.fault {
        RouteFault::NoLid(ports) => Some(Detail::Ports { ports: ports.iter().map(|port| port.number()).collect() }),
        RouteFault::NoRoute(lids) => Some(Detail::Lids { port: None, count: lids.count, lids: &lids.lowest }),
        RouteFault::DownPort { port, lids } => {
            Some(Detail::Lids { port: Some(*port), count: lids.count, lids: &lids.lowest })
        }
        RouteFault::Unbalanced(load) => Some(Detail::Counts(counts(load))),
        _ => None,
    };
    let switch = Named { guid: Some(Guid(finding.guid)), ..report.named(finding.switch) };
    FindingEntry { kind: finding.fault.kind(), switch, detail, message: finding.describe(report.names) }
}

fn print_json<'a>(report: &Report<'a>, balance: &'a Balance<'a>, rule: BalanceRule) -> Result<()> {
    let switch_entry =
        |load: &SwitchLoad<'a>| SwitchEntry { switch: report.named(Some(load.switch)), counts: counts(load) };
    report.print_json(Document {
        rule: if rule == BalanceRule::AllPorts { "all_ports" } else { "interchangeable" },
        tables: balance.switches.len(),
        host_lids: balance.host_lids,
        findings: balance.findings.iter().map(|finding| finding_entry(report, finding)).collect(),
        switches: report.verbose.then(|| balance.switches.iter().map(switch_entry).collect()),
    })
}
