#![no_main]

use krait_fuzz::{text, write_seeds};

libfuzzer_sys::fuzz_target!(init: write_seeds(text::seeds), |input: &[u8]| text::run(input));
