//! The pull of a head on pellets: on four at once in the usual case, and on one in any case.

use bytemuck::cast;
use krait_proto::Rules;
use krait_proto::geometry::{FINE, FINE_BITS, IVec2, length_squared};
use wide::{f32x4, i8x16, i16x8, i32x4};

use super::block::PelletBlock;
use super::eater::Eater;
use crate::sim::world::grid::{Grid, PackedPos};

#[derive(Clone, Copy, Debug)]
pub(super) struct Magnet {
    /// How far it pulls in a tick at its strongest, in fine units.
    step: f32,
    /// A pellet this far beyond a head's radius, in fine units, is too far to be eaten whatever its worth.
    longest_bite: f32,
    /// The bits of a pixel that tell its cell.
    cell_bits: PackedPos,
}

/// What a head does to one pellet.
pub(super) struct Pull {
    pub distance_squared: i64,
    /// Where the pellet drifts to, in fine units, if it is in range.
    pub to: Option<IVec2>,
}

/// What a head did to four pellets, as a bit for each.
pub(super) struct QuarterPull {
    pub pulled: u32,
    /// Those left as they were, because they might be eaten or would leave the cell.
    pub left: u32,
}

impl Magnet {
    pub fn new(rules: &Rules, grid: Grid) -> Self {
        let step = f32::from(rules.magnet_speed) * FINE as f32 / f32::from(rules.tick_rate);
        // One more allows for rounding the distance.
        let longest_bite = (i32::from(rules.pellet_max_radius) * FINE + 1) as f32;
        Self {
            step,
            // A step that 16 bits cannot hold is left to `pull`, like a pellet that may be eaten.
            longest_bite: if step < 32_000.0 { longest_bite } else { f32::INFINITY },
            cell_bits: PackedPos::at(IVec2::splat(-grid.cell_px())),
        }
    }

    /// The share of its way to the head that a pellet covers. It never passes the head, and so stays inside the
    /// walls.
    #[inline(always)]
    fn share(&self, distance: f32x4, range: f32x4) -> f32x4 {
        ((range - distance) * self.step / (range * distance)).fast_min(f32x4::ONE)
    }

    /// `position` is the pellet's, in fine units.
    #[inline]
    pub fn pull(&self, eater: &Eater, position: IVec2) -> Pull {
        let (offset, range) = (eater.position - position, eater.magnet_range());
        let distance = offset.as_vec2().length();
        let share = self.share(f32x4::splat(distance), f32x4::splat(range)).to_array()[0];
        let to = (distance < range).then(|| position + (offset.as_vec2() * share).as_ivec2());
        Pull { distance_squared: length_squared(offset), to }
    }

