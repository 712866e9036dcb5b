//! The exports that find and walk nodes and ports.
//!
//! The iterators have no panic guard, which would abort on a C++ exception, and hold nothing across a callback.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::edge;
use super::types::{HTSZ, ibnd_fabric_t, ibnd_iter_node_func_t, ibnd_iter_port_func_t, ibnd_node_t, ibnd_port_t};
use super::view::private;
use crate::fabric::bucket_of;
use crate::mad::{NodeKind, Route, atoi};

/// The node with this GUID, or NULL. A GUID that the caller wrote may not be found.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_node_guid(fabric: *mut ibnd_fabric_t, guid: u64) -> *mut ibnd_node_t {
    // SAFETY: the fabric is null or live, and the index and the chains lead only into it.
    unsafe {
        let mut node = private(fabric).map_or(ptr::null_mut(), |it| it.arena.node(it.index.node(guid)));
        if !node.is_null() && (*node).guid != guid {
            node = (*fabric).nodestbl[bucket_of(guid)];
            while !node.is_null() && (*node).guid != guid {
                node = (*node).htnext;
            }
        }
        node
    }
}

/// The node that a route such as "0,1,7" leads to from `from_node`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_node_dr(fabric: *mut ibnd_fabric_t, dr_str: *mut c_char) -> *mut ibnd_node_t {
    // SAFETY: each is null or valid.
    unsafe { follow(fabric, dr_str) }.map_or(ptr::null_mut(), |(node, _)| node)
}

/// Calls `func` for each node, in list order.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ibnd_iter_nodes(
    fabric: *mut ibnd_fabric_t,
    func: ibnd_iter_node_func_t,
    user_data: *mut c_void,
) {
    let Some(func) = func.filter(|_| !fabric.is_null()) else { return };
    // SAFETY: the fabric is live, its list leads only into it, and `func` takes a node and `user_data`.
    unsafe {
        let mut node = (*fabric).nodes;
        while !node.is_null() {
            func(node, user_data);
            node = (*node).next;
        }
    }
}

/// Calls `func` for each node of one type: IB_NODE_CA, IB_NODE_SWITCH or IB_NODE_ROUTER.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ibnd_iter_nodes_type(
    fabric: *mut ibnd_fabric_t,
    func: ibnd_iter_node_func_t,
    node_type: c_int,
    user_data: *mut c_void,
) {
    let Some(func) = func.filter(|_| !fabric.is_null()) else { return };
    // SAFETY: the fabric is live, its lists lead only into it, and `func` takes a node and `user_data`.
    unsafe {
        let mut node = match u8::try_from(node_type).map(NodeKind::from) {
            Ok(NodeKind::Switch) => (*fabric).switches,
            Ok(NodeKind::Adapter) => (*fabric).ch_adapters,
            Ok(NodeKind::Router) => (*fabric).routers,
            _ => return,
        };
        while !node.is_null() {
            func(node, user_data);
            node = (*node).type_next;
        }
    }
}

/// The port with this GUID, or NULL. For a switch's it is the highest port.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_port_guid(fabric: *mut ibnd_fabric_t, guid: u64) -> *mut ibnd_port_t {
    // SAFETY: the fabric is null or live, and the index and the chains lead only into it.
    unsafe {
        let mut port = private(fabric).map_or(ptr::null_mut(), |it| it.arena.port(it.index.port(guid)));
        if !port.is_null() && (*port).guid != guid {
            port = (*fabric).portstbl[bucket_of(guid)];
            while !port.is_null() && (*port).guid != guid {
                port = (*port).htnext;
            }
        }
        port
    }
}

/// The port at which a route such as "0,1,7" arrives from `from_node`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_port_dr(fabric: *mut ibnd_fabric_t, dr_str: *mut c_char) -> *mut ibnd_port_t {
    // SAFETY: each is null or valid.
    unsafe { follow(fabric, dr_str) }.map_or(ptr::null_mut(), |(_, port)| port)
}

/// The port that owned this LID when the fabric was built, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_find_port_lid(fabric: *mut ibnd_fabric_t, lid: u16) -> *mut ibnd_port_t {
    // SAFETY: the fabric is null or live.
    unsafe { private(fabric) }.map_or(ptr::null_mut(), |it| it.arena.port(it.index.lid(lid)))
}

/// Calls `func` for each port, bucket by bucket.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ibnd_iter_ports(
    fabric: *mut ibnd_fabric_t,
    func: ibnd_iter_port_func_t,
    user_data: *mut c_void,
) {
    let Some(func) = func.filter(|_| !fabric.is_null()) else { return };
    for bucket in 0..HTSZ {
        // SAFETY: the fabric is live, its chains lead only into it, and `func` takes a port and `user_data`.
        unsafe {
            let mut port = (*fabric).portstbl[bucket];
            while !port.is_null() {
                func(port, user_data);
                port = (*port).htnext;
            }
        }
    }
}

/// The node and port at which `route` arrives. The port is null if the route has no hop.
///
/// # Safety
///
/// `fabric` is null or live, and `route` is null or a C string.
unsafe fn follow(fabric: *mut ibnd_fabric_t, route: *const c_char) -> Option<(*mut ibnd_node_t, *mut ibnd_port_t)> {
    // SAFETY: the caller vouches for both, and nothing changes the fabric during the call.
    let (fabric, route) = unsafe { (fabric.as_ref()?, edge::c_string(route)?) };
    let text = route.to_bytes();
    let fields = text.strip_suffix(b",").unwrap_or(text).split(|&byte| byte == b',');
    if fields.clone().nth(Route::MAX_HOPS + 1).is_some() {
        return None;
    }
    let mut exits = fields.map(|field| atoi(field) as u8).filter(|&exit| exit != 0);
    exits.try_fold((fabric.from_node, ptr::null_mut()), |(node, _), exit| {
        // SAFETY: the fabric's pointers are null or lead into it, and a node has `numports + 1` slots.
        unsafe {
            let node = node.as_ref().filter(|node| c_int::from(exit) <= node.numports && !node.ports.is_null())?;
            let arrival = (*node.ports.add(exit.into())).as_ref()?.remoteport;
            Some((arrival.as_ref()?.node, arrival))
        }
    })
}
