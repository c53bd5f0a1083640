//! One tick of steering and movement. The server and a predicting client run this same code, in integers,
//! so the same inputs give both the same snake.

mod pivot;
#[cfg(test)]
mod tests;
mod trail;

pub use trail::Trail;

use crate::attributes::NORMAL_SPEED;
use crate::geometry::{FINE, HeadingExt, IVec2, to_pixel};
use crate::{Heading, Rules, Steering, SteeringMode};

/// All that decides where a head goes next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Motion {
    /// In fine units.
    pub position: IVec2,
    pub heading: Heading,
    /// Fine units travelled since the last evenly spaced node.
    pub since_node: u16,
    /// Distance owed, in 1/`tick_rate` of the smallest move.
    pub carry: u8,
    /// Boost cost owed, in 1/`tick_rate` of a point.
    pub boost_debt: u8,
    /// Pixels travelled since the last pivot, up to 255.
    pub since_pivot: u8,
    /// Pivots asked for too soon, two bits each, the next lowest: 1 is clockwise and 3 anticlockwise.
    pub waiting_turns: u8,
    pub boosting: bool,
}

impl Motion {
    /// A head at rest on a node, free to turn.
    pub fn new(position: IVec2, heading: Heading) -> Self {
        Self { position, heading, since_pivot: u8::MAX, ..Self::default() }
    }
}

/// A speed as one tick's whole moves and a remainder, so that no distance is lost to rounding.
#[derive(Clone, Copy, Debug)]
struct Pace {
    whole: i32,
    remainder: u32,
}

impl Pace {
    fn new(moves_per_s: u32, tick_rate: u32) -> Self {
        Self { whole: (moves_per_s / tick_rate) as i32, remainder: moves_per_s % tick_rate }
    }
}

/// The rules of movement, worked out for one tick.
#[derive(Clone, Debug)]
pub struct Physics {
    pivots: bool,
    tick_rate: u32,
    /// Ordinary, then boosting.
    paces: [Pace; 2],
    /// The smallest move in fine units: a whole pixel under pivot steering.
    smallest_move: i32,
    spacing: i32,
    boost_min_score: u32,
    boost_cost: u32,
    /// The most that a snake of each radius turns in a tick.
    max_turn: [u16; 256],
}

impl Physics {
    /// `rules` must have passed [`Rules::check`].
    pub fn new(rules: &Rules) -> Self {
        let pivots = rules.steering == SteeringMode::Pivot;
        let smallest_move = if pivots { FINE } else { 1 };
        let tick_rate = u32::from(rules.tick_rate);
        let pace = |speed: u16| Pace::new(u32::from(speed) * (FINE / smallest_move) as u32, tick_rate);
        let thinnest_turn = rules.turn_rate * f64::from(Heading::PER_RADIAN) / f64::from(tick_rate);
        let max_turn = |radius: usize| (thinnest_turn * f64::from(rules.min_radius) / radius as f64) as u16;
        Self {
            pivots,
            tick_rate,
            paces: [pace(rules.speed), pace(rules.boost_speed)],
            smallest_move,
            spacing: i32::from(rules.segment_spacing) * FINE,
            boost_min_score: rules.boost_min_score.max(1).into(),
            boost_cost: rules.boost_cost.into(),
            max_turn: std::array::from_fn(max_turn),
        }
    }

    /// Whether a snake may boost in its next tick.
    #[inline]
    pub fn may_boost(&self, score: u32, ghost: bool) -> bool {
        (score >= self.boost_min_score) & !ghost
    }

    /// Turns and moves a head by one tick, handing each node that it leaves to `lay`, in pixels.
    /// Gives the points that its boost cost, which the caller takes from the score, down to 0.
    #[inline]
    pub fn step(
        &self,
        motion: &mut Motion,
        steering: Steering,
        radius: u8,
        may_boost: bool,
        lay: impl FnMut(IVec2),
    ) -> u32 {
        self.step_at(NORMAL_SPEED, motion, steering, radius, may_boost, lay)
    }

    /// The same for a snake whose speeds a game has set to `percent` of the rules'.
    #[inline]
    pub fn step_at(
        &self,
        percent: u8,
        motion: &mut Motion,
        steering: Steering,
        radius: u8,
        may_boost: bool,
        mut lay: impl FnMut(IVec2),
    ) -> u32 {
        self.advance(percent, motion, steering, radius, may_boost, &mut lay);
        self.lay_nodes(motion, lay);
        if motion.boosting { self.charge(motion) } else { 0 }
    }

    /// The first part of a [`step`](Self::step), which lays only a pivot. Tells whether other nodes are due.
    #[inline]
    pub fn advance(
        &self,
        percent: u8,
        motion: &mut Motion,
        steering: Steering,
        radius: u8,
        may_boost: bool,
        mut lay: impl FnMut(IVec2),
    ) -> bool {
        if !self.pivots {
            let limit = i32::from(self.max_turn[usize::from(radius)]);
            let turn = motion.heading.turn_to(steering.heading);
            motion.heading = motion.heading.turned(turn.max(-limit).min(limit));
        } else if pivot::turn(motion, steering.heading, radius) && motion.since_node != 0 {
            lay(to_pixel(motion.position));
        }

        motion.boosting = steering.boost & may_boost;
        let distance = self.distance(motion, percent);
        motion.position += motion.heading.offset(distance);
        if self.pivots {
            motion.since_pivot = motion.since_pivot.saturating_add((distance / FINE) as u8);
        }
        // The rules keep a step under 200 px and a spacing within 20, so this fits.
        motion.since_node = motion.since_node.wrapping_add(distance as u16);
        i32::from(motion.since_node) >= self.spacing
    }

    /// The second part: the evenly spaced nodes.
    #[inline]
    pub fn lay_nodes(&self, motion: &mut Motion, mut lay: impl FnMut(IVec2)) {
        while i32::from(motion.since_node) >= self.spacing {
            motion.since_node -= self.spacing as u16;
            lay(to_pixel(motion.position - motion.heading.offset(motion.since_node.into())));
        }
    }

    /// This tick's distance in fine units.
    #[inline]
    fn distance(&self, motion: &mut Motion, percent: u8) -> i32 {
        let mut pace = self.paces[usize::from(motion.boosting)];
        if percent != NORMAL_SPEED {
            let moves_per_s = pace.whole as u64 * u64::from(self.tick_rate) + u64::from(pace.remainder);
            pace = Pace::new((moves_per_s * u64::from(percent) / 100) as u32, self.tick_rate);
        }
        let carry = u32::from(motion.carry) + pace.remainder;
        let carried = carry >= self.tick_rate;
        motion.carry = (carry - u32::from(carried) * self.tick_rate) as u8;
        (pace.whole + i32::from(carried)) * self.smallest_move
    }

    /// The last part, for a head that boosted.
    #[inline]
    pub fn charge(&self, motion: &mut Motion) -> u32 {
        let debt = u32::from(motion.boost_debt) + self.boost_cost;
        motion.boost_debt = (debt % self.tick_rate) as u8;
        debt / self.tick_rate
    }

    /// A head moves less than this many pixels in a tick.
    pub fn step_px(&self, boosting: bool) -> i32 {
        ((self.paces[usize::from(boosting)].whole + 1) * self.smallest_move) / FINE + 1
    }

    /// What `since_node` becomes after `ticks` without boosting.
    pub(crate) fn since_node_after(&self, since_node: u16, ticks: u64) -> u16 {
        let distance = self.paces[0].whole * self.smallest_move * ticks.min(255) as i32;
        ((i32::from(since_node) + distance) % self.spacing) as u16
    }
}
