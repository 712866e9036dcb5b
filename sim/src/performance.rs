//! The performance agents, and the counters that they keep.

use std::time::Duration;

use ibnetdisc::Packet;
use ibnetdisc::port::Destination;

use crate::{End, Topology};

/// Every node's performance agent.
#[derive(Clone, Debug, Default)]
pub struct PerformanceAgents {}

impl PerformanceAgents {
    /// Writes the answer's payload into `packet` and gives its status, or gives nothing to drop the request.
    pub(crate) fn answer(
        &mut self,
        _topology: &Topology,
        _arrival: End,
        _destination: Destination,
        _now: Duration,
        _packet: &mut Packet,
    ) -> Option<u16> {
        None
    }
}
