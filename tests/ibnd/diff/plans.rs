//! Cabling plans, as people write them.

use ibnetdisc::NameMap;
use ibnetdisc::format::plan::Plan;
use ibnetdisc_sim::{Topology, clusters};

use super::{kinds, plan_of, sentences, tree, unplug};
use crate::rig::Saved;

/// The number of cables that are planned and in place, or the error.
fn in_place(topology: &Topology, text: &str) -> Result<(usize, usize), String> {
    let names = NameMap::read(format!("{:#x} \"login\"\n", topology.nodes[1].guid).as_bytes()).unwrap();
    let plan = Plan::read(text.as_bytes()).map_err(|fault| fault.to_string())?;
    let fabric = topology.scan();
    let differences = fabric.compare_with_plan(&plan, &names).map_err(|fault| fault.to_string())?;
    Ok((differences.expected, differences.unchanged))
}

#[test]
fn devices_and_ports_have_many_spellings() {
    let directors = clusters::directors(1, 4, 2, 2);
    let (host, leaf) = (directors.nodes[1].guid, directors.nodes[directors.named("leaf000")].guid);
    let director = directors.nodes.last().unwrap().system_guid;
    let rows = [
        "leaf000,2,node00001,1".to_owned(),
        "LEAF000,P2,NODE00001,MLX5_0".into(),
        "MF0;leaf000:MQM8700/U1,Port 2,node00001,node00001 mlx5_0".into(),
        "node00001 mlx5_0,p1,leaf000,U1/P02".into(),
        "leaf000,2.0,login,mlx5_0".into(),
        "leaf000,2,node00001,mlx5_0/P1".into(),
        format!("{leaf:#x},2,{:016X},1", host + 1),
        "leaf000,4,director0,L01/U2/P1".into(),
        "leaf000,4,Director0,Blade 1_Port 2/1".into(),
        "leaf000,4,MF0;director0:MCS8500/L01/U2,1".into(),
        format!("leaf000,4,{director:#x},L1/U2/P1"),
    ];
    for row in &rows {
        assert_eq!(in_place(&directors, row), Ok((1, 1)), "{row}");
    }
    assert_eq!(in_place(&directors, &rows.join("\n")), Ok((2, 2)));
}

#[test]
fn a_spreadsheet_may_save_it_in_any_way() {
    let plain = "leaf0,1,node00000,mlx5_0\nleaf0,5,spine0,1\n";
    let forms = [
        plain.replace(',', ";"),
        plain.replace(',', "\t"),
        plain.replace(',', " , "),
        plain.replace('\n', "\r\n\r\n"),
        plain.replace('\n', ",3 m,\"red, thin\nor thick\"\n"),
        format!("\u{feff}{plain},,,\n# done\nleaf0,9,,\n"),
        format!("Hall 2, cabling\n\nFrom,Port,To,Port\n{plain}From,Port,To,Port\nspine0,1,leaf0,5\n"),
        format!("Node 1,Interface 1,Node 2,Interface 2\n{plain}"),
        plain.replace("node00000,mlx5_0", "node00000\u{a0}mlx5_0,1"),
        format!("Device 1,Port 1,Device 2,Port 2\n{plain}"),
        "sep=;\n;\"leaf0\";\"1\";\"node00000\";\"mlx5_0\"\n;leaf0;5;spine0;1;a,b,c,d,e\n".into(),
        "# two cables\nMTS3600 leaf0 CFG: main=4x\n  P1 -> Cougar node00000 P1\n  P5 -4x-10G-> MTS3600 spine0 P1 # up\n\nMTS3600 spine0\n\tP1\t->\tMTS3600\tleaf0\tP5\r\n".into(),
    ];
    for form in forms {
        assert_eq!(in_place(&tree(), &form), Ok((2, 2)), "{form}");
    }
    assert_eq!(in_place(&tree(), "spine0,Port 1,leaf0,Port 2\nleaf0,1,node00000,1\n"), Ok((2, 1)));
}

