//! `ibnd fat-tree`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use ibnetdisc::format::FileKind;
use ibnetdisc::{Cause, FatTree, Node, Printable, Ranked, TreeFault, TreeFinding, read_roots};
use serde::Serialize;

use crate::args::{FabricArg, SourceArgs};
use crate::report::dot;
use crate::report::json::{End, Guid, Named};
use crate::report::{Out, Report, counted};
use crate::source;

/// OpenSM stops at its first objection, so a few are enough to go on.
const OBJECTIONS_SHOWN: usize = 3;

/// The lines that causes may take without `-v`. With all else, a report stays within 120.
const LINES_FOR_CAUSES: usize = 44;

/// How many unexplained findings of one kind are shown beside causes, and where there are none.
const FINDINGS_SHOWN: [usize; 2] = [3, 8];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fabric: FabricArg,
    /// Rank the switches from the roots in OpenSM's root GUID file
    #[arg(long, value_name = "FILE")]
    pub roots: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, group = "format")]
    pub json: bool,
    /// Print a picture for Graphviz, with the findings marked
    #[arg(long, group = "format")]
    pub dot: bool,
    /// Print a root GUID file for OpenSM
    #[arg(long, group = "format")]
    pub list_roots: bool,
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let names = source.names()?;
    let roots = args.roots.as_deref().map(|path| source::read_as(path, &[FileKind::Roots], read_roots)).transpose()?;
    let (fabric, _) = source.fabric(args.fabric.path())?;
    let tree = fabric.check_fat_tree(roots.as_deref())?;
    let report = Report { fabric: &fabric, names: &names, verbose: source.verbose };
    if args.json {
        print_json(&report, &tree)?;
    } else if args.dot {
        dot::print(&report, &tree, dot::Marks::of(&tree, &names))?;
    } else if args.list_roots {
        return list_roots(&report, &tree).map(|()| true);
    } else {
        report.print_text(|out| {
            write_findings(out, &report, &tree)?;
            write_verdict(out, &report, &tree, roots.is_some())
        })?;
    }
    Ok(tree.is_sound() && !report.is_incomplete())
}

fn list_roots(report: &Report<'_>, tree: &FatTree<'_>) -> Result<()> {
    if !tree.is_layered || !tree.switches.iter().any(|switch| switch.rank > Some(0)) {
        bail!("the fabric is not a tree, so it has no roots; `ibnd fat-tree` says more");
    }
    let name = |root| report.names.name(root);
    report.print_data(|out| {
        tree.roots().try_for_each(|it| writeln!(out, "{:#018x} # {}", it.guid(), Printable(&name(it))))
    })
}

fn write_findings(out: &mut Out, report: &Report<'_>, tree: &FatTree<'_>) -> io::Result<()> {
    match tree.findings.len() {
        0 => writeln!(out, "The fabric is a fat tree.")?,
        count if tree.is_layered => writeln!(out, "The fabric is not a fat tree: {}.", counted(count, "finding"))?,
        count => writeln!(out, "The fabric is not a fat tree, nor built in layers: {}.", counted(count, "finding"))?,
    }
    let write_unexplained = |out: &mut Out, findings: &[TreeFinding<'_>]| {
        findings.chunk_by(|a, b| a.fault.kind() == b.fault.kind()).try_for_each(|alike| {
            writeln!(out)?;
            let lines = alike.iter().map(|finding| finding.describe(report.names));
            write_few(out, report, FINDINGS_SHOWN[usize::from(tree.causes.is_empty())], lines)
        })
    };
    write_unexplained(out, tree.leading_findings())?;
    write_causes(out, report, tree)?;
    write_unexplained(out, tree.other_findings())?;
    let ranks = tree.switches.chunk_by(|a, b| a.rank == b.rank).filter(|rank| rank[0].rank.is_some());
    let sizes: Vec<_> = ranks.map(|rank| rank.len().to_string()).collect();
    if sizes.is_empty() { Ok(()) } else { writeln!(out, "\nSwitches by rank, from the roots: {}.", sizes.join(", ")) }
}

