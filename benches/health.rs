//! Times `ibnd check`, as a whole process, beside stock's `ibnetdiscover --diff` on the same caches.
//!
//! An argument must be part of a fabric's name, such as `torus`, for that fabric to run.

#[path = "../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "library/table.rs"]
mod table;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ibnetdisc::{Fabric, IfExists, Speed};
use ibnetdisc_sim::{Topology, shapes};
use table::{Figures, medians, timed};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");
const ROUNDS: usize = 5;

/// Stock takes most of a minute on more nodes than this, so it runs once, for one fabric.
const MANY_NODES: usize = 10_000;

const FABRICS: [(&str, &str, Option<f64>); 7] = [
    ("tree, 132 nodes", "fat-tree:120:32", None),
    ("tree, 4,500 nodes", "fat-tree:4096:64", Some(3.0)),
    ("rails, 4,256 nodes", "rails:16:32:8:32:1", Some(3.0)),
    ("directors, 4,560 nodes", "directors:4:160:5:26", Some(3.0)),
    ("torus, 4,096 nodes", "torus:8:7", Some(3.0)),
    ("dragonfly, 4,752 nodes", "dragonfly:33:16:8", Some(3.0)),
    ("tree, 44,544 nodes", "fat-tree:40960:64", Some(30.0)),
];

/// Shapes that are far from trees. They show that the time is linear, and are not held against stock.
const OTHER_SHAPES: [(&str, &str); 4] = [
    ("torus, 43,904 nodes", "torus:28:1"),
    ("dragonfly, 45,056 nodes", "dragonfly:128:32:10"),
    ("chains, 30,501 nodes", "chains:250:61:1"),
    ("binary tree, 44,640 nodes", "trunks:22320:2:1:1"),
];

fn main() {
    let is_wanted = |name: &str| table::is_wanted(&format!("health {name}"));
    for (position, &(name, shape, goal)) in FABRICS.iter().filter(|(name, ..)| is_wanted(name)).enumerate() {
        if position == 0 {
            table::print_heading();
        }
        compare(name, &shapes::parse(shape).unwrap(), goal);
    }
    for (name, shape) in OTHER_SHAPES.iter().filter(|(name, _)| is_wanted(name)) {
        let fabric = damaged(&shapes::parse(shape).unwrap()).scan();
        let started = Instant::now();
        let findings = fabric.check_health().findings.len();
        println!("{name}: {findings} findings in {:.1?}, through Rust", started.elapsed());
    }
}

fn compare(name: &str, topology: &Topology, goal: Option<f64>) {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    topology.scan().save(folder.join("sound"), IfExists::Fail).unwrap();
    damaged(topology).scan().save(folder.join("faults"), IfExists::Fail).unwrap();
    let is_large = topology.nodes.len() > MANY_NODES;
    let stock = |cache| {
        let mut command = Command::new("/usr/sbin/ibnetdiscover");
        command.current_dir(folder).args(["--diff", "sound", "--load-cache", cache]);
        let [figures] = medians(if is_large { 1 } else { ROUNDS }, [&mut || timed("", &mut command)]);
        figures[""]
    };
    let with_faults = stock("faults");
    for (cache, stock) in [("sound", if is_large { with_faults } else { stock("sound") }), ("faults", with_faults)] {
        let row = |interface, figure: &str, ours: &mut dyn FnMut(&str) -> Figures| {
            let figure = format!("{figure}, {cache}");
            let [ours] = medians(ROUNDS, [&mut || ours(&figure)]);
            table::print_rows(name, interface, [&[(figure, stock)].into(), &ours, &Figures::new()], |_| goal);
        };
        for line in ["check", "check --json", "check --against sound", "fat-tree"] {
            let mut command = Command::new(IBND);
            command.current_dir(folder).args(line.split(' ')).arg(cache);
            row("ibnd", line.trim_end_matches(" sound"), &mut |figure| timed(figure, &mut command));
        }
        row("Rust", "load, check", &mut |figure| [(figure.into(), in_rust(&folder.join(cache)))].into());
    }
}

/// One link in five is narrow, and one in fifty is gone, unless that would cut anything off.
fn damaged(topology: &Topology) -> Topology {
    let (mut damaged, mut random) = (topology.clone(), fastrand::Rng::with_seed(1));
    for (position, node) in topology.nodes.iter().enumerate() {
        for (port, (far, _)) in node.cables().filter(|&(_, (far, _))| far < position) {
            let has_others = [node, &topology.nodes[far]].iter().all(|node| node.cables().count() > 6);
            match random.u8(..50) {
                0 if has_others => _ = damaged.pull((position, port)),
                1..=10 => damaged.degrade((position, port), 1, Speed::Hdr),
                _ => {}
            }
        }
    }
    damaged
}

fn in_rust(cache: &Path) -> f64 {
    let started = Instant::now();
    std::hint::black_box(Fabric::load(cache).unwrap().check_health());
    started.elapsed().as_secs_f64()
}
