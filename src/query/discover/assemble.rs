//! Builds the model from the answers and their order.

use super::order::Order;
use super::survey::{End, FoundId, Survey};
use super::troubles::Troubles;
use crate::fabric::{Builder, Fabric, NodeData, NodeId, PortData, PortId, Source};
use crate::grow::{self, OutOfMemory};
use crate::mad::PortInfo;

pub(super) fn fabric(
    survey: Survey,
    order: Order,
    troubles: Troubles,
    packets_sent: u32,
) -> Result<Fabric, OutOfMemory> {
    let node_count = order.nodes.len();
    // The list grows at its head.
    let node_of =
        |node: FoundId| order.positions[node.index()].map(|position| NodeId::new(node_count - 1 - position as usize));
    let lid_info = |end: End| survey.port_info(survey.end_port(end)).unwrap_or(&PortInfo::MISSING);
    let mut builder = Builder::with_capacity(node_count, order.ports.len(), survey.ports.len())?;
    builder.parts.routes = grow::collect(order.nodes.iter().rev().map(|placing| placing.route))?;
    builder.parts.gaps_are_known = true;
    builder.parts.start_port = survey.start.map_or(0, |start| start.end.port);
    builder.parts.longest_route = order.longest_route as u32;
    builder.parts.packets_sent = packets_sent;

    for arrival in order.nodes.iter().rev().map(|placing| placing.arrival) {
        let node = survey.node(arrival.node);
        let port0 = if node.is_switch() { lid_info(arrival) } else { &PortInfo::MISSING };
        builder.add_node(NodeData {
            guid: node.info.guid(),
            kind: node.info.kind(),
            port_count: node.info.port_count(),
            sma_lid: port0.lid(),
            sma_lmc: port0.lmc(),
            enhanced_port0: node.switch_info.has_enhanced_port0().into(),
            info: node.info.entered_by(arrival.port, survey.port_guid(arrival)),
            switch_info: node.switch_info,
            description: node.description,
            first_slot: 0,
        })?;
    }

    for (&end, owner_id) in order.ports.iter().filter_map(|end| Some((end, node_of(end.node)?))) {
        let owner = &builder.parts.nodes[owner_id.index()];
        let info = match survey.port_info(end) {
            Some(info) if survey.node(end.node).is_switch() => info.entered_by(owner.info.local_port()),
            info => *info.unwrap_or(&PortInfo::MISSING),
        };
        let id = builder.add_port(PortData {
            guid: survey.port_guid(end),
            node: owner_id,
            number: end.port,
            lid: lid_info(end).lid(),
            lmc: lid_info(end).lmc(),
            saved_panel_number: 0,
            peer: None,
            extended: None,
            info,
        })?;
        if let Some(extended) = survey.extended(end) {
            builder.set_extended(id, *extended)?;
        }
        if let Some(peer) = survey.port(end).peer.and_then(|far| builder.parts.port_at(node_of(far.node)?, far.port)) {
            builder.join(id, peer);
        }
    }

    builder.parts.problems = troubles.into_problems(|node, port| Some(builder.parts.place(node_of(node)?, port)))?;

    drop((survey, order));
    let placed = grow::collect((0..builder.parts.ports.len()).map(PortId::new))?;
    builder.build(Source::Scan, Some(NodeId::new(node_count - 1)), &placed)
}
