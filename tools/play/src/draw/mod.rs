//! The arena: floor, wall, pellets, snakes and names. There are no image files; shaders make every surface.

mod canvas;
pub mod effects;
mod lettering;
mod skins;
mod snake;
mod sparks;
mod spine;
mod system_fonts;
mod text;

use std::time::Duration;

pub use canvas::{Canvas, Shape};
use krait_proto::client::{Circle, Pellet, Point, Scene, Snake};
use krait_proto::{Rules, SnakeId, SteeringMode};
use macroquad::prelude::*;
pub use skins::Skin;
pub use text::TextStyle;

use self::snake::SnakeLook;
use self::sparks::Sparks;
use crate::fatal_moment::Marks;
use crate::viewport::{Viewport, vector};

/// The floor repeats after this many world pixels: 16 by 8 of its pairs of hexagons.
const FLOOR_PERIOD: Vec2 = vec2(16.0 * 96.0, 8.0 * 96.0 * 1.732_050_8);

const KILLER_COLOUR: Color = Color::new(1.0, 0.16, 0.2, 1.0);

/// Draws scenes, and keeps the effects that outlast one.
#[derive(Debug, Default)]
pub struct ArenaRenderer {
    sparks: Sparks,
}

impl ArenaRenderer {
    /// `now` drives the animations: they stop when it does.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        scene: &Scene,
        marks: Marks,
        rules: &Rules,
        view: &Viewport,
        now: Duration,
    ) {
        floor(canvas, view, rules.world as f32, scene.game.boundary);
        scene.game.zone.into_iter().for_each(|zone| effects::draw_zone(canvas, view, zone));
        for pellet in scene.pellets.iter().filter(|pellet| view.sees(vector(pellet.position), 80.0)) {
            let draw = if pellet.kind == 0 { draw_pellet } else { effects::draw_pellet_of_kind };
            draw(canvas, view, pellet, now);
        }
        scene
            .snakes
            .iter()
            .filter(|snake| Some(snake.who.id) == marks.killer)
            .for_each(|killer| outline(canvas, view, killer));
        for snake in &scene.snakes {
            let spine = match rules.steering {
                SteeringMode::Pivot => spine::with_corners(&snake.body),
                _ => spine::smoothed(&snake.segments),
            };
            let look = SnakeLook {
                spine,
                radius: snake.radius,
                facing: Vec2::from_angle(snake.heading.radians()),
                gaze: gaze(vector(snake.head), &scene.pellets),
                skin: Skin::numbered(snake.skin),
                boosting: snake.boosting,
                ghost: snake.ghost,
                has_head: !snake.piece,
            };
            effects::draw_effects(canvas, view, snake, rules, now);
            look.draw(canvas, view, now);
        }
        self.sparks.watch(scene, view, now);
        self.sparks.draw(canvas, view, now);
        marks.contact.into_iter().for_each(|contact| flash(canvas, view, contact, now));
        names(canvas, scene, marks.killer, view);
    }

    /// What shows behind the title while there is no room: a snake that swims on the spot.
    pub fn draw_lobby(&self, canvas: &mut Canvas, now: Duration) {
        let travel = 110.0 * (now.as_secs_f64() % 3600.0) as f32;
        let view = Viewport::new(canvas.window, Point { x: 5000.0 + travel, y: 5000.0 }, [1920.0, 1080.0]);
        floor(canvas, &view, 1e6, None);
        let point = |x: f32| view.camera + vec2(x, ((x + travel) / 85.0).sin() * 36.0 - 40.0);
        let spine: Vec<Vec2> = (0..70).map(|index| point(340.0 - index as f32 * 10.0)).collect();
        let facing = (spine[0] - spine[1]).normalize();
        let skin = Skin::numbered(0);
        SnakeLook {
            spine,
            radius: 28.0,
            facing,
            gaze: None,
            skin,
            boosting: false,
            ghost: false,
            has_head: true,
        }
        .draw(canvas, &view, now);
    }
}

/// An angle that goes round `per_s` times a second, and stays precise however long the game runs.
pub fn phase(now: Duration, per_s: f64) -> f32 {
    ((now.as_secs_f64() * per_s).fract() * std::f64::consts::TAU) as f32
}

