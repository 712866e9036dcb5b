//! The one line reader that every text format goes through.

use std::io::{self, BufRead, Read};

use super::cache::CacheFault;
use crate::fabric::BuildError;

const LONGEST_LINE: usize = 4096;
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
    /// A line is well formed, but no fabric can be as it says.
    #[error("line {number}: {cause}")]
    Record {
        /// The line's number, from 1.
        number: u64,
        /// What cannot be.
        cause: BuildError,
    },
    /// It is a cache file, and was refused as one.
    #[error("{0}")]
    Cache(#[from] CacheFault),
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
    Record(BuildError),
}

impl From<BuildError> for Refusal {
    fn from(cause: BuildError) -> Self {
        Self::Record(cause)
    }
}

/// A line that made no sense, in a file where that stops nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SkippedLine {
    /// The line's number, from 1.
    pub number: u64,
    /// What is wrong with it.
    pub reason: &'static str,
}

/// Gives `take` each line, trimmed, that is neither blank nor a comment.
pub(crate) fn for_each_line(
    reader: impl BufRead,
    mut take: impl FnMut(&[u8]) -> Result<(), Refusal>,
) -> Result<(), TextFault> {
    let mut is_first = true;
    for_each_numbered_line(reader, |_, line| {
        if is_blank(line) {
            return Ok(());
        }
        match (take(line), std::mem::take(&mut is_first)) {
            (Err(Refusal::Prose(_)), true) => Ok(()),
            (outcome, _) => outcome,
        }
    })
}

/// Like [`for_each_line`], but goes on after a line that `take` refuses.
pub(crate) fn for_each_line_leniently(
    reader: impl BufRead,
    mut take: impl FnMut(&[u8]) -> Result<(), Refusal>,
) -> Result<Vec<SkippedLine>, TextFault> {
    let mut skipped = Vec::new();
    let mut is_first = true;
    for_each_numbered_line(reader, |number, line| {
        if is_blank(line) {
            return Ok(());
        }
        match (take(line), std::mem::take(&mut is_first)) {
            (Err(Refusal::Prose(_)), true) => {}
            (Err(Refusal::Bad(reason) | Refusal::Prose(reason)), _) => skipped.push(SkippedLine { number, reason }),
            (outcome, _) => outcome?,
        }
        Ok(())
    })?;
    Ok(skipped)
}

/// Gives `take` each line, trimmed, with its number. Only a line that straddles two of the reader's buffers is copied.
pub(crate) fn for_each_numbered_line(
    mut reader: impl BufRead,
    mut take: impl FnMut(u64, &[u8]) -> Result<(), Refusal>,
) -> Result<(), TextFault> {
    let mut number = 0;
    let mut give = |raw: &[u8]| {
        number += 1;
        trimmed(raw, number).and_then(|line| take(number, line)).map_err(|refusal| match refusal {
            Refusal::Bad(reason) | Refusal::Prose(reason) => TextFault::Line { number, reason },
            Refusal::Record(cause) => TextFault::Record { number, cause },
        })
    };
    let mut straddler = Vec::new();
    loop {
        straddler.clear();
        if reader.by_ref().take(LONGEST_LINE as u64 + 1).read_until(b'\n', &mut straddler)? == 0 {
            return Ok(());
        }
        give(&straddler)?;
        let buffer = match reader.fill_buf() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            // A terminal gives its end only once.
            Ok([]) => return Ok(()),
            buffer => buffer?,
        };
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', buffer) {
            give(&buffer[start..=end])?;
            start = end + 1;
        }
        reader.consume(start);
    }
}

#[inline]
fn trimmed(raw: &[u8], number: u64) -> Result<&[u8], Refusal> {
    let line = trim(raw);
    if number == 1 && line.contains(&0) {
        Err(Refusal::Bad("this is not ASCII or UTF-8 text"))
    } else if number == 1 && line.contains(&b'\r') {
        Err(Refusal::Bad("lines must end in LF or CRLF, not in CR alone"))
    } else if raw.len() > LONGEST_LINE {
        Err(Refusal::Bad("longer than the limit of 4096 bytes"))
    } else {
        Ok(line)
    }
}

