//! Fabrics in text, and the plans and Slurm topologies that `ibnd scan` writes.

mod arguments;
mod broken;
mod exports;
mod slurm;
mod stock;
mod untidy;

use std::fmt::Write;

use ibnetdisc::Fabric;
use ibnetdisc::format::read_fabric;

/// A leaf with two adapters and a spine, in each format.
const TOPOLOGY: &str = include_str!("../../../fuzz/inputs/text/topology");
const PORT_LIST: &str = include_str!("../../../fuzz/inputs/text/port-list");
const LINK_REPORT: &str = include_str!("../../../fuzz/inputs/text/link-report");
const LINK_LINES: &str = include_str!("../../../fuzz/inputs/text/link-report-lines");
const LINK_LIST: &str = include_str!("../../../fuzz/inputs/text/link-list");
const SAMPLES: [&str; 5] = [TOPOLOGY, PORT_LIST, LINK_REPORT, LINK_LINES, LINK_LIST];

const LEAF: u64 = 0x0002_C902_0000_0030;

#[track_caller]
fn read(text: &str) -> Fabric {
    read_fabric(text.as_bytes()).unwrap_or_else(|fault| panic!("{fault}\n{text}"))
}

/// Everything that is known of a fabric, in an order of its own.
fn facts(fabric: &Fabric) -> String {
    let mut nodes: Vec<_> = fabric.nodes().collect();
    nodes.sort_by_key(|node| node.guid());
    let mut text = format!("{:?} {:?}\n", fabric.completeness(), fabric.known_start());
    for node in nodes {
        let ids = (node.system_guid(), node.vendor_id(), node.device_id(), node.known_port_count());
        writeln!(text, "{node:?} {ids:x?}").unwrap();
        for port in node.ports() {
            let address = (port.known_guid(), port.known_lid(), port.known_lmc());
            let link = (port.state(), port.physical_state(), port.width(), port.speed());
            writeln!(text, "  {} {address:x?} {link:?} {:?}", port.number(), port.peer()).unwrap();
        }
    }
    text
}
