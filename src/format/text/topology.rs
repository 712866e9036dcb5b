//! Topology text, as `ibnetdiscover` and ibdiagnet write it.
//!
//! ```text
//! devid=0xd2f0
//! switchguid=0x2c90200000020(2c90200000020)
//! Switch 41 "S-0002c90200000020"  # "leaf1" enhanced port 0 lid 8 lmc 0
//! [7] "H-0002c90300000010"[1](2c90300000011)  # "node1 mlx5_0" lid 4 4xHDR
//!
//! Ca 1 "H-0002c90300000010"  # "node1 mlx5_0"
//! [1](2c90300000011) "S-0002c90200000020"[7]  # lid 4 lmc 0 "leaf1" lid 8 4xHDR
//! ```

use super::{Format, fields};
use crate::fabric::{Builder, NodeFacts, NodeId, PortFacts, Witness};
use crate::format::lines::{Cursor, Refusal};
use crate::mad::{Description, NodeKind};

#[derive(Clone, Copy)]
enum Key {
    Vendor,
    Device,
    SystemGuid,
    NodeGuid,
}

const KEYS: [(&str, Key); 6] = [
    ("vendid=", Key::Vendor),
    ("devid=", Key::Device),
    ("sysimgguid=", Key::SystemGuid),
    ("caguid=", Key::NodeGuid),
    ("switchguid=", Key::NodeGuid),
    ("rtguid=", Key::NodeGuid),
];
const KINDS: [(&str, NodeKind); 4] =
    [("ca", NodeKind::Adapter), ("switch", NodeKind::Switch), ("rt", NodeKind::Router), ("hca", NodeKind::Adapter)];
const ID_PREFIXES: [(&str, NodeKind); 3] =
    [("\"S-", NodeKind::Switch), ("\"H-", NodeKind::Adapter), ("\"R-", NodeKind::Router)];

#[derive(Default)]
pub struct Topology {
    /// What the `key=value` lines have said of the next node.
    facts: NodeFacts,
    management_port_guid: Option<u64>,
    /// The node that port lines belong to.
    node: Option<(NodeId, u64)>,
    /// The node and port GUIDs of the scanning port.
    start: Option<(u64, u64)>,
}

pub fn is_record(line: &[u8]) -> bool {
    let mut cursor = Cursor::new(line);
    let is_port_line = || is_port_line(line) && line.contains(&b'"');
    start(cursor).is_some() || cursor.one_of(&KEYS).is_some() || node_opening(&mut cursor).is_some() || is_port_line()
}

impl Format for Topology {
    fn take(&mut self, builder: &mut Builder, _: u64, line: &[u8]) -> Result<(), Refusal> {
        let mut cursor = Cursor::new(line);
        if is_port_line(line) {
            self.take_port(builder, cursor)?;
        } else if let Some(key) = cursor.one_of(&KEYS) {
            self.node = None;
            self.take_value(key, cursor).ok_or(Refusal::Bad("expected a hexadecimal number after ="))?;
        } else if let Some((kind, port_count)) = node_opening(&mut cursor) {
            self.take_node(builder, kind, port_count, cursor)?;
        } else if let Some((guid, port_guid)) = start(cursor) {
            self.start = Some((guid, port_guid));
            builder.start_at(guid, None);
        }
        Ok(())
    }
}

impl Topology {
    fn take_value(&mut self, key: Key, mut cursor: Cursor<'_>) -> Option<()> {
        match key {
            Key::Vendor => self.facts.vendor_id = Some(cursor.hex()?),
            Key::Device => self.facts.device_id = Some(cursor.hex()?),
            Key::SystemGuid => self.facts.system_guid = Some(cursor.hex()?),
            Key::NodeGuid => self.management_port_guid = cursor.hex::<u64>().map(|_| port_guid(&mut cursor))?,
        }
        remark(cursor).map(drop)
    }

    fn take_node(
        &mut self,
        builder: &mut Builder,
        kind: NodeKind,
        port_count: u64,
        mut cursor: Cursor<'_>,
    ) -> Result<(), Refusal> {
        let port_count = u8::try_from(port_count).map_err(|_| Refusal::Bad("a node has at most 255 ports"))?;
        let id = node_id(&mut cursor).filter(|&(id_kind, _)| id_kind == kind);
        let (_, guid) = id.ok_or(Refusal::Bad("expected the node's type and GUID, such as \"S-0002c90200000020\""))?;
        let (_, description, after) = split_remark(cursor)?;
        let facts = NodeFacts { description, port_count: Some(port_count), ..std::mem::take(&mut self.facts) };
        let node = builder.node(guid, kind, Witness::Own, &facts)?;
        let port_guid = self.management_port_guid.take();
        if kind == NodeKind::Switch {
            builder.port(node, 0, Witness::Own, &PortFacts { guid: port_guid, ..port_facts(after)? })?;
        }
        self.node = Some((node, guid));
        Ok(())
    }

