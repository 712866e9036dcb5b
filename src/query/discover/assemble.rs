//! Builds the model from the answers and their order.

use super::order::Order;
use super::survey::{End, SiteId, Survey};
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
        |site: SiteId| order.positions[site.index()].map(|position| NodeId::new(node_count - 1 - position as usize));
    let lid_info = |end: End| survey.port_info(survey.end_port(end)).unwrap_or(&PortInfo::MISSING);
    let mut builder = Builder::with_capacity(node_count, order.ports.len(), survey.sockets.len())?;
    builder.parts.routes = grow::collect(order.nodes.iter().rev().map(|placing| placing.route))?;
    builder.parts.gaps_are_known = true;
    builder.parts.start_port = survey.start.map_or(0, |start| start.end.port);
    builder.parts.longest_route = order.longest_route as u32;
    builder.parts.packets_sent = packets_sent;

    for arrival in order.nodes.iter().rev().map(|placing| placing.arrival) {
        let site = survey.site(arrival.site);
        let port0 = if site.is_switch() { lid_info(arrival) } else { &PortInfo::MISSING };
        builder.add_node(NodeData {
            guid: site.info.guid(),
            kind: site.info.kind(),
            port_count: site.info.port_count(),
            sma_lid: port0.lid(),
            sma_lmc: port0.lmc(),
            enhanced_port0: site.switch_info.has_enhanced_port0().into(),
            info: site.info.entered_by(arrival.port, survey.port_guid(arrival)),
            switch_info: site.switch_info,
            description: site.description,
            first_slot: 0,
        })?;
    }

    for (&end, node) in order.ports.iter().filter_map(|end| Some((end, node_of(end.site)?))) {
        let owner = &builder.parts.nodes[node.index()];
        let info = match survey.port_info(end) {
            Some(info) if survey.site(end.site).is_switch() => info.entered_by(owner.info.local_port()),
            info => *info.unwrap_or(&PortInfo::MISSING),
        };
        let id = builder.add_port(PortData {
            guid: survey.port_guid(end),
            node,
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
        if let Some(peer) = survey.socket(end).peer.and_then(|far| builder.parts.port_at(node_of(far.site)?, far.port))
        {
            builder.join(id, peer);
        }
    }

    builder.parts.problems = troubles.into_problems(|site, port| Some(builder.parts.place(node_of(site)?, port)))?;

    drop((survey, order));
    let placed = grow::collect((0..builder.parts.ports.len()).map(PortId::new))?;
    builder.build(Source::Scan, Some(NodeId::new(node_count - 1)), &placed)
}
