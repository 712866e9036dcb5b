//! What a scan failed to read is unknown: neither gone nor new.

use ibnetdisc::format::plan::Plan;
use ibnetdisc::{Completeness, Fabric, IfExists, NameMap, ScanOptions};
use ibnetdisc_sim::{Faults, Topology, Wire};

use super::{kinds, plan_of, tree, unplug};
use crate::rig::Saved;

fn scan_with_mute(topology: &Topology, node: usize) -> Fabric {
    let mut faults = Faults::default();
    faults.mute(node);
    let fabric =
        Fabric::scan_with(&mut Wire::with_faults(topology.clone(), faults, 1), &ScanOptions::default(), |_| {})
            .unwrap();
    assert_eq!(fabric.completeness(), Completeness::Partial);
    fabric
}

#[test]
fn a_silent_node_is_neither_gone_nor_new() {
    let tree = tree();
    let (whole, plan) = (tree.scan(), Plan::read(plan_of(&tree).as_bytes()).unwrap());
    for (name, cables) in [("leaf2", 8), ("spine1", 8), ("node00009 mlx5_0", 1)] {
        let partial = scan_with_mute(&tree, tree.named(name));
        for differences in
            [partial.compare_with(&whole), partial.compare_with_plan(&plan, &NameMap::default()).unwrap()]
        {
            assert_eq!((kinds(&differences), differences.unknown), (vec![], cables));
        }
        assert_eq!(kinds(&whole.compare_with(&partial)), [""; 0]);
    }
}

#[test]
fn a_real_loss_shows_beside_a_silent_node() {
    let mut new = tree();
    unplug(&mut new, 5);
    new.pull((new.named("leaf1"), 5));
    let partial = scan_with_mute(&new, new.named("leaf2"));
    assert_eq!(kinds(&partial.compare_with(&tree().scan())), ["missing_node", "missing_cable"]);
}

#[test]
fn an_incomplete_scan_sets_the_status_until_it_is_accepted() {
    let saved = Saved::of(&scan_with_mute(&tree(), 9));
    tree().scan().save(saved.path("old"), IfExists::Fail).unwrap();
    let outcome = saved.ibnd("diff old");
    assert!(outcome.status == 1 && outcome.out.starts_with("The scan is incomplete"), "{outcome:?}");
    assert!(outcome.out.contains("Not checked: 1 cable where the scan failed to read."), "{outcome:?}");
    saved.write("known", saved.ibnd("diff old --json").out);
    assert_eq!(saved.ibnd("diff old --accept known").status, 0);
}
