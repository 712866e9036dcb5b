//! `ibnd`: scans an InfiniBand fabric and checks it.

#![forbid(unsafe_code)]

mod args;
mod commands;
mod report;
mod source;

use std::process::ExitCode;
use std::sync::Arc;

use args::Cli;
use clap::Parser;
use signal_hook::consts::SIGABRT;

/// The exit status after an error.
const ERROR: u8 = 2;

fn main() -> ExitCode {
    // When memory runs out, Rust says so and aborts, which a script would take for a crash.
    signal_hook::flag::register_conditional_shutdown(SIGABRT, ERROR.into(), Arc::new(true.into()))
        .expect("SIGABRT can be caught");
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
