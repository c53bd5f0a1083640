//! The `krait-swarm` command.

fn main() {}
