//! The pixels of a cell's items, packed so that four distances take two vector instructions.

use bytemuck::cast;
use krait_proto::geometry::{Area, IVec2};
use wide::{f32x4, i8x16, i16x8, i32x4};

/// An unused position is this far from its cell along both axes: beyond any query, yet its square cannot overflow.
const FAR_PX: i32 = 1 << 14;
/// The widest area that [`PackedGroup::inside`] takes. A wider one could hold an unused position.
pub const MAX_AREA_PX: i32 = FAR_PX - 2048;

/// The low 16 bits of a pixel. Differences wrap, so they are exact between pixels in or near one cell.
#[derive(Clone, Copy, Debug)]
pub struct PackedPos([i16; 2]);

impl PackedPos {
    #[inline]
    pub fn at(pixel: IVec2) -> Self {
        Self([pixel.x as i16, pixel.y as i16])
    }

    /// A position that no query finds, for the cell that `pixel` is in.
    #[inline]
    pub fn unused(pixel: IVec2) -> Self {
        Self::at(pixel + FAR_PX)
    }

    /// The whole pixel, given any other within 32,000 px.
    #[inline]
    pub fn pixel(self, near: IVec2) -> IVec2 {
        let [x, y] = self.0;
        near + IVec2::new(x.wrapping_sub(near.x as i16).into(), y.wrapping_sub(near.y as i16).into())
    }

    /// Four times over.
    #[inline(always)]
    pub fn splat(self) -> i16x8 {
        cast(i32x4::splat(cast(self.0)))
    }
}

/// Sixteen positions in one cache line. A query gives a bit for each, and has no branch.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct PackedGroup(pub [PackedPos; Self::PLACES]);

impl PackedGroup {
    pub const PLACES: usize = 16;

    pub fn unused(pixel: IVec2) -> Self {
        Self([PackedPos::unused(pixel); _])
    }

    /// The positions in one quarter of the places, as pairs of x and y.
    #[inline(always)]
    pub fn quarter(&self, quarter: usize) -> i16x8 {
        cast(self.0.as_chunks::<4>().0[quarter].map(|at| at.0))
    }

    #[inline(always)]
    pub fn set_quarter(&mut self, quarter: usize, pairs: i16x8) {
        self.0.as_chunks_mut::<4>().0[quarter] = cast::<_, [[i16; 2]; 4]>(pairs).map(PackedPos);
    }

    #[inline(always)]
    pub fn offsets(&self, quarter: usize, pixel: IVec2) -> i16x8 {
        self.quarter(quarter) - PackedPos::at(pixel).splat()
    }

    #[inline(always)]
    pub fn distances_squared(&self, quarter: usize, pixel: IVec2) -> i32x4 {
        let offsets = self.offsets(quarter, pixel);
        offsets.dot(offsets)
    }

    /// A bit for each place, from a comparison of each quarter.
    #[inline(always)]
    pub fn bits(compare: impl Fn(usize) -> i32x4) -> u32 {
        let half = |first: usize| i16x8::from_i32x8_saturate(cast([compare(first), compare(first + 1)]));
        i8x16::from_i16x16_saturate(cast([half(0), half(2)])).to_bitmask()
    }

    /// The places that are nearer to `pixel` than `range_px`.
    #[inline(always)]
    pub fn within(&self, pixel: IVec2, range_px: i32) -> u32 {
        self.within_squared(PackedPos::at(pixel), range_px * range_px)
    }

    #[inline(always)]
    pub fn within_squared(&self, pixel: PackedPos, range_squared: i32) -> u32 {
        Self::bits(|quarter| {
            let offsets = self.quarter(quarter) - pixel.splat();
            offsets.dot(offsets).simd_lt(i32x4::splat(range_squared))
        })
    }

    /// The places in `area`, which is at most [`MAX_AREA_PX`] a side.
    #[inline(always)]
    pub fn inside(&self, area: Area) -> u32 {
        let size = PackedPos::at(area.max - area.min).splat();
        Self::bits(|quarter| {
            let offsets = self.offsets(quarter, area.min);
            let outside: i32x4 = cast(offsets.simd_lt(i16x8::ZERO) | offsets.simd_gt(size));
            outside.simd_eq(i32x4::ZERO)
        })
    }
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub fn ones(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

#[inline(always)]
pub fn least(values: f32x4) -> f32 {
    let [a, b, c, d] = values.to_array();
    // Unlike `f32::min`, this is one instruction.
    let less = |one: f32, other: f32| if one < other { one } else { other };
    less(less(a, b), less(c, d))
}
