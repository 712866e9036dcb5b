//! Times scans, caches and look-ups through C, Rust and `ibnd`, beside stock. `docs/performance.md` has the method.
//!
//! Each argument must be part of a fabric's name for it to run: `small`, `torus`, `growth`, `strain`.

mod cases;
mod rust_calls;
#[path = "../../tests/support/mod.rs"]
mod support;
mod table;

use std::path::{Path, PathBuf};
use std::process::Command;

use ibnetdisc::IfExists;
use ibnetdisc_sim::{Ailments, Model, Topology, shapes};
use support::ibsim::Ibsim;
use support::library::{self, Library};
use table::{Figures, medians, print_rows, printed, timed};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");
const IBNETDISCOVER: &str = "/usr/sbin/ibnetdiscover";
const CHILD: &str = "--child";

/// For each size. Stock takes a minute for one large scan.
const ROUNDS: [usize; 3] = [21, 5, 1];

struct Bench {
    calls: PathBuf,
    /// In memory, so that a save is timed without the disk.
    files: tempfile::TempDir,
}

fn main() {
    let arguments = table::arguments();
    if arguments.first().is_some_and(|first| first == CHILD) {
        return rust_calls::run(&arguments[1..]);
    }
    let programs = tempfile::tempdir().unwrap();
    let calls = library::compile(&["benches/library/calls.c"], Library::Stock, programs.path());
    let bench = Bench { calls, files: tempfile::tempdir_in("/dev/shm").unwrap() };

    table::print_heading();
    for (size, size_name) in cases::SIZES.into_iter().enumerate() {
        for (position, (shape_name, shapes)) in cases::SHAPES.into_iter().enumerate() {
            let name = format!("{size_name} {shape_name}");
            if table::is_wanted(&name) {
                let cache = bench.cache(&shapes::parse(shapes[size]).unwrap());
                let goal = |figure: &str| cases::goals(figure).filter(|_| position == 0).map(|goals| goals[size]);
                bench.scans(&name, shapes[size], None, ROUNDS[size], goal);
                bench.other_calls(&name, &cache, ROUNDS[size], goal);
                // Two more minutes of stock for each large shape would show nothing new.
                if size_name != "large" || position == 0 {
                    bench.processes(&name, shapes[size], &cache, size);
                }
            }
        }
    }
    for (fault, setting, goal) in cases::FAULTS {
        let name = format!("medium {fault}");
        if table::is_wanted(&name) {
            bench.scans(&name, cases::SHAPES[0].1[1], Some(setting), 1, |figure| (figure == "scan").then_some(goal));
        }
    }
    if table::is_wanted("growth") {
        bench.growth();
    }
    if table::is_wanted("strain") {
        bench.strain();
    }
}

/// A command on the simulator, whose waits take no time but show on its clock.
fn modelled(program: &Path, shape: &str) -> Command {
    let mut command = library::on_simulator(program, shape);
    command.env("SIM_CLOCK", "virtual");
    command
}

impl Bench {
    fn cache(&self, topology: &Topology) -> PathBuf {
        let path = self.files.path().join("fabric.cache");
        topology.scan().save(&path, IfExists::Replace).unwrap();
        path
    }

    fn scans(
        &self,
        name: &str,
        shape: &str,
        fault: Option<(&str, &str)>,
        rounds: usize,
        goal: impl Fn(&str) -> Option<f64>,
    ) {
        let through_c =
            |library: Library| printed(library.under(&mut modelled(&self.calls, shape)).envs(fault).arg("scan"));
        let mut through_rust =
            || printed(modelled(&std::env::current_exe().unwrap(), shape).envs(fault).args([CHILD, "scan"]));
        let [stock, ours, rust] =
            medians(rounds, [&mut || through_c(Library::Stock), &mut || through_c(Library::Ours), &mut through_rust]);
        let floors = [("scan".into(), ours["packets"] * Model::default().port_time.as_secs_f64())].into();
        print_rows(name, "C", [&stock, &ours, &floors], &goal);
        print_rows(name, "Rust", [&stock, &rust, &floors], &goal);
    }

