//! The way to the wire: a trait, and libibumad behind it.

#![allow(unsafe_code, reason = "this is the umad edge")]

#[allow(dead_code, non_camel_case_types, clippy::all, clippy::undocumented_unsafe_blocks, reason = "written by bindgen")]
#[rustfmt::skip]
mod bindings;
mod choice;
mod umad;

use std::ffi::{CStr, c_char};
use std::io;
use std::num::{IntErrorKind, NonZeroU32};
use std::time::Duration;

pub use umad::LocalPort;
#[cfg(feature = "capi")]
pub(crate) use umad::set_errno;

use crate::Error;
use crate::smp::Packet;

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

/// Carries subnet management packets. [`LocalPort`] is the real one; a simulator can be another.
pub trait Transport {
    /// The LID of the local port, which routes that start at another LID need for the way back.
    fn local_lid(&self) -> u16;

    /// The time since any fixed moment. It never goes back.
    fn now(&self) -> Duration;

    /// Sends `packet` once to `lid`, and listens for its answer for `timeout`.
    fn send(&mut self, lid: u16, packet: &Packet, timeout: Duration) -> io::Result<()>;

    /// Waits up to `wait` for a packet. With no wait, it gives one if any has arrived.
    fn receive(&mut self, packet: &mut Packet, wait: Duration) -> io::Result<Received>;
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
