//! The port list of `ibnetdiscover -p`.
//!
//! ```text
//! SW 8 7 0x0002c90200000020 4x HDR - CA 4 1 0x0002c90300000011 ( 'leaf1' - 'node1 mlx5_0' )
//! SW 8 6 0x0002c90200000020 4x ???   'leaf1'
//! ```

use std::collections::HashSet;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Format, fields};
use crate::fabric::{BuildError, Builder, NodeFacts, PortFacts, PortId, Witness};
use crate::format::lines::{Cursor, Refusal, TextFault};
use crate::mad::{Description, NodeKind};

const KINDS: [(&str, NodeKind); 3] = [("sw", NodeKind::Switch), ("ca", NodeKind::Adapter), ("rt", NodeKind::Router)];
const BETWEEN_NAMES: &[u8] = b"' - '";

#[derive(Default)]
pub struct PortList {
    /// Lines with a description that holds [`BETWEEN_NAMES`]: the number, both ends and both descriptions.
    unclear: Vec<(u64, [End; 2], Vec<u8>)>,
}

#[derive(Clone, Copy)]
struct End {
    kind: NodeKind,
    lid: Option<u16>,
    number: u8,
    guid: u64,
}

pub fn is_record(line: &[u8]) -> bool {
    end(&mut Cursor::new(line)).is_some() || (begins_like_record(line) && line.contains(&b'\''))
}

/// A title such as `SW 12 was replaced` does not.
fn begins_like_record(line: &[u8]) -> bool {
    let mut cursor = Cursor::new(line);
    cursor.one_of(&KINDS).is_some()
        && cursor.decimal::<u64>().is_some()
        && (cursor.rest().first().is_none_or(u8::is_ascii_digit) || line.ends_with(b"' )"))
}

impl Format for PortList {
    fn take(&mut self, builder: &mut Builder, number: u64, line: &[u8]) -> Result<(), Refusal> {
        const BAD_END: Refusal = Refusal::Bad("expected a type, a LID, a port from 0 to 255 and a GUID");
        const BAD_NAMES: Refusal = Refusal::Bad("expected each end's description in single quotes");
        if !begins_like_record(line) {
            return Ok(());
        }
        let mut cursor = Cursor::new(line);
        let near = end(&mut cursor).ok_or(BAD_END)?;
        let width = fields::width(&mut cursor);
        if width.is_none() && !cursor.any_word().starts_with(b"?") {
            return Err(Refusal::Bad("expected a width, such as 4x, after the GUID"));
        }
        let speed = fields::named_speed(cursor.any_word());
        if cursor.word(b"-").is_none() {
            // The width and speed of a port with no cable are stale.
            let name = cursor.word(b"'").and_then(|()| cursor.until_last(b'\'')).ok_or(BAD_NAMES)?;
            near.add(builder, Witness::Own, Some(name), PortFacts::default())?;
            return Ok(());
        }
        let far = end(&mut cursor).ok_or(BAD_END)?;
        let names = both_names(cursor).ok_or(BAD_NAMES)?;
        let mut splits = splits(names);
        let (near_name, far_name) = match (splits.next().ok_or(BAD_NAMES)?, splits.next()) {
            ((near_name, far_name), None) => (Some(near_name), Some(far_name)),
            _ => {
                self.unclear.push((number, [near, far], names.to_vec()));
                (None, None)
            }
        };
        let near = near.add(builder, Witness::Own, near_name, PortFacts { width, speed, ..Default::default() })?;
        let far = far.add(builder, Witness::Peer, far_name, PortFacts::default())?;
        Ok(builder.cable(near, far)?)
    }

    /// The far end's line has the same descriptions the other way round, which shows where they part.
    fn finish(&mut self, builder: &mut Builder) -> Result<(), TextFault> {
        let all: HashSet<_> = self.unclear.iter().map(|(_, _, names)| names.as_slice()).collect();
        for (number, ends, names) in &self.unclear {
            let split = splits(names).find(|&(near, far)| all.contains([far, BETWEEN_NAMES, near].concat().as_slice()));
            for (end, name) in ends.iter().zip(split.into_iter().flat_map(<[_; 2]>::from)) {
                let added = end.add(builder, Witness::Peer, Some(name), PortFacts::default());
                added.map_err(|cause| TextFault::Record { number: *number, cause })?;
            }
        }
        Ok(())
    }
}

impl End {
    fn add(
        self,
        builder: &mut Builder,
        witness: Witness,
        name: Option<&[u8]>,
        link: PortFacts,
    ) -> Result<PortId, BuildError> {
        let guid_is_stand_in = self.kind != NodeKind::Switch;
        let facts = NodeFacts { guid_is_stand_in, description: name.map(Description::new), ..Default::default() };
        let node = builder.node(self.guid, self.kind, witness, &facts)?;
        builder.port(node, self.number, witness, &PortFacts { guid: Some(self.guid), lid: self.lid, ..link })
    }
}

fn end(cursor: &mut Cursor<'_>) -> Option<End> {
    let kind = cursor.one_of(&KINDS)?;
    let (lid, number) = fields::lid_and_port(cursor)?;
    Some(End { kind, lid, number, guid: fields::prefixed_guid(cursor)? })
}

/// What is inside `( '` and `' )`.
fn both_names(mut cursor: Cursor<'_>) -> Option<&[u8]> {
    cursor.word(b"(")?;
    cursor.word(b"'")?;
    cursor.until_last(b'\'').filter(|_| cursor.word(b")").is_some())
}

/// Each way to read `names` as two.
fn splits(names: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    static FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(BETWEEN_NAMES));
    FINDER.find_iter(names).map(|at| (&names[..at], &names[at + BETWEEN_NAMES.len()..]))
}
