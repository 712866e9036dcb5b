//! The cache format: round trips, damage, and files from earlier releases.

mod damage;
mod inconsistent;
mod released;
mod round_trip;

use ibnetdisc::{CacheFault, Fabric};

fn bytes_of(fabric: &Fabric) -> Vec<u8> {
    let mut bytes = Vec::new();
    fabric.write_to(&mut bytes).unwrap();
    bytes
}

fn load(bytes: &[u8]) -> Result<Fabric, CacheFault> {
    Fabric::read_from(bytes)
}

/// One of our files without its trailer, which is what stock reads of it.
fn stock_part(bytes: &[u8]) -> &[u8] {
    let trailer_len = u64::from_le_bytes(bytes[bytes.len() - 20..][..8].try_into().unwrap());
    &bytes[..bytes.len() - trailer_len as usize]
}

/// Puts a right CRC on a file of ours that was changed on purpose.
fn reseal(bytes: &mut [u8]) {
    let (sealed, seal) = bytes.split_at_mut(bytes.len() - 12);
    seal[..4].copy_from_slice(&crc32fast::hash(sealed).to_le_bytes());
}

/// All that a load must bring back, as text.
fn describe(fabric: &Fabric) -> Vec<String> {
    let mut lines = vec![format!(
        "{:?} {} {} {:?}",
        fabric.start(),
        fabric.start_port(),
        fabric.longest_route(),
        fabric.completeness()
    )];
    for node in fabric.nodes() {
        lines.push(format!("{node:?} {} {:?} {:?}", node.port_count(), node.info(), node.switch_info()));
        lines.extend(node.ports().map(|port| {
            format!(
                "{port:?} {:x} {:?} {:?} {:?} {:?}",
                port.guid(),
                port.lids(),
                port.peer(),
                port.info(),
                port.extended_info()
            )
        }));
    }
    lines.extend(fabric.problems().iter().map(|problem| format!("{problem:?}")));
    lines
}
