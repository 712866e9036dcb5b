//! Reads an untrusted cache file, in time and memory linear in its size.

use std::io::{BufRead, BufReader, Read};

use zerocopy::{FromBytes, FromZeros, IntoBytes};

use super::CacheFault;
use super::checksum::Checksummed;
use super::records::{self, Header, Key, NodeRecord, PortRecord};
use super::trailer::{self, ExtendedEntry, NO_NODE, ProblemEntry, ScanEntry, SpilledEntry, Trailer};
use crate::fabric::{
    Draft, Fabric, MAX_NODES, MAX_PORTS, NodeData, NodeId, PortData, PortId, Problem, ProblemKind, Source,
};
use crate::grow::{self, Map, TryPush, table_id};
use crate::smp::{Description, NodeInfo, PortInfo, SwitchInfo};

const HIGHEST_LMC: u8 = 7;

table_id! {
    ListingId
}

/// A key in a node's record.
struct Listing {
    key: Key,
    node: NodeId,
    has_record: bool,
    /// The port that its record became, unless the record did not fit.
    port: Option<PortId>,
}

#[derive(Default)]
struct Loader {
    draft: Draft,
    /// In the file's order.
    listings: Vec<Listing>,
    /// Finds a listing by its key; see [`Loader::find`].
    runs: Map<u64, ListingId>,
    strays: Map<Key, ListingId>,
    unlisted: Map<Key, ()>,
    /// Built only for a port that no node lists.
    nodes_by_guid: Map<u64, NodeId>,
    /// For each port, the listing that it names as its peer.
    named_peers: Vec<Option<ListingId>>,
    /// For each port record, the port that it became.
    positions: Vec<Option<PortId>>,
    spilled: Vec<PortId>,
}

/// `len_hint` is the file's size, or 0 if that is not known.
pub(super) fn read(reader: &mut dyn Read, len_hint: u64) -> Result<Fabric, CacheFault> {
    let mut input = BufReader::with_capacity(super::BUFFER_LEN, Checksummed::new(reader));
    let header = read_header(&mut input)?;
    let (node_count, port_count) = (header.node_count.get() as usize, header.port_count.get() as usize);
    if node_count > MAX_NODES || port_count > MAX_PORTS {
        return Err(CacheFault::TooLarge);
    }
    let mut loader = Loader::default();
    if len_hint != 0 {
        if len_hint < (node_count * size_of::<NodeRecord>() + port_count * size_of::<PortRecord>()) as u64 {
            return Err(CacheFault::Short);
        }
        loader.reserve(node_count, port_count)?;
    }
    loader.draft.longest_route = header.longest_route.get();

    let mut keys = [Key::default(); u8::MAX as usize];
    for _ in 0..node_count {
        let record = NodeRecord::read_from_io(&mut input)?;
        let keys = &mut keys[..u8::read_from_io(&mut input)?.into()];
        input.read_exact(keys.as_mut_bytes())?;
        loader.add_node(&record, keys)?;
    }
    let start = loader.draft.nodes.iter().position(|node| node.guid == header.start_guid.get());
    let mut start = NodeId::new(start.ok_or(CacheFault::NoStart(header.start_guid.get()))?);

    let mut record = PortRecord::new_zeroed();
    for _ in 0..port_count {
        input.read_exact(record.as_mut_bytes())?;
        loader.add_port(&record)?;
    }
    loader.join_cables()?;

    let source = if input.fill_buf()?.is_empty() {
        // A damaged count can make the records swallow the trailer.
        if record.as_bytes().ends_with(&trailer::FOOTER_MAGIC) {
            return Err(CacheFault::Trailer);
        }
        Source::StockCache
    } else {
        let (trailer, seal) = Trailer::read(&mut input)?;
        if !seal.holds(input.get_ref().crc()) {
            return Err(CacheFault::Checksum);
        }
        start = loader.apply(&trailer)?;
        Source::OwnCache
    };
    drop(input);
    let (draft, placed) = loader.finish()?;
    Ok(draft.finish(source, start, &placed)?)
}

