//! Two questions about a fabric: is it a fat tree, and are its routes balanced?

#![forbid(unsafe_code)]

pub mod balance;
pub mod counters;
pub mod differences;
mod fat_tree;
mod finding;
mod graph;
pub mod routes;

pub use fat_tree::{Cause, FatTree, OpenSmVerdict, Ranked, TreeFault, TreeFinding};
pub use finding::{Device, Finding, Location, Severity};

use crate::fabric::{Node, Port};
use crate::mad::NodeKind;

impl Node<'_> {
    /// Whether it is a SHARP aggregation node: an adapter inside a switch chip.
    pub fn is_aggregation_node(self) -> bool {
        const MELLANOX_AGGREGATION_NODE: (u32, u16) = (0x2C9, 0xCF09);
        self.kind() == NodeKind::Adapter
            && ((self.info().vendor_id(), self.info().device_id()) == MELLANOX_AGGREGATION_NODE
                || self.description().bytes().ends_with(b"Aggregation Node"))
    }

    /// Whether it is an adapter, other than an aggregation node.
    pub fn is_host(self) -> bool {
        self.kind() == NodeKind::Adapter && !self.is_aggregation_node()
    }
}

impl<'a> Node<'a> {
    /// Its cables to `other`, each as the port here and the port there.
    pub fn cables_to(self, other: Self) -> impl Iterator<Item = (Port<'a>, Port<'a>)> + Clone {
        self.cables().filter(move |(_, far)| far.node().id() == other.id())
    }
}

/// Such as "1 cable" or "2 cables".
fn counted(count: impl Into<u32>, noun: &str) -> String {
    let count = count.into();
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins the first few of `total` items with commas, and counts the rest.
fn listed(items: impl IntoIterator<Item = impl ToString>, most: usize, total: usize) -> String {
    let shown: Vec<_> = items.into_iter().take(most).map(|item| item.to_string()).collect();
    match total - shown.len() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// Such as "port 3" or "ports 3, 4".
fn port_list<'a>(ports: impl Iterator<Item = Port<'a>>) -> String {
    let numbers: Vec<_> = ports.map(|port| port.number().to_string()).collect();
    format!("{} {}", if numbers.len() == 1 { "port" } else { "ports" }, numbers.join(", "))
}
