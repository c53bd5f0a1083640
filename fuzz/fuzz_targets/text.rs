#![no_main]

use krait_fuzz::{prepare, text};

libfuzzer_sys::fuzz_target!(init: prepare(text::seeds), |input: &[u8]| text::run(input));
