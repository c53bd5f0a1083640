//! The `krait-duel` command.

fn main() {}
