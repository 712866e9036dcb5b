//! Ends the command with an error when memory runs out.
//!
//! Rust's own answer is to abort, which a script takes for a crash, and stable Rust has no hook to change that.

#![allow(unsafe_code, reason = "only an allocator can see every allocation fail")]

use std::alloc::{GlobalAlloc, Layout, System};

struct ExitWhenFull;

#[global_allocator]
static ALLOCATOR: ExitWhenFull = ExitWhenFull;

// SAFETY: every call goes to the system's allocator unchanged, and nothing here unwinds.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract, and `block` came from `System`.
        or_exit(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and `block` came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

fn or_exit(block: *mut u8) -> *mut u8 {
    const MESSAGE: &str = "ibnd: out of memory; raise the limit (ulimit -v), or use a machine with more\n";
    if block.is_null() {
        // SAFETY: the message is valid for its length. Unlike std's, these calls neither allocate nor take a lock.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(crate::ERROR.into());
        }
    }
    block
}
