//! Matches cables that are out of place with the gaps that they belong in.

use super::Findings;
use super::fault::{CableFault, Socket, Vacancy};
use crate::check::Severity;
use crate::check::ranks::Layers;
use crate::fabric::Port;
use crate::grow::Map;

/// The cables that one switch lacks.
pub(super) struct Shortfall<'a> {
    pub switch: usize,
    pub cables: Vec<Vacancy<'a>>,
    /// Its siblings' number of uplinks.
    pub usual: u32,
    /// How much it matters, if it has just as many over to one other switch.
    pub moved: Option<Severity>,
}

/// Cables between two switches that their siblings don't have.
pub(super) struct Surplus {
    /// The one nearer the hosts first.
    pub ends: [usize; 2],
    pub cables: u32,
    pub severity: Severity,
}

/// Reports the moved cables, and takes them out of both lists.
///
/// A gap and a surplus at one switch may be two faults. They are one if the surplus is in the very port of the gap, or
/// if the switch has its full count.
pub(super) fn pair_up<'a>(
    layers: &Layers<'_, 'a>,
    shortfalls: &mut [Shortfall<'a>],
    surpluses: &mut [Surplus],
) -> Findings<'a> {
    let graph = layers.graph;
    let mut by_ends = Map::default();
    let mut uplink_over = Map::default();
    for (position, &Surplus { ends: [lower, upper], .. }) in surpluses.iter().enumerate() {
        by_ends.extend([([lower, upper], position), ([upper, lower], position)]);
        // A switch's uplinks come after its crossings, and so win.
        uplink_over.insert(lower, position);
    }
    let surplus_at = |port: Port<'a>| {
        by_ends.get(&[graph.position(port.node())?, graph.position(port.peer()?.node())?]).map(|&it| (port, it))
    };

    let mut findings = Findings::new();
    let mut report = |among, targets, severity| findings.push(CableFault::Moved { among, targets }.found(severity));
    // Full counts go first: two cables that were swapped are in each other's gaps.
    for shortfall in shortfalls.iter_mut() {
        let Some(severity) = shortfall.moved else { continue };
        let surplus = &mut surpluses[uplink_over[&shortfall.switch]];
        let among: Vec<_> = graph.ports_to(shortfall.switch, surplus.ends[1]).collect();
        let in_gaps = shortfall.cables.iter().map(|cable| cable.lower.known_port().filter(|port| among.contains(port)));
        let among = in_gaps.collect::<Option<_>>().unwrap_or(among);
        report(among, shortfall.cables.drain(..).filter_map(|cable| cable.upper).collect(), severity);
        surplus.cables = 0;
    }
    for shortfall in shortfalls {
        shortfall.cables.retain(|&Vacancy { lower, upper }| {
            let Some(upper) = upper else { return true };
            let held = |(end, target): (Socket<'a>, Socket<'a>)| Some((surplus_at(end.known_port()?)?, target));
            let mut held = [(lower, upper), (upper, lower)].into_iter().filter_map(held);
            let Some(((port, surplus), target)) = held.find(|&((_, surplus), _)| surpluses[surplus].cables > 0) else {
                return true;
            };
            surpluses[surplus].cables -= 1;
            report(vec![port], vec![target], Severity::Warning);
            false
        });
    }
    findings
}
