//! What the balance check finds, and how it reads.

use std::fmt;

use crate::check::{counted, graph, listed, port_list};
use crate::fabric::table::Unread;
use crate::fabric::{Node, Port};
use crate::format::NameMap;

/// Ports of one switch that should carry equal loads.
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
}

impl SwitchLoad<'_> {
    /// The widest spread of any set.
    pub fn spread(&self) -> u32 {
        self.sets.iter().map(PortSet::spread).max().unwrap_or(0)
    }

    /// Whether every set is balanced.
    pub fn is_balanced(&self) -> bool {
        self.sets.iter().all(PortSet::is_balanced)
    }
}

/// How many LIDs have a fault, and the lowest of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SomeLids {
    /// How many there are.
    pub count: u32,
    /// The lowest, up to [`KEPT`](Self::KEPT).
    pub lowest: Vec<u16>,
}

impl SomeLids {
    /// How many LIDs a finding lists.
    pub const KEPT: usize = 8;
}

impl fmt::Display for SomeLids {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", counted(self.count, "host LID"), listed(&self.lowest, Self::KEPT, self.count as usize))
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
    /// Hosts on these ports have no LID, so nothing is routed to them.
    NoLid(Vec<Port<'a>>),
    /// The switch drops these LIDs, or keeps them for itself.
    NoRoute(SomeLids),
    /// The switch sends `lids` to a `port` that is down or does not exist.
    DownPort { port: u8, lids: SomeLids },
    /// Ports that should carry equal loads don't.
    Unbalanced(SwitchLoad<'a>),
}

impl<'a> RouteFault<'a> {
    /// A stable name, such as `unbalanced`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::UnknownSwitch => "unknown_switch",
            Self::NoTable(_) => "no_table",
            Self::NoLid(_) => "no_lid",
            Self::NoRoute(_) => "no_route",
            Self::DownPort { .. } => "down_port",
            Self::Unbalanced(_) => "unbalanced",
        }
    }

    pub(super) fn of_lidless_hosts(switch: Node<'a>) -> Option<Self> {
        let lidless = graph::cables(switch).filter(|(_, far)| !far.node().is_switch() && far.lids().is_empty());
        let ports: Vec<_> = lidless.map(|(near, _)| near).collect();
        (!ports.is_empty()).then_some(Self::NoLid(ports))
    }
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

    /// The finding as a sentence, safe for a terminal.
    pub fn describe(&self, names: &NameMap) -> String {
        let switch = self.switch.map_or_else(|| format!("{:#018x}", self.guid), |switch| names.label(switch));
        match &self.fault {
            RouteFault::UnknownSwitch => format!("{switch} has a table, but is not a switch of this fabric"),
            RouteFault::NoTable(None) => format!("{switch} has no table"),
            RouteFault::NoTable(Some(unread)) => match unread.problem {
                Some(problem) => format!("{switch} gave no table: {problem}"),
                None => format!("{switch} gave no table: no working route leads to it"),
            },
            RouteFault::NoLid(ports) => {
                format!("{switch} has hosts with no LID, on {}", port_list(ports.iter().copied()))
            }
            RouteFault::NoRoute(lids) => format!("{switch} has no route for {lids}"),
            RouteFault::DownPort { port, lids } => format!("{switch} sends {lids} to port {port}, which is down"),
            RouteFault::Unbalanced(load) => {
                format!("{switch} is unbalanced: its ports differ by up to {} LIDs", load.spread())
            }
        }
    }
}
