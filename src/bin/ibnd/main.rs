//! `ibnd`: scans an InfiniBand fabric and checks it.

mod args;
mod commands;
mod memory;
mod report;
mod source;

use std::process::ExitCode;

use args::Cli;
use clap::Parser;

/// The exit status after an error.
const ERROR: u8 = 2;

fn main() -> ExitCode {
    let Cli { command, source } = Cli::parse();
    match command.run(&source) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            report::warn(&format!("{error:#}"));
            ExitCode::from(ERROR)
        }
    }
}
