//! The search for a safe place to spawn. It only reads the world, and each try costs at most what its body does.

use std::f32::consts::FRAC_1_SQRT_2;

use krait_proto::boundary::Disc;
use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, Vec2};
use krait_proto::prefetch::preload;
use krait_proto::random::Random;
use krait_proto::{Heading, SteeringMode};

use super::Placement;
use crate::settings::{RUN_UP_PX, WALL_GAP_PX, body_px};
use crate::sim::world::bodies::Line;
use crate::sim::world::snakes::Head;
use crate::sim::world::{Constants, World};

/// Places tried before settling for the clearest. In the default room about one in five is clear.
const TRIES: usize = 64;
/// Places are drawn in batches of this size, so that the cells of a batch load together.
const TRIES_AT_ONCE: usize = 4;
/// The lane ahead of a head that a spawn stays out of: about two seconds of boosting long.
const LANE_PX: i32 = 700;
const LANE_HALF_WIDTH_PX: i32 = 80;
/// Allows for rounding in the direction of the longest body.
const ROUNDING_PX: i32 = 8;

impl World {
    /// The first place tried that is clear of every snake and lane, or else the clearest.
    pub(super) fn find_placement(&self, slot: u32, score: u32) -> Placement {
        let stream =
            u64::from(slot) << 32 | u64::from(self.snakes.id(slot).generation) << 16 | self.tick & 0xffff;
        let mut random = Random::new(self.constants.seed, stream);
        let enough_px = i32::from(self.constants.arena.spawn_clearance);
        let doubt_px = self.bodies.cover_px() + ROUNDING_PX;
        let mut best = (i32::MIN / 2, Placement::default());
        let boundary = self.modifiers.boundary_at(self.tick);
        for _ in 0..TRIES / TRIES_AT_ONCE {
            let tries =
                [(); TRIES_AT_ONCE].map(|()| self.constants.random_placement(score, boundary, &mut random));
            let bodies = tries.map(|placement| self.constants.body_of(&placement));
            bodies.iter().for_each(|body| self.bodies.prefetch_line(body));
            for (placement, body) in tries.into_iter().zip(&bodies) {
                let Some(proxy_px) =
                    self.bodies.distance_to_line(body, best.0 + doubt_px, enough_px + doubt_px)
                else {
                    continue;
                };
                // Being in a lane counts as being nearer by half of what is enough.
                let gap_px =
                    proxy_px - doubt_px - if self.crosses_a_lane(body) { enough_px / 2 + 1 } else { 0 };
                if gap_px >= enough_px {
                    return placement;
                } else if gap_px > best.0 {
                    best = (gap_px, placement);
                }
            }
        }
        best.1
    }

    fn crosses_a_lane(&self, body: &Line) -> bool {
        let range_px = LANE_PX + self.bodies.cover_px();
        self.bodies.any_near_line(body, range_px, |slots| {
            let heads = || slots.iter().map(|&slot| self.snakes.head_of(slot));
            heads().for_each(preload);
            heads().any(|head| is_in_lane(body, head))
        })
    }

    /// Whether a snake at one place could change what a search makes of the other.
    pub(super) fn may_conflict(&self, one: &Placement, other: &Placement) -> bool {
        let [[a, b], [c, d]] = [one, other].map(|placement| self.constants.body_of(placement).ends);
        let apart_px = (a.min(b) - c.max(d)).max(c.min(d) - a.max(b)).max_element();
        apart_px < (LANE_PX + LANE_HALF_WIDTH_PX).max(self.constants.arena.spawn_clearance.into())
    }
}

impl Constants {
    /// A place whose whole body and run-up are inside the walls, and whose head and run-up are inside the boundary.
    fn random_placement(&self, score: u32, boundary: Option<Disc>, random: &mut Random) -> Placement {
        let rules = &self.rules;
        let heading = Heading(random.bits() as u16);
        let heading = if rules.steering == SteeringMode::Pivot { heading.squared_off() } else { heading };
        let (ahead, behind) = (heading.offset(RUN_UP_PX), -heading.offset(body_px(rules, score)));
        let (mut min, mut max) =
            (WALL_GAP_PX - ahead.min(behind), rules.world as i32 - WALL_GAP_PX - ahead.max(behind));
        if let Some(Disc { centre, radius }) = boundary {
            let square = Area::square(
                centre.as_ivec2(),
                ((radius - RUN_UP_PX as f32).max(0.0) * FRAC_1_SQRT_2) as i32,
            );
            (min, max) = (square.min.clamp(min, max), square.max.clamp(min, max));
        }
        let head = IVec2::new(random.between(min.x, max.x), random.between(min.y, max.y));
        Placement { head, heading, score, ghost: true }
    }

    fn body_of(&self, placement: &Placement) -> Line {
        Line::new(
            placement.head,
            placement.head - placement.heading.offset(body_px(&self.rules, placement.score)),
        )
    }
}

/// Whether any of a straight body lies in the lane ahead of a head.
fn is_in_lane(body: &Line, head: &Head) -> bool {
    const HALF_SIZE: Vec2 = Vec2::new(LANE_PX as f32 / 2.0, LANE_HALF_WIDTH_PX as f32);
    let way = head.motion.heading.offset(FINE).as_vec2() / FINE as f32;
    // Measured from the middle of the lane, along it and to the side.
    let [from, to] = body.ends.map(|end| {
        let offset = (end - head.pixel()).as_vec2();
        Vec2::new(way.dot(offset) - HALF_SIZE.x, way.perp_dot(offset))
    });
    // They meet unless a side of the lane, or the body's own line, has all of one on each side.
    let (middle, half) = ((from + to) / 2.0, (to - from) / 2.0);
    middle.abs().cmplt(HALF_SIZE + half.abs()).all()
        & (half.perp_dot(middle).abs() < half.perp().abs().dot(HALF_SIZE))
}
