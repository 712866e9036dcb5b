//! Grouping gives stock's result wherever stock has one, and never fails or hides a node.
//!
//! `CHASSIS_SEEDS` sets how many random fabrics of each kind are tried.

mod support;

use std::collections::BTreeSet;
use std::fs::File;

use fastrand::Rng;
use ibnetdisc::Node;
use ibnetdisc::NodeKind::{self, Adapter, Router, Switch};
use ibnetdisc_sim::{Topology, shapes};
use support::harness::{Bench, assert_same, said};
use support::library::Library::{Ours, Stock};

const VOLTAIRE: u32 = 0x8F1;
const SPINES: [u16; 9] = [0x5A08, 0x5A32, 0x5A0B, 0x5A33, 0x5A37, 0x5A40, 0x5A5C, 0x5A5D, 0x5A60];
const LINES: [u16; 6] = [0x5A09, 0x5A34, 0x5A42, 0x5A0D, 0x5A38, 0x5A5B];
const ROUTER_SWITCHES: [u16; 2] = [0x5A00, 0x5A01];
/// Stock reads beyond its tables for a board on a port above 36, so the last is kept for the host.
const PORTS: u8 = 37;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("CHASSIS_SEEDS").map_or(150, |count| count.parse().unwrap())
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn add(topology: &mut Topology, kind: NodeKind, vendor: u32, device: u16) -> usize {
    let node = topology.add(kind, if kind == Switch { PORTS } else { 2 }, "node");
    (topology.nodes[node].vendor, topology.nodes[node].device) = (vendor, device);
    node
}

/// A host, and the switch that it is cabled to.
fn with_host_on(vendor: u32, device: u16) -> (Topology, usize) {
    let mut topology = Topology::default();
    let host = topology.add_host("host");
    let switch = add(&mut topology, Switch, vendor, device);
    topology.plug((host, 1), (switch, PORTS));
    (topology, switch)
}

/// Loads fabrics on both libraries.
struct Judge {
    folder: tempfile::TempDir,
    compared: usize,
}

impl Judge {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), compared: 0 }
    }

    /// Our grouping, once `ibnetdiscover -g` has been seen to list each node.
    fn ours(&self, topology: &Topology, context: &str) -> String {
        let fabric = topology.scan();
        fabric.write_to(File::create(self.folder.path().join("cache")).unwrap()).unwrap();
        let bench = Bench::Files(self.folder.path());
        let listing = said(bench.command(Ours, "/usr/sbin/ibnetdiscover").args(["-g", "--load-cache", "cache"])).out;
        let listed = listing.lines().filter_map(|line| line.split_once("guid=0x").filter(|it| it.0 != "sysimg"));
        let mut listed: Vec<_> = listed.map(|(_, rest)| rest.split(['(', '\t', ' ']).next().unwrap()).collect();
        // The tool has no heading for a router that is in a chassis but on no board, on either library.
        let grouping = fabric.chassis().unwrap();
        let has_heading = |&node: &Node| {
            node.kind() != Router || grouping.chassis_of(node).is_none() || grouping.placement(node).role.is_some()
        };
        let mut expected: Vec<_> =
            fabric.nodes().filter(has_heading).map(|node| format!("{:x}", node.guid())).collect();
        listed.sort_unstable();
        expected.sort_unstable();
        assert_eq!(listed, expected, "{context}");
        let ours = bench.run(Ours, "load=cache print=grouping").out;
        assert!(!has_a_board_twice(&ours), "{context}");
        ours
    }

    /// Stock's grouping of the last fabric, unless it fails or crashes.
    fn stocks(&self) -> Option<String> {
        let output = Bench::Files(self.folder.path()).harness(Stock, "load=cache print=grouping").output().unwrap();
        Some(support::text(&output.stdout)).filter(|out| output.status.success() && !out.contains("load failed"))
    }

    fn compare(&mut self, topology: &Topology, context: &str) {
        let ours = self.ours(topology, context);
        self.compare_with(&ours, context);
    }

    fn compare_with(&mut self, ours: &str, context: &str) {
        if let Some(stocks) = self.stocks().filter(|stocks| !has_a_board_twice(stocks)) {
            assert_same(&stocks, ours, context);
            self.compared += 1;
        }
    }
}

