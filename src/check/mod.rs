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

use crate::fabric::Port;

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
