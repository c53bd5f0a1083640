//! From keys and the pointer to steering, and to a choice of whom to watch.

use krait_proto::client::Scene;
use krait_proto::{Heading, SnakeId, Steering, SteeringMode};
use macroquad::prelude::{KeyCode, Vec2};

use crate::input::Input;
use crate::viewport::{Viewport, vector};

/// After a key, the pointer must move this far to steer again, so that a bumped mouse does not turn the snake.
const WAKE_PX: f32 = 24.0;
/// A pointer this near the head points nowhere in particular.
const DEAD_ZONE_PX: f32 = 8.0;
/// How far from a snake a click still picks it, in the window's pixels.
const PICK_PX: f32 = 30.0;
const BOOST_KEYS: [KeyCode; 3] = [KeyCode::Space, KeyCode::LeftShift, KeyCode::RightShift];

/// Whichever of the keys and the pointer was used last steers.
#[derive(Debug, Default)]
pub struct Controls {
    keys_steer: bool,
    /// Where the pointer lay when the keys took over.
    parked_at: Option<Vec2>,
    /// `None` goes straight on.
    wanted: Option<Heading>,
    /// Whether direction keys were down in the last frame.
    turning: bool,
}

impl Controls {
    /// Call it for each new snake, which must not inherit the last one's turn.
    pub fn forget_heading(&mut self) {
        self.wanted = None;
    }

    /// This frame's steering, in order, for a snake whose head is at `head` in the window. Under pivot steering
    /// each key press gives one of its own.
    pub fn steer(&mut self, input: &Input, mode: SteeringMode, head: Vec2, facing: Heading) -> Vec<Steering> {
        let mut turns: Vec<Heading> =
            input.presses.iter().filter_map(direction).filter_map(heading).collect();
        let held: Vec2 = input.held.iter().filter_map(direction).sum();
        self.parked_at = self.parked_at.or(input.pointer);
        if !turns.is_empty() || held != Vec2::ZERO {
            (self.keys_steer, self.parked_at) = (true, input.pointer);
        } else if input.pointer.zip(self.parked_at).is_some_and(|(now, then)| now.distance(then) > WAKE_PX) {
            self.keys_steer = false;
        }

        if !self.keys_steer {
            let aim = input.pointer.map(|pointer| pointer - head).filter(|aim| aim.length() > DEAD_ZONE_PX);
            self.wanted = aim.and_then(heading).or(self.wanted);
        } else if mode == SteeringMode::Pivot {
            self.wanted = turns.pop().or(self.wanted);
        } else {
            // Letting go ends the turn, so that taps make small corrections.
            let toward = heading(held).or(turns.pop());
            self.wanted = toward.or(self.wanted.filter(|_| !self.turning));
            self.turning = toward.is_some();
            turns.clear();
        }
        turns.push(*self.wanted.get_or_insert(facing));
        let boost = input.button_held || input.held.iter().any(|key| BOOST_KEYS.contains(key));
        turns.into_iter().map(|heading| Steering::new(heading, boost)).collect()
    }
}

fn direction(key: &KeyCode) -> Option<Vec2> {
    match key {
        KeyCode::Right | KeyCode::D => Some(Vec2::X),
        KeyCode::Down | KeyCode::S => Some(Vec2::Y),
        KeyCode::Left | KeyCode::A => Some(Vec2::NEG_X),
        KeyCode::Up | KeyCode::W => Some(Vec2::NEG_Y),
        _ => None,
    }
}

fn heading(toward: Vec2) -> Option<Heading> {
    (toward != Vec2::ZERO).then(|| Heading::from_radians(toward.to_angle()))
}

/// The snake under a click.
pub fn snake_at(scene: &Scene, viewport: &Viewport, click: Vec2) -> Option<SnakeId> {
    let gaps = scene.snakes.iter().flat_map(|snake| {
        let gap_px = |at| viewport.place(vector(at)).distance(click) - snake.radius * viewport.scale;
        snake.segments.iter().map(move |&at| (gap_px(at), snake.who.id))
    });
    gaps.filter(|gap| gap.0 < PICK_PX).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
}

/// The snake that is `steps` after `current` among `choices`, going round.
pub fn cycle(choices: &[SnakeId], current: Option<SnakeId>, steps: i32) -> Option<SnakeId> {
    let outside = if steps > 0 { -1 } else { 0 };
    let from = choices.iter().position(|&id| Some(id) == current).map_or(outside, |at| at as i32);
    let to = (from + steps).checked_rem_euclid(choices.len() as i32)?;
    (steps != 0).then(|| choices[to as usize])
}

#[cfg(test)]
mod tests {
    use KeyCode::{Left, Space, Up, W};
    use SteeringMode::{Free, Pivot};
    use macroquad::prelude::vec2;

    use super::*;

    const HEAD: Vec2 = vec2(400.0, 300.0);
    const FACING: Heading = Heading(1234);

    fn headings(controls: &mut Controls, mode: SteeringMode, input: &Input) -> Vec<Heading> {
        controls.steer(input, mode, HEAD, FACING).iter().map(|steering| steering.heading).collect()
    }

    fn pointing(x: f32, y: f32) -> Input {
        Input { pointer: Some(HEAD + vec2(x, y)), ..Input::default() }
    }

    #[test]
    fn an_untouched_snake_goes_straight_and_can_boost() {
        let input = Input { held: vec![Space], ..Input::default() };
        assert_eq!(Controls::default().steer(&input, Free, HEAD, FACING), [Steering::new(FACING, true)]);
    }

    #[test]
    fn the_snake_follows_the_pointer_unless_it_is_on_the_head() {
        let controls = &mut Controls::default();
        assert_eq!(headings(controls, Free, &pointing(0.0, 90.0)), [Heading::DOWN]);
        assert_eq!(headings(controls, Free, &pointing(-2.0, 0.0)), [Heading::DOWN]);
    }

    #[test]
    fn held_keys_combine_and_letting_go_ends_the_turn() {
        let controls = &mut Controls::default();
        let input = Input { held: vec![W, Left], ..Input::default() };
        assert_eq!(headings(controls, Free, &input), [Heading(0xa000)]);
        assert_eq!(headings(controls, Free, &Input::default()), [FACING]);
    }

    #[test]
    fn a_u_turn_within_one_frame_keeps_its_order() {
        let controls = &mut Controls::default();
        let input = Input { presses: vec![Up, Left], ..Input::default() };
        assert_eq!(headings(controls, Pivot, &input), [Heading::UP, Heading::LEFT]);
        assert_eq!(headings(controls, Pivot, &Input::default()), [Heading::LEFT]);
        controls.forget_heading();
        assert_eq!(headings(controls, Pivot, &Input::default()), [FACING]);
    }

    #[test]
    fn a_nudged_mouse_does_not_take_over_from_the_keys() {
        let controls = &mut Controls::default();
        headings(controls, Pivot, &Input { presses: vec![Up], ..pointing(100.0, 0.0) });
        assert_eq!(headings(controls, Pivot, &pointing(110.0, 0.0)), [Heading::UP]);
        assert_eq!(headings(controls, Pivot, &pointing(150.0, 0.0)), [Heading::RIGHT]);
    }

    #[test]
    fn cycling_goes_round_and_enters_from_either_end() {
        let ids = [1, 2, 3].map(|slot| SnakeId { slot, generation: 0 });
        assert_eq!(cycle(&ids, Some(ids[2]), 1), Some(ids[0]));
        assert_eq!([1, -1, 0].map(|steps| cycle(&ids, None, steps)), [Some(ids[0]), Some(ids[2]), None]);
        assert_eq!(cycle(&[], None, 1), None);
    }
}
