//! What every export needs: `errno`, C's streams and buffers, and a guard against panics and cancellation.

use std::error::Error as _;
use std::ffi::{CStr, c_char, c_int};
use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};

use crate::Error;
use crate::fabric::ProblemKind;
use crate::format::cache::CacheFault;
use crate::grow::OutOfMemory;
use crate::port::set_errno;

unsafe extern "C" {
    static mut stdout: *mut libc::FILE;
    static mut stderr: *mut libc::FILE;
    fn pthread_setcancelstate(state: c_int, previous: *mut c_int) -> c_int;
}

unsafe extern "C-unwind" {
    fn pthread_testcancel();
}

const PTHREAD_CANCEL_DISABLE: c_int = 1;

/// Why an export failed.
pub(super) enum Refusal {
    Argument(&'static str),
    Core(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

impl From<OutOfMemory> for Refusal {
    fn from(error: OutOfMemory) -> Self {
        Self::Core(error.into())
    }
}

fn errno_of(error: &Error) -> c_int {
    let of_io = |cause: &io::Error| {
        let source = || cause.source()?.downcast_ref::<io::Error>()?.raw_os_error();
        cause.raw_os_error().or_else(source).unwrap_or(libc::EIO)
    };
    match error {
        Error::OpenPort { cause, .. } | Error::Transport(cause) | Error::Save { cause, .. } => of_io(cause),
        Error::Load { cause: CacheFault::Io(cause), .. } => of_io(cause),
        Error::Start(problem) if problem.kind == ProblemKind::NoAnswer => libc::ETIMEDOUT,
        Error::Start(_) => libc::EPROTO,
        Error::TooLarge | Error::Load { cause: CacheFault::TooLarge, .. } => libc::E2BIG,
        Error::OutOfMemory => libc::ENOMEM,
        _ => libc::EINVAL,
    }
}

/// Runs a call that can fail or block. Leaves `errno` 0, or sets it and prints one line.
///
/// Cancelling a thread unwinds it, which Rust allows only through frames with nothing to drop. So a cancellation
/// takes effect here, before the call, or else waits until it is over. The export must be `extern "C-unwind"`, and
/// own nothing but `call`.
pub(super) fn guarded<T>(call: impl FnOnce() -> Result<T, Refusal> + Copy) -> Option<T> {
    let mut callers_state = 0;
    // SAFETY: `call` is `Copy`, so there is nothing to drop, and `callers_state` is ours to fill.
    unsafe {
        pthread_testcancel();
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut callers_state);
    }
    let fail = |cause: &dyn Display, errno| {
        warn(cause);
        (None, errno)
    };
    let (result, errno) = match panic::catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => (Some(value), 0),
        Ok(Err(Refusal::Argument(cause))) => fail(&cause, libc::EINVAL),
        Ok(Err(Refusal::Core(error))) => fail(&error, errno_of(&error)),
        Err(_) => fail(&"internal error", libc::EIO),
    };
    // SAFETY: it is a state that the same function gave, and is ours to fill.
    unsafe { pthread_setcancelstate(callers_state, &mut callers_state) };
    set_errno(errno);
    result
}

/// Prints a line on C's `stderr`. Monitors look for a semicolon before what they parse.
pub(super) fn warn(line: &dyn Display) {
    // SAFETY: libc keeps `stderr` a valid stream.
    unsafe { put(format!("libibnetdisc; {line}\n").as_bytes(), stderr) };
}

/// Prints a line on C's `stdout`, so that it interleaves with the caller's own.
pub(super) fn say(line: &dyn Display) {
    // SAFETY: libc keeps `stdout` a valid stream.
    unsafe { put(format!("{line}\n").as_bytes(), stdout) };
}

/// # Safety
///
/// `stream` is a valid stream. One that is closed just fails.
unsafe fn put(bytes: &[u8], stream: *mut libc::FILE) {
    // SAFETY: the bytes are ours, and the caller vouches for the stream.
    unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stream) };
}

/// # Safety
///
/// `text` is null or a C string that lasts for `'a`.
pub(super) unsafe fn c_string<'a>(text: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller vouches for it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })
}

/// Writes `text` as `snprintf` would, and returns `buffer`.
///
/// # Safety
///
/// `buffer` is null or has room for `size` bytes, or for all of `text` and a NUL.
pub(super) unsafe fn write_cut(buffer: *mut c_char, size: usize, text: &dyn Display) -> *mut c_char {
    if !buffer.is_null() && size != 0 {
        let mut bytes = text.to_string().into_bytes();
        bytes.truncate(size - 1);
        bytes.push(0);
        // SAFETY: there is room for this many, as the caller vouches.
        unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
    }
    buffer
}
