//! The room, and the loop that connects it to the network.

pub mod socket;
