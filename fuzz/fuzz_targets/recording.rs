#![no_main]

use krait_fuzz::{recording, sow};

libfuzzer_sys::fuzz_target!(init: sow(recording::seeds), |input: &[u8]| recording::run(input));
