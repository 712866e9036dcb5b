//! The link report of `iblinkinfo`: under a heading for each node, or with `-l`, whole on each line.
//!
//! ```text
//! Switch: 0x0002c90200000020 leaf1:
//!      8  7[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>  4  1[  ] "node1 mlx5_0" ( )
//! CA: node1 mlx5_0:
//!      0x0002c90300000011  4  1[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>  8  7[  ] "leaf1" ( )
//!
//! 0x0002c90200000020 "  leaf1"  8  6[  ] ==(  Down/ Polling)==>  [  ] "" ( )
//! ```

use foldhash::{HashMap, HashSet};

use super::{Format, fields};
use crate::fabric::{
    BuildError, Builder, MAX_NODES, MAX_PORTS, NodeFacts, PhysicalState, PortFacts, PortId, PortState, Speed, Witness,
};
use crate::format::lines::{Cursor, Refusal, TextFault};
use crate::mad::{Description, NodeKind};

const KINDS: [(&str, NodeKind); 3] =
    [("switch", NodeKind::Switch), ("ca", NodeKind::Adapter), ("router", NodeKind::Router)];
const STATES: [(&str, PortState); 4] = [
    ("active", PortState::Active),
    ("down", PortState::Down),
    ("init", PortState::Initialize),
    ("arm", PortState::Armed),
];
const PHYSICAL_STATES: [(&str, PhysicalState); 7] = [
    ("linkup", PhysicalState::LinkUp),
    ("polling", PhysicalState::Polling),
    ("disabled", PhysicalState::Disabled),
    ("sleep", PhysicalState::Sleep),
    ("portconfigurationtraining", PhysicalState::Training),
    ("linkerrorrecovery", PhysicalState::ErrorRecovery),
    ("phytest", PhysicalState::PhyTest),
];

/// The lines are kept until the end, since neither form says at once what a line's nodes are: headings leave out the
/// far end's GUID, and `-l` leaves out the types.
#[derive(Default)]
pub struct LinkReport {
    heading: Option<Heading>,
    rows: Vec<Row>,
    names: Names,
    /// By GUID, the lowest and the highest port that a line names.
    spans: HashMap<u64, (u8, u8)>,
    /// The sum of the highest.
    port_total: usize,
}

#[derive(Clone, Copy)]
struct Heading {
    kind: NodeKind,
    guid: Option<u64>,
    name: usize,
}

struct Row {
    number: u64,
    kind: Option<NodeKind>,
    guid: u64,
    /// A switch's heading has its node GUID alone.
    is_port_guid: bool,
    near: End,
    link: Link,
    far: Option<(Option<u64>, End)>,
}

impl Row {
    /// The GUID and port of its own end, and of the far end if it has that GUID.
    fn ends(&self) -> impl Iterator<Item = (u64, u8)> {
        [(self.guid, self.near.port)].into_iter().chain(self.far.and_then(|(guid, end)| Some((guid?, end.port))))
    }
}

/// A port, as far as the line at the other end of its cable tells.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct End {
    lid: Option<u16>,
    port: u8,
    name: usize,
}

#[derive(Clone, Copy)]
struct Link {
    width: Option<u8>,
    speed: Option<Speed>,
    state: Option<PortState>,
    physical_state: Option<PhysicalState>,
}

/// The descriptions, numbered. Those that differ only by blanks at their ends are one, since `-l` pads them.
#[derive(Default)]
struct Names {
    numbers: HashMap<Box<[u8]>, usize>,
    descriptions: Vec<Description>,
}

impl Names {
    fn number(&mut self, name: &[u8]) -> usize {
        self.numbers.get(name.trim_ascii()).copied().unwrap_or_else(|| {
            self.numbers.insert(name.trim_ascii().into(), self.descriptions.len());
            self.descriptions.push(Description::new(name.trim_ascii_start()));
            self.descriptions.len() - 1
        })
    }
}

/// A port's line, from its LID on.
struct Tail<'a> {
    near: (Option<u16>, u8),
    link: Link,
    far: Option<FarEnd<'a>>,
}

struct FarEnd<'a> {
    guid: Option<u64>,
    address: (Option<u16>, u8),
    name: &'a [u8],
}

pub fn is_record(line: &[u8]) -> bool {
    heading(line).is_some() || (is_port_line(line) && line.windows(3).any(|bytes| bytes == b"==("))
}

