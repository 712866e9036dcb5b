//! The way to the wire: a trait, and libibumad behind it.

#![allow(unsafe_code, reason = "this is the umad edge")]

#[allow(dead_code, non_camel_case_types, clippy::all, clippy::undocumented_unsafe_blocks, reason = "written by bindgen")]
#[rustfmt::skip]
mod bindings;
mod call;
mod choice;
mod device;
mod local;

use std::ffi::{CStr, c_char};
use std::io;
use std::num::{IntErrorKind, NonZeroU32};
use std::time::Duration;

#[cfg(feature = "capi")]
pub(crate) use call::set_errno;
pub use local::LocalPort;

use crate::Error;
use crate::mad::Packet;

/// What [`Transport::receive`] put in its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Received {
    /// An answer of this many bytes.
    Answer(usize),
    /// The first 24 bytes of a request whose time is up.
    TimedOut,
    /// Nothing yet. The wait may have been cut short.
    Nothing,
}

/// The agent that a packet is addressed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    /// Its LID, or 0xFFFF for a purely directed route.
    pub lid: u16,
    /// Its queue pair: 0 for subnet management, and usually 1 for the general services.
    pub qp: u32,
    /// That queue pair's Q_Key.
    pub qkey: u32,
    /// The service level to send on.
    pub sl: u8,
}

impl Destination {
    /// The subnet management agent (SMA) at `lid`.
    pub fn subnet_agent(lid: u16) -> Self {
        Self { lid, qp: 0, qkey: 0, sl: 0 }
    }

    /// The general services interface (GSI) at `lid`, behind which the performance agent is.
    pub fn general_services(lid: u16) -> Self {
        Self { lid, qp: 1, qkey: 0x8001_0000, sl: 0 }
    }
}

/// Carries management packets. [`LocalPort`] is the real one; a simulator can be another.
///
/// Every packet that is sent must end in an answer or in [`Received::TimedOut`]. Without either, a session gives the
/// packet up only a minute after it was due.
pub trait Transport {
    /// The LID of the local port, which routes that start at another LID need for the way back.
    fn local_lid(&self) -> u16;

    /// The time since any fixed moment. It never goes back.
    fn now(&self) -> Duration;

    /// Sends `packet` once to `lid`, and listens for its answer for `timeout`.
    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()>;

    /// Like [`send`](Self::send), for any queue pair. A transport that leaves this out carries subnet management only.
    fn send_to(&mut self, destination: Destination, packet: &Packet, timeout: Duration) -> io::Result<()> {
        match destination.qp {
            0 => self.send(destination.lid, packet, timeout),
            _ => Err(io::Error::new(io::ErrorKind::Unsupported, "it carries subnet management packets only")),
        }
    }

    /// Like [`send_to`](Self::send_to), but after each `timeout` the packet is sent again, up to `retries` times, and an
    /// answer to any of them counts. A transport that leaves this out sends once, and the session does the resending.
    fn send_with_retries(
        &mut self,
        destination: Destination,
        packet: &Packet,
        timeout: Duration,
        retries: u32,
    ) -> io::Result<()> {
        let _ = retries;
        self.send_to(destination, packet, timeout)
    }

    /// Waits up to `wait` for a packet. With no wait, it gives one if any has arrived.
    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received>;
}

impl<T: Transport + ?Sized> Transport for &mut T {
    fn local_lid(&self) -> u16 {
        T::local_lid(self)
    }

    fn now(&self) -> Duration {
        T::now(self)
    }

    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()> {
        T::send(self, lid, packet, timeout)
    }

    fn send_to(&mut self, destination: Destination, packet: &Packet, timeout: Duration) -> io::Result<()> {
        T::send_to(self, destination, packet, timeout)
    }

    fn send_with_retries(
        &mut self,
        to: Destination,
        packet: &Packet,
        timeout: Duration,
        retries: u32,
    ) -> io::Result<()> {
        T::send_with_retries(self, to, packet, timeout, retries)
    }

    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received> {
        T::receive(self, packet, wait)
    }
}

/// The cap that the site has set in `IBND_MAX_SMPS`. A set-user-ID program ignores it.
pub(crate) fn site_cap() -> Result<Option<NonZeroU32>, Error> {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: the name is a C string, and the result is null or a C string that lasts until the
    // environment changes, which no program may let happen while another thread reads it.
    let value = unsafe { secure_getenv(c"IBND_MAX_SMPS".as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) };
    let value = value.unwrap_or_default().to_string_lossy();
    match value.trim().parse() {
        Ok(cap) => Ok(NonZeroU32::new(cap)),
        Err(error) => match error.kind() {
            IntErrorKind::Empty => Ok(None),
            IntErrorKind::PosOverflow => Ok(Some(NonZeroU32::MAX)),
            _ => Err(Error::BadMaxSmps(value.into_owned())),
        },
    }
}
