//! Chooses the local port that libibmad would, since callers send along our routes from that port.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::{fmt, io, mem, ptr};

use super::bindings as c;
use super::call::{self, Exclusive};
use crate::Error;

const NAME_LEN: usize = c::UMAD_CA_NAME_LEN as usize;
const LAST_PORT: c_int = c::UMAD_CA_MAX_PORTS as c_int - 1;
const MOST_DEVICES: usize = 128;
const ACTIVE: c_uint = 4;
const LINK_UP: c_uint = 5;
/// CapabilityMask.IsSMdisabled.
const IS_SM_DISABLED: u32 = 0x400;

/// A device and port as libibumad takes them: no name or port 0 leaves the choice to it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Address {
    pub device: Option<CString>,
    pub port: c_int,
}

impl Address {
    fn new(device: &[c_char; NAME_LEN], port: c_int) -> Self {
        Self { device: Some(name_in(device)), port }
    }

    pub fn device_ptr(&self) -> *const c_char {
        self.device.as_deref().map_or(ptr::null(), CStr::as_ptr)
    }

    pub fn cannot_open(&self, cause: io::Error) -> Error {
        Error::OpenPort { port: self.to_string(), cause }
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

/// Why a port cannot send subnet management packets.
#[derive(Clone, Copy, Debug, thiserror::Error)]
enum Obstacle {
    #[error("it is an Ethernet (RoCE) port, which has no subnet to scan; use an InfiniBand port")]
    Ethernet,
    #[error("it may not send subnet management packets, as on a virtual function; use the host's physical function")]
    NoSubnetManagement,
}

/// A port that exists.
pub(super) struct Choice {
    /// Where subnet management packets leave.
    pub smi: Address,
    /// Where all others leave, if that is elsewhere.
    pub gsi: Option<Address>,
    pub lid: u16,
    obstacle: Option<Obstacle>,
    is_active: bool,
    is_link_up: bool,
}

impl Choice {
    /// The system's own word for an obstacle is as vague as "Invalid argument", and root would fare no better.
    pub fn cannot_open(&self, cause: io::Error) -> Error {
        self.smi.cannot_open(match self.obstacle {
            Some(obstacle) => call::explained(cause, obstacle.to_string()),
            None => cause,
        })
    }
}

pub(super) fn choose(wanted: &Address, _: &Exclusive) -> Result<Choice, Error> {
    let first = match inspect_pair(wanted) {
        Ok(choice) if choice.obstacle.is_none() => return Ok(choice),
        Ok(choice) => Ok(choice),
        // No pair is named for a virtual function, nor by default when every link is down. The port shows which it is.
        Err(cause) => match inspect(wanted) {
            Ok(choice) if choice.obstacle.is_some() => Err(choice.cannot_open(cause)),
            Ok(choice) if !choice.is_link_up => {
                return Err(choice.cannot_open(call::explained(cause, "its link is down; check its cable".into())));
            }
            _ => return Err(wanted.cannot_open(cause)),
        },
    };
    let other = wanted.device.is_none().then(|| best_port(wanted.port)).flatten();
    other.map_or(first, |other| inspect_pair(&other).map_err(|cause| other.cannot_open(cause)))
}

/// The first of the fittest ports that can send subnet management packets. Any `number` but 0 must be the port's.
fn best_port(number: c_int) -> Option<Address> {
    let numbers = if number == 0 { 1..=LAST_PORT } else { number..=number };
    let ports = device_names().into_iter().flat_map(|device| {
        numbers.clone().map_while(move |port| inspect(&Address { device: Some(device.clone()), port }).ok())
    });
    let usable = ports.filter(|port| port.obstacle.is_none());
    usable.min_by_key(|port| (!port.is_active, !port.is_link_up)).map(|port| port.smi)
}

/// Newer adapters take subnet management packets on a device of its own, which only a newer libibumad knows.
/// It reads all of sysfs to say which, and P_Keys from the firmware, so this is not for every candidate.
fn inspect_pair(wanted: &Address) -> io::Result<Choice> {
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
    // With a higher number it reads beyond an array, and names some other port.
    let (Some(find_pair), 0..=LAST_PORT) = (find_pair, wanted.port) else {
        return inspect(wanted);
    };
    let mut pair = Pair::default();
    // SAFETY: the name is null or a C string, and `pair` is ours to fill.
    let status = unsafe { find_pair(wanted.device_ptr(), wanted.port as u8, &mut pair, 1) };
    if status < 0 || pair.smi_name[0] == 0 {
        return Err(io::Error::from_raw_os_error(libc::ENODEV));
    }
    let is_apart = pair.gsi_name[0] != 0 && name_in(&pair.gsi_name) != name_in(&pair.smi_name);
    let gsi = is_apart.then(|| Address::new(&pair.gsi_name, pair.gsi_port as c_int));
    Ok(Choice { gsi, ..inspect(&Address::new(&pair.smi_name, pair.smi_port as c_int))? })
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
    let obstacle = if name_in(&port.link_layer).as_c_str() == c"Ethernet" {
        Some(Obstacle::Ethernet)
    } else {
        (u32::from_be(port.capmask) & IS_SM_DISABLED != 0).then_some(Obstacle::NoSubnetManagement)
    };
    Ok(Choice {
        smi: Address::new(&port.ca_name, port.portnum),
        gsi: None,
        lid: port.base_lid as u16,
        obstacle,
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
