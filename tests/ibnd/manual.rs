//! The manuals keep step with the command.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::rig::IBND;
use crate::support::library::ROOT;
use crate::support::{run, text};

fn long_options(text: &str) -> BTreeSet<String> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    let is_option = |word: &&str| word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic));
    words.filter(is_option).map(str::to_owned).collect()
}

fn help(words: &[&str]) -> String {
    text(&run(Command::new(IBND).args(words).arg("--help")).stdout)
}

/// The options that a manual page lists. In mdoc, Fl supplies the first dash.
fn options_in_page(name: &str) -> BTreeSet<String> {
    let page = fs::read_to_string(format!("{ROOT}/man/{name}.1")).unwrap_or_else(|error| panic!("{name}.1: {error}"));
    let items: Vec<_> = page.lines().filter(|line| line.starts_with(".It Fl")).collect();
    long_options(&items.join(" ").replace(" -", " --"))
}

/// The options that a help text lists, and not those that its sentences mention.
fn options_in_help(help: &str) -> BTreeSet<String> {
    let items = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    items.flat_map(|line| long_options(line.split("  ").next().unwrap())).collect()
}

#[test]
fn the_manuals_name_exactly_the_commands_options() {
    let overview = help(&[]);
    let common = options_in_help(&overview);
    assert!(common.contains("--load-cache"));
    assert_eq!(options_in_page("ibnd"), common);

    let listing = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listing.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let commands: Vec<_> = names.filter(|name| !["help", "completions"].contains(name)).collect();
    assert!(commands.contains(&"scan"), "{commands:?}");
    let mut all = common.clone();
    for command in commands {
        let own = &options_in_help(&help(&[command])) - &common;
        assert_eq!(&options_in_page(&format!("ibnd-{command}")) - &common, own, "{command}");
        all.extend(own);
    }

    let pages =
        fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    let docs: String = pages.collect();
    let rows = docs.lines().filter(|line| line.starts_with("| `-"));
    assert_eq!(rows.flat_map(|row| long_options(row.split(" | ").next().unwrap())).collect::<BTreeSet<_>>(), all);
}
