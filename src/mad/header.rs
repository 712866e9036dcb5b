//! What MADs of every class share.

use zerocopy::big_endian::{U16, U32};
use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::{Attribute, Packet};
use crate::port::Destination;

const GET: u8 = 0x01;
const GET_RESPONSE: u8 = 0x81;
const BUSY_BIT: u16 = 0x0001;

/// The common MAD header, which is all that a timed-out request keeps.
#[derive(FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
#[repr(C)]
pub(crate) struct Header {
    base_version: u8,
    class: u8,
    class_version: u8,
    method: u8,
    pub status: U16,
    hop_pointer: u8,
    pub hop_count: u8,
    kernel_transaction: U32,
    transaction: U32,
    attribute: U16,
    reserved: U16,
    modifier: U32,
}

impl Header {
    /// The header of a Get. Nothing here can express a Set.
    pub fn get(class: u8, attribute: Attribute, modifier: u32, transaction: u32) -> Self {
        Self {
            base_version: 1,
            class,
            class_version: 1,
            method: GET,
            transaction: transaction.into(),
            attribute: attribute.0.into(),
            modifier: modifier.into(),
            ..Self::new_zeroed()
        }
    }

    /// Judges this header as the answer to `asked`. The bits of `not_errors` in its status refuse nothing.
    pub fn reply<T>(&self, asked: &Self, not_errors: u16, payload: T) -> Reply<T> {
        if self.method != GET_RESPONSE || self.class != asked.class {
            return Reply::Malformed;
        }
        match self.status.get() & !not_errors {
            0 if (self.attribute, self.modifier) == (asked.attribute, asked.modifier) => Reply::Data(payload),
            0 => Reply::Malformed,
            status if status & BUSY_BIT != 0 => Reply::Busy(status),
            status => Reply::Refused(status),
        }
    }
}

/// A Get of any management class.
pub(crate) trait Request {
    /// What a good answer holds.
    type Payload;

    fn destination(&self) -> Destination;

    fn encode(&self, transaction: u32, mkey: u64) -> Packet;

    /// Reads `packet` as the answer to this request.
    fn decode<'a>(&self, packet: &'a [u8]) -> Reply<&'a Self::Payload>;
}

pub(crate) enum Reply<T> {
    Data(T),
    /// Ask again. Holds the whole status.
    Busy(u16),
    Refused(u16),
    Malformed,
}

/// Our half of a packet's transaction id (TID); the kernel overwrites the other.
pub(crate) fn transaction_of(packet: &[u8]) -> Option<u32> {
    let (header, _) = Header::ref_from_prefix(packet).ok()?;
    Some(header.transaction.get())
}
