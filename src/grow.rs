//! Fallible growth for every table whose size follows the fabric's.

use std::collections::{TryReserveError, VecDeque};
use std::hash::Hash;

/// A table could not grow.
#[derive(Debug)]
pub(crate) struct OutOfMemory;

impl From<TryReserveError> for OutOfMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

/// Seeded for each process, so that no choice of GUIDs makes it slow.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::RandomState>;

pub(crate) trait TryPush<T> {
    fn try_push(&mut self, item: T) -> Result<(), OutOfMemory>;
}

impl<T> TryPush<T> for Vec<T> {
    #[inline]
    fn try_push(&mut self, item: T) -> Result<(), OutOfMemory> {
        self.try_reserve(1)?;
        self.push(item);
        Ok(())
    }
}

impl<T> TryPush<T> for VecDeque<T> {
    #[inline]
    fn try_push(&mut self, item: T) -> Result<(), OutOfMemory> {
        self.try_reserve(1)?;
        self.push_back(item);
        Ok(())
    }
}

pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut table = Vec::new();
    table.try_reserve_exact(capacity)?;
    Ok(table)
}

/// Lengthens `table` to at least `len` with copies of `value`.
pub(crate) fn extend_to<T: Clone>(table: &mut Vec<T>, len: usize, value: T) -> Result<(), OutOfMemory> {
    if len > table.len() {
        table.try_reserve(len - table.len())?;
        table.resize(len, value);
    }
    Ok(())
}

pub(crate) fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>, OutOfMemory> {
    let mut table = Vec::new();
    extend_to(&mut table, len, value)?;
    Ok(table)
}

pub(crate) fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut items = items.into_iter();
    let mut table = with_capacity(items.size_hint().0)?;
    items.try_for_each(|item| table.try_push(item))?;
    Ok(table)
}

pub(crate) fn map_with_capacity<K: Eq + Hash, V>(capacity: usize) -> Result<Map<K, V>, OutOfMemory> {
    let mut map = Map::default();
    map.try_reserve(capacity)?;
    Ok(map)
}

/// Like `insert`: returns the value that was replaced.
#[inline]
pub(crate) fn insert<K: Eq + Hash, V>(map: &mut Map<K, V>, key: K, value: V) -> Result<Option<V>, OutOfMemory> {
    map.try_reserve(1)?;
    Ok(map.insert(key, value))
}

/// Like `entry(key).or_insert(value)`.
#[inline]
pub(crate) fn entry<K: Eq + Hash, V>(map: &mut Map<K, V>, key: K, value: V) -> Result<&mut V, OutOfMemory> {
    map.try_reserve(1)?;
    Ok(map.entry(key).or_insert(value))
}

/// Declares a position in a table, which is as small in an `Option` as out of one.
macro_rules! table_id {
    ($(#[$doc:meta])* $visibility:vis $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(std::num::NonZeroU32);

        impl $name {
            pub(crate) fn new(index: usize) -> Self {
                debug_assert!(index < u32::MAX as usize);
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// The position, counted from 0, for tables kept alongside.
            $visibility fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    };
}
pub(crate) use table_id;
