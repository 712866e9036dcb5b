//! Tables that OpenSM wrote, beside `dump_fts`, `ibroute` and `check_lft_balance`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use ibnetdisc::{Table, read_table_dump};
use ibnetdisc_sim::{Topology, shapes};

use crate::rig::{IBND, Outcome, invoke};
use crate::support::ibsim::Ibsim;
use crate::support::{run, text};

fn routed(topology: &Topology, options: &[&str]) -> Ibsim {
    let sim = Ibsim::start(&topology.to_ibsim());
    sim.route(options);
    fs::write(sim.folder().join("lfts"), run(&mut sim.client("dump_fts")).stdout).unwrap();
    run(sim.client("ibnetdiscover").args(["--cache", "cache"]));
    sim
}

fn ibnd(sim: &Ibsim, line: &str) -> Outcome {
    invoke(sim.client(IBND), line)
}

fn routes(dump: &[u8]) -> BTreeMap<(u64, usize), u8> {
    let mut routes = BTreeMap::new();
    let add = |table: Table<'_>| {
        let entries = table.ports.iter().enumerate().filter(|(_, port)| **port != Table::NO_ROUTE);
        routes.extend(entries.map(|(lid, &port)| ((table.guid, lid), port)));
    };
    read_table_dump(dump, add).unwrap();
    routes
}

fn assert_live_tables_equal_the_dump_in_this_folder() {
    let mut port = ibnetdisc::LocalPort::open(None, None).unwrap();
    let fabric = ibnetdisc::Fabric::load("cache").unwrap();
    let mut live = BTreeMap::new();
    let unread = fabric.read_tables(&mut port, &Default::default(), |table| {
        live.extend(table.ports.iter().enumerate().map(|(lid, &port)| ((table.guid, lid), port)));
    });
    live.retain(|_, port| *port != Table::NO_ROUTE);
    assert!(unread.unwrap().is_empty());
    assert_eq!(live, routes(&fs::read("lfts").unwrap()));
}

#[test]
fn live_tables_equal_every_form_of_dump() {
    // Only a new process can be ibsim's client, so the test runs itself for the part that uses the API.
    const AS_CLIENT: &str = "IBND_TEST_AS_CLIENT";
    if std::env::var_os(AS_CLIENT).is_some() {
        return assert_live_tables_equal_the_dump_in_this_folder();
    }
    let sim = routed(&shapes::fat_tree(54, 6).with_lmc(1), &["--lmc", "1", "-D", "0x43"]);
    let mut itself = sim.client(std::env::current_exe().unwrap());
    let said = run(itself.env(AS_CLIENT, "1").arg("live_tables_equal_every_form_of_dump")).stdout;
    assert!(text(&said).contains("1 passed"));

    let read = |name| fs::read(sim.folder().join(name)).unwrap();
    let expected = routes(&read("lfts"));
    assert_eq!(expected.len(), 45 * (54 * 2 + 45));
    assert_eq!(routes(&read("opensm-lfts.dump")), expected);
    for line in ["dump_fts -n", "dump_fts -a", "dump_lfts 2>&1", "dump_fts -M; dump_fts"] {
        assert_eq!(routes(&run(sim.client("sh").args(["-c", line])).stdout), expected, "{line}");
    }
    let one = routes(&run(sim.client("ibroute").args(["-D", "0,1"])).stdout);
    assert!(one.len() == 54 * 2 + 45 && one.iter().all(|(key, port)| expected[key] == *port));

    let live = ibnd(&sim, "lft-balance --json -v").json();
    assert_eq!(live["switches"].as_array().unwrap().len(), 45);
    for line in ["--lfts lfts", "--load-cache cache", "--load-cache cache --lfts lfts"] {
        assert_eq!(ibnd(&sim, &format!("lft-balance --json -v {line}")).json()["switches"], live["switches"], "{line}");
    }
}

#[test]
fn all_ports_names_the_switches_that_the_script_names() {
    let mut uneven = shapes::fat_tree(40, 12);
    uneven.pull((41, 8));
    let mut named = 0;
    for topology in [shapes::fat_tree(16, 4), uneven, shapes::dragonfly(3, 3, 2), shapes::fat_tree(60, 36)] {
        let sim = routed(&topology, &[]);
        let said = text(&run(sim.client("check_lft_balance").args(["-l", "lfts", "-i", "cache"])).stdout);
        let lines = said.lines().filter(|line| line.starts_with("Unbalanced"));
        let theirs: BTreeSet<_> = lines.map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect();
        let ours = ibnd(&sim, "lft-balance --all-ports --json --load-cache cache --lfts lfts").findings();
        assert_eq!(ours.into_iter().map(|(_, guid)| guid).collect::<BTreeSet<_>>(), theirs);
        named += theirs.len();
    }
    assert!(named >= 8);
}

#[test]
fn the_default_is_silent_on_a_full_tree_that_opensm_has_routed() {
    let mut with_sharp = shapes::fat_tree(32, 8);
    for switch in 32..44 {
        let spare = with_sharp.nodes[switch].ports[0].clone();
        with_sharp.nodes[switch].ports.push(spare);
        let node = with_sharp.add_host("Mellanox Technologies Aggregation Node");
        with_sharp.cable(switch, node);
    }
    for topology in [shapes::fat_tree(128, 8), shapes::fat_tree(48, 12), with_sharp] {
        for engine in ["minhop", "ftree"] {
            let outcome = ibnd(&routed(&topology, &["-R", engine]), "lft-balance");
            assert!(outcome.status == 0 && outcome.out.starts_with("The routes are balanced"), "{engine} {outcome:?}");
        }
    }
}
