//! Forwarding tables, as a subnet manager would fill them.

use std::collections::VecDeque;

use crate::Topology;

const NO_ROUTE: u8 = 255;

impl Topology {
    /// Fills each switch's table: every LID takes the least loaded port that is on a shortest path.
    pub fn routed(mut self) -> Self {
        let switches: Vec<_> = (0..self.nodes.len()).filter(|&node| self.nodes[node].is_switch()).collect();
        let mut host_lids_sent = vec![[0_u32; 256]; switches.len()];
        for &target in &switches {
            let distances = self.distances_from(target);
            let owned = self.lids_at(target);
            for (&switch, sent) in switches.iter().zip(&mut host_lids_sent) {
                let nearer = self.nodes[switch].cables().filter(|(_, far)| distances[far.0] < distances[switch]);
                let exits: Vec<_> = nearer.map(|(port, _)| port).collect();
                let table = &mut self.nodes[switch].table;
                for &(lid, last_exit) in &owned {
                    let least_loaded = exits.iter().copied().min_by_key(|&port| sent[usize::from(port)]);
                    let exit = if switch == target { last_exit } else { least_loaded.unwrap_or(NO_ROUTE) };
                    sent[usize::from(exit)] += u32::from(last_exit != 0);
                    table.resize(table.len().max(lid + 1), NO_ROUTE);
                    table[lid] = exit;
                }
            }
        }
        self
    }

    /// The LIDs of `switch` and of the end nodes on it, each with the port that leads to it.
    fn lids_at(&self, switch: usize) -> Vec<(usize, u8)> {
        let end_nodes = self.nodes[switch].cables().filter(|(_, far)| !self.nodes[far.0].is_switch());
        let owners = end_nodes.chain([(0, (switch, 0))]).flat_map(|(exit, (node, port))| {
            let base = usize::from(self.nodes[node].ports[usize::from(port)].lid);
            (base..base + (1 << self.nodes[node].lmc)).filter(move |_| base != 0).map(move |lid| (lid, exit))
        });
        owners.collect()
    }

    /// Each switch's hops from `start`. Other nodes are infinitely far.
    pub fn distances_from(&self, start: usize) -> Vec<u32> {
        let mut distances = vec![u32::MAX; self.nodes.len()];
        distances[start] = 0;
        let mut frontier = VecDeque::from([start]);
        while let Some(switch) = frontier.pop_front() {
            for (_, (far, _)) in self.nodes[switch].cables() {
                if self.nodes[far].is_switch() && distances[far] == u32::MAX {
                    distances[far] = distances[switch] + 1;
                    frontier.push_back(far);
                }
            }
        }
        distances
    }
}
