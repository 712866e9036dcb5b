//! Topologies of many shapes. In each, node 0 is a host.

use ibnetdisc::{NodeKind, Speed};

use crate::{Topology, clusters};

/// Adds `hosts` hosts, and then as many switches as it takes to give each `per_switch` of them.
fn leaves(topology: &mut Topology, hosts: usize, per_switch: usize, radix: u8, name: &str) -> Vec<usize> {
    for host in 0..hosts {
        topology.add_host(format!("node{host:05} mlx5_0"));
    }
    let switches = switches(topology, hosts.div_ceil(per_switch), radix, name);
    for host in 0..hosts {
        topology.cable(switches[host / per_switch], host);
    }
    switches
}

fn switches(topology: &mut Topology, count: usize, radix: u8, name: &str) -> Vec<usize> {
    (0..count).map(|number| topology.add_switch(radix, format!("{name}{number}"))).collect()
}

/// Cables each of `lower` to each of `upper`, `parallel` times.
fn join(topology: &mut Topology, lower: &[usize], upper: &[usize], parallel: usize) {
    for &below in lower {
        for &above in upper.iter().flat_map(|above| std::iter::repeat_n(above, parallel)) {
            topology.cable(below, above);
        }
    }
}

/// A full-bandwidth fat tree of switches with `radix` ports: two levels if they suffice, else three.
///
/// The hosts come first, then the leaves, then each level above.
pub fn fat_tree(hosts: usize, radix: u8) -> Topology {
    let mut topology = Topology::default();
    let half = usize::from(radix / 2);
    // Puts as few switches above `lower` as can take half its ports evenly.
    let crown = |topology: &mut Topology, lower: &[usize], name: &str| {
        let parallel = (1..=half).rfind(|parallel| half % parallel == 0 && lower.len() * parallel <= radix.into());
        let parallel = parallel.expect("too many hosts for this radix");
        let upper = switches(topology, half / parallel, radix, name);
        join(topology, lower, &upper, parallel);
    };
    let leaves = leaves(&mut topology, hosts, half, radix, "leaf");
    if leaves.len() <= radix.into() {
        crown(&mut topology, &leaves, "spine");
        return topology;
    }
    let mut pods = Vec::new();
    for (pod, leaves) in leaves.chunks(half).enumerate() {
        pods.push(switches(&mut topology, half, radix, &format!("spine{pod}-")));
        join(&mut topology, leaves, &pods[pod], 1);
    }
    for plane in 0..half {
        crown(&mut topology, &pods.iter().map(|pod| pod[plane]).collect::<Vec<_>>(), &format!("core{plane}-"));
    }
    topology
}

/// Groups of fully meshed switches, with one cable between each two groups.
pub fn dragonfly(groups: usize, group_size: usize, hosts_per_switch: usize) -> Topology {
    let mut topology = Topology::default();
    let radix = hosts_per_switch + group_size - 1 + groups.div_ceil(group_size);
    let hosts = groups * group_size * hosts_per_switch;
    let all = leaves(&mut topology, hosts, hosts_per_switch, radix.try_into().expect("at most 255 ports"), "router");
    for (group, members) in all.chunks(group_size).enumerate() {
        for member in 1..group_size {
            join(&mut topology, &members[member..=member], &members[..member], 1);
        }
        for other in 0..group {
            topology.cable(members[other % group_size], all[other * group_size + group % group_size]);
        }
    }
    topology
}

/// A three-dimensional torus with `side` switches along each edge.
pub fn torus(side: usize, hosts_per_switch: u8) -> Topology {
    let mut topology = Topology::default();
    let per_switch = usize::from(hosts_per_switch);
    let all = leaves(&mut topology, side.pow(3) * per_switch, per_switch, hosts_per_switch + 6, "cell");
    for (position, &switch) in all.iter().enumerate() {
        for stride in [1, side, side * side] {
            let coordinate = position / stride % side;
            topology.cable(switch, all[position - coordinate * stride + (coordinate + 1) % side * stride]);
        }
    }
    topology
}

/// `count` chains of `length` switches, whose first switches hang from one more.
pub fn chains(count: u8, length: usize, hosts_per_switch: u8) -> Topology {
    let mut topology = Topology::default();
    let per_switch = usize::from(hosts_per_switch);
    let all = leaves(&mut topology, usize::from(count) * length * per_switch, per_switch, hosts_per_switch + 2, "link");
    let root = topology.add_switch(count, "root");
    for chain in all.chunks(length) {
        topology.cable(root, chain[0]);
        for pair in chain.windows(2) {
            topology.cable(pair[0], pair[1]);
        }
    }
    topology
}

