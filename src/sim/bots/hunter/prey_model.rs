//! How a hunter expects its prey to act: as a careful player, who turns from the nearest threat.

use std::ops::Range;

use krait_proto::geometry::{FINE, HeadingExt, IVec2, to_pixel};
use krait_proto::motion::{Motion, Physics};
use krait_proto::{Heading, Steering};

use super::QUARTER_TURN;
use super::outline_distance::Lane;
use super::surroundings::{Rival, Surroundings};

/// How near a head, or a body in its lane, must be for it to turn away.
const THREAT_PX: i32 = 150;
/// Half the width of the lane that it watches, under free and under pivot steering.
const LANE_PX: [i32; 2] = [45, 27];
/// Few steer at the very limit, so it is taken to turn like a snake this much thicker.
const EXTRA_RADIUS_PX: u8 = 5;
/// Under pivot steering it goes straight on unless it wants to be 60° from that.
const STRAIGHT_BONUS: i32 = QUARTER_TURN / 3;

/// The prey in one rollout.
pub struct Prey<'a> {
    pub rival: &'a Rival,
    pub motion: Motion,
    /// It is taken to go straight on.
    pub is_careless: bool,
    /// The points of its own body, where that cannot kill it.
    harmless: Range<usize>,
    surroundings: &'a Surroundings,
}

impl<'a> Prey<'a> {
    pub fn of(surroundings: &'a Surroundings) -> Option<Self> {
        let rival = surroundings.prey()?;
        let harmless = if surroundings.pivots { 0..0 } else { rival.points.clone() };
        let mut prey = Self { rival, motion: rival.motion, is_careless: false, harmless, surroundings };
        // It has long gone straight on, and still does where a careful player would have turned.
        prey.is_careless = surroundings.pivots
            && rival.motion.since_pivot == u8::MAX
            && prey.choose_lane(IVec2::ZERO, &surroundings.body) != rival.motion.heading;
        Some(prey)
    }

    #[inline]
    pub fn head(&self) -> IVec2 {
        to_pixel(self.motion.position)
    }

    /// Moves it by a step. It reacts from the second step on, and does not yet see the newest part of the
    /// hunter's body.
    #[inline]
    pub fn advance(&mut self, physics: &Physics, step: usize, hunter: IVec2, body: &[IVec2]) {
        let (seen, radius) = (
            &body[..body.len().saturating_sub(1 + usize::from(self.surroundings.pivots))],
            self.rival.radius,
        );
        let (heading, radius) = match self.surroundings.pivots {
            _ if step == 0 || self.is_careless => (self.motion.heading, radius),
            true => (self.choose_lane(hunter, seen), radius),
            false => (self.flee(hunter, seen), radius + EXTRA_RADIUS_PX),
        };
        let steering = Steering::new(heading, self.motion.boosting);
        physics.step(&mut self.motion, steering, radius, true, |_| {});
    }

    /// Whether the hunter's body lies across all four of its ways.
    pub fn is_shut_in(&self, body: &[IVec2]) -> bool {
        let most = 2 * THREAT_PX * FINE;
        [Heading::RIGHT, Heading::DOWN, Heading::LEFT, Heading::UP].into_iter().all(|heading| {
            Lane { head: self.head(), heading, half_width_px: self.rival.contact_px }.free(body, most) < most
        })
    }

    /// Whether it would clearly lose if its head met the hunter's.
    #[inline]
    pub fn loses_head_on(&self, hunter: &Motion) -> bool {
        let bearing = Heading::along(self.motion.position - hunter.position);
        let askew = self.motion.heading.turn_to(bearing.turned(2 * QUARTER_TURN)).abs();
        hunter.heading.turn_to(bearing).abs() > askew + QUARTER_TURN / 2
    }

    /// Away from the hunter's head or the body in its lane, whichever is nearer.
    #[inline]
    fn flee(&self, hunter: IVec2, body: &[IVec2]) -> Heading {
        let (heading, away) = (self.motion.heading, self.head() - hunter);
        let (free_px, side) = self.lane(heading, body);
        if away.length_squared() < free_px * free_px {
            Heading::along(away)
        } else if free_px < THREAT_PX {
            heading.turned(-side * QUARTER_TURN)
        } else {
            heading
        }
    }

    /// The freest of its three ways, and of equals the one that leads from the hunter.
    #[inline]
    fn choose_lane(&self, hunter: IVec2, body: &[IVec2]) -> Heading {
        let (heading, away) = (self.motion.heading, self.head() - hunter);
        if self.motion.since_pivot < self.rival.radius.saturating_mul(2) {
            return heading;
        }
        let wanted = if away.length_squared() < THREAT_PX.pow(2) { Heading::along(away) } else { heading };
        let mut ways = [0, QUARTER_TURN, -QUARTER_TURN].map(|turn| heading.turned(turn));
        ways.sort_unstable_by_key(|&way| {
            (way.turn_to(wanted).abs() - i32::from(way == heading) * STRAIGHT_BONUS, way.0)
        });
        let mut best = (0, heading);
        for way in ways {
            if best.0 < THREAT_PX {
                best = std::cmp::max_by_key((self.lane(way, body).0, way), best, |lane| lane.0);
            }
        }
        best.1
    }

    /// How far a lane is free, up to [`THREAT_PX`], and the side of what ends it: 1 is clockwise.
    #[inline]
    fn lane(&self, heading: Heading, body: &[IVec2]) -> (i32, i32) {
        let (points, half_width_px) =
            (&self.surroundings.points, LANE_PX[usize::from(self.surroundings.pivots)]);
        let lane = Lane { head: self.head(), heading, half_width_px };
        let rivals = [&points[..self.harmless.start], &points[self.harmless.end..]];
        let past_rivals = || rivals.into_iter().fold(THREAT_PX * FINE, |most, part| lane.free(part, most));
        let nearest = lane.free(body, self.surroundings.lanes.get_or_measure(lane, past_rivals));
        (nearest / FINE, 2 * (nearest & 1) - 1)
    }
}
