//! A port opened through libibumad.

use std::ffi::{CString, c_int, c_void};
use std::time::{Duration, Instant};
use std::{io, ptr};

use parking_lot::Mutex;

use super::choice::{self, Address};
use super::{Received, Transport, bindings as c};
use crate::Error;
use crate::mad::{DIRECTED_CLASS, LID_ROUTED_CLASS, Packet};

#[link(name = "ibumad")]
unsafe extern "C" {}

/// libibumad is not thread-safe while a port opens or closes.
static OPENING: Mutex<()> = Mutex::new(());

const CLASSES: [u8; 2] = [LID_ROUTED_CLASS, DIRECTED_CLASS];
const PACKET_LEN: c_int = size_of::<Packet>() as c_int;

/// Room for libibumad's header and a packet. The header's length is known only at run time.
#[repr(C, align(8))]
struct Envelope([u8; size_of::<c::ib_user_mad>() + size_of::<Packet>()]);

impl Envelope {
    fn new() -> Self {
        Self([0; size_of::<Self>()])
    }

    fn as_ptr(&mut self) -> *mut c_void {
        ptr::from_mut(self).cast()
    }

    fn packet(&mut self) -> &mut Packet {
        // SAFETY: the packet starts at most a header's length into the envelope, so all of it is inside.
        unsafe { &mut *c::umad_get_mad(self.as_ptr()).cast() }
    }
}

/// A port of a local adapter, open for subnet management. Opening one usually takes root.
#[derive(Debug)]
pub struct LocalPort {
    descriptor: c_int,
    /// One for each of [`CLASSES`].
    agents: Vec<c_int>,
    lid: u16,
    opened: Instant,
}

impl LocalPort {
    /// Opens `port` of `device`, such as `mlx5_0`. What is left out is chosen as infiniband-diags does.
    pub fn open(device: Option<&str>, port: Option<u8>) -> Result<Self, Error> {
        let device = device.map(CString::new).transpose();
        let device = device.map_err(|cause| Error::OpenPort { port: "that device".into(), cause: cause.into() })?;
        Self::open_named(device, port.unwrap_or(0).into())
    }

    pub(crate) fn open_named(device: Option<CString>, port: c_int) -> Result<Self, Error> {
        let failure = |address: &Address, cause| Error::OpenPort { port: address.to_string(), cause };
        let wanted = Address { device: device.filter(|name| !name.is_empty()), port };
        let opening = OPENING.lock();
        // SAFETY: it takes nothing, and the lock is held.
        checked(|| unsafe { c::umad_init() }).map_err(|cause| failure(&wanted, cause))?;
        let chosen = choice::choose(&wanted).map_err(|cause| failure(&wanted, cause))?;
        let address = &chosen.address;
        // SAFETY: the name is a C string, and the lock is held.
        let descriptor = checked(|| unsafe { c::umad_open_port(address.device_ptr(), address.port) });
        drop(opening);

        let descriptor = descriptor.map_err(|cause| failure(address, cause))?;
        let mut port = Self { descriptor, agents: Vec::new(), lid: chosen.lid, opened: Instant::now() };
        for class in CLASSES {
            // SAFETY: the port is open, and a null mask asks for answers only.
            let agent = checked(|| unsafe { c::umad_register(descriptor, class.into(), 1, 0, ptr::null_mut()) });
            port.agents.push(agent.map_err(|cause| failure(address, cause))?);
        }
        Ok(port)
    }
}

impl Transport for LocalPort {
    fn local_lid(&self) -> u16 {
        self.lid
    }

    fn now(&self) -> Duration {
        self.opened.elapsed()
    }

    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()> {
        let agent = self.agents[usize::from(packet[1] == DIRECTED_CLASS)];
        let mut envelope = Envelope::new();
        *envelope.packet() = *packet;
        // With a time-out of 0 the kernel would drop the answer.
        let timeout = whole_millis(timeout).max(1);
        // SAFETY: the port is open, and the envelope holds a header and a whole packet.
        uninterrupted(|| unsafe {
            c::umad_set_addr(envelope.as_ptr(), lid.into(), 0, 0, 0);
            c::umad_send(self.descriptor, agent, envelope.as_ptr(), PACKET_LEN, timeout, 0)
        })
        .map(drop)
    }

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        let mut envelope = Envelope::new();
        let mut len = PACKET_LEN;
        // SAFETY: the port is open, and the envelope has room for a header and `len` bytes.
        let mut read = |wait| unsafe { c::umad_recv(self.descriptor, envelope.as_ptr(), &mut len, wait) };
        let outcome = match whole_millis(wait) {
            // Without a wait `umad_recv` just reads, which blocks under ibsim's shim.
            // SAFETY: the port is open.
            0 => uninterrupted(|| unsafe { c::umad_poll(self.descriptor, 0) }).and_then(|_| uninterrupted(|| read(0))),
            wait => checked(|| read(wait)),
        };
        if let Err(error) = outcome {
            return match error.kind() {
                io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted => {
                    Ok(Received::Nothing)
                }
                _ => Err(error),
            };
        }
        *packet = *envelope.packet();
        // SAFETY: the envelope starts with a header.
        Ok(match unsafe { c::umad_status(envelope.as_ptr()) } {
            0 => Received::Answer(len.clamp(0, PACKET_LEN) as usize),
            _ => Received::TimedOut,
        })
    }
}

impl Drop for LocalPort {
    fn drop(&mut self) {
        let _closing = OPENING.lock();
        // SAFETY: the port is open and these are its agents, which ibsim's shim needs gone first.
        unsafe {
            for &agent in &self.agents {
                c::umad_unregister(self.descriptor, agent);
            }
            c::umad_close_port(self.descriptor);
        }
    }
}

fn whole_millis(duration: Duration) -> c_int {
    duration.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(c_int::MAX)
}

/// Makes a libibumad call. It returns -EIO or -EPERM for any failed system call, whose cause is in `errno`.
fn checked(call: impl FnOnce() -> c_int) -> io::Result<c_int> {
    set_errno(0);
    let status = call();
    if status >= 0 {
        return Ok(status);
    }
    let cause = io::Error::last_os_error();
    let is_vague = matches!(-status, libc::EIO | libc::EPERM) && cause.raw_os_error() != Some(0);
    Err(if is_vague { cause } else { io::Error::from_raw_os_error(-status) })
}

fn uninterrupted(mut call: impl FnMut() -> c_int) -> io::Result<c_int> {
    loop {
        match checked(&mut call) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}

pub(crate) fn set_errno(code: c_int) {
    // SAFETY: each thread has an `errno` of its own, at this address.
    unsafe { *libc::__errno_location() = code };
}