/// Each cause with the findings that it explains, or the causes alone if that would be too long.
fn write_causes(out: &mut Out, report: &Report<'_>, tree: &FatTree<'_>) -> io::Result<()> {
    let explained: usize = tree.explained_findings().map(|(_, effects)| effects.len()).sum();
    if report.verbose || 2 * tree.causes.len() + explained <= LINES_FOR_CAUSES {
        for (cause, effects) in tree.explained_findings() {
            writeln!(out, "\nLikely cause: {}.", cause.describe(report.names))?;
            report.bullets(out, effects.iter().map(|finding| finding.describe(report.names)))?;
        }
    } else {
        writeln!(out, "\nThese explain {}, which -v shows:", counted(explained, "finding"))?;
        report.list_at_most(LINES_FOR_CAUSES - 3, out, &tree.causes, |out, cause| {
            writeln!(out, "Likely cause: {}.", cause.describe(report.names))
        })?;
    }
    let missing = tree.causes.iter().filter(|cause| matches!(cause, Cause::Missing { .. })).count();
    if missing > 1 { writeln!(out, "\nIn all, {missing} cables are missing or down.") } else { Ok(()) }
}

fn write_verdict(out: &mut Out, report: &Report<'_>, tree: &FatTree<'_>, has_roots: bool) -> io::Result<()> {
    let opensm = &tree.opensm;
    if opensm.accepts() {
        writeln!(out, "OpenSM will route it as a fat tree.")?;
        return reason_for_leniency(tree, has_roots).map_or(Ok(()), |reason| writeln!(out, "{reason}"));
    }

    if opensm.is_in_doubt() {
        writeln!(out, "OpenSM may refuse to route it as a fat tree: it compares the sizes of only some port groups.")?;
    } else if opensm.refuses_only_aggregation_nodes {
        writeln!(
            out,
            "OpenSM will not route it as a fat tree, only because it takes SHARP aggregation nodes for hosts."
        )?;
        writeln!(out, "That is no fault of the cabling, and a vendor's subnet manager may know better.")?;
    } else if report.fabric.nodes().any(Node::is_aggregation_node) {
        writeln!(out, "OpenSM will not route it as a fat tree.")?;
        writeln!(out, "It takes SHARP aggregation nodes for hosts, and would have other objections without them.")?;
    } else {
        writeln!(out, "OpenSM will not route it as a fat tree.")?;
        write_objections(out, report, tree)?;
    }
    if opensm.root_file_would_help {
        let would = if opensm.is_in_doubt() { "It is sure to route it" } else { "It would" };
        writeln!(out, "{would}, given a root GUID file (opensm -a). `ibnd fat-tree --list-roots` prints one.")?;
    }
    Ok(())
}

fn write_objections(out: &mut Out, report: &Report<'_>, tree: &FatTree<'_>) -> io::Result<()> {
    let opensm = &tree.opensm;
    if !opensm.false_roots.is_empty() {
        writeln!(out, "It takes the switches farthest from any adapter for the roots, and these are not:")?;
        write_few(out, report, OBJECTIONS_SHOWN, opensm.false_roots.iter().map(|&root| report.names.label(root)))?;
    }
    // Where it ranks as we do, its objections to switches are the findings above.
    let is_news = |objection: &&TreeFinding| objection.at.is_none() || tree.findings.is_empty();
    let news: Vec<_> = opensm.objections.iter().filter(is_news).collect();
    if !news.is_empty() {
        writeln!(out, "As OpenSM sees it:")?;
        write_few(out, report, OBJECTIONS_SHOWN, news.iter().map(|objection| objection.describe(report.names)))?;
    }
    Ok(())
}

/// Why OpenSM accepts a fabric that has findings.
fn reason_for_leniency(tree: &FatTree<'_>, has_roots: bool) -> Option<&'static str> {
    let all = |test: fn(&TreeFault) -> bool| tree.findings.iter().all(|finding| test(&finding.fault));
    if tree.findings.is_empty() {
        None
    } else if all(|fault| matches!(fault, TreeFault::UnknownRoot(_))) {
        Some("It passes over roots that it does not find.")
    } else if has_roots || all(|fault| matches!(fault, TreeFault::CableRank { .. })) {
        Some("It does not check that each cable joins one rank to the next.")
    } else {
        Some("It ranks the switches differently, from those farthest from any adapter, and its rules hold there.")
    }
}

fn write_few(out: &mut Out, report: &Report<'_>, most: usize, lines: impl Iterator<Item = String>) -> io::Result<()> {
    report.list_at_most(most, out, lines, |out, line| writeln!(out, "  - {line}"))
}

#[derive(Serialize)]
struct Document<'a> {
    fat_tree: bool,
    opensm_accepts: bool,
    causes: Vec<CauseEntry<'a>>,
    findings: Vec<FindingEntry<'a>>,
    opensm: Verdict<'a>,
    switches: Vec<Switch<'a>>,
}

