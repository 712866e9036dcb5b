//! A packet's way: through the local port, along its route, into an agent's queue, and back.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{Attribute, Packet, Received, Transport};

use crate::performance::PerformanceAgents;
use crate::{End, Faults, SimNode, SimPort, Topology, agent};

const PERMISSIVE_LID: u16 = 0xFFFF;
const DIRECTED: u8 = 0x81;
const PERFORMANCE: u8 = 0x04;
const HEADER_LEN: usize = 24;

/// How long things take. The defaults are a model, which `docs/performance.md` describes.
#[derive(Clone, Debug)]
pub struct Model {
    /// The local port's time for one packet.
    pub port_time: Duration,
    /// How many packets may wait for the local port.
    pub port_queue: u32,
    /// The round trip of one hop.
    pub hop_time: Duration,
    /// An agent's mean time for one request.
    pub agent_time: Duration,
    /// How many requests may wait for an agent.
    pub agent_queue: u32,
    /// The spread of an agent's time, as a share of it.
    pub jitter: f64,
    /// How many unanswered requests the kernel lets out. It holds back the rest, whose time-outs do not start.
    pub kernel_limit: Option<usize>,
    /// The most by which the kernel overstays a time-out, as a share of it.
    pub notice_lateness: f64,
}

impl Default for Model {
    fn default() -> Self {
        let micros = Duration::from_micros;
        Self {
            port_time: micros(21),
            port_queue: 32,
            hop_time: micros(16),
            agent_time: micros(22),
            agent_queue: 4,
            jitter: 0.3,
            kernel_limit: None,
            notice_lateness: 0.0,
        }
    }
}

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

/// A request that the kernel tracks.
struct Tracked {
    destination: Destination,
    packet: Packet,
    timeout: Duration,
    retries: u32,
    /// Its `Expire` event.
    expiry: Option<EventKey>,
    target: Option<usize>,
}

/// One copy of a request, or its answer, on the way.
struct Journey {
    destination: Destination,
    packet: Packet,
    travel: Duration,
    is_spared: bool,
}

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

/// What waits to be received.
struct Delivery {
    at: Duration,
    packet: Packet,
    received: Received,
    /// The request that it ends.
    request: Option<Tracked>,
}

fn transaction_of(packet: &Packet) -> Transaction {
    std::array::from_fn(|i| packet[12 + i])
}

impl Journey {
    fn hops(&self) -> &[u8] {
        let count = if self.packet[1] == DIRECTED { usize::from(self.packet[7]) } else { 0 };
        &self.packet[129..129 + count.min(63)]
    }

    fn attribute(&self) -> Attribute {
        Attribute(u16::from_be_bytes([self.packet[16], self.packet[17]]))
    }

