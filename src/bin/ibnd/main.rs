//! `ibnd`: scans an InfiniBand fabric and checks it.

#![forbid(unsafe_code)]

mod args;
mod balance;
mod fat_tree;
mod json;
mod picture;
mod report;
mod scan;
mod source;

use std::io::Write;
use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};

fn main() -> ExitCode {
    let Cli { command, source } = Cli::parse();
    let all_is_well = match command {
        Command::Scan(args) => scan::run(&args, &source),
        Command::FatTree(args) => fat_tree::run(&args, &source),
        Command::LftBalance(args) => balance::run(&args, &source),
        Command::Completions { shell } => {
            // The generator panics if a write fails, so it doesn't get the pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "ibnd", &mut script);
            report::print(|out| out.write_all(&script)).map(|()| true)
        }
    };
    match all_is_well {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            report::warn(&format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
