//! The switches of a fabric and the port groups between them, numbered densely.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::ops::Range;

use crate::fabric::{Fabric, Node, Port};
use crate::mad::NodeKind;

/// The cables from one switch to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Group {
    pub far: usize,
    pub size: u32,
}

/// How many of a switch's ports lead to each kind of end node.
#[derive(Clone, Copy, Default)]
pub(super) struct Attached {
    pub hosts: u32,
    pub routers: u32,
}

/// A "switch" here is a chip, or in a graph [of boxes](Self::of_boxes) all the chips of one.
pub(super) struct Graph<'a> {
    pub fabric: &'a Fabric,
    /// Each switch's first chip. They are by GUID, so that results don't depend on where the scan started.
    pub switches: Vec<Node<'a>>,
    chips: Vec<Vec<Node<'a>>>,
    pub attached: Vec<Attached>,
    /// Switch by switch, and within a switch by far end.
    pub groups: Vec<Group>,
    group_starts: Vec<usize>,
    /// By node: its position among the switches.
    positions: Vec<Option<u32>>,
}

/// A switch's cables, less loops and any that a damaged cache has at one end only.
pub(super) fn cables(switch: Node<'_>) -> impl Iterator<Item = (Port<'_>, Port<'_>)> + Clone {
    switch.cables().filter(move |(near, far)| {
        near.number() != 0
            && far.number() != 0
            && far.node().id() != switch.id()
            && far.peer().is_some_and(|back| back.id() == near.id())
    })
}

impl<'a> Graph<'a> {
    pub fn of_chips(fabric: &'a Fabric) -> Self {
        Self::of(fabric, fabric.switches().map(|chip| vec![chip]).collect())
    }

    /// The graph in which a director or a multi-plane switch is one switch, if the fabric has any.
    pub fn of_boxes(fabric: &'a Fabric) -> Option<Self> {
        let boxes = fabric.boxes();
        let has_any = boxes.iter().any(|chassis| chassis.nodes().len() > 1);
        has_any.then(|| Self::of(fabric, boxes.iter().map(|chassis| chassis.nodes().to_vec()).collect()))
    }

    fn of(fabric: &'a Fabric, mut chips: Vec<Vec<Node<'a>>>) -> Self {
        chips.iter_mut().for_each(|chips| chips.sort_by_cached_key(|chip| (chip.chip(), chip.guid())));
        chips.sort_by_cached_key(|chips| (chips[0].guid(), chips[0].id()));
        let mut positions = vec![None; fabric.nodes().len()];
        for (position, chips) in chips.iter().enumerate() {
            chips.iter().for_each(|chip| positions[chip.id().index()] = Some(position as u32));
        }

        let mut attached = vec![Attached::default(); chips.len()];
        let (mut groups, mut group_starts, mut far_ends) = (Vec::new(), vec![0], Vec::new());
        for (position, (chips, attached)) in (0..).zip(chips.iter().zip(&mut attached)) {
            far_ends.clear();
            for far in chips.iter().flat_map(|&chip| cables(chip)).map(|(_, far)| far.node()) {
                match far.kind() {
                    NodeKind::Switch => far_ends.extend(positions[far.id().index()].filter(|&far| far != position)),
                    NodeKind::Adapter => attached.hosts += u32::from(far.is_host()),
                    NodeKind::Router | NodeKind::Other(_) => attached.routers += 1,
                }
            }
            far_ends.sort_unstable();
            let parallels = far_ends.chunk_by(PartialEq::eq);
            groups.extend(parallels.map(|parallel| Group { far: parallel[0] as usize, size: parallel.len() as u32 }));
            group_starts.push(groups.len());
        }
        let switches = chips.iter().map(|chips| chips[0]).collect();
        Self { fabric, switches, chips, attached, groups, group_starts, positions }
    }

    pub fn chips(&self, switch: usize) -> &[Node<'a>] {
        &self.chips[switch]
    }

    pub fn is_box(&self, switch: usize) -> bool {
        self.chips[switch].len() > 1
    }

    pub fn hosts(&self, switch: usize) -> u32 {
        self.attached[switch].hosts
    }

    /// The cables of all the chips of `switch`.
    pub fn cables_of(&self, switch: usize) -> impl Iterator<Item = (Port<'a>, Port<'a>)> + Clone {
        self.chips[switch].iter().flat_map(|&chip| cables(chip))
    }

    /// The ports of `switch` that are cabled to `far`.
    pub fn ports_to(&self, switch: usize, far: usize) -> impl Iterator<Item = Port<'a>> + Clone {
        self.cables_of(switch).filter(move |ends| self.position(ends.1.node()) == Some(far)).map(|ends| ends.0)
    }

    pub fn all(&self) -> Range<usize> {
        0..self.switches.len()
    }

    pub fn position(&self, node: Node<'_>) -> Option<usize> {
        self.positions[node.id().index()].map(|position| position as usize)
    }

    /// The switch with this node GUID, or else port GUID.
    pub fn find(&self, guid: u64) -> Option<usize> {
        let by_port = || Some(self.fabric.port_by_guid(guid)?.node());
        self.position(self.fabric.node_by_guid(guid).or_else(by_port)?)
    }

    /// Where the groups of `switch` are in [`groups`](Self::groups).
    pub fn group_range(&self, switch: usize) -> Range<usize> {
        self.group_starts[switch]..self.group_starts[switch + 1]
    }

    pub fn groups_of(&self, switch: usize) -> &[Group] {
        &self.groups[self.group_range(switch)]
    }

    pub fn neighbours(&self, switch: usize) -> impl Iterator<Item = usize> + Clone {
        self.groups_of(switch).iter().map(|group| group.far)
    }

    /// The position among the groups of `switch` of the one that goes to `far`.
    pub fn group_to(&self, switch: usize, far: usize) -> Option<usize> {
        self.groups_of(switch).binary_search_by_key(&far, |group| group.far).ok()
    }

    /// The sets of switches that paths join, that with the most hosts first. Only a file can have more than one.
    pub fn islands(&self) -> Vec<Vec<usize>> {
        let mut is_taken = vec![false; self.switches.len()];
        let mut take = |switch: &usize| !std::mem::replace(&mut is_taken[*switch], true);
        let mut islands = Vec::new();
        for first in self.all() {
            let (mut island, mut next) = (Vec::from_iter(Some(first).filter(&mut take)), 0);
            while let Some(&switch) = island.get(next) {
                island.extend(self.neighbours(switch).filter(&mut take));
                next += 1;
            }
            islands.extend(Some(island).filter(|island| !island.is_empty()));
        }
        islands.sort_by_cached_key(|it| Reverse((it.iter().map(|&switch| self.hosts(switch)).sum::<u32>(), it.len())));
        islands
    }

    /// Each switch's hops from the nearest of `seeds`.
    pub fn distances(&self, seeds: &[usize]) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.switches.len()];
        let seeds = seeds.iter().filter(|&&seed| distances[seed].replace(0).is_none());
        let mut reached: VecDeque<_> = seeds.map(|&seed| (seed, 0)).collect();
        while let Some((switch, distance)) = reached.pop_front() {
            for far in self.neighbours(switch) {
                if distances[far].is_none() {
                    distances[far] = Some(distance + 1);
                    reached.push_back((far, distance + 1));
                }
            }
        }
        distances
    }
}
