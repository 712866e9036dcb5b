//! Pairs the cables that are not where they were expected with those that were not expected.

use std::collections::{BTreeMap, VecDeque};

use super::expected::{Baseline, End, Expected};
use super::{Cable, Change, Move};
use crate::check::Location;
use crate::fabric::{Node, Port};
use crate::grow::Map;

/// A port has at most one lost cable and one found one, so the two kinds form chains and rings in which they take
/// turns. Each link's second end is the next one's first.
#[derive(Clone, Copy)]
enum Link<'a> {
    Lost([End; 2]),
    Found([Port<'a>; 2]),
}

impl Link<'_> {
    fn reversed(self) -> Self {
        match self {
            Self::Lost([a, b]) => Self::Lost([b, a]),
            Self::Found([a, b]) => Self::Found([b, a]),
        }
    }
}

/// The cables that nothing has explained yet.
struct Leftovers<'a> {
    /// Each from both its ends, by the port that the end should be in.
    lost: Map<Port<'a>, [End; 2]>,
    /// By port, whether its cable is accounted for.
    is_settled: Vec<bool>,
}

impl<'a> Leftovers<'a> {
    fn settle(&mut self, port: Port<'a>) {
        [Some(port), port.peer()].into_iter().flatten().for_each(|end| self.is_settled[end.id().index()] = true);
    }

    fn is_open(&self, port: Port<'a>) -> bool {
        !self.is_settled[port.id().index()]
    }
}

