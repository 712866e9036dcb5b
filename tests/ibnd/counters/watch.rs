//! The commands on the preloaded simulator.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::watcher::{Daemon, Metrics, ask, get, wait_for};
use super::{CABLED_PORTS, LEAF, small};
use crate::rig::{IBND, invoke};
use crate::support::library::on_simulator;

const SMALL: &str = "fat-tree:16:8";

/// For a run that needs no real time.
fn modelled(counters: &str) -> Command {
    let mut command = on_simulator(IBND, SMALL);
    command.env("SIM_CLOCK", "exact").env("SIM_COUNTERS", counters);
    command
}

fn in_memory() -> tempfile::TempDir {
    tempfile::tempdir_in("/dev/shm").unwrap()
}

#[test]
fn counters_warns_only_of_a_rise() {
    let once = invoke(modelled("noisy:2:1:100000"), "counters");
    assert_eq!(once.status, 0, "{once:?}");
    assert!(once.out.starts_with("note: errors were counted") && once.out.contains("--interval"), "{once:?}");

    let twice = invoke(modelled("noisy:2:1:100000,silent:9"), "counters --interval 0 --json");
    let json = twice.json();
    assert_eq!((twice.status, json["ports"].as_array().unwrap().len()), (1, CABLED_PORTS - 1));
    assert_eq!([0, 1].map(|at| json["findings"][at]["kind"].as_str().unwrap()), ["rising_errors", "unread_counters"]);
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    for (line, cause) in [
        ("counters --interval=-1".into(), "not a number of seconds"),
        ("watch --interval nan".into(), "not a number of seconds"),
        ("watch --count 0".into(), "--count"),
        ("watch --listen 70000".into(), "give a port"),
        ("counters --load-cache x".into(), "live fabric"),
        (format!("watch --listen {}", taken.local_addr().unwrap()), "cannot listen"),
        (format!("watch --textfile {}", folder.path().display()), "not a plain file"),
        (format!("watch --textfile {}/no/ibnd.prom", folder.path().display()), "cannot write"),
    ] {
        let outcome = invoke(modelled(""), &line);
        assert!(outcome.status == 2 && outcome.err.contains(cause), "{line}: {outcome:?}");
    }
}

