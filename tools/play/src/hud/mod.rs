//! The panels around the edge of the window. Places and sizes are in the canvas's layout units.

pub mod cards;
pub mod game;
pub mod network;

use std::time::Duration;

use krait_proto::client::{Minimap, Scene};
use krait_proto::{Rules, SnakeId};
use macroquad::prelude::*;

use crate::draw::{Canvas, Shape, Skin, TextStyle};
use crate::format;
use crate::kill_feed::KillFeed;
use crate::viewport::{Viewport, vector};

pub const MARGIN: f32 = 16.0;
pub const SCORE_WIDTH: f32 = 210.0;
pub const MINIMAP_SIDE: f32 = 156.0;
pub const BRIGHT: Color = Color::new(0.95, 0.97, 1.0, 1.0);
pub const MUTED: Color = Color::new(0.6, 0.66, 0.79, 1.0);
pub const ACCENT: Color = Color::new(1.0, 0.79, 0.16, 1.0);
pub const DANGER: Color = Color::new(1.0, 0.38, 0.45, 1.0);
pub const INFO: Color = Color::new(0.25, 0.8, 0.85, 1.0);
pub const LABEL: TextStyle = TextStyle::new(11.0, MUTED);
const PANEL: Color = Color::new(0.02, 0.03, 0.06, 1.0);

pub fn panel(canvas: &mut Canvas, area: Rect, opacity: f32) {
    let rim = Rect::new(area.x - 1.0, area.y - 1.0, area.w + 2.0, area.h + 2.0);
    canvas.rounded_rect(rim, 11.0, MUTED.with_alpha(0.16 * opacity));
    canvas.rounded_rect(area, 10.0, PANEL.with_alpha((0.84 * opacity).min(1.0)));
}

/// The panel in the bottom left corner.
fn corner_panel(canvas: &mut Canvas, height: f32) -> Rect {
    let area = Rect::new(MARGIN, canvas.size().y - MARGIN - height, SCORE_WIDTH, height);
    panel(canvas, area, 1.0);
    area
}

pub fn score(canvas: &mut Canvas, scene: &Scene, rules: &Rules) {
    let area = corner_panel(canvas, 96.0);
    let (left, right, standings) = (area.x + 14.0, area.right() - 14.0, &scene.standings);
    canvas.write("SCORE", vec2(left, area.y + 18.0), LABEL);
    canvas.write(&format::count(scene.score), vec2(left, area.y + 45.0), TextStyle::new(32.0, BRIGHT));
    if scene.score >= rules.boost_min_score.into() {
        canvas.write("BOOST READY", vec2(right, area.y + 18.0), TextStyle::new(11.0, ACCENT).right());
    } else {
        canvas.write(
            &format!("BOOST AT {}", rules.boost_min_score),
            vec2(right, area.y + 18.0),
            LABEL.right(),
        );
    }
    let small = TextStyle::new(12.0, MUTED);
    if standings.rank > 0 {
        let rank = format!("#{} of {}", format::count(standings.rank), format::count(standings.snakes));
        canvas.write(&rank, vec2(left, area.y + 77.0), small);
    }
    canvas.write(&plural(standings.kills, "kill"), vec2(right, area.y + 77.0), small.right());
}

/// Stands in for the score, for those who only watch.
pub fn watching(canvas: &mut Canvas, label: &str, scene: &Scene) {
    let area = corner_panel(canvas, 62.0);
    let snake = scene.focus.and_then(|id| scene.snake(id));
    let (name, colour) =
        snake.map_or(("nobody", MUTED), |it| (format::name(&it.who), Skin::numbered(it.skin).base));
    canvas.write(label, area.point() + vec2(14.0, 18.0), LABEL);
    canvas.write(name, area.point() + vec2(14.0, 41.0), TextStyle::new(17.0, colour).within(area.w - 28.0));
}

/// Also tells whose row is under `click`.
pub fn leaderboard(canvas: &mut Canvas, scene: &Scene, click: Option<Vec2>) -> Option<SnakeId> {
    const ROW: f32 = 21.0;
    let (leaders, mut clicked) = (&scene.standings.leaders, None);
    let area = Rect::new(canvas.size().x - MARGIN - 240.0, MARGIN, 240.0, 40.0 + ROW * leaders.len() as f32);
    panel(canvas, area, 1.0);
    canvas.write("LEADERS", area.point() + vec2(14.0, 18.0), LABEL);
    canvas.write(
        &plural(scene.standings.players, "player"),
        vec2(area.right() - 14.0, area.y + 18.0),
        LABEL.right(),
    );
    for (index, leader) in leaders.iter().enumerate() {
        let row = Rect::new(area.x + 6.0, area.y + 32.0 + ROW * index as f32, area.w - 12.0, ROW);
        if leader.own || scene.focus == Some(leader.who.id) {
            canvas.rounded_rect(row, 6.0, ACCENT.with_alpha(0.16));
        }
        let colour = if leader.own || index == 0 { ACCENT } else { BRIGHT.with_alpha(0.88) };
        let (y, style) = (row.center().y, TextStyle::new(13.0, colour));
        canvas.write(&(index + 1).to_string(), vec2(row.x + 24.0, y), TextStyle::new(12.0, MUTED).right());
        let taken = canvas.write(&format::count(leader.score), vec2(row.right() - 8.0, y), style.right());
        canvas.write(format::name(&leader.who), vec2(row.x + 32.0, y), style.within(row.w - 48.0 - taken));
        if canvas.is_hit(row, click) {
            clicked = Some(leader.who.id);
        }
    }
    clicked
}

