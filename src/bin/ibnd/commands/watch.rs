//! `ibnd watch`.

use anyhow::{Result, bail};

use crate::args::SourceArgs;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &SourceArgs) -> Result<bool> {
    bail!("this command is not built yet")
}
