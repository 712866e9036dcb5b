//! Times `ibnd routes` beside `ibdmchk`, both checks of routes on many shapes, and the reading of tables on the model.
//!
//! Each argument must be part of `routes ibdmchk`, `routes shapes`, `routes torus` or `routes live` for that to run.

#[path = "../tests/support/mod.rs"]
mod support;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
#[path = "library/table.rs"]
mod table;

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use ibnetdisc::check::routes::RouteCheck;
use ibnetdisc::{BalanceCheck, BalanceRule, Fabric, IfExists, Table, Transport};
use ibnetdisc_sim::{Faults, Model, Topology, Wire, shapes};
use support::ibsim::Ibsim;
use table::{Figures, medians};

const IBND: &str = env!("CARGO_BIN_EXE_ibnd");

/// The fabric of the goals, and one ten times its size.
const MEDIUM: &str = "fat-tree:4000:40";
const LARGE: &str = "fat-tree:40960:64";

/// More switches than this take a minute to route, so only one gets a table. That shows the cost of the fabric alone.
const MOST_ROUTED: usize = 10_000;

fn main() {
    let parts: [(&str, fn()); 4] = [
        ("routes ibdmchk", peer),
        ("routes shapes", || {
            time_shapes(&["fat-tree:108:12", MEDIUM, "dragonfly:33:16:8", "chains:36:60:1", "torus:13:1", LARGE])
        }),
        ("routes torus", || time_shapes(&["torus:28:1"])),
        ("routes live", live),
    ];
    for (_, run) in parts.iter().filter(|(name, _)| table::is_wanted(name)) {
        run();
        println!();
    }
}

/// Runs `line` in `folder`, with the tables of `piped` as its input. Gives its output, time, CPU time and memory.
fn measure(folder: &Path, program: &str, line: &str, piped: Option<&Topology>) -> (String, Figures) {
    let mut command = Command::new("/usr/bin/time");
    command.args(["-q", "-o", "usage", "-f", "%U %S %M", program]).args(line.split(' ')).current_dir(folder);
    command.stdin(Stdio::piped()).stdout(std::fs::File::create(folder.join("output")).unwrap());
    let started = Instant::now();
    let mut child = command.spawn().expect("GNU time is installed; run `make deps`");
    let mut input = child.stdin.take().unwrap();
    piped.into_iter().try_for_each(|topology| topology.write_fdbs(&mut input)).unwrap();
    drop(input);
    child.wait().unwrap();
    let time = started.elapsed().as_secs_f64();
    let [output, usage] = ["output", "usage"].map(|name| support::text(&std::fs::read(folder.join(name)).unwrap()));
    let usage: Vec<f64> = usage.split_whitespace().map(|number| number.parse().unwrap()).collect();
    let figures = [("time", time), ("CPU time", usage[0] + usage[1]), ("memory", usage[2] * 1024.0)];
    (output, figures.map(|(name, value)| (name.to_owned(), value)).into())
}

/// From the files that OpenSM wrote under ibsim.
fn peer() {
    let sim = Ibsim::start(&shapes::parse(MEDIUM).unwrap().to_ibsim());
    sim.route(&["-D", "0x43"]);
    let run = |program, line, expected| {
        let (output, figures) = measure(sim.folder(), program, line, None);
        assert!(output.contains(expected), "{output}");
        figures
    };
    let stock = run("stdbuf", "-oL ibdmchk -s opensm-subnet.lst -f opensm.fdbs -m opensm.mcfdbs", "Scanned:15996000 ");
    let [ours] = medians(7, [&mut || run(IBND, "routes opensm-subnet.lst --lfts opensm.fdbs", "15996000 paths")]);
    table::print_heading();
    let goal = |figure: &str| Some(if figure == "memory" { 1.0 } else { 50.0 });
    table::print_rows("4,000 hosts, files", "ibnd", [&stock, &ours, &Figures::new()], goal);
}

fn tables(topology: &Topology) -> impl Iterator<Item = Table<'_>> {
    let switches = topology.nodes.iter().filter(|node| !node.table.is_empty());
    switches.map(|switch| Table { guid: switch.guid, ports: &switch.table })
}

