//! `ibnd`: scans an InfiniBand fabric and checks it.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod report;
mod source;

use std::process::ExitCode;

use args::Cli;
use clap::Parser;

fn main() -> ExitCode {
    let Cli { command, source } = Cli::parse();
    match command.run(&source) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            report::warn(&format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
