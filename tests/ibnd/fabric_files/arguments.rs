//! Files as the command's arguments.

use std::fs::{self, File};

use ibnetdisc_sim::shapes;
use serde_json::{Value, json};

use super::{PORT_LIST, SAMPLES, TOPOLOGY};
use crate::rig::{IBND, Saved, dump, invoke};

#[test]
fn every_format_comes_by_name_by_option_and_by_pipe() {
    let saved = Saved::new(&shapes::fat_tree(8, 4));
    let cache = fs::read(saved.path("cache")).unwrap();
    for content in SAMPLES.map(str::as_bytes).into_iter().chain([&cache[..]]) {
        saved.write("fabric.csv", content);
        for command in ["scan", "fat-tree", "check"] {
            let named = invoke(saved.command(IBND), &format!("{command} fabric.csv"));
            assert!(named.status < 2 && !named.out.is_empty(), "{named:?}");
            assert_eq!(invoke(saved.command(IBND), &format!("{command} --load-cache fabric.csv")), named);
            for stdin in ["-", "/dev/stdin"] {
                let mut piped = saved.command("sh");
                piped.args(["-c", "cat fabric.csv | \"$@\"", "sh", IBND]);
                assert_eq!(invoke(piped, &format!("{command} {stdin}")), named);
            }
        }
    }
    let mut twice = saved.command(IBND);
    twice.stdin(File::open(saved.path("cache")).unwrap());
    assert!(invoke(twice, "lft-balance - --lfts -").err.contains("only one file can come from standard input"));
}

#[test]
fn a_file_of_the_wrong_kind_is_told_what_it_looks_like() {
    let topology = shapes::fat_tree(8, 4).routed();
    let saved = Saved::new(&topology);
    for (content, looks) in [
        (dump(&topology).as_bytes(), "a dump of forwarding tables"),
        (b"dump_ucast_routes: Switch 0x0002c90200000030\n", "a dump of forwarding tables"),
        (saved.ibnd("scan --csv").out.as_bytes(), "a cabling plan in CSV"),
        (saved.ibnd("scan --json").out.as_bytes(), "JSON"),
        (b"MTS800 leaf1\n  P1 -> Cougar node1 P1\n", "a cabling plan in ibutils' .topo format"),
        (b"Ca\t: 0x0002c90300000010 ports 1 \"node1 mlx5_0\"\n", "a list of nodes without their cables"),
        (b"Rack 1, row 2, hall 3, 2026\n0x10 \"a\"\n0x20 \"b\"\n", "a name map"),
        (b"0x0002c90200000030\n", "a list of GUIDs"),
        (b"# defaults\nCA=mlx5_0\n", "an ibdiag.conf"),
        (b"\x1f\x8b\x08\0\0\0", "a compressed file or a spreadsheet"),
    ] {
        saved.write("file", content);
        let outcome = invoke(saved.command(IBND), "scan file");
        assert_eq!((outcome.status, outcome.out.as_str()), (2, ""));
        assert!(outcome.err.contains(&format!("\"file\": it looks like {looks}, not a fabric; ")), "{outcome:?}");
    }
    saved.write("text", TOPOLOGY);
    for option in ["lft-balance --lfts", "fat-tree --roots", "scan --node-name-map", "scan --config"] {
        for (file, looks) in [("text", "ibnetdiscover's topology text"), ("cache", "a cache file")] {
            let outcome = saved.ibnd(&format!("{option} {file}"));
            assert!(outcome.status == 2 && outcome.err.contains(&format!("it looks like {looks}")), "{outcome:?}");
        }
    }
    for content in ["", "Dear colleagues,\n"] {
        saved.write("file", content);
        let outcome = invoke(saved.command(IBND), "scan file");
        assert!(outcome.status == 2 && outcome.err.contains("the output of ibnetdiscover"), "{outcome:?}");
    }
}

#[test]
fn json_has_null_for_what_the_source_does_not_say() {
    let saved = Saved::new(&shapes::fat_tree(8, 4));
    let host =
        |json: &Value| json["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "node2 mlx5_0").cloned();
    saved.write("ports", PORT_LIST);
    let json = invoke(saved.command(IBND), "scan --json ports").json();
    assert_eq!((json.get("start"), &json["complete"]), (Some(&Value::Null), &json!(true)));
    let expected = json!({
        "guid": "0x0002c90300000021", "name": "node2 mlx5_0", "type": "host", "description": "node2 mlx5_0",
        "system_guid": null, "vendor_id": null, "device_id": null, "port_count": null,
        "ports": [{
            "number": 1, "guid": "0x0002c90300000021", "lid": 2, "lmc": null, "state": null, "physical_state": null,
            "width": 4, "speed": "HDR", "enabled_widths": null, "enabled_speeds": null,
            "peer": { "guid": "0x0002c90200000030", "port": 2 },
        }],
    });
    assert_eq!(host(&json), Some(expected));
    assert!(
        json["servers"].as_array().unwrap().contains(&json!({ "name": "node2", "members": ["0x0002c90300000021"] }))
    );

    let scanned = saved.ibnd("scan --json").json();
    let port = &scanned["nodes"].as_array().unwrap().iter().find(|node| node["type"] == "host").unwrap()["ports"][0];
    assert_eq!(port["physical_state"], "link_up");
    assert!(port["enabled_widths"].as_array().unwrap().contains(&json!(4)));
    assert_eq!(port["enabled_speeds"].as_array().unwrap().last(), Some(&json!("HDR")));
}

#[test]
fn text_is_not_saved_as_a_cache_of_invented_attributes() {
    let saved = Saved::new(&shapes::fat_tree(8, 4));
    let before = fs::read(saved.path("cache")).unwrap();
    saved.write("text", TOPOLOGY);
    assert_eq!(invoke(saved.command(IBND), "scan text --cache cache").status, 2);
    assert_eq!(fs::read(saved.path("cache")).unwrap(), before);
}
