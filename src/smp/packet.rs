//! Encodes requests and decodes their answers.

use zerocopy::big_endian::{U16, U32, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::route::PERMISSIVE_LID;
use super::{Attribute, Data, Packet, Route};

pub(crate) const LID_ROUTED_CLASS: u8 = 0x01;
pub(crate) const DIRECTED_CLASS: u8 = 0x81;
const GET: u8 = 0x01;
const GET_RESPONSE: u8 = 0x81;
const DIRECTION_BIT: u16 = 0x8000;
const BUSY_BIT: u16 = 0x0001;

/// The part that every management packet starts with, and all that a timed-out one keeps.
#[derive(FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
#[repr(C)]
struct Header {
    base_version: u8,
    class: u8,
    class_version: u8,
    method: u8,
    status: U16,
    hop_pointer: u8,
    hop_count: u8,
    kernel_transaction: U32,
    transaction: U32,
    attribute: U16,
    reserved: U16,
    modifier: U32,
}

#[derive(FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
#[repr(C)]
struct Smp {
    header: Header,
    mkey: U64,
    dr_lids: [U16; 2],
    reserved: [u8; 28],
    data: Data,
    initial_path: [u8; 64],
    return_path: [u8; 64],
}

/// A Get of one attribute. Nothing here can express a Set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub route: Route,
    pub attribute: Attribute,
    pub modifier: u32,
}

pub(crate) enum Reply<'a> {
    Data(&'a Data),
    /// Ask again. Holds the whole status.
    Busy(u16),
    Refused(u16),
    Malformed,
}

impl Request {
    /// The LID to hand the packet to.
    pub fn destination(&self) -> u16 {
        self.route.lid().unwrap_or(PERMISSIVE_LID)
    }

    fn class(&self) -> u8 {
        match (self.route.lid(), self.route.hops()) {
            (Some(_), []) => LID_ROUTED_CLASS,
            _ => DIRECTED_CLASS,
        }
    }

    pub fn encode(&self, transaction: u32, mkey: u64) -> Packet {
        let hops = self.route.hops();
        let mut smp = Smp::new_zeroed();
        smp.header.base_version = 1;
        smp.header.class = self.class();
        smp.header.class_version = 1;
        smp.header.method = GET;
        smp.header.transaction.set(transaction);
        smp.header.attribute.set(self.attribute.0);
        smp.header.modifier.set(self.modifier);
        smp.mkey.set(mkey);
        if self.class() == DIRECTED_CLASS {
            let dr_lids = self.route.lid().map_or([PERMISSIVE_LID; 2], |_| self.route.dr_lids);
            smp.dr_lids = dr_lids.map(U16::new);
            smp.header.hop_count = hops.len() as u8;
            smp.initial_path[1..=hops.len()].copy_from_slice(hops);
        }
        zerocopy::transmute!(smp)
    }

    /// Reads `packet` as the answer to this request.
    pub fn decode<'a>(&self, packet: &'a [u8]) -> Reply<'a> {
        let Ok((Smp { header, data, .. }, _)) = Smp::ref_from_prefix(packet) else {
            return Reply::Malformed;
        };
        if header.method != GET_RESPONSE || header.class != self.class() {
            return Reply::Malformed;
        }
        let status = match header.class {
            DIRECTED_CLASS => header.status.get() & !DIRECTION_BIT,
            _ => header.status.get(),
        };
        match status {
            0 if header.attribute == self.attribute.0 && header.modifier == self.modifier => Reply::Data(data),
            0 => Reply::Malformed,
            _ if status & BUSY_BIT != 0 => Reply::Busy(status),
            _ => Reply::Refused(status),
        }
    }
}

/// Our half of a packet's transaction id; the kernel overwrites the other.
pub(crate) fn transaction_of(packet: &[u8]) -> Option<u32> {
    let (header, _) = Header::ref_from_prefix(packet).ok()?;
    Some(header.transaction.get())
}
