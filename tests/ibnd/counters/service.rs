//! The systemd unit and the alert rules.

use std::fs;
use std::process::Command;

use super::watcher::RULES;
use crate::rig::IBND;
use crate::support::{run, text};

#[test]
fn promtool_takes_the_rules_and_each_fires_when_it_should() {
    run(Command::new("promtool").args(["check", "rules", RULES]));
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ibnd/counters/alerts.yml");
    run(Command::new("promtool").args(["test", "rules", cases]));
}

#[test]
fn systemd_takes_the_unit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ibnd-watch.service");
    fs::write(&path, include_str!("../../../monitoring/ibnd-watch.service.in").replace("@bindir@/ibnd", IBND)).unwrap();
    let said = text(&run(Command::new("systemd-analyze").args(["verify", "--man=no"]).arg(path)).stderr);
    assert!(!said.contains("ibnd-watch"), "{said}");
}
