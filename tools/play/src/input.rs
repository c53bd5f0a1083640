//! What the player did in one frame, as plain data, so that the code that acts on it needs no window.

use std::time::Duration;

use macroquad::input::utils::{register_input_subscriber, repeat_all_miniquad_input};
use macroquad::miniquad::{EventHandler, KeyMods};
use macroquad::prelude::*;

#[derive(Clone, Debug, Default)]
pub struct Input {
    /// Since the window opened.
    pub now: Duration,
    /// Since the frame before.
    pub elapsed: Duration,
    pub window: Vec2,
    /// In the order in which they went down, without repeats.
    pub presses: Vec<KeyCode>,
    pub held: Vec<KeyCode>,
    /// `None` until it first moves over the window.
    pub pointer: Option<Vec2>,
    /// Where a mouse button went down.
    pub click: Option<Vec2>,
    pub button_held: bool,
    /// Notches of the wheel; downward is positive.
    pub scrolled: i32,
    /// Letters, and [`Self::ERASE`].
    pub typed: Vec<char>,
}

impl Input {
    pub const ERASE: char = '\u{8}';

    /// Whether any of these keys went down in this frame.
    pub fn pressed(&self, keys: &[KeyCode]) -> bool {
        self.presses.iter().any(|key| keys.contains(key))
    }

    /// 1 for a press of `forward`, -1 for one of `back`, summed over the frame.
    pub fn steps(&self, back: &[KeyCode], forward: &[KeyCode]) -> i32 {
        self.presses.iter().map(|key| i32::from(forward.contains(key)) - i32::from(back.contains(key))).sum()
    }
}

/// Reads the window's events one by one. macroquad's own set of pressed keys loses their order, and with it
/// the sense of a U-turn that is typed within one frame.
pub struct InputReader {
    subscriber: usize,
    input: Input,
}

impl InputReader {
    pub fn new() -> Self {
        Self { subscriber: register_input_subscriber(), input: Input::default() }
    }

    pub fn next_frame(&mut self, now: Duration) -> &Input {
        self.input.presses.clear();
        self.input.typed.clear();
        (self.input.click, self.input.scrolled) = (None, 0);
        // macroquad queues letters for a reader of its own.
        clear_input_queue();
        repeat_all_miniquad_input(self, self.subscriber);
        let input = &mut self.input;
        (input.now, input.elapsed) = (now, now - input.now);
        input.window = vec2(screen_width(), screen_height()).max(Vec2::ONE);
        input.held.clear();
        input.held.extend(get_keys_down());
        input.button_held = [MouseButton::Left, MouseButton::Right].into_iter().any(is_mouse_button_down);
        input
    }
}

impl EventHandler for InputReader {
    fn update(&mut self) {}

    fn draw(&mut self) {}

    fn key_down_event(&mut self, key: KeyCode, _: KeyMods, repeat: bool) {
        self.input.presses.extend((!repeat).then_some(key));
        self.input.typed.extend((key == KeyCode::Backspace).then_some(Input::ERASE));
    }

    fn char_event(&mut self, letter: char, _: KeyMods, _: bool) {
        self.input.typed.extend((!letter.is_control()).then_some(letter));
    }

    fn mouse_wheel_event(&mut self, _: f32, up: f32) {
        self.input.scrolled += i32::from(up < 0.0) - i32::from(up > 0.0);
    }

    fn mouse_motion_event(&mut self, x: f32, y: f32) {
        self.input.pointer = Some(vec2(x, y) / screen_dpi_scale());
    }

    fn mouse_button_down_event(&mut self, _: MouseButton, x: f32, y: f32) {
        self.mouse_motion_event(x, y);
        self.input.click = self.input.pointer;
    }
}
