//! Voltaire directors, whose boards are placed and grouped by their cabling.

use super::boards::{self, Line, Seat, Spine};
use super::{Board, ChassisId, Grouping, MOST_LINES, MOST_SPINES, Maker, Placement, Role};
use crate::fabric::{Fabric, Node, Port};
use crate::grow::OutOfMemory;

fn is_voltaire_switch(node: Node<'_>) -> bool {
    node.is_switch() && Maker::of_node(node) == Some(Maker::Voltaire)
}

/// As on stock, what is cabled to a Voltaire switch is known by its device id alone.
fn spine(node: Node<'_>) -> Option<Spine> {
    Spine::of(node.device_id()?)
}

fn line(node: Node<'_>) -> Option<Line> {
    Line::of(node.device_id()?)
}

fn internal_cables(node: Node<'_>) -> impl Iterator<Item = (Port<'_>, Port<'_>)> {
    let (spine, line) = (spine(node), line(node));
    let is_internal =
        move |port| spine.is_some_and(|it| it.is_internal(port)) || line.is_some_and(|it| it.is_internal(port));
    node.cables().filter(move |(near, _)| near.number() != 0 && is_internal(near.number()))
}

pub(super) fn group(fabric: &Fabric, grouping: &mut Grouping) -> Result<(), OutOfMemory> {
    let switches = fabric.switches().filter(|&node| is_voltaire_switch(node));
    for node in switches.clone() {
        place(node, grouping);
    }
    for node in switches.filter(|&node| spine(node).is_some()) {
        let is_free = grouping.placement(node).chassis.is_none();
        if is_free && index(node, grouping.placement(node), true).is_some() && grouping.last_number < u8::MAX {
            open(fabric, node, grouping)?;
        }
    }
    Ok(())
}

fn place(node: Node<'_>, grouping: &mut Grouping) {
    grouping.placement_mut(node).is_found = true;
    if let Some(spine) = spine(node) {
        if let Some((_, far)) = internal_cables(node).find(|(_, far)| far.node().is_switch()) {
            seat(grouping.placement_mut(node), Role::Spine, Some((spine, spine.seat(far.number()))));
        }
        for (near, far) in internal_cables(node).filter(|(_, far)| !far.node().is_switch()) {
            if !grouping.placement(far.node()).is_found {
                seat_router(grouping.placement_mut(far.node()), near);
            }
        }
    } else if line(node).is_some() {
        if let Some((_, far)) = internal_cables(node).next() {
            let place = spine(far.node()).map(|spine| (spine, spine.line_seat(far.number())));
            seat(grouping.placement_mut(node), Role::Line, place);
        }
    } else if node.device_id().is_some_and(boards::is_router_switch) {
        if let Some((_, far)) = node.cables().rfind(|&(_, far)| spine(far.node()).is_some()) {
            seat_router(grouping.placement_mut(node), far);
        }
    }
}

fn seat(placement: &mut Placement, role: Role, place: Option<(Spine, Seat)>) {
    let (model_number, (slot, chip)) = place.map_or((0, (0, 0)), |(spine, seat)| (spine.model_number(), seat));
    *placement = Placement { is_found: true, role: Some(role), model_number, slot, chip, ..*placement };
}

fn seat_router(placement: &mut Placement, spine_port: Port<'_>) {
    let (port, guid) = (spine_port.number(), spine_port.node().guid());
    let place = spine(spine_port.node()).and_then(|spine| Some((spine, spine.router_seat(port, guid)?)));
    seat(placement, Role::Router, place);
}

/// The board's index in `spinenode` or `linenode`, if it is within them.
fn index(node: Node<'_>, placement: &Placement, is_spine: bool) -> Option<u8> {
    let (chips_per_slot, most) = match is_spine {
        true => (spine(node).and_then(Spine::chips_per_slot), MOST_SPINES),
        false => (line(node).map_or(Some(3), Line::chips_per_slot), MOST_LINES),
    };
    let earlier_slots = placement.slot.checked_sub(1)?;
    Some(chips_per_slot.map_or(placement.slot, |chips| chips * earlier_slots + placement.chip))
        .filter(|index| (1..=most).contains(index))
}

/// Opens a chassis at `first`, and takes in lines and spines by turns until no more come.
fn open(fabric: &Fabric, first: Node<'_>, grouping: &mut Grouping) -> Result<(), OutOfMemory> {
    let chassis = grouping.append(0)?;
    grouping.give_number(chassis);
    let first_board = grouping.boards.len();
    take(chassis, first, true, grouping)?;
    let mut visited = first_board;
    while visited < grouping.boards.len() {
        let newcomers = visited..grouping.boards.len();
        visited = newcomers.end;
        grouping.boards[newcomers.clone()].sort_unstable_by_key(|board| board.index);
        for position in newcomers {
            let board = grouping.boards[position];
            let node = fabric.node(board.node);
            let leads_inward = |port| match board.is_spine {
                true => spine(node).is_none_or(|spine| spine.is_internal(port)),
                false => line(node).is_some_and(|line| line.is_internal(port)),
            };
            for (_, far) in node.cables().filter(|(near, _)| leads_inward(near.number())) {
                take(chassis, far.node(), !board.is_spine, grouping)?;
            }
        }
    }
    let lowest_spine =
        grouping.boards[first_board..].iter().filter(|board| board.is_spine).min_by_key(|board| board.index);
    grouping.entries[chassis.index()].guid =
        lowest_spine.map_or(first, |board| fabric.node(board.node)).guid().wrapping_sub(1);
    Ok(())
}

/// As on stock, any seated board serves as what its cable calls for: a spine on a spine's port counts as a line.
fn take(chassis: ChassisId, node: Node<'_>, is_spine: bool, grouping: &mut Grouping) -> Result<(), OutOfMemory> {
    match index(node, grouping.placement(node), is_spine) {
        Some(index) => grouping.insert(Board { chassis, is_spine, index, node: node.id() }),
        None => Ok(()),
    }
}

pub(super) fn panel_number(placement: &Placement, port: Port<'_>) -> Option<u8> {
    let on_line = line(port.node()).map(|line| line.panel_number(port.number(), placement.chip));
    on_line.or_else(|| Some(spine(port.node())?.panel_number(port.number(), placement.chip)))
}
