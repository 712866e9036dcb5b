//! Times the reading of fabrics in text: beside the stock tool that prints the same text from a cache, and at ten times
//! the size.
//!
//! Each argument must be part of `files stock` or `files growth` for that half to run.

#[path = "../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "library/table.rs"]
mod table;
#[path = "files/writers.rs"]
mod writers;

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ibnetdisc::IfExists;
use ibnetdisc_sim::shapes;
use table::{Figures, medians, printed, timed};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");

/// With this and a file, the program measures one read through the Rust API.
const READ_ONE: &str = "--read";

/// How much more each byte of text may cost in a fabric ten times as large, whose tables outgrow the processor's caches.
const MOST_GROWTH: f64 = 2.0;

fn main() {
    let arguments = table::arguments();
    if let [option, path] = &arguments[..] {
        if option == READ_ONE {
            return read_one(path);
        }
    }
    let halves: [(&str, fn()); 2] = [("files stock", beside_stock), ("files growth", growth)];
    for (_, run) in halves.iter().filter(|(name, _)| table::is_wanted(name)) {
        run();
    }
}

fn read_one(path: &str) {
    let peak = || {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        1024 * field.trim_end_matches("kB").trim().parse::<u64>().unwrap()
    };
    let (before, started) = (peak(), Instant::now());
    let fabric = ibnetdisc::format::read_fabric(BufReader::with_capacity(1 << 16, File::open(path).unwrap())).unwrap();
    println!("read {}\nmemory {}", started.elapsed().as_secs_f64(), peak() - before);
    assert!(fabric.problems().is_empty());
}

fn through_rust(path: &Path) -> Figures {
    printed(Command::new(std::env::current_exe().unwrap()).arg(READ_ONE).arg(path))
}

fn through_ibnd(line: &str, path: &Path) -> Figures {
    timed(line, Command::new(IBND).args(line.split(' ')).arg(path))
}

fn beside_stock() {
    table::print_heading();
    let folder = tempfile::tempdir().unwrap();
    let (cache, text) = (folder.path().join("cache"), folder.path().join("text"));
    for shape in ["fat-tree:120:40", "fat-tree:4000:40", "torus:11:2", "dragonfly:33:16:8", "chains:25:60:2"] {
        let fabric = shapes::parse(shape).unwrap().scan();
        fabric.save(&cache, IfExists::Replace).unwrap();
        let title = format!("{} {}", fabric.nodes().len(), shape.split(':').next().unwrap());
        let formats = ["ibnetdiscover", "ibnetdiscover -p", "iblinkinfo", "iblinkinfo -l"];
        for format in &formats[..if shape.starts_with("fat-tree") { 4 } else { 1 }] {
            let mut words = format.split(' ');
            let mut tool = Command::new(Path::new("/usr/sbin").join(words.next().unwrap()));
            tool.args(words).arg("--load-cache").arg(&cache);
            // iblinkinfo opens a port even for a cache.
            support::preload(&mut tool, &support::library::build_folder().join("libsimumad.so"))
                .env("SIM_FABRIC", "fat-tree:8:4");
            fs::write(&text, support::run(&mut tool).stdout).unwrap();
            let named = |figures: Figures, name| Figures::from([(format.to_string(), figures[name])]);
            let [stock, command, rust] = medians(
                9,
                [&mut || timed(format, &mut tool), &mut || named(through_ibnd("scan", &text), "scan"), &mut || {
                    named(through_rust(&text), "read")
                }],
            );
            // At the smallest size, starting the process is most of the time.
            let goal = (fabric.nodes().len() > 1000).then_some(if *format == formats[0] { 3.0 } else { 2.0 });
            table::print_rows(&title, "ibnd", [&stock, &command, &Figures::new()], |_| goal);
            table::print_rows(&title, "Rust", [&stock, &rust, &Figures::new()], |_| goal);
        }
    }
}

/// Stock would take minutes to print the larger fabric, so both sizes are written here.
fn growth() {
    let fabrics = [shapes::fat_tree(4000, 40).scan(), shapes::fat_tree(40960, 64).scan()];
    let [small, large] = fabrics.each_ref().map(|fabric| format!("{} nodes", fabric.nodes().len()));
    println!("\n{:<14} {:<14} {small:>12} {large:>12} {:>9} {:>6}", "format", "figure", "per byte", "most");
    let folder = tempfile::tempdir().unwrap();
    for (position, (format, write)) in writers::ALL.into_iter().enumerate() {
        let [(small_len, small), (large_len, large)] = fabrics.each_ref().map(|fabric| {
            let (path, text) = (folder.path().join("text"), write(fabric));
            fs::write(&path, &text).unwrap();
            let lines = &["scan", "scan --json", "scan --csv", "scan --slurm"][..if position == 0 { 4 } else { 1 }];
            let mut all =
                || lines.iter().flat_map(|line| through_ibnd(line, &path)).chain(through_rust(&path)).collect();
            let [figures] = medians(5, [&mut all]);
            (text.len() as f64, figures)
        });
        for figure in small.keys() {
            let growth = (large[figure] / large_len) / (small[figure] / small_len);
            let mark = if growth > MOST_GROWTH { "  SHORT" } else { "" };
            let [small, large] = [&small, &large].map(|figures| match figure.as_str() {
                "memory" => format!("{:.1} MiB", figures[figure] / f64::from(1 << 20)),
                _ => format!("{:.1} ms", figures[figure] * 1e3),
            });
            println!("{format:<14} {figure:<14} {small:>12} {large:>12} {growth:>8.2}x {MOST_GROWTH:>6.1}{mark}");
        }
    }
}
