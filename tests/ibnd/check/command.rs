//! The command's report and options.

use ibnetdisc::Speed;
use ibnetdisc_sim::shapes;

use crate::rig::{IBND, Saved, dump, guid, invoke};
use crate::support;

#[test]
fn a_clean_report_says_what_was_checked_and_what_was_not() {
    let topology = shapes::parse("directors:2:8:2:4").unwrap().routed();
    let saved = Saved::new(&topology);
    let outcome = saved.ibnd("check");
    assert!(outcome.status == 0 && outcome.out.starts_with("No findings.\nChecked: "), "{outcome:?}");
    assert!(outcome.out.contains("the uplinks of 8 switches; the inside of 2 directors; the adapters of 32 servers"));
    assert!(outcome.out.contains("Not checked: routes"));
    saved.write("lfts", dump(&topology));
    assert!(!saved.ibnd("check --lfts lfts").out.contains("Not checked"));
}

#[test]
fn a_finding_is_one_line_with_both_ports_until_it_is_accepted() {
    let mut topology = shapes::fat_tree(32, 8);
    topology.pull((33, 5));
    let saved = Saved::new(&topology);
    let outcome = saved.ibnd("check");
    let line = format!(
        "warning: \"leaf1\" ({}) lacks 1 of its 4 uplinks: port 5 to \"spine0\" ({}) port 2",
        guid(&topology, 33),
        guid(&topology, 40)
    );
    assert_eq!((outcome.status, outcome.out.lines().next()), (1, Some(line.as_str())));
    saved.write("known", saved.ibnd("check --json").out);
    assert_eq!(saved.ibnd("check --accept known").status, 0);
}

#[test]
fn against_an_earlier_fabric_it_finds_what_siblings_cannot_show() {
    let mut topology = shapes::fat_tree(32, 8);
    let earlier = Saved::new(&topology);
    topology.pull((7, 1));
    let saved = Saved::new(&topology);
    assert_eq!(saved.ibnd("check").status, 0);
    let outcome = saved.ibnd(&format!("check --against {}", earlier.path("cache").display()));
    assert!(outcome.status == 1 && outcome.out.contains("node00007"), "{outcome:?}");
}

#[test]
fn hundreds_of_findings_take_at_most_120_lines() {
    let mut topology = shapes::fat_tree(1024, 16);
    for leaf in 0..128 {
        topology.degrade((1024 + leaf, 2), 1, Speed::Hdr);
    }
    for leaf in (0..128).step_by(2) {
        topology.pull((1024 + leaf, 9 + leaf as u8 % 8));
    }
    let saved = Saved::new(&topology);
    assert!(saved.ibnd("check").out.lines().count() <= 120);
    assert!(saved.ibnd("check -v").out.lines().count() > 128);
}

#[test]
fn a_link_list_with_no_speeds_still_shows_a_narrow_link() {
    let end = |kind: &str, node: u8, port: u8| {
        format!(
            "{{ {kind} Ports:08 SystemGUID:{node:016x} NodeGUID:{node:016x} PortGUID:{node:016x} VenID:000002C9 \
             DevID:0000 Rev:000000A0 {{node{node}}} LID:{node:04X} PN:{port:02X} }}"
        )
    };
    let line = |host, width| format!("{} {} PHY={width} LOG=ACT\n", end("SW", 1, host), end("CA", host, 1));
    let saved = Saved::new(&shapes::fat_tree(2, 4));
    saved.write("list", [line(2, "4x"), line(3, "1x")].concat());
    let outcome = invoke(saved.command(IBND), "check list");
    assert!(outcome.out.contains("runs at 1x, where like links run at 4x"), "{outcome:?}");
}

#[test]
fn a_file_that_ends_among_its_switches_gets_no_false_warnings() {
    let saved = Saved::new(&shapes::parse("rails:3:6:4:3:2").unwrap());
    let whole = support::run(saved.command("/usr/sbin/ibnetdiscover").args(["--load-cache", "cache"])).stdout;
    let lines: Vec<_> = whole.split_inclusive(|&byte| byte == b'\n').collect();
    saved.write("cut", lines[..120].concat());
    let outcome = invoke(saved.command(IBND), "check cut");
    assert!(
        outcome.status == 1 && !outcome.out.contains("warning") && outcome.out.contains("cut short"),
        "{outcome:?}"
    );
}

#[test]
fn a_leaf_that_a_file_shows_with_no_uplink_is_an_error() {
    let topology = shapes::fat_tree(32, 8);
    let saved = Saved::new(&topology);
    let whole = support::run(saved.command("/usr/sbin/ibnetdiscover").args(["--load-cache", "cache"])).stdout;
    let (text, mut record) = (support::text(&whole), "");
    let kept = text.lines().filter(|line| {
        record = if line.starts_with('[') { record } else { line };
        let joins = |here, there| record.contains(here) && line.contains(there);
        !joins("\"leaf2\"", "spine") && !joins("spine", "\"leaf2\"")
    });
    saved.write("edited", kept.collect::<Vec<_>>().join("\n") + "\n");
    let outcome = invoke(saved.command(IBND), "check edited");
    let line = format!("error: no path joins the rest of the fabric to \"leaf2\" ({})\n\n", guid(&topology, 34));
    assert!(outcome.status == 1 && outcome.out.starts_with(&line), "{outcome:?}");
}