/// A line without its byte-order mark, and the blanks at either end.
#[inline]
pub(crate) fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii()
}

/// What is left of a line. Each step passes over blanks first, and takes nothing if it fails.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    pub fn new(line: &'a [u8]) -> Self {
        Self(line)
    }

    #[inline]
    pub fn rest(self) -> &'a [u8] {
        self.0.trim_ascii_start()
    }

    /// Takes `word`, in either letter case.
    #[inline(always)]
    pub fn word(&mut self, word: &[u8]) -> Option<()> {
        let (start, rest) = self.rest().split_at_checked(word.len())?;
        same_but_for_case(start, word).then(|| self.0 = rest)
    }

    /// Takes all up to the next blank.
    #[inline]
    pub fn any_word(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let word;
        (word, self.0) = rest.split_at(rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len()));
        word
    }

    /// Takes the first of the words that fits, and gives what goes with it.
    #[inline(always)]
    pub fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        for &(word, meaning) in choices {
            if self.word(word.as_bytes()).is_some() {
                return Some(meaning);
            }
        }
        None
    }

    /// Takes all the steps of `read`, or none.
    #[inline(always)]
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }

    #[inline]
    pub fn decimal<T: TryFrom<u64>>(&mut self) -> Option<T> {
        self.number::<T, 10, 19>(self.rest())
    }

    /// Takes up to 16 hexadecimal digits, with or without `0x`.
    #[inline]
    pub fn hex<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let ([b'0', b'x' | b'X', text @ ..] | text) = self.rest();
        self.number::<T, 16, 16>(text)
    }

    #[inline(always)]
    fn number<T: TryFrom<u64>, const RADIX: u8, const MOST_DIGITS: usize>(&mut self, text: &'a [u8]) -> Option<T> {
        let (mut value, mut len) = (0_u64, 0);
        for digit in text.iter().map(|&byte| DIGITS[usize::from(byte)]).take_while(|&digit| digit < RADIX) {
            value = value.wrapping_mul(RADIX.into()).wrapping_add(digit.into());
            len += 1;
        }
        let value = T::try_from(value).ok().filter(|_| (1..=MOST_DIGITS).contains(&len))?;
        self.0 = &text[len..];
        Some(value)
    }

    /// Takes all up to the first `end` and that too, and gives what came before it, blanks included.
    #[inline]
    pub fn until(&mut self, end: u8) -> Option<&'a [u8]> {
        self.0.iter().position(|&byte| byte == end).map(|at| self.split(at))
    }

    /// Like [`until`](Self::until), for the last `end`.
    #[inline]
    pub fn until_last(&mut self, end: u8) -> Option<&'a [u8]> {
        memchr::memrchr(end, self.0).map(|at| self.split(at))
    }

    fn split(&mut self, at: usize) -> &'a [u8] {
        let before = &self.0[..at];
        self.0 = &self.0[at + 1..];
        before
    }
}

/// Like `eq_ignore_ascii_case`, but for a constant `word` it compiles to one comparison a byte.
#[inline(always)]
pub(crate) fn same_but_for_case(text: &[u8], word: &[u8]) -> bool {
    let case_bit = |byte: u8| if byte.is_ascii_alphabetic() { 0x20 } else { 0 };
    text.len() == word.len() && (0..word.len()).all(|at| (text[at] ^ word[at]) & !case_bit(word[at]) == 0)
}

/// Each byte's value as a digit. Digits and letters alternate at random in a GUID, so a branch would be slow.
const DIGITS: [u8; 256] = {
    let mut values = [u8::MAX; 256];
    let mut byte = 0;
    while byte < values.len() {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value as u8;
        }
        byte += 1;
    }
    values
};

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
