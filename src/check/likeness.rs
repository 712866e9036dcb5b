//! How the checks tell what is usual, and which devices are meant to be alike.

use std::hash::Hash;

use crate::fabric::Node;
use crate::grow::Map;

/// How often each value occurs, in the order of the values.
pub(super) fn tally<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut values: Vec<_> = values.into_iter().map(|value| (value, 1)).collect();
    values.sort_unstable();
    values.dedup_by(|next, kept| {
        kept.1 += usize::from(next.0 == kept.0);
        next.0 == kept.0
    });
    values
}

/// Each value once, in order.
pub(super) fn distinct<T: Ord>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    tally(values).into_iter().map(|(value, _)| value).collect()
}

/// The most common value, and how often it occurs. A tie goes to the larger, since cables fail more often than
/// they are added.
pub(super) fn most_common<T: Ord>(values: impl IntoIterator<Item = T>) -> Option<(T, usize)> {
    tally(values).into_iter().max_by_key(|&(_, count)| count)
}

/// The middle value, or the larger of the two.
pub(super) fn median(values: impl IntoIterator<Item = u32>) -> Option<u32> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_unstable();
    values.get(values.len() / 2).copied()
}

/// Gathers the items that have one key. Keys and items stay in the order in which they came.
pub(super) fn gather<K: Eq + Hash, T>(keyed: impl IntoIterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let (mut positions, mut lists) = (Map::default(), Vec::new());
    for (key, item) in keyed {
        let position = *positions.entry(key).or_insert(lists.len());
        if position == lists.len() {
            lists.push(Vec::new());
        }
        lists[position].push(item);
    }
    let mut keys: Vec<_> = positions.into_iter().collect();
    keys.sort_unstable_by_key(|&(_, position)| position);
    keys.into_iter().map(|(key, _)| key).zip(lists).collect()
}

/// A name with `#` for each of its numbers, in lower case.
pub(super) fn pattern(name: &[u8]) -> Vec<u8> {
    let runs = name.trim_ascii().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| if run[0].is_ascii_digit() { b'#' } else { run[0].to_ascii_lowercase() }).collect()
}

/// The [`pattern`] of a switch's description. Words such as `84FA` or `B09` are numbers too: they come from a GUID
/// or from a rack's place, and say nothing of what the switch does.
pub(super) fn switch_pattern(switch: Node<'_>) -> Vec<u8> {
    let words = switch.description().bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric());
    let is_number = |word: &[u8]| word.iter().all(u8::is_ascii_hexdigit) && word.iter().any(u8::is_ascii_digit);
    pattern(&words.flat_map(|word| if is_number(word) { b"0" } else { word }).copied().collect::<Vec<_>>())
}
