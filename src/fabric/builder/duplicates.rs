//! GUIDs and LIDs that two claim.

use crate::fabric::{Index, NodeId, Parts, PortId, Problem, ProblemKind};
use crate::grow::{OutOfMemory, TryPush};
use crate::mad::NodeKind;

/// Records a problem at each node or port that has lost a GUID or a LID to another.
pub(super) fn report(index: &Index, parts: &mut Parts) -> Result<(), OutOfMemory> {
    let mut problems = std::mem::take(&mut parts.problems);
    let mut report = |kind, node: NodeId, port, subject| {
        let route = parts.routes.get(node.index()).copied();
        problems.try_push(Problem { route, subject, ..Problem::new(kind, Some(parts.place(node, port))) })
    };
    let has_twins = index.node_count() < parts.nodes.len();
    for (position, node) in parts.nodes.iter().enumerate() {
        let node_id = NodeId::new(position);
        if has_twins && index.node(node.guid) != Some(node_id) {
            report(ProblemKind::DuplicateNodeGuid, node_id, None, node.guid)?;
        }
        let is_switch = node.kind == NodeKind::Switch;
        let end_ports = if is_switch { 1 } else { usize::MAX };
        for &id in parts.slots[node.slots()].iter().flatten().take(end_ports) {
            let port = &parts.ports[id.index()];
            // All of a switch's ports are one end port. So are an adapter's that share a GUID: they are its planes.
            let is_another = |owner: PortId| {
                let other = &parts.ports[owner.index()];
                owner != id && !(other.node == node_id && (is_switch || other.guid == port.guid))
            };
            if index.port(port.guid).is_some_and(is_another) {
                report(ProblemKind::DuplicatePortGuid, node_id, Some(port.number), port.guid)?;
            }
            if let Some(lid) = port.lids().find(|&lid| index.lid(lid).is_some_and(is_another)) {
                report(ProblemKind::DuplicateLid, node_id, Some(port.number), lid.into())?;
            }
        }
    }
    parts.problems = problems;
    Ok(())
}
