//! The default rule: whether a switch could have relieved its busiest port, keeping to shortest paths.

use std::collections::VecDeque;

use crate::check::routes::choices::{Bundle, Choices};
use crate::check::routes::intake::Entry;
use crate::grow::Map;

/// How few LIDs the busiest trunk could have, if that is fewer than now by more than 1 and by more than a tenth.
///
/// `entries` and `target_of` are by destination.
pub(super) fn attainable(choices: &Choices, entries: &[Entry], target_of: &[Option<u32>]) -> Option<u32> {
    let mut sharing = Sharing::new(choices.ports.len(), choices.bundles.iter().copied());
    let busiest = sharing.loads.iter().copied().max()?;
    let limit = busiest.checked_sub((busiest / 10).max(1) + 1)?;
    if !sharing.lower_to(limit) || leaves_room_for_absent_hosts(choices, entries, target_of, limit) {
        return None;
    }
    let (mut low, mut high) = (0, limit);
    while low < high {
        let middle = (low + high) / 2;
        (low, high) = if sharing.lower_to(middle) { (low, middle) } else { (middle + 1, high) };
    }
    Some(high)
}

/// OpenSM's `ftree` routes as if each leaf were as full as the fullest. Its tables spread the LIDs of each leaf
/// evenly, and with the absent hosts the busiest trunk could not be brought down to `limit`.
fn leaves_room_for_absent_hosts(choices: &Choices, entries: &[Entry], target_of: &[Option<u32>], limit: u32) -> bool {
    let mut sizes = vec![0_u32; choices.shortest.len()];
    let mut shares = Map::<_, u32>::default();
    for (&entry, target) in entries.iter().zip(target_of).filter_map(|(entry, &it)| Some((entry, it? as usize))) {
        sizes[target] += 1;
        *shares.entry((target, entry)).or_default() += 1;
    }
    let fullest = sizes.iter().copied().max().unwrap_or(0);
    let is_even = |(&(target, _), &lids): (&(usize, Entry), &u32)| match choices.shortest[target].iter().count() {
        0 => true,
        trunks => lids <= fullest.div_ceil(trunks as u32),
    };
    let absent = choices.shortest.iter().zip(&sizes).filter_map(|(&shortest, size)| {
        Some(Bundle { trunk: shortest.iter().next()?, shortest, lids: fullest - size })
    });
    shares.iter().all(is_even)
        && !Sharing::new(choices.ports.len(), choices.bundles.iter().copied().chain(absent)).lower_to(limit)
}

/// LIDs on trunks, which can be moved about. It is a flow problem, solved with augmenting paths.
struct Sharing {
    /// Both are by trunk.
    loads: Vec<u32>,
    bundles: Vec<Vec<Bundle>>,
}

impl Sharing {
    fn new(trunks: usize, bundles: impl Iterator<Item = Bundle>) -> Self {
        let mut sharing = Self { loads: vec![0; trunks], bundles: vec![Vec::new(); trunks] };
        for bundle in bundles.filter(|bundle| bundle.lids > 0) {
            // LIDs that take a longer way may also stay where they are.
            sharing.put(Bundle { shortest: bundle.shortest.with(bundle.trunk), ..bundle });
        }
        sharing
    }

    fn put(&mut self, bundle: Bundle) {
        self.loads[bundle.trunk] += bundle.lids;
        self.bundles[bundle.trunk].push(bundle);
    }

    /// Moves LIDs until no trunk has more than `limit`, and says whether that could be done.
    fn lower_to(&mut self, limit: u32) -> bool {
        for trunk in 0..self.loads.len() {
            while self.loads[trunk] > limit {
                let Some(moves) = self.way_to_room(trunk, limit) else { return false };
                let room = limit - self.loads[moves[0].to];
                let lids = moves.iter().map(|it| self.bundles[it.from][it.bundle].lids);
                let lids = lids.fold(room.min(self.loads[trunk] - limit), u32::min);
                moves.into_iter().for_each(|step| self.make(step, lids));
            }
        }
        true
    }

    fn make(&mut self, Move { from, bundle: position, to }: Move, lids: u32) {
        let bundle = &mut self.bundles[from][position];
        let moved = Bundle { trunk: to, lids, ..*bundle };
        bundle.lids -= lids;
        if bundle.lids == 0 {
            self.bundles[from].swap_remove(position);
        }
        self.loads[from] -= lids;
        self.put(moved);
    }

    /// The fewest moves that take a LID off `start` and put one on a trunk with less than `limit`, last move first.
    fn way_to_room(&self, start: usize, limit: u32) -> Option<Vec<Move>> {
        let mut reached_by = vec![None::<Move>; self.loads.len()];
        let mut frontier = VecDeque::from([start]);
        while let Some(from) = frontier.pop_front() {
            for (bundle, Bundle { shortest, .. }) in self.bundles[from].iter().enumerate() {
                for to in shortest.iter() {
                    if to == start || reached_by[to].is_some() {
                        continue;
                    }
                    reached_by[to] = Some(Move { from, bundle, to });
                    if self.loads[to] < limit {
                        return Some(std::iter::successors(reached_by[to], |step| reached_by[step.from]).collect());
                    }
                    frontier.push_back(to);
                }
            }
        }
        None
    }
}

#[derive(Clone, Copy)]
struct Move {
    from: usize,
    /// A position among the bundles of `from`.
    bundle: usize,
    to: usize,
}
