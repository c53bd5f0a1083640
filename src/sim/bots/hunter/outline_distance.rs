//! Distances to the points that outline a body, four at a time. Rollouts spend most of their time here.

use std::cell::Cell;

use bytemuck::cast;
use krait_proto::Heading;
use krait_proto::geometry::{FINE, HeadingExt, IVec2};
use wide::{i16x8, i32x4, i32x8};

/// Anything further counts as this far.
const FAR_PX: i32 = 1 << 12;

#[inline]
pub fn distance_px(point: IVec2, head: IVec2) -> i32 {
    (point.distance_squared(head) as f32).sqrt() as i32
}

/// The distance from `head` to the nearest of some points; far if there are none.
#[inline]
pub fn gap_px(points: &[IVec2], head: IVec2) -> i32 {
    (least(points, head, FAR_PX.pow(2), |offsets| offsets.dot(offsets)) as f32).sqrt() as i32
}

/// The strip ahead of a head.
#[derive(Clone, Copy, PartialEq)]
pub struct Lane {
    pub head: IVec2,
    pub heading: Heading,
    pub half_width_px: i32,
}

impl Lane {
    /// How far it is free of the points, in fine units, up to `most`. The lowest bit is set if what ends it is on
    /// the clockwise side, so that both come from one minimum.
    #[inline]
    pub fn free(&self, points: &[IVec2], most: i32) -> i32 {
        let (way, half_width) = (self.heading.offset(FINE), i32x4::splat(self.half_width_px * FINE));
        let [forward, sideways]: [i16x8; 2] =
            [way, way.perp()].map(|way| cast([[way.x as i16, way.y as i16]; 4]));
        least(points, self.head, most, |offsets| {
            let (ahead, aside) = (offsets.dot(forward), offsets.dot(sideways));
            let in_lane = ahead.simd_gt(i32x4::ZERO) & aside.abs().simd_lt(half_width);
            let side = aside.simd_gt(i32x4::ZERO) & i32x4::ONE;
            in_lane & (ahead & !i32x4::ONE | side) | !in_lane & i32x4::splat(most)
        })
    }
}

/// Lanes already measured. The prey takes much the same path in each rollout of a decision.
pub struct LaneCache([Cell<Option<(Lane, i32)>>; 128]);

impl LaneCache {
    pub fn empty() -> Self {
        Self([const { Cell::new(None) }; _])
    }

    #[inline]
    pub fn get_or_measure(&self, lane: Lane, measure: impl FnOnce() -> i32) -> i32 {
        let hash = lane.head.x + 3 * lane.head.y + i32::from(lane.heading.0 >> 9);
        let place = &self.0[hash as usize % self.0.len()];
        let free = place.get().filter(|&(known, _)| known == lane).map_or_else(measure, |(_, free)| free);
        place.set(Some((lane, free)));
        free
    }
}

/// The least of `most` and what `measure` makes of each point's offset from `head`, which it gets as 16-bit pairs.
#[inline(always)]
fn least(points: &[IVec2], head: IVec2, most: i32, measure: impl Fn(i16x8) -> i32x4) -> i32 {
    let head: i32x8 = cast([head.to_array(); 4]);
    let measure = |four: [IVec2; 4]| {
        let offsets = i16x8::from_i32x8_saturate(cast::<_, i32x8>(four.map(|point| point.to_array())) - head);
        // Two squares of the lowest value would overflow.
        measure(offsets.max(i16x8::splat(-i16::MAX)))
    };
    // Points that are measured twice do not change a minimum.
    let last = match *points {
        [] => return most,
        [a] => [a; 4],
        [a, b] => [a, b, a, b],
        [a, b, c] => [a, b, c, c],
        [.., a, b, c, d] => [a, b, c, d],
    };
    let fours = points[..points.len() - 1].as_chunks().0.iter();
    let least = fours.fold(measure(last), |least, &four| least.min(measure(four)));
    least.to_array().into_iter().fold(most, i32::min)
}

#[cfg(test)]
mod tests {
    use krait_proto::random::Random;

    use super::*;

    #[test]
    fn four_at_a_time_agrees_with_one_at_a_time() {
        let seed = 7;
        println!("seed {seed}");
        let mut random = Random::new(seed, 0);
        for round in 0..3000 {
            let spread = [60, 400, 100_000][round % 3];
            let mut point = || IVec2::new(random.between(-spread, spread), random.between(-spread, spread));
            let (head, points) = (point(), (0..round % 14).map(|_| point()).collect::<Vec<_>>());
            let lane = Lane { head, heading: Heading::along(point()), half_width_px: 45 };

            let (way, mut gap, mut free) = (lane.heading.offset(FINE), FAR_PX, 150 * FINE);
            for offset in points.iter().map(|point| point - head) {
                gap = gap.min(offset.as_vec2().length() as i32);
                let (ahead, aside) = (way.dot(offset), way.perp_dot(offset));
                if ahead > 0 && aside.abs() < 45 * FINE {
                    free = free.min(ahead & !1 | i32::from(aside > 0));
                }
            }
            assert_eq!((gap_px(&points, head), lane.free(&points, 150 * FINE)), (gap, free), "round {round}");
        }
    }
}
