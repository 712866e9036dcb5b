//! Dumps that are damaged, old or in another form.

use ibnetdisc::check::routes::{PathFault, RouteCheck};
use ibnetdisc::format::tables::read_partial_tables;
use ibnetdisc_sim::{Topology, shapes};

use super::{LEAF, fdbs, kinds, routes};
use crate::rig::{Saved, dump};

/// The tables as `opensm-lfts.dump` has them, with the owner of each LID.
fn named_dump(topology: &Topology) -> String {
    let owner = |lid: usize| {
        let mut ports = topology.nodes.iter().flat_map(|node| (0..=1).map(move |port| (node, port)));
        ports
            .find(|(node, port)| usize::from(node.ports[usize::from(*port)].lid) == lid)
            .map(|(it, port)| it.port_guid(port))
    };
    let mut text = String::new();
    for switch in topology.nodes.iter().filter(|node| node.is_switch()) {
        let (top, lid, guid) = (switch.table.len() - 1, switch.ports[0].lid, switch.guid);
        text += &format!("Unicast lids [0-{top}] of switch Lid {lid} guid {guid:#018x} ('a switch'):\n");
        for (lid, port) in switch.table.iter().enumerate().filter(|(_, port)| **port != 255) {
            text += &format!("{lid:#06x} {port:03} # Channel Adapter portguid {:#018x}: 'a'\n", owner(lid).unwrap());
        }
        text += &format!("{top} lids dumped\n");
    }
    text
}

/// The kinds of finding in `routes`, which must be those of `lft-balance`, and the paths that are unknown.
fn verdict(topology: &Topology, tables: &str) -> (String, u64) {
    let saved = Saved::new(topology);
    saved.write("lfts", tables);
    let [routes, balance] = ["routes", "lft-balance"].map(|it| saved.ibnd(&format!("{it} --lfts lfts --json")));
    let (status, routes, balance) = ([routes.status, balance.status], routes.json(), balance.json());
    assert_eq!((kinds(&routes), &routes["failed_paths"]), (kinds(&balance), &0.into()));
    assert_eq!(status, [i32::from(!kinds(&routes).is_empty()); 2]);
    (kinds(&routes).join(" "), routes["unknown_paths"].as_u64().unwrap())
}

#[test]
fn a_dump_that_is_cut_anywhere_is_never_an_outage_and_never_passes() {
    let mut topology = shapes::fat_tree(24, 24);
    // A port of two digits can be cut to another port, and a host's route is to be the last line.
    topology.nodes[23].ports[1].lid = 40;
    let (topology, fabric) = (topology.clone().routed(), topology.scan());
    for text in [dump(&topology), named_dump(&topology), fdbs(&topology)] {
        let last_port_end = text.rfind("0x0028 ").unwrap() + if text.starts_with("dump") { 12 } else { 10 };
        for len in 100..text.len() {
            let mut check = RouteCheck::new(&fabric);
            read_partial_tables(&text.as_bytes()[..len], |table| check.add(table)).unwrap();
            let routes = check.finish(&[]);
            let faults: Vec<_> = routes.findings.iter().map(|finding| &finding.fault).collect();
            match faults[..] {
                [PathFault::DamagedDump { .. } | PathFault::MissingTables(_)] => assert!(len < last_port_end),
                [] => assert!(len >= last_port_end && routes.unknown_paths == 0, "{}", &text[..len]),
                _ => panic!("{faults:?} in {}", &text[..len]),
            }
        }
    }
}

#[test]
fn a_table_that_contradicts_itself_is_damage() {
    let topology = shapes::fat_tree(32, 8).routed();
    let line = "0x0009 005 : (Channel Adapter 'a')\n";
    let clean = dump(&topology);
    assert!(clean.contains(line));
    assert_eq!(
        verdict(&topology, &clean.replacen(line, &format!("{line}0x0009 006\n"), 1)),
        ("damaged_dump".into(), 4)
    );
    assert_eq!(verdict(&topology, &clean.replacen(line, "", 1)), ("damaged_dump".into(), 4));
    assert_eq!(verdict(&topology, &clean.replacen(line, &line.repeat(2), 1)), (String::new(), 0));
    let text = routes(&topology, &clean.replacen("0x000a ", "0x0009 ", 1), "").out;
    assert!(text.contains("the dump is damaged") && text.contains("more than one route for LID 9"), "{text}");
}

