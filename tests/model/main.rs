//! The model: what it knows from each source, how text is merged into it, and its servers and boxes.

mod facts;
mod groups;
mod mentions;

use ibnetdisc::fabric::{Builder, NodeFacts, PortFacts, Witness};
use ibnetdisc::{Description, Fabric, NodeId, NodeKind, PortId, ProblemKind};

fn described(description: &str) -> NodeFacts {
    NodeFacts { description: Some(Description::new(description.as_bytes())), ..NodeFacts::default() }
}

/// A node that has a record, which says nothing more.
fn bare_node(builder: &mut Builder, guid: u64, kind: NodeKind) -> NodeId {
    builder.node(guid, kind, Witness::Own, &NodeFacts::default()).unwrap()
}

fn bare_port(builder: &mut Builder, node: NodeId, number: u8) -> PortId {
    builder.port(node, number, Witness::Own, &PortFacts::default()).unwrap()
}

/// Each problem's kind, node GUID and port.
fn problems(fabric: &Fabric) -> Vec<(ProblemKind, u64, Option<u8>)> {
    let places = fabric.problems().iter().map(|problem| (problem.kind, problem.place.unwrap()));
    places.map(|(kind, place)| (kind, place.guid, place.port)).collect()
}
