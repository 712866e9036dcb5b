//! What each port of each switch leads to, and which LIDs the tables must deliver.

use std::ops::Range;

use crate::check::graph::{self, Graph};
use crate::fabric::table::Table;
use crate::fabric::{Completeness, Fabric, Node, Port, PortState};

const HIGHEST_LMC: u8 = 7;

/// A switch's position, and one of its ports.
pub(in crate::check) type Exit = (usize, u8);

/// Where a packet goes that leaves a switch by one port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::check) enum Link {
    /// To the switch at this position.
    Switch(u32),
    /// To an adapter or a router: the position of its port among the ends, unless it has no LID.
    End(Option<u32>),
    /// Nowhere: the port is port 0, is not active, or does not exist.
    Dead,
    /// The fabric is incomplete here.
    Unknown,
}

/// A port of an adapter or a router that has a LID and a working cable to a switch.
pub(in crate::check) struct End<'a> {
    pub port: Port<'a>,
    pub switch: usize,
    pub lids: Range<u16>,
}

/// A LID of an end.
pub(in crate::check) struct Destination {
    pub lid: u16,
    /// Where its ends are in [`Wiring::owners`]. The planes of one port share a LID.
    owners: Range<u32>,
}

pub(in crate::check) struct Wiring<'a> {
    pub graph: Graph<'a>,
    /// Switch by switch, and by port from 0. One more for each switch stands for the ports that it lacks.
    pub links: Vec<Link>,
    link_starts: Vec<u32>,
    pub ends: Vec<End<'a>>,
    /// By ascending LID.
    pub destinations: Vec<Destination>,
    owners: Vec<u32>,
}

impl<'a> Wiring<'a> {
    pub fn new(fabric: &'a Fabric) -> Self {
        let graph = Graph::of_chips(fabric);
        let is_partial = fabric.completeness() == Completeness::Partial;
        // With no subnet manager no link is active, and that is not the tables' fault.
        let is_managed = fabric.ports().any(|port| port.peer().is_some() && port.state() == Some(PortState::Active));
        let is_idle = |port: Port<'_>| is_managed && port.state().is_some_and(|state| state != PortState::Active);

        let (mut links, mut link_starts, mut ends) = (Vec::new(), vec![0], Vec::new());
        for (position, &switch) in graph.switches.iter().enumerate() {
            let unseen = if is_partial { Link::Unknown } else { Link::Dead };
            links.push(Link::Dead);
            for number in 1..=switch.port_count().min(Table::NO_ROUTE - 1) {
                links.push(switch.port(number).map_or(unseen, |port| match port.peer() {
                    _ if is_idle(port) => Link::Dead,
                    None if port.is_up() == Some(true) => Link::Unknown,
                    None if port.is_up() == Some(false) => Link::Dead,
                    None => unseen,
                    Some(far) => match graph.position(far.node()) {
                        Some(next) => Link::Switch(next as u32),
                        None if far.lids().is_empty() => Link::End(None),
                        None => {
                            ends.push(End { port: far, switch: position, lids: far.lids() });
                            Link::End(Some(ends.len() as u32 - 1))
                        }
                    },
                }));
            }
            links.push(if switch.known_port_count().is_some() { Link::Dead } else { unseen });
            link_starts.push(links.len() as u32);
        }
        let mut wiring = Self { graph, links, link_starts, ends, destinations: Vec::new(), owners: Vec::new() };
        wiring.list_destinations();
        wiring
    }

    fn list_destinations(&mut self) {
        let owned = self.ends.iter().zip(0..).flat_map(|(end, owner)| end.lids.clone().map(move |lid| (lid, owner)));
        let mut owned: Vec<(u16, u32)> = owned.collect();
        owned.sort_unstable();
        self.owners = owned.iter().map(|&(_, owner)| owner).collect();
        let mut next = 0;
        let destination = |alike: &[(u16, u32)]| {
            let first = next;
            next += alike.len() as u32;
            Destination { lid: alike[0].0, owners: first..next }
        };
        self.destinations = owned.chunk_by(|a, b| a.0 == b.0).map(destination).collect();
    }

