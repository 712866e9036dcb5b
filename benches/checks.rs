//! Times `ibnd`'s checks, as whole processes, beside the stock tools that answer the same questions.
//!
//! Each argument must be part of `checks tables` or `checks cache` for that half to run.

#[path = "../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the other benchmark uses the rest")]
#[path = "library/table.rs"]
mod table;

use std::process::Command;

use ibnetdisc::IfExists;
use ibnetdisc_sim::shapes;
use support::ibsim::Ibsim;
use table::{Figures, medians, timed};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");

/// Stock takes up to a minute for each figure, so it runs once.
const OUR_ROUNDS: usize = 7;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let halves: [(&str, fn()); 2] = [("checks tables", tables), ("checks cache", cache)];
    let wanted = halves.iter().filter(|(name, _)| arguments.iter().all(|part| name.contains(part.as_str())));
    for (position, (_, run)) in wanted.enumerate() {
        if position == 0 {
            table::print_heading();
        }
        run();
    }
}

fn seconds(command: &mut Command) -> f64 {
    timed("time", command)["time"]
}

fn compare(fabric: &str, figure: &str, stock: f64, ours: &mut Command, goal: f64) {
    let [ours] = medians(OUR_ROUNDS, [&mut || timed(figure, ours)]);
    table::print_rows(fabric, "ibnd", [&[(figure.into(), stock)].into(), &ours, &Figures::new()], |_| Some(goal));
}

/// A full tree that OpenSM has routed, on ibsim.
fn tables() {
    const FABRIC: &str = "2,000 hosts, ibsim";
    let sim = Ibsim::start(&shapes::fat_tree(2000, 40).to_ibsim());
    sim.route(&[]);
    support::run(sim.client("ibnetdiscover").args(["--cache", "cache"]));
    let dump = seconds(sim.client("sh").args(["-c", "dump_fts > lfts"]));
    let script = seconds(sim.client("check_lft_balance").args(["-l", "lfts", "-i", "cache"]));
    compare(FABRIC, "lft-balance, live", dump + script, sim.client(IBND).arg("lft-balance"), 20.0);

    let mut from_files = Command::new(IBND);
    from_files.current_dir(sim.folder()).args(["lft-balance", "--load-cache", "cache", "--lfts", "lfts"]);
    compare(FABRIC, "lft-balance, from files", script, &mut from_files, 50.0);
}

/// Beside stock's load alone: it is asked for the routers, and there are none.
fn cache() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cache");
    shapes::fat_tree(40960, 64).scan().save(&path, IfExists::Fail).unwrap();
    let load = seconds(Command::new("/usr/sbin/ibnetdiscover").args(["-R", "--load-cache"]).arg(&path));
    for line in ["fat-tree", "scan --json"] {
        compare(
            "44,544 nodes, cache",
            line,
            load,
            Command::new(IBND).args(line.split(' ')).arg("--load-cache").arg(&path),
            10.0,
        );
    }
}
