//! Maps an InfiniBand fabric: its nodes, ports and cables.
//!
//! This is the core of a drop-in `libibnetdisc.so.5` and of the `ibnd` command. Get a [`Fabric`]
//! with [`Fabric::scan`] or [`Fabric::load`], and walk it through [`Node`]s and [`Port`]s.
//!
//! ```
//! # let fabric = ibnetdisc_sim::shapes::fat_tree(16, 8).scan();
//! // let fabric = ibnetdisc::Fabric::scan(&Default::default())?;
//! for problem in fabric.problems() {
//!     eprintln!("{problem}");
//! }
//! for switch in fabric.switches() {
//!     for (near, far) in switch.cables() {
//!         println!("{} [{}] -> {}", switch.description(), near.number(), far.node().description());
//!     }
//! }
//! assert_eq!(fabric.cables().count(), 32);
//! ```
//!
//! [`Fabric::check_fat_tree`] finds wrong cables. A [`BalanceCheck`] finds uneven routes, in tables from
//! [`Fabric::read_tables`] or [`read_table_dump`]. `examples/check_fabric.rs` uses both.

mod cache;
mod chassis;
mod check;
mod discover;
mod error;
mod fabric;
#[cfg(feature = "capi")]
mod ffi;
mod grow;
mod schedule;
mod smp;
mod tables;
mod text;
mod transport;

pub use cache::{CacheFault, IfExists};
pub use chassis::{Chassis, Grouping, Placement, Role};
pub use check::{
    Balance, BalanceCheck, BalanceRule, Cause, FatTree, OpenSmVerdict, PortSet, Ranked, RouteFault, RouteFinding,
    SomeLids, SwitchLoad, TreeFault, TreeFinding,
};
pub use discover::{ScanEvent, ScanOptions, Sighting};
pub use error::Error;
pub use fabric::{
    Completeness, Fabric, Link, MAX_NODES, MAX_PORTS, Node, NodeId, Place, Port, PortId, Problem, ProblemKind, Speed,
};
pub use schedule::RequestOptions;
pub use smp::{
    Attribute, Data, Description, NodeInfo, NodeKind, Packet, PortInfo, Printable, Route, SpeedField, SwitchInfo,
};
pub use tables::{Table, Unread, read_table_dump};
pub use text::{DiagConfig, NameMap, TextFault, parse_number, read_roots};
pub use transport::{LocalPort, Received, Transport};
