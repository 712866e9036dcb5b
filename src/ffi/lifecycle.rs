//! The exports that make, save and destroy a fabric.

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint};
use std::num::NonZeroU32;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::time::Duration;

use super::edge::{self, Refusal};
use super::mad::{ib_portid_t, ibdebug};
use super::records::ViewRecords;
use super::types::{IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE, IBND_CONFIG_MLX_EPI, ibnd_config_t, ibnd_fabric_t};
use super::view;
use crate::format::cache::{self, IfExists};
use crate::{Fabric, LocalPort, ProblemKind, Route, ScanEvent, ScanOptions};

#[link(name = "ibmad")]
unsafe extern "C" {}

/// Scans the subnet of port `ca_port` of device `ca_name`, starting at `from`.
/// NULL or 0 is the default for each argument.
///
/// Returns NULL and sets `errno` on failure, and leaves it 0 otherwise. A fabric may be partial:
/// see `ibnd_fabric_completeness`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ibnd_discover_fabric(
    ca_name: *mut c_char,
    ca_port: c_int,
    from: *mut ib_portid_t,
    config: *mut ibnd_config_t,
) -> *mut ibnd_fabric_t {
    // SAFETY: each is null or valid, and `ibdebug` is a plain integer in libibmad.
    let (device, from, config, is_debugging) =
        unsafe { (edge::c_string(ca_name), from.as_ref(), config.as_ref(), ibdebug != 0) };
    edge::guarded(|| discover(device, ca_port, &from.copied().unwrap_or_default(), config, is_debugging))
        .unwrap_or(ptr::null_mut())
}

fn discover(
    device: Option<&CStr>,
    port: c_int,
    from: &ib_portid_t,
    config: Option<&ibnd_config_t>,
    is_debugging: bool,
) -> Result<*mut ibnd_fabric_t, Refusal> {
    let options = scan_options(from, config)?;
    let shows_progress = config.is_some_and(|config| config.show_progress != 0);
    let is_debugging = is_debugging || config.is_some_and(|config| config.debug != 0);
    let mut port = LocalPort::open_named(device.map(CStr::to_owned), port)?;
    let fabric = Fabric::scan_with(&mut port, &options, |event| match event {
        ScanEvent::Sighted(sighting) if shows_progress => edge::say(&sighting),
        ScanEvent::Sending { route, attribute, modifier, attempt } if is_debugging => {
            edge::say(&format_args!(
                "libibnetdisc; {attribute} {modifier}, attempt {}; {route}",
                u64::from(attempt) + 1
            ));
        }
        ScanEvent::Refused(problem) => edge::warn(&problem.log_line()),
        _ => {}
    })?;
    drop(port);
    // Monitors take an unknown line for a failed scrape, and stock says nothing of the other kinds.
    let is_printed =
        |kind: ProblemKind| kind.is_gap() && !matches!(kind, ProblemKind::FabricChanged | ProblemKind::LocalLinkDown);
    for problem in fabric.problems().iter().filter(|problem| is_printed(problem.kind)) {
        edge::warn(&problem.log_line());
    }
    Ok(view::build(fabric, from)?)
}

fn scan_options(from: &ib_portid_t, config: Option<&ibnd_config_t>) -> Result<ScanOptions, Refusal> {
    let lid = u16::try_from(from.lid).map_err(|_| Refusal::Argument("the start's LID is out of range"))?;
    let hops = usize::try_from(from.drpath.cnt).ok().and_then(|count| from.drpath.p[1..].get(..count));
    let route = hops.and_then(|hops| Route::to_lid(lid).through(hops));
    let mut route = route.ok_or(Refusal::Argument("the start's route does not have 0 to 63 hops"))?;
    route.dr_lids = [from.drpath.drslid, from.drpath.drdlid];

    let mut options = ScanOptions { from: route, extended_port_info: false, ..ScanOptions::default() };
    if let Some(config) = config {
        options.max_hops = NonZeroU32::new(config.max_hops);
        options.extended_port_info = config.flags & IBND_CONFIG_MLX_EPI != 0;
        options.requests.max_smps = NonZeroU32::new(config.max_smps);
        options.requests.mkey = config.mkey;
        if config.timeout_ms != 0 {
            options.requests.timeout = Duration::from_millis(config.timeout_ms.into());
        }
        if config.retries != 0 {
            options.requests.retries = config.retries;
        }
    }
    Ok(options)
}

/// Frees a fabric and all that it holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ibnd_destroy_fabric(fabric: *mut ibnd_fabric_t) {
    if !fabric.is_null() {
        // SAFETY: the caller gives up a live fabric.
        unsafe { view::destroy(fabric) };
    }
}

/// Loads a cache file, which may be a pipe. `flags` is ignored.
///
/// Returns NULL and sets `errno` on failure, and leaves it 0 otherwise.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ibnd_load_fabric(file: *const c_char, flags: c_uint) -> *mut ibnd_fabric_t {
    let _ = flags;
    // SAFETY: it is null or a C string.
    let file = unsafe { edge::c_string(file) };
    edge::guarded(|| Ok(view::build(Fabric::load(path_of(file)?)?, &ib_portid_t::default())?))
        .unwrap_or(ptr::null_mut())
}

/// Saves a fabric, with any changes made to its structs. The name holds the old file or all of the new.
///
/// Returns 0 and leaves `errno` 0, or returns -1 and sets it.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn ibnd_cache_fabric(
    fabric: *mut ibnd_fabric_t,
    file: *const c_char,
    flags: c_uint,
) -> c_int {
    let if_exists = if flags & IBND_CACHE_FABRIC_FLAG_NO_OVERWRITE == 0 { IfExists::Replace } else { IfExists::Fail };
    let save = || {
        // SAFETY: each is null or valid, and no other thread changes the fabric during the call.
        let (records, file) = unsafe { (ViewRecords::new(fabric)?, edge::c_string(file)) };
        Ok(cache::save(&records, path_of(file)?, if_exists)?)
    };
    edge::guarded(save).map_or(-1, |()| 0)
}

fn path_of(file: Option<&CStr>) -> Result<&Path, Refusal> {
    let file = file.ok_or(Refusal::Argument("the cache file's name is NULL"))?;
    Ok(Path::new(OsStr::from_bytes(file.to_bytes())))
}
