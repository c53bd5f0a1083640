//! A set of cells, one bit each, in row order. `W` words hold a board of up to 64 × `W` cells.

use super::board::MAX_CELLS;
use std::array::from_fn;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

/// y × width + x.
pub type Cell = u16;
/// Enough for any board.
pub const MAX_WORDS: usize = MAX_CELLS.div_ceil(64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bitboard<const W: usize>([u64; W]);

impl<const W: usize> Bitboard<W> {
    pub const EMPTY: Self = Self([0; W]);

    /// Selects the word without indexing, so that a small set can stay in registers.
    #[inline]
    pub fn single(cell: Cell) -> Self {
        Self(from_fn(|word| u64::from(word == usize::from(cell / 64)) << (cell % 64)))
    }

    #[inline]
    pub fn contains(&self, cell: Cell) -> bool {
        self.0[usize::from(cell / 64)] >> (cell % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, cell: Cell) {
        self.0[usize::from(cell / 64)] |= 1 << (cell % 64);
    }

    #[inline]
    pub fn remove(&mut self, cell: Cell) {
        self.0[usize::from(cell / 64)] &= !(1 << (cell % 64));
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub fn count(self) -> i32 {
        self.0.iter().map(|word| word.count_ones() as i32).sum()
    }

    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (0..W).flat_map(move |index| {
            let mut word = self.0[index];
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros())?;
                word &= word - 1;
                Some(index as Cell * 64 + bit as Cell)
            })
        })
    }

    /// The same cells in fewer words.
    pub fn narrow<const N: usize>(&self) -> Bitboard<N> {
        Bitboard(from_fn(|word| self.0[word]))
    }

    /// Adds `by`, which is below 64, to every cell.
    #[inline]
    pub fn raised(self, by: u32) -> Self {
        Self(from_fn(|word| {
            let below = if word == 0 { 0 } else { self.0[word - 1] };
            ((join(self.0[word], below) << (by % 64)) >> 64) as u64
        }))
    }

    /// Subtracts `by`, which is below 64, from every cell.
    #[inline]
    pub fn lowered(self, by: u32) -> Self {
        Self(from_fn(|word| {
            let above = if word + 1 == W { 0 } else { self.0[word + 1] };
            (join(above, self.0[word]) >> (by % 64)) as u64
        }))
    }

    /// Moves the `width` cells that start at `from` to `to`, and drops all others.
    #[inline]
    pub fn row_moved(self, from: Cell, to: Cell, width: u32) -> Self {
        let word = usize::from(from / 64);
        let pair = join(self.0.get(word + 1).copied().unwrap_or(0), self.0[word]);
        let row = (pair >> (from % 64)) as u64 & ((1 << width) - 1);
        Self(from_fn(|word| if word == usize::from(to / 64) { row } else { 0 })).raised(u32::from(to % 64))
    }
}

#[inline]
fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

impl<const W: usize> BitOr for Bitboard<W> {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl<const W: usize> BitAnd for Bitboard<W> {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(from_fn(|word| self.0[word] & other.0[word]))
    }
}

/// Set difference.
impl<const W: usize> Sub for Bitboard<W> {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(from_fn(|word| self.0[word] & !other.0[word]))
    }
}

impl<const W: usize> BitOrAssign for Bitboard<W> {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl<const W: usize> SubAssign for Bitboard<W> {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// Evaluates `$body` with the constant `$words` set to a word count that holds `$cells` cells.
/// The search is compiled once for each: 11 × 11, 16 × 16, 19 × 19 and 25 × 25.
macro_rules! with_words {
    ($cells:expr, $words:ident => $body:expr) => {
        match $cells {
            ..=128 => {
                const $words: usize = 2;
                $body
            }
            129..=256 => {
                const $words: usize = 4;
                $body
            }
            257..=384 => {
                const $words: usize = 6;
                $body
            }
            _ => {
                const $words: usize = $crate::bitboard::MAX_WORDS;
                $body
            }
        }
    };
}
pub(super) use with_words;
