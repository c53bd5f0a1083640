//! What a room's game adds to a scene. In a room without one, all of it is the default.

use std::time::Duration;

use super::Point;
use crate::attributes::{Attributes, EffectKind};
use crate::boundary::Disc;
use crate::text::{MAX_BANNER_CHARS, MAX_PHASE_CHARS, make_plain};
use crate::{Rules, Team, message};

/// What a game has published for the whole room. Its text has no control characters, but may look like markup.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GameState {
    /// What is going on, such as "Round 2". It may be empty.
    pub phase: String,
    /// News to show large, such as "Red wins". It is usually empty.
    pub banner: String,
    /// What the game's timer has left, if it runs one.
    pub time_left: Option<Duration>,
    /// One for each team, by number, as of the last second.
    pub team_scores: Vec<u32>,
    /// Whether snakes of one team can kill each other.
    pub friendly_collisions: bool,
    /// A head that leaves this circle dies.
    pub boundary: Option<Circle>,
    /// Where the boundary is going, or is once it has stopped.
    pub boundary_goal: Option<Circle>,
    /// A place that the game points out, such as a hill to hold. It harms nobody.
    pub zone: Option<Circle>,
    /// Up to 64 bytes of the game's own.
    pub data: Vec<u8>,
}

/// A circle in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Circle {
    /// Its middle.
    pub centre: Point,
    /// Half its width.
    pub radius: f32,
}

impl Circle {
    /// Whether `point` is inside or on it.
    pub fn contains(&self, point: Point) -> bool {
        self.centre.distance(point) <= self.radius
    }
}

/// The effects that a game has put on a snake.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// Its amount is the snake's speed, as a percentage of the rules'.
    pub speed: Option<ActiveEffect>,
    /// No snake can kill it. Walls and the boundary still do.
    pub shield: Option<ActiveEffect>,
    /// Its amount is how far the head pulls pellets, in its own radii.
    pub magnet: Option<ActiveEffect>,
}

/// One effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActiveEffect {
    /// What this means depends on the effect.
    pub amount: u8,
    /// How much longer it lasts.
    pub left: Duration,
}

/// Those of `attributes` that hold in `tick`.
pub fn effects_at(attributes: &Attributes, tick: u64, rules: &Rules) -> Effects {
    let [speed, shield, magnet] = EffectKind::ALL.map(|kind| {
        let (amount, ticks) = attributes.effect(kind, tick)?;
        Some(ActiveEffect { amount, left: Duration::from_secs(ticks.into()) / rules.tick_rate.into() })
    });
    Effects { speed, shield, magnet }
}

/// Holds a state that has come from elsewhere to the limits that a scene promises.
pub fn make_state_safe(state: &mut message::GameState) {
    state.phase = make_plain(&state.phase, MAX_PHASE_CHARS);
    state.banner = make_plain(&state.banner, MAX_BANNER_CHARS);
    state.teams = state.teams.min(Team::COUNT);
    state.data.truncate(message::MAX_STATE_BYTES);
}

/// Makes `shown` the `published` state as of `tick`.
pub fn fill_game_state(published: &message::GameState, tick: f64, rules: &Rules, shown: &mut GameState) {
    shown.phase.clone_from(&published.phase);
    shown.banner.clone_from(&published.banner);
    shown.data.clone_from(&published.data);
    published.team_scores[..published.teams.into()].clone_into(&mut shown.team_scores);
    shown.friendly_collisions = published.friendly_collisions;
    let left_s = |end: u64| ((end as f64 - tick) / f64::from(rules.tick_rate)).clamp(0.0, 1e9);
    shown.time_left = published.end_tick.map(|end| Duration::from_secs_f64(left_s(end)));
    let circle = |Disc { centre, radius }| Circle { centre: Point::at(centre), radius };
    shown.zone = published.zone.map(|zone| Circle {
        centre: Point { x: zone.x as f32, y: zone.y as f32 },
        radius: zone.radius as f32,
    });
    [shown.boundary, shown.boundary_goal] =
        [tick, f64::INFINITY].map(|tick| published.boundary.map(|boundary| circle(boundary.at(tick))));
}