fn read_header(input: &mut impl Read) -> Result<Header, CacheFault> {
    let mut bytes = Vec::new();
    input.take(size_of::<Header>() as u64).read_to_end(&mut bytes)?;
    if !bytes.iter().zip(records::MAGIC.to_le_bytes()).all(|(&byte, magic)| byte == magic) {
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
        let openings = ["#", "vendid=", "Switch", "Ca\t", "Ca ", "SW ", "CA ", "DR path"];
        let is_topology =
            openings.iter().any(|opening| text.starts_with(opening.as_bytes())) && !text.starts_with(b"#!");
        return Err(if is_topology { CacheFault::TextTopology } else { CacheFault::WrongMagic });
    }
    let header = Header::read_from_bytes(&bytes).map_err(|_| CacheFault::Short)?;
    match header.version.get() {
        records::VERSION => Ok(header),
        other => Err(CacheFault::Version(other)),
    }
}

fn repeated(key: Key) -> CacheFault {
    CacheFault::RepeatedKey { guid: key.guid.get(), number: key.number }
}

fn checked_lmc(lmc: u8) -> Result<u8, CacheFault> {
    if lmc > HIGHEST_LMC { Err(CacheFault::Lmc(lmc)) } else { Ok(lmc) }
}

impl Loader {
    fn reserve(&mut self, nodes: usize, ports: usize) -> Result<(), grow::OutOfMemory> {
        self.draft.nodes = grow::with_capacity(nodes)?;
        self.draft.ports = grow::with_capacity(ports)?;
        self.draft.slots = grow::with_capacity(nodes + ports)?;
        self.listings = grow::with_capacity(ports)?;
        self.runs = grow::map_with_capacity(nodes)?;
        self.named_peers = grow::with_capacity(ports)?;
        self.positions = grow::with_capacity(ports)?;
        Ok(())
    }

    /// A switch lists one GUID with rising numbers, so `runs` needs only the first listing of each
    /// GUID. `strays` has each listing that is not where that run would put it.
    #[inline]
    fn find(&self, key: Key) -> Option<ListingId> {
        let first = self.runs.get(&key.guid.get())?.index();
        let expected = first + usize::from(key.number.wrapping_sub(self.listings[first].key.number));
        match self.listings.get(expected) {
            Some(listing) if listing.key == key => Some(ListingId::new(expected)),
            _ => self.strays.get(&key).copied(),
        }
    }

