//! Linear forwarding tables, from the switches or from a dump.
//!
//! Both sources hand over one table at a time, since all of a large fabric's would fill 150 MB.

use crate::fabric::{Node, Problem};

/// One more than the highest unicast LID.
pub(crate) const UNICAST_LIDS: usize = 0xC000;

/// A switch's linear forwarding table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table<'a> {
    /// The switch's GUID.
    pub guid: u64,
    /// The exit port for each LID from 0, or [`NO_ROUTE`](Self::NO_ROUTE). LIDs past the end have no route.
    pub ports: &'a [u8],
}

impl Table<'_> {
    /// The entry for a LID that the switch drops.
    pub const NO_ROUTE: u8 = 255;

    /// The entry for `lid`.
    #[inline]
    pub fn exit(&self, lid: u16) -> u8 {
        self.ports.get(usize::from(lid)).copied().unwrap_or(Self::NO_ROUTE)
    }
}

/// A switch that did not give its table.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Unread<'a> {
    /// The switch.
    pub switch: Node<'a>,
    /// The last thing that went wrong, or `None` if no working switch leads to it.
    pub problem: Option<Problem>,
}
