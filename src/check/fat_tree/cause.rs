//! From findings to the cables that would explain them.

use super::{Ranked, TreeFault, TreeFinding};
use crate::check::Severity;
use crate::check::ranks::Layers;
use crate::check::siblings::{self, CableFault, Socket};
use crate::fabric::{NodeId, Port};
use crate::grow::Map;

/// One cable that would explain some findings. It is an inference from the neighbouring switches.
///
/// Each end has its [port](Ranked::port), where that is known.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Cause<'a> {
    /// A cable from `from` goes `to` one switch, and `belongs` on another.
    Moved { from: Ranked<'a>, to: Ranked<'a>, belongs: Ranked<'a> },
    /// Two switches have a cable that their siblings lack. Where it belongs is not known.
    Extra { from: Ranked<'a>, to: Ranked<'a> },
    /// A cable between two switches is missing or down.
    Missing { from: Ranked<'a>, to: Ranked<'a> },
}

impl<'a> Cause<'a> {
    /// The switches that have a cable too many between them.
    pub fn surplus(&self) -> Option<[Ranked<'a>; 2]> {
        match *self {
            Self::Moved { from, to, .. } | Self::Extra { from, to } => Some([from, to]),
            Self::Missing { .. } => None,
        }
    }

    /// The switches that lack a cable between them.
    pub fn gap(&self) -> Option<[Ranked<'a>; 2]> {
        match *self {
            Self::Moved { from, belongs: to, .. } | Self::Missing { from, to } => Some([from, to]),
            Self::Extra { .. } => None,
        }
    }
}

/// Infers the causes, and points each finding that one explains at it.
pub(super) fn explain<'a>(layers: &Layers<'_, 'a>, findings: &mut [TreeFinding<'a>]) -> Vec<Cause<'a>> {
    let mut causes: Vec<Cause<'a>> = Vec::new();
    for finding in if findings.is_empty() { Vec::new() } else { siblings::check(layers, |_| true) } {
        add_causes(layers, &finding.fault, finding.severity, &mut causes);
    }
    // A cable that is there by mistake matters more than one that is down.
    causes.sort_by_key(|cause| cause.surplus().is_none());

    // A cause accounts for a group between its switches, and for a count of groups at either if it makes or ends one.
    let mut by_place = Map::default();
    for (position, cause) in causes.iter().enumerate() {
        for (ends, size_if_sole) in cause.surplus().map(|it| (it, 1)).into_iter().chain(cause.gap().map(|it| (it, 0))) {
            let is_sole = ends[0].switch.cables_to(ends[1].switch).count() <= size_if_sole;
            for [near, far] in [ends, [ends[1], ends[0]]] {
                let counts = is_sole.then_some(Place::Count(near.switch.id(), far.rank < near.rank));
                for place in counts.into_iter().chain([Place::Group(near.switch.id(), far.switch.id())]) {
                    by_place.entry(place).or_insert_with(Vec::new).push(position);
                }
            }
        }
    }
    let explainers = |finding: &TreeFinding<'a>| by_place.get(&Place::of(finding)?);
    let mut explains = vec![false; causes.len()];
    findings.iter().filter_map(explainers).flatten().for_each(|&cause| explains[cause] = true);
    let kept: Vec<_> = (0..causes.len()).filter(|&cause| explains[cause]).collect();
    for finding in findings {
        finding.cause = explainers(finding).and_then(|causes| kept.binary_search(&causes[0]).ok());
    }
    kept.into_iter().map(|cause| causes[cause]).collect()
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    Group(NodeId, NodeId),
    /// A switch, and whether its groups going up are meant.
    Count(NodeId, bool),
}

impl Place {
    fn of(finding: &TreeFinding<'_>) -> Option<Self> {
        let switch = finding.at?.switch.id();
        match finding.fault {
            TreeFault::UpGroups { .. } => Some(Self::Count(switch, true)),
            TreeFault::DownGroups { .. } => Some(Self::Count(switch, false)),
            fault => Some(Self::Group(switch, fault.far()?.switch.id())),
        }
    }
}

fn add_causes<'a>(layers: &Layers<'_, 'a>, fault: &CableFault<'a>, severity: Severity, causes: &mut Vec<Cause<'a>>) {
    let ranked = |Socket { switch, port, .. }: Socket<'a>| Ranked {
        switch,
        rank: layers.graph.position(switch).and_then(|switch| layers.of(switch)),
        port,
    };
    // Among parallel cables, the one that is meant may be unknown.
    let ends = |port: Port<'a>, is_known: bool| {
        [port, port.peer().unwrap_or(port)].map(|end| ranked(Socket::at(end.node(), is_known.then_some(end.number()))))
    };
    match fault {
        CableFault::Moved { among, targets } => causes.extend(among.iter().zip(targets).map(|(&port, &target)| {
            let [from, to] = ends(port, among.len() == targets.len());
            Cause::Moved { from, to, belongs: ranked(target) }
        })),
        CableFault::Extra { among: cables } | CableFault::Crossing { cables, .. } if severity.is_fault() => {
            let [from, to] = ends(cables[0], cables.len() == 1);
            causes.push(Cause::Extra { from, to });
        }
        _ => causes.extend(
            fault
                .vacancies()
                .iter()
                .filter_map(|it| Some(Cause::Missing { from: ranked(it.lower), to: ranked(it.upper?) })),
        ),
    }
}
