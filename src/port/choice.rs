//! Chooses the local port that libibmad would, since callers send along our routes from that port.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::{fmt, io, mem, ptr};

use super::bindings as c;

const NAME_LEN: usize = c::UMAD_CA_NAME_LEN as usize;
const MOST_DEVICES: usize = 128;
const ACTIVE: c_uint = 4;
const LINK_UP: c_uint = 5;

/// A device and port as libibumad takes them: no name or port 0 leaves the choice to it.
#[derive(Clone)]
pub(super) struct Address {
    pub device: Option<CString>,
    pub port: c_int,
}

impl Address {
    pub fn device_ptr(&self) -> *const c_char {
        self.device.as_deref().map_or(ptr::null(), CStr::as_ptr)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.device {
            Some(device) => write!(f, "InfiniBand device {device:?}")?,
            None => f.write_str("any InfiniBand device")?,
        }
        if self.port != 0 { write!(f, " port {}", self.port) } else { Ok(()) }
    }
}

/// A port that exists.
pub(super) struct Choice {
    pub address: Address,
    pub lid: u16,
    is_ethernet: bool,
    is_active: bool,
    is_link_up: bool,
}

pub(super) fn choose(wanted: &Address) -> io::Result<Choice> {
    let first = inspect_smi(wanted)?;
    if wanted.device.is_some() || !first.is_ethernet {
        return Ok(first);
    }
    // RoCE has no subnet management, so libibumad's choice cannot be scanned.
    let ports = if wanted.port == 0 { 1..=c::UMAD_CA_MAX_PORTS as c_int - 1 } else { wanted.port..=wanted.port };
    let addresses = device_names()
        .into_iter()
        .flat_map(|device| ports.clone().map(move |port| Address { device: Some(device.clone()), port }));
    let others = addresses.filter_map(|address| inspect_smi(&address).ok()).filter(|choice| !choice.is_ethernet);
    Ok(others.min_by_key(|choice| (!choice.is_active, !choice.is_link_up)).unwrap_or(first))
}

fn inspect_smi(wanted: &Address) -> io::Result<Choice> {
    inspect(&smi_address(wanted)?)
}

/// Newer adapters take subnet management packets on a device of its own, which only a newer libibumad knows.
fn smi_address(wanted: &Address) -> io::Result<Address> {
    /// `struct umad_ca_pair`, which older headers lack.
    #[derive(Default)]
    #[repr(C)]
    struct Pair {
        smi_name: [c_char; NAME_LEN],
        smi_port: u32,
        gsi_name: [c_char; NAME_LEN],
        gsi_port: u32,
    }
    type FindPair = unsafe extern "C" fn(*const c_char, u8, *mut Pair, c_uint) -> c_int;

    // SAFETY: the symbol is null or a function with the prototype in rdma-core's `umad.h`.
    let find_pair = unsafe {
        mem::transmute::<*mut c_void, Option<FindPair>>(libc::dlsym(
            libc::RTLD_DEFAULT,
            c"umad_get_smi_gsi_pair_by_ca_name".as_ptr(),
        ))
    };
    let Some(find_pair) = find_pair else {
        return Ok(wanted.clone());
    };
    let no_device = || io::Error::from_raw_os_error(libc::ENODEV);
    let port = u8::try_from(wanted.port).map_err(|_| no_device())?;
    let mut pair = Pair::default();
    // SAFETY: the name is null or a C string, and `pair` is ours to fill.
    let status = unsafe { find_pair(wanted.device_ptr(), port, &mut pair, 1) };
    if status < 0 || pair.smi_name[0] == 0 {
        return Err(no_device());
    }
    Ok(Address { device: Some(name_in(&pair.smi_name)), port: pair.smi_port as c_int })
}

fn inspect(address: &Address) -> io::Result<Choice> {
    let mut port = c::umad_port_t::default();
    // SAFETY: the name is null or a C string, and `port` is ours to fill.
    let status = unsafe { c::umad_get_port(address.device_ptr(), address.port, &mut port) };
    if status < 0 {
        // It says EIO for a port that the device lacks.
        return Err(io::Error::from_raw_os_error(if status == -libc::EIO { libc::ENODEV } else { -status }));
    }
    // SAFETY: `umad_get_port` filled it, and only its plain fields are read after this.
    unsafe { c::umad_release_port(&mut port) };
    Ok(Choice {
        address: Address { device: Some(name_in(&port.ca_name)), port: port.portnum },
        lid: port.base_lid as u16,
        is_ethernet: name_in(&port.link_layer).as_c_str() == c"Ethernet",
        is_active: port.state == ACTIVE,
        is_link_up: port.phys_state == LINK_UP,
    })
}

fn device_names() -> Vec<CString> {
    let mut names = [[0; NAME_LEN]; MOST_DEVICES];
    // SAFETY: `names` has room for as many as are asked for.
    let count = unsafe { c::umad_get_cas_names(names.as_mut_ptr(), MOST_DEVICES as c_int) };
    names.iter().take(count.try_into().unwrap_or(0)).map(name_in).collect()
}

fn name_in(field: &[c_char; NAME_LEN]) -> CString {
    let bytes = field.iter().map_while(|&byte| std::num::NonZero::new(byte.to_ne_bytes()[0]));
    CString::from(bytes.collect::<Vec<_>>())
}
