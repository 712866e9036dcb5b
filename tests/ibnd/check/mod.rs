//! `ibnd check`.

mod command;
mod designs;
mod plant;
mod planted;
mod reported;

use ibnetdisc::NameMap;
use ibnetdisc::check::health::Health;
use ibnetdisc::wording::Describe;
use ibnetdisc_sim::Topology;

/// Each finding as its severity and kind, such as `warning slow_link`.
fn kinds(topology: &Topology) -> Vec<String> {
    let fabric = topology.scan();
    fabric.check_health().findings.iter().map(|it| format!("{} {}", it.severity.name(), it.fault.kind())).collect()
}

fn story(health: &Health<'_>) -> String {
    let lines = health
        .findings
        .iter()
        .map(|it| format!("{}: {}\n", it.severity.name(), it.fault.describe(&NameMap::default())));
    lines.collect()
}