    /// Some formats give only base LIDs. If `table` routes the aligned ranges above those, the ends own them too.
    pub fn infer_lmc(&mut self, table: Table<'_>) {
        let fabric = self.graph.fabric;
        if self.ends.len() < 2 || self.ends.iter().any(|end| end.port.known_lmc().is_some()) {
            return;
        }
        let fits = |&len: &u16| {
            let upper_half = |end: &End<'_>| end.lids.start + len / 2..end.lids.start + len;
            let is_free = |end: &End<'_>| upper_half(end).all(|lid| fabric.port_by_lid(lid).is_none());
            let routed = self.ends.iter().filter(|end| table.exit(upper_half(end).start) != Table::NO_ROUTE);
            self.ends.iter().all(|end| end.lids.start % len == 0 && is_free(end))
                && 2 * routed.count() > self.ends.len()
        };
        if let Some(len) = (1..=HIGHEST_LMC).map(|lmc| 1 << lmc).take_while(fits).last() {
            self.ends.iter_mut().for_each(|end| end.lids.end = end.lids.start + len);
            self.list_destinations();
        }
    }

    pub fn switch(&self, position: usize) -> Node<'a> {
        self.graph.switches[position]
    }

    /// Where the links of `switch` are in [`links`](Self::links).
    pub fn link_range(&self, switch: usize) -> Range<usize> {
        self.link_starts[switch] as usize..self.link_starts[switch + 1] as usize
    }

    /// The position in [`links`](Self::links) of one port of `switch`.
    #[inline]
    pub fn link_at(&self, switch: usize, port: u8) -> usize {
        let range = self.link_range(switch);
        (range.start + usize::from(port)).min(range.end - 1)
    }

    /// Where the packets go for which the table of `switch` has this entry.
    #[inline]
    pub fn link(&self, switch: usize, entry: u8) -> Link {
        if entry == Table::NO_ROUTE { Link::Dead } else { self.links[self.link_at(switch, entry)] }
    }

    pub fn ports(&self, exits: &[Exit]) -> Vec<Port<'a>> {
        exits.iter().filter_map(|&(switch, port)| self.switch(switch).port(port)).collect()
    }

    /// The switch, and the port of it, whose link is at `position`.
    pub fn origin(&self, position: usize) -> Exit {
        let switch = self.link_starts.partition_point(|&start| start as usize <= position) - 1;
        (switch, (position - self.link_range(switch).start) as u8)
    }

    /// The ports of `switch` that lead to other switches, each with the switch there.
    pub fn trunks(&self, switch: usize) -> impl Iterator<Item = (u8, usize)> {
        self.links[self.link_range(switch)].iter().zip(0..=u8::MAX).filter_map(move |(&link, port)| match link {
            Link::Switch(far) if far as usize != switch => Some((port, far as usize)),
            _ => None,
        })
    }

    pub fn owners(&self, destination: &Destination) -> impl ExactSizeIterator<Item = &End<'a>> + Clone {
        let owners = &self.owners[destination.owners.start as usize..destination.owners.end as usize];
        owners.iter().map(|&end| &self.ends[end as usize])
    }

    /// A port that has `lid`.
    pub fn owner(&self, lid: u16) -> Option<Port<'a>> {
        match self.destinations.binary_search_by_key(&lid, |destination| destination.lid) {
            Ok(found) => self.owners(&self.destinations[found]).next().map(|end| end.port),
            Err(_) => self.graph.fabric.port_by_lid(lid),
        }
    }

    /// Whether `link` leads to an end that has `lid`.
    #[inline]
    pub fn delivers(&self, link: Link, lid: u16) -> bool {
        matches!(link, Link::End(Some(end)) if self.ends[end as usize].lids.contains(&lid))
    }
}

/// The ports of `switch` that lead to an adapter or a router with no LID.
pub(in crate::check) fn lidless(switch: Node<'_>) -> impl Iterator<Item = Port<'_>> {
    graph::cables(switch).filter(|(_, far)| !far.node().is_switch() && far.lids().is_empty()).map(|(near, _)| near)
}
