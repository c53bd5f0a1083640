//! Bit packing. Fields fill each byte from its lowest bit.
//!
//! A *number of order k* is an exponential Golomb code: small values are short, and `k` low bits are always
//! sent. A *signed* one first folds 0, −1, 1, −2… into 0, 1, 2, 3…

use crate::geometry::IVec2;

/// Bytes that do not hold what they should.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("malformed data: {0}")]
pub struct Malformed(pub &'static str);

/// The widest field that can be written at once.
pub const MAX_FIELD_BITS: u32 = 56;
/// The largest value of a number, whatever its order. Its code still fits one field.
pub const MAX_NUMBER: u32 = 1 << 26;

#[inline]
fn fold(value: i32) -> u32 {
    ((value << 1) ^ (value >> 31)) as u32
}

/// The code of a number, and its length in bits.
#[inline]
fn number_code(value: u32, order: u32) -> (u64, u32) {
    debug_assert!(value <= MAX_NUMBER);
    let shifted = u64::from(value) + (1 << order);
    let width = shifted.ilog2();
    let zeros = width - order;
    (((shifted ^ (1 << width)) << 1 | 1) << zeros, zeros + 1 + width)
}

/// The same for a signed number.
#[inline]
pub fn signed_code(value: i32, order: u32) -> (u64, u32) {
    number_code(fold(value), order)
}

/// The bits that a signed number takes.
pub fn signed_cost(value: i32, order: u32) -> u32 {
    signed_code(value, order).1
}

/// Packs fields into a buffer that is kept between uses.
#[derive(Debug, Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    /// The bits not yet in `bytes`; fewer than 64.
    pending: u64,
    pending_bits: u32,
}

impl BitWriter {
    pub fn clear(&mut self) {
        self.bytes.clear();
        (self.pending, self.pending_bits) = (0, 0);
    }

    #[inline]
    pub fn len_bits(&self) -> usize {
        self.bytes.len() * 8 + self.pending_bits as usize
    }

    /// Writes a value that fits `width` bits, at most [`MAX_FIELD_BITS`].
    #[inline]
    pub fn field(&mut self, value: u64, width: u32) {
        debug_assert!(width <= MAX_FIELD_BITS && value >> width == 0);
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 64 {
            self.bytes.extend_from_slice(&self.pending.to_le_bytes());
            self.pending_bits -= 64;
            self.pending = value >> (width - self.pending_bits);
        }
    }

    #[inline]
    pub fn flag(&mut self, set: bool) {
        self.field(set.into(), 1);
    }

    #[inline]
    pub fn number(&mut self, value: u32, order: u32) {
        let (code, length) = number_code(value, order);
        self.field(code, length);
    }

    #[inline]
    pub fn signed(&mut self, value: i32, order: u32) {
        self.number(fold(value), order);
    }

    #[inline]
    pub fn offset(&mut self, offset: IVec2, order: u32) {
        self.signed(offset.x, order);
        self.signed(offset.y, order);
    }

    /// Writes any 64-bit value: its width as a number of order 1, then its bits.
    pub fn wide(&mut self, value: u64) {
        let width = u64::BITS - value.leading_zeros();
        self.number(width, 1);
        self.field(value & 0xffff_ffff, width.min(32));
        self.field(value >> 32, width.saturating_sub(32));
    }

    /// Writes one flag if `value` is as `expected`, and else the flag and the field.
    #[inline]
    pub fn unless_expected(&mut self, value: u16, expected: u16, width: u32) {
        if value == expected { self.flag(false) } else { self.field(u64::from(value) << 1 | 1, width + 1) }
    }

    /// Takes back all but the first `len_bits`.
    pub fn truncate(&mut self, len_bits: usize) {
        let words_end = len_bits / 64 * 8;
        let word =
            self.bytes[words_end..].first_chunk().map_or(self.pending, |word| u64::from_le_bytes(*word));
        self.bytes.truncate(words_end);
        self.pending_bits = len_bits as u32 % 64;
        self.pending = word & ((1 << self.pending_bits) - 1);
    }

    /// Writes whole bytes, wherever the next bit is.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.field(u32::from_le_bytes(*word).into(), 32));
        self.field(
            rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
            8 * rest.len() as u32,
        );
    }

    /// Writes all that `other` holds.
    #[inline]
    pub fn append(&mut self, other: &Self) {
        self.bytes(&other.bytes);
        self.field(other.pending & 0xffff_ffff, other.pending_bits.min(32));
        self.field(other.pending >> 32, other.pending_bits.saturating_sub(32));
    }

    /// Pads to a whole byte with zeros.
    pub fn finish(&mut self) -> &[u8] {
        let length = self.len_bits().div_ceil(8);
        self.bytes.extend_from_slice(&self.pending.to_le_bytes());
        self.bytes.truncate(length);
        (self.pending, self.pending_bits) = (0, 0);
        &self.bytes
    }
}

