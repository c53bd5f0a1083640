//! What telemetry reads of a room.
