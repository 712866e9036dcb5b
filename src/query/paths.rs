//! Finds directed routes over the cables that are known.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::grow::{self, OutOfMemory};
use crate::mad::Route;

/// A cable by which a request can leave a node for a switch. Nodes are numbered densely from 0.
pub(super) struct Exit {
    pub port: u8,
    pub to: usize,
    /// The port at which it enters that switch.
    pub entry: u8,
    /// Requests have failed on it, so it is taken only if nothing else leads there.
    pub is_suspect: bool,
}

/// A way to a node.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub route: Route,
    /// The port at which it arrives.
    pub entry: u8,
    pub suspects: usize,
}

impl Path {
    /// Fewer suspect cables are better, and then fewer hops.
    pub fn cost(&self) -> (usize, usize) {
        (self.suspects, self.route.hops().len())
    }
}

/// For each of `node_count` nodes, the cheapest path that continues one of `origins`.
pub(super) fn cheapest<Exits: Iterator<Item = Exit>>(
    node_count: usize,
    origins: impl IntoIterator<Item = (usize, Path)>,
    exits: impl Fn(usize) -> Exits,
) -> Result<Vec<Option<Path>>, OutOfMemory> {
    let mut best: Vec<Option<Path>> = grow::filled(node_count, None)?;
    let mut frontier = BinaryHeap::new();
    let offer = |best: &mut [Option<Path>], frontier: &mut BinaryHeap<_>, node: usize, path: Path| {
        if best[node].is_none_or(|best| path.cost() < best.cost()) {
            frontier.try_reserve(1)?;
            frontier.push(Reverse((path.cost(), node)));
            best[node] = Some(path);
        }
        Ok::<(), OutOfMemory>(())
    };
    for (node, path) in origins {
        offer(&mut best, &mut frontier, node, path)?;
    }
    while let Some(Reverse((cost, node))) = frontier.pop() {
        let Some(path) = best[node].filter(|path| path.cost() == cost) else { continue };
        for Exit { port, to, entry, is_suspect } in exits(node) {
            let Some(route) = path.route.through(&[port]) else { break };
            offer(
                &mut best,
                &mut frontier,
                to,
                Path { route, entry, suspects: path.suspects + usize::from(is_suspect) },
            )?;
        }
    }
    Ok(best)
}
