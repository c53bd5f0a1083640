//! The real room against real clients, on an in-memory network.

mod admission;
mod chaos;
mod coming_back;
#[path = "../common/mod.rs"]
mod common;
mod control;
mod inputs;
mod keys;
mod lives;
mod long_bodies;
mod names;
mod network;
mod pellets;
mod puppet;
mod rejoining;
mod replicas;
mod restarts;
mod shards;
mod sight;
mod strain;
