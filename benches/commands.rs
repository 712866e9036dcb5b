//! Times each offline command of `ibnd` in each format, on many shapes, to show that none grows faster than the fabric.
//!
//! Each argument must be part of `commands` and a shape's name for that shape to run.

#[allow(dead_code, reason = "the library's benchmark uses the rest")]
#[path = "library/cases.rs"]
mod cases;
#[path = "../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "library/table.rs"]
mod table;

use std::process::Command;

use ibnetdisc::IfExists;
use ibnetdisc_sim::{Topology, shapes};
use table::{medians, timed};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");
const ROUNDS: usize = 3;

/// From 4,500 to 45,000 nodes, the time for a port may grow this much, as the fabric outgrows the processor's caches.
const MOST_GROWTH: f64 = 3.0;

const LINES: [&str; 15] = [
    "scan",
    "scan --json",
    "scan --csv",
    "scan --slurm",
    "scan --dot",
    "check",
    "check --json",
    "check --dot",
    "diff old",
    "diff --json old",
    "diff --dot old",
    "diff --plan plan",
    "fat-tree",
    "fat-tree --json",
    "fat-tree --dot",
];

fn main() {
    for (name, sizes) in cases::SHAPES.into_iter().filter(|(name, _)| table::is_wanted(&format!("commands {name}"))) {
        let [(_, small), (medium_ports, medium), (large_ports, large)] =
            sizes.map(|shape| time_all(shapes::parse(shape).unwrap()));
        println!("{name:<18} {:>10} {:>10} {:>10}  growth for a port", "130 nodes", "4,500", "45,000");
        for (position, line) in LINES.iter().enumerate() {
            let [small, medium, large] = [small, medium, large].map(|seconds| seconds[position] * 1e3);
            let growth = (large / large_ports) / (medium / medium_ports);
            let mark = if growth > MOST_GROWTH { "  SHORT" } else { "" };
            println!("  {line:<16} {small:>7.1} ms {medium:>7.1} ms {large:>7.1} ms  {growth:.2}{mark}");
        }
    }
}

/// The number of ports, and the seconds for each line on a fabric that has lost one host in a hundred.
fn time_all(mut topology: Topology) -> (f64, [f64; LINES.len()]) {
    let folder = tempfile::tempdir().unwrap();
    let ibnd = |line: &str, fabric: &str| {
        let mut command = Command::new(IBND);
        command.current_dir(folder.path()).args(line.split(' ')).arg(fabric);
        command
    };
    topology.scan().save(folder.path().join("old"), IfExists::Fail).unwrap();
    std::fs::write(folder.path().join("plan"), support::run(&mut ibnd("scan --csv", "old")).stdout).unwrap();
    let hosts: Vec<_> = (1..topology.nodes.len()).filter(|&node| !topology.nodes[node].is_switch()).collect();
    for &host in hosts.iter().step_by(100) {
        topology.pull((host, 1));
    }
    topology.scan().save(folder.path().join("new"), IfExists::Fail).unwrap();
    let ports: usize = topology.nodes.iter().map(|node| usize::from(node.port_count())).sum();
    (ports as f64, LINES.map(|line| medians(ROUNDS, [&mut || timed("", &mut ibnd(line, "new"))])[0][""]))
}
