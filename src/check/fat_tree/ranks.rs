//! A rank for each switch.

use super::Ranked;
use crate::check::graph::{Graph, Group};

pub(super) const FEWEST_RANKS: u32 = 2;
pub(super) const MOST_RANKS: u32 = 8;

#[derive(Clone, Copy)]
pub(super) enum Way {
    Up,
    Down,
}

impl Way {
    pub fn back(self) -> Self {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
        }
    }
}

pub(super) struct Ranks<'g, 'a> {
    pub graph: &'g Graph<'a>,
    ranks: Vec<Option<u32>>,
}

impl<'g, 'a> Ranks<'g, 'a> {
    /// `distances` are from the roots.
    pub fn from_roots(graph: &'g Graph<'a>, distances: Vec<Option<u32>>) -> Self {
        Self { graph, ranks: distances }
    }

    /// `distances` are from the leaves.
    pub fn from_leaves(graph: &'g Graph<'a>, mut distances: Vec<Option<u32>>) -> Self {
        let top = distances.iter().flatten().copied().max().unwrap_or(0);
        distances.iter_mut().flatten().for_each(|distance| *distance = top - *distance);
        Self { graph, ranks: distances }
    }

    pub fn of(&self, switch: usize) -> Option<u32> {
        self.ranks[switch]
    }

    pub fn ranked(&self, switch: usize) -> Ranked<'a> {
        Ranked { switch: self.graph.switches[switch], rank: self.of(switch) }
    }

    /// Each switch that has a rank, with that rank.
    pub fn iter(&self) -> impl Iterator<Item = (usize, u32)> {
        self.graph.all().filter_map(|switch| Some((switch, self.of(switch)?)))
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

    /// Whether most groups join one rank to the next, as they don't in a torus or a dragonfly.
    pub fn is_layered(&self) -> bool {
        let layered: usize = self.graph.all().map(|switch| self.groups(switch, Way::Up).count()).sum();
        // The graph holds each group twice.
        layered * 4 >= self.graph.groups.len()
    }
}
