//! A head as feeding sees it, and how a band finds those that reach into it.

use bytemuck::cast;
use krait_proto::Rules;
use krait_proto::geometry::{Area, FINE, IVec2, to_fine, to_pixel};
use wide::{i8x16, i16x8};

use crate::sim::world::grid::{Bands, PackedPos};
use crate::sim::world::{CHUNK, Head, IndexList};

/// A distance between pixels is within this of that between the fine positions that round to them.
const ROUNDING_PX: u16 = 2;
/// Dropping this many low bits makes a pixel's y fit an `i16`.
const HEIGHT_SHIFT: u32 = 5;

/// A solid head inside the walls.
#[derive(Clone, Copy, Debug)]
pub struct Eater {
    /// In fine units.
    pub(super) position: IVec2,
    /// The same position as its nearest pixel, and the fine units from there.
    pub(super) pixel: PackedPos,
    pub(super) fraction: PackedPos,
    pub(super) slot: u32,
    /// No pellet whose pixel is this far from the head's can be pulled or eaten.
    pub(super) reach_px: u16,
    pub(super) radius: u8,
    pub(super) magnet_radii: u8,
}

impl Eater {
    #[inline(always)]
    pub fn new(head: &Head, magnet_radii: u8, rules: &Rules) -> Self {
        let (position, reach_px) = (head.motion.position, Self::reach_px(head.radius, magnet_radii, rules));
        let [pixel, fraction] = [head.pixel(), position - to_fine(head.pixel())].map(PackedPos::at);
        Self { position, pixel, fraction, slot: head.slot, reach_px, radius: head.radius, magnet_radii }
    }

    /// The head as it reaches for a pellet that its player has claimed.
    pub fn claiming(head: &Head, rules: &Rules) -> Self {
        let bite_px = u16::from(head.radius) + u16::from(rules.pellet_max_radius) + rules.claim_slack;
        Self { reach_px: bite_px + ROUNDING_PX, ..Self::new(head, 0, rules) }
    }

    #[inline(always)]
    pub fn reach_px(radius: u8, magnet_radii: u8, rules: &Rules) -> u16 {
        let magnet_px = u16::from(radius) * u16::from(magnet_radii);
        magnet_px.max(u16::from(radius) + u16::from(rules.pellet_max_radius)) + ROUNDING_PX
    }

    /// How far it pulls, in fine units.
    #[inline(always)]
    pub(super) fn magnet_range(&self) -> f32 {
        (i32::from(self.radius) * i32::from(self.magnet_radii) * FINE) as f32
    }

    #[inline(always)]
    pub(super) fn reach(&self) -> Area {
        Area::square(to_pixel(self.position), self.reach_px.into())
    }
}

/// The y of each head of one chunk that must be fed. A chunk lies mostly in a few bands, so each band searches
/// only a few of these, and no list of heads has to be handed over.
#[derive(Debug)]
pub struct HeadHeights {
    /// By index. Above every band for a head that is not fed.
    heights: [i16; CHUNK],
    /// A bit for each band that some head may reach into, modulo 64.
    bands: u64,
}

impl Default for HeadHeights {
    fn default() -> Self {
        Self { heights: [i16::MIN; _], bands: 0 }
    }
}

impl HeadHeights {
    /// `reach_px` is the longest that any head has. Bands are at least twice as high.
    pub fn update(&mut self, fed: &IndexList, heads: &[Head], bands: Bands, reach_px: i32) {
        let mut reached = 0;
        self.heights.fill(i16::MIN);
        for index in fed.iter() {
            let y = heads[index].pixel().y;
            self.heights[index] = (y >> HEIGHT_SHIFT) as i16;
            let bit = |y: i32| 1u64.rotate_left((y >> bands.bits()) as u32);
            reached |= bit(y - reach_px) | bit(y + reach_px);
        }
        self.bands = reached;
    }

    /// For a chunk in which nobody is alive.
    pub fn clear(&mut self) {
        self.bands = 0;
    }

    /// The heads within `reach_px` of a band, and a few just beyond. `None` if there can be none.
    #[inline(always)]
    pub fn near_band(&self, band: usize, bands: Bands, reach_px: i32) -> Option<IndexList> {
        if self.bands.rotate_right(band as u32) & 1 == 0 {
            return None;
        }
        let edge = |band: usize, by: i32| (((band as i32) << bands.bits()) + by) >> HEIGHT_SHIFT;
        let above = i16x8::splat(edge(band, -reach_px) as i16 - 1);
        let last = i16x8::splat(edge(band + 1, reach_px).min(i16::MAX.into()) as i16);
        let is_near = |heights: [i16; 8]| {
            i16x8::from_array(heights).simd_gt(above) & !i16x8::from_array(heights).simd_gt(last)
        };
        Some(IndexList::from_words(self.heights.as_chunks::<64>().0.iter().map(|heights| {
            let mut near = 0;
            for (part, &[low, high]) in heights.as_chunks().0.as_chunks().0.iter().enumerate() {
                let bits = i8x16::from_i16x16_saturate(cast([is_near(low), is_near(high)])).to_bitmask();
                near |= u64::from(bits) << (16 * part);
            }
            near
        })))
    }
}
