//! Tells a port that has no cable from one that was not read.

use std::collections::HashSet;

use crate::fabric::{Completeness, Fabric, Node, NodeId};

pub struct Sight {
    is_partial: bool,
    is_from_text: bool,
    /// The ports with a problem, and with no port, the nodes at or beside one.
    gaps: HashSet<(NodeId, Option<u8>)>,
}

impl Sight {
    pub fn of(fabric: &Fabric) -> Self {
        let mut gaps = HashSet::new();
        for place in fabric.problems().iter().filter(|problem| problem.kind.is_gap()).filter_map(|it| it.place) {
            gaps.extend([(place.node, place.port), (place.node, None)]);
            // A file may be cut in the middle of a record, and only the peers that it names then show that.
            if fabric.is_from_text() {
                gaps.extend(fabric.node(place.node).cables().map(|(_, far)| (far.node().id(), None)));
            }
        }
        Self { is_partial: fabric.completeness() == Completeness::Partial, is_from_text: fabric.is_from_text(), gaps }
    }

    /// Whether all of the fabric was read, as far as is known.
    pub fn is_whole(&self) -> bool {
        !self.is_partial
    }

    /// Whether it is known that no cable joins two ends, of which `is_covered` tells whether each is [covered](Self::covers).
    pub fn rules_out(&self, is_covered: [bool; 2]) -> bool {
        // Text would name the cable at either end, so one that is silent about it may be cut.
        if self.is_from_text { is_covered == [true; 2] } else { is_covered.contains(&true) }
    }

    /// Whether it is known where this port leads, or that it leads nowhere.
    pub fn covers(&self, node: Node<'_>, number: Option<u8>) -> bool {
        let port = number.and_then(|number| node.port(number));
        if port.is_some_and(|port| port.peer().is_some()) {
            return true;
        }
        match port.and_then(|port| port.is_up()) {
            Some(is_up) => !is_up && !self.gaps.contains(&(node.id(), number)),
            // Only the ports of an adapter that a scan came to are in the fabric.
            None if !node.is_switch() => self.is_whole(),
            // Most text leaves out the ports that are down.
            None if self.is_from_text => !self.gaps.contains(&(node.id(), None)),
            None => number.is_some_and(|number| number > node.port_count()),
        }
    }
}