    /// Scans under random mixes of ailments, through C.
    fn strain(&self) {
        let ratio = |seed: u64| {
            let shape = cases::STRAINED[seed as usize % cases::STRAINED.len()];
            let cap = Ailments::random(seed).cap.unwrap_or(0).to_string();
            let [mut stock, mut ours] = [Library::Stock, Library::Ours].map(|library| {
                let mut command = modelled(&self.calls, shape);
                library.under(&mut command).env("SIM_AILMENTS", seed.to_string()).args(["scan", &cap]);
                command
            });
            let ours = printed(&mut ours)["scan"];
            // Stock gives no fabric at all if its first packet is lost.
            let stock = stock.output().unwrap();
            stock.status.success().then(|| table::figures_in(&stock.stdout)["scan"] / ours)
        };
        let mut ratios: Vec<_> = (0..cases::STRAINS).filter_map(ratio).collect();
        ratios.sort_by(f64::total_cmp);
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let [least, tenth, median, most] = [0, 10, 50, 100].map(|percent| ratios[(ratios.len() - 1) * percent / 100]);
        println!(
            "strain, {} ailing fabrics, of which stock scanned {}: stock's time over ours has a geometric mean of {mean:.2} (goal 2); \
             least {least:.2}, tenth percentile {tenth:.2}, median {median:.2}, most {most:.0}",
            cases::STRAINS,
            ratios.len()
        );
    }

    /// Runs `command` with a cache file to read and a new one to write.
    fn on_files(&self, command: &mut Command, mode: &str, cache: &Path) -> Figures {
        let output = self.files.path().join("saved.cache");
        let figures = printed(command.arg(mode).arg(cache).arg(&output));
        std::fs::remove_file(output).unwrap();
        figures
    }

    fn other_calls(&self, name: &str, cache: &Path, rounds: usize, goal: impl Fn(&str) -> Option<f64>) {
        let through_c =
            |library: Library, mode| self.on_files(library.under(&mut Command::new(&self.calls)), mode, cache);
        let mut through_rust =
            || self.on_files(Command::new(std::env::current_exe().unwrap()).arg(CHILD), "file", cache);
        let [stock] = medians(rounds, [&mut || through_c(Library::Stock, "file")]);
        let [ours, rust, floors] = medians(
            rounds.max(5),
            [&mut || through_c(Library::Ours, "file"), &mut through_rust, &mut || through_c(Library::Ours, "floors")],
        );
        print_rows(name, "C", [&stock, &ours, &floors], &goal);
        print_rows(name, "Rust", [&stock, &rust, &Figures::new()], |_| None);
    }

    /// Whole processes, by the wall clock: stock's `ibnetdiscover` on both libraries, and `ibnd scan --json`.
    fn processes(&self, name: &str, shape: &str, cache: &Path, size: usize) {
        let compare = |figure: &str, start: &dyn Fn(&Path) -> Command, arguments: &[&Path]| {
            let tool =
                |library: Library| timed(figure, library.under(&mut start(IBNETDISCOVER.as_ref())).args(arguments));
            let mut ibnd = || timed(figure, start(IBND.as_ref()).args(["scan", "--json"]).args(arguments));
            let [stock, ours, ibnd] =
                medians(ROUNDS[size], [&mut || tool(Library::Stock), &mut || tool(Library::Ours), &mut ibnd]);
            print_rows(name, "tool", [&stock, &ours, &Figures::new()], |_| Some(1.0));
            print_rows(name, "ibnd", [&stock, &ibnd, &Figures::new()], |_| Some(1.0));
        };
        compare("process-from-cache", &|program| Command::new(program), &["--load-cache".as_ref(), cache]);
        if cases::SIZES[size] == "large" {
            compare("process-without-waits", &|program| modelled(program, shape), &[]);
        } else {
            let ibsim = Ibsim::start(&shapes::parse(shape).unwrap().to_ibsim());
            compare("process-on-ibsim", &|program| ibsim.client(program), &[]);
        }
    }

    /// Our load, grouping included, for each port: it must not grow with the fabric, whatever the GUIDs.
    fn growth(&self) {
        const BUCKETS: u64 = 137;
        type Change = fn(&mut ibnetdisc_sim::SimNode, u64);
        let changes: [(&str, Change); 3] = [
            ("sequential GUIDs", |_, _| {}),
            ("GUIDs in one bucket", |node, position| node.guid = (position + 1) * BUCKETS),
            ("one system image GUID", |node, _| node.system_guid = 1),
        ];
        for (name, change) in changes {
            let [medium, large] = [shapes::fat_tree(4000, 40), shapes::fat_tree(40960, 64)].map(|mut topology| {
                (0..).zip(&mut topology.nodes).for_each(|(position, node)| change(node, position));
                let ports: usize =
                    topology.nodes.iter().map(|node| node.ports.len() - usize::from(!node.is_switch())).sum();
                let cache = self.cache(&topology);
                let [ours] = medians(
                    9,
                    [&mut || self.on_files(Library::Ours.under(&mut Command::new(&self.calls)), "file", &cache)],
                );
                ours["load"] * 1e9 / ports as f64
            });
            println!("growth, {name}: a load takes {medium:.0} ns a port at 4,500 nodes and {large:.0} ns at 44,544");
        }
    }
}
