//! Nodes on the wire. Each is sent as its *bend*: its offset from the place that the two before it predict.

use crate::bits::{BitReader, BitWriter, MAX_FIELD_BITS, Malformed, signed_code};
use crate::geometry::IVec2;
use crate::snapshot::plausible;

/// The longest code in the table.
const CODE_BITS: u32 = 8;
/// Offsets of up to this many pixels along each axis have a code of their own.
const REACH: i32 = 2;
const SIDE: usize = 2 * REACH as usize + 1;
/// The symbol for any larger offset, which then follows as two signed numbers of this order.
const ESCAPE: usize = SIDE * SIDE;
const ESCAPE_ORDER: u32 = 2;

/// The bits that each symbol takes: the offsets in rows from (−2, −2), then [`ESCAPE`].
#[rustfmt::skip]
const LENGTHS: [u32; ESCAPE + 1] = [
    7, 6, 6, 6, 7,
    6, 4, 4, 4, 6,
    6, 4, 2, 4, 6,
    6, 4, 4, 4, 6,
    7, 6, 6, 6, 7,
    5,
];

/// The canonical prefix code for [`LENGTHS`], first bit lowest.
const CODES: [u8; ESCAPE + 1] = {
    let (mut codes, mut next, mut length) = ([0; _], 0u32, 1);
    while length <= CODE_BITS {
        let mut symbol = 0;
        while symbol <= ESCAPE {
            if LENGTHS[symbol] == length {
                codes[symbol] = (next.reverse_bits() >> (u32::BITS - length)) as u8;
                next += 1;
            }
            symbol += 1;
        }
        (next, length) = (next << 1, length + 1);
    }
    assert!(next == 2 << CODE_BITS, "every run of bits starts with exactly one code");
    codes
};

/// The symbol that each run of [`CODE_BITS`] bits starts with, as its offset and its length.
const SYMBOLS: [(i8, i8, u8); 1 << CODE_BITS] = {
    let (mut symbols, mut symbol) = ([(0, 0, 0); _], 0);
    while symbol <= ESCAPE {
        let (x, y) = ((symbol % SIDE) as i8 - REACH as i8, (symbol / SIDE) as i8 - REACH as i8);
        let mut bits = CODES[symbol] as usize;
        while bits < 1 << CODE_BITS {
            symbols[bits] = (x, y, LENGTHS[symbol] as u8);
            bits += 1 << LENGTHS[symbol];
        }
        symbol += 1;
    }
    symbols
};

/// The code and its length, for an offset that has one of its own.
#[inline]
fn short_code(offset: IVec2) -> Option<(u64, u32)> {
    let [column, row] = (offset + REACH).as_uvec2().to_array().map(|line| line as usize);
    (column < SIDE && row < SIDE).then(|| (CODES[row * SIDE + column].into(), LENGTHS[row * SIDE + column]))
}

/// What [`write_small`] writes and its length, if that fits one field.
#[inline]
pub(super) fn small_code(offset: IVec2) -> Option<(u64, u32)> {
    short_code(offset).or_else(|| {
        let [(x, x_bits), (y, y_bits)] = offset.to_array().map(|px| signed_code(px, ESCAPE_ORDER));
        let length = LENGTHS[ESCAPE] + x_bits + y_bits;
        (length <= MAX_FIELD_BITS)
            .then(|| (u64::from(CODES[ESCAPE]) | (x | y << x_bits) << LENGTHS[ESCAPE], length))
    })
}

/// Writes an offset that is nearly always within 2 px.
#[inline(always)]
pub(super) fn write_small(offset: IVec2, out: &mut BitWriter) {
    if let Some((code, length)) = short_code(offset) {
        return out.field(code, length);
    }
    out.field(CODES[ESCAPE].into(), LENGTHS[ESCAPE]);
    out.offset(offset, ESCAPE_ORDER);
}

#[inline]
pub(super) fn read_small(bits: &mut BitReader) -> Result<IVec2, Malformed> {
    let (x, y, length) = SYMBOLS[bits.peek() as usize % SYMBOLS.len()];
    bits.skip(length.into())?;
    if i32::from(y) > REACH { bits.offset(ESCAPE_ORDER) } else { Ok(IVec2::new(x.into(), y.into())) }
}

/// Writes `nodes`, which follow the two in `known`.
#[inline]
pub(super) fn write_bends(known: [IVec2; 2], nodes: impl Iterator<Item = IVec2>, out: &mut BitWriter) {
    let (mut last, mut step) = (known[1], known[1] - known[0]);
    // Codes gather in a register, and reach the writer several at a time.
    let (mut codes, mut used) = (0, 0);
    for node in nodes {
        let bend = node - last - step;
        (step, last) = (node - last, node);
        match short_code(bend) {
            Some((code, length)) if used + CODE_BITS <= MAX_FIELD_BITS => {
                (codes, used) = (codes | code << used, used + length)
            }
            _ => {
                out.field(std::mem::take(&mut codes), std::mem::take(&mut used));
                write_small(bend, out);
            }
        }
    }
    out.field(codes, used);
}

/// Fills all of `nodes` but the first two, which they follow.
#[inline]
pub(super) fn read_bends(bits: &mut BitReader, nodes: &mut [IVec2]) -> Result<(), Malformed> {
    let (mut last, mut step) = (nodes[1], nodes[1] - nodes[0]);
    for node in &mut nodes[2..] {
        step += read_small(bits)?;
        last = plausible(last + step)?;
        *node = last;
    }
    Ok(())
}

/// Writes consecutive nodes that follow nothing known. `centre` is the middle of the view.
pub(super) fn write_run(mut nodes: impl Iterator<Item = IVec2>, centre: IVec2, out: &mut BitWriter) {
    let Some(first) = nodes.next() else { return };
    out.offset(first - centre, 11);
    let Some(second) = nodes.next() else { return };
    out.offset(second - first, 4);
    write_bends([first, second], nodes, out);
}

/// Fills `nodes`, which are at least one, with a run.
pub(super) fn read_run(centre: IVec2, bits: &mut BitReader, nodes: &mut [IVec2]) -> Result<(), Malformed> {
    nodes[0] = plausible(centre + bits.offset(11)?)?;
    if nodes.len() > 1 {
        nodes[1] = plausible(nodes[0] + bits.offset(4)?)?;
        read_bends(bits, nodes)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offset_reads_back() {
        let offsets = || (-40..=40).flat_map(|y| (-40..=40).map(move |x| IVec2::new(x, y)));
        let mut out = BitWriter::default();
        offsets().for_each(|offset| write_small(offset, &mut out));
        let mut bits = BitReader::new(out.finish());
        offsets().for_each(|offset| assert_eq!(read_small(&mut bits), Ok(offset)));
    }

    #[test]
    fn a_code_is_what_would_be_written() {
        for offset in [(0, 0), (-2, 2), (3, 0), (-40, 17), (500, -3000)].map(IVec2::from) {
            let (code, length) = small_code(offset).unwrap();
            let [mut written, mut coded] = <[BitWriter; 2]>::default();
            write_small(offset, &mut written);
            coded.field(code, length);
            assert_eq!((written.len_bits(), written.finish()), (coded.len_bits(), coded.finish()));
        }
        assert_eq!(small_code(IVec2::splat(100_000)), None);
    }
}
