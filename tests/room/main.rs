//! The real room against real clients, on an in-memory network.

mod admission;
mod chaos;
#[path = "../common/mod.rs"]
mod common;
mod inputs;
mod keys;
mod lives;
mod long_bodies;
mod network;
mod pellets;
mod puppet;
mod replicas;
mod shards;
mod sight;
mod strain;
