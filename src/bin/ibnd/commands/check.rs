//! `ibnd check`.

use std::path::PathBuf;

use anyhow::Result;
use ibnetdisc::check::health::{Health, HealthFault, Scope};

use super::diff::{Baseline, add_differences};
use super::routes::{TablesArg, add_routes};
use crate::args::{FabricArg, SourceArgs};
use crate::report::findings::{Findings, ReportArgs};
use crate::report::{Report, counted};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fabric: FabricArg,
    /// Also compare the fabric with this earlier one, or with this cabling plan
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
    #[command(flatten)]
    tables: TablesArg,
    #[command(flatten)]
    report: ReportArgs,
    /// Print a picture for Graphviz, with the findings marked
    #[arg(long, group = "format")]
    dot: bool,
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let (names, output) = (source.names()?, args.report.output()?);
    let baseline = args.against.as_deref().map(Baseline::read).transpose()?;
    let (fabric, connection) = source.fabric(args.fabric.path())?;
    let report = Report { fabric: &fabric, names: &names, verbose: source.verbose };

    let health = fabric.check_health();
    let has_routes = !health.lacks_subnet_manager();
    let mut findings = Findings::default();
    findings.cover_problems();
    tell_scope(&mut findings, &health);
    findings.extend_with_absent(health.findings, HealthFault::absent_cables);
    if has_routes {
        add_routes(&mut findings, &args.tables, &fabric, source, connection)?;
    } else {
        findings.not_checked("routes, since no subnet manager has made any");
    }
    if let Some(baseline) = &baseline {
        add_differences(&mut findings, baseline, &report)?;
    }
    if args.dot { output.draw(&report, findings) } else { output.print(&report, findings) }
}

/// Says what was checked, and what the fabric did not give enough for.
fn tell_scope(findings: &mut Findings<'_>, health: &Health<'_>) {
    let Scope { links, links_with_state, links_with_rate, links_with_enabled_rates, .. } = health.scope;
    let Scope { switches, switches_in_tree, directors, servers, .. } = health.scope;
    let mut tell = |count, what: &str, noun, otherwise: Option<&str>| match (count, otherwise) {
        (1.., _) => findings.checked(format!("{what} {}", counted(count, noun))),
        (0, Some(why)) => findings.not_checked(why),
        (0, None) => {}
    };
    let if_linked = |why| Some(why).filter(|_| links > 0);
    tell(links_with_state, "the state of", "link", if_linked("the links' states, which the file does not give"));
    tell(links_with_rate, "the rate of", "link", if_linked("the links' rates, which the file does not give"));
    let no_tree = Some("the cables between switches, since they form no tree").filter(|_| switches > 1);
    tell(switches_in_tree, "the uplinks of", "switch", no_tree);
    tell(directors, "the inside of", "director", None);
    tell(servers, "the adapters of", "server", None);
    if links_with_rate > 0 && links_with_enabled_rates == 0 {
        findings.not_checked("the rates that the ports enable, which the file does not give");
    }
    if health.scope.is_cut_short {
        findings.not_checked("the cables and the servers, since the file is cut short");
    } else if health.ranks.is_tree() {
        let sizes: Vec<_> = health.ranks.rows().iter().map(|row| row.len().to_string()).collect();
        findings.remark(format!("Switches by rank, from the roots: {}.", sizes.join(", ")));
    }
}