/// The GUIDs of each chassis's boards.
fn boards(grouping: &str) -> impl Iterator<Item = Vec<&str>> {
    grouping.lines().filter(|line| line.starts_with("chassis ")).map(|line| {
        line.split(' ')
            .filter(|word| word.starts_with(['S', 'L']))
            .map(|word| word.split_once('=').unwrap().1)
            .collect()
    })
}

/// Stock does this when it splits a box in two.
fn has_a_board_twice(grouping: &str) -> bool {
    let mut seen = BTreeSet::new();
    boards(grouping).flatten().any(|board| !seen.insert(board))
}

#[test]
fn every_spine_with_a_line_on_every_port() {
    let mut judge = Judge::new();
    for (turn, spine_id) in SPINES.into_iter().enumerate() {
        for port in 1..PORTS {
            let line_id = LINES[(turn + usize::from(port)) % LINES.len()];
            for (spine_port, line_port) in [(port, 1), (1, port)] {
                let (mut topology, line) = with_host_on(VOLTAIRE, line_id);
                let spine = add(&mut topology, Switch, VOLTAIRE, spine_id);
                topology.plug((spine, spine_port), (line, line_port));
                judge.compare(&topology, &format!("{spine_id:x}[{spine_port}] to {line_id:x}[{line_port}]"));
            }
        }
    }
    assert!(judge.compared > 300, "{}", judge.compared);
}

#[test]
fn every_spine_with_a_router_module_on_every_port() {
    let mut judge = Judge::new();
    let modules = [(Router, 0x5A00), (Adapter, 0x6278), (Switch, ROUTER_SWITCHES[0]), (Switch, ROUTER_SWITCHES[1])];
    let mut random = Rng::with_seed(1);
    for spine_id in SPINES {
        for port in 2..PORTS {
            let (mut topology, line) = with_host_on(VOLTAIRE, LINES[0]);
            let spine = add(&mut topology, Switch, VOLTAIRE, spine_id);
            topology.nodes[spine].guid += random.u64(..4);
            topology.plug((spine, 1), (line, 1));
            let (kind, device) = pick(&mut random, &modules);
            let module = add(&mut topology, kind, VOLTAIRE, device);
            // Stock crashes on a module's free port.
            topology.nodes[module].ports.truncate(2);
            topology.plug((spine, port), (module, 1));
            judge.compare(&topology, &format!("{kind} {device:x} on {spine_id:x}[{port}]"));
        }
    }
    assert!(judge.compared > 100, "{}", judge.compared);
}

#[test]
fn pairs_of_whole_directors_with_some_boards_pulled() {
    let every = |step, last: u8| (1..=last).step_by(step).collect::<Vec<_>>();
    // The ports of a spine that lead to each line, and those of a line that lead to each spine.
    let models = [
        (&[0x5A08, 0x5A32, 0x5A37][..], &LINES[..5], every(1, 24), every(1, 12)),
        (&[0x5A0B, 0x5A33, 0x5A40], &LINES[..5], every(3, 24), every(3, 12)),
        (&[0x5A5C], &LINES[5..], every(2, 36), every(2, 18)),
        (&[0x5A5D], &LINES[5..], every(1, 18), every(1, 18)),
        (&[0x5A60], &LINES[5..], every(4, 36), vec![1, 7, 11, 15]),
    ];
    let mut judge = Judge::new();
    for seed in 0..40 {
        let random = &mut Rng::with_seed(seed);
        let (mut topology, edge) = with_host_on(VOLTAIRE, 0x5A30);
        for model in [seed as usize % models.len(), random.usize(..models.len())] {
            let (spine_ids, line_ids, to_lines, to_spines) = &models[model];
            let mut install = |ids: &[u16], ports: &[u8]| -> Vec<_> {
                let count = if seed < 5 { ports.len() } else { random.usize(1..=ports.len()) };
                let seats = random.choose_multiple(ports.iter().copied(), count);
                seats.into_iter().map(|port| (add(&mut topology, Switch, VOLTAIRE, pick(random, ids)), port)).collect()
            };
            let (spines, lines) = (install(spine_ids, to_spines), install(line_ids, to_lines));
            for &(spine, line_port) in &spines {
                for &(line, spine_port) in &lines {
                    topology.plug((spine, spine_port), (line, line_port));
                }
            }
            topology.plug((edge, topology.free_port(edge).unwrap()), (lines[0].0, 20));
        }
        judge.compare(&topology, &format!("seed {seed}"));
    }
    assert_eq!(judge.compared, 40);
}

