//! The performance agents, and the counters that they keep. The layouts are written apart from the library's.
//!
//! By default every agent is [wide](Agent::Wide), no port has errors, and each cabled port has carried traffic at a
//! steady rate of its own for 30 days. A link that is seen to have lost its cable counts that.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use ibnetdisc::Packet;
use ibnetdisc::port::Destination;
use ibnetdisc::query::counters::Counter;

use crate::{End, Rewiring, Topology, Wire};

const CLASS_PORT_INFO: u16 = 0x01;
const PORT_COUNTERS: u16 = 0x12;
const PORT_COUNTERS_EXTENDED: u16 = 0x1D;
const REDIRECT: u16 = 0x02;
const UNSUPPORTED_ATTRIBUTE: u16 = 0x0C;
const BAD_VALUE: u16 = 0x1C;

/// The counters in PortCounters from byte 4, with their bits. `None` is a field that is no counter.
const NARROW: [(Option<Counter>, u32); 19] = [
    (Some(Counter::SymbolErrors), 16),
    (Some(Counter::LinkErrorRecoveries), 8),
    (Some(Counter::LinkDowned), 8),
    (Some(Counter::RcvErrors), 16),
    (Some(Counter::RcvRemotePhysicalErrors), 16),
    (Some(Counter::RcvSwitchRelayErrors), 16),
    (Some(Counter::XmitDiscards), 16),
    (Some(Counter::XmitConstraintErrors), 8),
    (Some(Counter::RcvConstraintErrors), 8),
    (None, 8),
    (Some(Counter::LocalLinkIntegrityErrors), 4),
    (Some(Counter::ExcessiveBufferOverrunErrors), 4),
    (Some(Counter::Qp1Dropped), 16),
    (Some(Counter::Vl15Dropped), 16),
    (Some(Counter::XmitBytes), 32),
    (Some(Counter::RcvBytes), 32),
    (Some(Counter::XmitPackets), 32),
    (Some(Counter::RcvPackets), 32),
    (Some(Counter::XmitWait), 32),
];

/// The counters in PortCountersExtended from byte 8. The first eight are the traffic.
const WIDE: [Counter; 22] = [
    Counter::XmitBytes,
    Counter::RcvBytes,
    Counter::XmitPackets,
    Counter::RcvPackets,
    Counter::UnicastXmitPackets,
    Counter::UnicastRcvPackets,
    Counter::MulticastXmitPackets,
    Counter::MulticastRcvPackets,
    Counter::SymbolErrors,
    Counter::LinkErrorRecoveries,
    Counter::LinkDowned,
    Counter::RcvErrors,
    Counter::RcvRemotePhysicalErrors,
    Counter::RcvSwitchRelayErrors,
    Counter::XmitDiscards,
    Counter::XmitConstraintErrors,
    Counter::RcvConstraintErrors,
    Counter::LocalLinkIntegrityErrors,
    Counter::ExcessiveBufferOverrunErrors,
    Counter::Vl15Dropped,
    Counter::XmitWait,
    Counter::Qp1Dropped,
];

/// What a node's agent does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Agent {
    /// PortCountersExtended has every counter.
    #[default]
    Wide,
    /// PortCountersExtended has only the traffic, and rubbish after it.
    Extended,
    /// It has only PortCounters, less PortXmitWait and QP1Dropped.
    Narrow,
    /// It claims to be wide, and refuses PortCountersExtended.
    Boastful,
    /// It is wide, but sends each request that comes to queue pair 1 on to this queue pair.
    Redirecting(u32),
    /// It answers nothing, though the node's SMA does.
    Silent,
}

/// A counter's value at time 0, and its growth.
#[derive(Clone, Copy, Debug, Default)]
struct Count {
    start: u64,
    per_second: u64,
}

/// Every node's performance agent.
#[derive(Clone, Debug)]
pub struct PerformanceAgents {
    /// What the agents do that are not in `agents`.
    pub usual: Agent,
    /// By node, the agents that differ.
    pub agents: BTreeMap<usize, Agent>,
    /// For how long the ports had carried traffic at time 0.
    pub uptime: Duration,
    counts: HashMap<(End, Counter), Count>,
    /// Where each port's cable led when it was last read.
    peers: HashMap<End, Option<End>>,
}

impl Default for PerformanceAgents {
    fn default() -> Self {
        let uptime = Duration::from_secs(30 * 24 * 3600);
        Self { usual: Agent::Wide, agents: BTreeMap::new(), uptime, counts: HashMap::new(), peers: HashMap::new() }
    }
}

impl PerformanceAgents {
    /// Gives a counter a value that stays. Data is counted in units of four bytes, as on the wire.
    pub fn set(&mut self, end: End, counter: Counter, value: u64) {
        self.counts.insert((end, counter), Count { start: value, per_second: 0 });
    }

    /// Makes a counter grow, as if it had since time 0.
    pub fn raise(&mut self, end: End, counter: Counter, per_second: u64) {
        self.counts.entry((end, counter)).or_default().per_second = per_second;
    }

    /// What a counter of 64 bits holds at the time `now`.
    pub fn value(&self, end: End, counter: Counter, now: Duration) -> u64 {
        let grown = |per_second: u64, time: Duration| (u128::from(per_second) * time.as_micros() / 1_000_000) as u64;
        if let Some(count) = self.counts.get(&(end, counter)) {
            return count.start.saturating_add(grown(count.per_second, now));
        }
        let units_each = match counter {
            Counter::XmitBytes | Counter::RcvBytes => 1,
            Counter::XmitPackets | Counter::RcvPackets => 500,
            Counter::UnicastXmitPackets | Counter::UnicastRcvPackets => 501,
            Counter::MulticastXmitPackets | Counter::MulticastRcvPackets => 500 * 501,
            _ => return 0,
        };
        let direction = u64::from(counter.name().contains("xmit"));
        let seed = (end.0 as u64) << 9 | u64::from(end.1) << 1 | direction;
        grown(fastrand::Rng::with_seed(seed).u64(1_000_000..1_000_000_000), self.uptime + now) / units_each
    }

