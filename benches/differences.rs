//! Times `ibnd diff`, as a whole process, beside stock's `ibnetdiscover --diff` on the same caches.
//!
//! An argument must be part of a fabric's name, such as `4,`, for that fabric to run.

#[path = "../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "library/table.rs"]
mod table;

use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ibnetdisc::{Fabric, IfExists, Speed};
use ibnetdisc_sim::{Topology, shapes};
use table::{Figures, medians, timed};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");
const ROUNDS: usize = 5;

type Shape = fn() -> Topology;

const FABRICS: [(&str, Shape, Option<f64>); 5] = [
    ("tree, 132 nodes", || shapes::fat_tree(120, 32), None),
    ("tree, 4,500 nodes", || shapes::fat_tree(4096, 64), Some(3.0)),
    ("torus, 4,096 nodes", || shapes::torus(8, 7), Some(3.0)),
    ("dragonfly, 4,752 nodes", || shapes::dragonfly(33, 16, 8), Some(3.0)),
    ("tree, 44,544 nodes", || shapes::fat_tree(40960, 64), Some(30.0)),
];

fn main() {
    let wanted = FABRICS.iter().filter(|(name, ..)| table::is_wanted(&format!("differences {name}")));
    for (position, &(name, shape, goal)) in wanted.enumerate() {
        if position == 0 {
            table::print_heading();
        }
        compare(name, &shape(), goal);
    }
}

fn compare(name: &str, topology: &Topology, goal: Option<f64>) {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    topology.scan().save(folder.join("old"), IfExists::Fail).unwrap();
    damaged(topology).scan().save(folder.join("new"), IfExists::Fail).unwrap();
    let ibnd = |line: &str| {
        let mut command = Command::new(IBND);
        command.current_dir(folder).args(line.split(' '));
        command
    };
    assert!(ibnd("scan old --csv").stdout(File::create(folder.join("plan")).unwrap()).status().unwrap().success());

    // Stock takes most of a minute on the largest fabric, so there it runs once.
    let is_large = topology.nodes.len() > 10_000;
    for (new, label) in [("new", "faults"), ("old", "same")].into_iter().take(if is_large { 1 } else { 2 }) {
        let mut stock = Command::new("/usr/sbin/ibnetdiscover");
        stock.current_dir(folder).args(["--diff", "old", "--load-cache", new]);
        let [stock] = medians(if is_large { 1 } else { ROUNDS }, [&mut || timed("", &mut stock)]);
        let row = |interface, figure: &str, goal, ours: &mut dyn FnMut(&str) -> Figures| {
            let figure = format!("{figure}, {label}");
            let [ours] = medians(ROUNDS, [&mut || ours(&figure)]);
            table::print_rows(name, interface, [&[(figure, stock[""])].into(), &ours, &Figures::new()], |_| goal);
        };
        // Stock reads no plan, so that row has no goal.
        for (figure, arguments, goal) in
            [("diff", "old", goal), ("diff --json", "--json old", goal), ("diff --plan", "--plan plan", None)]
        {
            row("ibnd", figure, goal, &mut |figure| timed(figure, &mut ibnd(&format!("diff {arguments} {new}"))));
        }
        row("Rust", "load, compare", goal, &mut |figure| {
            [(figure.into(), in_rust(&folder.join("old"), &folder.join(new)))].into()
        });
    }
}

/// One host in two is gone, slower or swapped with the one before it.
fn damaged(topology: &Topology) -> Topology {
    let mut topology = topology.clone();
    let hosts: Vec<_> = (1..topology.nodes.len()).filter(|&node| !topology.nodes[node].is_switch()).collect();
    for (turn, some) in hosts.chunks_exact(2).enumerate() {
        match turn % 3 {
            0 => _ = topology.pull((some[1], 1)),
            1 => topology.degrade((some[1], 1), 1, Speed::Sdr),
            _ => topology.swap((some[0], 1), (some[1], 1)),
        }
    }
    topology
}

fn in_rust(old: &Path, new: &Path) -> f64 {
    let started = Instant::now();
    let [old, new] = [old, new].map(|path| Fabric::load(path).unwrap());
    std::hint::black_box(new.compare_with(&old));
    started.elapsed().as_secs_f64()
}