impl Format for LinkReport {
    fn take(&mut self, _: &mut Builder, number: u64, line: &[u8]) -> Result<(), Refusal> {
        if is_port_line(line) {
            let row = self.row(number, line)?;
            row.ends().for_each(|(guid, port)| self.widen(guid, port));
            self.rows.push(row);
        } else if let Some((kind, guid, name)) = heading(line) {
            self.heading = Some(Heading { kind, guid, name: self.names.number(name) });
        } else if begins_like_heading(line) {
            // The ports of a broken heading must not go to the node before.
            self.heading = None;
        }
        let nodes = self.spans.len().max(self.names.descriptions.len());
        let ports = self.rows.len().max(nodes + self.port_total);
        if nodes > MAX_NODES || ports > MAX_PORTS { Err(BuildError::TooLarge.into()) } else { Ok(()) }
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), TextFault> {
        let switches = self.switches();
        let add = |builder: &mut Builder, guid, kind: Option<_>, end: End, witness, facts: PortFacts| {
            let kind =
                kind.unwrap_or_else(|| if switches.contains(&guid) { NodeKind::Switch } else { NodeKind::Adapter });
            let description = Some(self.names.descriptions[end.name]);
            let node_facts =
                NodeFacts { guid_is_stand_in: kind != NodeKind::Switch, description, ..Default::default() };
            let node = builder.node(guid, kind, witness, &node_facts)?;
            builder.port(node, end.port, witness, &PortFacts { lid: end.lid, ..facts })
        };
        let at = |row: &Row| {
            let number = row.number;
            move |cause: BuildError| TextFault::Record { number, cause }
        };

        let mut ports = Vec::with_capacity(self.rows.len());
        // By both ends of its line, the port that has the line, or `None` if several do.
        let mut by_ends = HashMap::<(End, End), Option<PortId>>::default();
        for row in &self.rows {
            let Link { width, speed, state, physical_state } = row.link;
            let guid = row.is_port_guid.then_some(row.guid);
            let facts = PortFacts { guid, width, speed, state, physical_state, ..Default::default() };
            let port = add(builder, row.guid, row.kind, row.near, Witness::Own, facts).map_err(at(row))?;
            ports.push(port);
            if let Some((None, far)) = row.far {
                let earlier = by_ends.entry((row.near, far)).or_insert(Some(port));
                *earlier = earlier.filter(|&earlier| earlier == port);
            }
        }
        for (row, port) in self.rows.iter().zip(ports) {
            const UNCLEAR: &str = "several ports fit the far end, since LIDs and names repeat; use iblinkinfo -l";
            let far_port = match row.far {
                None => continue,
                Some((guid @ Some(node), far)) => {
                    let facts = PortFacts { guid, ..Default::default() };
                    add(builder, node, None, far, Witness::Peer, facts).map_err(at(row))?
                }
                Some((None, far)) => match by_ends.get(&(far, row.near)) {
                    None => continue,
                    Some(found) => found.ok_or(TextFault::Line { number: row.number, reason: UNCLEAR })?,
                },
            };
            builder.cable(port, far_port).map_err(at(row))?;
        }
        Ok(())
    }
}

impl LinkReport {
    fn row(&mut self, number: u64, line: &[u8]) -> Result<Row, Refusal> {
        const BROKEN: Refusal = Refusal::Bad("expected LID PORT[ ] ==( STATE )==> and then the far end");
        const NO_HEADING: Refusal = Refusal::Bad("a port with no Switch, CA or Router heading above it");
        let mut cursor = Cursor::new(line);
        let port_guid = fields::prefixed_guid(&mut cursor);
        let (kind, guid, name, tail) = match port_guid {
            Some(guid) if cursor.word(b"\"").is_some() => {
                let (name, tail) = fields::split_description(cursor.rest(), b'"', tail).ok_or(BROKEN)?;
                (None, guid, self.names.number(name), tail)
            }
            _ => {
                // Only a switch has its GUID in the heading, and only other nodes have theirs on the line.
                let heading = self.heading.ok_or(NO_HEADING)?;
                let guid = port_guid.xor(heading.guid).ok_or(NO_HEADING)?;
                (Some(heading.kind), guid, heading.name, tail(cursor).ok_or(BROKEN)?)
            }
        };
        let end = |(lid, port), name| End { lid, port, name };
        let far = tail.far.map(|far| (far.guid, end(far.address, self.names.number(far.name))));
        Ok(Row {
            number,
            kind,
            guid,
            is_port_guid: port_guid.is_some(),
            near: end(tail.near, name),
            link: tail.link,
            far,
        })
    }

