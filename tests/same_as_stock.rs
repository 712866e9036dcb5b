//! A C program sees the same bytes and links on our library as on stock.

mod support;

use ibnetdisc_sim::shapes;
use support::harness::{Bench, assert_same, fabric, ordinary_fabrics, said};
use support::ibsim::Ibsim;
use support::library::Library::{Ours, Stock};

/// Compares the scans, the files that they save, and each library's load of each file.
fn compare_scans_and_caches(name: &str, topology: &str) {
    println!("{name}");
    let sim = Ibsim::start(topology);
    let bench = Bench::Ibsim(&sim);
    assert!(bench.agreed("flags=1 scan print").starts_with("start "));

    // Without the flag there is no `ext_info`, which only our file would keep.
    let live = bench.run(Stock, "scan save=stock.cache print").out;
    assert_same(&live, &bench.run(Ours, "scan save=our.cache print").out, name);
    let [theirs, ours] = ["stock.cache", "our.cache"].map(|file| std::fs::read(sim.folder().join(file)).unwrap());
    assert!(ours.starts_with(&theirs), "our file is stock's, and then a trailer");

    let loaded = bench.agreed("load=stock.cache print");
    assert_same(&loaded, &bench.run(Stock, "load=our.cache print").out, name);
    let ours = bench.run(Ours, "load=our.cache print").out;
    let ((start, rest), (_, expected)) = (ours.split_once('\n').unwrap(), loaded.split_once('\n').unwrap());
    assert_same(expected, rest, name);
    assert_eq!(Some(start), live.lines().next(), "the trailer keeps from_portnum");
}

#[test]
fn ordinary_fabrics_and_their_caches() {
    for name in ordinary_fabrics() {
        compare_scans_and_caches(&name, &fabric(&name));
    }
}

#[test]
fn random_fabrics_and_their_caches() {
    for seed in 0..12 {
        let topology = shapes::random(seed, 1 + 2 * seed as usize).with_lmc(seed as u8 % 3);
        compare_scans_and_caches(&format!("seed {seed}"), &topology.to_ibsim());
    }
}

#[test]
fn fabrics_whose_answers_come_out_of_order() {
    let regular = ["fat-tree:200:12,lmc=2", "dragonfly:5:4:2,random-guids", "torus:3:1", "trunks:7:2:4:2"];
    let random = (100..140).map(|seed| format!("random:{seed}:{}", seed - 99));
    for shape in regular.map(String::from).into_iter().chain(random) {
        println!("{shape}");
        Bench::Simulator(&shape).agreed("flags=1 scan print");
    }
}

#[test]
fn the_number_of_packets() {
    Bench::Simulator("fat-tree:60:12").agreed("scan print=packets");
    Bench::Simulator("random:5:20").agreed("flags=1 scan print=packets");
}

#[test]
fn the_devices_that_are_asked_for_extended_port_info() {
    let neighbours = [0xA2D2, 0xC738, 0xC73B, 0xC839, 0xCB20, 0xCF08, 0xCF09, 0xD2F0].map(|id| id - 1..=id + 1);
    let mellanox = (0x1002..=0x101C).chain(neighbours.into_iter().flatten()).chain([0x1B02]).map(|id| (0x2C9, id));
    let devices: Vec<_> = mellanox.chain((0x1B00..=0x1BFF).chain([0x1003]).map(|id| (0x119F, id))).collect();
    let mut topology = shapes::fat_tree(devices.len(), 40);
    for (host, device) in devices.into_iter().enumerate() {
        (topology.nodes[host].vendor, topology.nodes[host].device) = device;
        topology.set_speed((host, 1), ibnetdisc::Speed::Fdr10);
    }
    let out = Bench::Ibsim(&Ibsim::start(&topology.to_ibsim())).agreed("flags=1 scan print");
    let adapter_ports = out.lines().filter(|line| line.starts_with("  port 2c903"));
    assert_eq!(adapter_ports.filter(|line| !line.ends_with(&"0".repeat(128))).count(), 62);
}

#[test]
fn starts_by_route() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    for start in [
        "0",
        "0,1",
        "0,1,1",
        "0,1,3",
        "0,1,3,3,3",
        "0,1,3 drslid=0xffff drdlid=0xffff",
        "0,1 sl=3 qp=1 qkey=5",
        "0 sl=3 qp=1",
    ] {
        assert!(Bench::Ibsim(&sim).agreed(&format!("route={start} scan print")).contains("node a000 "));
    }
}

#[test]
fn starts_by_lid_and_by_lid_and_route() {
    // Hosts have LIDs 1 to 8, leaves 9 to 12 and spines 13 and 14.
    let bench = Bench::Simulator("fat-tree:8:4");
    for start in ["lid=1", "lid=6", "lid=9", "lid=12 sl=3 qp=1", "lid=14"] {
        assert!(bench.agreed(&format!("{start} scan print")).starts_with("start 2c90"));
    }
    for start in ["lid=10 route=0,3", "lid=13 route=0,4,4"] {
        // Stock must be told the way back.
        let told = bench.agreed(&format!("{start} drslid=1 drdlid=0xffff scan print"));
        let untold = bench.run(Ours, &format!("{start} scan print=nodes")).out;
        assert!(told.contains(&format!("nodes:{untold}")) && untold.split_whitespace().count() == 14);
    }
}

#[test]
fn a_switch_or_a_router_as_the_local_node() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    for (local, steps) in [("S2", "scan print"), ("S4", "route=0,1 scan print"), ("R1", "scan print")] {
        let [stock, ours] =
            [Stock, Ours].map(|library| said(Bench::Ibsim(&sim).harness(library, steps).env("SIM_HOST", local)).out);
        assert_same(&stock, &ours, local);
        assert!(ours.contains("node 1000 ") && !ours.starts_with("start 1000 "), "{local}");
    }
}

#[test]
fn odd_route_strings() {
    let sim = Ibsim::start(&fabric("ordinary/basic"));
    let longest = format!("{}1", "0,".repeat(63));
    let hits = [
        "0,1",
        "0,1,",
        "0,1,,3",
        ",1",
        "0,0,1,0,3",
        "0,+1",
        "0,1x,3y",
        "0,01,003",
        "0,257",
        "0,-255",
        "0,1,0x3",
        "0,1,3,1,1",
        "0,1.9",
        "0,4294967297",
        "0,\t1",
        "1",
        "1,3",
        "0,1,256",
        "0,1,2,1,3",
        &longest,
    ];
    let find = |library, step: &str, routes: &[&str]| {
        said(Bench::Ibsim(&sim).harness(library, "scan").args(routes.iter().map(|it| format!("{step}={it}")))).out
    };
    let misses = ["", "0", ",", "x", "0,1,5"];
    for (step, routes) in [("find_port", &hits[..]), ("find_node", &hits), ("find_port", &misses)] {
        assert_same(&find(Stock, step, routes), &find(Ours, step, routes), step);
    }

    // Stock crashes on these, or reads beyond a node's ports.
    let too_long = format!("0,{longest}");
    let nowhere = ["0,2", "7,1", "0,1,9", "0,1,5,1", "0,1,3,4,2", "0,-1", "0,99999999999999999999", &too_long];
    for step in ["find_port", "find_node"] {
        assert_eq!(find(Ours, step, &nowhere).matches(": -\n").count(), nowhere.len());
    }
    assert_eq!(find(Ours, "find_node", &["0", "0,1,5"]), "node at \"0\": 1000\nnode at \"0,1,5\": -\n");
}
