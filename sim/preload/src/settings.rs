//! The environment variables that set the fabric up.
//!
//! | variable | |
//! |---|---|
//! | `SIM_FABRIC` | the shape, such as `fat-tree:120:40`: see `ibnetdisc_sim::shapes::parse` |
//! | `SIM_CLOCK=virtual` | waiting advances `CLOCK_MONOTONIC` and takes no time; for one thread only |
//! | `SIM_CLOCK=exact` | the same, and the caller's own work takes no time either, so every run is alike |
//! | `SIM_AILMENTS` | a seed for `ibnetdisc_sim::Ailments::random`; the variables below change what it gives |
//! | `SIM_AGENT_US` | an agent's time for a request |
//! | `SIM_LOSS` | the share of packets that is lost |
//! | `SIM_MUTE_HOSTS` | how many hosts never answer |
//! | `SIM_MKEY` | the M_Key that agents demand, in decimal |
//! | `SIM_SEED` | the seed of every chance |
//! | `SIM_COUNTERS` | what the performance agents do: see `ibnetdisc_sim::performance::configure` |
//! | `SIM_OPEN_ERRNO` | opening a port fails with this `errno` |
//! | `SIM_REMOVED_AFTER` | the adapter is removed after this many calls to send, poll or receive |
//! | `SIM_GONE` | the adapter is gone for as long as this file exists |
//! | `SIM_STATS` | if set, closing a port prints what its wire saw on stderr, and exiting the time since the first call |

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ibnetdisc_sim::{Ailments, Stats, Topology, Wire, performance, shapes};

pub fn number<T: FromStr>(name: &str) -> Option<T> {
    let value = std::env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{name} is {value:?}")))
}

pub fn topology() -> &'static Arc<Topology> {
    static TOPOLOGY: LazyLock<Arc<Topology>> = LazyLock::new(|| {
        let mut topology =
            shapes::parse(&std::env::var("SIM_FABRIC").expect("SIM_FABRIC names a shape")).expect("SIM_FABRIC");
        topology.mkey = number("SIM_MKEY").unwrap_or(0);
        topology.into()
    });
    &TOPOLOGY
}

pub fn is_gone() -> bool {
    static MARK: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::var_os("SIM_GONE").map(PathBuf::from));
    MARK.as_ref().is_some_and(|mark| mark.exists())
}

pub fn wire() -> Wire {
    let ailing = number("SIM_AILMENTS").map(|seed| Ailments::random(seed).wire(topology()));
    let mut wire = ailing.unwrap_or_else(|| Wire::new(topology().clone()));
    if let Some(seed) = number("SIM_SEED") {
        wire.random.seed(seed);
    }
    wire.model.agent_time = number("SIM_AGENT_US").map_or(wire.model.agent_time, Duration::from_micros);
    wire.faults.loss = number("SIM_LOSS").unwrap_or(wire.faults.loss);
    let far_hosts = (1..topology().nodes.len()).filter(|&node| !topology().nodes[node].is_switch());
    for host in wire.random.choose_multiple(far_hosts, number("SIM_MUTE_HOSTS").unwrap_or(0)) {
        wire.faults.mute(host);
    }
    performance::configure(&mut wire, &std::env::var("SIM_COUNTERS").unwrap_or_default()).expect("SIM_COUNTERS");
    wire
}

pub fn report(stats: &Stats) {
    let Stats { sent, overflowed, peak, peak_per_node } = stats;
    if std::env::var_os("SIM_STATS").is_some() && *sent > 0 {
        eprintln!("sim: sent={sent} overflowed={overflowed} peak={peak} peak_per_node={peak_per_node}");
    }
}
