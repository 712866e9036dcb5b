//! The `ibnd` command, as a user runs it.

#![cfg(feature = "cli")]

mod balance;
mod check;
mod command;
mod counters;
mod diff;
mod fabric_files;
mod files;
mod live_tables;
mod manual;
mod pictures;
mod rig;
mod routes;
mod stock;
#[path = "../support/mod.rs"]
mod support;
mod trees;
