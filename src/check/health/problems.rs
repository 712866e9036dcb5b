//! What the scan missed, as findings, and as the places where the other checks must not trust what they see.

use std::collections::HashSet;

use super::Socket;
use crate::check::likeness::gather;
use crate::check::{Device, Finding, Location, Severity};
use crate::fabric::{Fabric, Node, NodeId, Port, Problem, ProblemKind};
use crate::grow::Map;

/// Problems of one kind. One silent switch, or one cut in a file, leaves a problem at each of its neighbours.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problems<'a> {
    /// Their kind.
    pub kind: ProblemKind,
    /// The first of them.
    pub first: Problem,
    /// The nodes and ports that they are at. For a duplicate, these are all that have it.
    pub places: Vec<(Node<'a>, Option<u8>)>,
}

pub(super) fn check(fabric: &Fabric) -> Vec<Finding<'_, Problems<'_>>> {
    let keyed = fabric.problems().iter().map(|&problem| {
        let is_duplicate = !problem.kind.is_gap() || problem.kind == ProblemKind::DuplicateNodeGuid;
        let node = problem.place.map(|place| fabric.node(place.node));
        ((problem.kind, is_duplicate.then_some(problem.subject)), (problem, node))
    });
    let mut holders = holders(fabric);
    let mut findings = Vec::new();
    for ((kind, subject), problems) in gather(keyed) {
        let holders = subject.and_then(|subject| holders.remove(&(kind, subject))).unwrap_or_default();
        let places = problems.iter().filter_map(|&(problem, node)| Some((node?, problem.place?.port)));
        let places = places.chain(holders.iter().map(|port| (port.node(), Some(port.number()))));
        let places: Vec<_> = gather(places.map(|place| (place, ()))).into_iter().map(|(place, _)| place).collect();
        let ports: Vec<_> = places.iter().map(|&(node, port)| Location { device: Device::Node(node), port }).collect();
        findings.push(Finding::new(Severity::Error, Problems { kind, first: problems[0].0, places }, ports));
    }
    findings
}

/// The ports that have each duplicated LID or port GUID. A problem is recorded at only one of them.
fn holders(fabric: &Fabric) -> Map<(ProblemKind, u64), Vec<Port<'_>>> {
    let duplicates = fabric.problems().iter().filter(|problem| !problem.kind.is_gap());
    let mut holders: Map<_, _> = duplicates.map(|problem| ((problem.kind, problem.subject), Vec::new())).collect();
    if holders.is_empty() {
        return holders;
    }
    for port in fabric.ports().filter(|port| port.node().is_switch() == (port.number() == 0)) {
        let lids = port.lids().map(|lid| (ProblemKind::DuplicateLid, lid.into()));
        for key in lids.chain([(ProblemKind::DuplicatePortGuid, port.guid())]) {
            holders.entry(key).and_modify(|ports| ports.push(port));
        }
    }
    holders
}

/// Whether a file ends among its switches, so that whole switches may be gone from it without a trace.
pub(super) fn is_cut_short(fabric: &Fabric) -> bool {
    let unrecorded = fabric.problems().iter().filter(|problem| problem.kind == ProblemKind::MissingRecord);
    let mut nodes = unrecorded.filter_map(|problem| Some(fabric.node(problem.place?.node)));
    nodes.clone().count() * 10 > fabric.nodes().len() && nodes.any(Node::is_switch)
}

/// Where a cable may be that the fabric does not show.
pub(super) struct Unseen {
    /// Ports, and with no number whole nodes.
    places: HashSet<(NodeId, Option<u8>)>,
    nodes: HashSet<NodeId>,
}

impl Unseen {
    pub fn new(fabric: &Fabric) -> Self {
        let gaps = fabric.problems().iter().filter(|it| it.kind.is_gap() && it.kind != ProblemKind::OneSidedCable);
        let places = gaps.filter_map(|problem| {
            let place = problem.place?;
            Some((place.node, place.port.filter(|&port| port != 0 && problem.kind != ProblemKind::MissingRecord)))
        });
        let places: HashSet<_> = places.collect();
        Self { nodes: places.iter().map(|&(node, _)| node).collect(), places }
    }

    pub fn may_hide(&self, socket: Socket<'_>) -> bool {
        let node = socket.switch.id();
        match socket.port {
            Some(_) => self.places.contains(&(node, socket.port)) || self.places.contains(&(node, None)),
            None => self.nodes.contains(&node),
        }
    }
}
