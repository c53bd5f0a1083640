//! Recordings of a room.
