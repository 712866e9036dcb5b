//! Finds the roots of a tree from its leaves, whatever spare, empty or cascaded switches it has.

use std::hash::BuildHasher;

use super::{Layers, Way};
use crate::check::graph::Graph;
use crate::check::likeness::{median, most_common, switch_pattern};

/// How far above the leaves roots are sought. It is more than any fat tree has, so that too deep a tree is still one.
const GREATEST_HEIGHT: usize = 9;

/// A set of the sampled leaves.
type Leaves = u64;

/// Whether each switch has at least half as many hosts as the switch of the median host. One that is cut off is no leaf.
pub(super) fn leaves(graph: &Graph<'_>) -> Vec<bool> {
    let mainland = graph.islands().into_iter().next().unwrap_or_default();
    let mut counts: Vec<_> = mainland.iter().copied().map(|switch| graph.hosts(switch)).collect();
    counts.sort_unstable();
    let (total, mut so_far) = (counts.iter().sum::<u32>(), 0);
    let of_median_host = counts.iter().find(|&count| {
        so_far += count;
        so_far * 2 > total
    });
    // One large switch may hold most hosts, and a tree needs a second leaf.
    let second = counts.iter().nth_back(1).filter(|&&count| count > 0);
    let full = of_median_host.into_iter().chain(second).min().map_or(1, |&count| count);
    let mut is_leaf = vec![false; graph.switches.len()];
    mainland.into_iter().for_each(|switch| is_leaf[switch] = graph.hosts(switch) * 2 >= full);
    is_leaf
}

/// The ranks of the tree, if the graph is one.
pub(super) fn tree<'g, 'a>(graph: &'g Graph<'a>) -> Option<Layers<'g, 'a>> {
    let is_leaf = leaves(graph);
    let all_hosts: u32 = graph.all().map(|switch| graph.hosts(switch)).sum();
    let trials = (1..).zip(candidates(graph, &is_leaf)).filter_map(|(height, mut roots)| {
        // A spine may have as many hosts as a leaf. Higher up, such a candidate is a leaf with a stray cable.
        roots.retain(|&root| height == 1 || !is_leaf[root]);
        let width = |root: usize| graph.groups_of(root).len() as u32;
        let cables = |root: usize| graph.groups_of(root).iter().map(|group| group.size).sum();
        let usual_width = median(roots.iter().map(|&root| width(root)))?;
        let usual_cables = median(roots.iter().map(|&root| cables(root)))?;
        // A small switch that joins a cascade to two leaves is a midpoint too.
        roots.retain(|&root| width(root) * 2 > usual_width && cables(root) * 4 > usual_cables);

        let layers = Layers::below(graph, &roots);
        let hosts: u32 = layers.iter().filter(|&(_, rank)| rank == height).map(|(leaf, _)| graph.hosts(leaf)).sum();
        let is_credible = hosts * 2 > all_hosts || roots.iter().any(|&root| !is_leaf[root]);
        (is_credible && layers.is_layered()).then_some((hosts, roots))
    });
    // A long cascade has a midpoint too, but few hosts hang at that distance from it. A tie goes to the higher roots.
    let (_, roots) = trials.max_by_key(|&(hosts, _)| hosts)?;
    Some(with_namesakes(graph, roots))
}

/// Ranks from `roots`, and from the switches that only their names show to be roots.
///
/// By its cables, a root that has lost half of them is an empty leaf, and one with many hosts is a full one.
pub(super) fn with_namesakes<'g, 'a>(graph: &'g Graph<'a>, mut roots: Vec<usize>) -> Layers<'g, 'a> {
    let layers = Layers::below(graph, &roots);
    let is_leaf = leaves(graph);
    let pattern = |switch: usize| switch_pattern(graph.switches[switch]);
    let usual = most_common(roots.iter().map(|&root| pattern(root))).map(|(pattern, _)| pattern);
    let is_namesake = |switch: &usize| Some(pattern(*switch)) == usual;
    let all_leaves = graph.all().filter(|&switch| is_leaf[switch] && layers.of(switch) != Some(0));
    if all_leaves.clone().filter(is_namesake).count() * 2 < all_leaves.count() {
        let hangs_from_rank_1 = |&switch: &usize| {
            layers.of(switch) == Some(2) && layers.groups(switch, Way::Up).count() == graph.groups_of(switch).len()
        };
        // A switch that is cascaded from a leaf may have any name.
        let width = |switch: usize| graph.groups_of(switch).len();
        let (usual_width, _) = most_common(roots.iter().map(|&root| width(root))).unwrap_or_default();
        let is_wide_enough = |&switch: &usize| match graph.hosts(switch) {
            0 => width(switch) > 1 || usual_width <= 2,
            _ => width(switch) * 2 > usual_width,
        };
        // In a deeper tree whose spines and cores have one kind of name, rank 2 is full of them.
        let rank_2 = layers.iter().filter(|&(_, rank)| rank == 2).count();
        let namesakes: Vec<_> =
            graph.all().filter(hangs_from_rank_1).filter(is_wide_enough).filter(is_namesake).collect();
        if layers.host_rank(|switch| graph.hosts(switch)).0 < 3 || namesakes.len() * 2 < rank_2 {
            roots.extend(namesakes);
        }
    }
    Layers::below(graph, &roots).settled(&is_leaf)
}

/// For each height from 1, the switches that are that far from most of the leaves' hosts, and midway between two leaves.
///
/// It follows a sample of the leaves, all at once, so that the time is linear in any shape of fabric.
fn candidates(graph: &Graph<'_>, is_leaf: &[bool]) -> Vec<Vec<usize>> {
    let mut sample: Vec<_> = graph.all().filter(|&switch| is_leaf[switch]).collect();
    // Every nth leaf could be on one rail.
    sample.sort_by_cached_key(|&leaf| foldhash::quality::FixedState::default().hash_one(leaf));
    sample.truncate(Leaves::BITS as usize);
    let members = |leaves: Leaves| (0..sample.len()).filter(move |member| leaves >> member & 1 != 0);
    let hosts = |leaves: Leaves| members(leaves).map(|member| graph.hosts(sample[member])).sum::<u32>();

    // For each distance and switch, the leaves that are exactly so far from it.
    let mut at = vec![vec![0; graph.switches.len()]];
    (0..).zip(&sample).for_each(|(member, &leaf)| at[0][leaf] = 1 << member);
    let mut reached: Vec<Leaves> = at[0].clone();
    for distance in 0..2 * GREATEST_HEIGHT {
        let mut next = vec![0; graph.switches.len()];
        for (switch, &leaves) in at[distance].iter().enumerate().filter(|(_, leaves)| **leaves != 0) {
            for far in graph.neighbours(switch) {
                next[far] |= leaves & !reached[far];
                reached[far] |= leaves;
            }
        }
        at.push(next);
    }

    let all_hosts = hosts(Leaves::MAX);
    let at_height = |height: usize| {
        let is_candidate = |&switch: &usize| {
            let leaves = at[height][switch];
            leaves.count_ones() > 1
                && hosts(leaves) * 2 > all_hosts
                && members(leaves).any(|member| at[2 * height][sample[member]] & leaves != 0)
        };
        graph.all().filter(is_candidate).collect()
    };
    (1..=GREATEST_HEIGHT).map(at_height).collect()
}
