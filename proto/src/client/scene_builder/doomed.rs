//! Snakes near the player that seem to have just died.
//!
//! The news of a death is as late as any other, and meanwhile the player may pass into a body that is no longer there.
//! It is shown as harmless from then on. Until then it stays solid, since the guess may be wrong.

use crate::client::{Point, Scene, Snake};
use crate::geometry::HeadingExt;
use crate::{Rules, SnakeId};

/// Only a snake with a part this near the player's head could be met before the news comes.
const NEAR_PX: f32 = 150.0;
const MAX_NEAR: usize = 16;
/// The default of the server's `head_on_degrees`, which clients are not told.
const HEAD_ON_TOLERANCE: i32 = 15 * 0x1_0000 / 360;
/// A wrong guess hides the player's killer, so a hit must be this much deeper than the rules ask, and the player must
/// win a meeting of heads by this much more.
const DOUBT_PX: f32 = 2.0;
const DOUBT_TURN: i32 = 12 * 0x1_0000 / 360;
/// A head that is this much deeper in a body than the rules allow has passed into it.
const PASSED_PX: f32 = 4.0;

#[derive(Clone, Copy, Debug)]
struct Guess {
    id: SnakeId,
    /// The tick in which it seemed to hit something.
    hit_at: f64,
    is_shown: bool,
}

#[derive(Debug, Default)]
pub(super) struct Doomed(Vec<Guess>);

impl Doomed {
    /// Makes ghosts among a scene's snakes, which are drawn at `tick` from the snapshot of `known_tick`.
    pub fn mark(&mut self, scene: &mut Scene, tick: f64, known_tick: u64, rules: &Rules) {
        let Scene { snakes, game, .. } = scene;
        let Some((own, others)) = snakes.split_last_mut().filter(|(last, _)| last.own) else {
            return self.0.clear();
        };
        // One that a snapshot shows alive after its hit has got away. It would flicker if it turned solid again while
        // the player is still passing through.
        self.0.retain(|guess| {
            let is_touched = |snake: &Snake| {
                snake.who.id == guess.id && is_within(passed_px(own, snake, rules), own.head, snake, rules)
            };
            guess.hit_at.ceil() > known_tick as f64 || (guess.is_shown && others.iter().any(is_touched))
        });
        let known = self.0.len();
        let is_living = |snake: &Snake, guesses: &[Guess]| {
            !snake.ghost && guesses[..known].iter().all(|guess| guess.id != snake.who.id)
        };
        let near = others.iter().filter(|snake| !snake.piece && is_within(NEAR_PX, own.head, snake, rules));
        for snake in near.take(MAX_NEAR) {
            let (id, Point { x, y }) = (snake.who.id, snake.head);
            let is_outside = x.min(y) < 0.0
                || x.max(y) > rules.world as f32
                || game.boundary.is_some_and(|boundary| !boundary.contains(snake.head));
            let kills = |other: &Snake| {
                let is_friend = !game.friendly_collisions && snake.team.is_some() && snake.team == other.team;
                let is_safe = is_friend || snake.effects.shield.is_some();
                other.who.id != id && !is_safe && is_living(other, &self.0) && dies_on(snake, other, rules)
            };
            if is_living(snake, &self.0) && (is_outside || kills(own) || others.iter().any(kills)) {
                self.0.push(Guess { id, hit_at: tick, is_shown: false });
            }
        }
        for guess in &mut self.0 {
            for snake in others.iter_mut().filter(|snake| snake.who.id == guess.id) {
                guess.is_shown |= is_within(passed_px(own, snake, rules), own.head, snake, rules);
                snake.ghost |= guess.is_shown;
            }
        }
    }
}

/// A head that is nearer than this to the middle of a body has passed into it.
fn passed_px(own: &Snake, other: &Snake, rules: &Rules) -> f32 {
    own.radius + other.radius - f32::from(rules.contact_slack) - PASSED_PX
}

/// By the server's rule. Where the player would die too, their killer stays solid.
fn dies_on(snake: &Snake, other: &Snake, rules: &Rules) -> bool {
    let contact_px = snake.radius + other.radius - f32::from(rules.contact_slack);
    if other.piece || snake.head.distance(other.head) >= contact_px {
        return is_within(contact_px - DOUBT_PX, snake.head, other, rules);
    }
    let askew = |one: &Snake, other: &Snake| one.heading.turn_to(one.head.heading_to(other.head)).abs();
    askew(snake, other)
        <= askew(other, snake) + if other.own { -HEAD_ON_TOLERANCE - DOUBT_TURN } else { HEAD_ON_TOLERANCE }
}

fn is_within(px: f32, point: Point, snake: &Snake, rules: &Rules) -> bool {
    let mut index = 0;
    while let Some(segment) = snake.segments.get(index) {
        let beyond_px = segment.distance(point) - px;
        if beyond_px < 0.0 {
            return true;
        }
        // A segment that is far off shows that the next several are too.
        index += 1 + (beyond_px / f32::from(rules.segment_spacing)) as usize;
    }
    false
}
