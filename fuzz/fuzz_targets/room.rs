#![no_main]

use krait_fuzz::{prepare, room};

libfuzzer_sys::fuzz_target!(init: prepare(room::seeds), |input: &[u8]| room::run(input));
