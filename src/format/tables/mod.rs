//! The text that `dump_fts`, `dump_lfts`, `ibroute` and OpenSM write.

use std::io::BufRead;

use crate::fabric::table::{Table, UNICAST_LIDS};
use crate::format::lines::{Refusal, TextFault, for_each_line, parse_digits, parse_number, split_word};
use crate::grow::{self, Map};

/// Gives `each` the tables in the output of `dump_fts`, `dump_lfts` or `ibroute`, or in `opensm-lfts.dump`.
///
/// The text is streamed. Multicast tables and the tools' own warnings are passed over.
///
/// ```
/// let dump = "Unicast lids [0x0-0x2] of switch Lid 1 guid 0x0002c90200000110 (leaf0):\n0x0002 007\n";
/// let mut exits = Vec::new();
/// ibnetdisc::read_table_dump(dump.as_bytes(), |table| exits.push((table.guid, table.exit(2))))?;
/// assert_eq!(exits, [(0x0002_c902_0000_0110, 7)]);
/// # Ok::<(), ibnetdisc::TextFault>(())
/// ```
pub fn read_table_dump(reader: impl BufRead, mut each: impl FnMut(Table<'_>)) -> Result<(), TextFault> {
    let mut dump = Dump { section: Section::Between, ports: Vec::new(), seen: Map::default(), each: &mut each };
    for_each_line(reader, |line| dump.take(line))?;
    dump.enter(Section::Between);
    if dump.seen.is_empty() { Err(TextFault::Lacks("unicast forwarding table")) } else { Ok(()) }
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Between,
    Unicast { guid: u64 },
    Multicast,
}

struct Dump<'a> {
    section: Section,
    ports: Vec<u8>,
    seen: Map<u64, ()>,
    each: &'a mut dyn FnMut(Table<'_>),
}

impl Dump<'_> {
    fn take(&mut self, line: &[u8]) -> Result<(), Refusal> {
        if let [b'0', b'x' | b'X', entry @ ..] = line {
            return match self.section {
                Section::Unicast { .. } => self.take_entry(entry),
                Section::Multicast => Ok(()),
                Section::Between => Err(Refusal::Bad("a route with no \"Unicast lids\" heading above it")),
            };
        }
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        match line.split_ascii_whitespace().collect::<Vec<_>>().as_slice() {
            ["unicast", "lids", heading @ ..] => {
                let guid = heading.iter().skip_while(|&&word| word != "guid").nth(1);
                let guid = guid.and_then(|word| parse_number(word.trim_end_matches(':')));
                let guid = guid.ok_or(Refusal::Bad("expected the switch's GUID in this heading"))?;
                if grow::insert(&mut self.seen, guid, ())?.is_some() {
                    return Err(Refusal::Bad("a second table for the same switch"));
                }
                self.enter(Section::Unicast { guid });
            }
            ["multicast", "mlids", ..] => self.enter(Section::Multicast),
            [_, .., "lids" | "mlids", "dumped"] => self.enter(Section::Between),
            ["lid", "out", "destination"] | ["port", "info"] => {}
            ["ibwarn:", ..] | [_, "iberror:", ..] | ["***", "warning", ..] => {}
            _ if self.section == Section::Multicast => {}
            _ => return Err(Refusal::Prose("not part of a forwarding table, as dump_fts or ibroute prints it")),
        }
        Ok(())
    }

    /// Takes what follows the `0x` of a line such as `0x0003 013 : (Switch ...)`.
    fn take_entry(&mut self, entry: &[u8]) -> Result<(), Refusal> {
        let (lid, rest) = split_word(entry);
        let (port, destination) = split_word(rest);
        let lid = parse_digits(lid, 16).filter(|&lid| lid < UNICAST_LIDS as u64);
        let lid = lid.ok_or(Refusal::Bad("expected a unicast LID, up to 0xbfff"))? as usize;
        let port = parse_digits(port, 10).and_then(|port| u8::try_from(port).ok());
        let port = port.filter(|_| matches!(destination, [] | [b':' | b'#', ..]));
        let port = port.ok_or(Refusal::Bad("expected a port from 0 to 255 after the LID"))?;
        grow::extend_to(&mut self.ports, lid + 1, Table::NO_ROUTE)?;
        // Real dumps have garbled stretches that repeat one LID. The LIDs that they lose show as having no route.
        if self.ports[lid] == Table::NO_ROUTE {
            self.ports[lid] = port;
        }
        Ok(())
    }

    fn enter(&mut self, next: Section) {
        if let Section::Unicast { guid } = std::mem::replace(&mut self.section, next) {
            (self.each)(Table { guid, ports: &self.ports });
            self.ports.clear();
        }
    }
}
