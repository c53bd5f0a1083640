//! The numbers behind wanderer bots' behaviour.

use krait_proto::RuleError;
use krait_proto::rules::RuleErrorExt;
use serde::{Deserialize, Serialize};

/// The `[wanderers]` settings. Distances are in pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BotRules {
    /// Ticks from one of a bot's decisions to the next.
    pub ticks_per_decision: u8,
    /// Radians a second that a bot turns, at most.
    pub turn_rate: f64,
    /// How far from the walls its goals are.
    pub wall_gap: u16,
    /// The shortest time that it keeps a goal.
    pub goal_min_ms: u32,
    /// The longest time that it keeps a goal.
    pub goal_max_ms: u32,
    /// How near food must be for a detour.
    pub food_range: u16,
    /// How near another head, or a body or wall ahead, must be for it to steer clear.
    pub threat_range: u16,
    /// How long it steers clear.
    pub avoid_ms: u32,
    /// The chance that it boosts, at each decision.
    pub boost_chance: f64,
    /// How far from its head a goal may be, along each axis. With 0 it may be anywhere.
    pub goal_range: u32,
}

impl Default for BotRules {
    fn default() -> Self {
        Self {
            ticks_per_decision: 3,
            turn_rate: 3.0,
            wall_gap: 200,
            goal_min_ms: 3000,
            goal_max_ms: 7000,
            food_range: 200,
            threat_range: 150,
            avoid_ms: 1000,
            boost_chance: 0.05,
            goal_range: 0,
        }
    }
}

impl BotRules {
    pub(crate) fn check(&self, world_px: u32) -> Result<(), RuleError> {
        RuleError::within("ticks_per_decision", self.ticks_per_decision, 1..=60)?;
        RuleError::within("turn_rate", self.turn_rate, 0.1..=20.0)?;
        RuleError::within("wall_gap", self.wall_gap.into(), 0..=world_px / 2)?;
        RuleError::within("goal_min_ms", self.goal_min_ms, 0..=120_000)?;
        RuleError::within("goal_max_ms", self.goal_max_ms, self.goal_min_ms..=120_000)?;
        RuleError::within("goal_range", self.goal_range, 0..=1_000_000)?;
        RuleError::within("food_range", self.food_range, 0..=2000)?;
        RuleError::within("threat_range", self.threat_range, 0..=2000)?;
        RuleError::within("avoid_ms", self.avoid_ms, 0..=120_000)?;
        RuleError::within("boost_chance", self.boost_chance, 0.0..=1.0)
    }
}
