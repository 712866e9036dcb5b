//! The cables between boxes, and those inside each director.

use super::problems::Unseen;
use super::{CableFault, Scope, Socket, Vacancy};
use crate::check::Severity;
use crate::check::graph::Graph;
use crate::check::ranks::{Layers, Ranking, Switches, Way};
use crate::check::siblings::{self, Findings};
use crate::fabric::Completeness;

pub(super) fn check<'a>(
    switches: &Switches<'a>,
    ranking: &Ranking<'_, 'a>,
    unseen: &Unseen,
    scope: &mut Scope,
) -> Findings<'a> {
    let mut findings = detached(switches.boxes());
    findings.extend(between_boxes(ranking, scope));
    findings.extend(inside_directors(switches, scope));
    findings.retain_mut(|finding| finding.retain_vacancies(|cable| !is_unseen(cable, unseen)));
    findings
}

fn detached<'a>(boxes: &Graph<'a>) -> Findings<'a> {
    // In a partial fabric, the way to them may be in the part that is missing.
    let islands = if boxes.fabric.completeness() == Completeness::Partial { Vec::new() } else { boxes.islands() };
    let sockets = |island: &Vec<usize>| island.iter().map(|&switch| Socket::on(boxes, switch)).collect();
    islands.iter().skip(1).map(|it| CableFault::Detached { switches: sockets(it) }.found(Severity::Error)).collect()
}

fn between_boxes<'a>(ranking: &Ranking<'_, 'a>, scope: &mut Scope) -> Findings<'a> {
    let layers = &ranking.boxes;
    scope.switches = layers.graph.switches.len();
    if !ranking.is_tree && !is_of_small_trees(layers) {
        return Vec::new();
    }
    scope.switches_in_tree = layers.iter().filter(|&(switch, _)| layers.cables(switch, Way::Up) > 0).count();
    let mut findings = siblings::check(layers, |_| ranking.is_tree);
    // Nothing says how small trees should be joined, so only their own gaps count.
    let has_both_ends = |fault: &CableFault<'_>| fault.vacancies().iter().any(|cable| cable.upper.is_some());
    findings.retain(|finding| ranking.is_tree || has_both_ends(&finding.fault));
    findings
}

/// Whether the fabric is small trees that are joined at the top, as in a dragonfly+. In a torus, leaves join leaves.
fn is_of_small_trees(layers: &Layers<'_, '_>) -> bool {
    let last = layers.count().checked_sub(1);
    let leaves = layers.iter().filter(|&(_, rank)| Some(rank) == last).count();
    layers.crossings().filter(|ends| layers.of(ends[0]) == last).count() * 4 < leaves
}

fn inside_directors<'a>(switches: &Switches<'a>, scope: &mut Scope) -> Findings<'a> {
    let (boxes, chips) = (switches.boxes(), &switches.chips);
    if boxes.switches.len() == chips.switches.len() {
        return Vec::new();
    }
    let layers = Layers::above(chips, &switches.front_chips());
    let front = layers.count().checked_sub(1);
    let rank = |chip| layers.of(chips.position(chip)?);
    scope.directors = boxes.all().filter(|&it| boxes.chips(it).iter().any(|&chip| rank(chip) != front)).count();

    let home = |chip: usize| boxes.position(chips.switches[chip]);
    let is_line_chip = |chip| layers.groups(chip, Way::Up).count() > 1;
    let mut findings = siblings::check(&layers, |[a, b]| home(a) == home(b) && is_line_chip(a) && is_line_chip(b));
    findings.retain(|finding| match &finding.fault {
        // Behind the spine chips are the line boards with nothing plugged in, of which a director may have any number.
        CableFault::AbsentSwitch { cables } => rank(cables[0].lower.switch) == front && finding.severity.is_fault(),
        CableFault::Unusual { .. } => false,
        _ => true,
    });
    findings
}

/// What the scan failed to read is unknown, and not missing.
fn is_unseen(cable: &Vacancy<'_>, unseen: &Unseen) -> bool {
    let mut ends = cable.ends().filter(|end| !end.is_any_chip || *end == cable.lower);
    // One end that is known to be empty settles it.
    !ends.clone().any(|end| end.port.is_some() && !unseen.may_hide(end)) && ends.any(|end| unseen.may_hide(end))
}
