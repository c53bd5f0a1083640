//! An authoritative slither-style game server.
