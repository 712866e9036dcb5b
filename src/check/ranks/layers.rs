//! A rank for each switch of a graph.

use crate::check::graph::{Graph, Group};

#[derive(Clone, Copy)]
pub(in crate::check) enum Way {
    Up,
    Down,
}

#[derive(Clone)]
pub(in crate::check) struct Layers<'g, 'a> {
    pub graph: &'g Graph<'a>,
    ranks: Vec<Option<u32>>,
}

impl<'g, 'a> Layers<'g, 'a> {
    /// Ranks are distances from `roots`.
    pub fn below(graph: &'g Graph<'a>, roots: &[usize]) -> Self {
        Self { graph, ranks: graph.distances(roots) }
    }

    /// The switches farthest from `leaves` have rank 0, and the leaves have the last.
    pub fn above(graph: &'g Graph<'a>, leaves: &[usize]) -> Self {
        let mut ranks = graph.distances(leaves);
        let top = ranks.iter().flatten().copied().max().unwrap_or(0);
        ranks.iter_mut().flatten().for_each(|distance| *distance = top - *distance);
        Self { graph, ranks }
    }

    pub fn of(&self, switch: usize) -> Option<u32> {
        self.ranks[switch]
    }

    /// Each switch that has a rank, with that rank.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u32)> {
        self.graph.all().filter_map(|switch| Some((switch, self.of(switch)?)))
    }

    /// The switches of each rank, from the roots.
    pub fn rows(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.count() as usize];
        self.iter().for_each(|(switch, rank)| rows[rank as usize].push(switch));
        rows
    }

    pub fn count(&self) -> u32 {
        self.iter().map(|(_, rank)| rank + 1).max().unwrap_or(0)
    }

    pub fn roots(&self) -> impl Iterator<Item = usize> {
        self.graph.all().filter(|&switch| self.of(switch) == Some(0))
    }

    /// The groups from `switch` to the next rank.
    pub fn groups(&self, switch: usize, way: Way) -> impl Iterator<Item = Group> + Clone {
        let next = self.of(switch).and_then(|rank| match way {
            Way::Up => rank.checked_sub(1),
            Way::Down => Some(rank + 1),
        });
        self.graph.groups_of(switch).iter().copied().filter(move |group| next.is_some() && self.of(group.far) == next)
    }

    /// The cables from `switch` to the next rank.
    pub fn cables(&self, switch: usize, way: Way) -> u32 {
        self.groups(switch, way).map(|group| group.size).sum()
    }

    /// Each two switches that are cabled together though their ranks are not next to each other, the lower first.
    pub fn crossings(&self) -> impl Iterator<Item = [usize; 2]> {
        self.iter().flat_map(move |(switch, rank)| {
            let crosses = move |far, above: u32| (above, switch) < (rank, far) && above + 1 != rank;
            let ends =
                self.graph.neighbours(switch).filter(move |&far| self.of(far).is_some_and(|it| crosses(far, it)));
            ends.map(move |far| [switch, far])
        })
    }

    /// The rank with the most hosts, and their number.
    pub fn host_rank(&self, hosts: impl Fn(usize) -> u32) -> (u32, u32) {
        let mut by_rank = vec![0; self.count() as usize];
        self.iter().for_each(|(switch, rank)| by_rank[rank as usize] += hosts(switch));
        (0..).zip(by_rank).max_by_key(|&(_, hosts)| hosts).unwrap_or_default()
    }

    /// Whether most groups join one rank to the next, as they don't in a torus or a dragonfly.
    pub fn is_layered(&self) -> bool {
        let layered: usize = self.graph.all().map(|switch| self.groups(switch, Way::Up).count()).sum();
        // The graph holds each group twice.
        layered * 4 >= self.graph.groups.len()
    }

    /// Puts back each switch that one cable has lifted by skipping a rank, so that its other cables look right.
    pub fn settled(mut self, is_leaf: &[bool]) -> Self {
        let (host_rank, _) = self.host_rank(|switch| self.graph.hosts(switch));
        for (rank, row) in (0..host_rank).zip(self.rows()).skip(1) {
            for switch in row {
                let at = |rank| {
                    self.graph.neighbours(switch).filter(|&far| !is_leaf[far] && self.of(far) == Some(rank)).count()
                };
                let uppers = self.groups(switch, Way::Up).count();
                if uppers <= 1 && is_leaf[switch] && at(host_rank - 1) > 0 {
                    self.ranks[switch] = Some(host_rank);
                } else if uppers <= 1 && at(rank) > uppers {
                    self.ranks[switch] = Some(rank + 1);
                }
            }
        }
        self
    }
}
