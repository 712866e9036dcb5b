//! Tables that OpenSM wrote, beside `ibdmchk`.

use std::fs;
use std::process::Command;

use ibnetdisc::read_table_dump;
use ibnetdisc_sim::{Topology, clusters, shapes};

use super::{Walk, fdbs, kinds, ring, spoil};
use crate::rig::{IBND, Outcome, guid, invoke};
use crate::support::ibsim::Ibsim;
use crate::support::{run, text};

/// Has `engine` route the topology, and copies its tables in. `updn` is rooted at the last switch.
fn route(topology: &mut Topology, engine: &str) -> Ibsim {
    let sim = Ibsim::start(&topology.to_ibsim());
    let root = topology.nodes.iter().rposition(|node| node.is_switch()).unwrap();
    fs::write(sim.folder().join("roots"), guid(topology, root) + "\n").unwrap();
    let options = format!("-D 0x43 -R {engine} --lmc {}", topology.nodes[0].lmc);
    let roots = if engine == "updn" { &["-a", "roots"][..] } else { &[] };
    let log = sim.route(&[&options.split(' ').collect::<Vec<_>>(), roots].concat());
    assert!(log.contains(&format!("{engine} tables configured")), "{engine}");
    let dump = fs::read(sim.folder().join("opensm.fdbs")).unwrap();
    let copy = |table: ibnetdisc::Table<'_>| {
        topology.nodes.iter_mut().find(|node| node.guid == table.guid).unwrap().table = table.ports.to_vec();
    };
    read_table_dump(dump.as_slice(), copy).unwrap();
    sim
}

fn ibnd(sim: &Ibsim, line: &str) -> Outcome {
    invoke(sim.client(IBND), line)
}

/// The paths, the missing paths, and the verdict on credit loops, which `ibdmchk` gives only if no path is missing.
fn ibdmchk(sim: &Ibsim, tables: &str) -> (usize, usize, Option<bool>) {
    let mut command = Command::new("stdbuf");
    command.args(["-oL", "ibdmchk", "-s", "opensm-subnet.lst", "-m", "opensm.mcfdbs", "-f", tables]);
    // It crashes after it has printed its results.
    let said = text(&command.current_dir(sim.folder()).output().unwrap().stdout);
    let number_after = |words: &str| {
        let line = said.lines().find(|line| line.contains(words) && line.contains(" paths"))?;
        line.split(words).nth(1)?.split(' ').next()?.parse().ok()
    };
    let paths = number_after("Scanned:").or(number_after("out of:"));
    let paths = paths.unwrap_or_else(|| panic!("ibdmchk counted no paths; has `make deps` run?\n{said}"));
    let missing = number_after("-E- Found ").unwrap_or(0);
    (paths, missing, (missing == 0).then(|| !said.contains("no credit loops found")))
}

#[test]
fn the_paths_and_credit_loops_are_those_of_ibdmchk_and_of_a_plain_walk() {
    let mut verdicts = Vec::new();
    for (mut topology, engines) in [
        (shapes::fat_tree(54, 6), &["minhop", "updn", "ftree"][..]),
        (shapes::fat_tree(30, 8).with_lmc(2), &["minhop", "updn"]),
        (ring(7, 2), &["minhop", "updn"]),
        (shapes::torus(3, 1), &["minhop", "updn"]),
        (shapes::torus(3, 1).with_lmc(1), &["minhop"]),
    ] {
        for engine in engines {
            let sim = route(&mut topology, engine);
            let live = ibnd(&sim, "routes --json").json();
            for faults in [0, 1, 12] {
                spoil(&mut topology, &mut fastrand::Rng::with_seed(verdicts.len() as u64), faults);
                fs::write(sim.folder().join("spoilt.fdbs"), fdbs(&topology)).unwrap();
                let tables = if faults == 0 { "opensm.fdbs" } else { "spoilt.fdbs" };
                let report = ibnd(&sim, &format!("routes opensm-subnet.lst --json --lfts {tables}")).json();
                let [paths, failed] = ["paths", "failed_paths"].map(|field| report[field].as_u64().unwrap() as usize);
                let has_loop = kinds(&report).contains(&"credit_loop");

                let walk = Walk::of(&topology);
                assert_eq!((paths, failed, has_loop), (walk.paths, walk.failed.len(), walk.has_credit_loop()));
                // With an LMC, it stops before it follows a path.
                if topology.nodes[0].lmc == 0 {
                    assert_eq!(ibdmchk(&sim, tables), (paths, failed, (failed == 0).then_some(has_loop)), "{engine}");
                }
                assert!(faults > 0 || (&live["paths"], kinds(&live)) == (&report["paths"], kinds(&report)), "{live}");
                verdicts.push((failed > 0, has_loop));
            }
        }
    }
    assert!([(false, false), (false, true), (true, false)].iter().all(|verdict| verdicts.contains(verdict)));
}

/// A full tree less the hosts for which `is_absent` holds.
fn part_filled(mut topology: Topology, is_absent: impl Fn(usize) -> bool) -> Topology {
    let hosts = topology.nodes.iter().take_while(|node| !node.is_switch()).count();
    (1..hosts).filter(|&host| is_absent(host)).for_each(|host| _ = topology.pull((host, 1)));
    topology
}