#[test]
fn the_textfile_has_what_was_read_and_nothing_for_a_silent_port() {
    let (folder, topology) = (tempfile::tempdir().unwrap(), small());
    let guid = |node: usize| topology.nodes[node].guid;
    fs::write(folder.path().join("names"), format!("{:#x} a\"b\\c\x1b}} 1\n", guid(2))).unwrap();
    let mut command = modelled("narrow,noisy:2:1:100,silent:9");
    command.current_dir(&folder);
    let outcome = invoke(command, "watch --interval 0 --count 3 --textfile ibnd.prom --node-name-map names");
    assert_eq!((outcome.status, outcome.err.as_str()), (0, ""));
    assert_eq!(outcome.out.matches("warning: errors are rising").count(), 1, "{outcome:?}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    let path = folder.path().join("ibnd.prom");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o644, 0o644);

    let metrics = Metrics(fs::read_to_string(path).unwrap());
    metrics.check();
    assert_eq!((metrics.rounds(), metrics.value("ibnd_scans_total")), (3, Some(1)));
    assert!(metrics.of_port("symbol_errors_total", guid(2), 1) > Some(0));
    assert_eq!(metrics.of_port("symbol_errors_total", guid(3), 1), Some(0));
    assert_eq!(metrics.of_port("symbol_errors_total", guid(9), 1), None);
    assert_eq!(metrics.of_port("xmit_wait_total", guid(3), 1), None);
    assert_eq!(metrics.of_port("rate_bytes_per_second", guid(LEAF), 1), Some(25_000_000_000));
    assert_eq!(metrics.value("ibnd_unread_ports"), Some(1));
    assert_eq!(metrics.value(r#"ibnd_findings{kind="rising_errors",severity="warning"}"#), Some(1));
    assert!(metrics.0.contains(r#"port="1",counter="xmit_bytes"} 1"#));
    assert!(metrics.0.contains(r#"name="leaf0",peer_name="a\"b\\c\\u{1b}} 1",peer_guid="#));
}

#[test]
fn accepted_findings_are_not_exported() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("known"), invoke(modelled("silent:9"), "counters --json").out).unwrap();
    let mut command = modelled("silent:9,silent:3");
    command.current_dir(&folder);
    invoke(command, "watch --count 1 --textfile ibnd.prom --accept known");
    let metrics = Metrics(fs::read_to_string(folder.path().join("ibnd.prom")).unwrap());
    assert_eq!(metrics.value(r#"ibnd_findings{kind="unread_counters",severity="warning"}"#), Some(1));
}

#[test]
fn ten_thousand_rounds_on_a_changing_fabric_leave_memory_and_descriptors_level() {
    let folder = in_memory();
    let path = folder.path().join("ibnd.prom");
    let command = modelled(&format!("noisy:2:1:50,flapping:{LEAF}:6:100:20000"));
    let mut watcher = Daemon::watch(command, &format!("--interval 0 --timeout 20 --textfile {}", path.display()));
    let [early, late] = [1000, 11_000].map(|rounds| {
        let metrics = Metrics::written(&path, |metrics| metrics.rounds() >= rounds);
        (metrics.value("ibnd_scans_total").unwrap(), watcher.heap_kib(), watcher.count("fd"))
    });
    assert!(late.0 > early.0 + 100, "the fabric hardly changed: {early:?} {late:?}");
    // The next text may be in the making, and its file open.
    assert!(late.1 <= early.1 + 512 && late.2 <= early.2 + 1, "{early:?} {late:?}");
    assert_eq!(watcher.terminate(), Some(0));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn it_outlives_the_adapter_and_serves_nothing_stale_meanwhile() {
    let folder = tempfile::tempdir().unwrap();
    let gone = folder.path().join("gone");
    let mut command = on_simulator(IBND, SMALL);
    command.env("SIM_GONE", &gone);
    let mut watcher = Daemon::watch(command, "--interval 0.01 --listen 0");
    let address = watcher.address();
    let when = |up| Metrics::served(&address, |metrics| metrics.value("ibnd_up") == Some(up));
    when(1);
    for _ in 0..2 {
        fs::write(&gone, "").unwrap();
        let metrics = when(0);
        metrics.check();
        assert!(!metrics.0.contains("ibnd_port_"));
        Metrics::served(&address, |later| later.rounds() > metrics.rounds());
        fs::remove_file(&gone).unwrap();
        assert_eq!(when(1).0.matches("\nibnd_port_xmit_bytes_total{").count(), CABLED_PORTS);
    }
    assert_eq!(watcher.terminate(), Some(0));
    assert_eq!(watcher.log().matches("works again").count(), 2, "{}", watcher.log());
}

#[test]
fn a_scrape_sends_no_packet_and_sigterm_ends_a_pause() {
    let mut command = on_simulator(IBND, SMALL);
    command.env("SIM_STATS", "1");
    let mut watcher = Daemon::watch(command, "--interval 1e9 --listen 0");
    let address = watcher.address();
    let first = Metrics::served(&address, |_| true);
    (0..5).for_each(|_| assert!(get(&address, "/metrics").as_ref() == Ok(&first.0)));
    assert_eq!(get(&address, "/other"), Err(404));
    assert_eq!(watcher.terminate(), Some(0));
    let sent = first.value("ibnd_sent_packets_total").unwrap();
    assert!(watcher.log().contains(&format!("sent={sent} ")), "{sent}: {}", watcher.log());
}

#[test]
fn sigterm_ends_a_round_that_waits() {
    let mut command = on_simulator(IBND, SMALL);
    command.env("SIM_COUNTERS", "silent:9");
    let mut watcher = Daemon::watch(command, "--timeout 1000000 --listen 0");
    let address = watcher.address();
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert_eq!(get(&address, "/metrics"), Err(503));
    assert_eq!(watcher.terminate(), Some(0));
}

#[test]
fn idle_and_slow_clients_hold_up_nothing() {
    // Its text is more than a socket's buffers take.
    let mut watcher = Daemon::watch(on_simulator(IBND, "fat-tree:800:40"), "--interval 1 --listen 0");
    let address = watcher.address();
    let first = Metrics::served(&address, |_| true);
    let (threads, descriptors) = (watcher.count("task"), watcher.count("fd"));

    let mut clients: Vec<_> = (0..10).map(|_| ask(&address, "/metrics")).collect();
    for client in 0..300 {
        clients.push(TcpStream::connect(&address).unwrap());
        let _may_be_closed = clients.last().unwrap().write_all(&b"GET /metrics HTTP/1.1\r\nHost"[..client % 28]);
    }
    let later = Metrics::served(&address, |metrics| metrics.rounds() >= first.rounds() + 2);
    assert!(later.0.ends_with('\n') && later.0.contains("ibnd_port_stuck"));
    assert_eq!(watcher.count("task"), threads);
    assert!(watcher.count("fd") <= descriptors + 65);

    drop(clients);
    wait_for("the connections to close", || (watcher.count("fd") <= descriptors).then_some(()));
    let _slow = ask(&address, "/metrics");
    assert_eq!(watcher.terminate(), Some(0));
}
