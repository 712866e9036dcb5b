//! Checks a fabric's cabling and routes through the Rust API.
//!
//! With no arguments it asks the fabric. Offline: `cargo run --example check_fabric -- CACHE [TABLE_DUMP]`.

use std::error::Error;
use std::fs::File;
use std::io::BufReader;
use std::process::ExitCode;

use ibnetdisc::{BalanceCheck, BalanceRule, Fabric, LocalPort, NameMap, ScanOptions, read_table_dump};

fn main() -> ExitCode {
    match check() {
        Ok(is_healthy) => ExitCode::from(u8::from(!is_healthy)),
        Err(error) => {
            eprintln!("check_fabric: {error}");
            ExitCode::from(2)
        }
    }
}

fn check() -> Result<bool, Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1);
    let (cache, dump) = (arguments.next(), arguments.next());
    let (options, names) = (ScanOptions::default(), NameMap::default());
    let fabric = cache.as_ref().map_or_else(|| Fabric::scan(&options), Fabric::load)?;
    println!("{} nodes, {} cables", fabric.nodes().len(), fabric.cables().count());
    for problem in fabric.problems() {
        println!("scan: {problem}");
    }

    let tree = fabric.check_fat_tree(None)?;
    for cause in &tree.causes {
        println!("likely cause: {}", cause.describe(&names));
    }
    for finding in &tree.findings {
        println!("cabling: {}", finding.describe(&names));
    }
    let is_healthy = fabric.problems().is_empty() && tree.is_sound();

    let mut check = BalanceCheck::new(&fabric, BalanceRule::Interchangeable)?;
    let mut unread = Vec::new();
    match (cache, dump) {
        (None, _) => {
            let mut port = LocalPort::open(None, None)?;
            unread = fabric.read_tables(&mut port, &options.requests, |table| check.add(table))?;
        }
        (_, Some(dump)) => read_table_dump(BufReader::new(File::open(dump)?), |table| check.add(table))?,
        (_, None) => return Ok(is_healthy),
    }
    let balance = check.finish(&unread)?;
    for finding in &balance.findings {
        println!("routes: {}", finding.describe(&names));
    }
    Ok(is_healthy && balance.findings.is_empty())
}
