//! A room in an Agones fleet.
