//! The command line.

use std::path::{Path, PathBuf};

use clap::{Args, Parser, ValueHint};
use ibnetdisc::{DiagConfig, NameMap, parse_number};

use crate::commands::Command;

/// Scans an InfiniBand fabric, and checks its cabling and its routes.
#[derive(Parser)]
#[command(name = "ibnd", version = version(), max_term_width = 100)]
#[command(after_help = "Exit status: 0 if all is well, 1 for findings or an incomplete scan, 2 for an error.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub source: SourceArgs,
}

/// The argument that every command takes.
#[derive(Args)]
pub struct FabricArg {
    /// A cache, the output of ibnetdiscover or iblinkinfo, or OpenSM's link list; - is standard input [default: scan]
    #[arg(value_name = "FABRIC", conflicts_with = "load_cache")]
    fabric: Option<PathBuf>,
}

impl FabricArg {
    pub fn path(&self) -> Option<&Path> {
        self.fabric.as_deref()
    }
}

/// The long names and their aliases are those of infiniband-diags.
#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct SourceArgs {
    /// Take the fabric from this file, as FABRIC does
    #[arg(long, global = true, value_name = "FILE")]
    pub load_cache: Option<PathBuf>,
    /// The local device, such as mlx5_0
    #[arg(short = 'C', long = "ca", alias = "Ca", global = true, value_name = "DEVICE", value_hint = ValueHint::Other)]
    pub device: Option<String>,
    /// The local device's port
    #[arg(short = 'P', long, alias = "Port", global = true, value_parser = number::<u8>)]
    pub port: Option<u8>,
    /// How long to wait for an answer, in milliseconds [default: 1000]
    #[arg(short, long, global = true, value_name = "MS", value_parser = number::<u32>)]
    pub timeout: Option<u32>,
    /// The most requests to have in flight
    #[arg(short, long, alias = "outstanding_smps", global = true, value_name = "COUNT", value_parser = number::<u32>)]
    pub outstanding_smps: Option<u32>,
    // Parsed later, since clap's errors quote the value.
    /// The M_Key, or x to be asked for it
    #[arg(short = 'y', long, alias = "m_key", global = true, value_name = "KEY", allow_hyphen_values = true)]
    pub m_key: Option<String>,
    #[arg(long, global = true, value_name = "FILE", help = with_default("Names for nodes, by GUID", NameMap::DEFAULT_PATH))]
    pub node_name_map: Option<PathBuf>,
    #[arg(short = 'z', long, global = true, value_name = "FILE")]
    #[arg(help = with_default("Defaults for -C, -P, -t and -y", DiagConfig::DEFAULT_PATH))]
    pub config: Option<PathBuf>,
    /// Cut no list short
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

fn with_default(help: &str, path: &str) -> String {
    format!("{help} [default: {path}]")
}

fn number<T: TryFrom<u64>>(text: &str) -> Result<T, &'static str> {
    parse_number(text).ok_or("not a number")?.try_into().map_err(|_| "too large")
}

fn version() -> String {
    let layout = match option_env!("IBND_NODEDESC_SIZE") {
        Some("64") => "C struct layout of rdma-core 42 and older: 64-byte nodedesc",
        Some(_) => "C struct layout of rdma-core 43 and newer: 65-byte nodedesc",
        None => "no C struct layout: built without libibmad",
    };
    format!("{} ({layout})", env!("CARGO_PKG_VERSION"))
}
