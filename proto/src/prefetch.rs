//! Asking for memory before it is needed. With thousands of snakes or clients, a tick is mostly cache misses;
//! these let them overlap.
//!
//! A *prefetch* costs nothing while it waits, but a core drops those beyond the 20 or so misses that it can have under
//! way. So prefetch a few lines at a time, between other work. For more at once, *preload*: that reads each line, which
//! is never dropped, and waits for about a tenth of a miss a line.

const LINE_BYTES: usize = 64;
/// Beyond this the processor has noticed the run, and fetches ahead by itself.
const MAX_BYTES: usize = 2048;

/// Starts loading the cache line where `item` begins.
#[inline(always)]
pub fn prefetch<T>(item: &T) {
    prefetch_address(item);
}

/// Starts loading all of `item`, which may be a slice.
#[inline(always)]
pub fn prefetch_all<T: ?Sized>(item: &T) {
    let start: *const u8 = std::ptr::from_ref(item).cast();
    (0..lines_of(item)).for_each(|line| prefetch_address(start.wrapping_add(line * LINE_BYTES)));
}

/// Loads the cache line where `item` begins.
#[inline(always)]
pub fn preload<T>(item: &T) {
    preload_byte(item, 0);
}

/// Loads all of `item`, which may be a slice.
#[inline(always)]
pub fn preload_all<T: ?Sized>(item: &T) {
    (0..lines_of(item)).for_each(|line| preload_byte(item, line * LINE_BYTES));
}

#[inline(always)]
fn lines_of<T: ?Sized>(item: &T) -> usize {
    let (start, bytes) = (std::ptr::from_ref(item).addr(), size_of_val(item).min(MAX_BYTES));
    if bytes == 0 { 0 } else { (start % LINE_BYTES + bytes).div_ceil(LINE_BYTES) }
}

/// Reads the byte at `offset`, or else the last, and ignores it.
#[inline(always)]
#[allow(
    unsafe_code,
    unused_variables,
    reason = "safe code cannot read a byte of any type, which may be padding"
)]
fn preload_byte<T: ?Sized>(item: &T, offset: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(last) = size_of_val(item).checked_sub(1) {
        let byte = std::ptr::from_ref(item).cast::<u8>().wrapping_add(offset.min(last));
        // SAFETY: the byte is part of `item`, which is borrowed, and the instruction changes only the flags.
        unsafe { std::arch::asm!("cmp byte ptr [{}], 0", in(reg) byte, options(readonly, nostack)) };
    }
}

/// Any address will do, even that of an empty slice.
#[inline(always)]
#[allow(
    unsafe_code,
    clippy::not_unsafe_ptr_arg_deref,
    unused_variables,
    reason = "only x86-64 has a stable instruction for it"
)]
pub fn prefetch_address<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch reads nothing and faults at no address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}
