//! Recognises fat-tree routing, as OpenSM's `ftree` does it.
//!
//! It gives each LID one main path down from a root, shares the cables going down evenly among the main paths as if
//! every leaf were full, and sends all other paths up to join them. With part-filled leaves a switch's own counts
//! are then uneven, but hosts contend for no cable on the way down, which is the engine's aim.

use std::cmp::Reverse;

use super::packed::PackedTable;
use super::walk::{self, Visit};
use super::wiring::Wiring;

/// `ftree` routes no deeper tree.
const MOST_RANKS: u32 = 8;

/// For each switch, whether the entries of it that hosts use are such a routing's.
pub(in crate::check) fn switches(wiring: &Wiring<'_>, tables: &[Option<PackedTable>]) -> Vec<bool> {
    recognise(wiring, tables).unwrap_or_else(|| vec![false; tables.len()])
}

/// Gives `None` if the fabric as a whole is not routed in this way.
fn recognise(wiring: &Wiring<'_>, tables: &[Option<PackedTable>]) -> Option<Vec<bool>> {
    let ranks = ranks(wiring)?;
    let mut survey = Survey {
        ranks: &ranks,
        is_rooted: tables.iter().map(Option::is_some).collect(),
        lids: vec![0; wiring.links.len()],
        mains: vec![None; tables.len()],
    };
    walk::walk(wiring, tables, |_| true, |order, visits| survey.add(order, visits));

    let Survey { mut is_rooted, lids, .. } = survey;
    let shares = shares(wiring, &ranks);
    for (switch, is_rooted) in is_rooted.iter_mut().enumerate() {
        let mut trunks: Vec<_> = wiring.trunks(switch).collect();
        trunks.sort_by_key(|&(_, far)| far);
        for parallel in trunks.chunk_by(|a, b| a.1 == b.1) {
            let loads = parallel.iter().map(|&(port, _)| u64::from(lids[wiring.link_at(switch, port)]));
            let (far, mean) = (parallel[0].1, loads.clone().sum::<u64>().div_ceil(parallel.len() as u64));
            let is_down = ranks[far] > ranks[switch];
            if is_down && mean > shares[far].down {
                return None;
            }
            let most = if is_down { shares[far].down } else { shares[switch].up.max(mean + 1) };
            *is_rooted &= loads.max() <= Some(most);
        }
    }
    Some(is_rooted)
}

/// Each switch's rank, if cables join only different ranks and hosts are only on leaves.
fn ranks(wiring: &Wiring<'_>) -> Option<Vec<u32>> {
    let of_nodes = wiring.graph.fabric.ranks();
    let ranks = wiring.graph.switches.iter().map(|&switch| of_nodes.of(switch).filter(|&rank| rank < MOST_RANKS));
    let ranks: Vec<u32> = ranks.collect::<Option<_>>()?;
    let fits = |switch: usize| {
        let has_hosts = wiring.graph.hosts(switch) > 0;
        wiring.trunks(switch).all(|(_, far)| ranks[far] < ranks[switch] || (ranks[far] > ranks[switch] && !has_hosts))
    };
    (0..ranks.len()).all(fits).then_some(ranks)
}

/// The LIDs on each of a switch's cables to the rank above, if every leaf were as full as the fullest.
#[derive(Clone, Copy, Default)]
struct Share {
    /// Those whose main path comes down it.
    down: u64,
    /// Those that go up it: as many again for each part of the tree that is like the one below the switch.
    up: u64,
    leaves_below: u64,
}

fn shares(wiring: &Wiring<'_>, ranks: &[u32]) -> Vec<Share> {
    let mut own = vec![0_u64; ranks.len()];
    for end in wiring.ends.iter().filter(|end| end.port.node().is_host()) {
        own[end.switch] += end.lids.len() as u64;
    }
    let (fullest, leaves) = (own.iter().copied().max().unwrap_or(0), own.iter().filter(|&&lids| lids > 0).count());
    let mut upwards: Vec<_> = (0..ranks.len()).collect();
    upwards.sort_by_key(|&switch| Reverse(ranks[switch]));
    let mut shares = vec![Share::default(); ranks.len()];
    for switch in upwards {
        let (mut below, above): (Vec<usize>, Vec<usize>) =
            wiring.trunks(switch).map(|(_, far)| far).partition(|&far| ranks[far] > ranks[switch]);
        let lids = below.iter().map(|&far| shares[far].down).reduce(u64::saturating_add).unwrap_or(fullest);
        below.sort_unstable();
        below.dedup();
        let leaves_below = below.iter().map(|&far| shares[far].leaves_below).sum::<u64>().max(1);
        let down = lids.div_ceil(above.len().max(1) as u64);
        shares[switch] = Share { down, up: down.saturating_mul((leaves as u64).div_ceil(leaves_below)), leaves_below };
    }
    shares
}

struct Survey<'r> {
    /// Both are by switch.
    ranks: &'r [u32],
    is_rooted: Vec<bool>,
    /// By link: going up, the LIDs that hosts send by it; going down, those whose main path takes it.
    lids: Vec<u32>,
    /// By switch, for one LID: the switch above from which most hosts come.
    mains: Vec<Option<usize>>,
}

impl Survey<'_> {
    fn add(&mut self, order: &[u32], visits: &[Visit]) {
        let next = |switch: usize| visits[switch].next.map(|next| next as usize);
        let used = || order.iter().map(|&switch| switch as usize).filter(|&switch| visits[switch].hosts > 0);
        for switch in used() {
            match next(switch) {
                Some(below) if self.ranks[below] > self.ranks[switch] => {
                    let main = self.mains[below].get_or_insert(switch);
                    *main = if visits[switch].hosts > visits[*main].hosts { switch } else { *main };
                }
                Some(_) => self.lids[visits[switch].link as usize] += 1,
                None => {}
            }
        }
        for switch in used().filter(|&switch| next(switch).is_some() && !visits[switch].has_failed()) {
            // A switch's choice decides by which cable the path comes back down to its rank.
            let comes_back_by_main = || {
                let path = std::iter::successors(Some(switch), |&switch| next(switch));
                let mut steps = path.filter_map(|from| Some((from, next(from)?)));
                steps
                    .find(|&(_, to)| self.ranks[to] >= self.ranks[switch])
                    .is_some_and(|(from, to)| self.mains[to] == Some(from))
            };
            self.is_rooted[switch] = self.is_rooted[switch] && comes_back_by_main();
        }
        for leaf in used().filter(|&switch| next(switch).is_none() && !visits[switch].has_failed()) {
            for main in std::iter::successors(self.mains[leaf], |&below| self.mains[below]) {
                self.lids[visits[main].link as usize] += 1;
            }
        }
        used().filter_map(next).for_each(|below| self.mains[below] = None);
    }
}
