//! Reads files of JSON lines.

use anyhow::ensure;
use std::io::{BufRead, Read};

/// The largest board, with every cell a hazard many times over, takes about a tenth of this.
const MAX_LINE_BYTES: usize = 4 << 20;

/// The lines that are not blank, numbered from 1, each with its line ending if it had one.
pub fn read(mut input: impl BufRead) -> impl Iterator<Item = anyhow::Result<(usize, Vec<u8>)>> {
    let mut number = 0;
    let mut next = move || loop {
        let mut line = Vec::new();
        number += 1;
        if input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        ensure!(line.len() <= MAX_LINE_BYTES, "line {number} is longer than {} MiB", MAX_LINE_BYTES >> 20);
        if !crate::api::without_byte_order_mark(&line).trim_ascii().is_empty() {
            return Ok(Some((number, line)));
        }
    };
    std::iter::from_fn(move || next().transpose())
}
