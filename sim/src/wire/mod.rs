//! A kernel, a local port and a fabric, as events on a virtual clock.

mod fabric;
mod kernel;
mod model;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{Attribute, Packet, Received, Transport};

use self::fabric::Journey;
use self::kernel::{Delivery, Tracked};
pub use self::model::Model;
use crate::performance::PerformanceAgents;
use crate::{End, Faults, Topology};

const HEADER_LEN: usize = 24;

/// What the wire has seen.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// Packets sent, the kernel's own resends included.
    pub sent: usize,
    /// Packets dropped by a full queue.
    pub overflowed: usize,
    /// The most packets that the kernel tracked at once.
    pub peak: usize,
    /// The most of those that were for one node.
    pub peak_per_node: usize,
}

/// A request as it was sent: its LID, hops, attribute and modifier.
pub type Sent = (u16, Vec<u8>, Attribute, u32);

enum Event {
    Leave(Transaction),
    Arrive(End, Box<Journey>),
    /// An answer of this length is back.
    Return(Box<Packet>, usize),
    /// A second copy of an answer, which a faulty transport lets through.
    Duplicate(Box<Packet>),
    Expire(Transaction),
}

type EventKey = (Duration, u64);
type Transaction = [u8; 4];

/// A fabric behind one local port. Time passes only in [`Transport::receive`] and [`Wire::advance_to`].
pub struct Wire {
    /// The fabric as it is now.
    pub topology: Arc<Topology>,
    /// How long things take.
    pub model: Model,
    /// What goes wrong.
    pub faults: Faults,
    /// The port counters.
    pub performance: PerformanceAgents,
    /// What has happened.
    pub stats: Stats,
    /// If set, it collects the times at which each request was sent.
    pub log: Option<HashMap<Sent, Vec<Duration>>>,
    /// The source of every chance.
    pub random: fastrand::Rng,
    now: Duration,
    events: BTreeMap<EventKey, Event>,
    events_made: u64,
    tracked: HashMap<Transaction, Tracked>,
    /// The requests beyond the kernel's limit.
    held: VecDeque<Transaction>,
    inbox: VecDeque<Delivery>,
    lids: HashMap<u16, End>,
    /// When the packet after the last one of a stall may leave.
    stall_drained: Duration,
    outstanding: usize,
    port_free: Duration,
    /// For each node, when its agent is free and how many packets are tracked for it.
    agents: Vec<(Duration, usize)>,
}

impl Wire {
    /// A faultless wire with the default model.
    pub fn new(topology: impl Into<Arc<Topology>>) -> Self {
        let topology = topology.into();
        Self {
            agents: vec![Default::default(); topology.nodes.len()],
            topology,
            model: Model::default(),
            faults: Faults::default(),
            performance: PerformanceAgents::default(),
            stats: Stats::default(),
            log: None,
            random: fastrand::Rng::with_seed(1),
            now: Duration::ZERO,
            events: BTreeMap::new(),
            events_made: 0,
            tracked: HashMap::new(),
            held: VecDeque::new(),
            inbox: VecDeque::new(),
            lids: HashMap::new(),
            stall_drained: Duration::ZERO,
            outstanding: 0,
            port_free: Duration::ZERO,
        }
    }

    /// A wire with these faults, whose chances follow from `seed`. It keeps a log.
    pub fn with_faults(topology: impl Into<Arc<Topology>>, faults: Faults, seed: u64) -> Self {
        Self { faults, random: fastrand::Rng::with_seed(seed), log: Some(HashMap::new()), ..Self::new(topology) }
    }

    /// Lets time pass, as it does while the caller computes or is paused.
    pub fn advance_to(&mut self, now: Duration) {
        self.now = self.now.max(now);
    }

    /// When a packet can next be received, if that is by `limit`.
    pub fn next_delivery(&mut self, limit: Duration) -> Option<Duration> {
        while self.inbox.is_empty() {
            let ((at, _), event) = self.events.first_entry().filter(|event| event.key().0 <= limit)?.remove_entry();
            match event {
                Event::Leave(transaction) => self.leave(at, transaction),
                Event::Arrive(end, journey) => self.arrive(at, end, journey),
                Event::Return(packet, len) => self.complete(at, *packet, Received::Answer(len)),
                Event::Duplicate(packet) => {
                    self.inbox.push_back(Delivery {
                        at,
                        packet: *packet,
                        received: Received::Answer(packet.len()),
                        request: None,
                    });
                }
                Event::Expire(transaction) => self.expire(at, transaction),
            }
        }
        self.inbox.front().map(|delivery| delivery.at).filter(|&at| at <= limit)
    }

    /// When something next happens, for a caller that follows another clock and so must not look ahead.
    pub fn next_event(&self) -> Option<Duration> {
        self.inbox.front().map(|delivery| delivery.at).or(self.events.first_key_value().map(|(key, _)| key.0))
    }

    fn schedule(&mut self, at: Duration, event: Event) -> EventKey {
        self.events_made += 1;
        self.events.insert((at, self.events_made), event);
        (at, self.events_made)
    }
}

impl Transport for Wire {
    fn local_lid(&self) -> u16 {
        let (node, port) = self.topology.home();
        self.topology.nodes[node].ports[usize::from(port)].lid
    }

    fn now(&self) -> Duration {
        self.now
    }

    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()> {
        self.submit(Destination::subnet_agent(lid), packet, timeout, 0)
    }

    fn send_to(&mut self, destination: Destination, packet: &Packet, timeout: Duration) -> io::Result<()> {
        self.submit(destination, packet, timeout, 0)
    }

    fn send_with_retries(
        &mut self,
        destination: Destination,
        packet: &Packet,
        timeout: Duration,
        retries: u32,
    ) -> io::Result<()> {
        self.submit(destination, packet, timeout, retries)
    }

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        let limit = self.now + wait;
        let due = self.next_delivery(limit);
        self.advance_to(due.unwrap_or(limit));
        let Some(delivery) = due.and_then(|_| self.inbox.pop_front()) else { return Ok(Received::Nothing) };
        *packet = delivery.packet;
        delivery.request.inspect(|request| self.retire(request));
        Ok(delivery.received)
    }
}