    /// Moves the pellets of a quarter of a block that `wanted` has a bit for, as [`Self::pull`] would.
    #[inline(always)]
    pub fn pull_quarter(
        &self,
        eater: &Eater,
        block: &mut PelletBlock,
        quarter: usize,
        wanted: u32,
    ) -> QuarterPull {
        const BITS: i32x4 = i32x4::from_array([1, 2, 4, 8]);
        // Vectors of 16-bit lanes hold pairs of x and y. Multiplying by these picks one of each pair.
        let [x_of, y_of] = [IVec2::X, IVec2::Y].map(|axis| PackedPos::at(axis).splat());
        let pair = |x: i32x4, y: i32x4| x & i32x4::splat(0xffff) | y << 16u32;

        let pixels: i16x8 = block.pixels.quarter(quarter);
        let stored = &mut block.fractions.as_chunks_mut::<4>().0[quarter];
        let fractions: i16x8 = (i16x8::from_u8x16_low(cast([*stored, [[0; 2]; 4]])) << 8u32) >> 8u32;
        let whole = eater.pixel.splat() - pixels;
        let part = eater.fraction.splat() - fractions;
        let [dx, dy] =
            [x_of, y_of].map(|axis| ((whole.dot(axis) << FINE_BITS) + part.dot(axis)).round_float());

        let (distance, radius) = ((dx * dx + dy * dy).sqrt(), f32x4::splat(eater.radius.into()));
        let range = f32x4::splat(eater.magnet_range());
        let in_range: i32x4 = cast(distance.simd_lt(range));
        let beyond_bite: i32x4 = cast(distance.simd_gt(radius * FINE as f32 + self.longest_bite));
        let share = self.share(distance, range);
        let [step_x, step_y] = [dx, dy].map(|offset| (offset * share).fast_trunc_int());
        let steps = pair(step_x, step_y) & in_range;

        let carries: i16x8 =
            (fractions + cast::<_, i16x8>(steps) + i16x8::splat(FINE as i16 / 2)) >> FINE_BITS;
        let crossings: i32x4 = cast(((pixels + carries) ^ pixels) & self.cell_bits.splat());
        let is_wanted = (i32x4::splat(wanted as i32) & BITS).simd_eq(BITS);
        let moves = is_wanted & beyond_bite & crossings.simd_eq(i32x4::ZERO);

        block.pixels.set_quarter(quarter, pixels + (carries & cast::<_, i16x8>(moves)));
        let fractions: i16x8 = ((fractions + cast::<_, i16x8>(steps & moves)) << 8u32) >> 8u32;
        *stored = cast::<_, [[[i8; 2]; 4]; 2]>(i8x16::from_i16x16_saturate(cast([fractions; 2])))[0];
        QuarterPull { pulled: (moves & in_range).to_bitmask(), left: wanted & !moves.to_bitmask() }
    }
}

#[cfg(test)]
mod tests {
    use krait_proto::Heading;
    use krait_proto::geometry::{to_fine, to_pixel};
    use krait_proto::motion::Motion;
    use krait_proto::random::Random;

    use super::super::block::PLACES;
    use super::*;
    use crate::sim::world::Head;
    use crate::sim::world::grid::Bands;

    #[test]
    fn four_at_a_time_agrees_with_one_at_a_time() {
        let seed = 5;
        println!("seed {seed}");
        let (mut random, mut rules, mut pulled) = (Random::new(seed, 0), Rules::default(), 0);
        let grid = Grid::new(100_000, 8, Bands::new(100_000, 1, 0));
        for round in 0..4000 {
            rules.magnet_speed = [150, 1300, 7400][round % 3];
            let (magnet, origin) = (Magnet::new(&rules, grid), IVec2::new(32_768, 65_280));
            let mut near = |least: i32, most: i32| {
                to_fine(origin) + IVec2::new(random.between(least, most), random.between(least, most))
            };
            let motion = Motion::new(near(-100 * FINE, 356 * FINE), Heading::RIGHT);
            let eater =
                Eater::new(&Head { motion, radius: 27, ..Head::default() }, rules.magnet_radii, &rules);
            let (mut block, before) =
                (PelletBlock::empty(origin), [(); PLACES].map(|()| near(0, 255 * FINE)));
            (0..PLACES).for_each(|place| block.set_position(place, before[place]));

            let (quarter, wanted) = (round % 4, random.below(16));
            let outcome = magnet.pull_quarter(&eater, &mut block, quarter, wanted);
            for (place, before) in before.into_iter().enumerate() {
                let has = |bits: u32| bits << (4 * quarter) >> place & 1 == 1;
                let Pull { distance_squared, to } = magnet.pull(&eater, before);
                let leaves = to.is_some_and(|to| !grid.in_one_cell(origin, to_pixel(to)));
                let is_left = has(wanted) && (leaves || distance_squared <= i64::from(43 * FINE + 1).pow(2));
                let to = to.filter(|_| has(wanted) && !is_left);
                assert_eq!(
                    (block.position(place, origin), has(outcome.pulled), has(outcome.left)),
                    (to.unwrap_or(before), to.is_some(), is_left),
                    "round {round}, place {place}"
                );
                pulled += usize::from(to.is_some());
            }
        }
        assert!(pulled > 1000, "{pulled}");
    }
}
