//! A packet's way: through the local port, along its route, into an agent's queue, and back.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use ibnetdisc::port::Destination;
use ibnetdisc::{Attribute, Packet, Received, Transport};

use crate::performance::PerformanceAgents;
use crate::{End, Faults, Topology, agent};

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
        }
    }
}

/// What the wire has seen.
#[derive(Clone, Debug, Default)]
pub struct Stats {
    /// Packets sent.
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

enum Stage {
    Leave,
    Arrive(End),
    Expire,
    Deliver(Received),
    /// A second copy of an answer, which the kernel no longer tracks.
    Echo,
}

struct Journey {
    destination: Destination,
    packet: Packet,
    stage: Stage,
    timeout: Duration,
    retries: u32,
    deadline: Duration,
    target: Option<usize>,
    travel: Duration,
    is_spared: bool,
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
    events: BTreeMap<(Duration, u64), Box<Journey>>,
    next_event: u64,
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
        let is_tracked = |journey: &Journey| !matches!(journey.stage, Stage::Deliver(_) | Stage::Echo);
        let is_repeat = self.events.values().any(|other| other.packet[12..16] == packet[12..16] && is_tracked(other));
        if is_repeat || packet[3] != 1 {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a Get with a fresh transaction id"));
        }
        let zero = Duration::ZERO;
        let mut journey = Journey {
            destination,
            packet: *packet,
            stage: Stage::Leave,
            timeout,
            retries,
            deadline: zero,
            target: None,
            travel: zero,
            is_spared: false,
        };
        // The kernel owns the upper half of the transaction id.
        journey.packet[8..12].fill(0xA5);
        if let Some(log) = &mut self.log {
            let times = log
                .entry((destination.lid, journey.hops().to_vec(), journey.attribute(), journey.modifier()))
                .or_default();
            journey.is_spared = self.faults.spared_attempt.is_some_and(|spared| times.len() >= spared as usize);
            times.push(self.now);
        }
        self.outstanding += 1;
        self.stats.peak = self.stats.peak.max(self.outstanding);
        self.schedule(self.now, Stage::Leave, Box::new(journey));
        Ok(())
    }

    /// When a packet can next be received, if that is by `limit`.
    pub fn next_delivery(&mut self, limit: Duration) -> Option<Duration> {
        while let Some(event) = self.events.first_entry().filter(|event| event.key().0 <= limit) {
            if matches!(event.get().stage, Stage::Deliver(_) | Stage::Echo) {
                return Some(event.key().0);
            }
            let ((at, _), journey) = event.remove_entry();
            match journey.stage {
                Stage::Leave => self.leave(at, journey),
                Stage::Arrive(end) => self.arrive(at, end, journey),
                _ => self.expire(at, journey),
            }
        }
        None
    }

    fn schedule(&mut self, at: Duration, stage: Stage, mut journey: Box<Journey>) {
        journey.stage = stage;
        self.next_event += 1;
        self.events.insert((at, self.next_event), journey);
    }

    fn lose(&mut self, journey: Box<Journey>) {
        self.schedule(journey.deadline, Stage::Expire, journey);
    }

    fn strikes(&mut self, share: f64, journey: &Journey) -> bool {
        share > 0.0 && !journey.is_spared && self.random.f64() < share
    }

    /// Where the LID part of a route ends. A switch is entered by its first cable.
    fn find_lid(&self, lid: u16) -> Option<End> {
        self.topology.nodes.iter().enumerate().find_map(|(position, node)| {
            let port = node
                .ports
                .iter()
                .position(|port| port.lid != 0 && (port.lid..port.lid + (1 << node.lmc)).contains(&lid))?;
            let is_far_switch = node.is_switch() && position != 0;
            Some((position, if is_far_switch { node.cables().next()?.0 } else { port as u8 }))
        })
    }

    /// The port at which the packet arrives, and its chance of getting there and back.
    fn route(&self, journey: &Journey) -> Option<(End, f64)> {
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
        let (mut end, mut survival, mut hops) = (start, 1.0, 0);
        for arrival in self.topology.walk(start, journey.hops()) {
            let ends = [Some(arrival), self.topology.peer(arrival)];
            survival *= 1.0 - ends.iter().flatten().find_map(|end| self.faults.bad_cables.get(end)).unwrap_or(&0.0);
            (end, hops) = (arrival, hops + 1);
        }
        (hops == journey.hops().len()).then_some((end, survival))
    }

