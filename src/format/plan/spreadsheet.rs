//! A plan as CSV: device, port, device, port, and then any other columns.

use csv::{ReaderBuilder, StringRecord};

use super::port::PortName;
use super::{Plan, PlanFault};

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];

/// How many rows are tried with each delimiter, and may stand above the first cable.
const ROWS_SAMPLED: usize = 100;

pub fn read(text: &str, plan: &mut Plan) -> Result<(), PlanFault> {
    let sampled =
        |&delimiter: &u8| rows(text, delimiter).take(ROWS_SAMPLED).filter(|row| cable(&cells(row)).is_ok()).count();
    let delimiter = DELIMITERS.into_iter().rev().max_by_key(sampled).unwrap_or(b',');
    if sampled(&delimiter) == 0 && !rows(text, delimiter).take(ROWS_SAMPLED).any(|row| has_number(cells(&row)[1])) {
        return Err(PlanFault::NoCable);
    }
    let mut header = None;
    let mut has_begun = false;
    for (number, row) in rows(text, delimiter).enumerate() {
        let cells = cells(&row);
        let refusal = |reason| PlanFault::Line { number: line_of(&row, text), reason };
        if has_open_quote(&row, delimiter) {
            return Err(refusal("a quote is not closed".into()));
        }
        if header.as_ref().is_some_and(|header| self::cells(header) == cells) || is_unused_port(&cells) {
            continue;
        }
        if !has_begun && number < ROWS_SAMPLED && is_heading(&cells, text, delimiter) {
            header = Some(row);
            continue;
        }
        has_begun = true;
        let added = cable(&cells).and_then(|ends| plan.add_cable(ends));
        added.map_err(refusal)?;
    }
    Ok(())
}

/// The rows that are neither empty nor comments.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    // Text in memory, with rows of any length, cannot fail.
    reader.into_records().flatten().filter(|row| cells(row)[0].is_some_and(|first| !first.starts_with('#')))
}

/// The reader's own count is that of the blank lines before a row.
fn line_of(row: &StringRecord, text: &str) -> u64 {
    row.position().map_or(1, |at| {
        let blanks = text.bytes().skip(at.byte() as usize).take_while(|byte| matches!(byte, b'\r' | b'\n'));
        at.line() + blanks.filter(|&byte| byte == b'\n').count() as u64
    })
}

type Cells<'a> = [Option<&'a str>; 4];

/// The first four cells, right of any empty margin.
fn cells(row: &StringRecord) -> Cells<'_> {
    // After a blank, the reader takes a quote for text.
    let mut cells = row
        .iter()
        .map(|cell| cell.trim())
        .skip_while(|cell| cell.is_empty())
        .map(|cell| cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell));
    std::array::from_fn(|_| cells.next())
}

fn has_number(cell: Option<&str>) -> bool {
    cell.and_then(PortName::parse).is_some_and(|port| port.number.is_some())
}

/// A remark may have several lines, but none of them is a cable.
fn has_open_quote(row: &StringRecord, delimiter: u8) -> bool {
    let mut swallowed = row.iter().filter_map(|cell| cell.split_once('\n')).flat_map(|(_, rest)| rows(rest, delimiter));
    swallowed.any(|row| has_number(cells(&row)[1]) || has_number(cells(&row)[3]))
}

fn is_unused_port(cells: &Cells<'_>) -> bool {
    cells[2..] == [Some(""); 2] && has_number(cells[1])
}

/// Whether a row above the first cable is a title or a header, and not a cable that is wrong.
fn is_heading(cells: &Cells<'_>, text: &str, delimiter: u8) -> bool {
    let [Some(device), Some(port), Some(far_device), Some(far_port)] = *cells else {
        return !cells[1..].iter().any(|&cell| has_number(cell));
    };
    // As in "Device 1,Port 1,Device 2,Port 2", which reads as a cable.
    let counts_up = |first: &str, second: &str| {
        first.strip_suffix('1').is_some_and(|stem| second.strip_suffix('2') == Some(stem) && !stem.is_empty())
    };
    let has_digit = |cell: &str| cell.contains(|it: char| it.is_ascii_digit());
    let has_ports = cells[1..].iter().any(|&cell| has_number(cell)) || (has_digit(port) && has_digit(far_port));
    let shares_a_device = |other: &Cells<'_>| {
        other != cells
            && [other[0], other[2]].iter().flatten().any(|it| !it.is_empty() && [device, far_device].contains(it))
    };
    let is_cable = |row: &StringRecord| cable(&self::cells(row)).is_ok() && has_digit(row.as_slice());
    (!has_ports || (counts_up(device, far_device) && counts_up(port, far_port)))
        && !rows(text, delimiter).any(|row| shares_a_device(&self::cells(&row)) && is_cable(&row))
}

fn cable<'a>(cells: &Cells<'a>) -> Result<[(&'a str, PortName); 2], String> {
    const COLUMNS: &str = "the first four columns must be device, port, device, port";
    let end = |device: Option<&'a str>, port: Option<&str>| {
        let is_given = |cell: &&str| !cell.is_empty();
        let (device, port) = device.filter(is_given).zip(port.filter(is_given)).ok_or(COLUMNS)?;
        if device.parse::<u8>().is_ok() {
            return Err(format!("\"{device}\" is no device; {COLUMNS}"));
        }
        let expected = || format!("\"{port}\" is no port; expected one such as 7, P7, Port 7, L16/U2/P20 or mlx5_0");
        Ok((device, PortName::parse(port).ok_or_else(expected)?))
    };
    Ok([end(cells[0], cells[1])?, end(cells[2], cells[3])?])
}