#[test]
fn what_is_wrong_is_refused_by_line_or_by_name() {
    let rails = clusters::rails(1, 2, 2, 1, 1);
    let good = "leaf00-0,1,gpu0000,mlx5_0\n";
    let cases = [
        (String::new(), "it holds no cable"),
        ("Dear all,\nhere is the plan.\n".into(), "it holds no cable"),
        (format!("{good}\r\n\r\nleaf00-0,2,gpu0001\n"), "line 4: the first four columns"),
        (format!("leaf00-0,,gpu0001,1\n{good}"), "line 1: the first four columns"),
        (format!("{good}leaf00-0,Port 300,gpu0001,1\n"), "line 2: \"Port 300\" is no port"),
        (format!("{good}leaf00-0,0,gpu0001,1\n"), "line 2: \"0\" is no port"),
        (format!("{good}leaf00-0,2,gpu0001,\"mlx5_0\n{good}"), "line 2: a quote is not closed"),
        (format!("{good}leaf00-0,2,gpu0001,mlx5_0,\"3 m\n{good}"), "line 2: a quote is not closed"),
        (format!("{good}leaf00-0,gpu0000,1,1\n"), "line 2: \"1\" is no device"),
        (format!("gpu0001,mlx5_0,leaf00-0,?\n{good}"), "line 1: \"?\" is no port"),
        ("spine00,1,spine00,1\n".into(), "line 1: both ends"),
        ("leaf00-0,1-Jan,gpu0000,mlx5_0\n".into(), "\"leaf00-0\" is a switch, so \"1-Jan\" is not"),
        ("leaf00-0,1,gpu0000,1\n".into(), "\"gpu0000\" fits both \"gpu0000 mlx5_0\""),
        (format!("{good}leaf00-0,1,gpu0001,mlx5_0\n"), "two cables in \"leaf00-0\" port 1"),
        (
            "Gazelle big\n L1/P1 -> Cougar h P1\n".into(),
            "line 2: port L1/P1 of \"big\" needs the .ibnl definition of the type Gazelle",
        ),
        ("MTS3600 a\n P1 -> Gnu b P1\n".into(), "of the type Gnu"),
        ("MTS3600 a\n P1 -> Cougar h P1\n P2 -> Cougar\n".into(), "line 3: expected a system"),
        (" P1 -> Cougar h P1\n".into(), "line 1: a cable stands before"),
    ];
    for (text, expected) in cases {
        let error = in_place(&rails, &text).expect_err(&text);
        assert!(
            error.replace("mlx5_1", "mlx5_0").replace("login", "gpu0000 mlx5_0").contains(expected),
            "{text}: {error}"
        );
    }
}

#[test]
fn nodes_without_names_are_matched_by_place_and_noted() {
    let mut topology = tree();
    let plan = Plan::read(plan_of(&topology).as_bytes()).unwrap();
    for node in ["leaf2", "spine0", "spine1"].map(|name| topology.named(name)) {
        topology.nodes[node].description = b"Quantum Mellanox Technologies".into();
    }
    (8..12).for_each(|host| topology.nodes[host].description = b"MT4123 ConnectX6   Mellanox Technologies".into());
    topology.pull((topology.named("leaf1"), 6));
    let fabric = topology.scan();
    let differences = fabric.compare_with_plan(&plan, &NameMap::default()).unwrap();
    assert_eq!(kinds(&differences), [&["missing_cable"][..], &["unnamed_node"; 7]].concat());
}

#[test]
fn all_that_a_plan_leaves_out_is_one_note_but_for_the_inside_of_a_box() {
    let mut topology = clusters::directors(1, 4, 1, 2).with_aggregation_nodes();
    let uplinks: String =
        (0..4).map(|leaf| format!("leaf00{leaf},3,director0,L01/U{}/P{}\n", leaf / 2 + 1, leaf % 2 + 1)).collect();
    let plan = Plan::read(uplinks.as_bytes()).unwrap().and(&b"leaf003,2,node00007,mlx5_0\n"[..]).unwrap();
    unplug(&mut topology, 7);
    let fabric = topology.scan();
    let told = sentences(&fabric.compare_with_plan(&plan, &NameMap::default()).unwrap());
    assert_eq!(told[0], "\"node00007 mlx5_0\" is missing, planned for \"MF0;leaf003:MQM8700/U1\" port 2");
    assert!(told.len() == 2 && told[1].contains("and 6 more nodes are not in the plan"), "{told:?}");
}

#[test]
fn the_plan_that_scan_writes_matches_its_fabric_whatever_the_names() {
    let mut topology = clusters::directors(2, 4, 2, 4).with_aggregation_nodes();
    let names = [
        "twin",
        "TWIN",
        "leaf001",
        "0x2c90300000010",
        "#7",
        "12",
        "a,b;c",
        "a \"b\"",
        "",
        "=1+1",
        "gpu",
        "gpu mlx5_1",
        "cafe0000cafe0000",
        " x ",
        "P1 -> a b P1",
    ];
    for (host, name) in names.into_iter().enumerate() {
        topology.nodes[host].description = name.into();
    }
    let saved = Saved::new(&topology);
    saved.write("plan", saved.ibnd("scan --csv").out);
    for line in ["diff plan --json", "diff --plan plan --plan plan --json"] {
        let outcome = saved.ibnd(line);
        assert_eq!((outcome.status, &outcome.json()["findings"]), (0, &serde_json::json!([])), "{outcome:?}");
    }
}
