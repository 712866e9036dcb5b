//! The bytes of management datagrams (MADs): subnet management and performance alike.

#![forbid(unsafe_code)]

mod attributes;
mod description;
mod header;
pub(crate) mod performance;
mod route;
mod smp;

pub use attributes::*;
pub(crate) use description::atoi;
pub use description::{Description, Printable};
pub(crate) use header::{Reply, Request, transaction_of};
pub use route::Route;
pub(crate) use smp::{DIRECTED_CLASS, LID_ROUTED_CLASS, SmpRequest};

/// The bytes of one subnet management attribute.
pub type Data = [u8; 64];

/// The bytes of one packet.
pub type Packet = [u8; 256];
