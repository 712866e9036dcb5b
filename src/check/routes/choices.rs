//! What one switch chose for each LID, and what else it could have chosen.

use super::intake::Entry;
use super::mask::Mask;
use super::shortest::ShortestPaths;
use super::wiring::Wiring;
use crate::grow::Map;

/// LIDs that leave by one trunk, and have the same alternatives.
#[derive(Clone, Copy)]
pub(in crate::check) struct Bundle {
    pub trunk: usize,
    /// The trunks that lie on their shortest paths.
    pub shortest: Mask,
    pub lids: u32,
}

/// A trunk is a port that leads to another switch. Here each goes by its position in `ports`.
pub(in crate::check) struct Choices {
    /// The number of each trunk's port, ascending.
    pub ports: Vec<u8>,
    pub bundles: Vec<Bundle>,
}

impl Choices {
    pub fn new(wiring: &Wiring<'_>, paths: &mut ShortestPaths, switch: usize, entries: &[Entry]) -> Self {
        let (ports, neighbours): (Vec<_>, Vec<_>) = wiring.trunks(switch).unzip();
        let shortest = paths.nearer(&wiring.graph, switch, &neighbours);

        // Few of the targets differ in their trunks. Class 0 has none.
        let mut classes = Map::from_iter([(Mask::default(), 0)]);
        let mut latest = (Mask::default(), 0);
        let class_of = |&mask: &Mask| {
            if mask != latest.0 {
                let next = classes.len();
                latest = (mask, *classes.entry(mask).or_insert(next));
            }
            latest.1
        };
        let class_of: Vec<usize> = shortest.iter().map(class_of).collect();
        let mut masks = vec![Mask::default(); classes.len()];
        classes.into_iter().for_each(|(mask, class)| masks[class] = mask);

        // The last column is for the LIDs that take no trunk.
        let columns = ports.len() + 1;
        let mut column_of = [ports.len(); 256];
        ports.iter().enumerate().for_each(|(trunk, &port)| column_of[usize::from(port)] = trunk);
        let mut counts = vec![0; masks.len() * columns];
        for (entry, target) in entries.iter().zip(&paths.target_of) {
            let class = target.map_or(0, |target| class_of[target as usize]);
            counts[class * columns + column_of[usize::from(entry.unwrap_or(0))]] += 1;
        }
        let bundles = counts.chunks(columns).zip(masks).flat_map(|(counts, shortest)| {
            let used = counts[..columns - 1].iter().enumerate().filter(|&(_, &lids)| lids > 0);
            used.map(move |(trunk, &lids)| Bundle { trunk, shortest, lids })
        });
        Self { bundles: bundles.collect(), ports }
    }
}
