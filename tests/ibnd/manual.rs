//! The manuals keep step with the command.

use std::collections::BTreeSet;
use std::process::Command;

use crate::rig::IBND;
use crate::support::{run, text};

fn long_options(text: &str) -> BTreeSet<String> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    let is_option = |word: &&str| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
    words.filter(is_option).map(str::to_owned).collect()
}

#[test]
fn the_manuals_name_exactly_the_commands_options() {
    let helps = [&[][..], &["scan"], &["fat-tree"], &["lft-balance"]];
    let help = helps.map(|words| text(&run(Command::new(IBND).args(words).arg("--help")).stdout)).concat();
    assert!(help.contains("--load-cache"));
    let page = include_str!("../../man/ibnd.1").lines().filter(|line| line.starts_with(".It Fl"));
    // In mdoc, Fl supplies the first dash.
    assert_eq!(long_options(&page.collect::<Vec<_>>().join(" ").replace(" -", " --")), long_options(&help));
    let tables = include_str!("../../docs/ibnd.md").lines().filter(|line| line.starts_with("| `-"));
    assert_eq!(long_options(&tables.collect::<String>()), long_options(&help));
}
