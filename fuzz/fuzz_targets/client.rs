#![no_main]

use krait_fuzz::{client, sow};

libfuzzer_sys::fuzz_target!(init: sow(client::seeds), |input: &[u8]| client::run(input));
