//! Which part of the world the window shows.

use krait_proto::client::Point;
use macroquad::prelude::{Vec2, vec2};

#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    pub window: Vec2,
    pub camera: Vec2,
    /// Window pixels to a world pixel.
    pub scale: f32,
}

impl Viewport {
    /// Fills the window from within the view that the server grants. A window of another shape crops
    /// that view, so that no shape lets a player see further.
    pub fn new(window: Vec2, camera: Point, view_size: [f32; 2]) -> Self {
        Self { window, camera: vector(camera), scale: (window / Vec2::from(view_size)).max_element() }
    }

    /// Where a place in the world is in the window.
    pub fn place(&self, world: Vec2) -> Vec2 {
        (world - self.camera) * self.scale + self.window / 2.0
    }

    /// Half the width and height of what is seen, in world pixels.
    pub fn reach(&self) -> Vec2 {
        self.window / (2.0 * self.scale)
    }

    /// Whether anything within `margin` world pixels of a place is in the window.
    pub fn sees(&self, world: Vec2, margin: f32) -> bool {
        (world - self.camera).abs().cmple(self.reach() + margin).all()
    }
}

pub fn vector(point: Point) -> Vec2 {
    vec2(point.x, point.y)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(width: f32, height: f32, view_size: [f32; 2]) -> Vec2 {
        (Viewport::new(vec2(width, height), Point::default(), view_size).reach() * 2.0).round()
    }

    #[test]
    fn no_shape_or_size_of_window_sees_further() {
        let view = [1920.0, 1080.0];
        assert_eq!([seen(1280.0, 720.0, view), seen(7680.0, 4320.0, view)], [Vec2::from(view); 2]);
        assert_eq!(seen(5120.0, 1440.0, view), vec2(1920.0, 540.0));
        assert_eq!(seen(500.0, 1000.0, view), vec2(540.0, 1080.0));
    }

    #[test]
    fn a_larger_view_zooms_out_around_the_camera() {
        let viewport = Viewport::new(vec2(960.0, 540.0), Point { x: 5000.0, y: 100.0 }, [3840.0, 2160.0]);
        assert_eq!(viewport.place(vec2(5400.0, 100.0)), vec2(580.0, 270.0));
        assert!(viewport.sees(vec2(6930.0, 0.0), 20.0) && !viewport.sees(vec2(6930.0, 0.0), 0.0));
    }
}
