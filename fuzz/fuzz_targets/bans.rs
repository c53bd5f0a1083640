#![no_main]

use krait_fuzz::{bans, prepare};

libfuzzer_sys::fuzz_target!(init: prepare(bans::seeds), |input: &[u8]| { bans::run(input); });
