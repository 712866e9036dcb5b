//! Calling libibumad: its lock, and its ways of failing.

use std::ffi::c_int;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use std::{io, process, thread};

/// The process in which a thread holds [`Exclusive`], or 0.
static HOLDER: AtomicU32 = AtomicU32::new(0);

/// Held while a port is chosen, opened or closed, when libibumad is not thread-safe.
///
/// A mutex would stay locked for ever in a child that was forked meanwhile. Such a child finds its parent's id here,
/// and takes over.
pub(super) struct Exclusive(());

impl Exclusive {
    pub fn acquire() -> Self {
        let this_process = process::id();
        while HOLDER.swap(this_process, Ordering::Acquire) == this_process {
            thread::sleep(Duration::from_micros(200));
        }
        Self(())
    }
}

impl Drop for Exclusive {
    fn drop(&mut self) {
        HOLDER.store(0, Ordering::Release);
    }
}

/// Makes a libibumad call. It returns -EIO or -EPERM for any failed system call, whose cause is in `errno`.
pub(super) fn checked(call: impl FnOnce() -> c_int) -> io::Result<c_int> {
    set_errno(0);
    let status = call();
    if status >= 0 {
        return Ok(status);
    }
    let cause = io::Error::last_os_error();
    let is_vague = matches!(-status, libc::EIO | libc::EPERM) && cause.raw_os_error() != Some(0);
    Err(if is_vague { cause } else { io::Error::from_raw_os_error(-status) })
}

pub(super) fn uninterrupted(mut call: impl FnMut() -> c_int) -> io::Result<c_int> {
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

/// A system error, shown as what it means here. C callers still get the `errno` of its source.
#[derive(Debug, thiserror::Error)]
#[error("{meaning}")]
struct Explained {
    meaning: String,
    source: io::Error,
}

pub(super) fn explained(source: io::Error, meaning: String) -> io::Error {
    io::Error::new(source.kind(), Explained { meaning, source })
}
