#![no_main]

use krait_fuzz::{chat, prepare};

libfuzzer_sys::fuzz_target!(init: prepare(chat::seeds), |input: &[u8]| { chat::run(input); });
