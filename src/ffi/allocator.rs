//! Where the C library's large tables get their memory.
//!
//! Faulting pages in one at a time would take longer than all the rest of a load. So a large table is
//! a mapping of its own, in huge pages as far as it fills them. That also hands a scan's working
//! memory back to the system, and keeps it out of the caller's heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// Smaller blocks come from `malloc`.
const LARGE: usize = 128 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// No system has smaller pages, so every mapping is this well aligned.
const LEAST_PAGE: usize = 4 << 10;
/// Up to this size, unmapping a fabric costs more than `free` would for each of its nodes.
const LARGEST_SPARE: usize = 512 << 10;

/// The last small mapping that was freed, with its length in its first word. A monitor's next fabric takes it.
static SPARE: AtomicPtr<usize> = AtomicPtr::new(ptr::null_mut());

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

struct Allocator;

/// The length of the mapping for `layout`, if it gets one. A huge page that is half used is worth having.
fn mapped_len(layout: Layout) -> Option<usize> {
    let size = Some(layout.size()).filter(|&size| size >= LARGE && layout.align() <= LEAST_PAGE)?;
    Some(size.next_multiple_of(if size % HUGE_PAGE > HUGE_PAGE / 2 { HUGE_PAGE } else { LEAST_PAGE }))
}

fn advise(start: *mut c_void, len: usize, advice: c_int) {
    // SAFETY: neither kind of advice given here changes any content. A kernel is free to refuse it.
    unsafe { libc::madvise(start, len, advice) };
}

/// Maps `len` bytes of zeros. Huge pages come as they are touched, and the rest in one go.
fn map(len: usize) -> *mut u8 {
    // The kernel aligns a mapping of whole huge pages. What is not needed is cut off again.
    let whole = if len > HUGE_PAGE { len.next_multiple_of(HUGE_PAGE) } else { len };
    let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: this asks for a new private mapping, and shrinks only that. Shrinking in place cannot fail.
    let start = unsafe {
        let start = libc::mmap(ptr::null_mut(), whole, protection, flags, -1, 0);
        if start == libc::MAP_FAILED {
            return ptr::null_mut();
        }
        if whole > len {
            libc::mremap(start, whole, len, 0);
        }
        start
    };
    if len >= HUGE_PAGE {
        advise(start, len, libc::MADV_HUGEPAGE);
    }
    advise(start.wrapping_byte_add(len - len % HUGE_PAGE), len % HUGE_PAGE, libc::MADV_POPULATE_WRITE);
    start.cast()
}

/// Makes `mapping` the spare. Returns the old spare if it is `wanted` long, and else unmaps it.
///
/// # Safety
///
/// `mapping` is null, or a mapping that nothing else uses, with its length in its first word.
unsafe fn swap_spare(mapping: *mut usize, wanted: usize) -> Option<*mut u8> {
    let old = SPARE.swap(mapping, Ordering::AcqRel);
    // SAFETY: the swap made the old spare ours alone.
    unsafe {
        let len = *old.as_ref()?;
        if len != wanted {
            libc::munmap(old.cast(), len);
            return None;
        }
    }
    Some(old.cast())
}

// SAFETY: each block is either `System`'s or a whole mapping, and its layout alone says which.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match mapped_len(layout) {
            Some(len) => map(len),
            // SAFETY: the caller's promises are passed on.
            None => unsafe { System.alloc(layout) },
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, and a spare that is returned has `len` bytes.
        unsafe {
            let Some(len) = mapped_len(layout) else { return System.alloc_zeroed(layout) };
            swap_spare(ptr::null_mut(), len).inspect(|spare| spare.write_bytes(0, len)).unwrap_or_else(|| map(len))
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from here with this layout, and is no longer used.
        unsafe {
            match mapped_len(layout) {
                None => System.dealloc(block, layout),
                Some(len @ ..=LARGEST_SPARE) => {
                    block.cast::<usize>().write(len);
                    swap_spare(block.cast(), 0);
                }
                Some(len) => drop(libc::munmap(block.cast(), len)),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the block came from here with the old layout, and the caller vouches for the new size.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            match (mapped_len(old), mapped_len(new)) {
                (None, None) => System.realloc(block, old, size),
                (Some(old_len @ HUGE_PAGE..), Some(len)) => {
                    let moved = libc::mremap(block.cast(), old_len, len, libc::MREMAP_MAYMOVE);
                    if moved == libc::MAP_FAILED { ptr::null_mut() } else { moved.cast() }
                }
                _ => {
                    let moved = self.alloc(new);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(old.size()));
                        self.dealloc(block, old);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_keeps_its_contents_through_every_size() {
        let mut table = Vec::new();
        for number in 0..3 * HUGE_PAGE as u32 / 2 {
            table.push(number);
        }
        while table.len() > 100 {
            table.truncate(table.len() / 3);
            table.shrink_to_fit();
            assert!(table.iter().copied().eq(0..table.len() as u32));
        }
    }

    #[test]
    fn a_spare_comes_back_zeroed() {
        for len in [LARGE, LARGE, LARGEST_SPARE, LARGE + 1, HUGE_PAGE + 1] {
            let mut block = vec![0_u8; len];
            assert!(block.iter().all(|&byte| byte == 0));
            block.fill(0xFF);
            std::hint::black_box(&block);
        }
    }
}