/// Unpacks what a [`BitWriter`] packed.
#[derive(Clone, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position_bits: usize,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position_bits: 0 }
    }

    /// At least the next 57 bits, with zeros past the end.
    #[inline]
    pub(crate) fn peek(&self) -> u64 {
        let rest = &self.bytes[self.position_bits / 8..];
        let word = match rest.first_chunk() {
            Some(word) => u64::from_le_bytes(*word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position_bits % 8)
    }

    #[inline]
    pub(crate) fn skip(&mut self, width: u32) -> Result<(), Malformed> {
        let end = self.position_bits + width as usize;
        if end > self.bytes.len() * 8 {
            return Err(Malformed("it ends early"));
        }
        self.position_bits = end;
        Ok(())
    }

    /// Whether all that is left is the zeros that fill the last byte.
    #[inline]
    pub fn has_only_padding(&self) -> bool {
        self.position_bits + 8 > self.bytes.len() * 8 && self.peek() == 0
    }

    /// Fills `bytes`.
    #[inline]
    pub fn bytes(&mut self, bytes: &mut [u8]) -> Result<(), Malformed> {
        for chunk in bytes.chunks_mut(4) {
            chunk.copy_from_slice(&self.field(8 * chunk.len() as u32)?.to_le_bytes()[..chunk.len()]);
        }
        Ok(())
    }

    /// Reads `width` bits, at most 32.
    #[inline]
    pub fn field(&mut self, width: u32) -> Result<u32, Malformed> {
        let value = self.peek() & ((1 << width) - 1);
        self.skip(width)?;
        Ok(value as u32)
    }

    #[inline]
    pub fn flag(&mut self) -> Result<bool, Malformed> {
        Ok(self.field(1)? == 1)
    }

    /// The result is below 2^27.
    #[inline]
    pub fn number(&mut self, order: u32) -> Result<u32, Malformed> {
        let word = self.peek();
        let zeros = word.trailing_zeros();
        let width = zeros + order;
        if width > MAX_NUMBER.ilog2() {
            return Err(Malformed("a number is too large or cut short"));
        }
        self.skip(zeros + 1 + width)?;
        Ok((((word >> (zeros + 1)) & ((1 << width) - 1)) + (1 << width) - (1 << order)) as u32)
    }

    /// Reads a number that must fit `T`.
    #[inline]
    pub fn small<T: TryFrom<u32>>(&mut self, order: u32) -> Result<T, Malformed> {
        self.number(order)?.try_into().map_err(|_| Malformed("a number is too large"))
    }

    #[inline]
    pub fn signed(&mut self, order: u32) -> Result<i32, Malformed> {
        let folded = self.number(order)? as i32;
        Ok((folded >> 1) ^ -(folded & 1))
    }

    #[inline]
    pub fn offset(&mut self, order: u32) -> Result<IVec2, Malformed> {
        Ok(IVec2::new(self.signed(order)?, self.signed(order)?))
    }

    pub fn wide(&mut self) -> Result<u64, Malformed> {
        let width = self.number(1)?;
        if width > u64::BITS {
            return Err(Malformed("a number is too large"));
        }
        Ok(u64::from(self.field(width.min(32))?) | u64::from(self.field(width.saturating_sub(32))?) << 32)
    }

    #[inline]
    pub fn unless_expected(&mut self, expected: u16, width: u32) -> Result<u16, Malformed> {
        Ok(if self.flag()? { self.field(width)? as u16 } else { expected })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn every_kind_of_field_reads_back() {
        println!("seed 1");
        let mut random = Random::new(1, 0);
        let cases: Vec<_> =
            (0..5000).map(|_| (random.bits() >> random.below(64), random.below(12))).collect();
        let mut writer = BitWriter::default();
        for &(value, order) in &cases {
            writer.wide(value);
            writer.number(value as u32 % MAX_NUMBER, order);
            let before = writer.len_bits();
            writer.signed((value as i16).into(), order);
            assert_eq!(writer.len_bits() - before, signed_cost((value as i16).into(), order) as usize);
        }
        let mut reader = BitReader::new(writer.finish());
        for &(value, order) in &cases {
            assert_eq!(reader.wide(), Ok(value));
            assert_eq!(reader.number(order), Ok(value as u32 % MAX_NUMBER));
            assert_eq!(reader.signed(order), Ok((value as i16).into()));
        }
        assert!(reader.field(8).is_err());
    }

    #[test]
    fn a_run_of_zeros_is_no_number() {
        assert!(BitReader::new(&[0; 16]).number(0).is_err());
        assert!(BitReader::new(&[]).number(0).is_err());
    }
}
