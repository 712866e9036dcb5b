//! Node descriptions, which anyone with root on a host can set to any bytes.

use std::borrow::Cow;
use std::ffi::c_long;
use std::fmt::{self, Write};

use super::Data;

/// A node's NodeDescription, as it came from the wire.
///
/// It displays as text that is safe on a terminal: invalid UTF-8 is replaced, and characters that
/// move the cursor or reorder a line are escaped.
///
/// ```
/// let mut bytes = [0; 64];
/// bytes[..6].copy_from_slice(b"a\x1b[2J\xff");
/// assert_eq!(ibnetdisc::Description(bytes).to_string(), "a\\u{1b}[2J\u{fffd}");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Description(pub Data);

impl Description {
    /// Takes the first 64 of `bytes`, which is all that a node can hold.
    pub fn new(bytes: &[u8]) -> Self {
        let (mut data, len) = ([0; 64], bytes.len().min(64));
        data[..len].copy_from_slice(&bytes[..len]);
        Self(data)
    }

    /// The bytes before the first NUL.
    pub fn bytes(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    /// The text, with invalid UTF-8 replaced but control characters kept.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes())
    }

    /// Whether `character` could move a terminal's cursor or reorder its line.
    pub fn is_unprintable(character: char) -> bool {
        character.is_control()
            || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.text()).fmt(f)
    }
}

/// Any text, displayed as safely as a [`Description`] is.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| {
            if Description::is_unprintable(character) {
                write!(f, "{}", character.escape_default())
            } else {
                f.write_char(character)
            }
        })
    }
}

/// Reads a number as glibc's `atoi` does: blanks, a sign, digits, and then anything.
///
/// It saturates as a `long`, of which the result is the low bits.
pub(crate) fn atoi(text: &[u8]) -> i32 {
    let blanks = text.iter().take_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).count();
    let (sign, digits) = match &text[blanks..] {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    };
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    let append =
        |number: c_long, digit: &u8| number.saturating_mul(10).saturating_add(sign * c_long::from(digit - b'0'));
    digits.fold(0, append) as i32
}
