//! Joins a file's records into nodes, ports and cables, leaving out and reporting what doesn't fit.

use super::CacheFault;
use super::listings::{Listing, ListingId, Listings};
use super::records::{Key, NodeRecord, PortRecord};
use super::trailer::{ExtendedEntry, NO_NODE, ProblemEntry, ScanEntry, SpilledEntry, Trailer};
use crate::fabric::{Builder, MAX_PORTS, NodeData, NodeId, PortData, PortId, Problem, ProblemKind};
use crate::grow::{self, Map, OutOfMemory, TryPush};
use crate::mad::{Description, NodeInfo, PortInfo, SwitchInfo};

#[derive(Default)]
pub(super) struct Linker {
    builder: Builder,
    listings: Listings,
    unlisted: Map<Key, ()>,
    /// Built only for a port that no node lists.
    nodes_by_guid: Map<u64, NodeId>,
    /// For each port, the listing that it names as its peer.
    named_peers: Vec<Option<ListingId>>,
    /// For each port record, the port that it became.
    positions: Vec<Option<PortId>>,
    spilled: Vec<PortId>,
}

fn checked_lmc(lmc: u8) -> Result<u8, CacheFault> {
    if lmc > PortInfo::HIGHEST_LMC { Err(CacheFault::Lmc(lmc)) } else { Ok(lmc) }
}

impl Linker {
    pub fn with_capacity(nodes: usize, ports: usize) -> Result<Self, OutOfMemory> {
        Ok(Self {
            builder: Builder::with_capacity(nodes, ports, nodes + ports)?,
            listings: Listings::with_capacity(nodes, ports)?,
            named_peers: grow::with_capacity(ports)?,
            positions: grow::with_capacity(ports)?,
            ..Self::default()
        })
    }

    pub fn add_node(&mut self, record: &NodeRecord, keys: &[Key]) -> Result<(), CacheFault> {
        let node = self.builder.add_node(NodeData {
            guid: record.guid.get(),
            kind: record.kind.into(),
            port_count: record.port_count,
            sma_lid: record.sma_lid.get(),
            sma_lmc: checked_lmc(record.sma_lmc)?,
            enhanced_port0: record.enhanced_port0,
            info: NodeInfo(record.info),
            switch_info: SwitchInfo(record.switch_info),
            description: Description(record.description),
            first_slot: 0,
        })?;
        if self.builder.parts.slots.len().max(self.listings.all().len() + keys.len()) > MAX_PORTS {
            return Err(CacheFault::TooLarge);
        }
        self.listings.add(node, keys)
    }

    pub fn start(&self, guid: u64) -> Result<NodeId, CacheFault> {
        self.builder
            .parts
            .nodes
            .iter()
            .position(|node| node.guid == guid)
            .map(NodeId::new)
            .ok_or(CacheFault::NoStart(guid))
    }

    #[inline]
    pub fn add_port(&mut self, record: &PortRecord) -> Result<(), CacheFault> {
        checked_lmc(record.lmc)?;
        let Some(id) = self.listings.find(record.key) else { return self.add_unlisted(record) };
        let Listing { node, has_record, .. } = self.listings[id];
        if has_record {
            return Err(record.key.repeated());
        }
        let port = if self.builder.parts.nodes[node.index()].guid == record.node_guid.get() {
            self.place(node, record)?
        } else {
            self.node_with_guid(record.node_guid.get())?;
            None
        };
        (self.listings[id].has_record, self.listings[id].port) = (true, port);
        self.positions.try_push(port)?;
        if port.is_some() {
            let peer = (record.has_peer != 0).then(|| self.listings.find(record.peer));
            self.named_peers.try_push(peer.flatten())?;
            if peer == Some(None) {
                self.report(node, record.key)?;
            }
        }
        Ok(())
    }

    #[cold]
    fn add_unlisted(&mut self, record: &PortRecord) -> Result<(), CacheFault> {
        if grow::insert(&mut self.unlisted, record.key, ())?.is_some() {
            return Err(record.key.repeated());
        }
        let node = self.node_with_guid(record.node_guid.get())?;
        self.positions.try_push(None)?;
        Ok(self.report(node, record.key)?)
    }

    /// Makes a port of `record`, unless its node has no free slot of that number.
    #[inline(always)]
    fn place(&mut self, node: NodeId, record: &PortRecord) -> Result<Option<PortId>, OutOfMemory> {
        let slot = self.builder.parts.nodes[node.index()].slot(record.key.number);
        if slot.is_none_or(|slot| self.builder.parts.slots[slot].is_some()) {
            return Ok(None);
        }
        let port = PortData {
            guid: record.key.guid.get(),
            node,
            number: record.key.number,
            lid: record.lid.get(),
            lmc: record.lmc,
            saved_panel_number: record.panel_number,
            peer: None,
            extended: None,
            info: PortInfo(record.info),
        };
        self.builder.add_port(port).map(Some)
    }

