//! `ibnd routes`.

mod dumps;
mod findings;
mod opensm;
mod walks;

use ibnetdisc_sim::routing::Fate;
use ibnetdisc_sim::{End, Topology};
use serde_json::Value;

use crate::rig::{Outcome, Saved};

/// In `fat_tree(32, 8)`: a leaf has hosts on ports 1 to 4, and spines on 5 to 8. Host `n` has LID `n + 1`.
const LEAF: usize = 33;
const SPINE: usize = 40;

fn routes(topology: &Topology, tables: &str, options: &str) -> Outcome {
    let saved = Saved::new(topology);
    saved.write("lfts", tables);
    saved.ibnd(&format!("routes --lfts lfts {options}"))
}

fn kinds(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}

fn fdbs(topology: &Topology) -> String {
    let mut text = Vec::new();
    topology.write_fdbs(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn ring(switches: usize, hosts_per_switch: u8) -> Topology {
    let mut topology = Topology::default();
    let hosts = switches * usize::from(hosts_per_switch);
    (0..hosts).for_each(|host| _ = topology.add_host(format!("node{host} mlx5_0")));
    (0..switches).for_each(|switch| _ = topology.add_switch(hosts_per_switch + 3, format!("ring{switch}")));
    (0..hosts).for_each(|host| _ = topology.cable(host, hosts + host / usize::from(hosts_per_switch)));
    (0..switches).for_each(|switch| _ = topology.cable(hosts + switch, hosts + (switch + 1) % switches));
    topology
}

/// Every pair of an adapter's port and a LID of another such port.
fn pairs(topology: &Topology) -> Vec<(End, usize)> {
    let adapters = topology.nodes.iter().enumerate().filter(|(_, node)| node.kind == ibnetdisc::NodeKind::Adapter);
    let ports: Vec<_> =
        adapters.flat_map(|(position, node)| node.cables().map(move |(port, _)| (position, port))).collect();
    let to_others = |&source: &End| {
        let others = ports.iter().filter(move |&&other| other != source);
        others.flat_map(|&other| topology.lids_of(other)).map(move |lid| (source, lid))
    };
    ports.iter().flat_map(to_others).collect()
}

/// What a plain walk of every pair finds.
struct Walk {
    paths: usize,
    failed: Vec<(Fate, Vec<End>)>,
    /// The cables between switches that a delivered path uses one after the other.
    turns: std::collections::BTreeSet<(End, End)>,
}

impl Walk {
    fn of(topology: &Topology) -> Self {
        let walks = pairs(topology).into_iter().map(|(source, lid)| topology.forward(source, lid));
        let (delivered, failed): (Vec<_>, Vec<_>) = walks.partition(|(fate, _)| *fate == Fate::Delivered);
        let turns = delivered.iter().flat_map(|(_, exits)| exits.windows(3).map(|it| (it[0], it[1]))).collect();
        Self { paths: delivered.len() + failed.len(), failed, turns }
    }

    /// Whether any turns are left when those that nothing waits for have been taken away.
    fn has_credit_loop(&self) -> bool {
        let mut turns = self.turns.clone();
        loop {
            let (before, awaited) =
                (turns.len(), turns.iter().map(|turn| turn.1).collect::<std::collections::BTreeSet<_>>());
            turns.retain(|turn| awaited.contains(&turn.0));
            if turns.len() == before {
                return before > 0;
            }
        }
    }
}

/// Changes `count` entries that paths use: to no route, to a port that does not exist, or to any port.
fn spoil(topology: &mut Topology, random: &mut fastrand::Rng, count: usize) {
    let pairs = pairs(topology);
    for _ in 0..count {
        let (source, lid) = pairs[random.usize(..pairs.len())];
        let Some((switch, _)) = random.choice(topology.forward(source, lid).1) else { continue };
        let ports = topology.nodes[switch].port_count();
        topology.nodes[switch].table[lid] = match random.u8(..8) {
            0 => 255,
            1 => ports + 1,
            _ => random.u8(..=ports),
        };
    }
}
