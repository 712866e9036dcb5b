//! What the balance check finds.

use crate::check::routes::{Reassignment, SomeLids};
use crate::fabric::table::{Damage, Unread};
use crate::fabric::{Node, Port};

/// Ports of one switch whose loads are compared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PortSet {
    /// Each port's number, ascending, and how many host LIDs leave by it.
    pub loads: Vec<(u8, u32)>,
}

impl PortSet {
    /// The largest count less the smallest.
    pub fn spread(&self) -> u32 {
        let counts = self.loads.iter().map(|&(_, count)| count);
        counts.clone().max().unwrap_or(0) - counts.min().unwrap_or(0)
    }

    /// Whether the counts differ by at most 1.
    pub fn is_balanced(&self) -> bool {
        self.spread() <= 1
    }
}

/// The counts of one switch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SwitchLoad<'a> {
    /// The switch.
    pub switch: Node<'a>,
    /// Its ports that lead to other switches, in the sets that were compared.
    pub sets: Vec<PortSet>,
    /// If it is unbalanced by the default rule, how few LIDs its busiest port could have.
    pub attainable: Option<u32>,
    pub(super) is_balanced: bool,
}

impl SwitchLoad<'_> {
    /// The widest spread of any set.
    pub fn spread(&self) -> u32 {
        self.sets.iter().map(PortSet::spread).max().unwrap_or(0)
    }

    /// The largest count of any port.
    pub fn busiest(&self) -> u32 {
        self.sets.iter().flat_map(|set| &set.loads).map(|&(_, count)| count).max().unwrap_or(0)
    }

    /// Whether it passes the rule that it was checked by.
    pub fn is_balanced(&self) -> bool {
        self.is_balanced
    }

    pub(super) fn acquit(&mut self) {
        (self.attainable, self.is_balanced) = (None, true);
    }
}

/// What is wrong with a switch's routes.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum RouteFault<'a> {
    /// There is a table for a switch that is not in the fabric.
    UnknownSwitch,
    /// The switch has no table; and why, if it was asked for one.
    NoTable(Option<Box<Unread<'a>>>),
    /// The dump's table for the switch is damaged, so its balance was not judged.
    DamagedDump(Damage),
    /// The dump is from another LID assignment, so no table was judged. The finding has the GUID that the dump names.
    StaleDump(Reassignment<'a>),
    /// Hosts on these ports have no LID, so nothing is routed to them.
    NoLid(Vec<Port<'a>>),
    /// The switch drops these LIDs, or keeps them for itself.
    NoRoute(SomeLids),
    /// The switch sends `lids` to a `port` that is down or does not exist.
    DownPort { port: u8, lids: SomeLids },
    /// Ports that should carry equal loads don't.
    Unbalanced(SwitchLoad<'a>),
}

/// One fault of one switch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RouteFinding<'a> {
    /// The switch's GUID.
    pub guid: u64,
    /// The switch, if it is in the fabric.
    pub switch: Option<Node<'a>>,
    /// What is wrong.
    pub fault: RouteFault<'a>,
}

impl<'a> RouteFinding<'a> {
    pub(super) fn at(switch: Node<'a>, fault: RouteFault<'a>) -> Self {
        Self { guid: switch.guid(), switch: Some(switch), fault }
    }
}
