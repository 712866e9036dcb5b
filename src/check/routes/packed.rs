//! A table in as few bits as it needs. Following paths needs all the tables at once, and the fabrics that have the
//! most switches have the fewest ports on each.

use super::intake::Entry;

pub(in crate::check) struct PackedTable {
    /// The different entries. Each destination has a position in this.
    values: Vec<Entry>,
    /// The bits in one position. It divides 64.
    width: usize,
    words: Box<[u64]>,
    len: usize,
}

impl PackedTable {
    pub fn new(entries: &[Entry]) -> Self {
        const UNKNOWN: usize = 256;
        let index = |entry: Entry| entry.map_or(UNKNOWN, usize::from);
        let mut is_present = [false; UNKNOWN + 1];
        entries.iter().for_each(|&entry| is_present[index(entry)] = true);
        let values: Vec<_> = (0..=u8::MAX).map(Some).chain([None]).filter(|&entry| is_present[index(entry)]).collect();
        let mut positions = [0; UNKNOWN + 1];
        values.iter().zip(0..).for_each(|(&entry, position)| positions[index(entry)] = position);

        let width = (values.len().next_power_of_two().ilog2() as usize).next_power_of_two();
        let pack = |entries: &[Entry]| entries.iter().rfold(0, |word, &entry| word << width | positions[index(entry)]);
        Self { words: entries.chunks(64 / width).map(pack).collect(), values, width, len: entries.len() }
    }

    /// The entry of the destination at this position.
    #[inline]
    pub fn get(&self, destination: usize) -> Entry {
        let bit = destination * self.width;
        self.values[(self.words[bit / 64] >> (bit % 64)) as usize & ((1 << self.width) - 1)]
    }

    pub fn entries(&self) -> Vec<Entry> {
        (0..self.len).map(|destination| self.get(destination)).collect()
    }
}
