//! Tells a faulty switch from faulty cables.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::check::likeness::gather;
use crate::fabric::Port;

/// Sorts out faulty links, each given as one end. Where all of a switch's links have the fault, it is the switch's:
/// those come as one list, of that switch's ports. Every other link is a list of its own.
pub(super) fn by_culprit<'a>(links: &[Port<'a>]) -> Vec<Vec<Port<'a>>> {
    const FEWEST_OF_A_SWITCH: usize = 3;
    let ends = || links.iter().flat_map(|&port| [Some(port), port.peer()]).flatten();
    let mut left: HashSet<_> = ends().collect();
    let mut lists = Vec::new();
    for (switch, ports) in gather(ends().map(|port| (port.node(), port))) {
        let outer = switch.cables().filter(|(_, far)| !far.node().is_aggregation_node() && far.node() != switch);
        if switch.is_switch() && ports.len() >= outer.count().max(FEWEST_OF_A_SWITCH) {
            lists.push(ports);
        }
    }
    lists.sort_by_key(|ports| Reverse(ports.len()));
    lists.extend(links.iter().map(|&port| vec![port]));
    for ports in &mut lists {
        ports.retain(|port| left.remove(port) && port.peer().is_none_or(|far| left.remove(&far)));
    }
    lists.retain(|ports| !ports.is_empty());
    lists
}
