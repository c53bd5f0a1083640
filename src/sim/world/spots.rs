//! The places of a cell's items, packed so that four distances take two vector instructions.

use bytemuck::cast;
use krait_proto::geometry::{Area, IVec2};
use wide::{i16x8, i32x4};

/// An unused spot is this far from its cell along both axes: beyond any look, yet its square cannot overflow.
const FAR_PX: i32 = 1 << 14;
/// No wider area can hold a spot of a cell that it meets by mistake.
pub const MAX_AREA_PX: i32 = FAR_PX - 1024;

/// The low 16 bits of a pixel. Differences wrap, so they are exact between pixels in or near one cell.
#[derive(Clone, Copy, Debug)]
pub struct Spot([i16; 2]);

impl Spot {
    #[inline]
    pub fn at(pixel: IVec2) -> Self {
        Self([pixel.x as i16, pixel.y as i16])
    }

    /// An unused spot for the cell that `pixel` is in.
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
}

#[inline(always)]
fn splat(pixel: IVec2) -> i16x8 {
    cast(i32x4::splat(cast(Spot::at(pixel).0)))
}

/// The squared distances from `pixel` to four spots.
#[inline(always)]
pub fn gaps(spots: &[Spot; 4], pixel: IVec2) -> i32x4 {
    let offsets = cast::<_, i16x8>(spots.map(|spot| spot.0)) - splat(pixel);
    offsets.dot(offsets)
}

/// A bit for each of `spots`, a multiple of four, that is nearer to `pixel` than `range_px`.
#[inline(always)]
pub fn within<const N: usize>(spots: &[Spot; N], pixel: IVec2, range_px: i32) -> u32 {
    let (range, mut near) = (i32x4::splat(range_px * range_px), 0);
    for (index, four) in spots.as_chunks().0.iter().enumerate() {
        near |= gaps(four, pixel).simd_lt(range).to_bitmask() << (4 * index);
    }
    near
}

/// A bit for each of `spots`, a multiple of four, that is in `area`. That is at most [`MAX_AREA_PX`] a side.
#[inline(always)]
pub fn inside<const N: usize>(spots: &[Spot; N], area: Area) -> u32 {
    let (min, size, mut inside) = (splat(area.min), splat(area.max - area.min), 0);
    for (index, four) in spots.as_chunks::<4>().0.iter().enumerate() {
        let offsets = cast::<_, i16x8>(four.map(|spot| spot.0)) - min;
        let outside: i32x4 = cast(offsets.simd_lt(i16x8::ZERO) | offsets.simd_gt(size));
        inside |= outside.simd_eq(i32x4::ZERO).to_bitmask() << (4 * index);
    }
    inside
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
