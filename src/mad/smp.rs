//! Subnet management packets (SMPs), routed by LID or directed.

use zerocopy::big_endian::{U16, U64};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::header::Header;
use super::route::PERMISSIVE_LID;
use super::{Attribute, Data, Packet, Reply, Request, Route};
use crate::port::Destination;

pub(crate) const LID_ROUTED_CLASS: u8 = 0x01;
pub(crate) const DIRECTED_CLASS: u8 = 0x81;
const DIRECTION_BIT: u16 = 0x8000;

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

/// A Get of one attribute from a subnet management agent (SMA).
#[derive(Clone, Copy, Debug)]
pub(crate) struct SmpRequest {
    pub route: Route,
    pub attribute: Attribute,
    pub modifier: u32,
}

impl SmpRequest {
    fn class(&self) -> u8 {
        match (self.route.lid(), self.route.hops()) {
            (Some(_), []) => LID_ROUTED_CLASS,
            _ => DIRECTED_CLASS,
        }
    }

    fn header(&self, transaction: u32) -> Header {
        Header::get(self.class(), self.attribute, self.modifier, transaction)
    }
}

impl Request for SmpRequest {
    type Payload = Data;

    fn destination(&self) -> Destination {
        Destination::subnet_agent(self.route.lid().unwrap_or(PERMISSIVE_LID))
    }

    fn encode(&self, transaction: u32, mkey: u64) -> Packet {
        let hops = self.route.hops();
        let mut smp = Smp { header: self.header(transaction), mkey: mkey.into(), ..Smp::new_zeroed() };
        if self.class() == DIRECTED_CLASS {
            let dr_lids = self.route.lid().map_or([PERMISSIVE_LID; 2], |_| self.route.dr_lids);
            smp.dr_lids = dr_lids.map(U16::new);
            smp.header.hop_count = hops.len() as u8;
            smp.initial_path[1..=hops.len()].copy_from_slice(hops);
        }
        zerocopy::transmute!(smp)
    }

    fn decode<'a>(&self, packet: &'a [u8]) -> Reply<&'a Data> {
        let Ok((Smp { header, data, .. }, _)) = Smp::ref_from_prefix(packet) else {
            return Reply::Malformed;
        };
        header.reply(&self.header(0), if self.class() == DIRECTED_CLASS { DIRECTION_BIT } else { 0 }, data)
    }
}