/// Adds nodes, each cabled to an earlier switch, and then a few more cables.
fn tangle(random: &mut Rng, topology: &mut Topology, mut add_node: impl FnMut(&mut Rng, &mut Topology) -> usize) {
    let (nodes, more_cables) = (random.usize(1..8), random.usize(..6));
    for round in 0..nodes + more_cables {
        let switches: Vec<_> = (0..topology.nodes.len()).filter(|&node| topology.nodes[node].is_switch()).collect();
        let node = if round < nodes { add_node(random, topology) } else { random.usize(1..topology.nodes.len()) };
        let ends = [node, pick(random, &switches)].map(|node| {
            let highest = pick(random, &[12, 12, 12, 24, PORTS - 1]).min(topology.nodes[node].port_count());
            (node, random.u8(1..=highest))
        });
        if ends.iter().all(|&end| topology.peer(end).is_none()) {
            topology.plug(ends[0], ends[1]);
        }
    }
}

#[test]
fn voltaire_boards_cabled_at_random() {
    const WITH_A_MODULE_THAT_HAS_A_LINES_ID: u64 = 3604;
    let mut judge = Judge::new();
    for seed in seeds().chain([WITH_A_MODULE_THAT_HAS_A_LINES_ID]) {
        let random = &mut Rng::with_seed(seed);
        let (mut topology, _) = with_host_on(VOLTAIRE, pick(random, &LINES));
        tangle(random, &mut topology, |random, topology| match random.u8(..12) {
            0..=4 => add(topology, Switch, VOLTAIRE, pick(random, &SPINES)),
            5..=8 => add(topology, Switch, VOLTAIRE, pick(random, &LINES)),
            9 => add(topology, Switch, VOLTAIRE, pick(random, &[0x5A00, 0x5A01, 0x5A30])),
            _ => {
                let (kind, vendor) = (pick(random, &[Switch, Adapter, Router]), pick(random, &[VOLTAIRE, 0x2C9]));
                let node = add(topology, kind, vendor, pick(random, &[0x5A08, 0x5A5B, 0x5A09, 0x5A00, 0x6278, 0xBD36]));
                topology.nodes[node].description = b"MF0;core:IS5600/L02/U1".into();
                node
            }
        });
        // Other vendors' nodes may claim a director's GUID, or each other's.
        for node in 0..topology.nodes.len() {
            topology.nodes[node].system_guid =
                topology.nodes[random.usize(..topology.nodes.len())].guid - random.u64(..2);
        }
        let context = format!("seed {seed}");
        let ours = judge.ours(&topology, &context);
        // Stock stops after two rounds, which are sure to reach only five boards.
        if boards(&ours).all(|boards| boards.len() <= 5) {
            judge.compare_with(&ours, &context);
        }
    }
    assert!(judge.compared > seeds().count() / 4, "{}", judge.compared);
}

#[test]
fn system_guids_of_every_vendor() {
    let systems = [0, 0x0002_C900_0000_0100, 0x0005_AD00_0000_0100, 0x0013_9700_0000_0100];
    let xsigo = [0x0013_9701_0000_0100, 0x0013_9701_0200_0100, 0x0013_9702_0000_0100, 0x0013_9703_0000_0100];
    let mut judge = Judge::new();
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let (mut topology, _) = with_host_on(0x2C9, 0xD2F0);
        tangle(random, &mut topology, |random, topology| {
            let vendor = pick(random, &[0x2C9, 0x2C9, 0x1397, 0x5AD, 0x66A, VOLTAIRE]);
            add(topology, pick(random, &[Switch, Adapter, Adapter, Router]), vendor, 0xB924)
        });
        let family = pick(random, &[systems, xsigo]);
        for node in &mut topology.nodes {
            node.system_guid = pick(random, &family) + pick(random, &[0, 0, 0, 1, 1 << 24]);
            if random.u8(..4) == 0 {
                node.guid = pick(random, &xsigo) + (node.guid & 0xFFF);
            }
        }
        judge.compare(&topology, &format!("seed {seed}"));
    }
    assert_eq!(judge.compared, seeds().count());
}

