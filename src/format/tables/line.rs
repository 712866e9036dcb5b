//! The lines of a table dump.

use std::ops::Range;

use crate::fabric::table::{Table, UNICAST_LIDS};
use crate::format::lines::{Refusal, parse_digits, parse_number, split_word};

/// `0x` and 16 digits.
const GUID_LEN: usize = 18;

pub(super) enum Line<'a> {
    Heading(Heading),
    /// The start of a table that is not the switch's linear forwarding table.
    OtherHeading,
    /// What follows the `0x`. It is not parsed yet, since multicast tables have other columns.
    Route(&'a [u8]),
    /// The last line of a table. Only `valid lids dumped` counts the `routes`; OpenSM gives its highest LID there.
    Count {
        routes: Option<u32>,
    },
    Remark,
}

#[derive(Clone, Default)]
pub(super) struct Heading {
    pub guid: u64,
    pub switch_lid: Option<u16>,
    /// The LIDs that the table is said to span. An `.fdbs` file does not say.
    pub lids: Option<Range<usize>>,
    /// Whether `dump_fts` or `ibroute` wrote it, and not OpenSM.
    pub is_from_diags: bool,
}

pub(super) struct Route<'a> {
    pub lid: u16,
    pub port: u8,
    remark: &'a [u8],
}

impl Route<'_> {
    /// The port GUID of the LID's owner, if the line names it.
    pub fn owner(&self) -> Option<u64> {
        let mut words = self.remark.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        words.find(|word| word.eq_ignore_ascii_case(b"portguid"))?;
        parse_number(words.next()?.get(..GUID_LEN)?).filter(|&guid| guid != 0)
    }
}

#[inline]
pub(super) fn parse(text: &[u8]) -> Result<Line<'_>, Refusal> {
    match text {
        [b'0', b'x' | b'X', route @ ..] => Ok(Line::Route(route)),
        _ => parse_words(text),
    }
}

/// Parses a line that may be cut, if it shows that its numbers are whole: the tools pad them with zeros.
pub(super) fn parse_if_whole(text: &[u8]) -> Option<Line<'_>> {
    let line = parse(text).ok()?;
    let is_whole = match line {
        Line::Route(route) => parse_route(route).is_ok() && split_port(split_word(route).1).0.len() >= 3,
        Line::Heading(_) => text.split(u8::is_ascii_whitespace).any(|word| is_guid(word.get(..GUID_LEN))),
        _ => true,
    };
    is_whole.then_some(line)
}

fn is_guid(word: Option<&[u8]>) -> bool {
    word.and_then(parse_number).is_some()
}

/// Parses `0003 013 : (Switch ...)`, `0003 013 # Switch ...`, `0003 : 013 : 02 : yes` or `0003 : UNREACHABLE`.
#[inline]
pub(super) fn parse_route(text: &[u8]) -> Result<Route<'_>, Refusal> {
    let (lid, rest) = split_word(text);
    let lid = parse_digits(lid, 16).filter(|&lid| lid < UNICAST_LIDS as u64);
    let lid = lid.ok_or(Refusal::Bad("expected a unicast LID, up to 0xbfff"))? as u16;
    let (port, remark) = split_port(rest);
    let port = match parse_digits(port, 10) {
        Some(number) => u8::try_from(number).ok(),
        None => port.eq_ignore_ascii_case(b"unreachable").then_some(Table::NO_ROUTE),
    };
    let port = port.filter(|_| matches!(remark, [] | [b':' | b'#', ..]));
    Ok(Route { lid, port: port.ok_or(Refusal::Bad("expected a port from 0 to 255 after the LID"))?, remark })
}

#[inline]
fn split_port(text: &[u8]) -> (&[u8], &[u8]) {
    split_word(text.strip_prefix(b":").map_or(text, <[u8]>::trim_ascii_start))
}

fn parse_words(text: &[u8]) -> Result<Line<'static>, Refusal> {
    const NO_GUID: Refusal = Refusal::Bad("expected the switch's GUID in this heading");
    let text = String::from_utf8_lossy(text).to_ascii_lowercase();
    Ok(match text.split_ascii_whitespace().collect::<Vec<_>>().as_slice() {
        ["unicast", "lids", rest @ ..] => Line::Heading(parse_heading(rest).ok_or(NO_GUID)?),
        // Each release of OpenSM and ibdiagnet has its own prefix for this word.
        [title, rest @ ..] if title.ends_with("dump_ucast_routes:") => {
            Line::Heading(Heading { guid: number_after("switch", rest).ok_or(NO_GUID)?, ..Heading::default() })
        }
        ["multicast", "mlids", ..] => Line::OtherHeading,
        ["plft_num:", number] if *number != "0" => Line::OtherHeading,
        [count, "valid", "lids", "dumped"] => Line::Count { routes: count.parse().ok() },
        [_, .., "lids" | "mlids", "dumped"] => Line::Count { routes: None },
        _ => Line::Remark,
    })
}

/// Parses the words of `[0x0-0x40] of switch Lid 2 guid 0x0002c90200000001 (leaf0):`.
fn parse_heading(words: &[&str]) -> Option<Heading> {
    let guid = number_after("guid", words)?;
    let address = words.split(|&word| word == "guid").next()?;
    let switch_lid = number_after("lid", address).and_then(|lid| lid.try_into().ok());
    let bound = |text| parse_number(text).map(|lid| lid.min(UNICAST_LIDS as u64 - 1) as usize);
    let span = words[0].trim_matches(['[', ']']).split_once('-');
    let lids = span.and_then(|(first, last)| Some(bound(first)?..bound(last)? + 1));
    Some(Heading { guid, switch_lid, lids, is_from_diags: words[0].starts_with("[0x") })
}

fn number_after(name: &str, words: &[&str]) -> Option<u64> {
    parse_number(words.iter().skip_while(|&&word| word != name).nth(1)?.trim_end_matches(':'))
}
