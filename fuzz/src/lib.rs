//! The fuzz targets. Each takes any bytes, and panics if the library breaks a promise.
//!
//! `fuzz/inputs/TARGET/` holds seeds and past finds, and a test runs them all.

#![forbid(unsafe_code)]

mod checks;

use std::io::{self, BufReader};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ibnetdisc::format::{FileKind, read_fabric};
use ibnetdisc::{Description, DiagConfig, Fabric, NameMap, Packet, Received, Route, ScanOptions, Transport};
use ibnetdisc_sim::{Topology, Wire, shapes};

/// A target's name and its body.
pub type Target = (&'static str, fn(&[u8]));

/// Every target.
pub const TARGETS: [Target; 7] = [
    ("cache", cache),
    ("smp", smp),
    ("description", description),
    ("text", text),
    ("settings", settings),
    ("tables", checks::tables),
    ("plan", checks::plan),
];

/// Loads a file, with its CRC put right so that what lies behind that check is reached.
fn cache(input: &[u8]) {
    let mut bytes = input.to_vec();
    if let Some(sealed) = bytes.len().checked_sub(12).filter(|_| bytes.ends_with(b"ibndlast")) {
        let crc = crc32fast::hash(&bytes[..sealed]);
        bytes[sealed..sealed + 4].copy_from_slice(&crc.to_le_bytes());
    }
    if let Ok(fabric) = Fabric::read_from(bytes.as_slice()) {
        assert_sound(&fabric);
    }
}

/// Reads a fabric in any format. Where the reader's buffer ends must not matter.
fn text(input: &[u8]) {
    let summary = |fabric: Fabric| (fabric.nodes().len(), fabric.cables().count(), fabric.problems().to_vec());
    let in_pieces = read_fabric(BufReader::with_capacity(37, input));
    let whole = read_fabric(input).inspect(|fabric| {
        assert!(FileKind::of(input).is_some());
        assert_sound(fabric);
    });
    let [whole, in_pieces] = [whole, in_pieces].map(|outcome| outcome.map(summary).map_err(|fault| fault.to_string()));
    assert_eq!(whole, in_pieces);
}

/// Reads the small files that go with a fabric.
fn settings(input: &[u8]) {
    let _ = std::hint::black_box((FileKind::of(input), ibnetdisc::read_roots(input)));
    assert_eq!(NameMap::read(input).is_ok(), DiagConfig::read(input).is_ok(), "neither refuses a line of text");
}

/// A wire on which the input's bytes, three to an edit, say how many answers to pass and which byte of the next to change.
struct Tampered<'a> {
    wire: Wire,
    edits: &'a [u8],
    passed: u8,
}

impl Transport for Tampered<'_> {
    fn local_lid(&self) -> u16 {
        self.wire.local_lid()
    }

    fn now(&self) -> Duration {
        self.wire.now()
    }

    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()> {
        self.wire.send(lid, packet, timeout)
    }

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        let mut received = self.wire.receive(packet, wait)?;
        if received == Received::Nothing {
            return Ok(received);
        }
        while let [gap, offset, value, ref rest @ ..] = *self.edits {
            if self.passed < gap % 32 {
                self.passed += 1;
                break;
            }
            (self.edits, self.passed) = (rest, 0);
            match offset {
                // Nothing reads the paths at the end of a packet, so those offsets stand for other faults.
                ..128 => packet[usize::from(offset)] = value,
                128..160 => received = Received::Answer(value.into()),
                160..192 => received = Received::TimedOut,
                192..224 => self.wire.faults.loss = f64::from(value) / 255.0,
                224.. => received = Received::Nothing,
            }
        }
        Ok(received)
    }
}

