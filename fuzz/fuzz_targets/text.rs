#![no_main]

use krait_fuzz::{sow, text};

libfuzzer_sys::fuzz_target!(init: sow(text::seeds), |input: &[u8]| text::run(input));
