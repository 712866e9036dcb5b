//! The summary, and the plan that `--csv` writes.

use ibnetdisc_sim::{clusters, shapes};

use super::PORT_LIST;
use crate::rig::{IBND, Saved, guid, invoke};

#[test]
fn the_summary_counts_servers_and_boxes() {
    let mut rails = clusters::rails(2, 3, 8, 2, 1).with_aggregation_nodes();
    assert!(Saved::new(&rails).ibnd("scan").out.contains("\nHosts: 48\nServers: 6\nAggregation nodes: 18\n"));
    rails.nodes[..8].iter_mut().for_each(|node| node.description = "MT4123 ConnectX6 Mellanox Technologies".into());
    assert!(Saved::new(&rails).ibnd("scan").out.contains("\nServers: 5, and 8 adapters with no server's name\n"));
    let said = Saved::new(&clusters::directors(2, 8, 4, 2)).ibnd("scan").out;
    assert!(said.contains("\nChassis: 2\n") && said.contains("switch chips in \"director1\""), "{said}");
}

#[test]
fn a_plan_lists_each_cable_once_switch_by_switch() {
    let saved = Saved::new(&shapes::fat_tree(8, 4));
    saved.write("ports", PORT_LIST);
    let expected = "\
device,port,peer device,peer port,link,guid,peer guid
leaf1,1,node1 mlx5_0,1,4xHDR,0x0002c90200000030,0x0002c90300000011
leaf1,2,node2 mlx5_0,1,4xHDR,0x0002c90200000030,0x0002c90300000021
leaf1,7,spine1,3,4xHDR,0x0002c90200000030,0x0002c90200000040
";
    assert_eq!(invoke(saved.command(IBND), "scan --csv ports").out, expected);
}

#[test]
fn a_plan_has_the_guid_for_a_name_that_is_shared_or_no_plain_text() {
    let mut topology = shapes::fat_tree(16, 8).with_spare_ports(2).with_aggregation_nodes();
    let unfit = ["=1+1", "@a", "-a", "007", "1-Jan", "a\x1b[2J", "", "same", "SAME ", "0xabcdef", "#a", "a\nb"];
    for (node, name) in topology.nodes.iter_mut().zip(unfit.into_iter().chain(["rack 1, \"top\"; a"])) {
        node.description = name.into();
    }
    topology.cable(16, 16);
    let saved = Saved::new(&topology);
    let plan = saved.ibnd("scan --csv").out;
    assert_eq!(plan.lines().count(), 1 + 32 + 1);
    assert!((0..unfit.len()).all(|node| plan.contains(&format!(",{},1,4xHDR,", guid(&topology, node)))), "{plan}");
    assert!(plan.contains(",\"rack 1, \"\"top\"\"; a\",1,"), "{plan}");

    saved.write("plan", plan);
    let outcome = invoke(saved.command(IBND), "diff plan cache --json");
    assert_eq!((outcome.status, &outcome.json()["findings"]), (0, &serde_json::json!([])), "{outcome:?}");
}