#[test]
fn a_dump_from_another_lid_assignment_is_told_as_such() {
    let before = shapes::fat_tree(32, 8).routed();
    assert_eq!(verdict(&before, &named_dump(&before)), (String::new(), 0));
    let mut swapped = before.clone();
    (swapped.nodes[3].ports[1].lid, swapped.nodes[20].ports[1].lid) = (21, 4);
    assert_eq!(verdict(&swapped, &named_dump(&before)), ("stale_dump".into(), 2 * 31));
    let mut renumbered = before.clone();
    renumbered.nodes[3].ports[1].lid = 100;
    assert_eq!(verdict(&renumbered, &named_dump(&before)), ("stale_dump".into(), 31));
    // Here only the headings name anything.
    assert_eq!(verdict(&before.clone().with_lmc(1), &dump(&before)), ("stale_dump".into(), 32 * 62));

    let mut recabled = before.clone();
    recabled.swap((LEAF, 1), (LEAF, 2));
    assert_eq!(kinds(&routes(&recabled, &named_dump(&before), "--json").json()), ["misdelivered"; 2]);
}

#[test]
fn lids_that_the_tool_skips_or_was_not_asked_for_are_unknown() {
    let mut topology = shapes::fat_tree(32, 8);
    topology.nodes[31].ports[1].lid = 64;
    let topology = topology.routed();
    let without =
        |text: &str, start: &str| text.split_inclusive('\n').filter(|it| !it.starts_with(start)).collect::<String>();
    let stock = without(&dump(&topology), "0x0040").replace("44 valid", "43 valid");
    assert_eq!(verdict(&topology, &stock), (String::new(), 31));
    assert!(routes(&topology, &stock, "").out.contains("Not checked: 31 paths"));
    let range = without(&dump(&topology), "0x0001").replace("44 valid", "43 valid").replace("[0x0-", "[0x2-");
    assert_eq!(verdict(&topology, &range), (String::new(), 31));
    // OpenSM skips nothing.
    assert_eq!(kinds(&routes(&topology, &without(&named_dump(&topology), "0x0040"), "--json").json()), ["dead_end"]);
}

#[test]
fn routes_to_ports_above_127_are_unknown_unless_the_table_lists_one() {
    let mut topology = shapes::fat_tree(140, 254).routed();
    let leaf = 140;
    topology.nodes[leaf].table[140] = 255;
    assert_eq!(kinds(&routes(&topology, &dump(&topology), "--json").json()), ["dead_end"]);
    topology.nodes[leaf].table.iter_mut().for_each(|port| *port = if *port > 127 { 255 } else { *port });
    let report = routes(&topology, &dump(&topology), "--json").json();
    assert_eq!((&report["failed_paths"], &report["unknown_paths"]), (&0.into(), &(127 * 13).into()));
}

#[test]
fn every_form_of_dump_gives_the_same_report() {
    let mut topology = shapes::fat_tree(32, 8).routed();
    topology.nodes[LEAF].table[1] = 255;
    let expected = routes(&topology, &dump(&topology), "--json");
    assert_eq!(kinds(&expected.json()), ["dead_end"]);
    let ibdiagnet =
        fdbs(&topology).replace("dump_ucast", "osm_ucast_mgr_dump_ucast").replace("LID  ", "PLFT_NUM: 0\nLID  ");
    for text in [
        named_dump(&topology),
        fdbs(&topology),
        fdbs(&topology).replace("yes", "No 3 hop path possible via port 2!").replace('\n', "\r\n").to_uppercase(),
        fdbs(&topology).replace("00   : yes", "HOPS UNKNOWN").trim_end().to_owned(),
        format!("# This database file was automatically generated\n\n{ibdiagnet}PLFT_NUM: 1\n0x0002 : 007\n"),
        format!("Last login: today\nroot@sm:~# dump_fts\n{}root@sm:~# ", dump(&topology)),
    ] {
        assert_eq!(routes(&topology, &text, "--json"), expected, "{text}");
    }
}
