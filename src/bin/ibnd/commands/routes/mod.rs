//! `ibnd routes`.

mod tables;
mod trace;

use anyhow::Result;
use ibnetdisc::Fabric;
use ibnetdisc::check::routes::{PathFault, RouteCheck, Routes};
use ibnetdisc::wording::counted;
use serde::Serialize;

pub use self::tables::TablesArg;
use crate::args::{FabricArg, SourceArgs};
use crate::report::Report;
use crate::report::findings::{Findings, ReportArgs};
use crate::source::Connection;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fabric: FabricArg,
    #[command(flatten)]
    tables: TablesArg,
    /// Print only the path between these two, each a LID, a GUID or a name
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"], action = clap::ArgAction::Set, conflicts_with = "accept")]
    trace: Vec<String>,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(Serialize)]
struct Counts {
    paths: u64,
    failed_paths: u64,
    unknown_paths: u64,
    tables: usize,
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let (output, names) = (args.report.output()?, source.names()?);
    let (fabric, connection) = source.fabric(args.fabric.path())?;
    let report = Report { fabric: &fabric, names: &names, verbose: source.verbose };
    if let [from, to] = args.trace.as_slice() {
        let question = trace::Question::new(&report, from, to)?;
        let mut tracer = question.tracer(&fabric);
        let unread = args.tables.read(&fabric, source, connection, |table| tracer.add(table))?;
        return question.answer(&report, &tracer, &unread, output.is_json());
    }

    let mut check = RouteCheck::new(&fabric);
    let unread = args.tables.read(&fabric, source, connection, |table| check.add(table))?;
    let routes = check.finish(&unread);
    let Routes { paths, failed_paths, unknown_paths, tables, .. } = routes;
    let mut findings = Findings::default();
    if failed_paths > 0 {
        findings.remark(format!("Paths that fail: {failed_paths} of {paths}."));
    }
    add_result(&mut findings, routes);
    output.print_with(&report, findings, Counts { paths, failed_paths, unknown_paths, tables })
}

/// The routes' part of `ibnd check`. It asks the switches for their tables only over a `connection` that is open.
pub fn add_routes<'a>(
    findings: &mut Findings<'a>,
    tables: &TablesArg,
    fabric: &'a Fabric,
    source: &SourceArgs,
    connection: Option<Connection>,
) -> Result<()> {
    if !tables.has_dump() && connection.is_none() {
        findings.not_checked("routes, since there are no forwarding tables (--lfts FILE gives them)");
        return Ok(());
    }
    let mut check = RouteCheck::new(fabric);
    let mut unread = Vec::new();
    if tables.has_dump() || check.needs_tables() {
        unread = tables.read(fabric, source, connection, |table| check.add(table))?;
    }
    let mut routes = check.finish(&unread);
    // The check of the links names these ports.
    routes.findings.retain(|finding| !matches!(finding.fault, PathFault::NoLid(_)));
    add_result(findings, routes);
    Ok(())
}

/// Adds the findings of `routes`, and says how far the paths could be followed.
fn add_result<'a>(findings: &mut Findings<'a>, routes: Routes<'a>) {
    let followed = routes.paths - routes.unknown_paths;
    if followed > 0 {
        let (paths, tables) = (counted(followed, "path"), counted(routes.tables, "forwarding table"));
        findings.checked(format!("the routes of {paths} through {tables}"));
    }
    if routes.paths == 0 {
        findings.not_checked("routes, since fewer than two adapter ports have a LID");
    } else if !routes.has_loads {
        findings.not_checked("hot links, which need a sound table for every switch");
    }
    if routes.unknown_paths > 0 {
        let paths = counted(routes.unknown_paths, "path");
        findings
            .not_checked(format!("{paths}, since the tables or the fabric that were read leave out what they need"));
    }
    findings.extend(routes.findings);
}
