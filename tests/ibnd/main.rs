//! The `ibnd` command, as a user runs it.

#![cfg(feature = "cli")]

mod balance;
mod command;
mod files;
mod live_tables;
mod manual;
mod pictures;
mod rig;
mod stock;
#[path = "../support/mod.rs"]
mod support;
mod trees;
