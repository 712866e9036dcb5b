//! The targets that read a file, and hold it against a sound fabric.

use std::sync::LazyLock;

use ibnetdisc::check::routes::RouteCheck;
use ibnetdisc::format::plan::Plan;
use ibnetdisc::format::tables::read_partial_tables;
use ibnetdisc::wording::Describe;
use ibnetdisc::{BalanceCheck, BalanceRule, Fabric, NameMap};
use ibnetdisc_sim::{clusters, shapes};

/// Follows and weighs the routes in a dump.
pub fn tables(input: &[u8]) {
    const PATHS: u64 = 8 * 7;
    static FABRIC: LazyLock<Fabric> = LazyLock::new(|| shapes::fat_tree(8, 4).scan());
    let mut routes = RouteCheck::new(&FABRIC);
    let mut balance = BalanceCheck::new(&FABRIC, BalanceRule::default()).expect("a small fabric");
    let _ = read_partial_tables(input, |table| {
        routes.add(table.clone());
        balance.add(table);
    });
    let (routes, names) = (routes.finish(&[]), NameMap::default());
    assert!(routes.paths == PATHS && routes.failed_paths + routes.unknown_paths <= PATHS);
    assert!(routes.findings.iter().all(|it| !it.ports.is_empty() && !it.fault.describe(&names).contains('\n')));
    let balance = balance.finish(&[]).expect("a small fabric");
    assert!(balance.findings.iter().all(|it| !it.describe(&names).contains('\n')));
}

/// Compares a fabric with a cabling plan.
pub fn plan(input: &[u8]) {
    static FABRIC: LazyLock<Fabric> = LazyLock::new(|| clusters::directors(1, 4, 2, 2).scan());
    let names = NameMap::default();
    let Ok(plan) = Plan::read(input) else { return };
    let Ok(found) = FABRIC.compare_with_plan(&plan, &names) else { return };
    for finding in &found.findings {
        assert!(!finding.fault.describe(&names).contains('\n'));
        std::hint::black_box(finding.fault.absent_cables());
    }
    assert!(found.unchanged + found.unknown <= found.expected);
}
