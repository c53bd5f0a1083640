#![no_main]

use krait_fuzz::{prepare, web};

libfuzzer_sys::fuzz_target!(init: prepare(web::seeds), |input: &[u8]| { web::run(input); });
