//! What Linux does with a request: it tracks it, holds it back, repeats it and ends it.

use std::io;
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{Packet, Received};

use super::{Event, EventKey, HEADER_LEN, Transaction, Wire};

/// A request that the kernel tracks.
pub(super) struct Tracked {
    pub destination: Destination,
    pub packet: Packet,
    pub timeout: Duration,
    pub retries: u32,
    /// Its `Expire` event.
    pub expiry: Option<EventKey>,
    pub target: Option<usize>,
}

/// What waits to be received.
pub(super) struct Delivery {
    pub at: Duration,
    pub packet: Packet,
    pub received: Received,
    /// The request that it ends.
    pub request: Option<Tracked>,
}

fn transaction_of(packet: &Packet) -> Transaction {
    std::array::from_fn(|i| packet[12 + i])
}

impl Wire {
    /// Sends a packet that the kernel itself sends again `retries` times, as stock has it do.
    pub fn submit(
        &mut self,
        destination: Destination,
        packet: &Packet,
        timeout: Duration,
        retries: u32,
    ) -> io::Result<()> {
        let transaction = transaction_of(packet);
        if self.tracked.contains_key(&transaction) || packet[3] != 1 {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a Get with a fresh transaction id"));
        }
        let mut request = Tracked { destination, packet: *packet, timeout, retries, expiry: None, target: None };
        // The kernel owns the upper half of the transaction id.
        request.packet[8..12].fill(0xA5);
        self.tracked.insert(transaction, request);
        self.held.push_back(transaction);
        self.outstanding += 1;
        self.stats.peak = self.stats.peak.max(self.outstanding);
        self.release(self.now);
        Ok(())
    }

    /// Hands the adapter as many held requests as the kernel's limit allows.
    fn release(&mut self, at: Duration) {
        while self.model.kernel_limit.is_none_or(|limit| self.tracked.len() - self.held.len() < limit) {
            let Some(transaction) = self.held.pop_front() else { return };
            self.post(at, transaction);
        }
    }

    fn post(&mut self, mut at: Duration, transaction: Transaction) {
        if self.faults.stall.contains(&at) || at < self.stall_drained {
            at = self.stall_drained.max(self.faults.stall.end);
            self.stall_drained = at + self.model.port_time;
        }
        self.schedule(at, Event::Leave(transaction));
    }

    pub(super) fn expire(&mut self, at: Duration, transaction: Transaction) {
        let request = self.tracked.get_mut(&transaction).expect("an answer cancels the time-out");
        if request.retries > 0 {
            request.retries -= 1;
            return self.post(at, transaction);
        }
        let mut packet = request.packet;
        packet[HEADER_LEN..].fill(0);
        self.complete(at, packet, Received::TimedOut);
    }

    /// Ends a request. The kernel drops an answer to one that has ended.
    pub(super) fn complete(&mut self, at: Duration, packet: Packet, received: Received) {
        let Some(request) = self.tracked.remove(&transaction_of(&packet)) else { return };
        request.expiry.and_then(|key| self.events.remove(&key));
        if received == Received::TimedOut && self.faults.no_notices {
            self.retire(&request);
        } else {
            self.inbox.push_back(Delivery { at, packet, received, request: Some(request) });
        }
        self.release(at);
    }

    pub(super) fn retire(&mut self, request: &Tracked) {
        self.outstanding -= 1;
        if let Some(node) = request.target {
            self.agents[node].1 -= 1;
        }
    }
}
