//! `ibnd diff`, and the report that it shares with the other checks.

mod formats;
mod partial;
mod plans;
mod planted;
mod report;

use std::fmt::Write;

use ibnetdisc::check::differences::Differences;
use ibnetdisc::wording::Describe;
use ibnetdisc::{IfExists, NameMap};
use ibnetdisc_sim::{Topology, shapes};

use crate::rig::{IBND, Saved, invoke};
use crate::support::ibsim::Ibsim;

/// Four leaves with hosts in ports 1 to 4, and two cables to each of two spines in ports 5 to 8. Two more ports are free on each.
fn tree() -> Topology {
    shapes::fat_tree(16, 8).with_spare_ports(2)
}

/// A folder with `new` as its cache, and `old` as the file `old`.
pub fn saved_pair(old: &Topology, new: &Topology) -> Saved {
    let saved = Saved::new(new);
    old.scan().save(saved.path("old"), IfExists::Fail).unwrap();
    saved
}

/// Each cable once, by description and port number.
fn plan_of(topology: &Topology) -> String {
    let mut text = String::new();
    for (near, far) in
        topology.scan().cables().filter(|(a, b)| !a.node().is_aggregation_node() && !b.node().is_aggregation_node())
    {
        let (a, b) = (near.node().description(), far.node().description());
        writeln!(text, "{a},{},{b},{}", near.number(), far.number()).unwrap();
    }
    text
}

fn kinds(differences: &Differences<'_>) -> Vec<&'static str> {
    differences.findings.iter().map(|finding| finding.fault.kind()).collect()
}

/// Each finding in words, without the GUIDs.
fn sentences(differences: &Differences<'_>) -> Vec<String> {
    let without_guids = |text: String| {
        let mut pieces = text.split(" (0x");
        pieces.next().into_iter().chain(pieces.map(|piece| &piece[17..])).collect()
    };
    differences.findings.iter().map(|finding| without_guids(finding.fault.describe(&NameMap::default()))).collect()
}

fn unplug(topology: &mut Topology, node: usize) {
    (1..=topology.nodes[node].port_count()).for_each(|port| _ = topology.pull((node, port)));
}

#[test]
fn without_a_second_file_the_live_fabric_is_compared() {
    let sim = Ibsim::start(&tree().to_ibsim());
    assert_eq!(invoke(sim.client(IBND), "scan --cache old").status, 0);
    assert_eq!(invoke(sim.client(IBND), "diff old").status, 0);
    sim.tell("Unlink \"N17\"[5]");
    let outcome = invoke(sim.client(IBND), "diff --json old");
    let findings = &outcome.json()["findings"];
    assert_eq!((outcome.status, findings.as_array().unwrap().len()), (1, 1), "{outcome:?}");
    assert_eq!(findings[0]["kind"], "missing_cable");
    assert!(findings[0]["ports"].as_array().unwrap().iter().any(|end| end["name"] == "leaf1" && end["port"] == 5));
}