pub fn minimap(canvas: &mut Canvas, scene: &Scene, rules: &Rules, view: &Viewport) {
    let corner = canvas.size() - MARGIN - MINIMAP_SIDE;
    panel(canvas, Rect::new(corner.x, corner.y, MINIMAP_SIDE, MINIMAP_SIDE), 1.0);
    let (origin, side) = (corner + 6.0, MINIMAP_SIDE - 12.0);
    let square = side / Minimap::SIDE as f32;
    for (column, row) in
        (0..Minimap::SIDE).flat_map(|row| (0..Minimap::SIDE).map(move |column| (column, row)))
    {
        if scene.minimap.is_lit(column, row) {
            let at = origin + vec2(column as f32, row as f32) * square;
            canvas.rounded_rect(Rect::new(at.x, at.y, square, square), 1.0, INFO.with_alpha(0.36));
        }
    }
    let place = |world: Vec2| origin + (world / rules.world as f32).clamp(Vec2::ZERO, Vec2::ONE) * side;
    let (from, to) = (place(view.camera - view.reach()), place(view.camera + view.reach()));
    canvas.rounded_rect(Rect::new(from.x, from.y, to.x - from.x, to.y - from.y), 2.0, WHITE.with_alpha(0.18));
    for (circle, colour) in [
        (scene.game.zone, crate::draw::effects::ZONE),
        (scene.game.boundary_goal, WHITE.with_alpha(0.5)),
        (scene.game.boundary, DANGER),
    ] {
        let Some(circle) = circle else { continue };
        for dot in 0..96 {
            let at = vector(circle.centre)
                + Vec2::from_angle(std::f32::consts::TAU * dot as f32 / 96.0) * circle.radius;
            if at.min_element() >= 0.0 && at.max_element() <= rules.world as f32 {
                canvas.fill(Shape::disc(place(at) * canvas.zoom, 1.3 * canvas.zoom), colour);
            }
        }
    }
    let here = place(view.camera) * canvas.zoom;
    canvas.fill(Shape::glow(here, 12.0 * canvas.zoom), ACCENT);
    canvas.fill(Shape::disc(here, 3.0 * canvas.zoom), ACCENT);
}

pub fn kill_feed(canvas: &mut Canvas, feed: &KillFeed, now: Duration) {
    for (index, (line, opacity)) in feed.lines(now).enumerate() {
        let name = TextStyle::new(12.0, if line.own { ACCENT } else { BRIGHT }).within(150.0).faded(opacity);
        let cause_phrase = format!(" {} ", line.cause);
        let parts = [
            (&line.victim, name),
            (&cause_phrase, TextStyle::new(12.0, MUTED).faded(opacity)),
            (&line.killer, name),
        ];
        let width: f32 = parts.iter().map(|(text, style)| canvas.measure(text, *style)).sum();
        let area = Rect::new(MARGIN, MARGIN + 29.0 * index as f32, width + 22.0, 24.0);
        panel(canvas, area, opacity);
        let mut at = vec2(area.x + 11.0, area.center().y);
        for (text, style) in parts {
            at.x += canvas.write(text, at, style);
        }
    }
}

/// A reminder of the controls, at the bottom.
pub fn hint(canvas: &mut Canvas, text: &str, opacity: f32) {
    let y = canvas.size().y - MARGIN - 15.0;
    pill(canvas, text, y, TextStyle::new(13.0, BRIGHT.with_alpha(0.85)), opacity);
}

pub fn warning(canvas: &mut Canvas, text: &str) {
    pill(canvas, text, canvas.size().y * 0.22, TextStyle::new(14.0, DANGER), 1.0);
}

fn pill(canvas: &mut Canvas, text: &str, y: f32, style: TextStyle, opacity: f32) {
    let (middle, width) = (canvas.size().x / 2.0, canvas.measure(text, style) + 32.0);
    panel(canvas, Rect::new(middle - width / 2.0, y - 15.0, width, 30.0), opacity);
    canvas.write(text, vec2(middle, y), style.centred().faded(opacity));
}

fn plural(number: u32, noun: &str) -> String {
    format!("{} {noun}{}", format::count(number), if number == 1 { "" } else { "s" })
}