/// Scans a small fabric whose answers are tampered with. The first byte chooses the start and a limit on hops.
fn smp(input: &[u8]) {
    static TOPOLOGY: LazyLock<Arc<Topology>> = LazyLock::new(|| shapes::random(7, 4).into());
    let [choice, edits @ ..] = input else { return };
    let whole: Vec<_> = (1..=choice % 4).map(|hop| if hop == 1 { 1 } else { choice >> hop & 7 }).collect();
    let mut options = ScanOptions::default();
    options.from = Route::directed(&whole).expect("a short route");
    options.max_hops = u32::from(choice >> 6).try_into().ok();
    let mut wire = Tampered { wire: Wire::new(TOPOLOGY.clone()), edits, passed: 0 };
    if let Ok(fabric) = Fabric::scan_with(&mut wire, &options, |_| {}) {
        assert_sound(&fabric);
        assert!(fabric.switches().all(|switch| switch.ports().count() == usize::from(switch.port_count()) + 1));
    }
    assert!(wire.wire.stats.peak <= 256 && wire.wire.stats.sent < 1_000_000);
}

/// Groups two chips of a Mellanox director, which the input's two halves describe.
fn description(input: &[u8]) {
    let mut topology = Topology::default();
    for text in [input.get(..64).unwrap_or(input), input.get(64..).unwrap_or_default()] {
        let switch = topology.add_switch(1, text);
        (topology.nodes[switch].device, topology.nodes[switch].system_guid) = (0xBD36, 1);
    }
    topology.cable(0, 1);
    let fabric = topology.scan();
    let grouping = fabric.chassis().expect("grouping never fails");
    for node in fabric.nodes() {
        let placement = grouping.placement(node);
        assert!(placement.role.is_none() || (1..=36).contains(&placement.slot));
        assert!(!node.description().to_string().chars().any(Description::is_unprintable));
    }
    assert!(fabric.nodes().any(|node| grouping.chassis_of(node).is_some()));
}

/// Every cable has two ends that agree, everything can be printed, and a save loses nothing.
fn assert_sound(fabric: &Fabric) {
    let grouping = fabric.chassis().expect("grouping never fails");
    for port in fabric.ports() {
        assert_eq!(port.node().port(port.number()).map(|same| same.id()), Some(port.id()));
        assert!(port.peer().is_none_or(|peer| peer.peer().is_some_and(|back| back.id() == port.id())));
        assert!(port.lids().all(|lid| fabric.port_by_lid(lid).is_some()));
        // Text can't be looked up by the GUID 0, which is none.
        let guid = port.known_guid().filter(|&guid| guid != 0 || !fabric.is_from_text());
        assert!(guid.is_none_or(|guid| fabric.port_by_guid(guid).is_some_and(|same| same.guid() == guid)));
        std::hint::black_box((grouping.panel_number(port), port.link()));
    }
    assert!(fabric.problems().iter().all(|problem| !problem.log_line().contains('\n')));

    assert_eq!(fabric.boxes().iter().map(|chips| chips.nodes().len()).sum::<usize>(), fabric.switches().count());
    let servers = fabric.servers();
    assert!(fabric.nodes().all(|node| servers.of(node).is_some() == node.is_host()));
    if fabric.is_from_text() {
        return;
    }

    let mut bytes = Vec::new();
    fabric.write_to(&mut bytes).expect("a save to memory");
    let again = Fabric::read_from(bytes.as_slice()).expect("our own file loads");
    let counts =
        |fabric: &Fabric| (fabric.nodes().len(), fabric.ports().len(), fabric.cables().count(), fabric.start().id());
    assert_eq!(
        (counts(&again), again.problems(), again.completeness()),
        (counts(fabric), fabric.problems(), fabric.completeness())
    );
}

#[test]
fn the_seeds_and_past_finds_pass() {
    for (name, target) in TARGETS {
        let inputs = std::fs::read_dir(format!("{}/inputs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let ran = inputs.map(|input| target(&std::fs::read(input.unwrap().path()).unwrap())).count();
        assert_ne!(ran, 0, "{name}");
    }
}
