#![no_main]

use krait_fuzz::{prepare, state};

libfuzzer_sys::fuzz_target!(init: prepare(state::seeds), |input: &[u8]| { state::run(input); });