    #[cold]
    fn node_with_guid(&mut self, guid: u64) -> Result<NodeId, CacheFault> {
        if self.nodes_by_guid.is_empty() {
            self.nodes_by_guid = self.builder.parts.nodes_by_guid()?;
        }
        self.nodes_by_guid.get(&guid).copied().ok_or(CacheFault::NoNode(guid))
    }

    #[cold]
    fn report(&mut self, node: NodeId, key: Key) -> Result<(), OutOfMemory> {
        let problem =
            Problem::new(ProblemKind::IncompleteCacheRecord, Some(self.builder.parts.place(node, Some(key.number))));
        self.builder.parts.problems.try_push(Problem { subject: key.guid.get(), ..problem })
    }

    /// Keeps each cable whose ends name each other, and reports the rest and each key without a port.
    pub fn join_cables(&mut self) -> Result<(), OutOfMemory> {
        for id in (0..self.listings.all().len()).map(ListingId::new) {
            let Listing { key, node, port, .. } = self.listings[id];
            let Some(port) = port else {
                self.report(node, key)?;
                continue;
            };
            let Some(named) = self.named_peers[port.index()] else { continue };
            match self.listings[named].port {
                Some(peer) if self.named_peers[peer.index()] == Some(id) => {
                    self.builder.parts.ports[port.index()].peer = Some(peer)
                }
                _ => self.report(node, key)?,
            }
        }
        Ok(())
    }

    fn node_at(&self, position: u32) -> Result<Option<NodeId>, CacheFault> {
        match position {
            NO_NODE => Ok(None),
            _ if (position as usize) < self.builder.parts.nodes.len() => Ok(Some(NodeId::new(position as usize))),
            _ => Err(CacheFault::Trailer),
        }
    }

    /// Restores what version 1 loses, and returns the start node.
    pub fn restore(&mut self, trailer: &Trailer) -> Result<NodeId, CacheFault> {
        self.restore_spilled(trailer.entries()?)?;
        for entry in trailer.entries::<ExtendedEntry>()? {
            if let Some(port) = self.positions.get(entry.port.get() as usize).ok_or(CacheFault::Trailer)? {
                self.builder.set_extended(*port, entry.data)?;
            }
        }
        for entry in trailer.entries::<ProblemEntry>()? {
            let place = self.node_at(entry.node.get())?.map(|node| self.builder.parts.place(node, entry.port()));
            self.builder.parts.problems.try_push(entry.problem(place))?;
        }
        let scan = trailer.entries::<ScanEntry>()?.first().ok_or(CacheFault::Trailer)?;
        self.builder.parts.start_port = scan.start_port;
        self.builder.parts.gaps_are_known = scan.gaps_are_known != 0;
        self.node_at(scan.start_node.get())?.ok_or(CacheFault::Trailer)
    }

    fn restore_spilled(&mut self, entries: &[SpilledEntry]) -> Result<(), CacheFault> {
        for entry in entries {
            checked_lmc(entry.record.lmc)?;
            let node = self.node_at(entry.node.get())?.ok_or(CacheFault::Trailer)?;
            let port = self.place(node, &entry.record)?.ok_or(CacheFault::Trailer)?;
            self.spilled.try_push(port)?;
            self.positions.try_push(Some(port))?;
        }
        for (entry, &port) in entries.iter().zip(&self.spilled) {
            let Some(node) = self.node_at(entry.peer_node.get())? else { continue };
            let peer = self.builder.parts.port_at(node, entry.record.peer.number).ok_or(CacheFault::Trailer)?;
            if !self.builder.join(port, peer) {
                return Err(CacheFault::Trailer);
            }
        }
        Ok(())
    }

    /// The builder, and the order of placing: the nodes from last to first, each with its ports as listed.
    pub fn finish(self) -> Result<(Builder, Vec<PortId>), OutOfMemory> {
        let mut placed = grow::with_capacity(self.builder.parts.ports.len())?;
        if self.spilled.is_empty() {
            for listings in self.listings.all().chunk_by(|a, b| a.node == b.node).rev() {
                placed.extend(listings.iter().filter_map(|listing| listing.port));
            }
        } else {
            // We wrote this file, so the keys ascend, and the spilled ports belong among them.
            placed.extend(self.builder.parts.ports_from_last_node());
        }
        Ok((self.builder, placed))
    }
}
