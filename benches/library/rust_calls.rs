//! What `calls.c` times, through the Rust API. The benchmark runs itself as a child for this.

use std::hint::black_box;
use std::time::Instant;

use ibnetdisc::{Fabric, IfExists, ScanOptions};

const SAMPLES: usize = 2048;
const LOOKUPS: usize = 40_000;
const WALKS: usize = 5;

fn measure<T>(name: &str, repeats: usize, mut call: impl FnMut(usize) -> T) -> T {
    let started = Instant::now();
    for repeat in 1..repeats {
        black_box(call(repeat));
    }
    let last = black_box(call(0));
    println!("{name} {:e}", started.elapsed().as_secs_f64() / repeats as f64);
    last
}

pub fn run(arguments: &[String]) {
    let [_, input, output] = arguments else {
        measure("scan", 1, |_| Fabric::scan(&ScanOptions::default()).unwrap());
        return;
    };
    let fabric = measure("load", 1, |_| Fabric::load(input).unwrap());
    measure("iterate-nodes", WALKS, |_| black_box(&fabric).nodes().filter(|node| node.port_count() > 0).count());
    measure("iterate-ports", WALKS, |_| {
        black_box(&fabric).ports().map(|port| usize::from(port.number())).sum::<usize>()
    });

    let nodes: Vec<_> = fabric.nodes().collect();
    let ports = (0..SAMPLES).map(|sample| nodes[sample * 7919 % nodes.len()].ports().next().unwrap());
    let samples: Vec<_> = ports.map(|port| (port.node().guid(), port.guid(), port.lid())).collect();
    measure("find-node-guid", LOOKUPS, |i| fabric.node_by_guid(samples[i % SAMPLES].0));
    measure("find-port-guid", LOOKUPS, |i| fabric.port_by_guid(samples[i % SAMPLES].1));
    measure("find-lid", LOOKUPS, |i| fabric.port_by_lid(samples[i % SAMPLES].2));
    measure("save", 1, |_| fabric.save(output, IfExists::Replace).unwrap());
    let mut fabric = Some(fabric);
    measure("destroy", 1, |_| drop(fabric.take()));
}
