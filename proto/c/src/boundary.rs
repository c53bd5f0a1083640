//! What every call goes through: errors and panics become codes, and the caller's pointers are checked.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

use crate::KRAIT_TEXT_BYTES;
use crate::sizes::Growing;

/// How a call went. Every error is negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum KraitResult {
    /// It worked.
    Ok = 0,
    /// A pointer was null.
    NullPointer = -1,
    /// A struct's `size` was not set, or is from a newer header than the library.
    StructSize = -2,
    /// A buffer is too small, and nothing was written to it.
    ShortBuffer = -3,
    /// A name, key, number or message is not allowed.
    BadArgument = -4,
    /// An index is not below its count in the last scene.
    OutOfRange = -5,
    /// The address could not be read or looked up, or the system gave no socket.
    Network = -6,
    /// The client has no seat at the moment.
    NotJoined = -7,
    /// Too many messages still wait for the server's acknowledgement. Try again in a later frame.
    QueueFull = -8,
    /// The library has a bug. Only krait_free works on that client from now on.
    Panic = -9,
    /// The room has no chat, or has muted this client.
    NoChat = -10,
}

/// An error code, and the message that `krait_last_error` gives for it.
pub(crate) struct Failure(KraitResult, String);

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl KraitResult {
    pub(crate) fn because(self, cause: impl Display) -> Failure {
        Failure(self, cause.to_string())
    }
}

thread_local! {
    // It has no destructor, so it can be used while a thread exits, and lets the library be unloaded.
    static LAST_ERROR: Cell<[c_char; KRAIT_TEXT_BYTES]> = const { Cell::new([0; _]) };
}

/// Why this thread's last failed call failed, in English. Never null; the next failure overwrites it.
#[unsafe(no_mangle)]
pub extern "C" fn krait_last_error() -> *const c_char {
    LAST_ERROR.with(|error| error.as_ptr().cast_const().cast())
}

/// Runs the body of a call.
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> KraitResult {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(KraitResult::Panic.because(format_args!("a bug in krait: {}", message.unwrap_or("unknown"))))
    });
    let Err(Failure(code, message)) = outcome else { return KraitResult::Ok };
    LAST_ERROR.set(c_text(&message));
    code
}

pub(crate) fn null(what: &str) -> Failure {
    KraitResult::NullPointer.because(format_args!("`{what}` is null"))
}

/// As many whole characters as fit, then zeros.
pub(crate) fn c_text<const N: usize>(text: &str) -> [c_char; N] {
    let mut out = [0; N];
    let kept = &text[..text.floor_char_boundary(N - 1)];
    out.iter_mut().zip(kept.bytes()).for_each(|(to, byte)| *to = byte as c_char);
    out
}

/// `text` must be null, or end with a zero byte and stay unchanged for `'a`.
pub(crate) unsafe fn read_text<'a>(text: *const c_char, what: &str) -> Outcome<Option<&'a str>> {
    // SAFETY: it is not null, and the caller vouches for the rest.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| KraitResult::BadArgument.because(format_args!("`{what}` is not UTF-8")))
}

/// The `size` field of a `T`.
pub(crate) const fn size<T>() -> u32 {
    size_of::<T>() as u32
}

/// Gives the size of the caller's struct, which may be that of any header from the first to today's.
///
/// `pointer` must be null or lead to as many bytes as its `size` says.
unsafe fn check_size<T: Growing>(pointer: *const T, what: &str) -> Outcome<usize> {
    // SAFETY: only the first field is borrowed, which every release's struct has.
    let given = *unsafe { pointer.cast::<u32>().as_ref() }.ok_or_else(|| null(what))? as usize;
    if !(T::FIRST_SIZE..=size_of::<T>()).contains(&given) || !given.is_multiple_of(align_of::<u32>()) {
        let message =
            format!("`{what}->size` is {given}, but this library's struct has {} bytes", size::<T>());
        return Err(KraitResult::StructSize.because(message));
    }
    Ok(given)
}

/// Copies the caller's struct in. Fields that it lacks are zero. The contract is that of [`check_size`].
pub(crate) unsafe fn read_struct<T: Growing>(pointer: *const T, what: &str) -> Outcome<T> {
    let mut copy = MaybeUninit::<T>::zeroed();
    // SAFETY: no more is copied than both structs have, and zeros are valid for the rest.
    unsafe {
        copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(pointer.cast(), check_size(pointer, what)?);
        Ok(copy.assume_init())
    }
}

/// Fills those fields that the caller's struct has. `make` runs only if that can be done, so that a mistake loses no
/// event. The contract is that of [`check_size`].
pub(crate) unsafe fn write_struct<T: Growing>(
    out: *mut T,
    what: &str,
    make: impl FnOnce() -> Outcome<T>,
) -> Outcome {
    // SAFETY: no more is copied than both structs have, and the caller's `size` is left as it is.
    unsafe {
        let (given, made) = (check_size(out, what)?, make()?);
        let (from, skipped) = (std::ptr::from_ref(&made).cast::<u8>(), size_of::<u32>());
        out.cast::<u8>().add(skipped).copy_from_nonoverlapping(from.add(skipped), given - skipped);
    }
    Ok(())
}

/// Fills the caller's array, which must be null or have room for `capacity` items.
pub(crate) unsafe fn write_items<T: Copy>(items: &[T], out: *mut T, capacity: usize, what: &str) -> Outcome {
    if capacity < items.len() {
        let message = format!("`{what}` has room for {capacity}, but needs room for {}", items.len());
        return Err(KraitResult::ShortBuffer.because(message));
    }
    let out = NonNull::new(out).ok_or_else(|| null(what))?;
    // SAFETY: it has the room, and cannot overlap `items`, whose address the caller never learns.
    unsafe { out.as_ptr().copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    Ok(())
}
