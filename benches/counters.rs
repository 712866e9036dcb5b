//! Times `ibnd counters` and the rounds of `ibnd watch` beside `ibqueryerrors`, on the simulator's clock.
//!
//! Each argument must be part of a fabric's name for it to run: `medium`, `torus`, `loss`.

#[path = "../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "this benchmark uses a part")]
#[path = "library/table.rs"]
mod table;

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::Duration;

use ibnetdisc::LocalPort;
use ibnetdisc::query::counters::Monitor;
use ibnetdisc::session::Session;
use ibnetdisc_sim::{Model, shapes};
use support::library::{self, Library};
use table::{Figures, medians, print_heading, print_rows};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");
const CHILD: &str = "--child";
const MEDIUM: &str = "fat-tree:4000:40";

/// How many rounds after the first are averaged.
const LATER_ROUNDS: u32 = 3;

struct Case {
    name: &'static str,
    shape: &'static str,
    setting: Option<(&'static str, &'static str)>,
    /// For one reading, and for a later round.
    goals: [f64; 2],
}

const CASES: [Case; 8] = [
    Case { name: "small fat tree", shape: "fat-tree:120:40", setting: None, goals: [2.0, 2.0] },
    Case { name: "medium fat tree", shape: MEDIUM, setting: None, goals: [2.5, 7.0] },
    Case { name: "medium 1% loss", shape: MEDIUM, setting: Some(("SIM_LOSS", "0.01")), goals: [100.0, 100.0] },
    // Stock reads only the traffic, which is one of our two packets for each port.
    Case { name: "medium older agents", shape: MEDIUM, setting: Some(("SIM_COUNTERS", "extended")), goals: [2.0, 2.0] },
    // Counters that are nearly equal cannot show that no LIDs were traded, so most nodes are asked.
    Case { name: "medium just cleared", shape: MEDIUM, setting: Some(("SIM_COUNTERS", "uptime:0")), goals: [2.5, 2.0] },
    Case { name: "medium torus", shape: "torus:8:8", setting: None, goals: [2.0, 2.0] },
    Case { name: "medium dragonfly", shape: "dragonfly:32:16:8", setting: None, goals: [2.0, 2.0] },
    Case { name: "large fat tree", shape: "fat-tree:40960:64", setting: None, goals: [2.5, 7.0] },
];

fn main() {
    let arguments = table::arguments();
    if let [first, rounds] = &arguments[..] {
        if first == CHILD {
            return monitor(rounds.parse().unwrap());
        }
    }
    print_heading();
    CASES.iter().filter(|case| table::is_wanted(case.name)).for_each(Case::run);
}

/// What a Rust program would do: read, and judge.
fn monitor(rounds: u32) {
    let mut session = Session::new(LocalPort::open(None, None).unwrap());
    let mut monitor = Monitor::new(Default::default(), Duration::MAX);
    let mut earlier = None;
    for _ in 0..rounds {
        let now = monitor.round(&mut session).unwrap();
        assert!(now.findings(earlier.as_deref()).is_empty());
        earlier = Some(now);
    }
}

impl Case {
    /// The time and the packets of a whole process.
    fn time(&self, program: impl AsRef<OsStr>, line: &str) -> (f64, f64) {
        let mut command: Command = library::on_simulator(program, self.shape);
        Library::Stock.under(&mut command).envs([("SIM_CLOCK", "virtual"), ("SIM_STATS", "1")]).envs(self.setting);
        let said = support::text(&support::run(command.args(line.split(' ')).stdout(Stdio::null())).stderr);
        let sum = |name| said.split_whitespace().filter_map(|word| word.strip_prefix(name)?.parse::<f64>().ok()).sum();
        (sum("elapsed="), sum("sent="))
    }

    /// A round's share of what more rounds add. `line` ends where their number goes.
    fn later_round(&self, program: &OsStr, line: &str) -> Figures {
        let [one, more] = [1, 1 + LATER_ROUNDS].map(|rounds| self.time(program, &format!("{line} {rounds}")));
        let rounds = f64::from(LATER_ROUNDS);
        [("later round".into(), (more.0 - one.0) / rounds), ("packets".into(), ((more.1 - one.1) / rounds).round())]
            .into()
    }

    fn run(&self) {
        let (time, packets) = self.time("/usr/sbin/ibqueryerrors", "--skip-sl --counters");
        let stock = ["one reading", "later round"].map(|figure| (figure.into(), time));
        let stock = stock.into_iter().chain([("packets".into(), packets)]).collect();
        let topology = shapes::parse(self.shape).unwrap();
        let ports = topology.nodes.iter().map(|node| f64::from(node.port_count())).sum::<f64>();
        let floors =
            [("later round".into(), ports * Model::default().port_time.as_secs_f64()), ("packets".into(), ports)];
        let goal = |figure: &str| Some(self.goals[["one reading", "later round"].iter().position(|&it| it == figure)?]);

        let (folder, this) = (tempfile::tempdir_in("/dev/shm").unwrap(), std::env::current_exe().unwrap());
        let watch = format!("watch --interval 0 --textfile {}/ibnd.prom --count", folder.path().display());
        let measure = |program: &OsStr, once: &str, rounds: &str| {
            let mut figures = self.later_round(program, rounds);
            figures.insert("one reading".into(), self.time(program, once).0);
            figures
        };
        let [ibnd, rust] = medians(
            if ports > 100_000.0 { 1 } else { 3 },
            [&mut || measure(IBND.as_ref(), "counters", &watch), &mut || measure(this.as_ref(), "--child 1", CHILD)],
        );
        let floors = floors.into();
        print_rows(self.name, "ibnd", [&stock, &ibnd, &floors], goal);
        print_rows(self.name, "Rust", [&stock, &rust, &floors], goal);
    }
}
