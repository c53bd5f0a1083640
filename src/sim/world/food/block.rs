//! Up to sixteen pellets of one cell: all that pulling them reads and writes, in two cache lines.

use bytemuck::cast;
use krait_proto::geometry::{IVec2, to_fine, to_pixel};
use krait_proto::prefetch::prefetch_address;
use wide::i8x16;

use crate::sim::world::grid::{PackedGroup, PackedPos};

pub(super) const PLACES: usize = PackedGroup::PLACES;

/// A pellet keeps its place until it is removed or leaves the cell. Each `u16` has a bit for each place.
#[derive(Debug)]
#[repr(C, align(64))]
pub(super) struct PelletBlock {
    pub pixels: PackedGroup,
    /// From each pixel to the exact position, in fine units.
    pub fractions: [[i8; 2]; PLACES],
    /// For how many ticks each pellet has been pulled since it was at its resting place.
    pub pulled_ticks: [u8; PLACES],
    /// The index of the cell's next block in its band. 0 stands for none, since that is a cell's first block.
    pub next: u32,
    pub occupied: u16,
    /// Pellets that are not natural.
    pub dropped: u16,
    /// Pellets that were pulled in the last tick.
    pub drifting: u16,
    /// These three are clear outside the feed phase. Pellets in the reach of some head,
    pub reached: u16,
    /// those in the reach of several,
    pub contested: u16,
    /// and those pulled so far in this tick.
    pub pulled: u16,
}

const _: () = assert!(size_of::<PelletBlock>() == 128);

impl PelletBlock {
    /// For the cell that `pixel` is in.
    pub fn empty(pixel: IVec2) -> Self {
        Self {
            pixels: PackedGroup::unused(pixel),
            fractions: [[0; 2]; _],
            pulled_ticks: [0; _],
            next: 0,
            occupied: 0,
            dropped: 0,
            drifting: 0,
            reached: 0,
            contested: 0,
            pulled: 0,
        }
    }

    #[inline(always)]
    pub fn prefetch(block: *const Self) {
        prefetch_address(block);
        prefetch_address(block.wrapping_byte_add(std::mem::offset_of!(Self, fractions)));
    }

    /// In fine units. `near` is any pixel in or near the cell.
    #[inline(always)]
    pub fn position(&self, place: usize, near: IVec2) -> IVec2 {
        to_fine(self.pixels.0[place].pixel(near)) + IVec2::from(self.fractions[place].map(i32::from))
    }

    #[inline(always)]
    pub fn set_position(&mut self, place: usize, position: IVec2) {
        self.pixels.0[place] = PackedPos::at(to_pixel(position));
        // A pixel is the nearest one, so the rest is the low byte with its sign.
        self.fractions[place] = [position.x as i8, position.y as i8];
    }

    /// Ends the feed phase: counts a tick for the pellets that were pulled, and clears the marks. Gives those whose
    /// count has reached `most_ticks`, which is below 128. A second call does nothing.
    #[inline(always)]
    pub fn end_pulling(&mut self, most_ticks: u8) -> u16 {
        const BITS: i8x16 = i8x16::from_array([1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128]);
        let pulled = std::mem::take(&mut self.pulled);
        let bytes: i8x16 = cast(pulled.to_le_bytes().map(|byte| u64::from(byte) * 0x0101_0101_0101_0101));
        // A lane that compares equal is -1.
        let ticks = cast::<_, i8x16>(self.pulled_ticks) - (bytes & BITS).simd_eq(BITS);
        self.pulled_ticks = cast(ticks);
        self.drifting |= pulled;
        (self.reached, self.contested) = (0, 0);
        ticks.simd_gt(i8x16::splat(most_ticks as i8 - 1)).to_bitmask() as u16 & pulled
    }

    pub fn vacate(&mut self, place: usize, near: IVec2) {
        self.pixels.0[place] = PackedPos::unused(near);
        for bits in [&mut self.occupied, &mut self.dropped, &mut self.drifting, &mut self.pulled] {
            *bits &= !(1 << place);
        }
    }
}
