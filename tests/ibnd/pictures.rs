//! The pictures, as Graphviz reads them, and descriptions that try to be more than text.

use std::collections::BTreeSet;

use ibnetdisc::Description;
use ibnetdisc_sim::{Topology, clusters, shapes};
use serde_json::Value;

use crate::diff::saved_pair;
use crate::rig::{Outcome, Saved, dump};
use crate::support::run;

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
    let expected =
        ["spine0 - leaf1: dashed 1 missing", "spine1 - leaf1: solid 1 of 2", "spine3 - node00009 mlx5_0: solid "];
    assert_eq!(marked(&nodes, &edges), expected.map(String::from).into());
}

/// The lines that are not grey.
fn marked(nodes: &[Value], edges: &[Value]) -> BTreeSet<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let name = |id: &Value| {
        text(&nodes.iter().find(|node| node["_gvid"] == *id).unwrap()["tooltip"])
            .split("\\n")
            .next()
            .unwrap()
            .to_owned()
    };
    let line = |it: &Value| {
        format!("{} - {}: {} {}", name(&it["tail"]), name(&it["head"]), text(&it["style"]), text(&it["label"]))
    };
    edges.iter().filter(|edge| edge["style"].is_string()).map(line).collect()
}

#[test]
fn a_director_is_one_box_and_sound_leaves_fold_around_what_is_missing() {
    let old = clusters::directors(2, 40, 4, 2);
    let mut new = old.clone();
    (3..6).for_each(|port| _ = new.pull((old.named("leaf007"), port)));
    (1..=10).for_each(|port| _ = new.pull((old.named("leaf009"), port)));
    let saved = saved_pair(&old, &new);
    let (nodes, edges) = render(&saved, "diff old --dot");
    let gone = ["director0", "director1"].map(|name| format!("{name} - MF0;leaf009:MQM8700/U1: dashed 4 missing"));
    assert_eq!(
        marked(&nodes, &edges),
        gone.into_iter().chain(["director0 - leaf007: dashed 3 missing".into()]).collect()
    );
    assert_eq!((nodes.len(), nodes.iter().filter(|node| node["label"] == "38 switches\\n76 hosts").count()), (5, 1));
    assert_eq!(render(&saved, "diff old --dot -v").0.len(), 42);
    assert_eq!(saved.ibnd("diff old --dot").status, 1);
}

#[test]
fn a_large_fabric_fits_a_screen_however_much_is_wrong() {
    let old = shapes::fat_tree(4096, 32);
    let mut new = old.clone();
    (1..200).for_each(|turn| _ = new.pull((4096 + turn, 17 + turn as u8 % 16)));
    let saved = saved_pair(&old, &new);
    for line in ["scan --dot", "fat-tree --dot", "diff old --dot"] {
        let nodes = render(&saved, line).0;
        let lengths =
            nodes.iter().flat_map(|node| node["pos"].as_str().unwrap().split(',').map(|it| it.parse::<f64>().unwrap()));
        assert!(nodes.len() < 130 && lengths.fold(0.0, f64::max) < 1920.0, "{line}: {} shapes", nodes.len());
    }
}

#[test]
fn no_description_breaks_the_svg() {
    for description in [
        "a\u{ffff}\u{fffe}",
        "\u{fdd0}\u{1ffff}\u{10ffff}",
        "&#xFFFF;&#1;",
        "&amp;#1;&nosuch;",
        "--> ]]> <",
        "\u{1f600}\\",
    ] {
        let saved = Saved::new(&hostile(description.as_bytes()));
        saved.write("picture", saved.ibnd("fat-tree --dot").out);
        run(saved.command("dot").args(["-Tsvg", "-opicture.svg", "picture"]));
        run(saved.command("xmllint").args(["--noout", "--nonet", "picture.svg"]));
    }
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
