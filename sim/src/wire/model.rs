//! How long things take.

use std::time::Duration;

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
