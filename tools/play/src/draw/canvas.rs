//! The materials, and the one soft-edged shape that makes discs, glows, bars and panels.

use macroquad::miniquad::{BlendFactor, BlendState, BlendValue, Equation};
use macroquad::prelude::*;

use super::lettering::Lettering;

/// The window for which panels and text are laid out. In others they are zoomed.
const LAYOUT: Vec2 = vec2(1100.0, 720.0);

pub(super) struct Materials {
    pub floor: Material,
    pub body: Material,
    shape: Material,
}

/// Shapes are placed in the window's pixels. Panels and text are placed in layout units of `zoom` pixels.
pub struct Canvas {
    pub window: Vec2,
    pub zoom: f32,
    pub(super) materials: Materials,
    pub(super) lettering: Lettering,
    quad: Mesh,
}

/// A box with round corners.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    centre: Vec2,
    half: Vec2,
    corner: f32,
    /// Whether it is light, which fades toward its edge and adds to what is behind it.
    glows: bool,
}

impl Shape {
    pub fn disc(centre: Vec2, radius: f32) -> Self {
        Self { centre, half: Vec2::splat(radius), corner: radius, glows: false }
    }

    pub fn glow(centre: Vec2, radius: f32) -> Self {
        Self { glows: true, ..Self::disc(centre, radius) }
    }
}

impl Canvas {
    pub fn new() -> Result<Self, macroquad::Error> {
        use UniformType::{Float1, Float2, Float4};
        let floor = [
            ("Camera", Float2),
            ("Walls", Float4),
            ("Boundary", Float4),
            ("Reach", Float2),
            ("Pixel", Float1),
        ];
        let body = [("Base", Float4), ("Accent", Float4), ("Build", Float4), ("State", Float4)];
        let materials = Materials {
            floor: material(include_str!("shaders/floor.frag"), &floor)?,
            body: material(include_str!("shaders/body.frag"), &body)?,
            shape: material(include_str!("shaders/shape.frag"), &[])?,
        };
        let quad = Mesh { vertices: Vec::new(), indices: vec![0, 1, 2, 0, 2, 3], texture: None };
        Ok(Self { window: LAYOUT, zoom: 1.0, materials, lettering: Lettering::new()?, quad })
    }

    pub fn begin(&mut self, window: Vec2) -> Result<(), macroquad::Error> {
        // In steps, so that dragging the window's corner does not fill the glyph cache with sizes.
        self.zoom = (((window / LAYOUT).min_element() * 8.0).round() / 8.0).clamp(0.5, 4.0);
        self.window = window;
        self.lettering.update()
    }

    /// The window's size in layout units.
    pub fn size(&self) -> Vec2 {
        self.window / self.zoom
    }

    /// Whether a click in the window is on an area in layout units.
    pub fn is_hit(&self, area: Rect, click: Option<Vec2>) -> bool {
        click.is_some_and(|click| area.contains(click / self.zoom))
    }

    pub fn fill(&mut self, shape: Shape, colour: Color) {
        // One pixel more leaves room for the smoothed edge.
        let corners = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)];
        let offsets = corners.map(|corner| corner * (shape.half + 1.0));
        // The shader smooths over one of the display's pixels, of which a dense display has several to the window's.
        let scale = screen_dpi_scale();
        let details = (shape.half.extend(shape.corner) * scale).extend(f32::from(shape.glows));
        gl_use_material(&self.materials.shape);
        self.draw_quad(offsets.map(|offset| (shape.centre + offset, offset * scale)), details, colour);
    }

    /// A circle of dots, in the window's pixels, turned by `angle`.
    pub fn dotted_ring(
        &mut self,
        (centre, radius): (Vec2, f32),
        (count, dot_radius): (u32, f32),
        angle: f32,
        colour: Color,
    ) {
        for dot in 0..count {
            let way = Vec2::from_angle(angle + std::f32::consts::TAU * dot as f32 / count as f32);
            self.fill(Shape::disc(centre + way * radius, dot_radius), colour);
        }
    }

    /// A rounded rectangle, in layout units.
    pub fn rounded_rect(&mut self, area: Rect, corner: f32, colour: Color) {
        let (centre, half) = (area.center() * self.zoom, area.size() * self.zoom / 2.0);
        self.fill(
            Shape { centre, half, corner: (corner * self.zoom).min(half.min_element()), glows: false },
            colour,
        );
    }

    /// Each corner is a place in the window and the shader's own coordinates for it.
    pub(super) fn draw_quad(&mut self, corners: [(Vec2, Vec2); 4], details: Vec4, colour: Color) {
        let vertex = |(at, local): (Vec2, Vec2)| Vertex {
            normal: details,
            ..Vertex::new2(at.extend(0.0), local, colour)
        };
        self.quad.vertices.clear();
        self.quad.vertices.extend(corners.map(vertex));
        draw_mesh(&self.quad);
    }
}

/// Shaders give colours already multiplied by alpha, so that one blend serves both paint and light.
fn material(fragment: &str, uniforms: &[(&str, UniformType)]) -> Result<Material, macroquad::Error> {
    let over =
        BlendState::new(Equation::Add, BlendFactor::One, BlendFactor::OneMinusValue(BlendValue::SourceAlpha));
    load_material(
        ShaderSource::Glsl { vertex: include_str!("shaders/quad.vert"), fragment },
        MaterialParams {
            pipeline_params: PipelineParams { color_blend: Some(over), ..PipelineParams::default() },
            uniforms: uniforms.iter().map(|&(name, kind)| UniformDesc::new(name, kind)).collect(),
            ..MaterialParams::default()
        },
    )
}
