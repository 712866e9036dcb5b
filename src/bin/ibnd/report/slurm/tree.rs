//! Folds a fabric into the tree that Slurm can describe: each server under one switch, and each switch over either
//! servers or switches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use ibnetdisc::Node;
use ibnetdisc::fabric::Groups;

use super::ranges;
use crate::report::Report;

/// Adapters on more leaves than this are no server, but share a word in their descriptions.
const MOST_RAILS: usize = 64;

pub struct Tree<'a> {
    /// Each comes after those below it.
    pub switches: Vec<Switch<'a>>,
    /// How many adapters were left out, since their servers have no name that Slurm would take.
    pub nameless: usize,
}

pub struct Switch<'a> {
    /// A chip of each box that it stands for. It has none if it only joins the others.
    pub boxes: Vec<Node<'a>>,
    pub below: Below<'a>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Below<'a> {
    Servers(Vec<&'a str>),
    /// Positions in [`Tree::switches`].
    Switches(BTreeSet<usize>),
}

impl<'a> Tree<'a> {
    pub fn new(report: &Report<'a>, boxes: &Groups<'a>) -> Self {
        let mut tree = Self { switches: Vec::new(), nameless: 0 };
        let servers = tree.servers(report, boxes);
        let leaders = join_rails(servers.values(), boxes.len());
        let mut members = vec![Vec::new(); boxes.len()];
        for (chips, &leader) in boxes.iter().zip(&leaders) {
            members[leader].push(chips);
        }
        let mut homes = homes(&servers, &leaders);

        // From the bottom up. Where there are no ranks, as in a torus, no switch is above another.
        let ranks = report.fabric.ranks();
        let chips = |leader: usize| members[leader].iter().flat_map(|chips| chips.nodes());
        let rank: Vec<_> = (0..boxes.len()).map(|leader| chips(leader).filter_map(|&it| ranks.of(it)).min()).collect();
        let mut order: Vec<_> = (0..boxes.len()).filter(|&leader| !members[leader].is_empty()).collect();
        order.sort_by_key(|&leader| Reverse(rank[leader]));
        let mut positions = vec![None; boxes.len()];
        let mut known = HashMap::new();
        for leader in order {
            let own: Vec<_> = members[leader].iter().map(|chips| chips.nodes()[0]).collect();
            let neighbours = chips(leader).flat_map(|chip| chip.cables()).filter_map(|(_, far)| boxes.of(far.node()));
            let lower = neighbours.map(|chips| leaders[chips.index()]).filter(|&other| rank[other] > rank[leader]);
            let mut below: BTreeSet<_> = lower.filter_map(|other| positions[other]).collect();
            below.extend(homes.remove(&leader).map(|servers| tree.add(own.clone(), Below::Servers(servers))));
            positions[leader] = below.first().copied();
            if below.len() > 1 {
                // Switches over the same switches are one to Slurm, whose scheduling slows with each.
                let position =
                    *known.entry(below.clone()).or_insert_with(|| tree.add(Vec::new(), Below::Switches(below)));
                tree.switches[position].boxes.extend(own);
                positions[leader] = Some(position);
            }
        }
        tree.add_top();
        tree
    }

    /// By name, the box that each of a server's cables leads to.
    fn servers(&mut self, report: &Report<'a>, boxes: &Groups<'a>) -> BTreeMap<&'a str, Vec<usize>> {
        let mut servers = BTreeMap::<_, Vec<_>>::new();
        for server in report.fabric.servers().iter() {
            let mapped = || server.nodes().iter().find_map(|&node| report.names.get(node)?.split_whitespace().next());
            let Some(name) = server.name().or_else(mapped).filter(|name| name.chars().all(ranges::is_plain)) else {
                self.nameless += server.nodes().len();
                continue;
            };
            let far_ends = server.nodes().iter().flat_map(|node| node.cables());
            for chips in far_ends.filter_map(|(_, far)| boxes.of(far.node())) {
                servers.entry(name).or_default().push(chips.index());
            }
        }
        servers
    }

    fn add(&mut self, boxes: Vec<Node<'a>>, below: Below<'a>) -> usize {
        self.switches.push(Switch { boxes, below });
        self.switches.len() - 1
    }

    /// Slurm starts a job only on servers that are under one switch, so one must be over all.
    fn add_top(&mut self) {
        let mut tops: BTreeSet<_> = (0..self.switches.len()).collect();
        for switch in &self.switches {
            if let Below::Switches(below) = &switch.below {
                below.iter().for_each(|position| _ = tops.remove(position));
            }
        }
        let leaves = self.switches.iter().filter(|switch| matches!(switch.below, Below::Servers(_))).count();
        if tops.len() > 1 && !tops.iter().any(|&top| self.leaves_under(top) == leaves) {
            self.add(Vec::new(), Below::Switches(tops));
        }
    }

    fn leaves_under(&self, top: usize) -> usize {
        let (mut seen, mut pending, mut leaves) = (BTreeSet::new(), vec![top], 0);
        while let Some(position) = pending.pop() {
            match &self.switches[position].below {
                Below::Servers(_) => leaves += 1,
                Below::Switches(below) => pending.extend(below.iter().filter(|&&position| seen.insert(position))),
            }
        }
        leaves
    }
}

/// For each box, the one that stands for all that serve the same servers.
///
/// Two do if most of the servers of each are on the other too. So one miscabled server joins no two racks.
fn join_rails<'a>(servers: impl Iterator<Item = &'a Vec<usize>>, box_count: usize) -> Vec<usize> {
    let mut served = vec![0_usize; box_count];
    let mut shared = HashMap::<_, usize>::new();
    for cables in servers {
        let mut leaves = cables.clone();
        leaves.sort_unstable();
        leaves.dedup();
        for (position, &leaf) in leaves.iter().enumerate().filter(|_| leaves.len() <= MOST_RAILS) {
            served[leaf] += 1;
            leaves[..position].iter().for_each(|&other| *shared.entry((other, leaf)).or_default() += 1);
        }
    }
    let mut leaders: Vec<_> = (0..box_count).collect();
    for ((lower, higher), count) in shared {
        if 2 * count > served[lower].max(served[higher]) {
            leaders[higher] = leaders[higher].min(lower);
        }
    }
    for position in 0..box_count {
        leaders[position] = leaders[leaders[position]];
    }
    leaders
}

/// By leader, the servers that have most of their cables there. A tie goes to the leader with more servers.
fn homes<'a>(servers: &BTreeMap<&'a str, Vec<usize>>, leaders: &[usize]) -> HashMap<usize, Vec<&'a str>> {
    let mut cable_counts = vec![0_usize; leaders.len()];
    servers.values().flatten().for_each(|&leaf| cable_counts[leaders[leaf]] += 1);
    let mut homes = HashMap::<_, Vec<_>>::new();
    for (&name, cables) in servers {
        let mut candidates: Vec<_> = cables.iter().map(|&leaf| leaders[leaf]).collect();
        candidates.sort_unstable();
        let most = candidates.chunk_by(|a, b| a == b).max_by_key(|run| (run.len(), cable_counts[run[0]]));
        homes.entry(most.expect("a server has a cable")[0]).or_default().push(name);
    }
    homes
}
