//! The files that stock tools write of one fabric do not differ.

use std::fs;

use ibnetdisc::format::plan::Plan;
use ibnetdisc::format::read_fabric;
use ibnetdisc::{Completeness, Fabric, NameMap, NodeKind, Speed};
use ibnetdisc_sim::clusters;

use super::{kinds, plan_of, sentences, tree};
use crate::rig::IBND;
use crate::support::ibsim::Ibsim;
use crate::support::run;

const TOOLS: [&str; 6] =
    ["ibnetdiscover", "ibnetdiscover -g", "ibnetdiscover -f", "ibnetdiscover -p", "iblinkinfo", "iblinkinfo -l"];

/// The bytes of each format, by the name of what wrote it.
fn files(net: &str) -> Vec<(&'static str, Vec<u8>)> {
    let sim = Ibsim::start(net);
    sim.route(&["-D", "0x43"]);
    run(sim.client("ibnetdiscover").args(["--cache", "stock.cache"]));
    run(sim.client(IBND).args([
        "scan",
        "--cache",
        "our.cache",
        "--config",
        "/dev/null",
        "--node-name-map",
        "/dev/null",
    ]));
    let printed = TOOLS.map(|tool| (tool, run(sim.client("sh").args(["-c", tool])).stdout));
    let written = ["stock.cache", "our.cache", "opensm-subnet.lst"]
        .map(|name| (name, fs::read(sim.folder().join(name)).unwrap()));
    printed.into_iter().chain(written).collect()
}

fn fabrics(net: &str) -> Vec<(&'static str, Fabric)> {
    files(net).into_iter().map(|(name, bytes)| (name, read_fabric(&bytes[..]).unwrap())).collect()
}

#[test]
fn no_two_formats_of_one_fabric_differ() {
    let mut directors = clusters::directors(1, 4, 2, 2).with_aggregation_nodes();
    directors.nodes[3].description = b"caf\xc3\xa9 #name ".into();
    directors.set_speed((2, 1), Speed::Fdr10);
    let nets = [
        &directors.to_ibsim(),
        include_str!("../../fabrics/ordinary/dual-port.net"),
        include_str!("../../fabrics/ordinary/fattree-mixed.net"),
        include_str!("../../fabrics/ordinary/loopback.net"),
    ];
    for net in nets {
        let fabrics = fabrics(net);
        for (old_name, old) in &fabrics {
            for (new_name, new) in &fabrics {
                let differences = new.compare_with(old);
                assert_eq!((sentences(&differences), differences.unknown), (vec![], 0), "{old_name} to {new_name}");
            }
        }
    }
}

#[test]
fn a_fault_shows_between_any_two_formats() {
    let mut topology = clusters::rails(1, 3, 2, 2, 1);
    let before = fabrics(&topology.to_ibsim());
    topology.swap((2, 1), (3, 1));
    topology.pull((5, 1));
    for (new_name, new) in &fabrics(&topology.to_ibsim()) {
        for (old_name, old) in &before {
            assert_eq!(kinds(&new.compare_with(old)), ["missing_node", "swapped_cables"], "{old_name} to {new_name}");
        }
    }
}

#[test]
fn a_plan_with_an_adapter_of_two_ports_matches_every_format() {
    let mut topology = tree();
    let adapter = topology.add(NodeKind::Adapter, 2, "storage mlx5_0");
    for leaf in ["leaf1", "leaf2"] {
        topology.cable(adapter, topology.named(leaf));
    }
    let by_number = plan_of(&topology);
    let by_name = by_number.replace("storage mlx5_0,1", "storage,mlx5_0").replace("storage mlx5_0,2", "storage,mlx5_0");
    let plans = [by_number, by_name].map(|text| Plan::read(text.as_bytes()).unwrap());
    for (name, fabric) in &fabrics(&topology.to_ibsim()) {
        for plan in &plans {
            let differences = fabric.compare_with_plan(plan, &NameMap::default()).unwrap();
            assert_eq!((sentences(&differences), differences.unchanged), (vec![], 34), "{name}");
        }
    }
}

#[test]
fn nothing_is_gone_from_text_that_is_cut_short() {
    for (name, bytes) in
        files(&clusters::rails(1, 3, 2, 2, 1).to_ibsim()).iter().filter(|(name, _)| !name.ends_with("cache"))
    {
        let whole = read_fabric(&bytes[..]).unwrap();
        for end in (0..bytes.len()).filter(|&end| bytes[end] == b'\n') {
            let Ok(cut) = read_fabric(&bytes[..=end]) else { continue };
            if cut.completeness() == Completeness::Partial {
                assert_eq!(sentences(&cut.compare_with(&whole)), [""; 0], "{name}, cut at {end}");
            }
        }
    }
}
