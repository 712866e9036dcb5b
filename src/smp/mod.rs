//! Subnet management packets: their routes, their bytes and the attributes that they carry.

#![forbid(unsafe_code)]

mod attributes;
mod description;
mod packet;
mod route;

pub use attributes::{Attribute, NodeInfo, NodeKind, PortInfo, SpeedField, SwitchInfo};
pub(crate) use description::atoi;
pub use description::{Description, Printable};
pub(crate) use packet::{DIRECTED_CLASS, LID_ROUTED_CLASS, Reply, Request, transaction_of};
pub use route::Route;

/// The bytes of one attribute.
pub type Data = [u8; 64];

/// The bytes of one packet.
pub type Packet = [u8; 256];
