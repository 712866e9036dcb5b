//! Which ports of a switch lie on shortest paths to each switch that has ends: a target.
//!
//! Distances are found only around the switches that are asked about, so the work follows the number of tables.

use super::mask::{Mask, transpose};
use super::wiring::Wiring;
use crate::check::graph::Graph;

/// How many switches one search starts from, a bit for each.
const BATCH: usize = u64::BITS as usize;

/// 64 distances modulo 3, which is enough to compare neighbours: their distances differ by at most 1.
#[derive(Clone, Copy, Default)]
struct Residues {
    ones: u64,
    twos: u64,
}

impl Residues {
    /// Which of a neighbour's distances are shorter than these.
    fn shorter_at(self, far: Self) -> u64 {
        let zeros = |it: Self| !(it.ones | it.twos);
        (self.ones & zeros(far)) | (self.twos & far.ones) | (zeros(self) & far.twos)
    }
}

pub(in crate::check) struct ShortestPaths {
    /// The position of each target among the switches, ascending.
    targets: Vec<usize>,
    /// By destination: its target, unless its LID is at more than one port.
    pub target_of: Vec<Option<u32>>,
    /// By switch: its distances to the targets, once they have been needed.
    distances: Vec<Option<Box<[Residues]>>>,
}

impl ShortestPaths {
    pub fn new(wiring: &Wiring<'_>) -> Self {
        let mut targets: Vec<_> = wiring.ends.iter().map(|end| end.switch).collect();
        targets.dedup();
        let target_of = wiring.destinations.iter().map(|destination| {
            let mut owners = wiring.owners(destination);
            let only = owners.next().filter(|_| owners.len() == 0)?;
            targets.binary_search(&only.switch).ok().map(|target| target as u32)
        });
        Self { target_of: target_of.collect(), targets, distances: vec![None; wiring.graph.switches.len()] }
    }

    /// For each target, the positions in `neighbours` of those that are nearer to it than `switch` is.
    pub fn nearer(&mut self, graph: &Graph<'_>, switch: usize, neighbours: &[usize]) -> Vec<Mask> {
        for &needed in [switch].iter().chain(neighbours) {
            if self.distances[needed].is_none() {
                self.search(graph, &self.batch_around(graph, needed));
            }
        }
        let distances = |switch: usize| self.distances[switch].as_deref().unwrap_or_default();
        let mut masks = vec![Mask::default(); self.targets.len()];
        for (word, masks) in masks.chunks_mut(BATCH).enumerate() {
            for (part, neighbours) in neighbours.chunks(BATCH).enumerate() {
                let mut matrix = [0; BATCH];
                for (row, &far) in matrix.iter_mut().zip(neighbours) {
                    *row = distances(switch)[word].shorter_at(distances(far)[word]);
                }
                transpose(&mut matrix);
                masks.iter_mut().zip(matrix).for_each(|(mask, row)| mask.0[part] = row);
            }
        }
        masks
    }

    /// The nearest switches that have no distances yet. Searches from close together move in step, and so share work.
    fn batch_around(&self, graph: &Graph<'_>, start: usize) -> Vec<usize> {
        let mut is_met = vec![false; graph.switches.len()];
        is_met[start] = true;
        let (mut met, mut batch) = (vec![start], Vec::new());
        for next in 0.. {
            let Some(&switch) = met.get(next).filter(|_| batch.len() < BATCH) else { break };
            batch.extend(self.distances[switch].is_none().then_some(switch));
            met.extend(graph.neighbours(switch).filter(|&far| !std::mem::replace(&mut is_met[far], true)));
        }
        batch
    }

    fn search(&mut self, graph: &Graph<'_>, batch: &[usize]) {
        // By switch, with a bit for each of the batch.
        let mut residues = vec![Residues::default(); graph.switches.len()];
        let (mut reached, mut fresh) = (vec![0_u64; residues.len()], vec![0_u64; residues.len()]);
        let mut frontier: Vec<_> = batch.iter().enumerate().map(|(bit, &switch)| (switch, 1 << bit)).collect();
        frontier.iter().for_each(|&(switch, bit)| reached[switch] = bit);
        let mut next = Vec::new();
        for distance in 1.. {
            for (switch, arrived) in frontier.drain(..) {
                for far in graph.neighbours(switch) {
                    let new = arrived & !reached[far];
                    if new != 0 && fresh[far] == 0 {
                        next.push(far);
                    }
                    fresh[far] |= new;
                }
            }
            for switch in next.drain(..) {
                let arrived = std::mem::take(&mut fresh[switch]);
                reached[switch] |= arrived;
                residues[switch].ones |= if distance % 3 == 1 { arrived } else { 0 };
                residues[switch].twos |= if distance % 3 == 2 { arrived } else { 0 };
                frontier.push((switch, arrived));
            }
            if frontier.is_empty() {
                break;
            }
        }

        let mut rows = vec![vec![Residues::default(); self.targets.len().div_ceil(BATCH)]; batch.len()];
        for (word, targets) in self.targets.chunks(BATCH).enumerate() {
            let (mut ones, mut twos) = ([0; BATCH], [0; BATCH]);
            for (bit, &target) in targets.iter().enumerate() {
                (ones[bit], twos[bit]) = (residues[target].ones, residues[target].twos);
            }
            transpose(&mut ones);
            transpose(&mut twos);
            for (bit, row) in rows.iter_mut().enumerate() {
                row[word] = Residues { ones: ones[bit], twos: twos[bit] };
            }
        }
        for (&switch, row) in batch.iter().zip(rows) {
            self.distances[switch] = Some(row.into());
        }
    }
}
