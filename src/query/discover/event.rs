//! What a scan tells its observer.

use std::fmt;
use std::ops::RangeInclusive;

use crate::fabric::Problem;
use crate::mad::{Attribute, Description, NodeKind, Route};

/// A step of a scan. Steps come as the fabric answers, not in the order of the result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ScanEvent<'a> {
    /// A packet is leaving.
    Sending {
        /// Where it goes.
        route: &'a Route,
        /// What it asks for.
        attribute: Attribute,
        /// Its attribute modifier.
        modifier: u32,
        /// How many times the same request has been sent on this route before.
        attempt: u32,
    },
    /// A node answered NodeInfo.
    Sighted(Sighting<'a>),
    /// A device refused ExtendedPortInfo. The scan is none the worse for it.
    Refused(&'a Problem),
}

/// A NodeInfo answer, with what is known of that node so far. It displays as `ibnetdiscover -s` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sighting<'a> {
    /// The route that was probed.
    pub route: &'a Route,
    /// Whether this is the first answer from the node.
    pub is_new: bool,
    /// Its type.
    pub kind: NodeKind,
    /// Its GUID.
    pub guid: u64,
    /// The port that answered: 0 on a switch.
    pub port: u8,
    /// That port's LIDs, or just 0 if they are not known yet.
    pub lids: RangeInclusive<u32>,
    /// Its description, or an empty one if that is not known yet.
    pub description: &'a Description,
}

impl fmt::Display for Sighting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { route, kind, guid, port, lids, description, .. } = self;
        let novelty = if self.is_new { "new" } else { "known" };
        let (first, last) = (lids.start(), lids.end());
        write!(f, "{route} -> {novelty} {kind} {{{guid:016x}}} portnum {port} lid {first}-{last} \"{description}\"")
    }
}
