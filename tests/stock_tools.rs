//! Stock's unmodified tools print the same on both libraries.

mod support;

use std::fs;

use ibnetdisc_sim::shapes;
use support::harness::{Bench, assert_same, fabric, ordinary_fabrics, said};
use support::ibsim::Ibsim;
use support::library::Library::{self, Ours, Stock};
use support::library::build_folder;

/// A tool's exit code and output, less the lines that timing changes. `@` in `line` stands for the library's name.
fn tool(sim: &Ibsim, library: Library, line: &str) -> String {
    let line = line.replace('@', &format!("{library:?}"));
    let mut words = line.split(' ');
    let output = Bench::Ibsim(sim).command(library, words.next().unwrap()).args(words).output().unwrap();
    let code = output.status.code().unwrap_or_else(|| panic!("{line} on {library:?}: {}", output.status));
    let text = support::text(&output.stdout);
    let lines: Vec<_> =
        text.lines().filter(|line| !line.contains("generated on") && !line.contains("MADs used")).collect();
    format!("exit {code}\n{}", lines.join("\n"))
}

#[track_caller]
fn agreed(sim: &Ibsim, line: &str) -> String {
    let [stock, ours] = [Stock, Ours].map(|library| tool(sim, library, line));
    assert_same(&stock, &ours, line);
    ours
}

#[track_caller]
fn assert_agreed(sim: &Ibsim, line: &str, expected: &str) {
    let output = agreed(sim, line);
    assert!(output.contains(expected), "{line} did not print {expected:?}:\n{output}");
}

#[test]
fn each_side_of_a_comparison_loads_its_own_library() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    let ours = format!("calling init: {}/libibnetdisc.so.5", build_folder().display());
    for name in ["ibnetdiscover", "iblinkinfo", "ibqueryerrors", "dump_fts", "ibcacheedit"] {
        for library in [Stock, Ours] {
            let mut command = Bench::Ibsim(&sim).command(library, name);
            let log = support::text(&command.arg("-V").env("LD_DEBUG", "libs").output().unwrap().stderr);
            assert!(log.contains("/libibnetdisc.so.5"), "{name}");
            assert_eq!(log.contains(&ours), library == Ours, "{name} on {library:?}");
            assert!(!log.contains("no version information"), "{name}");
        }
    }
}

#[test]
fn ibnetdiscover_and_iblinkinfo() {
    let random = (0..3).map(|seed| shapes::random(seed, 12).to_ibsim());
    for topology in ordinary_fabrics().iter().map(|name| fabric(name)).chain(random) {
        println!("{}", topology.lines().next().unwrap());
        let sim = Ibsim::start(&topology);
        for line in ["ibnetdiscover -o 1 --cache @.cache", "ibnetdiscover -o 1 -g -f", "ibnetdiscover -o 1 -l"] {
            assert_agreed(&sim, line, "0x");
        }
        assert_agreed(&sim, "ibnetdiscover -o 1 -p", "CA ");
        assert_agreed(&sim, "iblinkinfo -o 1", "==>");
        assert_agreed(&sim, "ibnetdiscover -g --load-cache Stock.cache", "caguid=");
        assert_agreed(&sim, "iblinkinfo -l --load-cache Stock.cache", "==>");
        assert_eq!(agreed(&sim, "ibnetdiscover -o 1 --diff @.cache"), "exit 0\n");
    }
}

#[test]
fn the_tools_that_follow_our_routes_on_a_managed_subnet() {
    let topology = shapes::fat_tree(12, 6);
    let sim = Ibsim::start(&format!(
        "{}do PerformanceSet \"N12\"[1] PortCounters.SymbolErrorCounter=7\n",
        topology.to_ibsim()
    ));
    sim.route(&[]);
    let leaf = topology.nodes[13].guid;
    assert_agreed(&sim, "dump_fts", "19 valid lids dumped");
    assert_agreed(&sim, "dump_fts -n -M", "Multicast mlids");
    assert_agreed(&sim, "ibqueryerrors --skip-sl -r", "SymbolErrorCounter == 7");
    assert_agreed(&sim, "ibqueryerrors --skip-sl --switch", "7 nodes checked");
    assert_agreed(&sim, "ibqueryerrors --skip-sl -r -D 0,1", "SymbolErrorCounter == 7");
    assert_agreed(&sim, "iblinkinfo --switches-only -p", "Active");
    assert_agreed(&sim, "iblinkinfo -D 0,1,4", "spine0");
    assert_agreed(&sim, "ibnetdiscover -m --cache @.cache", "Reported max hops discovered: 4");
    assert_agreed(&sim, &format!("iblinkinfo --load-cache @.cache --port-guid {leaf:#x}"), "leaf1");
}

#[test]
fn differences_from_a_baseline() {
    let mut topology = shapes::fat_tree(12, 8);
    let before = Ibsim::start(&topology.to_ibsim());
    agreed(&before, "ibnetdiscover --cache @.cache");
    topology.pull((12, 8));
    topology.pull((5, 1));
    topology.nodes[3].description = b"renamed".into();
    topology.nodes[4].ports[1].lid = 99;
    let after = Ibsim::start(&topology.to_ibsim());
    for file in ["Stock.cache", "Ours.cache"] {
        fs::copy(before.folder().join(file), after.folder().join(file)).unwrap();
        assert_agreed(&after, &format!("ibnetdiscover --diff {file}"), "< Ca");
        assert_agreed(&after, &format!("ibnetdiscover --diff {file} --diffcheck ca,sw,lid,nodedesc"), "renamed");
        assert_agreed(&after, &format!("iblinkinfo --diff {file} --diffcheck port,state"), "Down");
    }
}

#[test]
fn each_edit_of_ibcacheedit() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    agreed(&sim, "ibnetdiscover --cache @.cache");
    let edits = [
        ("--switchguid 0x3000:0xabc0", "switchguid=0xabc0"),
        ("--caguid 0x7000:0xabc0", "caguid=0xabc0"),
        ("--caguid 0x1000:0xabc0", "Initiated from node 000000000000abc0"),
        ("--sysimgguid 0x4000:0xabc0", "sysimgguid=0xabc0"),
        ("--portguid 0x7000:0x7001:0xabc1", "(abc1)"),
    ];
    for (number, (edit, expected)) in edits.into_iter().enumerate() {
        assert_eq!(agreed(&sim, &format!("ibcacheedit {edit} @.cache @-{number}.cache")), "exit 0\n");
        let [theirs, ours] = [Stock, Ours].map(|library| format!("{library:?}-{number}.cache"));
        let [their_bytes, our_bytes] = [&theirs, &ours].map(|file| fs::read(sim.folder().join(file)).unwrap());
        assert!(our_bytes.starts_with(&their_bytes), "{edit}");
        assert_agreed(&sim, &format!("ibnetdiscover -l -g --load-cache {theirs}"), "0x");
        let listing = said(Bench::Ibsim(&sim).command(Ours, "ibnetdiscover").args(["--load-cache", &ours])).out;
        assert!(listing.contains(expected), "{edit}:\n{listing}");
    }
}
