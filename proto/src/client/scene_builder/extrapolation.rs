//! Other snakes, carried forward from the newest snapshot to the tick of the player's own.
//!
//! The server judges all snakes at one tick, so a player must see them at one tick. Only the stretch that a head has
//! covered since the snapshot is a guess; the body behind it is exact.

use super::snakes::{draw_piece, fill_details};
use super::{NameCache, SceneInput};
use crate::client::path::{Correction, Path};
use crate::client::predictor::Predictor;
use crate::client::{Snake, course};
use crate::geometry::{FINE, HeadingExt, IVec2, Vec2};
use crate::motion::Physics;
use crate::snapshot::{Limits, SeenSnake, View};
use crate::{Heading, Rules, SnakeId, SteeringMode};

/// A snake that is left out of snapshots goes on for this much longer than the others, and then waits.
const MAX_GUESS_S: f32 = 0.25;
/// No snake is carried further than the longest lead and the longest silence that the clock runs through.
const MAX_AHEAD_S: f64 = 2.5;
/// A wrong guess fades to a third in this long...
const CORRECTION_S: f32 = 0.015;
/// ...as long as the head keeps going forward, and between these multiples of its speed.
const SLOWEST: f32 = 0.1;
const FASTEST: f32 = 1.85;
/// A head this near the player's could meet it before a correction is done.
const NEAR_PX: f32 = 150.0;
/// A head that is off by more than this jumps.
const MAX_CORRECTION_PX: f32 = 300.0;
/// A face turns to a corrected heading at this multiple of the fastest turn.
const FACE_TURN: f32 = 3.0;

/// How a snake was drawn in one scene.
#[derive(Clone, Copy, Debug)]
struct Drawn {
    id: SnakeId,
    head: Vec2,
    heading: Heading,
    /// From the head to the tail, once all of the body is there. It changes no faster than the snake moves.
    body_px: Option<f32>,
}

#[derive(Debug)]
pub(super) struct SnakeExtrapolator {
    physics: Physics,
    path: Path,
    /// In order of id.
    drawn: Vec<Drawn>,
    last_drawn: Vec<Drawn>,
}

impl SnakeExtrapolator {
    pub fn new(rules: &Rules) -> Self {
        Self {
            physics: Physics::new(rules),
            path: Path::new(rules),
            drawn: Vec::new(),
            last_drawn: Vec::new(),
        }
    }

    /// Lists the other snakes in the view's order, then the pieces, then the player's own.
    pub fn draw(
        &mut self,
        input: &SceneInput<&View>,
        own: &mut Predictor,
        names: &mut NameCache,
        snakes: &mut Vec<Snake>,
    ) {
        let (view, player) = (input.newest(), Some(own.player));
        let others = || view.snakes.iter().filter(|seen| seen.player != player);
        let pieces = &view.pieces[..view.pieces.len().min(Limits::CLIENT.snakes)];
        snakes.resize_with(others().count() + pieces.len() + usize::from(own.seen.is_some()), Snake::default);
        std::mem::swap(&mut self.drawn, &mut self.last_drawn);
        self.drawn.clear();

        let (mut snakes, own_head) = (snakes.iter_mut(), own.motion.position.as_vec2() / FINE as f32);
        for (seen, snake) in others().zip(&mut snakes) {
            fill_details(seen, false, names, snake);
            self.draw_other(input, seen, own_head, snake);
        }
        for (piece, snake) in pieces.iter().zip(&mut snakes) {
            draw_piece(view, piece, view.piece_nodes(piece), &mut self.path, names, snake);
        }
        if let Some((seen, snake)) = own.seen.as_ref().zip(snakes.next()) {
            fill_details(seen, true, names, snake);
            own.draw(input.elapsed_s, &mut self.path, snake);
        }
    }

