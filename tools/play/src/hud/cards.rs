//! What takes the middle of the window: the title, notices, the death screen and the list of keys.

use std::time::Duration;

use macroquad::prelude::*;

use super::{ACCENT, BRIGHT, DANGER, LABEL, MUTED, PANEL, panel};
use crate::connection::Notice;
use crate::draw::{Canvas, Shape, TextStyle, phase};
use crate::format;

const FADE_IN_S: f32 = 0.4;

/// How a life went.
pub struct LifeSummary {
    pub headline: String,
    pub score: u32,
    pub best_score: u32,
    pub lived: Duration,
    pub kills: u32,
    pub shown_for: Duration,
    pub respawn_in: Duration,
    pub may_spectate: bool,
}

/// A panel in the middle from side to side, whose top is `below` the window's middle.
pub fn card(canvas: &mut Canvas, below: f32, size: Vec2, opacity: f32) -> Rect {
    let middle = canvas.size() / 2.0;
    let area = Rect::new(middle.x - size.x / 2.0, middle.y + below, size.x, size.y);
    panel(canvas, area, opacity);
    area
}

pub fn title(canvas: &mut Canvas) {
    let at = canvas.size() / 2.0 - vec2(0.0, 160.0);
    canvas.write("krait", at, TextStyle::new(96.0, BRIGHT).centred().shadowed());
}

pub fn notice(canvas: &mut Canvas, notice: &Notice, now: Duration) {
    let small = TextStyle::new(14.0, MUTED).centred();
    let detail = canvas.wrap(&notice.detail, small, 640.0);
    let area = card(canvas, 70.0, vec2(700.0, 100.0 + 22.0 * detail.lines().count() as f32), 1.0);
    let x = area.center().x;
    canvas.write(&notice.title, vec2(x, area.y + 34.0), TextStyle::new(22.0, BRIGHT).centred().within(660.0));
    for (index, line) in detail.lines().enumerate() {
        canvas.write(line, vec2(x, area.y + 66.0 + 22.0 * index as f32), small);
    }
    let (at, style) = (vec2(x, area.bottom() - 26.0), TextStyle::new(14.0, ACCENT).centred());
    if notice.trying {
        let width = canvas.write("Trying", at - vec2(18.0, 0.0), style);
        for dot in [0.0, 1.0, 2.0] {
            let centre = (at + vec2(width / 2.0 - 8.0 + 11.0 * dot, 2.0)) * canvas.zoom;
            let opacity = 0.6 + 0.4 * (phase(now, 1.0) - dot).sin();
            canvas.fill(Shape::disc(centre, 3.0 * canvas.zoom), ACCENT.with_alpha(opacity));
        }
    } else {
        canvas.write("Press Enter to try again", at, style);
    }
}

/// It sits low, to leave the killer in view.
pub fn death(canvas: &mut Canvas, summary: &LifeSummary) {
    let opacity = (summary.shown_for.as_secs_f32() / FADE_IN_S).min(1.0);
    let size = canvas.size();
    if opacity < 1.0 {
        canvas.rounded_rect(
            Rect::new(0.0, 0.0, size.x, size.y),
            0.0,
            DANGER.with_alpha(0.2 * (1.0 - opacity)),
        );
    }
    let headline = TextStyle::new(24.0, DANGER).centred().within(size.x - 100.0).faded(opacity);
    let width = canvas.measure(&summary.headline, headline).max(420.0) + 60.0;
    let area = card(canvas, 90.0, vec2(width, 216.0), opacity);
    let x = area.center().x;
    canvas.write(&summary.headline, vec2(x, area.y + 36.0), headline);

    let figures = [
        ("SCORE", format::count(summary.score)),
        ("BEST", format::count(summary.best_score)),
        ("KILLS", format::count(summary.kills)),
        ("TIME", format::clock(summary.lived)),
    ];
    for (index, (label, value)) in figures.iter().enumerate() {
        let x = x + (index as f32 - 1.5) * 108.0;
        canvas.write(label, vec2(x, area.y + 76.0), LABEL.centred().faded(opacity));
        canvas.write(value, vec2(x, area.y + 100.0), TextStyle::new(22.0, BRIGHT).centred().faded(opacity));
    }

    let (text, fill, ink) = match summary.respawn_in.as_millis().div_ceil(1000) {
        0 => ("Click or press Space to play again".into(), ACCENT, PANEL),
        seconds => (format!("Play again in {seconds}"), MUTED.with_alpha(0.2), BRIGHT),
    };
    let button = Rect::new(x - 170.0, area.y + 134.0, 340.0, 40.0);
    canvas.rounded_rect(button, 20.0, fill.with_alpha(fill.a * opacity));
    canvas.write(&text, button.center(), TextStyle::new(14.0, ink).centred().faded(opacity));
    let others = if summary.may_spectate { "V to spectate  ·  Esc to quit" } else { "Esc to quit" };
    canvas.write(others, vec2(x, area.bottom() - 22.0), LABEL.centred().faded(opacity));
}

/// Lists a screen's keys, and then the window's.
pub fn keys(canvas: &mut Canvas, keys: &[(&str, &str)]) {
    let rows = [keys, &[("F1", "This list"), ("F11", "Full screen"), ("Esc", "Quit")]].concat();
    let height = 32.0 + 27.0 * rows.len() as f32;
    let area = card(canvas, -height / 2.0, vec2(620.0, height), 1.25);
    for (index, (key, meaning)) in rows.into_iter().enumerate() {
        let y = area.y + 30.0 + 27.0 * index as f32;
        canvas.write(key, vec2(area.x + 210.0, y), TextStyle::new(14.0, ACCENT).right());
        canvas.write(meaning, vec2(area.x + 230.0, y), TextStyle::new(14.0, BRIGHT));
    }
}
