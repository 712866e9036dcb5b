//! Forwarding tables, as a subnet manager would fill them, and as the tools print them.

use std::collections::VecDeque;
use std::io::{self, Write};

use crate::{End, Topology};

const NO_ROUTE: u8 = 255;

/// What becomes of a packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// It reaches the port that has its LID.
    Delivered,
    /// A switch has no route for it, or sends it to a port with no cable.
    Dropped,
    /// It comes back to a switch.
    Looped,
    /// It reaches another adapter or router.
    Misdelivered,
}

impl Topology {
    /// Fills each switch's table: every LID takes the least loaded port that is on a shortest path.
    pub fn routed(mut self) -> Self {
        let switches: Vec<_> = (0..self.nodes.len()).filter(|&node| self.nodes[node].is_switch()).collect();
        let trunks_of = |&switch: &usize| {
            self.nodes[switch]
                .cables()
                .filter_map(|(port, far)| Some((port, switches.binary_search(&far.0).ok()?)))
                .collect()
        };
        let trunks: Vec<Vec<(u8, usize)>> = switches.iter().map(trunks_of).collect();
        let owned: Vec<_> = switches.iter().map(|&switch| self.lids_at(switch)).collect();
        let len = owned.iter().flatten().map(|&(lid, _)| lid + 1).max().unwrap_or(0);
        let mut tables = vec![vec![NO_ROUTE; len]; switches.len()];
        let mut host_lids_sent: Vec<_> = trunks.iter().map(|trunks| vec![0_u32; trunks.len()]).collect();
        let mut nearer = Vec::new();
        // Several targets at once, so that each table is written a cache line at a time.
        for first in (0..switches.len()).step_by(64) {
            let targets = first..switches.len().min(first + 64);
            let neighbours = |switch: usize| trunks[switch].iter().map(|&(_, far)| far);
            let distances: Vec<_> =
                targets.clone().map(|target| distances(switches.len(), target, neighbours)).collect();
            for (switch, (table, sent)) in tables.iter_mut().zip(&mut host_lids_sent).enumerate() {
                for (target, distances) in targets.clone().zip(&distances) {
                    nearer.clear();
                    nearer.extend((0..sent.len()).filter(|&it| distances[trunks[switch][it].1] < distances[switch]));
                    for &(lid, last_exit) in &owned[target] {
                        if switch == target {
                            table[lid] = last_exit;
                        } else if let Some(trunk) = nearer.iter().copied().min_by_key(|&trunk| sent[trunk]) {
                            sent[trunk] += u32::from(last_exit != 0);
                            table[lid] = trunks[switch][trunk].0;
                        }
                    }
                }
            }
        }
        switches.into_iter().zip(tables).for_each(|(switch, table)| self.nodes[switch].table = table);
        self
    }

    /// The LIDs of `switch` and of the end nodes on it, each with the port that leads to it.
    fn lids_at(&self, switch: usize) -> Vec<(usize, u8)> {
        let end_nodes = self.nodes[switch].cables().filter(|(_, far)| !self.nodes[far.0].is_switch());
        let owners = end_nodes.chain([(0, (switch, 0))]);
        owners.flat_map(|(exit, end)| self.lids_of(end).map(move |lid| (lid, exit))).collect()
    }

    /// The LIDs of a port.
    pub fn lids_of(&self, (node, port): End) -> std::ops::Range<usize> {
        let base = usize::from(self.nodes[node].ports[usize::from(port)].lid);
        if base == 0 { 0..0 } else { base..base + (1 << self.nodes[node].lmc) }
    }

    /// Each switch's hops from `start`. Other nodes are infinitely far.
    pub fn distances_from(&self, start: usize) -> Vec<u32> {
        distances(self.nodes.len(), start, |switch| {
            self.nodes[switch].cables().map(|(_, far)| far.0).filter(|&far| self.nodes[far].is_switch())
        })
    }

    /// Forwards a packet for `lid` from the port `source`. Gives its fate, and each switch with the entry that it used.
    pub fn forward(&self, source: End, lid: usize) -> (Fate, Vec<End>) {
        let (mut exits, mut leaving) = (Vec::<End>::new(), source);
        let fate = loop {
            match self.peer(leaving) {
                None => break Fate::Dropped,
                Some((node, _)) if exits.iter().any(|exit| exit.0 == node) => break Fate::Looped,
                Some((node, _)) if self.nodes[node].is_switch() => {
                    leaving = (node, self.nodes[node].table.get(lid).copied().unwrap_or(NO_ROUTE));
                    exits.push(leaving);
                }
                Some(end) if self.lids_of(end).contains(&lid) => break Fate::Delivered,
                Some(_) => break Fate::Misdelivered,
            }
        };
        (fate, exits)
    }

    /// Writes the tables in the format of `opensm.fdbs`, with no true hop counts.
    pub fn write_fdbs(&self, out: &mut impl Write) -> io::Result<()> {
        let lids: Vec<_> = (0..=u16::MAX).map(|lid| format!("0x{lid:04X} : ")).collect();
        let mut ports: Vec<_> = (0..NO_ROUTE).map(|port| format!("{port:03}  : 00   : yes\n")).collect();
        ports.push("UNREACHABLE\n".into());
        for switch in self.nodes.iter().filter(|node| node.is_switch() && !node.table.is_empty()) {
            let mut text = format!("dump_ucast_routes: Switch {:#018x}\nLID    : Port : Hops : Optimal\n", switch.guid);
            for (lid, &port) in lids.iter().zip(&switch.table).skip(1) {
                text.push_str(lid);
                text.push_str(&ports[usize::from(port)]);
            }
            out.write_all(text.as_bytes())?;
        }
        Ok(())
    }
}

fn distances<I: Iterator<Item = usize>>(len: usize, start: usize, neighbours: impl Fn(usize) -> I) -> Vec<u32> {
    let mut distances = vec![u32::MAX; len];
    distances[start] = 0;
    let mut frontier = VecDeque::from([start]);
    while let Some(near) = frontier.pop_front() {
        for far in neighbours(near) {
            if distances[far] == u32::MAX {
                distances[far] = distances[near] + 1;
                frontier.push_back(far);
            }
        }
    }
    distances
}