    fn take_port(&mut self, builder: &mut Builder, mut cursor: Cursor<'_>) -> Result<(), Refusal> {
        const BAD_PEER: &str = "expected the node and port at the far end, such as \"S-0002c90200000020\"[7]";
        let (node, node_guid) = self.node.ok_or(Refusal::Bad("a port with no Switch, Ca or Rt line above it"))?;
        let (number, guid) = port(&mut cursor).ok_or(Refusal::Bad("expected a port from 1 to 255 in brackets"))?;
        let (far_kind, far_node_guid) = node_id(&mut cursor).ok_or(Refusal::Bad(BAD_PEER))?;
        let (far_number, far_guid) = port(&mut cursor).ok_or(Refusal::Bad(BAD_PEER))?;
        let (before, description, after) = split_remark(cursor)?;
        let (near, far) = (port_facts(before)?, port_facts(after)?);

        let facts = PortFacts { guid, width: far.width.or(near.width), speed: far.speed.or(near.speed), ..near };
        let near_port = builder.port(node, number, Witness::Own, &facts)?;
        let facts = NodeFacts { description, ..Default::default() };
        let far_node = builder.node(far_node_guid, far_kind, Witness::Peer, &facts)?;
        let facts = PortFacts { guid: far_guid, lid: far.lid, ..Default::default() };
        let far_port = builder.port(far_node, far_number, Witness::Peer, &facts)?;
        if guid.is_some_and(|guid| self.start == Some((node_guid, guid))) {
            builder.start_at(node_guid, Some(number));
        }
        Ok(builder.cable(near_port, far_port)?)
    }
}

/// Reads `# Initiated from node GUID port GUID`.
fn start(mut cursor: Cursor<'_>) -> Option<(u64, u64)> {
    cursor.word(b"#")?;
    cursor.word(b"initiated from node")?;
    Some((cursor.hex()?, cursor.word(b"port").and_then(|()| cursor.hex())?))
}

/// Takes the `Switch 36` of a node's line. A title such as `Switch 36 was replaced` is none.
fn node_opening(cursor: &mut Cursor<'_>) -> Option<(NodeKind, u64)> {
    cursor.attempt(|cursor| {
        Some((cursor.one_of(&KINDS)?, cursor.decimal()?)).filter(|_| matches!(cursor.rest(), [] | [b'"', ..]))
    })
}

/// Whether `line` begins like a port's, and is neither a prompt with the time nor a shell's notice of a job.
#[inline]
fn is_port_line(line: &[u8]) -> bool {
    let [b'[', inside @ ..] = line else { return false };
    let mut cursor = Cursor::new(inside);
    cursor.decimal::<u64>().is_some()
        && match cursor.rest() {
            [b']', rest @ ..] => !matches!(rest.trim_ascii_start(), [b'+' | b'-' | b'0'..=b'9', ..]),
            [] => true,
            _ => line.contains(&b'"'),
        }
}

/// Takes `"S-0002c90200000020"`.
#[inline]
fn node_id(cursor: &mut Cursor<'_>) -> Option<(NodeKind, u64)> {
    let id = (cursor.one_of(&ID_PREFIXES)?, cursor.hex()?);
    cursor.word(b"\"").map(|()| id)
}

/// Takes `[7]`, with the `[ext 5]` and the port GUID that may follow.
#[inline]
fn port(cursor: &mut Cursor<'_>) -> Option<(u8, Option<u64>)> {
    cursor.word(b"[")?;
    let number = cursor.decimal()?;
    cursor.word(b"]")?;
    if cursor.word(b"[ext").is_some() {
        cursor.until(b']')?;
    }
    Some((number, port_guid(cursor)))
}

#[inline]
fn port_guid(cursor: &mut Cursor<'_>) -> Option<u64> {
    cursor.attempt(|cursor| {
        cursor.word(b"(")?;
        cursor.hex().filter(|_| cursor.word(b")").is_some())
    })
}

/// What follows the `#`, if nothing else is left.
#[inline]
fn remark(mut cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    (cursor.rest().is_empty() || cursor.word(b"#").is_some()).then_some(cursor)
}

/// The parts of a remark: before the description, the description, and after it.
#[inline]
fn split_remark(cursor: Cursor<'_>) -> Result<(Cursor<'_>, Option<Description>, Cursor<'_>), Refusal> {
    let mut cursor = remark(cursor).ok_or(Refusal::Bad("expected a # remark or the end of the line"))?;
    let Some(before) = cursor.until(b'"') else {
        // With no description between them, an LMC shows that a LID is the line's own.
        let has_lmc = cursor.rest().windows(3).any(|word| word.eq_ignore_ascii_case(b"lmc"));
        let is_port_line = { cursor }.word(b"lid").is_some();
        let nothing = Cursor::new(&[]);
        return Ok(if has_lmc && is_port_line { (cursor, None, nothing) } else { (nothing, None, cursor) });
    };
    let description = cursor.until_last(b'"').ok_or(Refusal::Bad("the description has no closing quote"))?;
    Ok((Cursor::new(before), Some(Description::new(description)), cursor))
}

/// Reads words such as `lid 4 lmc 0` and `4xHDR`, and passes over the others.
#[inline]
fn port_facts(mut cursor: Cursor<'_>) -> Result<PortFacts, Refusal> {
    let mut facts = PortFacts::default();
    while !cursor.rest().is_empty() {
        if cursor.word(b"lid").is_some() {
            facts.lid = facts.lid.or(value(&mut cursor).ok_or(Refusal::Bad("expected a LID of up to 65535"))?);
        } else if let Some(width) = fields::width(&mut cursor) {
            (facts.width, facts.speed) = (Some(width), fields::named_speed(cursor.any_word()));
        } else if cursor.word(b"lmc").is_some() {
            facts.lmc = value(&mut cursor).ok_or(Refusal::Bad("expected an LMC of up to 7"))?;
        } else {
            cursor.any_word();
        }
    }
    Ok(facts)
}

/// Takes a word that is a number, if the value was not left empty. Fails if it is broken or too large.
#[inline]
fn value<T: TryFrom<u64>>(cursor: &mut Cursor<'_>) -> Option<Option<T>> {
    if !cursor.rest().first().is_some_and(u8::is_ascii_digit) || fields::width(&mut { *cursor }).is_some() {
        return Some(None);
    }
    let mut word = Cursor::new(cursor.any_word());
    word.decimal().filter(|_| word.rest().is_empty()).map(Some)
}