#[test]
fn trees_that_ftree_has_routed_give_no_warning_but_a_switch_that_is_then_skewed_does() {
    for mut topology in [
        part_filled(shapes::fat_tree(128, 16), |host| host % 8 >= 5),
        part_filled(shapes::fat_tree(128, 16), |host| host >= 8 && host % 8 >= 2),
        part_filled(shapes::fat_tree(96, 24), |host| host % 12 > host / 12 + 4),
        part_filled(shapes::fat_tree(128, 8), |host| host % 4 == 3),
        part_filled(shapes::fat_tree(128, 8), |host| host % 4 > host / 4 % 3 + 1),
        clusters::directors(2, 12, 2, 8),
    ] {
        let sim = route(&mut topology, "ftree");
        for command in ["routes", "lft-balance"] {
            let outcome = ibnd(&sim, command);
            assert_eq!(outcome.status, 0, "{outcome:?}");
        }

        let leaf = topology.peer((0, 1)).unwrap().0;
        let uplinks = topology.nodes[leaf].cables().filter(|(_, far)| topology.nodes[far.0].is_switch());
        let uplinks: Vec<_> = uplinks.map(|(port, _)| port).collect();
        topology.nodes[leaf].table.iter_mut().filter(|port| uplinks.contains(port)).for_each(|port| *port = uplinks[0]);
        fs::write(sim.folder().join("skewed.fdbs"), fdbs(&topology)).unwrap();
        let findings = ibnd(&sim, "lft-balance --json --lfts skewed.fdbs").findings();
        assert!(findings.contains(&("unbalanced".to_owned(), guid(&topology, leaf))), "{findings:?}");
        let is_leaf = |guid_text: &String| {
            let node = (0..topology.nodes.len()).find(|&node| guid(&topology, node) == *guid_text).unwrap();
            topology.nodes[node].cables().any(|(_, far)| !topology.nodes[far.0].is_switch())
        };
        assert_eq!(findings.iter().filter(|(_, guid)| is_leaf(guid)).count(), 1, "{findings:?}");
    }
}

#[test]
fn a_skew_between_parallel_cables_is_not_taken_for_the_work_of_ftree() {
    // Each of the four leaves, from node 48, has parallel cables to each spine, from port 13.
    let mut topology = shapes::fat_tree(48, 24);
    topology.pull((47, 1));
    let sim = route(&mut topology, "ftree");
    assert_eq!(topology.peer((48, 13)).unwrap().0, topology.peer((48, 14)).unwrap().0);
    topology.nodes[48].table.iter_mut().filter(|port| **port == 14).for_each(|port| *port = 13);
    fs::write(sim.folder().join("skewed.fdbs"), fdbs(&topology)).unwrap();
    let findings = ibnd(&sim, "lft-balance --json --lfts skewed.fdbs").findings();
    assert_eq!(findings, [("unbalanced".to_owned(), guid(&topology, 48))]);
}

#[test]
fn trees_of_two_levels_give_no_finding_under_minhop() {
    let mut cut = shapes::fat_tree(60, 16);
    cut.pull((61, 12));
    for mut topology in
        [cut, clusters::rails(4, 8, 4, 4, 2), part_filled(shapes::fat_tree(96, 24), |host| host % 7 == 3)]
    {
        let sim = route(&mut topology, "minhop");
        for command in ["routes --json", "lft-balance --json"] {
            assert_eq!(kinds(&ibnd(&sim, command).json()), [""; 0], "{command}");
        }
    }
}

#[test]
fn what_dump_fts_leaves_out_is_unknown_and_is_read_live() {
    let mut wide = Topology::default();
    let hosts: Vec<_> = (0..4).map(|host| wide.add_host(format!("node{host}"))).collect();
    let switch = wide.add_switch(144, "wide");
    hosts.into_iter().zip([1, 2, 130, 140]).for_each(|(host, port)| wide.plug((host, 1), (switch, port)));
    let mut top_is_64 = shapes::fat_tree(16, 8);
    top_is_64.nodes[15].ports[1].lid = 64;

    for (mut topology, left_out) in [(wide, 6), (top_is_64, 15)] {
        let sim = route(&mut topology, "minhop");
        fs::write(sim.folder().join("lfts"), run(&mut sim.client("dump_fts")).stdout).unwrap();
        for (source, most_unknown) in [("--lfts lfts", left_out), ("--lfts opensm-lfts.dump", 0), ("", 0)] {
            let report = ibnd(&sim, &format!("routes --json {source}")).json();
            assert_eq!((kinds(&report), &report["failed_paths"]), (vec![], &0.into()), "{source}");
            // Later releases of dump_fts leave out less.
            assert!([0, most_unknown].contains(&report["unknown_paths"].as_u64().unwrap()), "{report}");
            assert_eq!(ibnd(&sim, &format!("lft-balance {source}")).status, 0, "{source}");
        }
    }
}
