//! Writes a shape as an ibsim topology (`*.net`) or as a cache file: `mkfabric fat-tree:4000:40 FILE`.

use std::error::Error;

use ibnetdisc::IfExists;
use ibnetdisc_sim::shapes;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [shape, file] = arguments.as_slice() else {
        return Err("usage: mkfabric SHAPE FILE".into());
    };
    let topology = shapes::parse(shape)?;
    if file.ends_with(".net") {
        std::fs::write(file, topology.to_ibsim())?;
    } else {
        topology.scan().save(file, IfExists::Replace)?;
    }
    Ok(())
}
