//! Each field of `ibnd_config_t` does what it says.

mod support;

use std::collections::BTreeSet;

use support::harness::{Bench, Said, fabric, failure, said};
use support::ibsim::Ibsim;
use support::library::Library::{Ours, Stock};

const TREE: Bench = Bench::Simulator("fat-tree:120:16");

fn run_with(variables: &[(&str, &str)], steps: &str) -> Said {
    said(TREE.harness(Ours, steps).envs(variables.iter().copied()))
}

/// A figure that the simulator prints under `SIM_STATS`.
fn statistic(variables: &[(&str, &str)], steps: &str, name: &str) -> f64 {
    let said = run_with(&[variables, &[("SIM_STATS", "1")]].concat(), steps);
    let mut words = said.errors.iter().flat_map(|line| line.split(' '));
    words.find_map(|word| word.strip_prefix(name)?.strip_prefix('=')).unwrap().parse().unwrap()
}

fn packets(said: &Said) -> usize {
    said.out.lines().last().and_then(|line| line.strip_suffix(" packets")).unwrap().parse().unwrap()
}

fn node_count(said: &Said) -> usize {
    said.out.split_whitespace().count()
}

#[test]
fn mkey_goes_in_every_request() {
    let locked = [("SIM_MKEY", "1311768467463790320")];
    assert_eq!(run_with(&locked, "mkey=0x123456789abcdef0 scan problems").out, "complete\n");
    assert_eq!(run_with(&locked, "mkey=0x123456789abcdef1 scan").out, failure("scan", libc::ETIMEDOUT));
}

#[test]
fn progress_has_stocks_form_and_stays_between_the_callers_lines() {
    // A sighting shows what is known of its node by then, which depends on timing; its form does not.
    let form = |line: &str| {
        let (sighting, known) = line.split_once(" lid ").unwrap();
        let (lids, description) = known.split_once(' ').unwrap();
        assert!(lids.split('-').map(str::parse::<u16>).map(Result::unwrap).count() == 2, "{line}");
        assert!(description.starts_with('"') && description.ends_with('"'), "{line}");
        sighting.to_owned()
    };
    // In neither fabric does timing decide which route finds a node first.
    for (name, expected) in [("ordinary/basic", "-> new Router {"), ("ordinary/loopback", "-> known Switch {")] {
        let sim = Ibsim::start(&fabric(name));
        let [stock, ours] = [Stock, Ours].map(|library| {
            let out = Bench::Ibsim(&sim).run(library, "say=before show_progress=1 scan say=after").out;
            let lines = out.strip_prefix("before\n").unwrap().strip_suffix("after\n").unwrap().lines();
            lines.map(form).collect::<BTreeSet<_>>()
        });
        assert_eq!(stock, ours);
        assert!(ours.iter().any(|line| line.contains(expected)));
    }
}

#[test]
fn only_debugging_prints_a_line_for_each_packet() {
    let quiet = run_with(&[], "scan print=packets");
    assert_eq!((quiet.out.lines().count(), quiet.errors.len()), (1, 0));
    for setting in ["debug=1", "ibdebug=1"] {
        let said = run_with(&[], &format!("{setting} scan print=packets"));
        assert_eq!(said.out.lines().count() - 1, packets(&said), "{setting}");
    }
}

#[test]
fn the_lower_of_max_smps_and_the_sites_variable_caps_what_is_outstanding() {
    let peak = |site: &str, max_smps: u32, loss: &str| -> u32 {
        statistic(&[("IBND_MAX_SMPS", site), ("SIM_LOSS", loss)], &format!("max_smps={max_smps} scan"), "peak") as u32
    };
    for loss in ["0", "0.02"] {
        assert_eq!([peak("", 1, loss), peak("", 3, loss), peak("2", 0, loss)], [1, 3, 2]);
        assert_eq!([peak("2", 5, loss), peak("5", 2, loss), peak("0", 3, loss)], [2, 2, 3]);
        assert!(peak("", u32::MAX, loss) <= 128 && peak("99999999999", 0, loss) <= 128);
    }
    assert!(peak("", 0, "0") > 3 && peak("0", 0, "0") > 3);

    for steps in ["scan", "max_smps=2 scan"] {
        let refused = run_with(&[("IBND_MAX_SMPS", "few")], steps);
        assert_eq!(refused.out, failure("scan", libc::EINVAL));
        assert!(matches!(&refused.errors[..], [line] if line.contains("IBND_MAX_SMPS")));
    }
}

#[test]
fn retries_is_how_many_more_time_outs_a_dead_host_gets() {
    let seconds =
        |retries| statistic(&[("SIM_MUTE_HOSTS", "1")], &format!("retries={retries} scan"), "elapsed").round();
    assert_eq!([0, 1, 6].map(seconds), [4.0, 2.0, 7.0]);
}

#[test]
fn timeout_ms_is_how_long_a_slow_agent_has() {
    let scan = |agent_us, setting: &str| {
        let mut harness = Bench::Simulator("fat-tree:4:4").harness(Ours, &format!("{setting} scan problems"));
        said(harness.env("SIM_AGENT_US", agent_us)).out
    };
    let gave_up = failure("scan", libc::ETIMEDOUT) + "unknown\n";
    assert_eq!(scan("100000", ""), "complete\n");
    assert_eq!(scan("100000", "timeout_ms=10"), gave_up);
    assert_eq!(scan("9000000", ""), gave_up);
    assert_eq!(scan("9000000", "timeout_ms=100000"), "complete\n");
    assert_eq!(scan("100000", "timeout_ms=0xffffffff retries=0xffffffff"), "complete\n");
}

#[test]
fn the_flag_reads_extended_port_info() {
    let bench = Bench::Simulator("random:3:10");
    let has_extended_info = |flags: u32| {
        let out = bench.agreed(&format!("flags={flags} scan print"));
        out.lines().any(|line| line.split_once("ext_info=").is_some_and(|(_, bytes)| bytes.contains('1')))
    };
    assert_eq!([0, 1, 2].map(has_extended_info), [false, true, false]);
}

#[test]
fn max_hops_takes_exactly_the_nodes_within_it() {
    // A leaf with 7 more hosts, 8 spines, 14 more leaves, and their hosts.
    let counts =
        [1, 2, 3, 4, 0, u32::MAX].map(|hops| node_count(&run_with(&[], &format!("max_hops={hops} scan print=nodes"))));
    assert_eq!(counts, [2, 17, 31, 143, 143, 143]);
    assert_eq!(run_with(&[], "max_hops=2 scan problems").out, "complete\n");
}
