//! Fabrics as sites build and name them. In each, node 0 is a host.

pub use crate::topology::LinkState;
use crate::{SimPort, Topology};

/// The cables that a line chip takes on its front, and the spine chips of a director.
const LINE_PORTS: usize = 20;

fn managed_switch(topology: &mut Topology, ports: usize, name: &str) -> usize {
    topology.add_switch(port_count(ports), format!("MF0;{name}:MQM8700/U1"))
}

fn port_count(ports: usize) -> u8 {
    ports.try_into().expect("at most 255 ports")
}

/// Leaves under directors. A leaf's `cables_to_each` cables to one director go to as many line chips.
///
/// The hosts come first, then the leaves, then each director's line chips and spine chips.
pub fn directors(directors: usize, leaves: usize, cables_to_each: usize, hosts_per_leaf: usize) -> Topology {
    let mut topology = Topology::default();
    let hosts = leaves * hosts_per_leaf;
    for host in 0..hosts {
        topology.add_host(format!("node{host:05} mlx5_0"));
    }
    for leaf in 0..leaves {
        let ports = hosts_per_leaf + directors * cables_to_each;
        let switch = managed_switch(&mut topology, ports, &format!("leaf{leaf:03}"));
        for host in 0..hosts_per_leaf {
            topology.cable(switch, leaf * hosts_per_leaf + host);
        }
    }
    // Even a small director has two sets of line chips, so that some paths cross its spines.
    let width = leaves.div_ceil(2).min(LINE_PORTS);
    let line_count = leaves.div_ceil(width) * cables_to_each;
    for director in 0..directors {
        let mut chip = |ports, board: String| {
            topology.add_switch(port_count(ports), format!("MF0;director{director}:MCS8500/{board}"))
        };
        let lines: Vec<_> =
            (0..line_count).map(|line| chip(2 * width, format!("L{:02}/U{}", line / 2 + 1, line % 2 + 1))).collect();
        let spines: Vec<_> = (0..width).map(|spine| chip(line_count, format!("S{:02}/U1", spine + 1))).collect();
        for (position, &line) in lines.iter().enumerate() {
            for (number, &spine) in spines.iter().enumerate() {
                topology.plug((line, port_count(width + number + 1)), (spine, port_count(position + 1)));
            }
        }
        for leaf in 0..leaves {
            for &line in &lines[leaf / width * cables_to_each..][..cables_to_each] {
                topology.cable(hosts + leaf, line);
            }
        }
        let system_guid = topology.nodes[spines[0]].guid;
        lines.iter().chain(&spines).for_each(|&chip| topology.nodes[chip].system_guid = system_guid);
    }
    topology
}

/// A GPU cluster: each unit has a leaf for each rail, and each of its servers an adapter on each of those.
///
/// The adapters come first, server by server, then the leaves, then the spines.
pub fn rails(units: usize, servers_per_unit: usize, rails: usize, spines: usize, parallel: usize) -> Topology {
    let mut topology = Topology::default();
    let adapters = units * servers_per_unit * rails;
    for adapter in 0..adapters {
        topology.add_host(format!("gpu{:04} mlx5_{}", adapter / rails, adapter % rails));
    }
    for leaf in 0..units * rails {
        let (unit, rail) = (leaf / rails, leaf % rails);
        let name = format!("leaf{unit:02}-{rail}");
        let switch = managed_switch(&mut topology, servers_per_unit + spines * parallel, &name);
        for server in 0..servers_per_unit {
            topology.cable(switch, (unit * servers_per_unit + server) * rails + rail);
        }
    }
    for spine in 0..spines {
        let switch = managed_switch(&mut topology, units * rails * parallel, &format!("spine{spine:02}"));
        for cable in 0..units * rails * parallel {
            topology.cable(adapters + cable / parallel, switch);
        }
    }
    topology
}

impl Topology {
    /// Gives each switch `count` more ports, with no cables.
    pub fn with_spare_ports(mut self, count: usize) -> Self {
        for switch in self.nodes.iter_mut().filter(|node| node.is_switch()) {
            switch.ports.extend(std::iter::repeat_n(SimPort::default(), count));
        }
        self
    }

    /// Gives each switch one more port, which leads to its SHARP aggregation node.
    pub fn with_aggregation_nodes(self) -> Self {
        let mut topology = self.with_spare_ports(1);
        for switch in 0..topology.nodes.len() {
            if topology.nodes[switch].is_switch() {
                let node = topology.add_host("Mellanox Technologies Aggregation Node");
                topology.nodes[node].device = 0xCF09;
                topology.plug((switch, topology.nodes[switch].port_count()), (node, 1));
            }
        }
        topology
    }

    /// The first node with this description, or the switch with this name of its own.
    pub fn named(&self, name: &str) -> usize {
        let own = format!("MF0;{name}:");
        let is_it = |text: &[u8]| text == name.as_bytes() || text.starts_with(own.as_bytes());
        self.nodes.iter().position(|node| is_it(&node.description)).unwrap_or_else(|| panic!("no node is {name}"))
    }
}
