//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};
use ibnetdisc::{DiagConfig, NameMap, parse_number};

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

#[derive(Subcommand)]
pub enum Command {
    /// Summarise the fabric, or print all of it
    Scan(ScanArgs),
    /// Check that the cabling is a fat tree, and find the cable that is wrong
    FatTree(FatTreeArgs),
    /// Check that the forwarding tables spread the hosts evenly over the ports
    LftBalance(BalanceArgs),
    /// Print completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct ScanArgs {
    /// Print the whole fabric as JSON
    #[arg(long)]
    pub json: bool,
    /// Print a picture for Graphviz
    #[arg(long, conflicts_with = "json")]
    pub dot: bool,
    /// Also save the fabric as a cache file
    #[arg(long, value_name = "FILE")]
    pub cache: Option<PathBuf>,
}

#[derive(Args)]
pub struct FatTreeArgs {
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

#[derive(Args)]
pub struct BalanceArgs {
    /// Read the tables from the output of dump_fts or ibroute, or from opensm-lfts.dump
    #[arg(long, value_name = "FILE")]
    pub lfts: Option<PathBuf>,
    /// Compare all of a switch's ports, as check_lft_balance does, and not only interchangeable ones
    #[arg(long)]
    pub all_ports: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

/// The long names and their aliases are those of infiniband-diags.
#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct SourceArgs {
    /// Take the fabric from a cache file, and do not scan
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
    /// Cut no list short, and show the balanced switches too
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
