//! The pictures, as Graphviz reads them, and descriptions that try to be more than text.

use std::collections::BTreeSet;

use ibnetdisc::Description;
use ibnetdisc_sim::{Topology, shapes};
use serde_json::Value;

use crate::rig::{Outcome, Saved, dump};

/// The nodes and the edges, laid out.
fn render(saved: &Saved, line: &str) -> (Vec<Value>, Vec<Value>) {
    saved.write("picture", saved.ibnd(line).out);
    let rendered = Outcome::of(saved.command("dot").args(["-Tjson", "picture"]));
    assert_eq!((rendered.status, rendered.err.as_str()), (0, ""));
    let [mut nodes, edges] = ["objects", "edges"].map(|key| rendered.json()[key].as_array().unwrap().clone());
    nodes.retain(|node| node["name"].as_str().unwrap().starts_with('n'));
    (nodes, edges)
}

#[test]
fn ranks_are_rows_and_parallel_cables_one_edge_and_many_hosts_a_count() {
    let (nodes, edges) = render(&Saved::new(&shapes::fat_tree(24, 12)), "scan --dot");
    let height = |node: &Value| node["pos"].as_str().unwrap().split(',').nth(1).unwrap().to_owned();
    let rows: BTreeSet<_> =
        nodes.iter().map(|node| (height(node), node["label"].as_str().unwrap()[..4].to_owned())).collect();
    assert_eq!((nodes.len(), edges.len(), rows.len()), (6, 8, 2));
    assert_eq!(nodes.iter().filter(|node| node["label"].as_str().unwrap().ends_with("6 hosts")).count(), 4);

    assert_eq!(render(&Saved::new(&shapes::fat_tree(8, 4)), "scan --dot").0.len(), 14);
    assert_eq!(render(&Saved::new(&shapes::torus(3, 1)), "fat-tree --dot").1.len(), 81);
}

#[test]
fn a_wrong_cable_and_a_stray_host_are_marked() {
    let mut topology = shapes::fat_tree(24, 8);
    topology.pull((25, 5));
    topology.cable(25, 31);
    topology.pull((9, 1));
    topology.cable(9, 33);
    let (nodes, edges) = render(&Saved::new(&topology), "fat-tree --dot");
    let name = |id: &Value| nodes.iter().find(|node| node["_gvid"] == *id).unwrap()["tooltip"].as_str().unwrap();
    let marked = edges.iter().filter(|edge| edge["penwidth"].is_string());
    let marked: BTreeSet<_> =
        marked.map(|it| (name(&it["tail"]), name(&it["head"]), it["style"] == "dashed")).collect();
    let expected = [("spine0", "leaf1", true), ("spine1", "leaf1", false), ("spine3", "node00009 mlx5_0", false)];
    assert_eq!(marked, BTreeSet::from(expected));
}

fn hostile(description: &[u8]) -> Topology {
    let mut topology = shapes::fat_tree(8, 4).routed();
    topology.pull((9, 3));
    topology.nodes.iter_mut().for_each(|node| node.description = description.to_vec());
    topology
}

#[test]
fn descriptions_stay_text() {
    for description in
        [&b"a\"];x--y[\""[..], b"\\N\\G\\", b"&lt;<b>{|}", b"\x1b[2J\r\n\x7f", b"\xff\xc2\x9b\xe2\x80\xae", b""]
    {
        let topology = hostile(description);
        let saved = Saved::new(&topology);
        saved.write("lfts", dump(&topology));
        let checks = ["fat-tree", "fat-tree --json", "fat-tree --dot", "fat-tree --list-roots"];
        for line in ["scan", "scan --json", "lft-balance -v --lfts lfts"].into_iter().chain(checks) {
            let out = saved.ibnd(line).out;
            assert!(!out.is_empty() && !out.replace('\n', "").contains(Description::is_unprintable), "{line}: {out:?}");
        }
        assert_eq!(saved.ibnd("scan --json").json()["nodes"][0]["description"], *String::from_utf8_lossy(description));

        let (nodes, edges) = render(&saved, "fat-tree --dot");
        assert_eq!((nodes.len(), edges.len()), (14, 16));
        let drawn: String =
            nodes[0]["_ldraw_"].as_array().unwrap().iter().filter_map(|op| op["text"].as_str()).collect();
        assert!(drawn.starts_with(&topology.scan().start().description().to_string()), "{drawn}");
    }
}

#[test]
fn names_from_a_map_and_file_names_stay_text() {
    let topology = hostile(b"plain");
    let saved = Saved::new(&topology);
    saved.write("names", format!("{:#x} \"top\x1b[2J\"\n", topology.nodes[9].guid));
    let out = saved.ibnd("fat-tree --node-name-map names").out;
    assert!(out.contains("\"top\\u{1b}[2J\"") && out.contains("\"plain\""), "{out}");
    assert!(saved.ibnd("fat-tree --roots a\x1b[2J").err.contains("a\\u{1b}[2J"));
}
