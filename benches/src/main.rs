//! Measures krait beside its baselines.

fn main() {}
