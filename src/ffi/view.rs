//! Builds the C structs from the model.

use std::ffi::c_int;
use std::{mem, ptr};

use super::arena::{Arena, Counts};
use super::mad::ib_portid_t;
use super::types::{ibnd_fabric, ibnd_node, ibnd_port};
use crate::fabric::chassis::{ChassisId, Grouping};
use crate::fabric::{Completeness, Fabric, Index, PortId, Problem, bucket_of};
use crate::grow::OutOfMemory;
use crate::mad::{NodeKind, Route};

/// What a caller's `ibnd_fabric_t *` points at.
#[repr(C)]
pub(super) struct View {
    public: ibnd_fabric,
    private: Private,
}

/// What callers cannot reach, and so what references may be held to.
pub(super) struct Private {
    pub arena: Arena,
    pub index: Index,
    pub problems: Vec<Problem>,
    pub completeness: Completeness,
    pub gaps_are_known: bool,
}

/// # Safety
///
/// `fabric` is null or a live fabric from [`build`].
#[inline]
pub(super) unsafe fn private<'a>(fabric: *mut ibnd_fabric) -> Option<&'a Private> {
    // SAFETY: the public struct is the first field of a `View`.
    (!fabric.is_null()).then(|| unsafe { &(*fabric.cast::<View>()).private })
}

/// # Safety
///
/// `fabric` is a live fabric from [`build`], and is not used again.
pub(super) unsafe fn destroy(fabric: *mut ibnd_fabric) {
    // SAFETY: `build` boxed a `View` at this address.
    drop(unsafe { Box::from_raw(fabric.cast::<View>()) });
}

/// `route` as libibmad takes it. What a route doesn't say is as in `template`.
pub(super) fn port_id(route: &Route, template: &ib_portid_t) -> ib_portid_t {
    let mut id = *template;
    let hops = route.hops();
    id.lid = route.lid().map_or(template.lid, c_int::from);
    // A start at an adapter has a hop that the routes beyond it drop.
    id.drpath.p[1..=template.drpath.cnt as usize].fill(0);
    id.drpath.cnt = hops.len() as c_int;
    id.drpath.p[1..=hops.len()].copy_from_slice(hops);
    [id.drpath.drslid, id.drpath.drdlid] = route.dr_lids;
    id
}

/// `from` is the start that the caller gave, if this is a scan.
pub(super) fn build(mut fabric: Fabric, from: &ib_portid_t) -> Result<*mut ibnd_fabric, OutOfMemory> {
    let grouping = Grouping::new(&fabric)?;
    let parts = &fabric.parts;
    let arena = Arena::new(&Counts {
        nodes: parts.nodes.len(),
        ports: parts.ports.len(),
        slots: parts.slots.len(),
        chassis: grouping.entries.len(),
    })?;
    // SAFETY: all its fields are integers or pointers.
    let mut public: ibnd_fabric = unsafe { mem::zeroed() };
    public.from_node = arena.node(fabric.start().id());
    public.from_portnum = parts.start_port.into();
    public.maxhops_discovered = parts.longest_route;
    public.total_mads_used = parts.packets_sent;
    let completeness = fabric.completeness();
    // Each of the model's tables goes as soon as it is copied, and the arena's next pages take its memory.
    // SAFETY: the arena is new, and was sized for this fabric and this grouping.
    unsafe {
        fill_ports(&arena, &fabric, &grouping, &mut public);
        (fabric.parts.ports, fabric.parts.slots, fabric.chained_ports) = Default::default();
        fill_nodes(&arena, &fabric, &grouping, from, &mut public);
        (fabric.parts.nodes, fabric.parts.routes) = Default::default();
        fill_chassis(&arena, &grouping, &mut public);
    }
    let Fabric { parts, index, .. } = fabric;
    let private =
        Private { arena, index, problems: parts.problems, completeness, gaps_are_known: parts.gaps_are_known };
    Ok(Box::into_raw(Box::new(View { public, private })).cast())
}

