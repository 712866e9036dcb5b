//! The exports about extended link speeds (`IBNETDISC_1.1`).

use std::ffi::{c_char, c_int, c_uint, c_void};

use super::edge;
use crate::mad::{Data, PortInfo, SpeedField};

/// `mad.h` declares it. Older copies lack some of the values, so they are numbered here.
type MAD_FIELDS = c_uint;

const FIELDS: [SpeedField; 3] = [SpeedField::Active, SpeedField::Supported, SpeedField::Enabled];
const FIRST_FIELDS: [MAD_FIELDS; 3] = [324, 325, 326];
const SECOND_FIELDS: [MAD_FIELDS; 3] = [666, 667, 668];

const SPEED_NAMES: [(c_int, &str); 5] =
    [(1, "14.0625 Gbps"), (2, "25.78125 Gbps"), (4, "53.125 Gbps"), (8, "106.25 Gbps"), (32, "212.5 Gbps")];

/// # Safety
///
/// Each pointer is null or leads to a PortInfo.
unsafe fn speeds(
    capabilities: *mut c_void,
    info: *mut c_void,
    first: Option<SpeedField>,
    second: Option<SpeedField>,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let both = unsafe { capabilities.cast::<Data>().as_ref().zip(info.cast::<Data>().as_ref()) };
    both.map_or(0, |(capabilities, info)| {
        PortInfo(*info).combine_extended_speeds(&PortInfo(*capabilities), first, second).into()
    })
}

/// Joins a LinkSpeedExt field of the PortInfo `info` with its LinkSpeedExt2 field, which gives bit 5 and up.
/// `cap_info` is the PortInfo with the capabilities: port 0's on a switch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_agg_linkspeedext_field(
    cap_info: *mut c_void,
    info: *mut c_void,
    efield: MAD_FIELDS,
    e2field: MAD_FIELDS,
) -> c_int {
    let named = |numbers: [MAD_FIELDS; 3], number| Some(FIELDS[numbers.iter().position(|&known| known == number)?]);
    // SAFETY: each is null or a PortInfo.
    unsafe { speeds(cap_info, info, named(FIRST_FIELDS, efield), named(SECOND_FIELDS, e2field)) }
}

/// The extended speed in use: 1 FDR, 2 EDR, 4 HDR, 8 NDR, 32 XDR, or 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_agg_linkspeedext(cap_info: *mut c_void, info: *mut c_void) -> c_int {
    // SAFETY: each is null or a PortInfo.
    unsafe { speeds(cap_info, info, Some(SpeedField::Active), Some(SpeedField::Active)) }
}

/// The mask of enabled extended speeds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_agg_linkspeedexten(cap_info: *mut c_void, info: *mut c_void) -> c_int {
    // SAFETY: each is null or a PortInfo.
    unsafe { speeds(cap_info, info, Some(SpeedField::Enabled), Some(SpeedField::Enabled)) }
}

/// The mask of supported extended speeds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_get_agg_linkspeedextsup(cap_info: *mut c_void, info: *mut c_void) -> c_int {
    // SAFETY: each is null or a PortInfo.
    unsafe { speeds(cap_info, info, Some(SpeedField::Supported), Some(SpeedField::Supported)) }
}

/// Writes the names of a mask's speeds, joined by " or ", as `snprintf` would. Returns `buf`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_dump_agg_linkspeedext_bits(buf: *mut c_char, bufsz: c_int, speed: c_int) -> *mut c_char {
    let undefined = (speed >> 6 != 0).then(|| format!("undefined ({speed})"));
    let known = SPEED_NAMES.iter().filter(|(bit, _)| speed & bit != 0).map(|&(_, name)| name);
    let names: Vec<_> = known.chain(undefined.as_deref()).chain((speed == 0).then_some("0")).collect();
    // SAFETY: the buffer is null or has `bufsz` bytes.
    unsafe { edge::write_cut(buf, bufsz.try_into().unwrap_or(0), &names.join(" or ")) }
}

/// Writes the name of one speed, as `snprintf` would. Returns `buf`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_dump_agg_linkspeedext(buf: *mut c_char, bufsz: c_int, speed: c_int) -> *mut c_char {
    let known = SPEED_NAMES.iter().chain(&[(0, "No Extended Speed")]).find(|&&(bit, _)| bit == speed);
    let name = known.map_or_else(|| format!("undefined ({speed})"), |&(_, name)| name.into());
    // SAFETY: the buffer is null or has `bufsz` bytes.
    unsafe { edge::write_cut(buf, bufsz.try_into().unwrap_or(0), &name) }
}

/// `ibnd_dump_agg_linkspeedext_bits`, for a mask of enabled speeds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_dump_agg_linkspeedexten(buf: *mut c_char, bufsz: c_int, speed: c_int) -> *mut c_char {
    // SAFETY: the buffer is null or has `bufsz` bytes.
    unsafe { ibnd_dump_agg_linkspeedext_bits(buf, bufsz, speed) }
}

/// `ibnd_dump_agg_linkspeedext_bits`, for a mask of supported speeds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_dump_agg_linkspeedextsup(buf: *mut c_char, bufsz: c_int, speed: c_int) -> *mut c_char {
    // SAFETY: the buffer is null or has `bufsz` bytes.
    unsafe { ibnd_dump_agg_linkspeedext_bits(buf, bufsz, speed) }
}
