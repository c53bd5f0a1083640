//! The player's own snake, run ahead of the snapshots with the server's motion code.

use super::Snake;
use super::inputs::Inputs;
use super::path::{Correction, Path};
use super::pellet_predictor::{PelletPredictor, PredictedHead};
use crate::geometry::{FINE, HeadingExt, IVec2, Vec2};
use crate::input::Input;
use crate::motion::{Motion, Physics};
use crate::snapshot::{SeenSnake, View};
use crate::{Heading, PelletId, PlayerId, Rules, Steering, SteeringMode};

/// A correction fades to a third in this long.
const CORRECTION_S: f32 = 0.1;
/// A head that is off by more than this was placed afresh, or out of touch for long. It jumps.
const MAX_CORRECTION_PX: f32 = 200.0;

#[derive(Debug)]
pub(super) struct Predictor {
    rules: Rules,
    physics: Physics,
    pub player: PlayerId,
    /// As the newest snapshot shows it; `None` while the player has no snake.
    pub seen: Option<SeenSnake>,
    /// The newest predicted tick, and the head before and after it.
    pub tick: u64,
    before: Motion,
    pub motion: Motion,
    pub score: u32,
    /// The snapshot's nodes, then the predicted ones.
    nodes: Vec<IVec2>,
    pub pellets: PelletPredictor,
    /// From the predicted head to where it is drawn, in pixels.
    correction: Vec2,
    pub last_correction_px: f32,
    /// From the head to the tail as drawn. It follows the score no faster than the snake moves.
    body_px: f32,
    /// How much of `tick` has passed, and the steering that the next will take.
    pub progress: f32,
    pub upcoming: Option<Steering>,
}

impl Predictor {
    pub fn new(rules: &Rules, player: PlayerId) -> Self {
        Self {
            rules: rules.clone(),
            physics: Physics::new(rules),
            player,
            seen: None,
            tick: 0,
            before: Motion::default(),
            motion: Motion::default(),
            score: 0,
            nodes: Vec::new(),
            pellets: PelletPredictor::default(),
            correction: Vec2::ZERO,
            last_correction_px: 0.0,
            body_px: 0.0,
            progress: 1.0,
            upcoming: None,
        }
    }

    /// Starts again from a snapshot, and replays the inputs that came after it.
    pub fn reconcile(&mut self, view: &View, inputs: &Inputs) {
        let seen = view.header.focus.and_then(|id| view.snake(id));
        let (Some(own), Some(seen)) = (view.header.own, seen) else {
            self.seen = None;
            return self.pellets.abandon();
        };
        let before = self.seen.replace(seen.clone()).filter(|before| before.id == seen.id);
        let same_life = before.is_some();
        let (old_tick, old_head) = (self.tick, head_px(&self.motion));

        (self.tick, self.before, self.motion, self.score) =
            (view.header.tick, own.motion, own.motion, own.score);
        self.nodes.clear();
        self.nodes.extend_from_slice(view.nodes(seen));
        self.pellets.rebase(view, &self.rules);
        for input in inputs.pending() {
            self.step(input.steering, false);
        }

        // More of a body that is still arriving is no growth, and shows at once.
        if before.is_none_or(|before| before.missing > 0) {
            self.body_px = self.full_body_px();
        }
        let error =
            if same_life && self.tick == old_tick { old_head - head_px(&self.motion) } else { Vec2::ZERO };
        self.last_correction_px = error.length();
        self.correction += error;
        if !same_life || self.correction.length() > MAX_CORRECTION_PX {
            self.correction = Vec2::ZERO;
        }
    }

    /// Predicts a tick for the first time, and gives its input.
    pub fn play(&mut self, mut steering: Steering) -> Input {
        // The server may allow a boost sooner, as a ghost turns solid or a pellet that is unknown here is eaten.
        // It would then carry the snake away from where it is drawn, so none is asked for.
        steering.boost &= self.may_boost();
        Input { steering, claim: self.step(steering, true) }
    }

