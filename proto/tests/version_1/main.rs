//! The payloads of protocol version 1, which every release must read and write the same.
//!
//! The `.hex` files beside this are frozen. If a test here fails, the change breaks released clients or servers.

mod messages;
mod sessions;

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}
