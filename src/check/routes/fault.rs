//! What following the paths can find.

use std::collections::HashSet;

use super::intake::Reassignment;
use crate::check::{Device, Location};
use crate::fabric::table::{Damage, Unread};
use crate::fabric::{Node, Port};

/// How many LIDs have a fault, and the lowest of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// Adds a LID that is higher than the others.
    pub(in crate::check) fn push(&mut self, lid: u16) {
        self.count += 1;
        if self.lowest.len() < Self::KEPT {
            self.lowest.push(lid);
        }
    }
}

/// The paths that one fault breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lost {
    /// How many pairs of a source port and a destination LID there are.
    pub paths: u64,
    /// The LIDs among those.
    pub lids: SomeLids,
}

/// Where and how a path goes wrong.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Break<'a> {
    /// The tables of these switches have no entry.
    NoRoute(Vec<Node<'a>>),
    /// The `switch` sends packets to a `port` that is port 0, is not active, or does not exist.
    DeadPort { switch: Node<'a>, port: u8 },
    /// Packets go round, leaving by each of these ports in turn.
    Loop(Vec<Port<'a>>),
    /// Packets leave by this port, to an adapter or a router that does not have their LID.
    Misdelivered(Port<'a>),
}

impl<'a> Break<'a> {
    /// The switches to fix, and both ends of the cables concerned.
    pub fn locations(&self) -> Vec<Location<'a>> {
        match *self {
            Self::NoRoute(ref switches) => switches.iter().map(|&switch| switch.into()).collect(),
            Self::DeadPort { switch, port } => match switch.port(port) {
                Some(port) => cable_ends([port]),
                None => vec![Location { device: Device::Node(switch), port: Some(port) }],
            },
            Self::Loop(ref ports) => cable_ends(ports.iter().copied()),
            Self::Misdelivered(port) => cable_ends([port]),
        }
    }
}

/// Both ends of the cables at `ports`, each once, though a cable may be given from both.
pub(super) fn cable_ends<'a>(ports: impl IntoIterator<Item = Port<'a>>) -> Vec<Location<'a>> {
    let mut seen = HashSet::new();
    let ends = ports.into_iter().flat_map(|port| [Some(port), port.peer()]).flatten();
    ends.filter(|&end| seen.insert(end)).map(Location::from).collect()
}

/// A cable that carries far more than those that it could share its load with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HotLink<'a> {
    /// The port that sends on it.
    pub port: Port<'a>,
    /// How many pairs of a host's port and a host's LID use it.
    pub pairs: u64,
    /// The other ports of the switch that lie on shortest paths for at least half of its LIDs.
    pub others: Vec<u8>,
    /// The mean number of pairs on those.
    pub mean: u64,
}

/// What is wrong with the routes, or with what they were read from.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum PathFault<'a> {
    /// Paths go wrong `at` one place, and are `lost`. `owner` has the lowest of their LIDs.
    Broken { at: Break<'a>, lost: Lost, owner: Port<'a> },
    /// Paths use the cables at these `ports` one after another, and so can deadlock unless virtual lanes part them.
    /// `data_vls` is the most that any of them has, if all are known.
    CreditLoop { ports: Vec<Port<'a>>, data_vls: Option<u8> },
    /// One hot link; or, where there are many, all of them with the busiest first.
    HotLinks(Vec<HotLink<'a>>),
    /// The dump's tables for these switches are damaged. It also ends before those of `missing` switches.
    DamagedDump { tables: Vec<(Node<'a>, Damage)>, missing: usize },
    /// The dump is from another LID assignment.
    StaleDump(Reassignment<'a>),
    /// There are tables for switches with these GUIDs, which are not in the fabric.
    UnknownSwitches(Vec<u64>),
    /// The dump has no tables for these switches.
    MissingTables(Vec<Node<'a>>),
    /// These switches were asked for their tables, and gave none.
    UnreadTables(Vec<Unread<'a>>),
    /// The adapters on these ports of switches have no LID, so nothing is routed to them.
    NoLid(Vec<Port<'a>>),
}
