//! The exports about chassis.

use std::ffi::{CStr, c_char, c_int, c_uchar};
use std::iter::successors;
use std::ptr;

use super::edge;
use super::types::{ibnd_fabric_t, ibnd_node_t};
use crate::fabric::chassis::{self, Maker, Role};
use crate::mad::NodeInfo;

/// The GUID of the first chassis with this number, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_chassis_guid(fabric: *mut ibnd_fabric_t, chassisnum: c_uchar) -> u64 {
    // SAFETY: the fabric is null or live, and its list leads only into it.
    let mut list = unsafe { successors(fabric.as_ref().and_then(|it| it.chassis.as_ref()), |it| it.next.as_ref()) };
    list.find(|chassis| chassis.chassisnum == chassisnum).map_or(0, |chassis| chassis.chassisguid)
}

/// The model of the Voltaire or Mellanox director that holds `node`, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_chassis_type(node: *mut ibnd_node_t) -> *const c_char {
    // SAFETY: the node is null or live.
    match unsafe { board(node) } {
        Some((node, Maker::Voltaire)) => chassis::voltaire_model(node.ch_type).map_or(ptr::null(), CStr::as_ptr),
        Some((node, Maker::Mellanox)) if node.ch_type_str[0] != 0 => node.ch_type_str.as_ptr(),
        _ => ptr::null(),
    }
}

/// Writes a board's place, such as "Line 3 Chip 1", as `snprintf` would. Returns `str`, or NULL if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_chassis_slot_str(
    node: *mut ibnd_node_t,
    str: *mut c_char,
    size: usize,
) -> *mut c_char {
    // SAFETY: the node is null or live.
    let Some((node, _)) = (unsafe { board(node) }) else { return ptr::null_mut() };
    let role = [Role::Line, Role::Spine, Role::Router].into_iter().find(|&role| role as u8 == node.ch_slot);
    let Some(role) = role else { return ptr::null_mut() };
    // SAFETY: the buffer is null or has `size` bytes.
    unsafe {
        edge::write_cut(str, size, &format_args!("{} {} Chip {}", role.name(), node.ch_slotnum, node.ch_anafanum))
    }
}

/// `node` with its maker, if it is in a chassis of one whose boards we know.
///
/// # Safety
///
/// `node` is null or live for `'a`.
unsafe fn board<'a>(node: *mut ibnd_node_t) -> Option<(&'a ibnd_node_t, Maker)> {
    // SAFETY: the caller vouches for it.
    let node = unsafe { node.as_ref() }.filter(|node| !node.chassis.is_null())?;
    Some((node, Maker::of(NodeInfo(node.info).vendor_id())?))
}

/// 1 if the GUID is Xsigo's, else 0.
#[unsafe(no_mangle)]
pub extern "C" fn ibnd_is_xsigo_guid(guid: u64) -> c_int {
    chassis::is_xsigo(guid).into()
}

/// 1 if the GUID is a Xsigo target adapter's, else 0.
#[unsafe(no_mangle)]
pub extern "C" fn ibnd_is_xsigo_tca(guid: u64) -> c_int {
    chassis::is_xsigo_tca(guid).into()
}

/// 1 if the GUID is a Xsigo host adapter's, else 0.
#[unsafe(no_mangle)]
pub extern "C" fn ibnd_is_xsigo_hca(guid: u64) -> c_int {
    chassis::is_xsigo_hca(guid).into()
}
