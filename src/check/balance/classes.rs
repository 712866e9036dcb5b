//! Which of a switch's port groups are interchangeable: those on shortest paths to the same hosts.

use crate::check::graph::Graph;
use crate::grow::{self, OutOfMemory, TryPush};

/// A set of target switches, one bit each, so that one search serves 64 of them.
type Targets = u64;

/// For each of the graph's groups, a number that it shares with the interchangeable groups of its switch.
pub(super) fn interchangeable(graph: &Graph<'_>) -> Result<Vec<u8>, OutOfMemory> {
    let has_hosts = |&switch: &usize| graph.attached[switch].hosts > 0 || graph.attached[switch].routers > 0;
    let targets = grow::collect(graph.all().filter(has_hosts))?;
    let mut classes = grow::filled(graph.groups.len(), 0)?;
    let mut distinct = Vec::new();
    for batch in targets.chunks(Targets::BITS as usize) {
        let leads_to = shortest_paths(graph, batch)?;
        for switch in graph.all() {
            distinct.clear();
            for group in graph.group_range(switch) {
                let key = (classes[group], leads_to[group]);
                let class = distinct.iter().position(|&other| other == key).unwrap_or(distinct.len());
                if class == distinct.len() {
                    distinct.push(key);
                }
                classes[group] = class as u8;
            }
        }
    }
    Ok(classes)
}

/// For each group, the targets to which it starts a shortest path.
fn shortest_paths(graph: &Graph<'_>, targets: &[usize]) -> Result<Vec<Targets>, OutOfMemory> {
    let by_switch = || grow::filled::<Targets>(graph.switches.len(), 0);
    let mut leads_to = grow::filled(graph.groups.len(), 0)?;
    // The targets that are at most, exactly and one more than the current distance from each switch.
    let (mut within, mut at, mut beyond) = (by_switch()?, by_switch()?, by_switch()?);
    for (bit, &target) in targets.iter().enumerate() {
        (within[target], at[target]) = (1 << bit, 1 << bit);
    }
    let mut frontier = targets.to_vec();
    while !frontier.is_empty() {
        let mut next = Vec::new();
        for &switch in &frontier {
            for far in graph.neighbours(switch) {
                let fresh = at[switch] & !within[far];
                if fresh != 0 && beyond[far] == 0 {
                    next.try_push(far)?;
                }
                beyond[far] |= fresh;
            }
        }
        for &switch in &next {
            within[switch] |= beyond[switch];
            for group in graph.group_range(switch) {
                leads_to[group] |= beyond[switch] & at[graph.groups[group].far];
            }
        }
        for &switch in &frontier {
            at[switch] = 0;
        }
        std::mem::swap(&mut at, &mut beyond);
        frontier = next;
    }
    Ok(leads_to)
}
