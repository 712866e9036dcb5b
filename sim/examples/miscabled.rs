//! Saves the fabric in the manual's picture: a fat tree with one cable on the wrong switch.

use ibnetdisc::IfExists;
use ibnetdisc_sim::shapes;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: miscabled CACHE")?;
    let mut topology = shapes::fat_tree(96, 24);
    let named = |name: &str| topology.nodes.iter().position(|node| node.description == name.as_bytes());
    let (leaf, spine) = named("leaf2").zip(named("spine3")).ok_or("the shape has changed")?;
    let up_link = topology.nodes[leaf].cables().find(|(_, far)| topology.nodes[far.0].is_switch());
    let (port, _) = up_link.ok_or("the shape has changed")?;
    let spare = topology.nodes[spine].ports[0].clone();
    topology.nodes[spine].ports.push(spare);
    topology.pull((leaf, port));
    topology.cable(leaf, spine);
    Ok(topology.scan().save(path, IfExists::Replace)?)
}
