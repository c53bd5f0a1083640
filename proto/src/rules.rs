//! The rules that a client needs in order to predict and draw. The server sends them on joining.

use std::ops::RangeInclusive;

use bitcode::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::geometry::IVec2;

/// How snakes turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SteeringMode {
    /// Toward any heading, at a limited rate.
    #[default]
    Free,
    /// At once, in four directions, on whole pixels.
    Pivot,
}

/// A room's rules. Distances are in pixels and speeds in pixels a second.
#[derive(Clone, Debug, PartialEq, Encode, Decode, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rules {
    /// The side of the square world.
    #[serde(skip)]
    pub world: u32,
    /// How snakes turn.
    #[serde(skip)]
    pub steering: SteeringMode,
    /// Ticks a second.
    pub tick_rate: u16,
    /// Ticks from one snapshot to the next.
    pub ticks_per_snapshot: u8,
    /// A snake's speed.
    pub speed: u16,
    /// A boosting snake's speed.
    pub boost_speed: u16,
    /// The least score that allows boosting.
    pub boost_min_score: u16,
    /// Points that a second of boosting costs.
    pub boost_cost: u16,
    /// Radians a second that the thinnest snake can turn.
    pub turn_rate: f64,
    /// The distance between segments, along the body.
    pub segment_spacing: u8,
    /// Segments at a score of 0.
    pub min_segments: u16,
    /// Segments at which growth stops.
    pub max_segments: u16,
    /// Points that add one segment.
    pub points_per_segment: u16,
    /// The radius before any growth.
    pub min_radius: u8,
    /// The radius at which thickening stops.
    pub max_radius: u8,
    /// Segments that add a pixel of radius.
    pub segments_per_radius: u16,
    /// How far two snakes may overlap unharmed.
    pub contact_slack: u8,
    /// A pellet's radius is this plus its worth.
    pub pellet_base_radius: u8,
    /// The largest radius of a pellet.
    pub pellet_max_radius: u8,
    /// How far a head pulls pellets, in its own radii.
    pub magnet_radii: u8,
    /// The speed of a pulled pellet at the head's centre.
    pub magnet_speed: u16,
    /// How far beyond touching a claim on a pellet still holds.
    pub claim_slack: u16,
    /// Claims that a player may make in a second.
    pub claims_per_second: u16,
    /// Milliseconds from a death to the earliest respawn.
    pub respawn_delay_ms: u32,
    /// The width of a new snake's view.
    pub view_width: u16,
    /// The height of a new snake's view.
    pub view_height: u16,
    /// How many times wider the longest snake's view is.
    pub view_growth: f64,
    /// How far outside the view things are already sent.
    pub view_margin: u16,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            world: 16_000,
            steering: SteeringMode::Free,
            tick_rate: 60,
            ticks_per_snapshot: 3,
            speed: 180,
            boost_speed: 380,
            boost_min_score: 20,
            boost_cost: 15,
            turn_rate: 4.2,
            segment_spacing: 10,
            min_segments: 20,
            max_segments: 400,
            points_per_segment: 10,
            min_radius: 14,
            max_radius: 30,
            segments_per_radius: 30,
            contact_slack: 5,
            pellet_base_radius: 3,
            pellet_max_radius: 16,
            magnet_radii: 6,
            magnet_speed: 150,
            claim_slack: 60,
            claims_per_second: 30,
            respawn_delay_ms: 2000,
            view_width: 1920,
            view_height: 1080,
            view_growth: 1.7,
            view_margin: 200,
        }
    }
}

impl Rules {
    /// The segments that a score earns.
    #[inline]
    pub fn segments(&self, score: u32) -> u16 {
        let earned = u32::from(self.min_segments).saturating_add(score / u32::from(self.points_per_segment));
        earned.min(self.max_segments.into()) as u16
    }

    /// The radius of a snake with that many segments.
    #[inline]
    pub fn radius(&self, segments: u16) -> u8 {
        let grown = u16::from(self.min_radius).saturating_add(segments / self.segments_per_radius);
        grown.min(self.max_radius.into()) as u8
    }

    /// The radius of a pellet worth that many points.
    #[inline]
    pub fn pellet_radius(&self, worth: u16) -> u8 {
        worth.saturating_add(self.pellet_base_radius.into()).min(self.pellet_max_radius.into()) as u8
    }

    /// The width and height of the view of a snake with that many segments.
    pub fn view_size(&self, segments: u16) -> [f32; 2] {
        let range = f32::from(self.max_segments - self.min_segments).max(1.0);
        let grown = (f32::from(segments.saturating_sub(self.min_segments)) / range).min(1.0);
        let scale = 1.0 + (self.view_growth as f32 - 1.0) * grown;
        [f32::from(self.view_width) * scale, f32::from(self.view_height) * scale]
    }