    fn leave(&mut self, at: Duration, mut journey: Box<Journey>) {
        while self.faults.rewirings.first().is_some_and(|change| change.at <= at) {
            let change = self.faults.rewirings.remove(0);
            match change.far {
                Some(far) => Arc::make_mut(&mut self.topology).plug(change.near, far),
                None => drop(Arc::make_mut(&mut self.topology).pull(change.near)),
            }
        }
        self.stats.sent += 1;
        journey.deadline = at + journey.timeout;
        if self.port_free > at + self.model.port_time * self.model.port_queue {
            self.stats.overflowed += 1;
            return self.lose(journey);
        }
        self.port_free = self.port_free.max(at) + self.model.port_time;
        let Some((end, survival)) = self.route(&journey) else { return self.lose(journey) };
        if journey.target.replace(end.0).is_none() {
            self.agents[end.0].1 += 1;
            self.stats.peak_per_node = self.stats.peak_per_node.max(self.agents[end.0].1);
        }
        if self.strikes(self.faults.loss, &journey) || self.strikes(1.0 - survival, &journey) {
            return self.lose(journey);
        }
        journey.travel = self.model.hop_time
            * (journey.hops().len() as u32 + u32::from(journey.destination.lid != PERMISSIVE_LID))
            / 2;
        self.schedule(self.port_free + journey.travel, Stage::Arrive(end), journey);
    }

    fn arrive(&mut self, at: Duration, end: End, mut journey: Box<Journey>) {
        let block = self.faults.blocks.get(&(end, journey.attribute())).copied();
        let is_silent = self.faults.silences.get(&end.0).is_some_and(|span| span.contains(&at));
        let is_performance = journey.packet[1] == PERFORMANCE;
        let has_key =
            is_performance || self.topology.mkey == 0 || journey.packet[24..32] == self.topology.mkey.to_be_bytes();
        if is_silent || block == Some(None) || !has_key {
            return self.lose(journey);
        }
        let time = *self.faults.slow_agents.get(&end.0).unwrap_or(&self.model.agent_time);
        let free = &mut self.agents[end.0].0;
        if *free > at + time * self.model.agent_queue {
            self.stats.overflowed += 1;
            return self.lose(journey);
        }
        *free = at.max(*free) + time.mul_f64(1.0 + self.model.jitter * (2.0 * self.random.f64() - 1.0));
        let back = *free + journey.travel + self.faults.delay.mul_f64(self.random.f64());
        if back > journey.deadline {
            return self.lose(journey);
        }

        let refusal = if self.strikes(self.faults.busy, &journey) { Some(1) } else { block.flatten() };
        let status = match refusal {
            Some(status) => status,
            None if is_performance => {
                match self.performance.answer(&self.topology, end, journey.destination, at, &mut journey.packet) {
                    Some(status) => status,
                    None => return self.lose(journey),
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
            let echo = Journey { stage: Stage::Echo, target: None, ..*journey };
            self.schedule(back + time, Stage::Echo, Box::new(echo));
        }
        self.schedule(back, Stage::Deliver(Received::Answer(len)), journey);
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

    fn expire(&mut self, at: Duration, mut journey: Box<Journey>) {
        if journey.retries > 0 {
            journey.retries -= 1;
            self.schedule(at, Stage::Leave, journey);
        } else if self.faults.no_notices {
            self.retire(&journey);
        } else {
            journey.packet[HEADER_LEN..].fill(0);
            self.schedule(at, Stage::Deliver(Received::TimedOut), journey);
        }
    }

    fn retire(&mut self, journey: &Journey) {
        self.outstanding -= 1;
        if let Some(node) = journey.target {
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

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        let limit = self.now + wait;
        let due = self.next_delivery(limit);
        self.advance_to(due.unwrap_or(limit));
        let Some((_, journey)) = due.and_then(|_| self.events.pop_first()) else { return Ok(Received::Nothing) };
        *packet = journey.packet;
        let Stage::Deliver(received) = journey.stage else { return Ok(Received::Answer(packet.len())) };
        self.retire(&journey);
        Ok(received)
    }
}