    fn may_boost(&self) -> bool {
        self.seen.as_ref().is_some_and(|seen| self.physics.may_boost(self.score, seen.ghost))
    }

    /// Predicts one more tick. If its input is still to be sent, this gives the pellet to claim in it.
    fn step(&mut self, steering: Steering, may_claim: bool) -> Option<PelletId> {
        let &SeenSnake { ghost, attributes, .. } = self.seen.as_ref()?;
        let (radius, may_boost) = (self.radius(), self.may_boost());
        self.tick += 1;
        self.before = self.motion;
        let (percent, lay) = (attributes.speed_percent(self.tick), |node| self.nodes.push(node));
        let cost = self.physics.step_at(percent, &mut self.motion, steering, radius, may_boost, lay);
        self.score = self.score.saturating_sub(cost);
        if ghost {
            return None;
        }
        let head = PredictedHead {
            tick: self.tick,
            position: head_px(&self.motion),
            radius: radius.into(),
            magnet_radii: attributes.magnet_radii(self.tick, &self.rules),
        };
        let claim = if may_claim { self.pellets.claim(head, &self.rules) } else { None };
        self.score = self.score.saturating_add(self.pellets.feed(head, &self.rules));
        claim
    }

    fn radius(&self) -> u8 {
        self.rules.radius(self.rules.segments(self.score))
    }

    fn full_body_px(&self) -> f32 {
        f32::from(self.rules.segments(self.score) - 1) * f32::from(self.rules.segment_spacing)
    }

    /// Shapes the living snake as it is `elapsed_s` after it was last drawn.
    pub fn draw(&mut self, elapsed_s: f32, path: &mut Path, snake: &mut Snake) {
        let head = head_px(&self.motion);
        path.reset(&self.nodes);
        let neck_px = match self.rules.steering {
            SteeringMode::Free => f32::from(self.motion.since_node) / FINE as f32,
            SteeringMode::Pivot => path.neck_px(head),
        };
        path.extend(head, neck_px);
        let step = head - head_px(&self.before);
        let head_along_px = path.length_px() - step.length() * (1.0 - self.progress);

        let travel_px = step.length() * f32::from(self.rules.tick_rate) * elapsed_s;
        self.body_px += (self.full_body_px() - self.body_px).clamp(-0.5 * travel_px, travel_px);
        self.body_px = self.body_px.min(head_along_px);
        self.correction *= (-elapsed_s / CORRECTION_S).exp();
        if self.correction.length() < 0.01 {
            self.correction = Vec2::ZERO;
        }
        // The head is known more finely than the nodes that it lies between.
        let rounding = head - step * (1.0 - self.progress) - path.point(head_along_px);
        let rounding = if self.rules.steering == SteeringMode::Free { rounding } else { Vec2::ZERO };
        path.shape(head_along_px - self.body_px, head_along_px, Correction::of(self.correction), snake);
        snake.head = super::Point::at(snake.head.vector() + rounding);
        (snake.body[0], snake.segments[0]) = (snake.head, snake.head);
        snake.heading = self.heading();
        snake.radius = self.radius().into();
        snake.boosting = self.motion.boosting;
    }

    /// The face is a tick ahead of the move, so that steering shows even in a frame that starts no tick.
    fn heading(&self) -> Heading {
        let Some(steering) = self.upcoming else { return self.motion.heading };
        let mut next = self.motion;
        self.physics.step(&mut next, steering, self.radius(), false, |_| {});
        match self.rules.steering {
            SteeringMode::Free => self
                .motion
                .heading
                .turned((self.motion.heading.turn_to(next.heading) as f32 * self.progress) as i32),
            SteeringMode::Pivot => next.heading,
        }
    }
}

fn head_px(motion: &Motion) -> Vec2 {
    motion.position.as_vec2() / FINE as f32
}
