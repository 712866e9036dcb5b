//! The counters of a whole fabric.

use std::sync::Arc;

use super::Counters;
use crate::fabric::{Fabric, Port, PortState};
use crate::mad::Route;
use crate::session::Failure;

/// Why a port's counters are not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unread {
    /// It has no LID to be asked at.
    NoLid,
    /// Its link is not Active, so it carries no performance packets.
    NotActive,
    /// The local port is not Active, so nothing can be asked.
    LocalPortNotActive,
    /// No answer came.
    NoAnswer,
    /// Its agent refused, or stayed busy, with this status.
    Refused(u16),
    /// The answer made no sense.
    Malformed,
    /// Its agent redirects by GID, or without end.
    BadRedirect,
    /// Another port answers at its LID.
    LidTaken,
}

impl From<Failure> for Unread {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::NoAnswer => Self::NoAnswer,
            Failure::Status(status) => Self::Refused(status),
            Failure::Malformed => Self::Malformed,
        }
    }
}

pub(super) type Reading = Result<Counters, Unread>;

/// One reading of each cabled port of a fabric. A port that is up counts as cabled, even if the far end is silent.
#[derive(Debug)]
pub struct Readings {
    pub(super) fabric: Arc<Fabric>,
    /// By port. Until a port has been asked, it has [`Unread::NoAnswer`].
    by_port: Vec<Option<Reading>>,
    pub(super) packets_sent: u64,
}

impl Readings {
    /// Readings in which no port has been asked yet.
    pub(super) fn new(fabric: Arc<Fabric>) -> Self {
        let is_inactive =
            |port: Port<'_>| !port.node().is_switch() && port.state().is_some_and(|it| it != PortState::Active);
        let local_node = Some(fabric.start()).filter(|start| start.route() == Some(&Route::default()));
        let is_cut_off = local_node.and_then(|node| node.port(fabric.start_port())).is_some_and(is_inactive);
        let mut by_port = vec![None; fabric.ports().len()];
        for port in all_ports(&fabric).filter(|port| port.number() != 0) {
            if port.peer().is_some() || port.is_up() == Some(true) {
                by_port[port.id().index()] = Some(Err(match () {
                    () if port.lids().is_empty() => Unread::NoLid,
                    () if is_cut_off => Unread::LocalPortNotActive,
                    () if is_inactive(port) => Unread::NotActive,
                    () => Unread::NoAnswer,
                }));
            }
        }
        Self { fabric, by_port, packets_sent: 0 }
    }

    /// The fabric that was read. The readings of a [`Monitor`](super::Monitor) share one until it scans again.
    pub fn fabric(&self) -> &Arc<Fabric> {
        &self.fabric
    }

    /// How many packets it took, with those of any scan that a [`Monitor`](super::Monitor) made for it.
    pub fn packets_sent(&self) -> u64 {
        self.packets_sent
    }

    /// Every cabled port, node by node, with its counters or the reason why it has none.
    pub fn iter(&self) -> impl Iterator<Item = (Port<'_>, Result<&Counters, Unread>)> + Clone {
        all_ports(&self.fabric).filter_map(|port| Some((port, self.at(port)?)))
    }

    /// The ports that were read, node by node.
    pub fn read(&self) -> impl Iterator<Item = (Port<'_>, &Counters)> + Clone {
        self.iter().filter_map(|(port, reading)| Some((port, reading.ok()?)))
    }

    /// The ports that were not read, node by node.
    pub fn unread(&self) -> impl Iterator<Item = (Port<'_>, Unread)> + Clone {
        self.iter().filter_map(|(port, reading)| Some((port, reading.err()?)))
    }

    /// The counters of the port with `port`'s node GUID and number, if it was read. `port` may be from another scan.
    pub fn get(&self, port: Port<'_>) -> Option<&Counters> {
        self.at(self.counterpart(port)?)?.ok()
    }

    /// This fabric's port with `port`'s node GUID and number.
    pub(crate) fn counterpart(&self, port: Port<'_>) -> Option<Port<'_>> {
        self.fabric.node_by_guid(port.node().guid())?.port(port.number())
    }

    /// The reading of a port of this fabric, if it is cabled.
    pub(crate) fn at(&self, port: Port<'_>) -> Option<Result<&Counters, Unread>> {
        Some(self.by_port[port.id().index()].as_ref()?.as_ref().map_err(|&why| why))
    }

    pub(super) fn set(&mut self, port: Port<'_>, reading: Reading) {
        self.by_port[port.id().index()] = Some(reading);
    }
}

pub(super) fn all_ports(fabric: &Fabric) -> impl Iterator<Item = Port<'_>> + Clone {
    fabric.nodes().flat_map(|node| node.ports())
}

/// Splits ports that come node by node into those of each agent: a switch's, or one of an adapter's.
pub(super) fn by_agent<'a, 'b>(ports: &'b [Port<'a>]) -> impl Iterator<Item = &'b [Port<'a>]> {
    ports.chunk_by(|a, b| a.node() == b.node() && a.node().is_switch())
}
