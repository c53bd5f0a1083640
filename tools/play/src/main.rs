//! A native krait client.

fn main() {}
