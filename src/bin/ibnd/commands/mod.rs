//! The subcommands. Each gives whether all is well.

mod balance;
mod check;
mod counters;
mod diff;
mod fat_tree;
mod routes;
mod scan;
mod watch;

use std::io::Write;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};

use crate::args::{Cli, SourceArgs};
use crate::report;

#[derive(Subcommand)]
pub enum Command {
    /// Summarise the fabric, or print all of it
    Scan(scan::Args),
    /// Find the links, cables, servers and routes that are wrong
    Check(check::Args),
    /// Compare the fabric with an earlier one, or with its cabling plan
    Diff(diff::Args),
    /// Follow the forwarding tables along every path between adapters
    Routes(routes::Args),
    /// Read every cabled port's counters, and name the cables that have errors
    Counters(counters::Args),
    /// Read the counters again and again, and serve them to Prometheus
    Watch(watch::Args),
    /// Check that the cabling is strictly a fat tree, and whether OpenSM will route it as one
    FatTree(fat_tree::Args),
    /// Check that the forwarding tables spread the hosts evenly over the ports
    LftBalance(balance::Args),
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn run(&self, source: &SourceArgs) -> Result<bool> {
        match self {
            Self::Scan(args) => scan::run(args, source),
            Self::Check(args) => check::run(args, source),
            Self::Diff(args) => diff::run(args, source),
            Self::Routes(args) => routes::run(args, source),
            Self::Counters(args) => counters::run(args, source),
            Self::Watch(args) => watch::run(args, source),
            Self::FatTree(args) => fat_tree::run(args, source),
            Self::LftBalance(args) => balance::run(args, source),
            Self::Completions { shell } => {
                // The generator panics if a write fails, so it doesn't get the pipe.
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "ibnd", &mut script);
                report::print(|out| out.write_all(&script)).map(|()| true)
            }
        }
    }
}
