//! What the integration tests and the benchmark share.

#![allow(dead_code, reason = "each test program uses a part")]

pub mod harness;
pub mod ibsim;
pub mod library;

use std::process::{Command, Output};

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run `make deps`"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, text(&output.stderr));
    output
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Adds a library to those that `command` preloads.
pub fn preload<'a>(command: &'a mut Command, library: &std::path::Path) -> &'a mut Command {
    let earlier = command.get_envs().find(|(name, _)| *name == "LD_PRELOAD").and_then(|(_, value)| value);
    let libraries = format!("{} {}", earlier.unwrap_or_default().to_string_lossy(), library.display());
    command.env("LD_PRELOAD", libraries)
}
