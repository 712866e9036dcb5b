//! Writes a fabric's records, wherever they are kept.

use std::hash::Hash;
use std::io::{self, BufWriter, Write};

use zerocopy::IntoBytes;

use super::checksum::Checksummed;
use super::records::{self, Header, Key, NodeRecord, PortRecord};
use super::trailer::{ExtendedEntry, NO_NODE, ProblemEntry, ScanEntry, Seal, SpilledEntry, Trailer};
use crate::fabric::{NodeId, Problem};
use crate::grow::{self, Map, OutOfMemory, TryPush};
use crate::mad::{Data, PortInfo};

const BUFFER_LEN: usize = 64 << 10;

pub(crate) struct Summary<N> {
    pub start: N,
    pub start_port: u8,
    pub longest_route: u32,
    pub gaps_are_known: bool,
}

/// A fabric as a save sees it: the model, or the C structs that a caller may have changed.
pub(crate) trait Records {
    type Node: Copy + Eq + Hash;
    type Port: Copy + Eq + Hash;

    fn summary(&self) -> Summary<Self::Node>;
    /// In list order.
    fn nodes(&self) -> impl Iterator<Item = Self::Node>;
    /// In the order of `ibnd_iter_ports`.
    fn ports(&self) -> impl Iterator<Item = Self::Port>;
    /// How many of those are `wanted`, in any order that is quicker.
    fn count_ports(&self, wanted: impl Fn(Self::Port) -> bool) -> usize {
        self.ports().filter(|&port| wanted(port)).count()
    }
    /// Ascending.
    fn ports_of(&self, node: Self::Node) -> impl Iterator<Item = Self::Port>;
    fn node_of(&self, port: Self::Port) -> Self::Node;
    fn peer_of(&self, port: Self::Port) -> Option<Self::Port>;
    fn key(&self, port: Self::Port) -> Key;
    fn node_record(&self, node: Self::Node) -> NodeRecord;
    /// With no peer in it.
    fn port_record(&self, port: Self::Port) -> PortRecord;
    fn extended(&self, port: Self::Port) -> Option<Data>;
    fn problems(&self) -> &[Problem];
    /// The node that a problem names.
    fn node(&self, id: NodeId) -> Self::Node;
}

pub(super) fn write<R: Records>(fabric: &R, out: &mut dyn Write) -> io::Result<()> {
    let mut writer =
        Writer { fabric, spilled: Vec::new(), is_spilled: Map::default(), extended: Vec::new(), ports_written: 0 };
    let node_count = writer.find_spills()?;
    let port_count = fabric.count_ports(|port| writer.fits(port));
    let summary = fabric.summary();
    let header = Header {
        magic: records::MAGIC.into(),
        version: records::VERSION.into(),
        node_count: node_count.into(),
        port_count: (port_count as u32).into(),
        start_guid: fabric.node_record(summary.start).guid,
        longest_route: summary.longest_route.into(),
    };

    let mut out = BufWriter::with_capacity(BUFFER_LEN, Checksummed::new(out));
    out.write_all(header.as_bytes())?;
    writer.write_nodes(&mut out)?;
    for port in fabric.ports() {
        if writer.fits(port) {
            let peer = fabric.peer_of(port).filter(|&peer| writer.fits(peer));
            out.write_all(writer.next_port(port, peer)?.as_bytes())?;
        }
    }
    writer.trailer(&summary)?.write(&mut out)?;
    let mut out = out.into_inner()?;
    out.write_all(Seal::new(out.crc()).as_bytes())?;
    out.flush()
}

struct Writer<'a, R: Records> {
    fabric: &'a R,
    /// The ports that version 1 cannot hold, as a list and as a set.
    spilled: Vec<R::Port>,
    is_spilled: Map<R::Port, ()>,
    extended: Vec<ExtendedEntry>,
    ports_written: u32,
}