    fn draw_other(&mut self, input: &SceneInput<&View>, seen: &SeenSnake, own_head: Vec2, snake: &mut Snake) {
        let (view, rules) = (input.newest(), input.rules);
        let (nodes, rate) = (view.nodes(seen), f32::from(rules.tick_rate));
        let waited_ticks = ((view.header.tick - seen.tick) as f32).min(MAX_GUESS_S * rate);
        let ticks_to = |tick: f64| {
            (tick - view.header.tick as f64).min(MAX_AHEAD_S * f64::from(rate)) as f32 + waited_ticks
        };
        let ticks = ticks_to(input.tick);
        let step_px = step_px(seen, input.tick.ceil() as u64, rules);
        let heading = self.lay_path(seen, nodes, ticks, rules);
        let head_px = (self.path.length_px() - (ticks.ceil().max(0.0) - ticks) * step_px).max(0.0);
        let body_px = (seen.missing == 0).then(|| self.path.body_px(nodes));
        let mut drawn = Drawn { id: seen.id, head: self.path.point(head_px), heading, body_px };

        let guessed = drawn.head;
        let last =
            self.last_drawn.binary_search_by_key(&seen.id, |last| last.id).map(|at| self.last_drawn[at]);
        if let (Ok(last), Some(last_tick)) = (last, input.last_tick) {
            let travel_px = (ticks - ticks_to(last_tick)).max(0.0) * step_px;
            // What is known now may put the last scene's head somewhere else.
            let error = last.head - self.path.point(head_px - travel_px);
            if error.length() < MAX_CORRECTION_PX {
                drawn.head += error * (-input.elapsed_s / CORRECTION_S).exp();
                drawn.ease_from(&last, travel_px, own_head, input);
            }
        }

        // The end of a body that is still arriving is no tail, and stays where it is.
        let tail_px = drawn.body_px.map_or(0.0, |body_px| head_px - body_px);
        let offset = drawn.head - guessed;
        let correction = Correction { offset, taper_px: (ticks * step_px).max(1.3 * offset.length()) };
        self.path.shape(tail_px, head_px, correction, snake);
        snake.heading = drawn.heading;
        self.drawn.push(drawn);
    }

    /// Lays a snake's trail, and then its likely way over the next `ticks`, rounded up. Gives its heading there.
    fn lay_path(&mut self, seen: &SeenSnake, nodes: &[IVec2], ticks: f32, rules: &Rules) -> Heading {
        let (mut motion, steering) = course::of(seen, nodes, rules);
        self.path.reset(nodes);
        self.path.extend(seen.head.as_vec2(), self.path.neck_px(seen.head.as_vec2()));
        for tick in (seen.tick + 1..).take(ticks.ceil() as usize) {
            self.physics.step_at(
                seen.attributes.speed_percent(tick),
                &mut motion,
                steering,
                seen.radius,
                true,
                |_| {},
            );
            self.path.extend(motion.position.as_vec2() / FINE as f32, step_px(seen, tick, rules));
        }
        motion.heading
    }
}

/// How far a snake goes in `tick`, if it boosts as it was seen to.
fn step_px(seen: &SeenSnake, tick: u64, rules: &Rules) -> f32 {
    let speed = f32::from(if seen.boosting { rules.boost_speed } else { rules.speed });
    speed / f32::from(rules.tick_rate) * (f32::from(seen.attributes.speed_percent(tick)) / 100.0)
}

impl Drawn {
    /// Holds it to what a snake that has gone `travel_px` since `last` could be seen to do.
    fn ease_from(&mut self, last: &Self, travel_px: f32, own_head: Vec2, input: &SceneInput<&View>) {
        if input.rules.steering == SteeringMode::Free {
            let most =
                (FACE_TURN * input.rules.turn_rate as f32 * input.elapsed_s * Heading::PER_RADIAN) as i32;
            self.heading = last.heading.turned(last.heading.turn_to(self.heading).clamp(-most, most));
        }
        let facing = (last.heading.offset(FINE) + self.heading.offset(FINE)).as_vec2().normalize_or_zero();
        let step = shortened(self.head - last.head, FASTEST * travel_px, own_head - last.head);
        let step = step + facing * (SLOWEST * travel_px - step.dot(facing)).max(0.0);
        self.head = last.head + step.clamp_length_max(FASTEST * travel_px);
        if let (Some(body_px), Some(last_px)) = (&mut self.body_px, last.body_px) {
            *body_px = body_px.clamp(last_px - 0.5 * travel_px, last_px + travel_px);
        }
    }
}

/// Cuts `step` to `most_px`. Near the player, the part along `to_player` is kept first, since that tells a hit from a miss.
fn shortened(step: Vec2, most_px: f32, to_player: Vec2) -> Vec2 {
    if step.length() <= most_px || to_player.length() > NEAR_PX {
        return step.clamp_length_max(most_px);
    }
    let along = step.project_onto_normalized(to_player.normalize_or_zero());
    let kept = along.clamp_length_max(most_px);
    kept + (step - along).clamp_length_max((most_px.powi(2) - kept.length_squared()).max(0.0).sqrt())
}
