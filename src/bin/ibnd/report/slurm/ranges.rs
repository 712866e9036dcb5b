//! Slurm's host ranges, such as `node[01-16,20]`.

use std::fmt::Write;

/// Slurm refuses a longer range.
const LONGEST_RANGE: u64 = 16 << 10;
/// A number with more is part of the name, since it may not fit Slurm's integers.
const MOST_DIGITS: usize = 18;

/// Whether Slurm takes `character` as part of a name, and not as syntax.
pub fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

/// Sorts `leaf2` before `leaf10`: the name without its last digits, how many they are, and those digits.
pub fn sort_key(name: &str) -> (&str, usize, &str) {
    let prefix = name.trim_end_matches(|character: char| character.is_ascii_digit());
    let (prefix, digits) =
        name.split_at(if name.len() - prefix.len() > MOST_DIGITS { name.len() } else { prefix.len() });
    (prefix, digits.len(), digits)
}

/// The distinct `names` as one list.
pub fn compress<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let mut keys: Vec<_> = names.map(sort_key).collect();
    keys.sort_unstable();
    let mut list = String::new();
    for family in keys.chunk_by(|a, b| a.0 == b.0 && a.1 != 0) {
        list.extend([if list.is_empty() { "" } else { "," }, family[0].0]);
        if let [(_, _, digits)] = family {
            list += digits;
            continue;
        }
        let mut separator = '[';
        for run in family.chunk_by(|a, b| follows(a.2, b.2)) {
            let (first, last) = (run[0].2, run[run.len() - 1].2);
            let _ = if run.len() == 1 {
                write!(list, "{separator}{first}")
            } else {
                write!(list, "{separator}{first}-{last}")
            };
            separator = ',';
        }
        list.push(']');
    }
    list
}

/// Whether a range can go on from the digits `a` to `b`. It pads every number as its first is padded.
fn follows(a: &str, b: &str) -> bool {
    let is_padded_alike = a.len() == b.len() || !b.starts_with('0');
    let numbers = a.parse::<u64>().ok().zip(b.parse::<u64>().ok());
    is_padded_alike && numbers.is_some_and(|(a, b)| b == a + 1 && b % LONGEST_RANGE != 0)
}
