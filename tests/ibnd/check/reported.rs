//! Small fabrics made after faults and false alarms on real clusters. OpenSM brings each up on ibsim.

use crate::rig::{IBND, Outcome, invoke};
use crate::support::harness;
use crate::support::ibsim::Ibsim;

struct Case(Ibsim);

impl Case {
    fn new(name: &str) -> Self {
        let sim = Ibsim::start(&harness::fabric(&format!("reported/{name}")));
        sim.route(&[]);
        // A cache holds no tables, and the cases are about cabling.
        assert_eq!(invoke(sim.client(IBND), "scan --cache cache").status, 0);
        Self(sim)
    }

    fn ibnd(&self, line: &str) -> Outcome {
        invoke(self.0.client(IBND), &format!("{line} cache"))
    }

    /// The exit status, and each finding's severity and kind.
    fn check(&self) -> (i32, Vec<String>) {
        let outcome = self.ibnd("check --json");
        let text =
            |it: &serde_json::Value| format!("{} {}", it["severity"].as_str().unwrap(), it["kind"].as_str().unwrap());
        (outcome.status, outcome.json()["findings"].as_array().unwrap().iter().map(text).collect())
    }
}

#[test]
fn spare_boards_empty_leaves_and_thin_pods_leave_the_roots_alone() {
    for name in ["spare-board", "spare-board-thin-leaf", "empty-leaves", "mgmt-pod"] {
        let case = Case::new(name);
        let listed = case.ibnd("fat-tree --list-roots");
        let mut roots: Vec<_> = listed.out.lines().filter_map(|line| line.split(' ').next_back()).collect();
        roots.sort_unstable();
        assert_eq!((listed.status, roots), (0, vec!["spine0", "spine1", "spine2", "spine3"]), "{name}");
        assert_eq!(case.check().0, 0, "{name}");
        assert_eq!(case.ibnd("fat-tree --json").json()["causes"], serde_json::json!([]), "{name}");
    }
}

#[test]
fn designs_are_notes_at_most() {
    let cases = [
        ("host-on-spine", &["note host_above_leaves"][..]),
        ("storage-joined", &["note unusual_uplinks"]),
        ("samename", &["note unnamed_adapter"]),
        ("four-planes", &[]),
    ];
    for (name, expected) in cases {
        let (status, findings) = Case::new(name).check();
        assert!(status == 0 && findings == expected, "{name}: {findings:?}");
    }
}

#[test]
fn a_slow_cable_is_named_by_both_ends() {
    let outcome = Case::new("slowlink").ibnd("check");
    let line = outcome.out.lines().next().unwrap();
    assert!(line.starts_with("warning: ") && line.contains("runs at 1xSDR") && outcome.status == 1, "{outcome:?}");
    assert!(["\"leaf1\"", "port 5", "\"spine0\"", "port 2"].iter().all(|part| line.contains(part)), "{line}");
}

#[test]
fn opensm_may_refuse_a_doubled_tree_that_has_lost_a_cable() {
    let case = Case::new("doubled-one-cut");
    assert_eq!(case.check(), (1, vec!["warning missing_cable".into()]));
    assert!(case.ibnd("fat-tree").out.contains("OpenSM may refuse"));
    assert!(case.0.route(&["-R", "ftree"]).contains("ftree tables configured"));
}
