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
    assert!(
        live.out.ends_with(
            "Switches: 12\nHosts: 32\nServers: 32\nCables: 64\n       64  4xHDR\nChassis: 0\nProblems: none\n"
        )
    );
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
fn a_host_whose_link_is_down_says_so_and_keeps_the_baseline() {
    let mut topology = shapes::fat_tree(8, 4);
    let saved = Saved::new(&topology);
    let baseline = fs::read(saved.path("cache")).unwrap();
    topology.pull(topology.home());
    let sim = Ibsim::start(&topology.to_ibsim());
    for name in ["cache", "new"] {
        let outcome = invoke(sim.client(IBND), &format!("scan --cache {}", saved.path(name).display()));
        assert!(outcome.status == 1 && outcome.out.contains("link is down"), "{outcome:?}");
        assert!(outcome.err.contains("was not saved"), "{outcome:?}");
    }
    assert!(fs::read(saved.path("cache")).unwrap() == baseline && !saved.path("new").exists());
}

#[test]
fn only_a_cache_or_an_empty_file_is_replaced() {
    let saved = Saved::new(&shapes::fat_tree(8, 4));
    saved.write("notes.txt", "Order cables.\n");
    let outcome = saved.ibnd("scan --cache notes.txt");
    assert!(outcome.status == 2 && outcome.out.is_empty() && outcome.err.contains("no cache file"), "{outcome:?}");
    assert_eq!(fs::read(saved.path("notes.txt")).unwrap(), b"Order cables.\n");
    saved.write("empty", "");
    for name in ["empty", "cache"] {
        assert_eq!(saved.ibnd(&format!("scan --cache {name}")).status, 0);
        assert_eq!(Fabric::load(saved.path(name)).unwrap().cables().count(), 16);
    }
}

#[test]
fn a_cache_on_standard_output_is_all_that_goes_there() {
    let saved = Saved::new(&shapes::fat_tree(8, 4));
    assert_eq!(saved.ibnd("scan --cache expected").status, 0);
    for line in ["\"$@\" > copy", "\"$@\" | cat > copy"] {
        let mut shell = saved.command("sh");
        shell.args(["-c", line, "sh", IBND]);
        assert_eq!(invoke(shell, "scan cache --cache /dev/stdout").status, 0);
        assert!(fs::read(saved.path("copy")).unwrap() == fs::read(saved.path("expected")).unwrap(), "{line}");
    }
    let outcome = saved.ibnd("scan --json --cache /dev/stdout");
    assert_eq!((outcome.status, outcome.out.as_str()), (2, ""));
}

#[test]
fn a_memory_limit_is_an_error_wherever_it_is_met() {
    let saved = Saved::new(&shapes::fat_tree(4000, 40));
    saved.write("text", run(saved.command("/usr/sbin/ibnetdiscover").args(["--load-cache", "cache"])).stdout);
    // The limit on data leaves out the stack and the code, so that it is allocations that fail.
    let limited = |kibibytes: u32, line: &str| {
        let mut shell = saved.command("sh");
        shell.args(["-c", &format!("ulimit -d {kibibytes} && exec \"$@\""), "sh", IBND]);
        shell.env_remove("RUST_BACKTRACE");
        invoke(shell, line)
    };
    for line in ["scan --json cache", "scan --slurm text", "fat-tree --dot text", "check cache"] {
        let outcomes = (1536..).step_by(384).map(|kibibytes| limited(kibibytes, line));
        let errors: Vec<_> = outcomes.take_while(|outcome| outcome.status > 1).take(200).collect();
        assert!((2..200).contains(&errors.len()), "{line}");
        assert!(errors.iter().all(|it| it.status == 2 && it.err.contains("memory")), "{errors:?}");
    }
}

#[test]
fn with_no_adapter_the_error_says_that_a_file_will_do() {
    let mut command = on_simulator(IBND, "fat-tree:8:4");
    command.env("SIM_OPEN_ERRNO", libc::ENODEV.to_string());
    let outcome = invoke(command, "scan");
    assert!(outcome.status == 2 && outcome.err.contains("give a file as FABRIC"), "{outcome:?}");
}

#[test]
fn gaps_in_a_stock_cache_are_noticed() {
    for (fault, complete) in [("", serde_json::Value::Null), ("do Error \"N5\" 100 17\n", false.into())] {
        let sim = Ibsim::start(&(shapes::fat_tree(32, 8).to_ibsim() + fault));
        run(sim.client("ibnetdiscover").args(["--cache", "cache"]));
        let json = invoke(sim.client(IBND), "fat-tree --json --load-cache cache").json();
        assert_eq!(json.get("complete"), Some(&complete));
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
    let line = format!("stty cols 80; '{IBND}' lft-balance --config /dev/null --node-name-map /dev/null");
    on_terminal.env("TERM", "xterm").args(["-qc", &line, "/dev/null"]);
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
    for line in ["", "scan --json --dot", "scan --csv --slurm", "fat-tree -P 256", "scan --load-cache /dev/null"] {
        assert_eq!(invoke(Command::new(IBND), line).status, 2, "{line}");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(invoke(Command::new(IBND), &format!("completions {shell}")).out.contains("all-ports"));
    }
    assert!(invoke(Command::new(IBND), "--version").out.contains("C struct layout"));
}
