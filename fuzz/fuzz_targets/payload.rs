#![no_main]

use krait_fuzz::{payload, prepare};

libfuzzer_sys::fuzz_target!(init: prepare(payload::seeds), |input: &[u8]| { payload::run(input); });
