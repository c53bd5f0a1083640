#![no_main]

use krait_fuzz::{client, prepare};

libfuzzer_sys::fuzz_target!(init: prepare(client::seeds), |input: &[u8]| client::run(input));
