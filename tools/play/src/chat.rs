//! The lines of chat on show, and the one that the player is typing.

use std::collections::VecDeque;
use std::time::Duration;

use krait_proto::client::{Audience, ChatLine, MAX_CHAT_CHARS, Scene};
use macroquad::prelude::*;

use crate::draw::{Canvas, TextStyle};
use crate::hud::{ACCENT, BRIGHT, INFO, MARGIN, MUTED, panel};
use crate::input::Input;

const MAX_LINES: usize = 8;
/// A line fades in the last second of this. All come back while the player types.
const SHOWN_FOR: Duration = Duration::from_secs(14);
/// In layout units. The lines stack upward from above the score.
const WIDTH: f32 = 420.0;
const ABOVE_BOTTOM: f32 = 150.0;
const ROW: f32 = 19.0;

#[derive(Default)]
pub struct Chat {
    lines: VecDeque<(ChatLine, Duration)>,
    draft: Option<(Audience, String)>,
}

impl Chat {
    pub fn push(&mut self, line: ChatLine, now: Duration) {
        if self.lines.len() == MAX_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back((line, now));
    }

    /// While it is, keys do nothing else.
    pub fn is_typing(&self) -> bool {
        self.draft.is_some()
    }

    /// Tells whether the player was typing.
    pub fn cancel(&mut self) -> bool {
        self.draft.take().is_some()
    }

    /// Gives a line that the player has finished.
    pub fn handle_input(&mut self, input: &Input, scene: &Scene) -> Option<(Audience, String)> {
        let Some((_, text)) = &mut self.draft else {
            let to_team = input.pressed(&[KeyCode::Y]) && scene.team.is_some();
            let audience = if to_team { Audience::Team } else { Audience::Room };
            self.draft = (scene.may_chat && (to_team || input.pressed(&[KeyCode::T])))
                .then(|| (audience, String::new()));
            return None;
        };
        for &letter in &input.typed {
            match letter {
                Input::ERASE => _ = text.pop(),
                _ => text.extend((text.chars().count() < MAX_CHAT_CHARS).then_some(letter)),
            }
        }
        self.draft.take_if(|_| input.pressed(&[KeyCode::Enter, KeyCode::KpEnter]))
    }

    pub fn draw(&self, canvas: &mut Canvas, scene: &Scene, now: Duration) {
        let team_colour = scene.team.map_or(INFO, |team| Color::from_hex(team.colour()));
        let label = |audience: Audience| {
            if audience == Audience::Team { ("[team] ", team_colour) } else { ("", ACCENT) }
        };
        let mut bottom = canvas.size().y - ABOVE_BOTTOM;
        if let Some((audience, text)) = &self.draft {
            let (prefix, colour) = label(*audience);
            draw_line(canvas, &mut bottom, (&format!("{prefix}Say:"), colour), &format!("{text}_"), 1.2);
        }
        for (line, at) in self.lines.iter().rev() {
            let left_s = (*at + SHOWN_FOR).saturating_sub(now).as_secs_f32();
            let (opacity, (prefix, colour)) =
                (if self.is_typing() { 1.0 } else { left_s.min(1.0) }, label(line.audience));
            // The room's own lines have no colon, so that no player's can pass for one.
            let (speaker, colour) = if line.player.is_some() {
                (format!("{prefix}{}:", line.name), colour)
            } else {
                ("•".into(), MUTED)
            };
            if opacity > 0.0 {
                draw_line(canvas, &mut bottom, (&speaker, colour), &line.text, 0.8 * opacity);
            }
        }
    }
}

/// Draws it just above `bottom`, and moves that up.
fn draw_line(
    canvas: &mut Canvas,
    bottom: &mut f32,
    (speaker, colour): (&str, Color),
    text: &str,
    opacity: f32,
) {
    let ink = (1.25 * opacity).min(1.0);
    let (speaker_style, style) = (
        TextStyle::new(13.0, colour).within(WIDTH / 2.0).faded(ink),
        TextStyle::new(13.0, BRIGHT).faded(ink),
    );
    let indent = canvas.measure(speaker, speaker_style) + 6.0;
    let (wrapped, style) = (canvas.wrap(text, style, WIDTH - indent), style.within(WIDTH - indent));
    let widest = wrapped.lines().map(|row| canvas.measure(row, style)).fold(0.0, f32::max);
    let height = ROW * wrapped.lines().count() as f32 + 5.0;
    *bottom -= height + 4.0;
    panel(canvas, Rect::new(MARGIN, *bottom, indent + widest + 20.0, height), opacity);
    let at = vec2(MARGIN + 10.0, *bottom + 12.0);
    canvas.write(speaker, at, speaker_style);
    for (index, row) in wrapped.lines().enumerate() {
        canvas.write(row, at + vec2(indent, ROW * index as f32), style);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_typed_only_where_there_is_chat_and_the_opening_key_is_no_part_of_it() {
        let keys = |key, typed: &str| Input {
            presses: vec![key],
            typed: typed.chars().collect(),
            ..Input::default()
        };
        let (mut chat, mut scene) = (Chat::default(), Scene::default());
        chat.handle_input(&keys(KeyCode::T, "t"), &scene);
        assert!(!chat.is_typing());
        scene.may_chat = true;
        chat.handle_input(&keys(KeyCode::T, "t"), &scene);
        assert_eq!(
            chat.handle_input(&keys(KeyCode::Enter, "gx\u{8}g"), &scene),
            Some((Audience::Room, "gg".into()))
        );
    }
}
