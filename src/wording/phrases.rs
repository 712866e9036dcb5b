//! Small phrases that many sentences use.

/// Such as "1 switch" or "2 switches".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    let plural = if noun.ends_with("ch") || noun.ends_with('x') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { plural })
}

/// Words the first `most` of `items`, and counts the rest.
pub(crate) fn listed<T>(items: &[T], most: usize, separator: &str, word: impl Fn(&T) -> String) -> String {
    let shown = items.iter().take(most).map(word).collect::<Vec<_>>().join(separator);
    if items.len() > most { format!("{shown} and {} more", items.len() - most) } else { shown }
}

/// Such as "port 3" or "ports 3, 4".
pub(crate) fn port_numbers(numbers: impl IntoIterator<Item = u8>) -> String {
    let numbers: Vec<_> = numbers.into_iter().collect();
    format!("{} {}", if numbers.len() == 1 { "port" } else { "ports" }, listed(&numbers, 8, ", ", u8::to_string))
}
