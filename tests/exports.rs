//! The shared library's name, symbols and needs are those that programs built against stock expect, and no more.

mod support;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use support::library::{ROOT, build_folder};

fn ours() -> PathBuf {
    build_folder().join("libibnetdisc.so.5")
}

fn output_of(command: &mut Command) -> String {
    support::text(&support::run(command.env("LC_ALL", "C")).stdout)
}

/// Each as `name@@version`, but for the symbols that stand for the versions themselves.
fn exports(library: &Path) -> BTreeSet<String> {
    let listing = output_of(Command::new("nm").args(["-D", "--defined-only", "--with-symbol-versions"]).arg(library));
    let symbols = listing.lines().filter(|line| !line.contains(" A IBNETDISC_"));
    symbols.map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
}

/// What `objdump -p` lists after `tag`.
fn dynamic_entries(tag: &str) -> Vec<String> {
    let headers = output_of(Command::new("objdump").arg("-p").arg(ours()));
    headers.lines().filter_map(|line| Some(line.trim().strip_prefix(tag)?.trim().to_owned())).collect()
}

#[test]
fn it_exports_stocks_symbols_and_ours_and_nothing_else() {
    let stock = output_of(Command::new("cc").arg("-print-file-name=libibnetdisc.so.5"));
    let mut expected = exports(Path::new(stock.trim()));
    assert_eq!(expected.iter().filter(|symbol| symbol.ends_with("@@IBNETDISC_1.0")).count(), 18);
    for suffix in ["", "en", "sup"] {
        expected.extend(["get", "dump"].map(|verb| format!("ibnd_{verb}_agg_linkspeedext{suffix}@@IBNETDISC_1.1")));
    }
    let others = [
        "ibnd_get_agg_linkspeedext_field@@IBNETDISC_1.1",
        "ibnd_dump_agg_linkspeedext_bits@@IBNETDISC_1.1",
        "ibnd_fabric_completeness@@IBNETDISC_EXT_1.0",
        "ibnd_iter_problems@@IBNETDISC_EXT_1.0",
    ];
    expected.extend(others.map(String::from));
    assert_eq!(exports(&ours()), expected);
}

#[test]
fn each_version_inherits_the_one_before() {
    let versions = output_of(Command::new("readelf").arg("--version-info").arg(ours()));
    let definitions = versions.split("Version definition").nth(1).unwrap().split("Version needs").next().unwrap();
    let names: Vec<_> = definitions.split_whitespace().filter(|word| word.starts_with("IBNETDISC")).collect();
    assert_eq!(names, ["IBNETDISC_1.0", "IBNETDISC_1.1", "IBNETDISC_1.0", "IBNETDISC_EXT_1.0", "IBNETDISC_1.1"]);
}

#[test]
fn it_has_stocks_name_and_needs_no_unusual_library() {
    assert_eq!(dynamic_entries("SONAME"), ["libibnetdisc.so.5"]);
    let usual = ["libibumad.so.3", "libibmad.so.5", "libgcc_s.so.1", "libc.so.6", "libpthread.so.0", "libdl.so.2"];
    let needs = dynamic_entries("NEEDED");
    assert!(needs.iter().any(|need| need == usual[0]), "{needs:?}");
    assert!(needs.iter().all(|need| usual.contains(&need.as_str()) || need.starts_with("ld")), "{needs:?}");
    assert!(dynamic_entries("RUNPATH").is_empty() && dynamic_entries("RPATH").is_empty());
}

#[test]
fn it_links_none_of_the_commands_code() {
    let symbols = output_of(Command::new("nm").arg("--demangle").arg(ours()));
    // Code that was inlined has no symbol, but still names its file for a panic.
    let files = output_of(Command::new("strings").arg(ours()));
    let has_code_of = |module: &str| {
        symbols.contains(&format!("ibnetdisc::{module}::"))
            || files.contains(&format!("src/{}", module.replace("::", "/")))
    };
    assert!(has_code_of("query::discover") && has_code_of("format::cache"));

    let modules_in = |folder: &str| -> Vec<String> {
        let files = std::fs::read_dir(format!("{ROOT}/src/{folder}")).unwrap();
        files.map(|file| format!("{folder}::{}", file.unwrap().path().file_stem().unwrap().to_str().unwrap())).collect()
    };
    let mut others = ["check", "wording", "mad::performance"].map(String::from).to_vec();
    others.extend([modules_in("format"), modules_in("query")].concat());
    others.retain(|module| {
        !["format::cache", "query::discover", "query::paths"].contains(&module.as_str()) && has_code_of(module)
    });
    assert_eq!(others, [""; 0]);
}
