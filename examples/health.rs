//! Prints what is wrong with a fabric, as `ibnd check` does.
//!
//! With no argument it scans. Offline: `cargo run --example health -- topology.txt`.

use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::process::ExitCode;

use ibnetdisc::format::read_fabric;
use ibnetdisc::wording::Describe;
use ibnetdisc::{Fabric, NameMap, ScanOptions};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let fabric = match std::env::args_os().nth(1) {
        Some(path) => read_fabric(BufReader::new(File::open(path)?))?,
        None => Fabric::scan(&ScanOptions::default())?,
    };
    let (health, names) = (fabric.check_health(), NameMap::default());
    for finding in &health.findings {
        println!("{}: {}", finding.severity.name(), finding.fault.describe(&names));
    }
    Ok(ExitCode::from(u8::from(!health.is_well())))
}
