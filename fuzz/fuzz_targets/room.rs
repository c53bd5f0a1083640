#![no_main]

use krait_fuzz::{room, sow};

libfuzzer_sys::fuzz_target!(init: sow(room::seeds), |input: &[u8]| room::run(input));
