//! What a room's game has published, at the top of the window, and the player's effects.

use std::time::Duration;

use krait_proto::Team;
use krait_proto::client::Scene;
use macroquad::prelude::*;

use super::{ACCENT, BRIGHT, DANGER, MARGIN, MUTED, panel};
use crate::draw::{Canvas, TextStyle, effects};
use crate::format;

const HURRY: Duration = Duration::from_secs(10);
const TEAM_WIDTH: f32 = 104.0;
const TEAMS_IN_A_ROW: usize = 4;

pub fn draw(canvas: &mut Canvas, scene: &Scene) {
    let (game, middle, mut top) = (&scene.game, canvas.size().x / 2.0, MARGIN);
    if !game.phase.is_empty() || game.time_left.is_some() {
        // Rounded up, so that it reads 0:00 only when the time is up.
        let clock =
            game.time_left.map(|left| format::clock(left + Duration::from_millis(999))).unwrap_or_default();
        let clock_style = TextStyle::new(20.0, if game.time_left < Some(HURRY) { DANGER } else { BRIGHT });
        let phase_style = TextStyle::new(14.0, MUTED);
        let gap = if clock.is_empty() || game.phase.is_empty() { 0.0 } else { 12.0 };
        let width = canvas.measure(&game.phase, phase_style) + gap + canvas.measure(&clock, clock_style);
        panel(canvas, Rect::new(middle - width / 2.0 - 16.0, top, width + 32.0, 36.0), 1.0);
        let at = vec2(middle - width / 2.0, top + 18.0);
        let taken = canvas.write(&game.phase, at, phase_style);
        canvas.write(&clock, at + vec2(taken + gap, 0.0), clock_style);
        top += 44.0;
    }
    let mut teams = (0..).map(Team);
    for row in game.team_scores.chunks(TEAMS_IN_A_ROW) {
        for (column, (&score, team)) in row.iter().zip(&mut teams).enumerate() {
            let left = middle + (column as f32 - row.len() as f32 / 2.0) * TEAM_WIDTH;
            let (area, colour) =
                (Rect::new(left + 3.0, top, TEAM_WIDTH - 6.0, 42.0), Color::from_hex(team.colour()));
            panel(canvas, area, 1.0);
            let is_own = scene.team == Some(team);
            canvas.rounded_rect(area, 10.0, colour.with_alpha(if is_own { 0.3 } else { 0.08 }));
            let label = format!("{}{}", team.name().to_uppercase(), if is_own { " · YOU" } else { "" });
            canvas.write(&label, vec2(area.center().x, top + 12.0), TextStyle::new(11.0, colour).centred());
            canvas.write(
                &format::count(score),
                vec2(area.center().x, top + 29.0),
                TextStyle::new(16.0, BRIGHT).centred().within(area.w - 8.0),
            );
        }
        top += 48.0;
    }
    let banner = TextStyle::new(44.0, ACCENT).centred().shadowed().within(canvas.size().x - 80.0);
    canvas.write(&game.banner, vec2(middle, canvas.size().y * 0.3), banner);
    own_effects(canvas, scene, top);
}

fn own_effects(canvas: &mut Canvas, scene: &Scene, top: f32) {
    let Some(own) = scene.own().map(|own| own.effects) else { return };
    let all = [
        ("SPEED", own.speed, effects::SPEED),
        ("SHIELD", own.shield, effects::SHIELD),
        ("MAGNET", own.magnet, effects::MAGNET),
    ];
    let active =
        all.into_iter().filter_map(|(name, effect, colour)| Some((name, effect?.left.as_secs() + 1, colour)));
    for (row, (name, seconds, colour)) in active.enumerate() {
        let text = if seconds < 100 { format!("{name} {seconds}") } else { name.into() };
        let at = vec2(canvas.size().x / 2.0, top + 12.0 + 20.0 * row as f32);
        canvas.write(&text, at, TextStyle::new(14.0, colour).centred().shadowed());
    }
}
