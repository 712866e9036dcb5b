//! The records of stock's version 1.

use std::hash::{Hash, Hasher};

use zerocopy::little_endian::{U16, U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::CacheFault;
use crate::mad::Data;

pub(super) const MAGIC: u32 = 0x8FE7_832B;
pub(super) const VERSION: u32 = 1;

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(super) struct Header {
    pub magic: U32,
    pub version: U32,
    pub node_count: U32,
    pub port_count: U32,
    pub start_guid: U64,
    pub longest_route: U32,
}

/// In the file, a count and that many [`Key`]s follow it.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub(crate) struct NodeRecord {
    pub sma_lid: U16,
    pub sma_lmc: u8,
    pub enhanced_port0: u8,
    pub switch_info: Data,
    pub guid: U64,
    pub kind: u8,
    pub port_count: u8,
    pub info: Data,
    pub description: Data,
}

/// How records name a port.
#[derive(Clone, Copy, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Key {
    pub guid: U64,
    pub number: u8,
}

impl Key {
    pub(super) fn repeated(self) -> CacheFault {
        CacheFault::RepeatedKey { guid: self.guid.get(), number: self.number }
    }
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.guid.get(), self.number).hash(state);
    }
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct PortRecord {
    pub key: Key,
    pub panel_number: u8,
    pub lid: U16,
    pub lmc: u8,
    pub info: Data,
    pub node_guid: U64,
    pub has_peer: u8,
    pub peer: Key,
}
