//! One open umad device, and the packets that pass through it.

use std::ffi::{c_int, c_void};
use std::time::Duration;
use std::{io, ptr};

use super::call::{self, Exclusive, checked, uninterrupted};
use super::choice::Address;
use super::{Destination, Received, bindings as c};
use crate::mad::Packet;

#[link(name = "ibumad")]
unsafe extern "C" {}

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

#[derive(Debug)]
pub(super) struct Device {
    pub address: Address,
    descriptor: c_int,
    /// Each management class that is registered, and its agent.
    agents: Vec<(u8, c_int)>,
}

impl Device {
    /// It gives up the lock, which dropping a device takes.
    pub fn open(address: Address, _: Exclusive) -> io::Result<Self> {
        // SAFETY: the name is a C string, and the lock is held.
        let descriptor = checked(|| unsafe { c::umad_open_port(address.device_ptr(), address.port) })?;
        Ok(Self { address, descriptor, agents: Vec::new() })
    }

    /// The agent for `class`, which is registered on first use.
    pub fn agent(&mut self, class: u8) -> io::Result<c_int> {
        if let Some(&(_, agent)) = self.agents.iter().find(|(known, _)| *known == class) {
            return Ok(agent);
        }
        // SAFETY: the port is open, and a null mask asks for answers only.
        let agent = checked(|| unsafe { c::umad_register(self.descriptor, class.into(), 1, 0, ptr::null_mut()) })?;
        self.agents.push((class, agent));
        Ok(agent)
    }

    pub fn send(&mut self, to: Destination, packet: &Packet, timeout: Duration, retries: u32) -> io::Result<()> {
        let agent = self.agent(packet[1])?;
        let mut envelope = Envelope::new();
        *envelope.packet() = *packet;
        // With a time-out of 0 the kernel would drop the answer.
        let timeout = whole_millis(timeout).max(1);
        let retries = retries.try_into().unwrap_or(c_int::MAX);
        // SAFETY: the port is open, and the envelope holds a header and a whole packet.
        let sent = uninterrupted(|| unsafe {
            c::umad_set_addr(envelope.as_ptr(), to.lid.into(), to.qp as c_int, to.sl.into(), to.qkey as c_int);
            c::umad_send(self.descriptor, agent, envelope.as_ptr(), PACKET_LEN, timeout, retries)
        });
        sent.map(drop).map_err(|error| self.explain(error))
    }

    pub fn receive(&self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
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
            return nothing_yet(self.explain(error));
        }
        *packet = *envelope.packet();
        // SAFETY: the envelope starts with a header.
        Ok(match unsafe { c::umad_status(envelope.as_ptr()) } {
            0 => Received::Answer(len.clamp(0, PACKET_LEN) as usize),
            _ => Received::TimedOut,
        })
    }

    /// Receives from whichever of the two has a packet first. libibumad can wait for only one.
    pub fn receive_either(devices: [&Self; 2], packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        let mut polls = devices.map(|device| libc::pollfd { fd: device.descriptor, events: libc::POLLIN, revents: 0 });
        // SAFETY: the two are ours to fill. A port's id in libibumad is its file descriptor.
        if let Err(error) = checked(|| unsafe { libc::poll(polls.as_mut_ptr(), 2, whole_millis(wait)) }) {
            return nothing_yet(error);
        }
        let ready = polls.iter().position(|poll| poll.revents != 0);
        ready.map_or(Ok(Received::Nothing), |ready| devices[ready].receive(packet, Duration::ZERO))
    }

    fn explain(&self, error: io::Error) -> io::Error {
        match error.raw_os_error() {
            Some(libc::EIO) => call::explained(error, format!("{} was removed or reset", self.address)),
            _ => error,
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let _closing = Exclusive::acquire();
        // SAFETY: the port is open and these are its agents, which ibsim's shim needs gone first.
        unsafe {
            for &(_, agent) in &self.agents {
                c::umad_unregister(self.descriptor, agent);
            }
            c::umad_close_port(self.descriptor);
        }
    }
}

/// Tells a wait that ended without a packet from a failure.
fn nothing_yet(error: io::Error) -> io::Result<Received> {
    match error.kind() {
        io::ErrorKind::TimedOut | io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted => Ok(Received::Nothing),
        _ => Err(error),
    }
}

fn whole_millis(duration: Duration) -> c_int {
    duration.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(c_int::MAX)
}
