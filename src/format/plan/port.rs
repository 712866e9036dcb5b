//! The ways in which a plan names a port.

use std::fmt;

/// Which node of a server or a box is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// It has only one.
    Whole,
    Adapter(String),
    Chip {
        board: Option<Board>,
        chip: Option<u8>,
    },
}

/// A director's line board or spine board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Board(char, u8);

/// It displays as what follows the device's name.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => Ok(()),
            Self::Adapter(adapter) => write!(f, " {adapter}"),
            Self::Chip { board, chip } => {
                board.map_or(Ok(()), |Board(letter, number)| write!(f, "/{letter}{number:02}"))?;
                chip.map_or(Ok(()), |chip| write!(f, "/U{chip}"))
            }
        }
    }
}

impl Board {
    pub fn parse(text: &str) -> Option<Self> {
        let lettered = |letter, words| numbered(text, words).map(|number| Self(letter, number));
        lettered('L', &["blade", "leaf", "l"][..]).or_else(|| lettered('S', &["spine", "s"]))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct PortName {
    pub part: Part,
    /// An adapter's name says nothing of its port.
    pub number: Option<u8>,
}

impl PortName {
    /// Reads `7`, `P7`, `Port 7`, `L16/U2/P20`, `Blade 16_Port 2/20`, `mlx5_0` or `mlx5_0/P2`.
    pub fn parse(text: &str) -> Option<Self> {
        let (front, last) = text.rsplit_once('/').map_or(("", text), |(front, last)| (front.trim(), last.trim()));
        if let Some(number) = numbered(last, PORT).filter(|&number| number != 0) {
            let part = if front.is_empty() { Some(Part::Whole) } else { chip(front).or_else(|| adapter(front)) };
            return Some(Self { part: part?, number: Some(number) });
        }
        // "Port 300" is wrong, and not a name.
        let is_number = |word: &&str| after_word(last, word).is_some_and(|rest| rest.parse::<f64>().is_ok());
        adapter(text).filter(|_| !PORT.iter().any(is_number)).map(|part| Self { part, number: None })
    }
}

const PORT: &[&str] = &["port", "p", ""];

fn adapter(text: &str) -> Option<Part> {
    text.contains(char::is_alphabetic).then(|| Part::Adapter(text.into()))
}

fn chip(text: &str) -> Option<Part> {
    const CHIP: &[&str] = &["u", "port"];
    let (board, chip) = match text.split_once(['/', '_']) {
        Some((board, chip)) => (Some(Board::parse(board.trim())?), Some(numbered(chip.trim(), CHIP)?)),
        None => (Board::parse(text), numbered(text, &["u"])),
    };
    (board.is_some() || chip.is_some()).then_some(Part::Chip { board, chip })
}

/// The number after one of `words`.
fn numbered(text: &str, words: &[&str]) -> Option<u8> {
    // A column with an empty cell comes out of some programs as decimals.
    words.iter().find_map(|word| after_word(text, word)?.trim_end_matches(".0").parse().ok())
}

/// What follows `word`, which may be in either case, and any blanks.
pub(super) fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (front, rest) = text.split_at_checked(word.len())?;
    front.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}
