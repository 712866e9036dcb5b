//! What a C caller sees of a broken fabric on ibsim, live and through a cache.

mod support;

use std::collections::BTreeSet;

use support::harness::{Bench, Said, assert_same, fabric, said};
use support::ibsim::Ibsim;
use support::library::Library::{Ours, Stock};

/// One retry keeps the wait for a dead node short.
const SCAN: &str = "retries=1 scan";

fn faulty(name: &str) -> Ibsim {
    Ibsim::start(&fabric(&format!("faulty/{name}")))
}

/// Each port with its peer, as the harness prints them.
fn cables(out: &str) -> Vec<&str> {
    let ports = out.lines().filter_map(|line| line.strip_prefix("  port ")?.split(" guid=").next());
    ports.filter(|cable| cable.contains("] -> ") && cable.ends_with(']')).collect()
}

/// Scans and saves. Our load must bring back the cables and problems, and stock's all cables but `beyond_stock`.
#[track_caller]
fn scan_and_reload(sim: &Ibsim, beyond_stock: &[&str]) -> Said {
    let bench = Bench::Ibsim(sim);
    let scanned = bench.run(Ours, &format!("{SCAN} save=our.cache problems print"));
    let (problems, _) = scanned.out.split_once("start ").unwrap();
    let loaded = bench.run(Ours, "load=our.cache problems print");
    assert_same(problems, loaded.out.split_once("start ").unwrap().0, "problems");
    assert_eq!(cables(&loaded.out), cables(&scanned.out));
    assert!(loaded.errors.is_empty(), "{:?}", loaded.errors);

    let mut expected = cables(&scanned.out);
    expected.retain(|cable| !beyond_stock.iter().any(|port| cable.contains(port)));
    assert_eq!(cables(&bench.run(Stock, "load=our.cache print").out), expected);
    scanned
}

#[track_caller]
fn assert_starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "{}", text.split("\nstart ").next().unwrap());
}

#[test]
fn a_request_that_fails_prints_stocks_tail() {
    let tails = |lines: &[String]| -> Vec<String> {
        lines.iter().map(|line| line.split_once("; ").unwrap().1.to_owned()).collect()
    };
    for (name, problem) in [
        ("drop-nodeinfo-ca", "kind=1 attribute=0x11 status=110 at 3000[2] 0,1,3,2: "),
        ("drop-portinfo-ca", "kind=1 attribute=0x15 status=110 at 7000[1] 0,1,3,2: "),
    ] {
        let sim = faulty(name);
        let ours = scan_and_reload(&sim, &[]);
        assert_starts(&ours.out, &format!("partial\nproblem {problem}"));
        assert_eq!(tails(&ours.errors), tails(&Bench::Ibsim(&sim).run(Stock, SCAN).errors));
        assert!(matches!(&ours.errors[..], [line] if line.ends_with(") bad status 110; Connection timed out")));
    }
}

#[test]
fn a_switch_behind_a_lossy_cable_is_read_by_another() {
    for name in ["lossy-first-path-16", "lossy-first-path-21"] {
        let said = scan_and_reload(&faulty(name), &[]);
        assert_starts(&said.out, "complete\nstart ");
        assert!(said.errors.is_empty(), "{:?}", said.errors);
        assert_eq!(cables(&said.out).len(), 12);
    }
}

#[test]
fn a_duplicate_node_guid_is_reported() {
    for name in ["dup-guid-ca", "dup-guid-switch", "dup-guid-crossed", "dup-guid-overflow"] {
        let said = scan_and_reload(&faulty(name), &[]);
        assert_starts(&said.out, "partial\nproblem kind=5 ");
        assert!(said.errors.iter().any(|line| line.contains("duplicate node GUID 0x0000000000003000")), "{name}");
    }
}

#[test]
fn a_duplicate_port_guid_or_lid_is_recorded_silently() {
    let port_guid = scan_and_reload(&faulty("dup-portguid"), &["3000[1]"]);
    assert_starts(&port_guid.out, "complete\nproblem kind=6 ");
    let lid = scan_and_reload(&Ibsim::start(&fabric("ordinary/dup-lid")), &[]);
    assert_starts(&lid.out, "complete\nproblem kind=7 ");
    assert!(port_guid.errors.is_empty() && lid.errors.is_empty());
}

#[test]
fn a_route_ends_at_63_hops() {
    let said = scan_and_reload(&Ibsim::start(&fabric("ordinary/chain66")), &[]);
    assert_starts(&said.out, "partial\nproblem kind=4 ");
}

#[test]
fn port_255_survives_a_cache() {
    let said = scan_and_reload(&faulty("switch-255-ports"), &["[255]"]);
    assert_starts(&said.out, "complete\nstart ");
    assert!(cables(&said.out).contains(&"2000[255] -> 3000[1]"));
}

#[test]
fn no_director_fails_a_scan_or_hides_a_node() {
    for (name, silent) in [
        ("voltaire-lone-spine", 0),
        ("voltaire-odd-cable", 0),
        ("voltaire-router-free-port", 0),
        ("voltaire-4700x2-silent-board", 1),
        ("is4-L00", 0),
        ("is4-L37", 0),
    ] {
        let listing = said(Bench::Ibsim(&faulty(name)).command(Ours, "ibnetdiscover").arg("-g")).out;
        let nodes = |text: &str| text.lines().filter(|line| line.starts_with("vendid=")).count();
        assert_eq!(nodes(&listing), nodes(&fabric(&format!("faulty/{name}"))) - silent, "{name}");
    }
}

#[test]
fn max_hops_is_exact_when_one_branch_is_slower() {
    let sim = faulty("maxhops-race");
    let nodes = |steps: &str| -> BTreeSet<String> {
        Bench::Ibsim(&sim)
            .run(Ours, &format!("{steps} scan print=nodes"))
            .out
            .split_whitespace()
            .map(Into::into)
            .collect()
    };
    // ExtendedPortInfo holds up the QDR branch by a request at each hop.
    for hops in 3..=6 {
        let within = nodes(&format!("max_hops={hops}"));
        assert_eq!(nodes(&format!("max_hops={hops} flags=1")), within);
        assert!(within.len() > nodes(&format!("max_hops={}", hops - 1)).len());
    }
}

#[test]
fn a_start_at_a_far_adapter_has_the_right_cable() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    let [near, far] =
        ["0", "0,1,3,2"].map(|route| Bench::Ibsim(&sim).run(Ours, &format!("route={route} scan print")).out);
    assert_starts(&far, "start 7000 from_portnum=1 ");
    let [mut near, mut far] = [cables(&near), cables(&far)];
    near.sort_unstable();
    far.sort_unstable();
    assert_eq!(near, far);
}

#[test]
fn stocks_file_after_time_outs_loads() {
    let sim = faulty("drop-portinfo-ca");
    let bench = Bench::Ibsim(&sim);
    let scanned = bench.run(Stock, &format!("{SCAN} save=stock.cache print=nodes")).out;
    let loaded = bench.run(Ours, "load=stock.cache print=nodes problems");
    assert_starts(&loaded.out, &format!("{scanned}partial\nproblem kind=8 "));
    assert!(loaded.errors.is_empty());
}

#[test]
fn stocks_file_stays_unknown_when_saved_again() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    Bench::Ibsim(&sim).run(Stock, "scan save=stock.cache");
    let said = Bench::Ibsim(&sim).run(Ours, "load=stock.cache problems save=our.cache load=our.cache problems");
    assert_eq!(said.out, "unknown\nunknown\n");
}