#[derive(Serialize)]
struct Switch<'a> {
    #[serde(flatten)]
    node: Named<'a>,
    rank: Option<u32>,
}

#[derive(Serialize)]
struct CauseEntry<'a> {
    kind: &'static str,
    surplus: Option<[CauseEnd<'a>; 2]>,
    gap: Option<[CauseEnd<'a>; 2]>,
    message: String,
}

#[derive(Serialize)]
struct CauseEnd<'a> {
    #[serde(flatten)]
    switch: Switch<'a>,
    port: Option<u8>,
}

#[derive(Serialize)]
struct FindingEntry<'a> {
    kind: &'static str,
    #[serde(flatten)]
    at: Switch<'a>,
    far: Option<Switch<'a>>,
    cables: Vec<Cable>,
    found: Option<u32>,
    usual: Option<u32>,
    cause: Option<usize>,
    message: String,
}

#[derive(Serialize)]
struct Cable {
    port: u8,
    peer: End,
}

#[derive(Serialize)]
struct Verdict<'a> {
    objections: Vec<FindingEntry<'a>>,
    false_roots: Vec<Guid>,
    in_doubt: bool,
    refuses_only_aggregation_nodes: bool,
    root_file_would_help: bool,
}

fn print_json<'a>(report: &Report<'a>, tree: &FatTree<'a>) -> Result<()> {
    let switch = |ranked| switch_entry(report, Some(ranked));
    let end = |ranked: Ranked<'a>| CauseEnd { switch: switch(ranked), port: ranked.port };
    let cause_entry = |cause: &Cause<'a>| CauseEntry {
        kind: cause.kind(),
        surplus: cause.surplus().map(|ends| ends.map(end)),
        gap: cause.gap().map(|ends| ends.map(end)),
        message: cause.describe(report.names),
    };
    let entries = |findings: &[TreeFinding<'a>]| findings.iter().map(|it| finding_entry(report, it)).collect();
    report.print_json(Document {
        fat_tree: tree.findings.is_empty(),
        opensm_accepts: tree.opensm.accepts(),
        causes: tree.causes.iter().map(cause_entry).collect(),
        findings: entries(&tree.findings),
        opensm: Verdict {
            objections: entries(&tree.opensm.objections),
            false_roots: tree.opensm.false_roots.iter().map(|root| Guid(root.guid())).collect(),
            in_doubt: tree.opensm.is_in_doubt(),
            refuses_only_aggregation_nodes: tree.opensm.refuses_only_aggregation_nodes,
            root_file_would_help: tree.opensm.root_file_would_help,
        },
        switches: tree.switches.iter().copied().map(switch).collect(),
    })
}

fn switch_entry<'a>(report: &Report<'a>, ranked: Option<Ranked<'a>>) -> Switch<'a> {
    Switch { node: report.named(ranked.map(|ranked| ranked.switch)), rank: ranked.and_then(|ranked| ranked.rank) }
}

fn finding_entry<'a>(report: &Report<'a>, finding: &TreeFinding<'a>) -> FindingEntry<'a> {
    let mut at = switch_entry(report, finding.at);
    at.node.guid = finding.guid().map(Guid);
    let (found, usual) = match finding.fault {
        TreeFault::GroupSize { count, usual, .. }
        | TreeFault::UpGroups { count, usual }
        | TreeFault::DownGroups { count, usual } => (Some(count.into()), Some(usual.into())),
        TreeFault::HostRank { usual } => (at.rank, Some(usual)),
        TreeFault::RankCount(count) | TreeFault::TooFewHosts(count) => (Some(count), None),
        TreeFault::Lmc(lmc) => (Some(lmc.into()), None),
        _ => (None, None),
    };
    FindingEntry {
        kind: finding.fault.kind(),
        at,
        far: finding.fault.far().map(|far| switch_entry(report, Some(far))),
        cables: finding
            .cables()
            .into_iter()
            .map(|(near, far)| Cable { port: near.number(), peer: far.into() })
            .collect(),
        found,
        usual,
        cause: finding.cause,
        message: finding.describe(report.names),
    }
}
