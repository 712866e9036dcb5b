//! Dumps of forwarding tables: the text of `dump_fts`, `dump_lfts` and `ibroute`, `opensm-lfts.dump` and `.fdbs` files.

mod line;
mod listing;

use std::collections::HashSet;
use std::io::BufRead;

use self::line::Line;
use self::listing::Listing;
use crate::fabric::table::{PartialTable, Table};
use crate::format::lines::{Refusal, TextFault, for_each_line};

/// Put after the text, so that a last line that has no line end, and so may be cut, can be told from the others.
const END_MARK: &[u8] = b"\x04";

/// Gives `each` the tables in a dump, with what the dump leaves unknown and what is wrong with it.
///
/// It reads the output of `dump_fts`, `dump_lfts` and `ibroute`, `opensm-lfts.dump`, and the `.fdbs` files of OpenSM
/// and ibdiagnet. The text is streamed. Multicast tables, and lines that are no part of a table, are passed over.
///
/// ```
/// use ibnetdisc::fabric::table::Damage;
///
/// let dump = "Unicast lids [0x0-0x9] of switch Lid 1 guid 0x0002c90200000110 (leaf0):\n0x0002 007\n0x00";
/// let mut damage = Vec::new();
/// ibnetdisc::format::tables::read_partial_tables(dump.as_bytes(), |table| damage.extend(table.damage()))?;
/// assert_eq!(damage, [Damage::CutShort { lid: 3 }]);
/// # Ok::<(), ibnetdisc::TextFault>(())
/// ```
pub fn read_partial_tables(reader: impl BufRead, mut each: impl FnMut(PartialTable<'_>)) -> Result<(), TextFault> {
    let mut dump = Dump::new(&mut each);
    for_each_line(reader.chain(END_MARK), |text| match text.strip_suffix(END_MARK) {
        None => dump.take(line::parse(text)?),
        Some(last) => line::parse_if_whole(last.trim_ascii()).map_or(Ok(()), |line| dump.take(line)),
    })?;
    dump.finish()
}

/// Gives `each` the tables in a dump, as [`read_partial_tables`] does, but as plain tables.
///
/// A LID that the dump leaves out, or for which it gives two routes, has no route here.
///
/// ```
/// let dump = "Unicast lids [0x0-0x2] of switch Lid 1 guid 0x0002c90200000110 (leaf0):\n0x0002 007\n";
/// let mut exits = Vec::new();
/// ibnetdisc::read_table_dump(dump.as_bytes(), |table| exits.push((table.guid, table.exit(2))))?;
/// assert_eq!(exits, [(0x0002_c902_0000_0110, 7)]);
/// # Ok::<(), ibnetdisc::TextFault>(())
/// ```
pub fn read_table_dump(reader: impl BufRead, mut each: impl FnMut(Table<'_>)) -> Result<(), TextFault> {
    let mut each = |partial: PartialTable<'_>| each(partial.table);
    let mut dump = Dump::new(&mut each);
    for_each_line(reader, |text| dump.take(line::parse(text)?))?;
    dump.finish()
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Between,
    Unicast,
    /// A multicast table, or one that only adaptive routing uses.
    Other,
}

struct Dump<'a> {
    section: Section,
    listing: Listing,
    switches: HashSet<u64>,
    each: &'a mut dyn FnMut(PartialTable<'_>),
}

impl<'a> Dump<'a> {
    fn new(each: &'a mut dyn FnMut(PartialTable<'_>)) -> Self {
        Self { section: Section::Between, listing: Listing::default(), switches: HashSet::new(), each }
    }

    #[inline]
    fn take(&mut self, line: Line<'_>) -> Result<(), Refusal> {
        match (line, self.section) {
            (Line::Route(text), Section::Unicast) => self.listing.add(line::parse_route(text)?),
            (Line::Route(_), Section::Between) => return Err(Refusal::Bad("a route with no table's heading above it")),
            (Line::Route(_), Section::Other) | (Line::Remark, _) => {}
            (Line::Heading(heading), _) => {
                if !self.switches.insert(heading.guid) {
                    return Err(Refusal::Bad("a second table for the same switch"));
                }
                self.enter(Section::Unicast, Ending::NextTable);
                self.listing.start(heading);
            }
            (Line::OtherHeading, _) => self.enter(Section::Other, Ending::NextTable),
            (Line::Count { routes }, _) => self.enter(Section::Between, Ending::Count { routes }),
        }
        Ok(())
    }

    fn enter(&mut self, next: Section, ending: Ending) {
        if std::mem::replace(&mut self.section, next) == Section::Unicast {
            (self.each)(self.listing.finish(ending));
        }
    }

    fn finish(mut self) -> Result<(), TextFault> {
        self.enter(Section::Between, Ending::EndOfFile);
        if self.switches.is_empty() { Err(TextFault::Lacks("unicast forwarding table")) } else { Ok(()) }
    }
}

/// What comes after the routes of a table.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// Its last line, which may say how many `routes` there were.
    Count {
        routes: Option<u32>,
    },
    NextTable,
    EndOfFile,
}
