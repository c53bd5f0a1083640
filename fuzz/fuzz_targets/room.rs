#![no_main]

use krait_fuzz::{room, write_seeds};

libfuzzer_sys::fuzz_target!(init: write_seeds(room::seeds), |input: &[u8]| room::run(input));
