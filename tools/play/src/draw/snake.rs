//! One snake: its shadow or glow, its body and its eyes.

use std::time::Duration;

use macroquad::prelude::*;

use super::spine::{self, Bone};
use super::{Canvas, Shape, Skin, phase};
use crate::viewport::Viewport;

/// How far the shadow and the boost's glow reach from the spine, in radii. `body.frag` fades them out by then.
const HALO_RADII: f32 = 2.2;
/// The same for the body, whose head is a little wider than the rest.
const BODY_RADII: f32 = 1.25;
const INK: Color = Color::new(0.04, 0.04, 0.09, 1.0);

/// A snake as it is to look, in world pixels.
pub struct SnakeLook {
    /// From the head to the tail.
    pub spine: Vec<Vec2>,
    pub radius: f32,
    pub facing: Vec2,
    /// The way that its eyes look, if not ahead.
    pub gaze: Option<Vec2>,
    pub skin: Skin,
    pub boosting: bool,
    pub ghost: bool,
    /// A piece of a body has none.
    pub has_head: bool,
}

impl SnakeLook {
    pub fn draw(&self, canvas: &mut Canvas, view: &Viewport, now: Duration) {
        let mut bones = spine::bones(&self.spine);
        let Some(length) = bones.last().map(|tail| tail.from_head + tail.length) else { return };
        bones.retain(|bone| view.sees(bone.start, bone.length + 2.0 * HALO_RADII * self.radius));
        if bones.is_empty() {
            return;
        }
        let opacity = if self.ghost { 0.45 + 0.1 * phase(now, 3.0).sin() } else { 1.0 };
        let (material, pixel) = (&canvas.materials.body, 1.0 / (view.scale * screen_dpi_scale()));
        material.set_uniform("Base", self.skin.base.to_vec());
        material.set_uniform("Accent", self.skin.accent.to_vec());
        material.set_uniform("Build", vec4(self.radius, length, self.skin.pattern.into(), pixel));
        material.set_uniform("State", vec4(opacity, self.boosting.into(), phase(now, 3.0), 0.0));
        gl_use_material(material);
        // The shader tells the two layers apart by their colour.
        self.paint(canvas, view, &bones, HALO_RADII, BLACK);
        self.paint(canvas, view, &bones, BODY_RADII, WHITE);
        if self.has_head {
            self.eyes(canvas, view, opacity);
        }
    }

    /// From the tail on, so that a snake passes over its own body.
    fn paint(&self, canvas: &mut Canvas, view: &Viewport, bones: &[Bone], radii: f32, layer: Color) {
        for bone in bones.iter().rev() {
            let corners =
                bone.corners(self.radius * radii).map(|local| (view.place(bone.place(local)), local));
            let [start, end] = bone.mitres.map(Option::unwrap_or_default);
            canvas.draw_quad(corners, vec4(start, end, bone.length, bone.from_head), layer);
        }
    }

    fn eyes(&self, canvas: &mut Canvas, view: &Viewport, opacity: f32) {
        let (head, radius) = (view.place(self.spine[0]), self.radius * view.scale);
        let look = (self.facing * 0.6 + self.gaze.unwrap_or(self.facing)).normalize_or_zero();
        for side in [-1.0, 1.0] {
            let eye = head + self.facing.rotate(vec2(0.22, 0.54 * side)) * radius;
            let pupil = eye + look * radius * 0.17;
            for (centre, radii, colour) in [
                (eye, 0.52, INK.with_alpha(0.55)),
                (eye, 0.45, WHITE),
                (pupil, 0.26, INK),
                (pupil - radius * 0.09, 0.08, WHITE),
            ] {
                canvas.fill(Shape::disc(centre, radii * radius), colour.with_alpha(colour.a * opacity));
            }
        }
    }
}