impl<'a> Expected<'a> {
    /// The port at the first end, if the cable is in place.
    pub fn in_place(&self, [near, far]: [End; 2]) -> Option<Port<'a>> {
        let (node, far_node) = (self.node(near.device)?, self.node(far.device)?);
        let is_right = |port: &Port<'a>| {
            port.peer().is_some_and(|peer| peer.node() == far_node && far.port.is_none_or(|it| it == peer.number()))
        };
        near.port.map_or_else(|| node.ports().find(is_right), |number| node.port(number).filter(is_right))
    }

    pub fn compare_cables(&mut self, baseline: &impl Baseline<'a>) {
        let mut left = Leftovers { lost: Map::default(), is_settled: vec![false; self.fabric.ports().len()] };
        let mut lost = Vec::new();
        for &cable in &self.cables {
            match self.in_place(cable) {
                Some(port) => left.settle(port),
                None => lost.push(cable),
            }
        }
        self.unchanged = self.cables.len() - lost.len();
        // A switch may hand a cable on when it goes. An adapter takes its cable with it.
        lost.retain(|cable| {
            cable.iter().all(|end| self.node(end.device).is_some() || baseline.is_switch(end.device) == Some(true))
        });
        for cable in &mut lost {
            for end in cable.iter_mut().filter(|end| end.port.is_none()) {
                let is_free = |&port: &Port<'a>| left.is_open(port) && !left.lost.contains_key(&port);
                end.port = self
                    .node(end.device)
                    .and_then(|node| node.cables().map(|(near, _)| near).find(is_free))
                    .map(Port::number);
            }
            let [a, b] = *cable;
            left.lost.extend([[a, b], [b, a]].into_iter().filter_map(|ends| Some((self.port(ends[0])?, ends))));
        }

        let mut singles = Vec::new();
        for [a, b] in lost {
            let is_taken = |end| self.port(end).is_some_and(|port| !left.lost.contains_key(&port));
            if is_taken(a) || is_taken(b) {
                continue;
            }
            let mut chain = self.follow([b, a], &mut left);
            chain.reverse();
            chain.iter_mut().for_each(|link| *link = link.reversed());
            chain.extend(self.follow([a, b], &mut left).into_iter().skip(1));
            singles.extend(self.explain(&chain));
        }
        let open = self.fabric.cables().filter(|&(near, _)| left.is_open(near));
        singles.extend(open.map(|(near, far)| Link::Found([near, far])));
        self.report_singles(singles, baseline);
    }

    /// The chain that leads on from the second end of a lost cable, which comes first.
    fn follow(&self, mut cable: [End; 2], left: &mut Leftovers<'a>) -> Vec<Link<'a>> {
        let mut chain = Vec::new();
        loop {
            chain.push(Link::Lost(cable));
            cable.iter().filter_map(|&end| self.port(end)).for_each(|port| _ = left.lost.remove(&port));
            let near = self.port(cable[1]).filter(|&port| left.is_open(port));
            // A new adapter brings its own cable.
            let far =
                near.and_then(Port::peer).filter(|far| far.node().is_switch() || self.claimant(far.node()).is_some());
            let Some((near, far)) = near.zip(far) else { return chain };
            left.settle(near);
            chain.push(Link::Found([near, far]));
            let Some(&next) = left.lost.get(&far) else { return chain };
            cable = next;
        }
    }

    /// Reports a chain as moved cables, and returns the link that is left over if its length is odd.
    fn explain(&mut self, chain: &[Link<'a>]) -> Option<Link<'a>> {
        let moves = |links: &[Link<'a>]| {
            links.chunks_exact(2).filter_map(|pair| self.as_move(pair[0], pair[1])).collect::<Vec<_>>()
        };
        let is_ring =
            matches!(chain, [Link::Found([first, _]), .., Link::Lost([_, last])] if self.port(*last) == Some(*first));
        // People move the end at the switch, and most often to another port of the same one.
        let likelihood = |moves: &[Move<'a>]| {
            let is_adapter = |it: &Move<'a>| it.stays.device.node().is_some_and(|node| !node.is_switch());
            moves.iter().map(|it| usize::from(it.is_within_a_node()) + 2 * usize::from(is_adapter(it))).sum::<usize>()
        };
        let first = moves(chain);
        let second = moves(&[&chain[1..], &chain[..usize::from(is_ring)]].concat());
        let (moves, single) = if second.len() == first.len() && likelihood(&second) > likelihood(&first) {
            (second, chain.first())
        } else {
            (first, chain.last())
        };
        if is_ring {
            self.changes.push(Change::Swapped(moves));
        } else {
            self.changes.extend(moves.into_iter().map(Change::Moved));
        }
        single.copied().filter(|_| chain.len() % 2 == 1)
    }

    fn as_move(&self, first: Link<'a>, second: Link<'a>) -> Option<Move<'a>> {
        match (first, second) {
            (Link::Lost([from, _]), Link::Found([stays, to])) | (Link::Found([to, stays]), Link::Lost([_, from])) => {
                Some(Move { stays: stays.into(), from: self.location(from), to: to.into() })
            }
            _ => None,
        }
    }

    /// Reports the cables that share no port with another. Those of gone and new nodes go with their nodes.
    fn report_singles(&mut self, singles: Vec<Link<'a>>, baseline: &impl Baseline<'a>) {
        let mut new = BTreeMap::<[Node<'a>; 2], VecDeque<Cable<'a>>>::new();
        let mut missing = Vec::new();
        for single in singles {
            match single {
                Link::Lost(mut ends) => {
                    ends.sort_by_key(|end| self.node(end.device));
                    let [Some(a), Some(b)] = ends.map(|end| self.node(end.device)) else { continue };
                    if self.sight.rules_out(ends.map(|end| self.is_seen(end))) {
                        missing.push(([a, b], self.cable(ends)));
                    } else {
                        self.unknown += 1;
                    }
                }
                Link::Found(mut ports) => {
                    ports.sort_by_key(|port| port.node());
                    let nodes = ports.map(Port::node);
                    let [Some(a), Some(b)] = nodes.map(|node| self.claimant(node)) else { continue };
                    let was_seen = baseline.covers(a, ports[0].number()) || baseline.covers(b, ports[1].number());
                    if was_seen && !baseline.omits_cable(nodes) {
                        new.entry(nodes).or_default().push_back(ports.map(Location::from));
                    }
                }
            }
        }
        for (nodes, from) in missing {
            let to = new.get_mut(&nodes).and_then(VecDeque::pop_front);
            self.changes.push(to.map_or(Change::Missing(from), |to| Change::Replugged { from, to }));
        }
        self.changes.extend(new.into_values().flatten().map(Change::NewCable));
    }
}
