//! The port keys that the node records list, and finding one by its key.

use std::ops::{Index, IndexMut};

use super::CacheFault;
use super::records::Key;
use crate::fabric::{NodeId, PortId};
use crate::grow::{self, Map, OutOfMemory, TryPush, table_id};

table_id! {
    pub(super) ListingId
}

/// A key in a node's record.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    pub key: Key,
    pub node: NodeId,
    pub has_record: bool,
    /// The port that its record became, unless the record did not fit.
    pub port: Option<PortId>,
}

/// Listings side by side with one GUID and consecutive numbers, as a switch has them.
#[derive(Clone, Copy)]
struct Run {
    first: ListingId,
    first_number: u8,
    len: u8,
}

impl Run {
    fn find(self, number: u8) -> Option<ListingId> {
        let offset = number.checked_sub(self.first_number).filter(|&offset| offset < self.len)?;
        Some(ListingId::new(self.first.index() + usize::from(offset)))
    }
}

/// In the file's order. Indexing runs, not keys, keeps the index small enough to stay in the processor's cache.
#[derive(Default)]
pub(super) struct Listings {
    all: Vec<Listing>,
    /// The first run of each GUID.
    runs: Map<u64, Run>,
    /// Each listing that is in no such run.
    strays: Map<Key, ListingId>,
}

impl Listings {
    pub fn with_capacity(nodes: usize, ports: usize) -> Result<Self, OutOfMemory> {
        Ok(Self { all: grow::with_capacity(ports)?, runs: grow::map_with_capacity(nodes)?, strays: Map::default() })
    }

    pub fn all(&self) -> &[Listing] {
        &self.all
    }

    /// Adds a node's keys, of which there are at most 255.
    pub fn add(&mut self, node: NodeId, keys: &[Key]) -> Result<(), CacheFault> {
        for keys in keys.chunk_by(|a, b| a.guid == b.guid && a.number.checked_add(1) == Some(b.number)) {
            let run =
                Run { first: ListingId::new(self.all.len()), first_number: keys[0].number, len: keys.len() as u8 };
            let first_run = *grow::entry(&mut self.runs, keys[0].guid.get(), run)?;
            for &key in keys {
                let id = ListingId::new(self.all.len());
                let is_stray = first_run.first != run.first;
                if is_stray
                    && (first_run.find(key.number).is_some() || grow::insert(&mut self.strays, key, id)?.is_some())
                {
                    return Err(key.repeated());
                }
                self.all.try_push(Listing { key, node, has_record: false, port: None })?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn find(&self, key: Key) -> Option<ListingId> {
        self.runs.get(&key.guid.get())?.find(key.number).or_else(|| self.find_stray(key))
    }

    #[cold]
    fn find_stray(&self, key: Key) -> Option<ListingId> {
        self.strays.get(&key).copied()
    }
}

impl Index<ListingId> for Listings {
    type Output = Listing;

    fn index(&self, id: ListingId) -> &Listing {
        &self.all[id.index()]
    }
}

impl IndexMut<ListingId> for Listings {
    fn index_mut(&mut self, id: ListingId) -> &mut Listing {
        &mut self.all[id.index()]
    }
}
