//! What one client sees of the world, sent as a delta against a snapshot that it acknowledged.
//!
//! Nodes and pellets lie on whole pixels and are sent exactly, so no error can build up. A known snake
//! costs its new nodes and its head; a pellet at rest costs nothing.
//!
//! ```text
//! header     baseline, tick, camera, the viewer's exact motion      header.rs
//! snakes     for each snake in the baseline: update, gone or waits  snakes.rs
//! arrivals   whole bodies of the snakes that the baseline lacks     snakes.rs
//! pellets    edits to the baseline's list                           pellets.rs
//! checksum   if the client asked for one                            decoded.rs
//! ```

mod decode;
mod decoded;
mod encode;
mod header;
mod pellets;
mod priority_budget;
mod snake_source;
mod snakes;
#[cfg(test)]
mod tests;
pub mod v2;

pub use decode::{decode, read_baseline_age};
pub use decoded::{Pellet, Piece, SeenSnake, View};
pub use encode::{Baseline, Encoder, Request, Tally};
pub use header::{Header, OwnSnake};
pub use pellets::{PELLET_CELL_BITS, pellet_order};
pub use snake_source::{SnakeRef, SnakeSource};

use crate::Rules;
use crate::bits::{Malformed, signed_cost};
use crate::geometry::IVec2;
use crate::motion::Physics;

/// A baseline is at most this many milliseconds older than a snapshot that builds on it.
pub const BASELINE_LIFE_MS: u32 = 3000;

/// A version of the payloads. This module is version 1, and has what [`v2`] shares with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    #[default]
    One = 1,
    Two = 2,
}

impl Version {
    pub const NEWEST: Self = Self::Two;

    /// The best for a client that reads every version up to `number`.
    pub fn newest_up_to(number: u8) -> Self {
        if number < 2 { Self::One } else { Self::Two }
    }

    /// The oldest that can express a room with these rules.
    pub fn oldest_for(rules: &Rules) -> Self {
        // Version 1 sends a body whole, so it must fit 1,000 B when every node bends as far as the rules allow.
        let spacing = f64::from(rules.segment_spacing);
        let bend_px = (spacing * spacing * rules.turn_rate / f64::from(rules.speed)).min(2.0 * spacing);
        let longest = (8000 / (2 * signed_cost(bend_px as i32 + 2, 0))).min(600);
        if u32::from(rules.max_segments) <= longest { Self::One } else { Self::Two }
    }
}

/// The most that one view holds.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub snakes: usize,
    pub nodes: usize,
    pub pellets: usize,
}

impl Limits {
    /// For a client: several times the thickest crowd that fits on a screen, and under 1 MB a view.
    pub const CLIENT: Self = Self { snakes: 2048, nodes: 65_536, pellets: 8192 };
}

/// What both ends work out from the rules in order to pack snapshots.
#[derive(Clone, Debug)]
pub struct Format {
    physics: Physics,
    /// Nodes that a snake lays in a tick, in 256ths.
    nodes_per_tick: u64,
    /// A head is at most this far from its newest node, along each axis.
    neck_px: i32,
    neck_bits: u32,
    spacing_px: i32,
    /// 1 / `spacing_px`, and a tick's travel in pixels, ordinary and boosting. All are in 65,536ths.
    per_spacing: i32,
    px_per_tick: [u64; 2],
    min_radius: u8,
    limits: Limits,
}

impl Format {
    /// `rules` must have passed [`Rules::check`].
    pub fn new(rules: &Rules, limits: Limits) -> Self {
        let neck_px = i32::from(rules.segment_spacing) + 2;
        Self {
            physics: Physics::new(rules),
            nodes_per_tick: u64::from(rules.speed) * 256
                / (u64::from(rules.tick_rate) * u64::from(rules.segment_spacing)),
            neck_px,
            neck_bits: (2 * neck_px).ilog2() + 1,
            spacing_px: rules.segment_spacing.into(),
            per_spacing: (1 << 16) / i32::from(rules.segment_spacing),
            px_per_tick: [rules.speed, rules.boost_speed]
                .map(|speed| (u64::from(speed) << 16) / u64::from(rules.tick_rate)),
            min_radius: rules.min_radius,
            limits,
        }
    }

    /// The pixels that a snake most likely went in `ticks`, ordinary and boosting.
    fn likely_travel_px(&self, ticks: u64) -> [i32; 2] {
        self.px_per_tick.map(|px| ((ticks.min(1000) * px + (1 << 15)) >> 16) as i32)
    }

    /// Where a head is that has gone straight on for `neck_px` from its two newest nodes.
    #[inline]
    fn likely_head(&self, [older, newest]: [IVec2; 2], neck_px: u8) -> IVec2 {
        let step = (newest - older).clamp(IVec2::splat(-64), IVec2::splat(64));
        newest + ((step * (i32::from(neck_px) * self.per_spacing) + (1 << 15)) >> 16)
    }

    /// The nodes that a snake most likely laid in `ticks`.
    fn likely_nodes(&self, ticks: u64) -> i32 {
        ((ticks.min(1000) * self.nodes_per_tick + 128) >> 8) as i32
    }
}

/// Refuses a point far outside any world, so that no arithmetic on a decoded view can overflow.
#[inline]
fn plausible(point: IVec2) -> Result<IVec2, Malformed> {
    if point.abs().max_element() < 1 << 21 {
        Ok(point)
    } else {
        Err(Malformed("a point is outside the world"))
    }
}