/// A plain tree in which each switch has `fan_out` below it, each by a trunk of `parallel` cables.
pub fn trunks(switches: usize, fan_out: u8, parallel: u8, hosts_per_switch: u8) -> Topology {
    let mut topology = Topology::default();
    let per_switch = usize::from(hosts_per_switch);
    let all =
        leaves(&mut topology, switches * per_switch, per_switch, hosts_per_switch + (fan_out + 1) * parallel, "trunk");
    for child in 1..switches {
        join(&mut topology, &[all[child]], &[all[(child - 1) / usize::from(fan_out)]], parallel.into());
    }
    topology
}

/// A connected tangle of `switches` switches, with parallel cables, loops, routers, dual-port hosts and mixed speeds.
pub fn random(seed: u64, switches: usize) -> Topology {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut topology = Topology::default();
    let home = topology.add(NodeKind::Adapter, random.u8(1..=2), "home");
    let all: Vec<_> =
        (0..switches).map(|number| topology.add_switch(random.u8(4..=12), format!("switch{number}"))).collect();
    let mut attach = |topology: &mut Topology, node: usize, among: &[usize], speed: Speed| {
        let free =
            |switch: usize| usize::from(topology.nodes[switch].port_count()) - topology.nodes[switch].cables().count();
        let open: Vec<_> = among.iter().filter(|&&switch| free(switch) > usize::from(switch == node)).collect();
        if let Some(&&switch) = random.choice(&open).filter(|_| free(node) > 0) {
            let (end, _) = topology.cable(node, switch);
            topology.set_speed(end, speed);
        }
    };
    let mut choices = fastrand::Rng::with_seed(!seed);
    let speeds = [Speed::Hdr, Speed::Edr, Speed::Qdr, Speed::Fdr10, Speed::Hdr];
    attach(&mut topology, home, &all[..1], Speed::Hdr);
    for (position, &switch) in all.iter().enumerate().skip(1) {
        attach(&mut topology, switch, &all[..position], speeds[choices.usize(..5)]);
    }
    for round in 0..switches * 3 {
        let has_room = all.iter().any(|&switch| topology.free_port(switch).is_some());
        let node = match choices.u8(..8) {
            0..=2 if has_room => topology.add(NodeKind::Adapter, choices.u8(1..=2), format!("host{round}")),
            3 if has_room => topology.add(NodeKind::Router, 2, format!("router{round}")),
            _ => choices.usize(..topology.nodes.len()),
        };
        attach(&mut topology, node, &all, speeds[choices.usize(..5)]);
    }
    topology.with_random_guids(seed)
}

/// Reads a shape such as `fat-tree:4000:40`: a function's name and arguments, and then perhaps
/// `,lmc=2`, `,sharp` and `,random-guids`.
pub fn parse(text: &str) -> Result<Topology, String> {
    let mut parts = text.split(',');
    let mut fields = parts.next().unwrap_or_default().split(':');
    let name = fields.next().unwrap_or_default();
    let numbers =
        fields.map(str::parse).collect::<Result<Vec<usize>, _>>().map_err(|error| format!("{text}: {error}"))?;
    let byte = |number: usize| u8::try_from(number).map_err(|error| format!("{text}: {error}"));
    let mut topology = match (name, numbers.as_slice()) {
        ("fat-tree", &[hosts, radix]) => fat_tree(hosts, byte(radix)?),
        ("dragonfly", &[groups, size, hosts]) => dragonfly(groups, size, hosts),
        ("torus", &[side, hosts]) => torus(side, byte(hosts)?),
        ("chains", &[count, length, hosts]) => chains(byte(count)?, length, byte(hosts)?),
        ("trunks", &[switches, fan_out, parallel, hosts]) => {
            trunks(switches, byte(fan_out)?, byte(parallel)?, byte(hosts)?)
        }
        ("directors", &[count, leaves, cables, hosts]) => clusters::directors(count, leaves, cables, hosts),
        ("rails", &[units, servers, rails, spines, parallel]) => {
            clusters::rails(units, servers, rails, spines, parallel)
        }
        ("random", &[seed, switches]) => random(seed as u64, switches),
        _ => return Err(format!("{text}: no such shape")),
    };
    for option in parts {
        topology = match option.strip_prefix("lmc=").map(str::parse) {
            Some(Ok(lmc)) => topology.with_lmc(lmc),
            None if option == "random-guids" => topology.with_random_guids(1),
            None if option == "sharp" => topology.with_aggregation_nodes(),
            _ => return Err(format!("{text}: no such option as {option}")),
        };
    }
    Ok(topology)
}