/// # Safety
///
/// `arena` is zeroed, was sized for `fabric`, and has not been handed out.
unsafe fn fill_nodes(
    arena: &Arena,
    fabric: &Fabric,
    grouping: &Grouping,
    from: &ib_portid_t,
    public: &mut ibnd_fabric,
) {
    for node in fabric.nodes().rev() {
        let (data, placement, address) = (node.data(), grouping.placement(node), arena.node(node.id()));
        // SAFETY: it is inside the arena, zeros are a valid node, and nothing else refers to it yet.
        let out: &mut ibnd_node = unsafe { &mut *address };
        if let Some(route) = node.route() {
            out.path_portid = port_id(route, from);
            if node.id() != fabric.start().id() {
                // As on stock: these are the queue pair and service level that SMPs travel by.
                (out.path_portid.qp, out.path_portid.sl) = (0, 0);
            }
        }
        out.smalid = data.sma_lid;
        out.smalmc = data.sma_lmc;
        out.smaenhsp0 = data.enhanced_port0.into();
        out.switchinfo = data.switch_info.0;
        out.guid = data.guid;
        out.r#type = u8::from(data.kind).into();
        out.numports = data.port_count.into();
        out.info = data.info.0;
        zerocopy::IntoBytes::as_mut_bytes(&mut out.nodedesc)[..data.description.0.len()]
            .copy_from_slice(&data.description.0);
        out.ports = arena.slot(data.slots().start);
        out.next_chassis_node = arena.node(placement.next_member);
        out.chassis = arena.chassis(placement.chassis);
        out.ch_type = placement.model_number;
        out.ch_type_str = zerocopy::transmute!(placement.model_name);
        out.ch_anafanum = placement.chip;
        out.ch_slotnum = placement.slot;
        out.ch_slot = placement.role.map_or(0, |role| role as u8);
        out.ch_found = placement.is_found.into();

        let of_its_type = match data.kind {
            NodeKind::Switch => &mut public.switches,
            NodeKind::Adapter => &mut public.ch_adapters,
            NodeKind::Router => &mut public.routers,
            NodeKind::Other(_) => &mut ptr::null_mut(),
        };
        out.type_next = mem::replace(of_its_type, address);
        out.next = mem::replace(&mut public.nodes, address);
        out.htnext = mem::replace(&mut public.nodestbl[bucket_of(data.guid)], address);
    }
}

/// # Safety
///
/// As for [`fill_nodes`].
unsafe fn fill_ports(arena: &Arena, fabric: &Fabric, grouping: &Grouping, public: &mut ibnd_fabric) {
    for port in (0..fabric.parts.ports.len()).map(|index| fabric.port(PortId::new(index))) {
        let data = port.data();
        // SAFETY: it is inside the arena, zeros are a valid port, and nothing else refers to it yet.
        let out: &mut ibnd_port = unsafe { &mut *arena.port(port.id()) };
        out.guid = data.guid;
        out.portnum = data.number.into();
        out.ext_portnum = grouping.panel_number(port).into();
        out.node = arena.node(data.node);
        out.remoteport = arena.port(data.peer);
        out.base_lid = data.lid;
        out.lmc = data.lmc;
        out.info = data.info.0;
        if let Some(extended) = port.extended_info() {
            out.ext_info = *extended;
        }
    }
    for address in fabric.chained_ports.iter().rev().map(|&id| arena.port(id)) {
        // SAFETY: it is inside the arena.
        unsafe { (*address).htnext = mem::replace(&mut public.portstbl[bucket_of((*address).guid)], address) };
    }
    for (index, &id) in fabric.parts.slots.iter().enumerate() {
        // SAFETY: the arena has as many slots as the model.
        unsafe { *arena.slot(index) = arena.port(id) };
    }
}

/// # Safety
///
/// As for [`fill_nodes`], and `arena` was sized for `grouping`.
unsafe fn fill_chassis(arena: &Arena, grouping: &Grouping, public: &mut ibnd_fabric) {
    for (index, chassis) in grouping.entries.iter().enumerate().rev() {
        let address = arena.chassis(ChassisId::new(index));
        // SAFETY: it is inside the arena, zeros are a valid chassis, and nothing else refers to it yet.
        let out = unsafe { &mut *address };
        out.next = mem::replace(&mut public.chassis, address);
        out.chassisguid = chassis.guid;
        out.chassisnum = chassis.number;
        out.nodecount = chassis.node_count;
        out.nodes = arena.node(chassis.first_member);
    }
    for board in &grouping.boards {
        // SAFETY: as above.
        let out = unsafe { &mut *arena.chassis(board.chassis) };
        let boards = if board.is_spine { &mut out.spinenode[..] } else { &mut out.linenode[..] };
        boards[usize::from(board.index)] = arena.node(board.node);
    }
}
