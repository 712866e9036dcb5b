//! The fields that several formats have in common.

use crate::fabric::Speed;
use crate::format::lines::{Cursor, same_but_for_case};

/// The most bytes in a description, though a name map can put a longer name in its place.
const LONGEST_DESCRIPTION: usize = 64;

/// Takes a width such as `4x`.
#[inline]
pub fn width(cursor: &mut Cursor<'_>) -> Option<u8> {
    cursor.attempt(|cursor| {
        let lanes = cursor.decimal().filter(|lanes| matches!(lanes, 1 | 2 | 4 | 8 | 12))?;
        cursor.word(b"x").map(|()| lanes)
    })
}

/// The speed with this name, such as `HDR`.
#[inline]
pub fn named_speed(name: &[u8]) -> Option<Speed> {
    Speed::ALL.into_iter().rev().find(|speed| same_but_for_case(name, speed.name().as_bytes()))
}

/// The speed whose lanes carry this many whole Gb/s. OpenSM gives the data rate, and `iblinkinfo` the signalling rate.
pub fn lane_speed(gigabits: u16) -> Option<Speed> {
    Some(match gigabits {
        2 => Speed::Sdr,
        5 => Speed::Ddr,
        10 => Speed::Qdr,
        14 => Speed::Fdr,
        25 => Speed::Edr,
        50 | 53 => Speed::Hdr,
        100 | 106 => Speed::Ndr,
        200 | 212 => Speed::Xdr,
        _ => return None,
    })
}

/// Takes a LID, which may be left empty, and a port number.
pub fn lid_and_port(cursor: &mut Cursor<'_>) -> Option<(Option<u16>, u8)> {
    let first: u16 = cursor.decimal()?;
    // What follows an only number may be a GUID, which starts with a digit too.
    let second = cursor.attempt(|cursor| cursor.decimal::<u64>().filter(|_| cursor.word(b"x").is_none()));
    match second {
        Some(port) => Some((Some(first), port.try_into().ok()?)),
        None => Some((None, first.try_into().ok()?)),
    }
}

/// Takes a GUID with its `0x`.
pub fn prefixed_guid(cursor: &mut Cursor<'_>) -> Option<u64> {
    { *cursor }.word(b"0x").and_then(|()| cursor.hex())
}

/// Splits `text` into a description, the byte `end`, and what `read_rest` makes of the rest.
///
/// A description may hold `end` itself, and even text that passes for the rest. So the longest that fits wins.
pub fn split_description<'a, T>(
    text: &'a [u8],
    end: u8,
    read_rest: impl Fn(Cursor<'a>) -> Option<T>,
) -> Option<(&'a [u8], T)> {
    let (near, far) = text.split_at(text.len().min(LONGEST_DESCRIPTION + 1));
    let ends = memchr::memrchr_iter(end, near).chain(memchr::memchr_iter(end, far).map(|at| near.len() + at));
    ends.into_iter().find_map(|at| Some((&text[..at], read_rest(Cursor::new(&text[at + 1..]))?)))
}
