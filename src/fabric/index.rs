//! Look-ups by GUID and LID, and the order that stock's hash table gives the ports.

use std::ops::Range;

use super::{NodeId, Parts, PortData, PortId, Source};
use crate::grow::{self, Map, OutOfMemory};

pub(crate) const BUCKETS: usize = 137;
const HIGHEST_UNICAST_LID: u16 = 0xBFFF;

/// Stock's hash. It fixes the order of ports for callers and in cache files.
pub(crate) fn bucket_of(guid: u64) -> usize {
    let (low, high) = (guid as u32, (guid >> 32) as u32);
    (low.wrapping_mul(101) ^ high.wrapping_mul(103)) as usize % BUCKETS
}

/// The ports bucket by bucket, and within a bucket the last placed first.
pub(super) fn chain(parts: &Parts, placed: &[PortId]) -> Result<Vec<PortId>, OutOfMemory> {
    let buckets = grow::collect(parts.ports.iter().map(|port| bucket_of(port.guid) as u8))?;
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
    pub(super) fn new(parts: &Parts, source: Source, placed: &[PortId]) -> Result<Self, OutOfMemory> {
        let mut ports = grow::map_with_capacity(parts.nodes.len())?;
        let mut previous = None;
        for &id in placed.iter().rev() {
            let guid = parts.ports[id.index()].guid;
            let is_unknown = guid == 0 && source == Source::Text;
            if previous.replace(guid) != Some(guid) && !is_unknown {
                grow::entry(&mut ports, guid, id)?;
            }
        }
        let claimants = parts.ports.iter().enumerate();
        let lids = if matches!(source, Source::Scan | Source::Text) {
            first_claims(claimants)
        } else {
            first_claims(claimants.rev())
        }?;
        Ok(Self { nodes: parts.nodes_by_guid()?, ports, lids })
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

    /// How many different node GUIDs there are.
    pub(super) fn node_count(&self) -> usize {
        self.nodes.len()
    }
}
