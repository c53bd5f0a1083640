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
//! checksum   if the client asked for one                            view.rs
//! ```

mod decode;
mod encode;
mod header;
mod pellets;
mod priority_budget;
mod snake_source;
mod snakes;
#[cfg(test)]
mod tests;
mod view;

pub use decode::{baseline_age, decode};
pub use encode::{Baseline, Encoder, Request, Tally};
pub use header::{Header, OwnSnake};
pub use pellets::PELLET_CELL_BITS;
pub use snake_source::{SnakeRef, SnakeSource};
pub use view::{Pellet, SeenSnake, View};

use crate::Rules;
use crate::bits::Malformed;
use crate::geometry::IVec2;
use crate::motion::Physics;

/// A baseline is at most this many milliseconds older than a snapshot that builds on it.
pub const BASELINE_LIFE_MS: u32 = 3000;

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
            min_radius: rules.min_radius,
            limits,
        }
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