/// A director's description, of which any part may be odd. Its slot is one that stock has room for.
fn is4_description(random: &mut Rng) -> String {
    let parts: [&[&str]; 9] = [
        &["MF0;", "MF0", "MF1;", "mf0;", "", " MF0;", "MF0;;", "MF00;", "MF0x;"],
        &["core", "", "a/b", "a;b", "a:b"],
        &[":", "", "/", "::"],
        &["IS5600", "", "IS5:00", "a-model-of-19-bytes", "a-model-of-more-than-19-bytes"],
        &["/", "", "//"],
        &["L01", "L02", "S01", "L36", "S18", "L2x", "L+3", "S 4", "X01", "l01", "", "U1", "L4294967299"],
        &["", ":board", ":", ":a/b", "x"],
        &["/U", "/u", "/", "U", "//U", "/xU"],
        &["1", "2", "0", "", "x", "300", "-1", "1/2", "1 more"],
    ];
    let mut part = |(place, choices): (usize, &[&'static str])| {
        if place == 5 || random.u8(..5) == 0 { pick(random, choices) } else { choices[0] }
    };
    parts.into_iter().enumerate().map(&mut part).collect()
}

#[test]
fn is4_descriptions_plain_and_odd() {
    let mut judge = Judge::new();
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let (mut topology, _) = with_host_on(0x2C9, 0xBD36);
        tangle(random, &mut topology, |random, topology| {
            let kind = pick(random, &[Switch, Switch, Switch, Switch, Adapter]);
            add(
                topology,
                kind,
                pick(random, &[0x2C9, 0x2C9, 0x2C9, 0x5AD]),
                pick(random, &[0xBD36, 0xBD36, 0xBD36, 0xC738]),
            )
        });
        for node in &mut topology.nodes {
            node.system_guid = pick(random, &[0x100, 0x100, 0x100, 0x200, 0]);
            node.description = is4_description(random).into();
        }
        judge.compare(&topology, &format!("seed {seed}"));
    }
    assert_eq!(judge.compared, seeds().count());
}

#[test]
fn is4_slots_that_stock_has_no_room_for() {
    for slot in ["L00", "L37", "L258", "L-1", "L", "S00", "S19", "S255"] {
        let (mut topology, chip) = with_host_on(0x2C9, 0xBD36);
        topology.nodes[chip].system_guid = topology.nodes[0].system_guid;
        let judge = Judge::new();
        let undescribed = judge.ours(&topology, slot);
        topology.nodes[chip].description = format!("MF0;core:IS5600/{slot}/U1").into();
        assert_same(&undescribed, &judge.ours(&topology, slot), slot);
    }
}

#[test]
fn counts_at_and_beyond_a_byte() {
    let mut judge = Judge::new();
    for (boxes, hosts_per_box) in [(1, 255), (255, 2), (1, 256), (1, 257), (1, 600), (256, 2), (300, 2)] {
        let mut topology = shapes::fat_tree(boxes * hosts_per_box, 40);
        for (host, node) in topology.nodes.iter_mut().take(boxes * hosts_per_box).enumerate() {
            node.system_guid = 1 + (host / hosts_per_box) as u64;
        }
        let context = format!("{boxes} boxes of {hosts_per_box}");
        let ours = judge.ours(&topology, &context);
        if boxes.max(hosts_per_box) <= 255 {
            judge.compare_with(&ours, &context);
        }
        assert!(ours.contains(&format!(" number={} count={} ", boxes.min(255), hosts_per_box.min(255))), "{context}");
    }
    assert_eq!(judge.compared, 2);
}
