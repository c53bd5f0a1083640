#![no_main]

use krait_fuzz::{prepare, recording};

libfuzzer_sys::fuzz_target!(init: prepare(recording::seeds), |input: &[u8]| { recording::run(input); });
