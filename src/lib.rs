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

pub mod check;
mod error;
pub mod fabric;
#[cfg(feature = "capi")]
mod ffi;
pub mod format;
mod grow;
mod mad;
pub mod port;
pub mod query;
pub mod session;
pub mod wording;

pub use check::balance::{Balance, BalanceCheck, BalanceRule, PortSet, RouteFault, RouteFinding, SomeLids, SwitchLoad};
pub use check::{Cause, FatTree, OpenSmVerdict, Ranked, TreeFault, TreeFinding};
pub use error::Error;
pub use fabric::chassis::{Chassis, Grouping, Placement, Role};
pub use fabric::table::{Table, Unread};
pub use fabric::{
    Completeness, Fabric, Link, MAX_NODES, MAX_PORTS, Node, NodeId, Place, Port, PortId, Problem, ProblemKind, Speed,
};
pub use format::cache::{CacheFault, IfExists};
pub use format::tables::read_table_dump;
pub use format::{DiagConfig, NameMap, TextFault, parse_number, read_roots};
pub use mad::{
    Attribute, Data, Description, NodeInfo, NodeKind, Packet, PortInfo, Printable, Route, SpeedField, SwitchInfo,
};
pub use port::{LocalPort, Received, Transport};
pub use query::{ScanEvent, ScanOptions, Sighting};
pub use session::RequestOptions;