    /// Writes the answer's payload into `packet` and gives its status, or gives nothing to drop the request.
    pub(crate) fn answer(
        &mut self,
        topology: &Topology,
        (node, arrival): End,
        destination: Destination,
        now: Duration,
        packet: &mut Packet,
    ) -> Option<u16> {
        let agent = self.agents.get(&node).copied().unwrap_or(self.usual);
        let (attribute, select) = (u16::from_be_bytes([packet[16], packet[17]]), packet[65]);
        let data = &mut packet[64..];
        data.fill(0);
        let usual = Destination::general_services(destination.lid);
        let own = match agent {
            Agent::Silent => return None,
            Agent::Redirecting(qp) => Destination { qp, qkey: 0x1234_5678, sl: 3, ..usual },
            _ => usual,
        };
        if destination != own {
            data[25] = own.sl << 4;
            data[28..30].copy_from_slice(&own.lid.to_be_bytes());
            data[32..36].copy_from_slice(&own.qp.to_be_bytes());
            data[36..40].copy_from_slice(&own.qkey.to_be_bytes());
            return (destination == usual).then_some(REDIRECT);
        }
        if attribute == CLASS_PORT_INFO {
            data[..8].copy_from_slice(&match agent {
                Agent::Narrow => [1, 1, 0, 0, 0, 0, 0, 18],
                Agent::Extended => [1, 1, 0x12, 0, 0, 0, 0, 18],
                _ => [1, 1, 0x92, 0, 0, 0, 0, 0x40 | 18],
            });
            return Some(0);
        }
        let sim_node = &topology.nodes[node];
        if if sim_node.is_switch() { select > sim_node.port_count() } else { select != arrival } {
            return Some(BAD_VALUE);
        }
        let end = (node, select);
        let peer = topology.peer(end);
        if self.peers.insert(end, peer).flatten().is_some_and(|was| peer != Some(was)) {
            self.counts.entry((end, Counter::LinkDowned)).or_default().start += 1;
        }
        data[1] = select;
        match attribute {
            PORT_COUNTERS => self.write_narrow(end, now, &mut data[4..]),
            PORT_COUNTERS_EXTENDED if !matches!(agent, Agent::Narrow | Agent::Boastful) => {
                for (position, (field, counter)) in data[8..].chunks_mut(8).zip(WIDE).enumerate() {
                    let is_valid = agent != Agent::Extended || position < 8;
                    field.copy_from_slice(&if is_valid { self.value(end, counter, now) } else { 0xBAD }.to_be_bytes());
                }
            }
            _ => return Some(UNSUPPORTED_ATTRIBUTE),
        }
        Some(0)
    }

    fn write_narrow(&self, end: End, now: Duration, data: &mut [u8]) {
        let bits = NARROW.into_iter().flat_map(|(counter, width)| {
            let value = counter.map_or(0, |counter| self.value(end, counter, now)).min((1 << width) - 1);
            (0..width).rev().map(move |bit| (value >> bit & 1) as u8)
        });
        for (position, bit) in bits.enumerate() {
            data[position / 8] |= bit << (7 - position % 8);
        }
    }
}

/// Sets a wire up from settings that are joined by commas, with nodes by position:
///
/// | setting | |
/// |---|---|
/// | `extended`, `narrow`, `redirecting` | what every [`Agent`] does |
/// | `silent:NODE` | one agent answers nothing |
/// | `uptime:SECONDS` | how long the ports have carried traffic |
/// | `noisy:NODE:PORT:RATE` | symbol errors a second |
/// | `flapping:NODE:PORT:MS:TIMES` | a cable is pulled and put back by turns, this far apart and this often |
pub fn configure(wire: &mut Wire, text: &str) -> Result<(), String> {
    for setting in text.split_terminator(',') {
        let mut fields = setting.split(':');
        let name = fields.next().unwrap_or_default();
        let numbers: Vec<u32> =
            fields.map(str::parse).collect::<Result<_, _>>().map_err(|it| format!("{setting}: {it}"))?;
        let agents = &mut wire.performance;
        match (name, numbers.as_slice()) {
            ("extended", []) => agents.usual = Agent::Extended,
            ("narrow", []) => agents.usual = Agent::Narrow,
            ("redirecting", []) => agents.usual = Agent::Redirecting(7),
            ("silent", &[node]) => drop(agents.agents.insert(node as usize, Agent::Silent)),
            ("uptime", &[seconds]) => agents.uptime = Duration::from_secs(seconds.into()),
            ("noisy", &[node, port, rate]) => {
                agents.raise((node as usize, port as u8), Counter::SymbolErrors, rate.into())
            }
            ("flapping", &[node, port, millis, times]) => {
                let near = (node as usize, port as u8);
                let (period, far) = (Duration::from_millis(millis.into()), wire.topology.peer(near));
                let change = |turn| Rewiring { at: period * turn, near, far: far.filter(|_| turn % 2 == 0) };
                wire.faults.rewirings.extend((1..=times).map(change));
                wire.faults.rewirings.sort_by_key(|change| change.at);
            }
            _ => return Err(format!("{setting}: no such setting")),
        }
    }
    Ok(())
}