    fn add_node(&mut self, record: &NodeRecord, keys: &[Key]) -> Result<(), CacheFault> {
        let node = self.draft.add_node(NodeData {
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
        if self.draft.slots.len().max(self.listings.len() + keys.len()) > MAX_PORTS {
            return Err(CacheFault::TooLarge);
        }
        for &key in keys {
            if self.find(key).is_some() {
                return Err(repeated(key));
            }
            let id = ListingId::new(self.listings.len());
            self.listings.try_push(Listing { key, node, has_record: false, port: None })?;
            let first = *grow::entry(&mut self.runs, key.guid.get(), id)?;
            if id.index() - first.index() != key.number.wrapping_sub(self.listings[first.index()].key.number).into() {
                grow::insert(&mut self.strays, key, id)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn add_port(&mut self, record: &PortRecord) -> Result<(), CacheFault> {
        checked_lmc(record.lmc)?;
        let Some(id) = self.find(record.key) else {
            if grow::insert(&mut self.unlisted, record.key, ())?.is_some() {
                return Err(repeated(record.key));
            }
            let node = self.node_with_guid(record.node_guid.get())?;
            self.positions.try_push(None)?;
            return self.report(node, record.key);
        };
        let listing = &mut self.listings[id.index()];
        if std::mem::replace(&mut listing.has_record, true) {
            return Err(repeated(record.key));
        }
        let node = listing.node;
        let port = if self.draft.nodes[node.index()].guid == record.node_guid.get() {
            self.place(node, record)?
        } else {
            self.node_with_guid(record.node_guid.get())?;
            None
        };
        self.listings[id.index()].port = port;
        self.positions.try_push(port)?;
        if port.is_some() {
            let peer = (record.has_peer != 0).then(|| self.find(record.peer));
            self.named_peers.try_push(peer.flatten())?;
            if peer == Some(None) {
                self.report(node, record.key)?;
            }
        }
        Ok(())
    }

    /// Makes a port of `record`, unless its node has no free slot of that number.
    #[inline]
    fn place(&mut self, node: NodeId, record: &PortRecord) -> Result<Option<PortId>, CacheFault> {
        let slot = self.draft.nodes[node.index()].slot(record.key.number);
        if slot.is_none_or(|slot| self.draft.slots[slot].is_some()) {
            return Ok(None);
        }
        Ok(Some(self.draft.add_port(PortData {
            guid: record.key.guid.get(),
            node,
            number: record.key.number,
            lid: record.lid.get(),
            lmc: checked_lmc(record.lmc)?,
            saved_panel_number: record.panel_number,
            peer: None,
            extended: None,
            info: PortInfo(record.info),
        })?))
    }

    fn node_with_guid(&mut self, guid: u64) -> Result<NodeId, CacheFault> {
        if self.nodes_by_guid.is_empty() {
            for (position, node) in self.draft.nodes.iter().enumerate() {
                grow::entry(&mut self.nodes_by_guid, node.guid, NodeId::new(position))?;
            }
        }
        self.nodes_by_guid.get(&guid).copied().ok_or(CacheFault::NoNode(guid))
    }

    fn report(&mut self, node: NodeId, key: Key) -> Result<(), CacheFault> {
        let place = self.draft.place(node, Some(key.number));
        let problem =
            Problem { subject: key.guid.get(), ..Problem::new(ProblemKind::IncompleteCacheRecord, Some(place)) };
        Ok(self.draft.problems.try_push(problem)?)
    }

    /// Keeps each cable whose ends name each other, and reports the rest and each key without a port.
    fn join_cables(&mut self) -> Result<(), CacheFault> {
        for position in 0..self.listings.len() {
            let Listing { key, node, port, .. } = self.listings[position];
            let Some(port) = port else {
                self.report(node, key)?;
                continue;
            };
            let Some(named) = self.named_peers[port.index()] else { continue };
            match self.listings[named.index()].port {
                Some(peer) if self.named_peers[peer.index()] == Some(ListingId::new(position)) => {
                    self.draft.ports[port.index()].peer = Some(peer);
                }
                _ => self.report(node, key)?,
            }
        }
        Ok(())
    }

    fn node_at(&self, position: u32) -> Result<Option<NodeId>, CacheFault> {
        match position {
            NO_NODE => Ok(None),
            _ if (position as usize) < self.draft.nodes.len() => Ok(Some(NodeId::new(position as usize))),
            _ => Err(CacheFault::Trailer),
        }
    }

    /// Restores what version 1 loses, and returns the start node.
    fn apply(&mut self, trailer: &Trailer) -> Result<NodeId, CacheFault> {
        let spilled = trailer.entries::<SpilledEntry>()?;
        for entry in spilled {
            let node = self.node_at(entry.node.get())?.ok_or(CacheFault::Trailer)?;
            let port = self.place(node, &entry.record)?.ok_or(CacheFault::Trailer)?;
            self.spilled.try_push(port)?;
            self.positions.try_push(Some(port))?;
        }
        for (entry, &port) in spilled.iter().zip(&self.spilled) {
            let Some(node) = self.node_at(entry.peer_node.get())? else { continue };
            let peer = self.draft.port_at(node, entry.record.peer.number).ok_or(CacheFault::Trailer)?;
            for (near, far) in [(port, peer), (peer, port)] {
                if *self.draft.ports[near.index()].peer.get_or_insert(far) != far {
                    return Err(CacheFault::Trailer);
                }
            }
        }
        for entry in trailer.entries::<ExtendedEntry>()? {
            if let Some(port) = self.positions.get(entry.port.get() as usize).ok_or(CacheFault::Trailer)? {
                self.draft.set_extended(*port, entry.data)?;
            }
        }
        for entry in trailer.entries::<ProblemEntry>()? {
            let place = self.node_at(entry.node.get())?.map(|node| self.draft.place(node, entry.port()));
            self.draft.problems.try_push(entry.problem(place))?;
        }
        let scan = trailer.entries::<ScanEntry>()?.first().ok_or(CacheFault::Trailer)?;
        self.draft.start_port = scan.start_port;
        self.draft.gaps_are_known = scan.gaps_are_known != 0;
        self.node_at(scan.start_node.get())?.ok_or(CacheFault::Trailer)
    }

    /// The tables, and the order of placing: the nodes from last to first, each with its ports as listed.
    fn finish(self) -> Result<(Draft, Vec<PortId>), CacheFault> {
        let mut placed = grow::with_capacity(self.draft.ports.len())?;
        for listings in self.listings.chunk_by(|a, b| a.node == b.node).rev() {
            placed.extend(listings.iter().filter_map(|listing| listing.port));
        }
        if !self.spilled.is_empty() {
            placed.extend(&self.spilled);
            placed.sort_unstable_by_key(|id| {
                let port = &self.draft.ports[id.index()];
                (std::cmp::Reverse(port.node), port.number)
            });
        }
        Ok((self.draft, placed))
    }
}
