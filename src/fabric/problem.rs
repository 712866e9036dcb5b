//! What a scan missed or found wrong.

use std::fmt;

use super::NodeId;
use crate::mad::{Attribute, Route};

/// Whether a fabric holds all that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completeness {
    /// Every request was answered, and the answers agree.
    Complete,
    /// Something is missing; the problems say what.
    Partial,
    /// It came from a stock cache file, which does not say, and shows no gap.
    Unknown,
}

/// The kinds of [`Problem`]. Their numbers are in cache files and in the C interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ProblemKind {
    /// A request went unanswered on every route that was tried.
    NoAnswer = 1,
    /// A node refused a request, or stayed busy.
    BadStatus = 2,
    /// An answer made no sense.
    MalformedAnswer = 3,
    /// A port lies beyond the 63 hops that a route can hold.
    RouteTooLong = 4,
    /// Two devices have one node GUID, or a cable moved during the scan.
    DuplicateNodeGuid = 5,
    /// Two ports have one port GUID.
    DuplicatePortGuid = 6,
    /// Two ports have one LID.
    DuplicateLid = 7,
    /// A cache file's records don't fit together.
    IncompleteCacheRecord = 8,
    /// A cable went down, or the route to a switch came to lead elsewhere, during the scan.
    FabricChanged = 9,
    /// The link of the port that scanned is down, so only the local node was seen.
    LocalLinkDown = 10,
    /// In a file, a switch port is up, but what it leads to is missing.
    LooseEnd = 11,
    /// In a text file, a node is named as a peer, but has no record of its own.
    MissingRecord = 12,
    /// In a text file, a cable is named by its far end alone.
    OneSidedCable = 13,
}

impl ProblemKind {
    pub(crate) const ALL: [Self; 13] = [
        Self::NoAnswer,
        Self::BadStatus,
        Self::MalformedAnswer,
        Self::RouteTooLong,
        Self::DuplicateNodeGuid,
        Self::DuplicatePortGuid,
        Self::DuplicateLid,
        Self::IncompleteCacheRecord,
        Self::FabricChanged,
        Self::LocalLinkDown,
        Self::LooseEnd,
        Self::MissingRecord,
        Self::OneSidedCable,
    ];

    /// Its name in snake case, such as `no_answer`. Reports for programs use it, so it never changes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::NoAnswer => "no_answer",
            Self::BadStatus => "bad_status",
            Self::MalformedAnswer => "malformed_answer",
            Self::RouteTooLong => "route_too_long",
            Self::DuplicateNodeGuid => "duplicate_node_guid",
            Self::DuplicatePortGuid => "duplicate_port_guid",
            Self::DuplicateLid => "duplicate_lid",
            Self::IncompleteCacheRecord => "incomplete_cache_record",
            Self::FabricChanged => "fabric_changed",
            Self::LocalLinkDown => "local_link_down",
            Self::LooseEnd => "loose_end",
            Self::MissingRecord => "missing_record",
            Self::OneSidedCable => "one_sided_cable",
        }
    }

    /// Whether a problem of this kind makes a fabric [partial](Completeness::Partial).
    pub fn is_gap(self) -> bool {
        !matches!(self, Self::DuplicatePortGuid | Self::DuplicateLid)
    }
}

/// The node, and perhaps the port, nearest to a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The node.
    pub node: NodeId,
    /// The node's GUID.
    pub guid: u64,
    /// The port's number.
    pub port: Option<u8>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {:#018x}", self.guid)?;
        self.port.map_or(Ok(()), |port| write!(f, " port {port}"))
    }
}

/// One thing that a scan missed or found wrong. It displays as a sentence for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// What happened.
    pub kind: ProblemKind,
    /// Where it happened.
    pub place: Option<Place>,
    /// The route on which it happened.
    pub route: Option<Route>,
    /// What was asked for, if a request failed.
    pub attribute: Option<Attribute>,
    /// That request's attribute modifier: a port or block number.
    pub modifier: u32,
    /// The status in the answer, or 110 (`ETIMEDOUT`) when none came.
    pub status: u16,
    /// The GUID or LID that is duplicated, or the port GUID of an incomplete record.
    pub subject: u64,
}

impl Problem {
    pub(crate) fn new(kind: ProblemKind, place: Option<Place>) -> Self {
        Self { kind, place, route: None, attribute: None, modifier: 0, status: 0, subject: 0 }
    }

    /// The problem as a line for a log. Failed requests read as stock prints them, for monitors to parse.
    pub fn log_line(&self) -> String {
        let Self { modifier, status, .. } = self;
        match (self.kind, self.route, self.attribute) {
            (ProblemKind::NoAnswer, Some(route), Some(Attribute(id))) => {
                format!("umad ({route} Attr {id:#x}:{modifier}) bad status {status}; Connection timed out")
            }
            (ProblemKind::BadStatus, Some(route), Some(Attribute(id))) => {
                format!("mad ({route} Attr {id:#x}:{modifier}) bad status {status:#x}")
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { status, subject, .. } = self;
        let attribute = self.attribute.unwrap_or(Attribute::NODE_INFO);
        match self.kind {
            ProblemKind::NoAnswer => write!(f, "no answer to {attribute}"),
            ProblemKind::BadStatus => write!(f, "{attribute} refused with status {status:#x}"),
            ProblemKind::MalformedAnswer => write!(f, "malformed answer to {attribute}"),
            ProblemKind::RouteTooLong => write!(f, "the route would be over {} hops", Route::MAX_HOPS),
            ProblemKind::DuplicateNodeGuid => write!(f, "duplicate node GUID {subject:#018x}, or a moved cable,"),
            ProblemKind::DuplicatePortGuid => write!(f, "duplicate port GUID {subject:#018x}"),
            ProblemKind::DuplicateLid => write!(f, "duplicate LID {subject}"),
            ProblemKind::IncompleteCacheRecord => write!(f, "incomplete cache record for port GUID {subject:#018x}"),
            ProblemKind::FabricChanged => write!(f, "the fabric changed during the scan"),
            ProblemKind::LocalLinkDown => write!(f, "the local port's link is down"),
            ProblemKind::LooseEnd => write!(f, "the link is up, but what it leads to is missing,"),
            ProblemKind::MissingRecord => write!(f, "the file names a peer, but has no record of it,"),
            ProblemKind::OneSidedCable => write!(f, "only the far end names the cable"),
        }?;
        if let Some(place) = self.place {
            let is_beyond = place.port.is_some() && self.attribute == Some(Attribute::NODE_INFO);
            write!(f, " {} {place}", if is_beyond { "beyond" } else { "at" })?;
        }
        self.route.map_or(Ok(()), |route| write!(f, " ({route})"))
    }
}
