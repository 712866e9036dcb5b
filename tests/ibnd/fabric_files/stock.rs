//! What stock's tools and OpenSM write for a fabric, beside a live scan of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::fs;

use ibnetdisc::format::read_fabric;
use ibnetdisc::{Completeness, Fabric, Port, ProblemKind, Speed};
use ibnetdisc_sim::{clusters, shapes};

use crate::rig::{IBND, invoke};
use crate::support::harness::{fabric, ordinary_fabrics};
use crate::support::ibsim::Ibsim;
use crate::support::run;

const TOPOLOGY: &str = "node-guid ids port-count lmc";
const LINK_REPORT: &str = "state physical-state down-ports";

/// Each command, and what its output tells besides the cables with their rates, the LIDs and the descriptions.
const FORMATS: [(&str, &str); 10] = [
    ("ibnetdiscover 2>&1", TOPOLOGY),
    ("ibnetdiscover -g", TOPOLOGY),
    ("ibnetdiscover -f -s", TOPOLOGY),
    ("ibnetdiscover -p", "down-ports"),
    ("ibnetdiscover -s -p", "down-ports"),
    ("iblinkinfo 2>&1", LINK_REPORT),
    ("iblinkinfo -p", LINK_REPORT),
    ("iblinkinfo -l", LINK_REPORT),
    ("iblinkinfo -l -p", LINK_REPORT),
    ("cat opensm-subnet.lst", "node-guid ids port-count state"),
];

fn scan(sim: &Ibsim) -> Fabric {
    assert_ne!(invoke(sim.client(IBND), "scan --cache live").status, 2);
    Fabric::load(sim.folder().join("live")).unwrap()
}

fn output(sim: &Ibsim, line: &str) -> Fabric {
    let text = run(sim.client("sh").args(["-c", line])).stdout;
    read_fabric(&text[..]).unwrap_or_else(|fault| panic!("{line}: {fault}"))
}

/// What every format knows a port by.
fn key(port: Port<'_>) -> (u64, u8) {
    (if port.node().is_switch() { port.node().guid() } else { port.guid() }, port.number())
}

fn cables(fabric: &Fabric) -> BTreeSet<[(u64, u8); 2]> {
    fabric.ports().filter_map(|port| Some([key(port), key(port.peer()?)])).collect()
}

fn assert_same(live: &Fabric, text: &Fabric, tells: &str, context: &str) {
    #[track_caller]
    fn compare<T: PartialEq + Debug>(is_told: bool, live: Option<T>, text: Option<T>, context: &str) {
        assert_eq!(text, live.filter(|_| is_told), "{context}");
    }
    let tells = |fact| tells.split(' ').any(|told| told == fact);
    assert_eq!(cables(text), cables(live), "{context}");
    let ports: BTreeMap<_, _> = text.ports().map(|port| (key(port), port)).collect();
    for real in live.ports().filter(|port| port.number() != 0) {
        let context = &format!("{context}: {real:?}");
        assert_eq!(ports.contains_key(&key(real)), real.peer().is_some() || tells("down-ports"), "{context}");
        let Some(&port) = ports.get(&key(real)) else { continue };
        let (real_node, node) = (real.node(), port.node());
        assert_eq!(
            (node.description().text(), node.is_switch()),
            (real_node.description().text(), real_node.is_switch())
        );
        assert_eq!(node.guid(), if tells("node-guid") { real_node.guid() } else { key(real).0 }, "{context}");
        assert_eq!(node.guid_is_stand_in(), !tells("node-guid") && !node.is_switch(), "{context}");
        // Text has no way to say that an ID is zero.
        compare(tells("ids"), real_node.system_guid().filter(|&guid| guid != 0), node.system_guid(), context);
        compare(
            tells("ids"),
            Some(real_node.device_id().unwrap()),
            node.device_id().or(tells("ids").then_some(0)),
            context,
        );
        compare(
            tells("ids"),
            Some(real_node.vendor_id().unwrap()),
            node.vendor_id().or(tells("ids").then_some(0)),
            context,
        );
        compare(tells("port-count"), real_node.known_port_count(), node.known_port_count(), context);
        compare(true, real.known_lid(), port.known_lid(), context);
        compare(tells("lmc"), real.known_lmc(), port.known_lmc(), context);
        compare(real.peer().is_some() || tells("state"), real.link(), port.link(), context);
        compare(tells("state"), real.state(), port.state(), context);
        compare(tells("physical-state"), real.physical_state(), port.physical_state(), context);
        assert_eq!((port.enabled_rates(), port.supported_rates()), (None, None), "{context}");
    }
}