fn through_rust(fabric: &Fabric, topology: &Topology, command: &str) -> f64 {
    let started = Instant::now();
    if command == "routes" {
        let mut check = RouteCheck::new(fabric);
        tables(topology).for_each(|table| check.add(table));
        let routes = check.finish(&[]);
        assert_eq!((routes.failed_paths, routes.tables), (0, tables(topology).count()));
    } else {
        let mut check = BalanceCheck::new(fabric, BalanceRule::Interchangeable).unwrap();
        tables(topology).for_each(|table| check.add(table));
        assert_eq!(check.finish(&[]).unwrap().switches.len(), tables(topology).count());
    }
    started.elapsed().as_secs_f64()
}

/// The commands read an `.fdbs` file from a pipe, so they are given by their CPU time.
fn time_shapes(shapes: &[&str]) {
    println!("shape               nodes  check        through     entries      time  for an entry     memory");
    let mut medium_entry = f64::NAN;
    for &shape in shapes {
        let mut topology = shapes::parse(shape).unwrap();
        let (fabric, folder) = (topology.scan(), tempfile::tempdir().unwrap());
        fabric.save(folder.path().join("cache"), IfExists::Fail).unwrap();
        if fabric.switches().count() <= MOST_ROUTED {
            topology = topology.routed();
        } else if let Some(switch) = topology.nodes.last_mut() {
            switch.table = (2..=switch.port_count()).cycle().take(fabric.nodes().len() + 1).collect();
        }
        let entries: usize = tables(&topology).map(|table| table.ports.len()).sum();
        let row = |check: &str, through: &str, time: f64, rest: &str| {
            let (nodes, each) = (fabric.nodes().len(), time / entries as f64 * 1e9);
            println!(
                "{shape:<18} {nodes:>6}  {check:<12} {through:<8} {entries:>10} {time:>7.3} s {each:>10.1} ns{rest}"
            );
        };
        for check in ["routes", "lft-balance"] {
            row(check, "Rust", through_rust(&fabric, &topology, check), "");
        }
        for check in ["routes", "lft-balance"] {
            let (output, figures) =
                measure(folder.path(), IBND, &format!("{check} cache --lfts - --json"), Some(&topology));
            assert!(output.contains(&format!("\"tables\":{}", tables(&topology).count())), "{output}");
            let (time, megabytes) = (figures["CPU time"], figures["memory"] / 1e6);
            let (each, mut rest) = (time / entries as f64, format!(" {megabytes:>7.1} MB"));
            match (check, shape) {
                ("routes", MEDIUM) => medium_entry = each,
                ("routes", LARGE) => {
                    let mark = if each > 2.0 * medium_entry || megabytes >= 500.0 { " SHORT" } else { "" };
                    rest += &format!("  {:.2} times 4,000 hosts' entry; goals 2 and 500 MB{mark}", each / medium_entry);
                }
                _ => {}
            }
            row(check, "ibnd", time, &rest);
        }
    }
}

/// On the model's clock. The port's limit is its time for one packet for each block of each table.
fn live() {
    println!("shape               loss  tables  packets  modelled  port's limit   ratio  goal");
    for shape in [MEDIUM, "dragonfly:33:16:8", "torus:10:3"] {
        let topology = Arc::new(shapes::parse(shape).unwrap().routed());
        let fabric = topology.scan();
        let blocks: usize = tables(&topology).map(|table| table.ports.len().div_ceil(64)).sum();
        let limit = Model::default().port_time.as_secs_f64() * blocks as f64;
        for loss in [0.0, 0.01] {
            let mut wire = Wire::with_faults(Arc::clone(&topology), Faults { loss, ..Faults::default() }, 1);
            let mut check = RouteCheck::new(&fabric);
            let unread = fabric.read_tables(&mut wire, &Default::default(), |table| check.add(table)).unwrap();
            let routes = check.finish(&unread);
            let (time, is_whole) = (wire.now().as_secs_f64(), routes.failed_paths + routes.unknown_paths == 0);
            let (goal, is_met) =
                if loss > 0.0 { ("whole", is_whole) } else { ("1.10", is_whole && time <= 1.1 * limit) };
            let (tables, packets, mark) = (routes.tables, wire.stats.sent, if is_met { "" } else { " SHORT" });
            println!(
                "{shape:<18} {:>4}% {tables:>7} {packets:>8} {time:>7.2} s {limit:>11.2} s {:>7.2}  {goal}{mark}",
                100.0 * loss,
                time / limit
            );
        }
    }
}