fn floor(canvas: &mut Canvas, view: &Viewport, world: f32, boundary: Option<Circle>) {
    // The shader gets only small numbers: in a large world, whole coordinates would be too coarse.
    let (near, far) = (-view.camera, world - view.camera);
    let material = &canvas.materials.floor;
    material.set_uniform("Camera", view.camera.rem_euclid(FLOOR_PERIOD));
    material.set_uniform("Walls", vec4(near.x, near.y, far.x, far.y));
    let circle = |circle: Circle| (vector(circle.centre) - view.camera).extend(circle.radius).extend(1.0);
    material.set_uniform("Boundary", boundary.map_or(Vec4::ZERO, circle));
    material.set_uniform("Reach", view.reach());
    material.set_uniform("Pixel", 1.0 / (view.scale * screen_dpi_scale()));
    gl_use_material(material);
    draw_rectangle(0.0, 0.0, view.window.x, view.window.y, WHITE);
}

fn draw_pellet(canvas: &mut Canvas, view: &Viewport, pellet: &Pellet, now: Duration) {
    let colour = skins::pellet_colour(pellet.id);
    let pulse = (phase(now, 0.6) + f32::from(pellet.id.0)).sin();
    let left = 1.0 - 0.7 * pellet.swallowed.map_or(0.0, |swallow| swallow.progress);
    let (at, radius) = (view.place(vector(pellet.position)), (pellet.radius + 1.0) * view.scale * left);
    let glow = radius * (2.6 + 0.3 * pulse) + 16.0 * view.scale * left;
    canvas.fill(Shape::glow(at, glow), colour.with_alpha(0.75 + 0.15 * pulse));
    canvas.fill(Shape::disc(at, radius), colour);
    canvas.fill(Shape::glow(at - radius * 0.15, radius * 1.2), WHITE.with_alpha(0.75));
}

/// The way to the nearest pellet, if one is close enough to be of interest.
fn gaze(head: Vec2, pellets: &[Pellet]) -> Option<Vec2> {
    let offsets = pellets.iter().map(|pellet| vector(pellet.position) - head);
    let nearest = offsets.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    (nearest.length() < 260.0).then(|| nearest.normalize_or_zero())
}

/// Draw it before the snake, which covers all but the rim.
fn outline(canvas: &mut Canvas, view: &Viewport, snake: &Snake) {
    for at in snake.segments.iter().copied().map(vector).filter(|&at| view.sees(at, 3.0 * snake.radius)) {
        canvas.fill(
            Shape::glow(view.place(at), 3.0 * snake.radius * view.scale),
            KILLER_COLOUR.with_alpha(0.3),
        );
        canvas.fill(Shape::disc(view.place(at), (snake.radius + 7.0) * view.scale), KILLER_COLOUR);
    }
}

fn flash(canvas: &mut Canvas, view: &Viewport, contact: Point, now: Duration) {
    let (at, pulse) = (view.place(vector(contact)), 1.0 + 0.2 * phase(now, 4.0).sin());
    canvas.fill(Shape::glow(at, 40.0 * pulse * view.scale), YELLOW.with_alpha(0.8));
    canvas.fill(Shape::disc(at, 6.0 * view.scale), WHITE);
}

fn names(canvas: &mut Canvas, scene: &Scene, killer: Option<SnakeId>, view: &Viewport) {
    for snake in scene.snakes.iter().filter(|snake| !snake.piece && view.sees(vector(snake.head), 150.0)) {
        let above =
            view.place(vector(snake.head) - vec2(0.0, snake.radius * 1.3)) / canvas.zoom - vec2(0.0, 13.0);
        let style = match snake.who.player {
            Some(_) => TextStyle::new(14.0, WHITE),
            None => TextStyle::new(12.0, Color::from_hex(0xc4ccdc)),
        };
        let width = canvas.measure(&snake.who.name, style);
        if width > 0.0 {
            canvas.rounded_rect(
                Rect::new(above.x - width / 2.0 - 7.0, above.y - 9.0, width + 14.0, 19.0),
                9.0,
                if Some(snake.who.id) == killer {
                    KILLER_COLOUR.with_alpha(0.85)
                } else {
                    BLACK.with_alpha(0.45)
                },
            );
        }
        canvas.write(&snake.who.name, above, style.centred());
        if scene.standings.leaders.first().is_some_and(|leader| leader.who.id == snake.who.id) {
            canvas.write("♛", above - vec2(0.0, 21.0), TextStyle::new(22.0, GOLD).centred().shadowed());
        }
    }
}