    /// Refuses numbers that would break a rule, or the arithmetic behind one.
    pub fn check(&self) -> Result<(), RuleError> {
        RuleError::within("world", self.world, 1000..=1_000_000)?;
        RuleError::within("tick_rate", self.tick_rate, 1..=240)?;
        RuleError::within("ticks_per_snapshot", self.ticks_per_snapshot, 1..=30)?;
        RuleError::within("min_radius", self.min_radius, 4..=100)?;
        RuleError::within("max_radius", self.max_radius, self.min_radius..=100)?;
        RuleError::within("contact_slack", self.contact_slack, 0..=self.min_radius)?;
        let contact_px = self.contact_px(self.min_radius, self.min_radius) as u16;
        RuleError::within("segment_spacing", self.segment_spacing.into(), 2..=contact_px.min(20))
            .map_err(|error| error.because("a wider gap would let a head slip between segments"))?;
        let fastest = contact_px * self.tick_rate - 1;
        RuleError::within("speed", self.speed, 1..=fastest)
            .and(RuleError::within("boost_speed", self.boost_speed, self.speed..=fastest))
            .map_err(|error| {
                error.because("a boost is no slower, and no head may jump a body in one tick")
            })?;
        RuleError::within("boost_cost", self.boost_cost, 0..=10_000)?;
        RuleError::within("turn_rate", self.turn_rate, 0.1..=20.0)?;
        RuleError::within("min_segments", self.min_segments, 5..=600)?;
        RuleError::within("max_segments", self.max_segments, self.min_segments..=5000)?;
        RuleError::within("points_per_segment", self.points_per_segment, 1..=10_000)?;
        RuleError::within("segments_per_radius", self.segments_per_radius, 1..=10_000)?;
        RuleError::within("pellet_max_radius", self.pellet_max_radius, 1..=100)?;
        RuleError::within("magnet_radii", self.magnet_radii, 0..=20)?;
        RuleError::within("magnet_speed", self.magnet_speed, 0..=fastest)?;
        RuleError::within("claim_slack", self.claim_slack, 0..=500)?;
        RuleError::within("claims_per_second", self.claims_per_second, 0..=240)?;
        RuleError::within("respawn_delay_ms", self.respawn_delay_ms, 0..=3_600_000)?;
        RuleError::within("view_width", self.view_width, 200..=8000)?;
        RuleError::within("view_height", self.view_height, 200..=8000)?;
        RuleError::within("view_growth", self.view_growth, 1.0..=4.0)?;
        RuleError::within("view_margin", self.view_margin, 0..=1000)
    }
}

/// What krait's own crates work out from the [`Rules`], kept apart from their public interface.
pub trait RulesExt {
    /// From the middle of that view to the outer edge of its margin.
    fn view_reach(&self, segments: u16) -> IVec2;

    /// Snakes of these radii touch when they come closer than this.
    fn contact_px(&self, radius: u8, other_radius: u8) -> i32;

    /// The whole ticks that last at least `ms`.
    fn ticks(&self, ms: u32) -> u32;
}

impl RulesExt for Rules {
    fn view_reach(&self, segments: u16) -> IVec2 {
        let [width, height] = self.view_size(segments);
        IVec2::new((width * 0.5) as i32, (height * 0.5) as i32) + 1 + i32::from(self.view_margin)
    }

    #[inline]
    fn contact_px(&self, radius: u8, other_radius: u8) -> i32 {
        i32::from(radius) + i32::from(other_radius) - i32::from(self.contact_slack)
    }

    fn ticks(&self, ms: u32) -> u32 {
        (u64::from(ms) * u64::from(self.tick_rate)).div_ceil(1000) as u32
    }
}

/// A setting with an impossible value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {problem}")]
#[non_exhaustive]
pub struct RuleError {
    /// The setting's name.
    pub key: &'static str,
    /// What is wrong with its value.
    pub problem: String,
}

/// How krait's own crates make a [`RuleError`], kept apart from its public interface.
pub trait RuleErrorExt: Sized {
    /// Refuses a `value` of the setting `key` that is outside `range`.
    fn within<T>(key: &'static str, value: T, range: RangeInclusive<T>) -> Result<(), Self>
    where
        T: PartialOrd + std::fmt::Display;

    /// Adds the reason for the limit to the message.
    fn because(self, reason: &str) -> Self;
}

impl RuleErrorExt for RuleError {
    fn within<T>(key: &'static str, value: T, range: RangeInclusive<T>) -> Result<(), Self>
    where
        T: PartialOrd + std::fmt::Display,
    {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self {
            key,
            problem: format!("is {value}, but must be from {} to {}", range.start(), range.end()),
        })
    }

    fn because(self, reason: &str) -> Self {
        Self { problem: format!("{}: {reason}", self.problem), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn size_follows_score() {
        let rules = Rules::default();
        let scores = [0, 9, 10, 99, 100, 3799, 3800, u32::MAX];
        assert_eq!(scores.map(|score| rules.segments(score)), [20, 20, 21, 29, 30, 399, 400, 400]);
        assert_eq!([20, 29, 30, 400, 480, 600].map(|count| rules.radius(count)), [14, 14, 15, 27, 30, 30]);
        assert_eq!([1, 5, 13, 14, u16::MAX].map(|worth| rules.pellet_radius(worth)), [4, 8, 16, 16, 16]);
    }

    #[test]
    fn the_view_grows_smoothly_to_1_7_times() {
        let size = |segments| Rules::default().view_size(segments).map(f32::round);
        assert_eq!([size(20), size(210), size(400)], [[1920., 1080.], [2592., 1458.], [3264., 1836.]]);
    }

    #[test]
    fn a_speed_that_jumps_a_body_is_refused_by_name() {
        assert_eq!(Rules::default().check(), Ok(()));
        let error = Rules { boost_speed: 1380, ..Rules::default() }.check().unwrap_err();
        assert_eq!(error.key, "boost_speed");
        assert!(error.to_string().contains("jump a body"), "{error}");
        assert_eq!(Rules { turn_rate: f64::NAN, ..Rules::default() }.check().unwrap_err().key, "turn_rate");
    }
}
