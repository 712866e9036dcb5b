//! Groups every other vendor's nodes by their system image GUID.

use super::{Board, ChassisId, Grouping, Maker, Role, mellanox};
use crate::fabric::{Fabric, Node};
use crate::grow::{self, OutOfMemory};

const TOPSPIN: u32 = 0x5AD;
const SILVERSTORM: u32 = 0x66A;

/// These vendors number a box's boards in bits 24 to 31.
const WITHOUT_BOARD: u64 = 0xFFFF_FFFF_00FF_FFFF;

pub(crate) fn is_xsigo(guid: u64) -> bool {
    guid >> 40 == 0x00_1397
}

pub(crate) fn is_xsigo_hca(guid: u64) -> bool {
    is_xsigo_device(guid, 2)
}

pub(crate) fn is_xsigo_tca(guid: u64) -> bool {
    is_xsigo_device(guid, 3)
}

fn is_xsigo_device(guid: u64, class: u8) -> bool {
    is_xsigo(guid) && guid.to_be_bytes()[3] == class
}

/// What the nodes of one box have in common.
pub(crate) fn system_key(node: Node<'_>) -> Option<u64> {
    let guid = node.system_guid()?;
    if guid == 0 || Maker::of_node(node) == Some(Maker::Voltaire) {
        return None;
    }
    if matches!(node.vendor_id(), Some(TOPSPIN | SILVERSTORM)) || is_xsigo_device(guid, 1) {
        return Some(guid & WITHOUT_BOARD);
    }
    if !is_xsigo_hca(guid) && !is_xsigo_tca(guid) {
        return Some(guid);
    }
    let Some(port) = node.port(1) else { return Some(0) };
    let leaf = port.peer().and_then(|peer| peer.node().system_guid()).filter(|leaf| leaf >> 24 == 0x00_1397_0102);
    Some(leaf.map_or(guid, |leaf| leaf & WITHOUT_BOARD))
}

pub(super) fn group(fabric: &Fabric, grouping: &mut Grouping) -> Result<(), OutOfMemory> {
    let homes = count(fabric, grouping)?;

    // Numbers are single bytes. If they run out, chassis with a switch have first call on them.
    let unnumbered = grouping.entries.iter().filter(|chassis| chassis.node_count > 1 && chassis.number == 0);
    let with_switches = unnumbered.filter(|chassis| chassis.holds_switch).count();
    let mut spare = usize::from(u8::MAX - grouping.last_number).saturating_sub(with_switches);

    for (node, id) in fabric.nodes().zip(homes).filter_map(|(node, home)| Some((node, home?))) {
        let chassis = &grouping.entries[id.index()];
        if chassis.node_count < 2 {
            continue;
        }
        if chassis.number == 0 {
            if grouping.last_number == u8::MAX || !chassis.holds_switch && spare == 0 {
                continue;
            }
            spare -= usize::from(!chassis.holds_switch);
            grouping.give_number(id);
        }
        join(node, id, grouping)?;
    }
    Ok(())
}

/// Appends a chassis for each key and counts its nodes. Returns each node's chassis.
fn count(fabric: &Fabric, grouping: &mut Grouping) -> Result<Vec<Option<ChassisId>>, OutOfMemory> {
    let directors = grouping.entries.len();
    let mut first_with_key = grow::map_with_capacity(directors + fabric.nodes().len())?;
    for (position, chassis) in grouping.entries.iter().enumerate() {
        grow::entry(&mut first_with_key, chassis.guid, ChassisId::new(position))?;
    }
    let mut homes = grow::filled(fabric.nodes().len(), None)?;
    for (node, key) in fabric.nodes().filter_map(|node| Some((node, system_key(node)?))) {
        let next = ChassisId::new(grouping.entries.len());
        let home = *grow::entry(&mut first_with_key, key, next)?;
        // As on stock, the very first node appends a chassis even if a Voltaire one has its key.
        let counted = if home == next || next.index() == directors { grouping.append(key)? } else { home };
        let chassis = &mut grouping.entries[counted.index()];
        chassis.node_count = chassis.node_count.saturating_add(1);
        chassis.holds_switch |= node.is_switch();
        homes[node.id().index()] = Some(home);
    }
    Ok(homes)
}

fn join(node: Node<'_>, chassis: ChassisId, grouping: &mut Grouping) -> Result<(), OutOfMemory> {
    let placement = &mut grouping.placements[node.id().index()];
    if !placement.is_found {
        (placement.is_found, placement.chassis) = (true, Some(chassis));
        placement.next_member = grouping.entries[chassis.index()].first_member.replace(node.id());
    } else if mellanox::is_director_chip(node) {
        let board =
            Board { chassis, is_spine: placement.role == Some(Role::Spine), index: placement.slot, node: node.id() };
        grouping.insert(board)?;
    }
    Ok(())
}
