//! The one line reader that every text format goes through.

use std::io::{self, BufRead, Read};

use crate::grow::OutOfMemory;

const LONGEST_LINE: usize = 4096;
const MOST_TITLE_LINES: u32 = 1;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Why a text file was refused. No message quotes the file, which may hold a key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextFault {
    /// It could not be read.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// A line is wrong.
    #[error("line {number}: {reason}")]
    Line {
        /// The line's number, from 1.
        number: u64,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// It holds none of what it should.
    #[error("it holds no {0}")]
    Lacks(&'static str),
}

/// Why a line was not taken.
pub(crate) enum Refusal {
    /// It starts as data does, and goes wrong.
    Bad(&'static str),
    /// It does not look like data, so at the top of a file it is a title.
    Prose(&'static str),
    OutOfMemory,
}

impl From<OutOfMemory> for Refusal {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// Gives `take` each line, trimmed, that is neither blank nor a comment.
pub(crate) fn for_each_line(
    mut reader: impl BufRead,
    mut take: impl FnMut(&[u8]) -> Result<(), Refusal>,
) -> Result<(), TextFault> {
    let mut buffer = Vec::new();
    let mut titles_left = MOST_TITLE_LINES;
    for number in 1.. {
        buffer.clear();
        if reader.by_ref().take(LONGEST_LINE as u64 + 1).read_until(b'\n', &mut buffer)? == 0 {
            break;
        }
        let line = buffer.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&buffer).trim_ascii();
        let outcome = if number == 1 && line.contains(&0) {
            Err(Refusal::Bad("this is not ASCII or UTF-8 text"))
        } else if number == 1 && line.contains(&b'\r') {
            Err(Refusal::Bad("lines must end in LF or CRLF, not in CR alone"))
        } else if buffer.len() > LONGEST_LINE {
            Err(Refusal::Bad("longer than the limit of 4096 bytes"))
        } else if is_blank(line) {
            continue;
        } else {
            take(line)
        };
        match outcome {
            Ok(()) => titles_left = 0,
            Err(Refusal::Prose(_)) if titles_left > 0 => titles_left -= 1,
            Err(Refusal::Bad(reason) | Refusal::Prose(reason)) => return Err(TextFault::Line { number, reason }),
            Err(Refusal::OutOfMemory) => return Err(TextFault::Io(OutOfMemory.into())),
        }
    }
    Ok(())
}

/// Whether trimmed `text` is nothing, or only a comment.
pub(crate) fn is_blank(text: &[u8]) -> bool {
    matches!(text, [] | [b'#', ..])
}

/// The first word of trimmed `text`, and the rest.
pub(crate) fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let end = text.iter().position(|&byte| byte.is_ascii_whitespace() || byte == b'#').unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

pub(crate) fn parse_digits(digits: &[u8], radix: u32) -> Option<u64> {
    let append = |number: u64, &digit: &u8| {
        number.checked_mul(radix.into())?.checked_add(char::from(digit).to_digit(radix)?.into())
    };
    digits.iter().try_fold(0, append).filter(|_| !digits.is_empty())
}

/// Reads a number as infiniband-diags and OpenSM do: hexadecimal after `0x`, octal after `0`, else decimal.
///
/// ```
/// assert_eq!(ibnetdisc::parse_number("0X1f"), Some(31));
/// assert_eq!(ibnetdisc::parse_number("1f"), None);
/// ```
pub fn parse_number(text: impl AsRef<[u8]>) -> Option<u64> {
    match text.as_ref() {
        [b'0', b'x' | b'X', digits @ ..] => parse_digits(digits, 16),
        digits @ [b'0', ..] => parse_digits(digits, 8),
        digits => parse_digits(digits, 10),
    }
}

/// The GUID that starts a line, and the rest of the line.
pub(crate) fn split_guid(line: &[u8]) -> Result<(u64, &[u8]), Refusal> {
    const EXPECTED: &str = "expected a GUID: 0x and up to 16 hexadecimal digits";
    /// No smaller number has a vendor's prefix, so in decimal it is a year or a count.
    const LOWEST_DECIMAL: u64 = 1 << 20;
    let (word, rest) = split_word(line);
    let has_prefix = word.windows(2).any(|pair| pair.eq_ignore_ascii_case(b"0x"));
    let is_bare = word.iter().filter(|byte| byte.is_ascii_hexdigit()).count() >= 12;
    match parse_number(word) {
        // Without its 0x, a GUID that happens to have no letters would read as another number.
        Some(guid) if has_prefix || (guid >= LOWEST_DECIMAL && !word.starts_with(b"0")) => Ok((guid, rest)),
        _ if has_prefix || is_bare => Err(Refusal::Bad(EXPECTED)),
        _ => Err(Refusal::Prose(EXPECTED)),
    }
}
