//! `ibnd scan`.

mod json;
mod summary;

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ibnetdisc::format::cache;
use ibnetdisc::{Fabric, IfExists, Node, NodeKind, ProblemKind};

use crate::args::{FabricArg, SourceArgs};
use crate::report::{Report, csv, dot, slurm, warn};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fabric: FabricArg,
    /// Print the whole fabric as JSON
    #[arg(long, group = "format")]
    json: bool,
    /// Print a picture for Graphviz
    #[arg(long, group = "format")]
    dot: bool,
    /// Print the cables as a cabling plan in CSV
    #[arg(long, group = "format")]
    csv: bool,
    /// Print a topology.conf for Slurm
    #[arg(long, group = "format")]
    slurm: bool,
    /// Also save the fabric as a cache file
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
}

pub fn run(args: &Args, source: &SourceArgs) -> Result<bool> {
    let saves_to_stdout = args.cache.as_deref().is_some_and(is_stdout);
    if saves_to_stdout {
        let has_format = args.json || args.dot || args.csv || args.slurm;
        ensure!(!has_format, "the cache and the report would both go to standard output; give --cache a file");
    }
    args.cache.as_ref().map(cache::check_replaceable).transpose()?;
    let names = source.names()?;
    let (fabric, _) = source.fabric(args.fabric.path())?;
    args.cache.as_deref().map(|path| save(&fabric, path)).transpose()?;

    let report = Report { fabric: &fabric, names: &names, verbose: source.verbose };
    if saves_to_stdout {
        // The summary would damage the cache, and whoever runs this still has to hear of problems.
        let _ = report.write_problems(&mut io::stderr());
    } else if args.json {
        json::print(&report)?;
    } else if args.dot {
        dot::print_fabric(&report, dot::Marks::default())?;
    } else if args.csv {
        report.print_data(|out| csv::write(out, &report))?;
    } else if args.slurm {
        slurm::print(&report)?;
    } else {
        report.print_text(|out| summary::write(out, &report))?;
    }
    Ok(fabric.problems().is_empty())
}

/// A host that is cut off sees only itself, which must not replace the last good picture of the fabric.
fn save(fabric: &Fabric, path: &Path) -> Result<()> {
    if fabric.problems().iter().any(|problem| problem.kind == ProblemKind::LocalLinkDown) {
        warn(&format!("{path:?} was not saved, since this host's link is down; check its cable, or choose -C and -P"));
        return Ok(());
    }
    Ok(fabric.save(path, IfExists::Replace)?)
}

/// Whether `path` is the file or the pipe that standard output goes to. Nothing is mixed up in `/dev/null`.
fn is_stdout(path: &Path) -> bool {
    let stdout = io::stdout().as_fd().try_clone_to_owned().and_then(|descriptor| File::from(descriptor).metadata());
    let is_same = |(a, b): (fs::Metadata, fs::Metadata)| {
        (a.dev(), a.ino()) == (b.dev(), b.ino()) && !a.file_type().is_char_device()
    };
    stdout.ok().zip(fs::metadata(path).ok()).is_some_and(is_same)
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
