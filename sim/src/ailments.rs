//! Random mixes of the things that make a fabric hard to scan.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;

use crate::{Topology, Wire};

/// One to three ailments, each of a random strength.
#[derive(Clone, Debug, Default)]
pub struct Ailments {
    /// The local port's time for a packet, and its queue.
    pub slow_port: Option<(Duration, u32)>,
    /// Every agent's time for a request, and its queue.
    pub slow_agents: Option<(Duration, u32)>,
    /// How many switches are slow, their time for a request, and their queue.
    pub slow_switches: Option<(usize, Duration, u32)>,
    /// How many hosts never answer.
    pub silent_hosts: usize,
    /// How many requests the kernel lets out at once.
    pub kernel_limit: Option<usize>,
    /// How many switches die, and after how many answers.
    pub dying_switches: Option<(usize, u32)>,
    /// The share of packets that is lost.
    pub loss: f64,
    /// How long the adapter stops sending, soon after the start.
    pub stall: Duration,
    /// The caller's cap on requests outstanding.
    pub cap: Option<u32>,
    /// Chooses the nodes, and seeds the wire.
    pub seed: u64,
}

/// A number whose logarithm is spread evenly.
fn between(random: &mut Rng, low: u32, high: u32) -> u32 {
    (f64::from(low) * (f64::from(high) / f64::from(low)).powf(random.f64())).round() as u32
}

impl Ailments {
    /// The mix that follows from `seed`.
    pub fn random(seed: u64) -> Self {
        let (random, mut mix) = (&mut Rng::with_seed(seed), Self { seed, ..Self::default() });
        let micros = |random: &mut Rng, low, high| Duration::from_micros(between(random, low, high).into());
        let count = random.usize(1..=3);
        for kind in random.choose_multiple(0..8, count) {
            match kind {
                0 => mix.slow_port = Some((micros(random, 25, 500), between(random, 2, 24))),
                1 => mix.slow_agents = Some((micros(random, 40, 8000), between(random, 1, 8))),
                2 => {
                    mix.slow_switches =
                        Some((random.usize(1..=3), micros(random, 1000, 450_000), between(random, 2, 64)))
                }
                3 => {
                    mix.silent_hosts = between(random, 1, 400) as usize;
                    mix.kernel_limit = [None, Some(16), Some(128)][random.usize(..3)];
                }
                4 => mix.dying_switches = Some((random.usize(1..=2), [0, 5, 30][random.usize(..3)])),
                5 => mix.loss = f64::from(between(random, 1, 30)) / 1000.0,
                6 => mix.stall = micros(random, 100_000, 40_000_000),
                _ => mix.cap = Some(between(random, 1, 8)),
            }
        }
        mix
    }

    /// A wire that suffers them. The local node and the first switch are spared, so that a scan can begin.
    pub fn wire(&self, topology: &Arc<Topology>) -> Wire {
        let mut wire = Wire::new(topology.clone());
        let Wire { model, faults, random, .. } = &mut wire;
        random.seed(self.seed);
        (model.port_time, model.port_queue) = self.slow_port.unwrap_or((model.port_time, model.port_queue));
        (model.agent_time, model.agent_queue) = self.slow_agents.unwrap_or((model.agent_time, model.agent_queue));
        (model.kernel_limit, model.notice_lateness, faults.loss) = (self.kernel_limit, 0.09, self.loss);
        let stall_start = model.port_time * 200;
        faults.stall = stall_start..stall_start + self.stall;

        let first_switch = topology.peer(topology.home()).map(|(node, _)| node);
        let others = (1..topology.nodes.len()).filter(|&node| Some(node) != first_switch);
        let (mut switches, mut hosts): (Vec<_>, Vec<_>) = others.partition(|&node| topology.nodes[node].is_switch());
        random.shuffle(&mut switches);
        random.shuffle(&mut hosts);
        hosts.into_iter().take(self.silent_hosts).for_each(|host| faults.mute(host));
        let mut switches = switches.into_iter();
        if let Some((count, time, queue)) = self.slow_switches {
            faults.slow_agents.extend(switches.by_ref().take(count).map(|switch| (switch, time)));
            faults.slow_queue = Some(queue);
        }
        if let Some((count, answers)) = self.dying_switches {
            faults.dying.extend(switches.take(count).map(|switch| (switch, answers)));
        }
        wire
    }
}
