//! Scanning, options, exit statuses and streams.

use std::fs;
use std::process::{Command, Stdio};

use ibnetdisc::Fabric;
use ibnetdisc_sim::{Wire, shapes};

use crate::rig::{IBND, Outcome, Saved, dump, guid, invoke};
use crate::support::ibsim::Ibsim;
use crate::support::library::on_simulator;
use crate::support::{run, text};

#[test]
fn a_scan_is_summarised_printed_and_saved() {
    let topology = shapes::fat_tree(32, 8);
    let sim = Ibsim::start(&topology.to_ibsim());
    let live = invoke(sim.client(IBND), "scan --cache saved -C ibsim0 -P 1 -t 2000 -o 2");
    assert_eq!(live.status, 0, "{live:?}");
    assert!(live.out.ends_with("Switches: 12\nHosts: 32\nCables: 64\n       64  4xHDR\nChassis: 0\nProblems: none\n"));
    assert_eq!(invoke(sim.client(IBND), "scan --load-cache saved").out, live.out);
    assert!(text(&run(sim.client("ibnetdiscover").args(["--load-cache", "saved"])).stdout).contains("leaf7"));

    let json = invoke(sim.client(IBND), "scan --json").json();
    let nodes = json["nodes"].as_array().unwrap();
    let host = nodes.iter().find(|node| node["guid"] == guid(&topology, 5)).unwrap();
    assert_eq!((nodes.len(), &json["complete"], &host["type"]), (44, &true.into(), &"host".into()));
    assert_eq!(host["ports"][0]["peer"], serde_json::json!({ "guid": guid(&topology, 33), "port": 2 }));

    fs::write(sim.folder().join("conf"), "CA=absent0\n").unwrap();
    let outcome = invoke(sim.client(IBND), "scan --config conf");
    assert!(outcome.status == 2 && outcome.err.contains("absent0"), "{outcome:?}");
    assert_eq!(invoke(sim.client(IBND), "scan --config conf -C ibsim0").status, 0);
}

#[test]
fn an_incomplete_scan_is_said_first_and_fails() {
    let topology = shapes::fat_tree(32, 8).routed();
    let mut wire = Wire::new(topology.clone());
    wire.faults.mute(5);
    let saved = Saved::of(&Fabric::scan_with(&mut wire, &Default::default(), |_| {}).unwrap());
    saved.write("lfts", dump(&topology));
    for line in ["scan", "fat-tree", "lft-balance --lfts lfts"] {
        let outcome = saved.ibnd(line);
        assert!(outcome.status == 1 && outcome.out.starts_with("The scan is incomplete"), "{outcome:?}");
        let outcome = saved.ibnd(&format!("{line} --json"));
        assert!(outcome.status == 1 && outcome.out.starts_with("{\"complete\":false") && !outcome.err.is_empty());
    }
    assert!(saved.ibnd("fat-tree --dot").out.contains("The scan is incomplete"));
}

#[test]
fn gaps_in_a_stock_cache_are_noticed() {
    for (fault, complete) in [("", None), ("do Error \"N5\" 100 17\n", Some(false))] {
        let sim = Ibsim::start(&(shapes::fat_tree(32, 8).to_ibsim() + fault));
        run(sim.client("ibnetdiscover").args(["--cache", "cache"]));
        let json = invoke(sim.client(IBND), "fat-tree --json --load-cache cache").json();
        assert_eq!(json["complete"].as_bool(), complete);
    }
}

#[test]
fn the_m_key_is_used_and_never_shown() {
    const KEY: u64 = 0x5EC2_E7AB_CDEF_0123;
    let folder = tempfile::tempdir().unwrap();
    let ibnd = |line: &str| {
        let mut command = on_simulator(IBND, "fat-tree:8:4");
        command.env("SIM_MKEY", KEY.to_string()).env("SIM_CLOCK", "virtual").current_dir(folder.path());
        let outcome = invoke(command, line);
        let said = format!("{outcome:?}").to_lowercase();
        assert!(!said.contains("5ec2e7") && !said.contains(&KEY.to_string()), "{said}");
        outcome.status
    };
    fs::write(folder.path().join("good"), format!("m_key={KEY:#x}\n")).unwrap();
    fs::write(folder.path().join("bad"), format!("m_key={KEY:#x}z\n")).unwrap();
    assert_eq!(ibnd("scan"), 2);
    assert_eq!(ibnd(&format!("scan --json --cache saved -y {KEY:#x}")), 0);
    assert_eq!(ibnd("scan --config good"), 0);
    for line in ["--config bad", "--config good -y 1", &format!("-y {KEY:#x}z"), &format!("-y -{KEY}"), "-y x"] {
        assert_eq!(ibnd(&format!("scan {line}")), 2, "{line}");
    }
    let cache = fs::read(folder.path().join("saved")).unwrap();
    assert!(!cache.windows(8).any(|bytes| bytes == KEY.to_be_bytes() || bytes == KEY.to_le_bytes()));
}

#[test]
fn progress_shows_on_a_terminal_and_not_in_a_pipe() {
    let mut on_terminal = on_simulator("script", "fat-tree:32:8");
    on_terminal.env("TERM", "xterm").args(["-qc", &format!("stty cols 80; '{IBND}' lft-balance"), "/dev/null"]);
    let said = Outcome::of(&mut on_terminal).out;
    assert!(said.contains("Scanning") && said.contains("Reading tables"), "{said}");
    assert_eq!(invoke(on_simulator(IBND, "fat-tree:32:8"), "lft-balance").err, "");
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_an_error() {
    let saved = Saved::new(&shapes::fat_tree(1000, 16));
    let scan = || {
        let mut command = saved.command(IBND);
        command.args(["scan", "--json", "--load-cache", "cache"]).stderr(Stdio::piped());
        command
    };
    let mut child = scan().stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));

    let outcome = Outcome::of(scan().stdout(fs::File::create("/dev/full").unwrap()));
    assert!(outcome.status == 2 && outcome.err.contains("cannot write"));
}

#[test]
fn misuse_is_status_2_and_completions_name_the_options() {
    for line in ["", "scan --json --dot", "fat-tree -P 256", "scan --load-cache /dev/null"] {
        assert_eq!(invoke(Command::new(IBND), line).status, 2, "{line}");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(invoke(Command::new(IBND), &format!("completions {shell}")).out.contains("all-ports"));
    }
    assert!(invoke(Command::new(IBND), "--version").out.contains("C struct layout"));
}