fn assert_every_format_agrees(name: &str, net: &str) {
    let sim = Ibsim::start(net);
    sim.route(&["-D", "0x43"]);
    let live = scan(&sim);
    for (line, tells) in FORMATS {
        let text = output(&sim, line);
        if (name, line) == ("ordinary/chassis-router", "ibnetdiscover -g") {
            // Stock prints no record for a router that is inside a chassis.
            assert_eq!((cables(&text), text.problems()[0].kind), (cables(&live), ProblemKind::MissingRecord));
            continue;
        }
        assert_same(&live, &text, tells, &format!("{name}: {line}"));
        // Where the scan ran out of hops, only a format with physical states shows the gap.
        let expected = if tells == LINK_REPORT { live.completeness() } else { Completeness::Complete };
        assert_eq!(text.completeness(), expected, "{name}: {line}: {:?}", text.problems());
    }
}

#[test]
fn every_format_gives_the_live_scan_of_the_test_fabrics() {
    for name in ordinary_fabrics() {
        assert_every_format_agrees(&name, &fabric(&name));
    }
}

#[test]
fn every_format_gives_the_live_scan_of_other_shapes() {
    let mut speeds = shapes::fat_tree(16, 8);
    for (host, speed) in Speed::ALL.into_iter().take_while(|&speed| speed <= Speed::Hdr).enumerate() {
        speeds.set_speed((host, 1), speed);
    }
    let mut same_names = shapes::fat_tree(16, 4);
    same_names.nodes.iter_mut().for_each(|node| node.description = "MT4123: it's {one} - (two)".into());
    let sharp = clusters::rails(2, 2, 4, 2, 2).with_aggregation_nodes();
    for (name, topology) in
        [("speeds", speeds), ("names", same_names), ("tangle", shapes::random(3, 6)), ("rails", sharp)]
    {
        assert_every_format_agrees(name, &topology.to_ibsim());
    }
}

#[test]
fn a_name_map_may_put_any_text_in_the_descriptions() {
    let topology = shapes::fat_tree(8, 4);
    let sim = Ibsim::start(&topology.to_ibsim());
    let name = |guid: u64| format!("{guid:x}' - 'x' ) ==( lid 7 4xSDR [3] and more than fits in sixty-four bytes");
    let map = topology.nodes.iter().map(|node| format!("{:#x} \"{}\"\n", node.guid, name(node.guid)));
    fs::write(sim.folder().join("map"), map.collect::<String>()).unwrap();
    let live = scan(&sim);
    for line in ["ibnetdiscover", "ibnetdiscover -p", "iblinkinfo", "iblinkinfo -l"] {
        let text = output(&sim, &format!("{line} --node-name-map map"));
        assert_eq!(cables(&text), cables(&live), "{line}");
        assert!(text.switches().all(|switch| switch.description().text() == name(switch.guid())[..64]), "{line}");
    }
}

#[test]
fn a_silent_node_leaves_a_loose_end_where_the_format_shows_states() {
    let topology = shapes::fat_tree(8, 4);
    let sim = Ibsim::start(&(topology.to_ibsim() + "do Error \"N5\" 100 17\n"));
    let live = scan(&sim);
    for line in ["iblinkinfo 2>&1", "iblinkinfo -l 2>&1", "ibnetdiscover 2>&1", "ibnetdiscover -p 2>&1"] {
        let text = output(&sim, line);
        assert_eq!(cables(&text), cables(&live), "{line}");
        let kinds: Vec<_> = text.problems().iter().map(|problem| problem.kind).collect();
        assert_eq!(kinds, [ProblemKind::LooseEnd][..usize::from(line.starts_with("iblinkinfo"))], "{line}");
    }
}
