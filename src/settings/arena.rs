//! The rules that only the server needs: food, drops and spawns.

use krait_proto::rules::RuleErrorExt;
use krait_proto::{RuleError, Rules};
use serde::{Deserialize, Serialize};

/// The least distance between a new snake's body and the walls.
pub(crate) const WALL_GAP_PX: i32 = 100;
/// Open ground between a new head and the wall that it faces.
pub(crate) const RUN_UP_PX: i32 = 400;

/// The length of a new snake, which lies straight.
pub(crate) fn body_px(rules: &Rules, score: u32) -> i32 {
    i32::from(rules.segments(score) - 1) * i32::from(rules.segment_spacing)
}

/// The smallest that a new snake with that score fits.
pub(crate) fn smallest_world_px(rules: &Rules, score: u32) -> u32 {
    (body_px(rules, score) + RUN_UP_PX + 2 * WALL_GAP_PX) as u32
}

/// The `[arena]` settings. Distances are in pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ArenaRules {
    /// Natural pellets in the whole world. Without it, they follow the world's area.
    pub food: Option<u32>,
    /// The least that a natural pellet is worth.
    pub food_min_worth: u16,
    /// The most that a natural pellet is worth.
    pub food_max_worth: u16,
    /// Points that every dead snake leaves.
    pub death_drop_points: u16,
    /// The share of its score that a dead snake leaves besides.
    pub death_drop_percent: u8,
    /// The share of its spending that a boosting snake leaves.
    pub boost_drop_percent: u8,
    /// How long a dropped pellet lasts.
    pub drop_life_ms: u32,
    /// Dropped pellets in a 256 px square, beyond which they merge.
    pub drops_per_square: u16,
    /// Heads that point at each other within this many degrees of equally both die.
    pub head_on_degrees: u8,
    /// The score of a new snake.
    pub spawn_score: u32,
    /// How far a spawn is from every snake, where there is room.
    pub spawn_clearance: u16,
    /// How long a new snake is a ghost, at least.
    pub ghost_ms: u32,
    /// When a ghost that still touches someone is placed afresh.
    pub ghost_limit_ms: u32,
    /// How often dead bots are replaced.
    pub bot_top_up_ms: u32,
    /// The square pixels to each natural pellet, where `food` is not set.
    pub area_per_pellet: u32,
}

impl Default for ArenaRules {
    fn default() -> Self {
        Self {
            food: None,
            food_min_worth: 1,
            food_max_worth: 5,
            death_drop_points: 20,
            death_drop_percent: 70,
            boost_drop_percent: 50,
            drop_life_ms: 60_000,
            drops_per_square: 32,
            head_on_degrees: 15,
            spawn_score: 0,
            spawn_clearance: 300,
            ghost_ms: 1000,
            ghost_limit_ms: 3000,
            bot_top_up_ms: 5000,
            area_per_pellet: 160_000,
        }
    }
}

impl ArenaRules {
    pub(crate) fn natural_pellets(&self, world_px: u32) -> u32 {
        self.food.unwrap_or((u64::from(world_px).pow(2) / u64::from(self.area_per_pellet)) as u32)
    }

    pub(crate) fn check(&self, rules: &Rules) -> Result<(), RuleError> {
        let densest = (u64::from(rules.world).pow(2) / 2000).min(20_000_000) as u32;
        RuleError::within("food", self.food.unwrap_or(0), 0..=densest)
            .map_err(|error| error.because("no view could hold denser food"))?;
        let least_area =
            self.food.map_or(u64::from(rules.world).pow(2).div_ceil(densest.into()) as u32, |_| 1);
        RuleError::within("area_per_pellet", self.area_per_pellet, least_area..=u32::MAX)
            .map_err(|error| error.because("no room could hold more food"))?;
        RuleError::within("food_min_worth", self.food_min_worth, 1..=10_000)?;
        RuleError::within("food_max_worth", self.food_max_worth, self.food_min_worth..=10_000)?;
        RuleError::within("death_drop_percent", self.death_drop_percent, 0..=100)?;
        RuleError::within("boost_drop_percent", self.boost_drop_percent, 0..=100)?;
        RuleError::within("drop_life_ms", self.drop_life_ms, 1..=3_600_000)?;
        RuleError::within("drops_per_square", self.drops_per_square, 1..=256)?;
        RuleError::within("head_on_degrees", self.head_on_degrees, 0..=180)?;
        RuleError::within("spawn_score", self.spawn_score, 0..=1_000_000)?;
        RuleError::within("spawn_clearance", self.spawn_clearance, 0..=2000)?;
        RuleError::within("ghost_ms", self.ghost_ms, 0..=60_000)?;
        RuleError::within("ghost_limit_ms", self.ghost_limit_ms, self.ghost_ms..=600_000)?;
        RuleError::within("bot_top_up_ms", self.bot_top_up_ms, 0..=3_600_000)?;
        RuleError::within("world", rules.world, smallest_world_px(rules, self.spawn_score)..=1_000_000)
            .map_err(|error| error.because("a new snake must fit between the walls"))
    }
}
