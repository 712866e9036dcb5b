//! Times `ibnd lft-balance`, as a whole process, beside the stock tools that answer the same question.

#[path = "../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the other benchmark uses the rest")]
#[path = "library/table.rs"]
mod table;

use std::process::Command;

use ibnetdisc_sim::shapes;
use support::ibsim::Ibsim;
use table::{Figures, medians, timed};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");

/// Stock takes up to a minute for each figure, so it runs once.
const OUR_ROUNDS: usize = 7;

fn main() {
    if table::is_wanted("balance") {
        table::print_heading();
        tables();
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
