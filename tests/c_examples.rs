//! The programs in `examples` do what their heads say.

mod support;

use std::path::Path;

use ibnetdisc_sim::{Topology, shapes};
use support::harness::{Bench, fabric, program};
use support::ibsim::Ibsim;
use support::library::Library::Ours;

fn run(bench: Bench, example: &Path, arguments: &[&str]) -> (i32, String) {
    let output = bench.command(Ours, example).args(arguments).output().unwrap();
    (output.status.code().unwrap(), support::text(&output.stdout))
}

#[test]
fn cables_lists_each_cable_once_and_escapes_descriptions() {
    let cables = program(&["examples/cables.c"], Ours);
    let (code, listing) = run(Bench::Simulator("random:2:15"), &cables, &[]);
    let count = shapes::random(2, 15).scan().cables().count();
    assert_eq!((code, listing.matches(" -- ").count()), (0, count));
    assert!(listing.ends_with(&format!("\n{count} cables\n")));

    let mut topology = Topology::default();
    let hosts = [topology.add_host(b"a\"\n\x1b[2J\xff"), topology.add_host([b'x'; 64])];
    topology.cable(hosts[0], hosts[1]);
    let folder = tempfile::tempdir().unwrap();
    topology.scan().save(folder.path().join("cache"), ibnetdisc::IfExists::Fail).unwrap();
    let near = r#"0x0002c90300000010 "a\x22\x0a\x1b[2J\xff" [1]"#;
    let expected = format!("{near} -- 0x0002c90300000020 \"{}\" [1]\n1 cables\n", "x".repeat(64));
    assert_eq!(run(Bench::Files(folder.path()), &cables, &["cache"]), (0, expected));
    assert_eq!(run(Bench::Files(folder.path()), &cables, &["absent"]), (1, String::new()));
}

#[test]
fn baseline_shows_a_moved_cable_and_saves_no_partial_scan() {
    let baseline = program(&["examples/baseline.c"], Ours);
    let mut topology = shapes::fat_tree(3, 4);
    let before = Ibsim::start(&topology.to_ibsim());
    let file = before.folder().join("baseline.cache");
    let on = |sim: &Ibsim, verb| run(Bench::Ibsim(sim), &baseline, &[verb, file.to_str().unwrap()]);
    assert_eq!(on(&before, "compare").0, 2);
    assert_eq!(on(&before, "save"), (0, String::new()));
    assert_eq!(on(&Ibsim::start(&fabric("faulty/dup-guid-ca")), "save").0, 2);
    assert_eq!(on(&before, "compare"), (0, String::new()));

    topology.plug((2, 1), (4, 4));
    let (leaf, host) = (r#"0x0002c90200000050 "leaf1""#, r#"0x0002c90300000030 "node00002 mlx5_0" [1]"#);
    let expected = format!("gone: {leaf} [1] -- {host}\nnew: {leaf} [4] -- {host}\n");
    assert_eq!(on(&Ibsim::start(&topology.to_ibsim()), "compare"), (1, expected));
}

#[test]
fn monitor_tells_a_whole_scan_from_a_partial_one() {
    let monitor = program(&["examples/monitor.c"], Ours);
    let check = |name| run(Bench::Ibsim(&Ibsim::start(&fabric(name))), &monitor, &[]);
    assert_eq!(check("ordinary/basic"), (0, "OK: nodes=10 problems=0\n".into()));
    let (code, report) = check("ordinary/dup-lid");
    assert!(code == 1 && report.starts_with("WARNING: ") && report.contains("duplicate LID 40"), "{report}");
    let (code, report) = check("faulty/drop-nodeinfo-ca");
    let expected = "CRITICAL: nodes=9 problems=1\n0x0000000000003000 \"S2\": no answer to NodeInfo beyond ";
    assert!(code == 2 && report.starts_with(expected), "{report}");

    let mut denied = Bench::Simulator("fat-tree:4:4").command(Ours, &monitor);
    let denied = denied.env("SIM_OPEN_ERRNO", libc::EACCES.to_string()).output().unwrap();
    assert_eq!(
        (denied.status.code(), &denied.stdout[..]),
        (Some(3), &b"UNKNOWN: cannot scan: Permission denied\n"[..])
    );
}
