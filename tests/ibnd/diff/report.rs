//! The report of findings: its JSON, its length, `--accept` and the exit status.

use ibnetdisc::Speed;
use ibnetdisc_sim::shapes;
use serde_json::json;

use super::{plan_of, saved_pair, tree, unplug};
use crate::rig::{IBND, guid, invoke};

#[test]
fn a_clean_report_says_what_was_checked() {
    let outcome = saved_pair(&tree(), &tree()).ibnd("diff old");
    let expected = "No findings.\nChecked: the earlier fabric's 32 cables, with 32 in place.\n";
    assert_eq!((outcome.status, outcome.out.as_str()), (0, expected));
}

#[test]
fn json_has_the_worst_first_and_null_for_what_is_unknown() {
    let mut new = tree();
    let leaf = new.named("leaf1");
    new.cable(leaf, leaf);
    let saved = saved_pair(&tree(), &new);
    assert_eq!(saved.ibnd("diff old").status, 0, "a note sets no status");

    unplug(&mut new, 4);
    let saved = saved_pair(&tree(), &new);
    saved.write("plan", plan_of(&tree()));
    let outcome = saved.ibnd("diff plan --json");
    let findings = &outcome.json()["findings"];
    assert_eq!(
        (outcome.status, &findings[0]["severity"], &findings[1]["severity"]),
        (1, &json!("warning"), &json!("note"))
    );
    let ports = json!([{"guid": guid(&new, leaf), "name": "leaf1", "port": 1}, {"guid": null, "name": "node00004 mlx5_0", "port": 1}]);
    assert_eq!((&findings[0]["ports"], &outcome.json()["unchanged_cables"]), (&ports, &json!(31)));
}

#[test]
fn accepted_findings_are_counted_and_others_still_alarm() {
    let mut new = tree();
    unplug(&mut new, 4);
    let saved = saved_pair(&tree(), &new);
    let known = saved.ibnd("diff old --json").out;
    saved.write("known", &known);
    let outcome = saved.ibnd("diff old --accept known");
    assert!(outcome.status == 0 && outcome.out.starts_with("No new findings.\n1 finding accepted.\n"), "{outcome:?}");

    // A report that was made with --accept accepts as much.
    saved.write("again", saved.ibnd("diff old --json --accept known").out);
    assert_eq!(saved.ibnd("diff old --accept again").status, 0);
    saved.write("milder", known.replace("\"warning\"", "\"note\""));
    assert_eq!(saved.ibnd("diff old --accept milder").status, 1);

    unplug(&mut new, 5);
    let leaf = new.named("leaf1");
    new.nodes[leaf].description = b"renamed".into();
    let saved = saved_pair(&tree(), &new);
    saved.write("known", known);
    let outcome = saved.ibnd("diff old --accept known");
    assert!(outcome.status == 1 && outcome.out.contains("1 warning, 1 note.\n1 finding accepted."), "{outcome:?}");

    let outcome = saved.ibnd("diff old --accept old");
    assert!(outcome.status == 2 && outcome.err.contains("\"old\""), "{outcome:?}");
}

#[test]
fn a_long_report_is_cut_but_hides_no_kind() {
    let old = shapes::fat_tree(512, 32);
    let mut new = old.clone();
    (1..200).for_each(|host| unplug(&mut new, host));
    (200..500).for_each(|host| new.degrade((host, 1), 1, Speed::Sdr));
    new.swap((510, 1), (511, 1));
    let saved = saved_pair(&old, &new);
    let out = saved.ibnd("diff old").out;
    assert!(out.lines().count() <= 120 && out.contains("are swapped") && out.contains("500 warnings."), "{out}");
    assert!(out.contains("more of the kind slower_link; -v lists all"), "{out}");
    assert_eq!(saved.ibnd("diff old -v").out.matches("warning: ").count(), 500);
}

#[test]
fn the_files_may_be_given_in_several_ways() {
    let saved = saved_pair(&tree(), &tree());
    let plan = plan_of(&tree());
    let (first, second) = plan.split_at(plan[..plan.len() / 2].rfind('\n').unwrap());
    saved.write("a", first);
    saved.write("b", second);
    for line in ["old cache", "--plan a --plan b cache", "--plan a b cache", "--plan a --plan b --load-cache cache"] {
        let outcome = invoke(saved.command(IBND), &format!("diff {line}"));
        assert!(outcome.status == 0 && outcome.out.contains("32 cables, with 32 in place"), "{line}: {outcome:?}");
    }
    for (line, expected) in [
        ("", "OLD"),
        ("--plan old cache", "a cache file"),
        ("old a", "a cabling plan"),
        ("--plan a cache --load-cache old", "either"),
    ] {
        let outcome = invoke(saved.command(IBND), &format!("diff {line}"));
        assert!(outcome.status == 2 && outcome.err.contains(expected), "{line}: {outcome:?}");
    }
}
