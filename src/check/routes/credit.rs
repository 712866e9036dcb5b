//! Credit loops: cycles among the links that paths use one after another.

use std::collections::VecDeque;

use super::mask::Mask;
use super::wiring::{Exit, Link, Wiring};
use crate::grow::Map;

/// One short cycle from each tangle of links that wait on each other, less those that meet an earlier one at a switch.
pub(super) fn loops(wiring: &Wiring<'_>, onward: &[Mask]) -> Vec<Vec<Exit>> {
    let successors = |link: usize| {
        let first = if let Link::Switch(next) = wiring.links[link] { wiring.link_at(next as usize, 0) } else { 0 };
        onward[link].iter().map(move |port| first + port)
    };
    let components = strong_components(onward.len(), successors);
    let cycles = (0..onward.len())
        .filter(|&link| components[link] == link)
        .filter_map(|root| shortest_cycle(root, |link| successors(link).filter(|&next| components[next] == root)));
    let mut loops: Vec<Vec<_>> = cycles.map(|links| links.iter().map(|&link| wiring.origin(link)).collect()).collect();
    loops.sort_by_key(Vec::len);
    let mut is_named = vec![false; wiring.graph.switches.len()];
    loops.retain(|exits| {
        let is_new = exits.iter().all(|&(switch, _)| !is_named[switch]);
        exits.iter().for_each(|&(switch, _)| is_named[switch] |= is_new);
        is_new
    });
    loops
}

/// For each vertex, the root of its strongly connected component. This is Gabow's search, with a stack of its own.
fn strong_components<I: Iterator<Item = usize>>(len: usize, successors: impl Fn(usize) -> I) -> Vec<usize> {
    const NONE: usize = usize::MAX;
    // The vertices that have no component yet, each vertex's position among them, and where the components may start.
    let (mut open, mut positions, mut starts) = (Vec::new(), vec![NONE; len], Vec::new());
    let mut roots = vec![NONE; len];
    let (mut path, mut all) = (Vec::<(usize, I)>::new(), 0..len);
    loop {
        let next = match path.last_mut() {
            Some((_, rest)) => rest.next(),
            None => all.next(),
        };
        match next {
            Some(vertex) if positions[vertex] == NONE => {
                positions[vertex] = open.len();
                starts.push(open.len());
                open.push(vertex);
                path.push((vertex, successors(vertex)));
            }
            Some(vertex) if roots[vertex] == NONE => {
                starts.truncate(starts.partition_point(|&start| start <= positions[vertex]));
            }
            Some(_) => {}
            None => {
                let Some((vertex, _)) = path.pop() else { return roots };
                if starts.last() == Some(&positions[vertex]) {
                    starts.pop();
                    open.drain(positions[vertex]..).for_each(|member| roots[member] = vertex);
                }
            }
        }
    }
}

fn shortest_cycle<I: Iterator<Item = usize>>(start: usize, successors: impl Fn(usize) -> I) -> Option<Vec<usize>> {
    let mut before = Map::default();
    let mut frontier = VecDeque::from([start]);
    while let Some(vertex) = frontier.pop_front() {
        for next in successors(vertex) {
            if next == start {
                let mut cycle: Vec<_> = std::iter::successors(Some(vertex), |it| before.get(it).copied()).collect();
                cycle.reverse();
                return Some(cycle);
            }
            before.entry(next).or_insert_with(|| {
                frontier.push_back(next);
                vertex
            });
        }
    }
    None
}
