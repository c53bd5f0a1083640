//! The circle that a game keeps heads inside.

use bitcode::{Decode, Encode};

use crate::geometry::Vec2;

/// In pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Circle {
    pub x: u32,
    pub y: u32,
    pub radius: u32,
}

/// It moves evenly from one circle to another, so one message tells a client where it is in every tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Boundary {
    pub from: Circle,
    pub to: Circle,
    /// It is at `from` in this tick, and at `to` that many later.
    pub start_tick: u64,
    pub ticks: u32,
}

/// Where a boundary is at one instant, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Disc {
    pub centre: Vec2,
    pub radius: f32,
}

impl Disc {
    /// How far inside a point is. It is negative outside.
    #[inline]
    pub fn room_px(&self, point: Vec2) -> f32 {
        self.radius - point.distance(self.centre)
    }
}

impl Boundary {
    pub fn at(&self, tick: f64) -> Disc {
        let share =
            if self.ticks == 0 { 1.0 } else { (tick - self.start_tick as f64) / f64::from(self.ticks) };
        let blend = |from: u32, to: u32| {
            (f64::from(from) + (f64::from(to) - f64::from(from)) * share.clamp(0.0, 1.0)) as f32
        };
        let Self { from, to, .. } = self;
        Disc {
            centre: Vec2::new(blend(from.x, to.x), blend(from.y, to.y)),
            radius: blend(from.radius, to.radius),
        }
    }
}
