//! The krait client as a C library. `include/krait.h` is generated from these files, comments included.
//!
//! # Safety
//!
//! Every function has the one contract at the top of that header: a pointer is null or valid for the call,
//! a struct is as large as its `size` says, and a client takes one call at a time.

#![allow(unsafe_code, reason = "this is the C interface")]
#![allow(clippy::missing_safety_doc, reason = "the contract is stated once, above")]

mod boundary;
mod client;
mod event;
mod game;
mod reason;
mod room_status;
mod scene;
mod sizes;
#[cfg(test)]
mod tests;

use std::ffi::c_char;

/// Rises only when a program built for an earlier header would break. Compare it with krait_abi_version.
pub const KRAIT_ABI_VERSION: u32 = 1;
/// Room for any name and its zero byte.
pub const KRAIT_NAME_BYTES: usize = 104;
/// Room for a key or a sentence, and its zero byte.
pub const KRAIT_TEXT_BYTES: usize = 256;
/// The most bytes in a game's own message.
pub const KRAIT_MAX_MESSAGE_BYTES: usize = 480;
/// Skins are the numbers below this.
pub const KRAIT_SKINS: u8 = 64;
/// Squares along each side of the minimap.
pub const KRAIT_MINIMAP_SIDE: usize = 48;
/// The most teams in a room.
pub const KRAIT_TEAMS: usize = 8;
/// The most bytes of a game's own in the room's state.
pub const KRAIT_MAX_STATE_BYTES: usize = 64;
/// The most characters in a line of chat.
pub const KRAIT_MAX_CHAT_CHARS: usize = 80;

// cbindgen needs the numbers spelled out.
const _: () = {
    use krait_proto::{Name, client};
    assert!(KRAIT_NAME_BYTES > Name::MAX_CHARS * 4);
    assert!(KRAIT_MAX_MESSAGE_BYTES == client::MAX_CUSTOM_BYTES);
    assert!(KRAIT_TEAMS == krait_proto::Team::COUNT as usize);
    assert!(KRAIT_MAX_STATE_BYTES == krait_proto::message::MAX_STATE_BYTES);
    assert!(KRAIT_MAX_CHAT_CHARS == client::MAX_CHAT_CHARS);
    assert!(KRAIT_SKINS == client::SKINS);
    assert!(KRAIT_MINIMAP_SIDE == client::Minimap::SIDE);
};

/// The KRAIT_ABI_VERSION that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn krait_abi_version() -> u32 {
    KRAIT_ABI_VERSION
}

/// The library's release, such as "0.1.0". Do not free it.
#[unsafe(no_mangle)]
pub extern "C" fn krait_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
