//! The payloads of version 2, and the messages that came with it, which every release must read and write the same.
//!
//! The `.hex` files beside this are frozen. If a test here fails, the change breaks released clients or servers.

#[path = "../frozen/mod.rs"]
mod frozen;
mod messages;
mod sessions;
