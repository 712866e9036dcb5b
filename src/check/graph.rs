//! The switches of a fabric and the port groups between them, numbered densely.

use std::ops::Range;

use crate::fabric::{Fabric, Node, Port};
use crate::grow::{self, OutOfMemory, TryPush};
use crate::mad::NodeKind;

/// The cables from one switch to another.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub far: usize,
    pub size: u8,
}

/// How many of a switch's ports lead to each kind of end node.
#[derive(Clone, Copy, Default)]
pub(super) struct Attached {
    pub hosts: u8,
    pub aggregation_nodes: u8,
    pub routers: u8,
}

pub(super) struct Graph<'a> {
    pub fabric: &'a Fabric,
    /// By GUID, so that results don't depend on where the scan started.
    pub switches: Vec<Node<'a>>,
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
    pub fn new(fabric: &'a Fabric) -> Result<Self, OutOfMemory> {
        let mut switches = grow::collect(fabric.switches())?;
        switches.sort_unstable_by_key(|switch| (switch.guid(), switch.id()));
        let mut positions = grow::filled(fabric.nodes().len(), None)?;
        for (position, switch) in switches.iter().enumerate() {
            positions[switch.id().index()] = Some(position as u32);
        }

        let mut attached = grow::filled(switches.len(), Attached::default())?;
        let (mut groups, mut group_starts, mut far_ends) = (Vec::new(), vec![0], Vec::new());
        for (&switch, attached) in switches.iter().zip(&mut attached) {
            far_ends.clear();
            for far in cables(switch).map(|(_, far)| far.node()) {
                match far.kind() {
                    NodeKind::Switch => far_ends.extend(positions[far.id().index()]),
                    NodeKind::Adapter if far.is_host() => attached.hosts += 1,
                    NodeKind::Adapter => attached.aggregation_nodes += 1,
                    NodeKind::Router | NodeKind::Other(_) => attached.routers += 1,
                }
            }
            far_ends.sort_unstable();
            for parallel in far_ends.chunk_by(PartialEq::eq) {
                groups.try_push(Group { far: parallel[0] as usize, size: parallel.len() as u8 })?;
            }
            group_starts.try_push(groups.len())?;
        }
        Ok(Self { fabric, switches, attached, groups, group_starts, positions })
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

    /// Each switch's hops from the nearest of `seeds`, without the steps in `barred`.
    pub fn distances(&self, seeds: &[usize], barred: &[(usize, usize)]) -> Result<Vec<Option<u32>>, OutOfMemory> {
        let mut distances = grow::filled(self.switches.len(), None)?;
        let mut reached = grow::with_capacity(self.switches.len())?;
        reached.extend(seeds.iter().filter(|&&seed| distances[seed].replace(0).is_none()).map(|&seed| (seed, 0)));
        let mut next = 0;
        while let Some(&(switch, distance)) = reached.get(next) {
            next += 1;
            for far in self.neighbours(switch) {
                if distances[far].is_none() && !barred.contains(&(switch, far)) {
                    distances[far] = Some(distance + 1);
                    reached.push((far, distance + 1));
                }
            }
        }
        Ok(distances)
    }
}
