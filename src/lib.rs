//! An authoritative slither-style game server.

#[doc(hidden)]
pub mod server;
