//! A `topology.conf` for Slurm's tree plug-in.

mod ranges;
mod tree;

use std::collections::{HashMap, HashSet};
use std::io::Write;

use anyhow::{Result, ensure};
use ibnetdisc::Node;

use self::tree::{Below, Switch, Tree};
use crate::report::{Report, counted, warn};

pub fn print(report: &Report<'_>) -> Result<()> {
    const ADVICE: &str = "run rdma-ndd on the servers, or name the adapters with --node-name-map";
    let tree = Tree::new(report, &report.fabric.boxes());
    ensure!(!tree.switches.is_empty(), "no server with a name is cabled to a switch; {ADVICE}");
    if tree.nameless > 0 {
        warn(&format!("left out {} with no usable server name; {ADVICE}", counted(tree.nameless, "adapter")));
    }
    let names = names(report, &tree);
    let mut order: Vec<_> = tree.switches.iter().zip(&names).collect();
    order.sort_by_key(|(switch, name)| (matches!(switch.below, Below::Switches(_)), ranges::sort_key(name)));
    report.print_data(|out| {
        writeln!(out, "# Written by ibnd scan --slurm, for TopologyPlugin=topology/tree.")?;
        for (switch, name) in order {
            let (key, list) = match &switch.below {
                Below::Servers(servers) => ("Nodes", ranges::compress(servers.iter().copied())),
                Below::Switches(below) => ("Switches", ranges::compress(below.iter().map(|&it| names[it].as_str()))),
            };
            match switch.boxes.len() {
                0 | 1 => writeln!(out, "SwitchName={name} {key}={list}")?,
                count => writeln!(out, "SwitchName={name} {key}={list}  # stands for {count} switches")?,
            }
        }
        Ok(())
    })
}

/// A distinct name for each switch of the tree: that of its first box, or else that box's GUID.
fn names(report: &Report<'_>, tree: &Tree<'_>) -> Vec<String> {
    let plain_name = |node: Node<'_>| {
        let description = node.description().text();
        let name = report.names.get(node).or(node.switch_name()).unwrap_or(&description);
        let words: Vec<_> = name.split(|character| !ranges::is_plain(character)).filter(|it| !it.is_empty()).collect();
        words.join("_")
    };
    let box_names: HashMap<_, _> =
        tree.switches.iter().flat_map(|it| &it.boxes).map(|&it| (it, plain_name(it))).collect();
    let mut uses = HashMap::<&str, usize>::new();
    box_names.values().for_each(|name| *uses.entry(name).or_default() += 1);
    let box_name = |node: &Node<'_>| match box_names[node].as_str() {
        name if !name.is_empty() && uses[name] == 1 => name.to_owned(),
        _ => format!("switch-{:016x}", node.guid()),
    };
    let first_name = |switch: &Switch<'_>| {
        let first = switch.boxes.iter().map(box_name).min_by(|a, b| ranges::sort_key(a).cmp(&ranges::sort_key(b)));
        first.unwrap_or_else(|| "fabric".to_owned())
    };

    // A box that has both servers and switches below it appears twice. The upper one keeps the name.
    let mut taken = HashSet::new();
    let mut names: Vec<_> = tree.switches.iter().map(first_name).collect();
    for name in names.iter_mut().rev() {
        while !taken.insert(name.clone()) {
            name.push_str("-servers");
        }
    }
    names
}
