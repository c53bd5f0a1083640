//! The bar along the bottom of the viewer: a pause button, the time, and a track that shows when snakes died.

use std::time::Duration;

use macroquad::prelude::*;

use super::playhead::Playhead;
use crate::draw::{Canvas, Shape, TextStyle};
use crate::format;
use crate::hud::{self, ACCENT, BRIGHT, DANGER, LABEL, MARGIN, MUTED};
use crate::input::Input;

const BINS: usize = 120;

pub struct Timeline {
    /// Deaths in each equal part of the recording.
    deaths: [u32; BINS],
    dragging: bool,
}

impl Timeline {
    pub fn new(deaths: impl Iterator<Item = Duration>, length: Duration) -> Self {
        let mut bins = [0; BINS];
        deaths.for_each(|time| {
            bins[((time.div_duration_f32(length) * BINS as f32) as usize).min(BINS - 1)] += 1
        });
        Self { deaths: bins, dragging: false }
    }

    /// Between the panels in the two corners.
    fn area(canvas: &Canvas) -> Rect {
        let (left, size) = (2.0 * MARGIN + hud::SCORE_WIDTH, canvas.size());
        let width = size.x - 2.0 * MARGIN - hud::MINIMAP_SIDE - left;
        Rect::new(left, size.y - MARGIN - 62.0, width.max(200.0), 62.0)
    }

    fn track(area: Rect) -> Rect {
        Rect::new(area.x + 56.0, area.y + 8.0, area.w - 74.0, 28.0)
    }

    /// Tells whether the pointer is busy with the bar.
    pub fn handle_input(&mut self, input: &Input, canvas: &Canvas, playhead: &mut Playhead) -> bool {
        let area = Self::area(canvas);
        let (track, clicked) = (Self::track(area), canvas.is_hit(area, input.click));
        if canvas.is_hit(Rect { w: 46.0, ..area }, input.click) {
            playhead.toggle();
        } else {
            self.dragging |= clicked;
        }
        if let Some(pointer) = input.pointer.filter(|_| self.dragging) {
            let share = ((pointer.x / canvas.zoom - track.x) / track.w).clamp(0.0, 1.0);
            playhead.seek(playhead.length.mul_f64(share.into()));
        }
        self.dragging &= input.button_held;
        clicked || self.dragging
    }

    pub fn draw(&self, canvas: &mut Canvas, playhead: &Playhead, truncated: bool) {
        let area = Self::area(canvas);
        let (track, button) = (Self::track(area), vec2(area.x + 28.0, area.center().y));
        hud::panel(canvas, area, 1.0);
        if playhead.paused {
            canvas.write("▶", button, TextStyle::new(24.0, ACCENT).centred());
        } else {
            for x in [-8.0, 2.0] {
                canvas.rounded_rect(Rect::new(button.x + x, button.y - 10.0, 6.0, 20.0), 2.0, BRIGHT);
            }
        }

        let (most, step) = (self.deaths.into_iter().fold(1, u32::max), track.w / BINS as f32);
        let rail = Rect::new(track.x, track.bottom() - 6.0, track.w, 4.0);
        for (bin, &deaths) in self.deaths.iter().enumerate().filter(|(_, deaths)| **deaths > 0) {
            let height = 2.0 + 18.0 * deaths as f32 / most as f32;
            let bar = Rect::new(track.x + step * bin as f32, rail.y - 1.0 - height, step * 0.7, height);
            canvas.rounded_rect(bar, 1.0, DANGER.with_alpha(0.55));
        }
        let played = Rect { w: rail.w * playhead.share(), ..rail };
        canvas.rounded_rect(rail, 2.0, MUTED.with_alpha(0.35));
        canvas.rounded_rect(played, 2.0, ACCENT);
        canvas.fill(
            Shape::disc(vec2(played.right(), rail.center().y) * canvas.zoom, 7.0 * canvas.zoom),
            ACCENT,
        );

        let (y, cut) = (area.bottom() - 14.0, if truncated { " (cut short)" } else { "" });
        let time = format!(
            "{} / {}{cut}   {}×",
            format::clock(playhead.position),
            format::clock(playhead.length),
            playhead.speed()
        );
        let taken = canvas.write(&time, vec2(track.x, y), TextStyle::new(12.0, BRIGHT));
        let keys = LABEL.right().within(track.w - taken - 16.0);
        canvas.write("F for snakes  ·  D for deaths  ·  F1 for keys", vec2(track.right(), y), keys);
    }
}
