//! What the scan missed, as findings, and as the places where the other checks must not trust what they see.

use std::collections::HashSet;

use super::Socket;
use crate::check::likeness::gather;
use crate::check::{Device, Finding, Location, Severity};
use crate::fabric::{Fabric, Node, NodeId, Problem, ProblemKind};

/// Problems of one kind. One silent switch, or one cut in a file, leaves a problem at each of its neighbours.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Problems<'a> {
    /// Their kind.
    pub kind: ProblemKind,
    /// Each problem, with the node that it is at.
    pub problems: Vec<(Problem, Option<Node<'a>>)>,
}

pub(super) fn check(fabric: &Fabric) -> Vec<Finding<'_, Problems<'_>>> {
    let keyed = fabric.problems().iter().map(|&problem| {
        let is_duplicate = !problem.kind.is_gap() || problem.kind == ProblemKind::DuplicateNodeGuid;
        let node = problem.place.map(|place| fabric.node(place.node));
        ((problem.kind, is_duplicate.then_some(problem.subject)), (problem, node))
    });
    let mut findings = Vec::new();
    for ((kind, subject), problems) in gather(keyed) {
        let places = problems.iter().filter_map(|&(problem, node)| Some((node?, problem.place?.port)));
        // A duplicate is recorded at the second port, and the fabric's index has the first.
        let twin = subject.and_then(|subject| match kind {
            ProblemKind::DuplicateLid => fabric.port_by_lid(subject as u16),
            ProblemKind::DuplicatePortGuid => fabric.port_by_guid(subject),
            _ => None,
        });
        let mut seen = HashSet::new();
        let places = places.chain(twin.map(|port| (port.node(), Some(port.number())))).filter(|&it| seen.insert(it));
        let ports: Vec<_> = places.map(|(node, port)| Location { device: Device::Node(node), port }).collect();
        findings.push(Finding::new(Severity::Error, Problems { kind, problems }, ports));
    }
    findings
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
