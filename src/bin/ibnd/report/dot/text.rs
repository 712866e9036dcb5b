//! Untrusted text, made fit for a label.

use ibnetdisc::Printable;

/// Graphviz refuses a string of over 16 KiB, and a picture has several of these in one.
const MOST_CHARACTERS: usize = 400;

/// Breaks `text` after any of `breaks`, or within a word that is too long.
pub fn wrap(text: &str, width: usize, breaks: &[char]) -> Vec<String> {
    let mut lines = Vec::<Vec<char>>::new();
    for word in visible(text).split_inclusive(breaks).map(|word| word.chars().collect::<Vec<_>>()) {
        for piece in word.chunks(width + 2) {
            match lines.last_mut().filter(|line| line.len() + piece.len() <= width) {
                Some(line) => line.extend(piece),
                None => lines.push(piece.to_vec()),
            }
        }
    }
    lines.into_iter().map(String::from_iter).collect()
}

/// Spells out what a terminal acts on, and Unicode's noncharacters, of which XML forbids some.
fn visible(text: &str) -> String {
    let mut visible = String::new();
    for character in Printable(text).to_string().chars().take(MOST_CHARACTERS) {
        if matches!(character, '\u{fdd0}'..='\u{fdef}') || u32::from(character) & 0xFFFE == 0xFFFE {
            visible.extend(character.escape_unicode());
        } else {
            visible.push(character);
        }
    }
    visible
}

/// Lines from [`wrap`], joined by `separator`. Graphviz reads backslashes and HTML entities even inside quotes.
pub fn label(lines: &[String], separator: &str) -> String {
    lines
        .iter()
        .map(|line| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
        .collect::<Vec<_>>()
        .join(separator)
}

/// Graphviz decodes a tooltip twice, and copies what then looks like an entity into the SVG, so these have no `&`.
pub fn tooltip<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = lines.map(|line| visible(line).replace('\\', "\u{2216}").replace('"', "\\\"").replace('&', "\u{ff06}"));
    lines.collect::<Vec<_>>().join("\\n")
}
