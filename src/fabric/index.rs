//! Look-ups by GUID and LID, and the order that stock's hash table gives the ports.

use std::ops::Range;

use super::{Draft, NodeId, PortData, PortId, Problem, ProblemKind, Source};
use crate::grow::{self, Map, OutOfMemory, TryPush};
use crate::mad::NodeKind;

pub(crate) const BUCKETS: usize = 137;
const HIGHEST_UNICAST_LID: u16 = 0xBFFF;

/// Stock's hash. It fixes the order of ports for callers and in cache files.
pub(crate) fn bucket_of(guid: u64) -> usize {
    let (low, high) = (guid as u32, (guid >> 32) as u32);
    (low.wrapping_mul(101) ^ high.wrapping_mul(103)) as usize % BUCKETS
}

/// The ports bucket by bucket, and within a bucket the last placed first.
pub(super) fn chain(draft: &Draft, placed: &[PortId]) -> Result<Vec<PortId>, OutOfMemory> {
    let buckets = grow::collect(draft.ports.iter().map(|port| bucket_of(port.guid) as u8))?;
    let mut ends = [0; BUCKETS];
    for &bucket in &buckets {
        ends[usize::from(bucket)] += 1;
    }
    for bucket in 1..BUCKETS {
        ends[bucket] += ends[bucket - 1];
    }
    let mut chained = grow::filled(placed.len(), PortId::new(0))?;
    for &id in placed {
        let end = &mut ends[usize::from(buckets[id.index()])];
        *end -= 1;
        chained[*end] = id;
    }
    Ok(chained)
}

impl PortData {
    pub(super) fn lids(&self) -> Range<u16> {
        match self.lid {
            1..=HIGHEST_UNICAST_LID => self.lid..self.lid + (1 << self.lmc),
            _ => 0..0,
        }
    }
}

/// For each LID, the first of `ports` that claims it.
fn first_claims<'a>(ports: impl Iterator<Item = (usize, &'a PortData)>) -> Result<Vec<Option<PortId>>, OutOfMemory> {
    let mut owners = Vec::new();
    let mut previous = None;
    for (position, port) in
        ports.filter(|(_, port)| previous.replace((port.lid, port.lmc)) != Some((port.lid, port.lmc)))
    {
        let lids = port.lids();
        grow::extend_to(&mut owners, lids.end.into(), None)?;
        for owner in &mut owners[lids.start.into()..lids.end.into()] {
            owner.get_or_insert(PortId::new(position));
        }
    }
    Ok(owners)
}

/// Where several share a key, each table holds the one that stock would find.
#[derive(Debug)]
pub(crate) struct Index {
    nodes: Map<u64, NodeId>,
    ports: Map<u64, PortId>,
    lids: Vec<Option<PortId>>,
}

impl Index {
    pub(super) fn new(draft: &Draft, source: Source, placed: &[PortId]) -> Result<Self, OutOfMemory> {
        let mut ports = grow::map_with_capacity(draft.nodes.len())?;
        let mut previous = None;
        for &id in placed.iter().rev() {
            let guid = draft.ports[id.index()].guid;
            if previous.replace(guid) != Some(guid) {
                grow::entry(&mut ports, guid, id)?;
            }
        }
        let claimants = draft.ports.iter().enumerate();
        let lids = if source == Source::Scan { first_claims(claimants) } else { first_claims(claimants.rev()) }?;
        Ok(Self { nodes: draft.nodes_by_guid()?, ports, lids })
    }

    #[inline]
    pub fn node(&self, guid: u64) -> Option<NodeId> {
        self.nodes.get(&guid).copied()
    }

    #[inline]
    pub fn port(&self, guid: u64) -> Option<PortId> {
        self.ports.get(&guid).copied()
    }

    #[inline]
    pub fn lid(&self, lid: u16) -> Option<PortId> {
        *self.lids.get(usize::from(lid))?
    }

    /// Records a problem at each node or port that has lost a GUID or a LID to another.
    pub(super) fn report_duplicates(&self, draft: &mut Draft) -> Result<(), OutOfMemory> {
        let mut problems = std::mem::take(&mut draft.problems);
        let mut report = |kind, node: NodeId, port, subject| {
            let route = draft.routes.get(node.index()).copied();
            problems.try_push(Problem { route, subject, ..Problem::new(kind, Some(draft.place(node, port))) })
        };
        let has_twins = self.nodes.len() < draft.nodes.len();
        for (position, node) in draft.nodes.iter().enumerate() {
            let node_id = NodeId::new(position);
            if has_twins && self.node(node.guid) != Some(node_id) {
                report(ProblemKind::DuplicateNodeGuid, node_id, None, node.guid)?;
            }
            // All of a switch's ports are one end port.
            let is_switch = node.kind == NodeKind::Switch;
            let end_ports = if is_switch { 1 } else { usize::MAX };
            for &id in draft.slots[node.slots()].iter().flatten().take(end_ports) {
                let port = &draft.ports[id.index()];
                let is_another =
                    |owner: PortId| owner != id && !(is_switch && draft.ports[owner.index()].node == node_id);
                if self.port(port.guid).is_some_and(is_another) {
                    report(ProblemKind::DuplicatePortGuid, node_id, Some(port.number), port.guid)?;
                }
                if let Some(lid) = port.lids().find(|&lid| self.lid(lid).is_some_and(is_another)) {
                    report(ProblemKind::DuplicateLid, node_id, Some(port.number), lid.into())?;
                }
            }
        }
        draft.problems = problems;
        Ok(())
    }
}