    fn widen(&mut self, guid: u64, port: u8) {
        let (lowest, highest) = self.spans.entry(guid).or_insert((port, 0));
        self.port_total += usize::from(port.saturating_sub(*highest));
        (*lowest, *highest) = (port.min(*lowest), port.max(*highest));
    }

    /// The GUIDs of the switches, for lines that don't give the types.
    ///
    /// A switch has a line for each port, all under one GUID. So has an adapter with planes, but it has only a few, and
    /// each is cabled to a large switch.
    fn switches(&self) -> HashSet<u64> {
        const MOST_PLANES: u8 = 4;
        const FEWEST_PORTS_WITH_PLANES: u8 = 32;
        let could_be_plane =
            |row: &Row| row.ends().nth(1).is_some_and(|(far, _)| self.spans[&far].1 >= FEWEST_PORTS_WITH_PLANES);
        let has_several_ports = |row: &Row| matches!(self.spans[&row.guid], (low, high @ ..=MOST_PLANES) if low < high);
        let small = self.rows.iter().filter(|row| row.kind.is_none() && has_several_ports(row) && !could_be_plane(row));
        let large = self.spans.iter().filter(|(_, span)| span.1 > MOST_PLANES).map(|(&guid, _)| guid);
        small.map(|row| row.guid).chain(large).collect()
    }
}

/// Reads `Switch: GUID name:` or `CA: name:`. Old releases have no colon after `Switch`.
fn heading(line: &[u8]) -> Option<(NodeKind, Option<u64>, &[u8])> {
    let mut cursor = Cursor::new(line.strip_suffix(b":")?);
    let kind = cursor.one_of(&KINDS)?;
    let has_colon = cursor.word(b":").is_some();
    let guid = if kind == NodeKind::Switch { Some(fields::prefixed_guid(&mut cursor)?) } else { None };
    (has_colon || guid.is_some()).then_some((kind, guid, cursor.rest()))
}

fn begins_like_heading(line: &[u8]) -> bool {
    let mut cursor = Cursor::new(line);
    cursor.one_of(&KINDS).is_some() && matches!(cursor.rest(), [b':', ..] | [b'0', b'x' | b'X', ..])
}

/// Whether `line` begins with a GUID, or with a LID and a port.
fn is_port_line(line: &[u8]) -> bool {
    let mut cursor = Cursor::new(line);
    if fields::prefixed_guid(&mut cursor).is_some() {
        return true;
    }
    let numbers = std::iter::from_fn(|| cursor.decimal::<u64>()).take(2).count();
    numbers > 0 && (cursor.word(b"[").is_some() || line.windows(3).any(|bytes| bytes == b"==("))
}

/// Takes `8 7[  ]`. The brackets may hold the number on a director's panel.
fn address(cursor: &mut Cursor<'_>) -> Option<(Option<u16>, u8)> {
    let address = fields::lid_and_port(cursor)?;
    cursor.word(b"[")?;
    cursor.until(b']').map(|_| address)
}

fn tail(mut cursor: Cursor<'_>) -> Option<Tail<'_>> {
    let near = address(&mut cursor)?;
    cursor.word(b"==(")?;
    let link = link(Cursor::new(cursor.until(b'=')?))?;
    cursor.word(b"=>")?;
    // A port that is up, but whose peer was silent, has "Port not available" here.
    if matches!(cursor.rest(), [b'[' | b'"', ..]) {
        return Some(Tail { near, link, far: None });
    }
    let guid = fields::prefixed_guid(&mut cursor);
    let address = address(&mut cursor)?;
    let name = cursor.word(b"\"").and_then(|()| cursor.until_last(b'"'))?;
    Some(Tail { near, link, far: Some(FarEnd { guid, address, name }) })
}

/// Reads `4X 10.0 Gbps (FDR10) Active/ LinkUp)`. A port that gave no PortInfo has other words, and all is unknown.
fn link(mut cursor: Cursor<'_>) -> Option<Link> {
    let mut before = Cursor::new(cursor.until(b'/')?);
    let width = fields::width(&mut before);
    let mut link = Link {
        width,
        speed: width.and_then(|_| before.decimal()).and_then(fields::lane_speed),
        state: None,
        physical_state: cursor.one_of(&PHYSICAL_STATES),
    };
    while !before.rest().is_empty() {
        let word = before.any_word();
        if word.eq_ignore_ascii_case(b"(FDR10)") {
            link.speed = Some(Speed::Fdr10);
        }
        link.state = Cursor::new(word).one_of(&STATES);
    }
    Some(link)
}
