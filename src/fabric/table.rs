//! Linear forwarding tables, from the switches or from a dump.
//!
//! Both sources hand over one table at a time, since all of a large fabric's would fill 150 MB.

use std::ops::Range;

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

/// A table whose source may have left some of it out, as a dump does. A whole [`Table`] converts into one.
#[derive(Clone, Debug)]
pub struct PartialTable<'a> {
    /// What the source does not hold is [`Table::NO_ROUTE`] here.
    pub(crate) table: Table<'a>,
    pub(crate) damage: Option<Damage>,
    /// The LIDs that the source would have listed if they had a route.
    pub(crate) covered: Range<usize>,
    /// Whether the source may have left out the routes to ports above 127.
    pub(crate) may_lack_high_ports: bool,
    /// The switch's LID, if the source names it.
    pub(crate) switch_lid: Option<u16>,
    /// The LIDs whose owner the source names for the first time, each with the owner's port GUID.
    pub(crate) owners: &'a [(u16, u64)],
}

impl<'a> PartialTable<'a> {
    /// The highest port to which `dump_fts` lists routes before rdma-core 63.
    pub(crate) const HIGHEST_LOW_PORT: u8 = 127;

    /// The switch's GUID.
    pub fn guid(&self) -> u64 {
        self.table.guid
    }

    /// What is wrong with this part of the dump.
    pub fn damage(&self) -> Option<Damage> {
        self.damage
    }

    /// The entry for `lid`, or `None` if that is unknown. The switch's ports tell what a dump can have left out.
    #[inline]
    pub fn exit(&self, lid: u16, switch: Node<'_>) -> Option<u8> {
        let may_be_high = || self.may_lack_high_ports && switch.port_count() > Self::HIGHEST_LOW_PORT;
        let exit = self.table.exit(lid);
        (exit != Table::NO_ROUTE || (self.covered.contains(&lid.into()) && !may_be_high())).then_some(exit)
    }
}

impl<'a> From<Table<'a>> for PartialTable<'a> {
    fn from(table: Table<'a>) -> Self {
        let covered = 0..UNICAST_LIDS;
        Self { table, damage: None, covered, may_lack_high_ports: false, switch_lid: None, owners: &[] }
    }
}

/// What is wrong with one table of a dump. It says nothing about the switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Damage {
    /// The table stops before `lid`, and should go on.
    CutShort { lid: u16 },
    /// The table gives `lid` more than one route.
    TwoRoutes { lid: u16 },
    /// The table has `listed` routes, but its last line counts `stated`.
    WrongCount { listed: u32, stated: u32 },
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