    fn modifier(&self) -> u32 {
        u32::from_be_bytes(std::array::from_fn(|i| self.packet[20 + i]))
    }
}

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
    next_event: u64,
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
            next_event: 0,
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

    fn schedule(&mut self, at: Duration, event: Event) -> EventKey {
        self.next_event += 1;
        self.events.insert((at, self.next_event), event);
        (at, self.next_event)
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

    fn expire(&mut self, at: Duration, transaction: Transaction) {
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
    fn complete(&mut self, at: Duration, packet: Packet, received: Received) {
        let Some(request) = self.tracked.remove(&transaction_of(&packet)) else { return };
        request.expiry.and_then(|key| self.events.remove(&key));
        if received == Received::TimedOut && self.faults.no_notices {
            self.retire(&request);
        } else {
            self.inbox.push_back(Delivery { at, packet, received, request: Some(request) });
        }
        self.release(at);
    }

    fn strikes(&mut self, share: f64, journey: &Journey) -> bool {
        share > 0.0 && !journey.is_spared && self.random.f64() < share
    }

    /// The port that owns `lid`. Tests change LIDs, so the index is checked before it is believed.
    fn owner_of(&mut self, lid: u16) -> Option<End> {
        let lids_of = |node: &SimNode, port: &SimPort| {
            (0..1 << node.lmc).filter(|_| port.lid != 0).map(|i| port.lid + i).collect::<Vec<_>>()
        };
        let nodes = &self.topology.nodes;
        let owns = |&(node, port): &End| {
            nodes.get(node).is_some_and(|node| {
                node.ports.get(usize::from(port)).is_some_and(|port| lids_of(node, port).contains(&lid))
            })
        };
        if !self.lids.get(&lid).is_some_and(owns) {
            self.lids.clear();
            for (position, node) in nodes.iter().enumerate().rev() {
                for (number, port) in (0..=u8::MAX).zip(&node.ports) {
                    self.lids.extend(lids_of(node, port).into_iter().map(|lid| (lid, (position, number))));
                }
            }
        }
        self.lids.get(&lid).copied()
    }

    /// Where the LID part of a route ends. A far switch is entered by its first cable.
    fn find_lid(&mut self, lid: u16) -> Option<End> {
        let owner = self.owner_of(lid)?;
        let node = &self.topology.nodes[owner.0];
        match (owner == self.topology.home(), node.is_switch()) {
            (true, _) => Some(owner),
            (false, true) => Some((owner.0, node.cables().next()?.0)),
            (false, false) => self.topology.peer(owner).and(Some(owner)),
        }
    }

    /// The port at which the packet arrives, and its chance of getting there and back.
    fn route(&mut self, journey: &Journey) -> Option<(End, f64)> {
        let dr_lids = &journey.packet[32..36];
        let start = if journey.destination.lid == PERMISSIVE_LID {
            self.topology.home()
        } else {
            self.find_lid(journey.destination.lid)?
        };
        let way_back = if journey.destination.lid == PERMISSIVE_LID { PERMISSIVE_LID } else { self.local_lid() };
        if journey.packet[1] == DIRECTED && (dr_lids[..2] != way_back.to_be_bytes() || dr_lids[2..] != [0xFF; 2]) {
            return None;
        }
        let survival_of = |arrival: End| {
            let ends = [Some(arrival), self.topology.peer(arrival)];
            1.0 - ends.iter().flatten().find_map(|end| self.faults.bad_cables.get(end)).unwrap_or(&0.0)
        };
        let is_far_adapter = start != self.topology.home() && !self.topology.nodes[start.0].is_switch();
        let (mut end, mut survival, mut hops) = (start, if is_far_adapter { survival_of(start) } else { 1.0 }, 0);
        for arrival in self.topology.walk(start, journey.hops()) {
            (end, survival, hops) = (arrival, survival * survival_of(arrival), hops + 1);
        }
        (hops == journey.hops().len()).then_some((end, survival))
    }

    fn leave(&mut self, at: Duration, transaction: Transaction) {
        while self.faults.rewirings.first().is_some_and(|change| change.at <= at) {
            let change = self.faults.rewirings.remove(0);
            match change.far {
                Some(far) => Arc::make_mut(&mut self.topology).plug(change.near, far),
                None => drop(Arc::make_mut(&mut self.topology).pull(change.near)),
            }
        }
        // An answer to an earlier copy may have come while this one waited.
        let Some(&Tracked { destination, packet, timeout, .. }) = self.tracked.get(&transaction) else { return };
        let lateness = timeout.mul_f64(self.model.notice_lateness * self.random.f64());
        let expiry = self.schedule(at + timeout + lateness, Event::Expire(transaction));
        self.tracked.entry(transaction).and_modify(|request| request.expiry = Some(expiry));
        let mut journey = Box::new(Journey { destination, packet, travel: Duration::ZERO, is_spared: false });
        if let Some(log) = &mut self.log {
            let sent = (destination.lid, journey.hops().to_vec(), journey.attribute(), journey.modifier());
            let times = log.entry(sent).or_default();
            journey.is_spared = self.faults.spared_attempt.is_some_and(|spared| times.len() >= spared as usize);
            times.push(at);
        }
        self.stats.sent += 1;
        if self.port_free > at + self.model.port_time * self.model.port_queue {
            self.stats.overflowed += 1;
            return;
        }
        self.port_free = self.port_free.max(at) + self.model.port_time;
        let Some((end, survival)) = self.route(&journey) else { return };
        if self
            .tracked
            .get_mut(&transaction)
            .is_some_and(|request| request.target.is_none() && request.target.replace(end.0).is_none())
        {
            self.agents[end.0].1 += 1;
            self.stats.peak_per_node = self.stats.peak_per_node.max(self.agents[end.0].1);
        }
        if self.strikes(self.faults.loss, &journey) || self.strikes(1.0 - survival, &journey) {
            return;
        }
        journey.travel = self.model.hop_time
            * (journey.hops().len() as u32 + u32::from(journey.destination.lid != PERMISSIVE_LID))
            / 2;
        self.schedule(self.port_free + journey.travel, Event::Arrive(end, journey));
    }

    fn arrive(&mut self, at: Duration, end: End, mut journey: Box<Journey>) {
        let block = self.faults.blocks.get(&(end, journey.attribute())).copied();
        let is_silent = self.faults.silences.get(&end.0).is_some_and(|span| span.contains(&at))
            || self.faults.dying.get(&end.0) == Some(&0);
        let is_performance = journey.packet[1] == PERFORMANCE;
        let has_key =
            is_performance || self.topology.mkey == 0 || journey.packet[24..32] == self.topology.mkey.to_be_bytes();
        if is_silent || block == Some(None) || !has_key {
            return;
        }
        let slow_time = self.faults.slow_agents.get(&end.0).copied();
        let time = slow_time.unwrap_or(self.model.agent_time);
        let queue = slow_time.and(self.faults.slow_queue).unwrap_or(self.model.agent_queue);
        let free = &mut self.agents[end.0].0;
        if *free > at + time * queue {
            self.stats.overflowed += 1;
            return;
        }
        *free = at.max(*free) + time.mul_f64(1.0 + self.model.jitter * (2.0 * self.random.f64() - 1.0));
        let back = *free + journey.travel + self.faults.delay.mul_f64(self.random.f64());
        self.faults.dying.entry(end.0).and_modify(|left| *left -= 1);

        let refusal = if self.strikes(self.faults.busy, &journey) { Some(1) } else { block.flatten() };
        let status = match refusal {
            Some(status) => status,
            None if is_performance => {
                match self.performance.answer(&self.topology, end, journey.destination, at, &mut journey.packet) {
                    Some(status) => status,
                    None => return,
                }
            }
            None => {
                let answer = agent::answer(&self.topology, end, journey.attribute(), journey.modifier());
                journey.packet[64..128].copy_from_slice(&answer.unwrap_or([0; 64]));
                answer.err().unwrap_or(0)
            }
        };
        let direction = if journey.packet[1] == DIRECTED { 0x8000 } else { 0 };
        journey.packet[3] = 0x81;
        journey.packet[4..6].copy_from_slice(&(status | direction).to_be_bytes());
        let len =
            if self.strikes(self.faults.garbage, &journey) { self.garble(&mut journey) } else { size_of::<Packet>() };
        if self.strikes(self.faults.duplicates, &journey) {
            self.schedule(back + time, Event::Duplicate(Box::new(journey.packet)));
        }
        self.schedule(back, Event::Return(Box::new(journey.packet), len));
    }

    /// Spoils an answer in a way that can be told, and returns its length.
    fn garble(&mut self, journey: &mut Journey) -> usize {
        let is_node_info = journey.attribute() == Attribute::NODE_INFO;
        let packet = &mut journey.packet;
        match self.random.u8(..6) {
            0 => return self.random.usize(HEADER_LEN..128),
            1 => packet[3] = self.random.u8(..0x80),
            2 if is_node_info => packet[64 + 2] = self.random.u8(4..),
            3 if is_node_info && packet[64 + 3] < u8::MAX => packet[64 + 36] = self.random.u8(packet[64 + 3] + 1..),
            4 => packet[23] ^= self.random.u8(1..),
            _ => packet[17] ^= self.random.u8(1..),
        }
        size_of::<Packet>()
    }

    fn retire(&mut self, request: &Tracked) {
        self.outstanding -= 1;
        if let Some(node) = request.target {
            self.agents[node].1 -= 1;
        }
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
