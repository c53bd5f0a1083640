//! Asking for memory before it is needed. With thousands of snakes or clients, a tick is mostly cache misses;
//! these let them overlap.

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
    let start: *const i8 = std::ptr::from_ref(item).cast();
    let bytes = size_of_val(item).min(MAX_BYTES);
    let lines = if bytes == 0 { 0 } else { (start.addr() % LINE_BYTES + bytes).div_ceil(LINE_BYTES) };
    (0..lines).for_each(|index| prefetch_address(start.wrapping_add(index * LINE_BYTES)));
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
