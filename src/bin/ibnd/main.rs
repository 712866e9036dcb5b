//! `ibnd`: scans an InfiniBand fabric and checks it.

#![forbid(unsafe_code)]

use clap::{CommandFactory, Parser};

/// Scans an InfiniBand fabric and checks its cabling and routes.
#[derive(Parser)]
#[command(name = "ibnd", version = version())]
enum Command {
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

fn version() -> String {
    let layout = match option_env!("IBND_NODEDESC_SIZE") {
        Some("64") => "C struct layout of rdma-core 42 and older: 64-byte nodedesc",
        Some(_) => "C struct layout of rdma-core 43 and newer: 65-byte nodedesc",
        None => "no C struct layout: built without libibmad",
    };
    format!("{} ({layout})", env!("CARGO_PKG_VERSION"))
}

fn main() {
    let Command::Completions { shell } = Command::parse();
    clap_complete::generate(shell, &mut Command::command(), "ibnd", &mut std::io::stdout());
}