impl<R: Records> Writer<'_, R> {
    /// Finds each port that is its node's 256th, or whose key is taken. Returns the number of nodes.
    fn find_spills(&mut self) -> Result<u32, OutOfMemory> {
        let node_count = self.fabric.nodes().count();
        // For each port GUID, a bit for each port number.
        let mut numbers: Map<u64, [u32; 8]> = grow::map_with_capacity(node_count)?;
        for node in self.fabric.nodes() {
            let mut listed = 0;
            let mut ports = self.fabric.ports_of(node).map(|port| (port, self.fabric.key(port))).peekable();
            while let Some(&(_, Key { guid, .. })) = ports.peek() {
                let taken = grow::entry(&mut numbers, guid.get(), [0; 8])?;
                while let Some((port, key)) = ports.next_if(|(_, key)| key.guid == guid) {
                    let (word, bit) = (&mut taken[usize::from(key.number / 32)], 1 << (key.number % 32));
                    if listed < u8::MAX && *word & bit == 0 {
                        *word |= bit;
                        listed += 1;
                    } else {
                        self.spilled.try_push(port)?;
                        grow::insert(&mut self.is_spilled, port, ())?;
                    }
                }
            }
        }
        Ok(node_count as u32)
    }

    #[inline]
    fn fits(&self, port: R::Port) -> bool {
        self.spilled.is_empty() || !self.is_spilled.contains_key(&port)
    }

    fn write_nodes(&self, out: &mut impl Write) -> io::Result<()> {
        let mut keys = Vec::new();
        for node in self.fabric.nodes() {
            keys.clear();
            keys.extend(self.fabric.ports_of(node).filter(|&port| self.fits(port)).map(|port| self.fabric.key(port)));
            out.write_all(self.fabric.node_record(node).as_bytes())?;
            out.write_all(&[keys.len() as u8])?;
            out.write_all(keys.as_bytes())?;
        }
        Ok(())
    }

    /// The record for the next position, keeping its ExtendedPortInfo for the trailer.
    #[inline]
    fn next_port(&mut self, port: R::Port, peer: Option<R::Port>) -> Result<PortRecord, OutOfMemory> {
        if let Some(data) = self.fabric.extended(port) {
            self.extended.try_push(ExtendedEntry { port: self.ports_written.into(), data })?;
        }
        self.ports_written += 1;
        let peer_key = peer.map(|peer| self.fabric.key(peer)).unwrap_or_default();
        let record = self.fabric.port_record(port);
        let info = PortInfo(record.info).without_mkey().0;
        Ok(PortRecord { info, has_peer: peer.is_some().into(), peer: peer_key, ..record })
    }

    fn trailer(mut self, summary: &Summary<R::Node>) -> Result<Trailer, OutOfMemory> {
        let fabric = self.fabric;
        let named_by = |problem: &Problem| problem.place.map(|place| fabric.node(place.node));
        let ends = self.spilled.iter().flat_map(|&port| [Some(port), fabric.peer_of(port)]).flatten();
        let named = ends.map(|port| fabric.node_of(port)).chain(fabric.problems().iter().filter_map(named_by));
        let positions = positions(fabric, named.chain([summary.start]))?;
        let position = |node: Option<R::Node>| node.map_or(NO_NODE, |node| positions[&node]);

        let mut spilled = Vec::new();
        for port in std::mem::take(&mut self.spilled) {
            let peer = fabric.peer_of(port);
            spilled.try_push(SpilledEntry {
                node: position(Some(fabric.node_of(port))).into(),
                peer_node: position(peer.map(|peer| fabric.node_of(peer))).into(),
                record: self.next_port(port, peer)?,
            })?;
        }
        let problems = fabric.problems().iter().map(|problem| ProblemEntry::new(problem, position(named_by(problem))));

        let mut trailer = Trailer::default();
        trailer.add(&[ScanEntry {
            start_node: position(Some(summary.start)).into(),
            start_port: summary.start_port,
            gaps_are_known: summary.gaps_are_known.into(),
        }])?;
        trailer.add(&spilled)?;
        trailer.add(&self.extended)?;
        trailer.add(&grow::collect(problems)?)?;
        Ok(trailer)
    }
}

/// Where each of `wanted` stands among the node records.
fn positions<R: Records>(fabric: &R, wanted: impl Iterator<Item = R::Node>) -> Result<Map<R::Node, u32>, OutOfMemory> {
    let mut positions = Map::default();
    for node in wanted {
        grow::insert(&mut positions, node, NO_NODE)?;
    }
    for (position, node) in (0..).zip(fabric.nodes()) {
        if let Some(entry) = positions.get_mut(&node) {
            *entry = position;
        }
    }
    Ok(positions)
}
