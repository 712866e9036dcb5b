//! `ibnd diff`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ibnetdisc::check::differences::{Difference, Differences};
use ibnetdisc::format::FileKind;
use ibnetdisc::format::plan::Plan;
use ibnetdisc::{Completeness, Fabric};
use serde::Serialize;

use crate::args::SourceArgs;
use crate::report::findings::{Findings, ReportArgs};
use crate::report::{Report, counted};
use crate::source;

const PLANS: [FileKind; 2] = [FileKind::CsvPlan, FileKind::TopoPlan];

#[derive(clap::Args)]
#[command(
    override_usage = "ibnd diff [OPTIONS] OLD [NEW]\n       ibnd diff [OPTIONS] --plan FILE [--plan FILE]... [NEW]"
)]
pub struct Args {
    /// A file that holds the earlier fabric, or a cabling plan
    #[arg(required_unless_present = "plan")]
    old: Option<PathBuf>,
    /// A file that holds the fabric, or - for standard input [default: scan it]
    #[arg(conflicts_with = "load_cache")]
    new: Option<PathBuf>,
    /// A cabling plan, or a part of one, in place of OLD
    #[arg(long, value_name = "FILE")]
    plan: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
    /// Print a picture for Graphviz, with the findings marked
    #[arg(long, group = "format")]
    dot: bool,
}

#[derive(Serialize)]
pub struct Counts {
    expected_cables: usize,
    unchanged_cables: usize,
    unknown_cables: usize,
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let (output, names) = (args.report.output()?, source.names()?);
    let (baseline, new) = match (args.old.as_deref(), args.new.as_deref()) {
        (Some(old), new) if args.plan.is_empty() => (Baseline::read(old)?, new),
        (Some(_), None) if source.load_cache.is_some() => bail!("with --plan, give either NEW or --load-cache"),
        (new, None) => (Baseline::plan(args.plan.iter().map(PathBuf::as_path))?, new),
        (old, new) => (Baseline::plan(args.plan.iter().map(PathBuf::as_path).chain(old))?, new),
    };
    let (fabric, _) = source.fabric(new)?;
    let report = Report { fabric: &fabric, names: &names, verbose: source.verbose };
    let mut findings = Findings::default();
    let counts = add_differences(&mut findings, &baseline, &report)?;
    if args.dot { output.draw(&report, findings) } else { output.print_with(&report, findings, counts) }
}

/// What a fabric is compared with.
pub enum Baseline {
    Earlier(Box<Fabric>),
    Plan(Plan),
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Self> {
        let input = source::open(path)?;
        if input.kind().is_none_or(FileKind::is_fabric) {
            Ok(Self::Earlier(Box::new(input.fabric()?)))
        } else {
            input.parse(&PLANS, Plan::read).map(Self::Plan)
        }
    }

    fn plan<'a>(mut paths: impl Iterator<Item = &'a Path>) -> Result<Self> {
        paths
            .try_fold(Plan::default(), |plan, path| source::read_as(path, &PLANS, |file| plan.and(file)))
            .map(Self::Plan)
    }
}

/// Adds the differences that `findings` do not already tell.
pub fn add_differences<'a>(findings: &mut Findings<'a>, baseline: &'a Baseline, report: &Report<'a>) -> Result<Counts> {
    let (differences, whose) = match baseline {
        Baseline::Earlier(old) => (report.fabric.compare_with(old), "the earlier fabric's"),
        Baseline::Plan(plan) => (report.fabric.compare_with_plan(plan, report.names)?, "the plan's"),
    };
    let Differences { findings: mut found, expected, unchanged, unknown, .. } = differences;
    let told = findings.faulty_ports();
    found.retain(|finding| !finding.fault.change.is_loss() || !told.has_all(&finding.ports));
    findings.extend_with_absent(found, Difference::absent_cables);
    findings.checked(format!("{whose} {}, with {unchanged} in place", counted(expected, "cable")));
    if unknown > 0 {
        findings.not_checked(format!("{} where the scan failed to read", counted(unknown, "cable")));
    }
    if matches!(baseline, Baseline::Earlier(old) if old.completeness() == Completeness::Partial) {
        findings.not_checked("what the earlier scan failed to read");
    }
    Ok(Counts { expected_cables: expected, unchanged_cables: unchanged, unknown_cables: unknown })
}
