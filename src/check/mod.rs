//! The questions that operators ask of a fabric. Each check gives its findings as data.

#![forbid(unsafe_code)]

pub mod balance;
pub mod counters;
pub mod differences;
mod fat_tree;
mod finding;
mod graph;
pub mod health;
mod likeness;
mod ranks;
pub mod routes;
mod siblings;

pub use fat_tree::{Cause, FatTree, OpenSmVerdict, Ranked, TreeFault, TreeFinding};
pub(crate) use fat_tree::{FEWEST_RANKS, MOST_RANKS};
pub use finding::{Device, Finding, Location, Severity};
pub use ranks::Ranks;
