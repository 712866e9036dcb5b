//! The default rule: whether a switch could have relieved its busiest port, keeping to shortest paths.

use std::collections::VecDeque;

use crate::check::routes::choices::{Bundle, Choices};

/// How few LIDs the busiest trunk could have, if that is fewer than now by more than 1 and by more than a tenth.
pub(super) fn attainable(choices: &Choices) -> Option<u32> {
    let mut sharing = Sharing::new(choices);
    let busiest = sharing.loads.iter().copied().max()?;
    let limit = busiest.checked_sub((busiest / 10).max(1) + 1)?;
    if !sharing.lower_to(limit) {
        return None;
    }
    let (mut low, mut high) = (0, limit);
    while low < high {
        let middle = (low + high) / 2;
        (low, high) = if sharing.lower_to(middle) { (low, middle) } else { (middle + 1, high) };
    }
    Some(high)
}

/// LIDs on trunks, which can be moved about. It is a flow problem, solved with augmenting paths.
struct Sharing {
    /// Both are by trunk.
    loads: Vec<u32>,
    bundles: Vec<Vec<Bundle>>,
}

impl Sharing {
    fn new(choices: &Choices) -> Self {
        let trunks = choices.ports.len();
        let mut sharing = Self { loads: vec![0; trunks], bundles: vec![Vec::new(); trunks] };
        for &bundle in &choices.bundles {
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
