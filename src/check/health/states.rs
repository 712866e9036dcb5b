//! Links and ports that don't work.

use std::collections::HashSet;

use super::culprits::by_culprit;
use super::{Scope, Socket};
use crate::check::siblings::Findings;
use crate::check::{Finding, Location, Severity};
use crate::fabric::{Fabric, PhysicalState, Port, PortState};

/// A way in which links or ports don't work. A link is given as the port at one end.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum LinkFault<'a> {
    /// None of these many `links` is Active, or no port has a LID.
    NoSubnetManager { links: usize },
    /// These `links` are up, but not Active. Several are all those of one switch, or most of the fabric's.
    Inactive { links: Vec<Port<'a>> },
    /// These `ports` have no LID. They are all of adapters, or all port 0 of switches.
    NoLid { ports: Vec<Port<'a>> },
    /// The `port` has a far end, but its link does not come up. Its siblings may show where that `far` end is.
    Training { port: Port<'a>, far: Option<Socket<'a>> },
    /// These `ports` were switched off.
    Disabled { ports: Vec<Port<'a>> },
}

/// A cable that is stuck in training is not missing, so this takes it out of `cables`.
pub(super) fn check<'a>(
    fabric: &'a Fabric,
    cables: &mut Findings<'a>,
    scope: &mut Scope,
) -> Vec<Finding<'a, LinkFault<'a>>> {
    let mut findings = Vec::from_iter(inactive_and_lidless(fabric, scope));
    findings.extend(training(fabric, cables));
    let ports: Vec<_> = uncabled(fabric).filter(|it| it.physical_state() == Some(PhysicalState::Disabled)).collect();
    if !ports.is_empty() {
        findings.push(Finding::new(Severity::Note, LinkFault::Disabled { ports: ports.clone() }, ports));
    }
    findings
}

fn uncabled(fabric: &Fabric) -> impl Iterator<Item = Port<'_>> {
    fabric.nodes().flat_map(|node| node.ports()).filter(|port| port.number() != 0 && port.peer().is_none())
}

fn inactive_and_lidless<'a>(fabric: &'a Fabric, scope: &mut Scope) -> Vec<Finding<'a, LinkFault<'a>>> {
    let mut inactive = Vec::new();
    for (near, far) in fabric.cables() {
        scope.links += 1;
        scope.links_with_state += usize::from(near.state().or(far.state()).is_some());
        let is_waiting = |port: &Port<'_>| matches!(port.state(), Some(PortState::Initialize | PortState::Armed));
        inactive.extend(switch_first(near, far).into_iter().find(is_waiting));
    }
    let addressed = fabric.nodes().flat_map(|node| {
        node.ports().take(if node.is_switch() { 1 } else { usize::MAX }).filter(move |port| {
            port.known_lid().is_some() && if node.is_switch() { port.number() == 0 } else { port.peer().is_some() }
        })
    });
    let mut lidless: Vec<_> = addressed.clone().filter(|port| port.lids().is_empty()).collect();

    let all_wait = !inactive.is_empty() && inactive.len() == scope.links_with_state;
    if all_wait || (scope.links_with_state == 0 && lidless.len() > 1 && lidless.len() == addressed.count()) {
        let fault = LinkFault::NoSubnetManager { links: scope.links };
        return vec![Finding { severity: Severity::Error, fault, ports: Vec::new() }];
    }

    // A port gets its LID on the way to Active, so a port behind such a link lacks one as a matter of course.
    let waiting: HashSet<_> = inactive.iter().flat_map(|&port| [Some(port), port.peer()]).flatten().collect();
    lidless.retain(|port| match port.number() {
        0 => !port.node().cables().all(|(near, far)| waiting.contains(&near) || far.node().is_aggregation_node()),
        _ => !waiting.contains(port),
    });
    let lists = if inactive.len() * 2 > scope.links_with_state { vec![inactive] } else { by_culprit(&inactive) };
    let (switches, adapters): (Vec<_>, Vec<_>) = lidless.into_iter().partition(|port| port.node().is_switch());

    let error = |fault: fn(Vec<Port<'a>>) -> LinkFault<'a>, ports: Vec<Port<'a>>| {
        let ends: Vec<_> = ports.iter().flat_map(|&port| Location::ends(port)).collect();
        (!ports.is_empty()).then(|| Finding::new(Severity::Error, fault(ports), ends))
    };
    let inactive = lists.into_iter().map(|links| error(|links| LinkFault::Inactive { links }, links));
    inactive
        .chain([switches, adapters].map(|ports| error(|ports| LinkFault::NoLid { ports }, ports)))
        .flatten()
        .collect()
}

/// A cable's ends, that on a switch first.
pub(super) fn switch_first<'a>(near: Port<'a>, far: Port<'a>) -> [Port<'a>; 2] {
    if near.node().is_switch() { [near, far] } else { [far, near] }
}

fn training<'a>(fabric: &'a Fabric, cables: &mut Findings<'a>) -> Vec<Finding<'a, LinkFault<'a>>> {
    let is_stuck =
        |port: &Port<'_>| matches!(port.physical_state(), Some(PhysicalState::Training | PhysicalState::ErrorRecovery));
    let mut stuck = Vec::new();
    cables.retain_mut(|finding| {
        finding.retain_vacancies(|cable| {
            let ends = [(Some(cable.lower), cable.upper), (cable.upper, Some(cable.lower))];
            let found = ends.into_iter().find_map(|(end, far)| Some((end?.known_port().filter(is_stuck)?, far)));
            stuck.extend(found);
            found.is_none()
        })
    });
    let told: HashSet<_> =
        stuck.iter().flat_map(|&(port, far)| [Some(port), far.and_then(Socket::known_port)]).collect();
    stuck.extend(
        uncabled(fabric).filter(|port| is_stuck(port) && !told.contains(&Some(*port))).map(|port| (port, None)),
    );
    let finding = |(port, far): (Port<'a>, Option<Socket<'a>>)| {
        let ends = [Some(Location::from(port)), far.map(Into::into)];
        Finding::new(Severity::Error, LinkFault::Training { port, far }, ends.into_iter().flatten())
    };
    stuck.into_iter().map(finding).collect()
}
