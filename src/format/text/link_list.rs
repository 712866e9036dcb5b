//! The link list: OpenSM's `opensm-subnet.lst`, and ibdiagnet's `.lst`. All its numbers are hexadecimal.
//!
//! ```text
//! { SW Ports:24 SystemGUID:… NodeGUID:… PortGUID:… VenID:0002C9 DevID:C738 Rev:000000A1 {leaf1} LID:0008 PN:07 }
//!     { CA-SM Ports:01 … {node1 mlx5_0} LID:0004 PN:01 } PHY=4x LOG=ACT SPD=14
//! ```

use std::collections::BTreeMap;

use super::{Format, fields};
use crate::fabric::{BuildError, Builder, NodeFacts, PortFacts, PortId, PortState, Witness};
use crate::format::lines::{Cursor, Refusal, TextFault};
use crate::mad::{Description, NodeKind};

const KINDS: [(&str, NodeKind); 3] = [("sw", NodeKind::Switch), ("ca", NodeKind::Adapter), ("rt", NodeKind::Router)];
const STATES: [(&str, PortState); 5] = [
    ("act", PortState::Active),
    ("ini", PortState::Initialize),
    ("arm", PortState::Armed),
    ("dwn", PortState::Down),
    ("down", PortState::Down),
];

/// OpenSM lists each cable from both ends, so a cable with one line is a gap. ibdiagnet lists each once.
#[derive(Default)]
pub struct LinkList {
    lists_both_ends: bool,
    /// Until that is seen, the number of each cable's line.
    cables: BTreeMap<(PortId, PortId), u64>,
}

struct End {
    kind: NodeKind,
    guid: u64,
    node: NodeFacts,
    has_padded_device_id: bool,
    number: u8,
    port_guid: u64,
    lid: u16,
}

pub fn is_record(line: &[u8]) -> bool {
    opening(&mut Cursor::new(line)).is_some()
}

impl Format for LinkList {
    fn take(&mut self, builder: &mut Builder, number: u64, line: &[u8]) -> Result<(), Refusal> {
        if !is_record(line) {
            return Ok(());
        }
        let (near, (far, link)) = end(Cursor::new(line), |cursor| end(cursor, link))
            .ok_or(Refusal::Bad("expected two ports in braces, each from Ports: to PN:, and then PHY= and LOG="))?;
        // Only OpenSM pads the second ID alone, which shows it even in a file that was cut before any second line.
        self.lists_both_ends |= far.has_padded_device_id && !near.has_padded_device_id;
        // The line is a whole record of both nodes, but the state is that of the first port.
        let near = near.add(builder, Witness::Own, &link)?;
        let far = far.add(builder, Witness::Peer, &link)?;
        if !self.lists_both_ends {
            self.lists_both_ends = near != far && self.cables.contains_key(&(far, near));
            self.cables.insert((near, far), number);
        }
        Ok(builder.cable(near, far)?)
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), TextFault> {
        for (&(near, far), &number) in self.cables.iter().filter(|_| !self.lists_both_ends) {
            builder.cable(far, near).map_err(|cause| TextFault::Record { number, cause })?;
        }
        Ok(())
    }
}

impl End {
    fn add(&self, builder: &mut Builder, witness: Witness, link: &PortFacts) -> Result<PortId, BuildError> {
        let node = builder.node(self.guid, self.kind, Witness::Own, &self.node)?;
        builder.port(
            node,
            self.number,
            witness,
            &PortFacts { guid: Some(self.port_guid), lid: Some(self.lid), ..*link },
        )
    }
}

/// Takes `{ SW`, or `{ CA-SM` where the subnet manager runs.
fn opening(cursor: &mut Cursor<'_>) -> Option<NodeKind> {
    cursor.word(b"{")?;
    let kind = cursor.one_of(&KINDS)?;
    cursor.word(b"-SM");
    Some(kind)
}

#[inline(always)]
fn field<T: TryFrom<u64>>(cursor: &mut Cursor<'_>, name: &[u8]) -> Option<T> {
    cursor.word(name).and_then(|()| cursor.hex())
}

/// Reads a port in braces, and with `read_rest` what follows it.
fn end<T>(mut cursor: Cursor<'_>, read_rest: impl Fn(Cursor<'_>) -> Option<T>) -> Option<(End, T)> {
    let kind = opening(&mut cursor)?;
    let port_count: u8 = field(&mut cursor, b"Ports:")?;
    let system_guid: u64 = field(&mut cursor, b"SystemGUID:")?;
    let guid = field(&mut cursor, b"NodeGUID:")?;
    let port_guid = field(&mut cursor, b"PortGUID:")?;
    let vendor_id: u32 = field(&mut cursor, b"VenID:")?;
    let device_id: u32 = field(&mut cursor, b"DevID:")?;
    field::<u32>(&mut cursor, b"Rev:")?;
    cursor.word(b"{")?;
    let (name, (lid, number, rest)) = fields::split_description(cursor.rest(), b'}', |mut cursor| {
        let (lid, number) = (field(&mut cursor, b"LID:")?, field(&mut cursor, b"PN:")?);
        cursor.word(b"}")?;
        Some((lid, number, read_rest(cursor)?))
    })?;
    // OpenSM pads a device ID with four zeros. Old releases have all zeros for what they had not read.
    let has_padded_device_id = device_id > u16::MAX.into();
    let device_id = (if has_padded_device_id { device_id >> 16 } else { device_id }) as u16;
    let node = NodeFacts {
        description: Some(Description::new(name)),
        port_count: Some(port_count).filter(|&count| count != 0),
        system_guid: Some(system_guid).filter(|&guid| guid != 0),
        vendor_id: Some(vendor_id).filter(|&id| id != 0),
        device_id: Some(device_id).filter(|&id| id != 0),
        ..Default::default()
    };
    Some((End { kind, guid, node, has_padded_device_id, number, port_guid, lid }, rest))
}

/// Reads `PHY=4x LOG=ACT SPD=2.5`. Old releases have no speed.
fn link(mut cursor: Cursor<'_>) -> Option<PortFacts> {
    cursor.word(b"PHY=")?;
    let width = fields::width(&mut Cursor::new(cursor.any_word()));
    cursor.word(b"LOG=")?;
    let state = Cursor::new(cursor.any_word()).one_of(&STATES);
    let speed = cursor.word(b"SPD=").and_then(|()| match cursor.decimal() {
        Some(gigabits) => fields::lane_speed(gigabits),
        None => fields::named_speed(cursor.any_word()),
    });
    Some(PortFacts { width, speed, state, ..Default::default() })
}
