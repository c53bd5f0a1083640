//! What a game adds to the arena: a zone, effects on snakes, and pellets of its own kinds.

use std::time::Duration;

use krait_proto::Rules;
use krait_proto::client::{ActiveEffect, Circle, Pellet, Snake};
use macroquad::prelude::*;

use super::{Canvas, Shape, TextStyle, phase};
use crate::viewport::{Viewport, vector};

pub const SPEED: Color = Color::new(1.0, 0.88, 0.3, 1.0);
pub const SHIELD: Color = Color::new(0.5, 0.89, 1.0, 1.0);
pub const MAGNET: Color = Color::new(0.78, 0.6, 1.0, 1.0);
pub const ZONE: Color = Color::new(0.36, 0.95, 0.66, 1.0);
/// An effect blinks for this long before it ends.
const WARNING: Duration = Duration::from_millis(1500);
/// By kind, from 1.
const KIND_COLOURS: [Color; 5] = [SPEED, SHIELD, MAGNET, GREEN, PINK];
const KIND_SIGNS: [&str; 15] = ["»", "✚", "◆", "★", "♥", "▲", "■", "♣", "♠", "✖", "▼", "●", "♪", "§", "?"];

pub fn draw_zone(canvas: &mut Canvas, view: &Viewport, zone: Circle) {
    let (centre, radius) = (view.place(vector(zone.centre)), zone.radius * view.scale);
    canvas.fill(Shape::disc(centre, radius), ZONE.with_alpha(0.1));
    canvas.dotted_ring(
        (centre, radius),
        ((zone.radius / 4.0).clamp(16.0, 2000.0) as u32, 4.0 * view.scale),
        0.0,
        ZONE,
    );
}

/// Draw it before the snake.
pub fn draw_effects(canvas: &mut Canvas, view: &Viewport, snake: &Snake, rules: &Rules, now: Duration) {
    let opacity =
        |effect: ActiveEffect| if effect.left < WARNING { 0.55 + 0.45 * phase(now, 4.0).sin() } else { 1.0 };
    let visible =
        || snake.segments.iter().copied().map(vector).filter(|&at| view.sees(at, 3.0 * snake.radius));
    let (head, radius) = (view.place(vector(snake.head)), snake.radius * view.scale);
    if let Some(speed) = snake.effects.speed {
        let colour = if speed.amount < 100 { GRAY } else { SPEED };
        visible().step_by(2).for_each(|at| {
            canvas.fill(Shape::glow(view.place(at), 2.8 * radius), colour.with_alpha(0.5 * opacity(speed)))
        });
    }
    if let Some(shield) = snake.effects.shield {
        let colour = SHIELD.with_alpha(0.22 * opacity(shield));
        visible().for_each(|at| canvas.fill(Shape::disc(view.place(at), radius + 6.0 * view.scale), colour));
    }
    if let Some(magnet) =
        snake.effects.magnet.filter(|magnet| !snake.piece && magnet.amount != rules.magnet_radii)
    {
        let colour = MAGNET.with_alpha(0.6 * opacity(magnet));
        canvas.dotted_ring(
            (head, radius * f32::from(magnet.amount)),
            (48, 2.5 * view.scale),
            phase(now, 0.05),
            colour,
        );
    }
}

/// It is larger than it is to eat, so that it stands out.
pub fn draw_pellet_of_kind(canvas: &mut Canvas, view: &Viewport, pellet: &Pellet, now: Duration) {
    let index = usize::from(pellet.kind - 1);
    let (colour, left) = (
        KIND_COLOURS[index % KIND_COLOURS.len()],
        1.0 - 0.7 * pellet.swallowed.map_or(0.0, |swallow| swallow.progress),
    );
    let (at, radius) = (view.place(vector(pellet.position)), pellet.radius.max(16.0) * view.scale * left);
    canvas.fill(Shape::glow(at, 3.5 * radius), colour.with_alpha(0.7));
    canvas.dotted_ring((at, 1.5 * radius), (8, 0.13 * radius), phase(now, 0.2), colour);
    canvas.fill(Shape::disc(at, radius), colour);
    if pellet.swallowed.is_none() {
        // In whole steps, since each size of a sign takes room in the cache of glyphs.
        let size = (1.3 * radius / canvas.zoom / 2.0).round().max(3.0) * 2.0;
        canvas.write(
            KIND_SIGNS[index],
            at / canvas.zoom,
            TextStyle::new(size, BLACK.with_alpha(0.8)).centred(),
        );
    }
}
