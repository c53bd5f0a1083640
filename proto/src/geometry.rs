//! Fixed-point positions and headings, which give the same answer on every machine.
//!
//! x grows to the right and y downward. A position is in whole pixels (`_px`) or in *fine* units.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

pub use glam::{IVec2, Vec2};

/// Fine units in a pixel, as a power of two.
pub const FINE_BITS: u32 = 8;
/// Fine units in a pixel.
pub const FINE: i32 = 1 << FINE_BITS;

/// The pixel nearest to a fine position.
#[inline]
pub fn to_pixel(fine: IVec2) -> IVec2 {
    (fine + FINE / 2) >> FINE_BITS
}

#[inline]
pub fn to_fine(pixel: IVec2) -> IVec2 {
    pixel << FINE_BITS
}

/// The squared length of an offset, without overflow.
#[inline]
pub fn length_squared(offset: IVec2) -> i64 {
    offset.as_i64vec2().length_squared()
}

/// A direction, in 65,536ths of a turn clockwise from the right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Heading(pub u16);

impl Heading {
    /// Toward greater x.
    pub const RIGHT: Self = Self(0);
    /// Toward greater y.
    pub const DOWN: Self = Self(0x4000);
    /// Toward smaller x.
    pub const LEFT: Self = Self(0x8000);
    /// Toward smaller y.
    pub const UP: Self = Self(0xc000);

    /// The heading of an angle from the x axis toward the y axis.
    pub fn from_radians(radians: f32) -> Self {
        Self((radians * Self::PER_RADIAN).round() as i64 as u16)
    }

    /// The angle from the x axis toward the y axis, from 0 to 2π.
    pub fn radians(self) -> f32 {
        f32::from(self.0) / Self::PER_RADIAN
    }

    /// The heading that points along `(x, y)`, to 0.1°.
    #[inline]
    pub fn toward(x: f32, y: f32) -> Self {
        // The platform's arctangent differs between machines; these basic operations do not.
        let (across, along) = (x.abs().min(y.abs()), x.abs().max(y.abs()));
        let slope = across / along.max(f32::MIN_POSITIVE);
        let square = slope * slope;
        let octant = slope * (0.995_354 + square * (-0.288_679 + square * 0.079_331));
        let quadrant = if y.abs() > x.abs() { FRAC_PI_2 - octant } else { octant };
        let half = if x < 0.0 { PI - quadrant } else { quadrant };
        Self((half.copysign(y) * Self::PER_RADIAN) as i32 as u16)
    }
}

/// The fixed-point arithmetic of a [`Heading`], kept apart from its public interface.
pub trait HeadingExt {
    /// Units of a heading in one radian.
    const PER_RADIAN: f32;

    /// The heading that points along `offset`.
    fn along(offset: IVec2) -> Self;

    /// The turn to `other` by the shorter way; clockwise is positive.
    fn turn_to(self, other: Self) -> i32;

    /// This heading after a clockwise `turn`.
    fn turned(self, turn: i32) -> Self;

    /// The nearest of right, down, left and up.
    fn squared_off(self) -> Self;

    /// The offset that lies `distance` this way, in the unit of `distance`, which is below 2^16.
    fn offset(self, distance: i32) -> IVec2;
}

impl HeadingExt for Heading {
    const PER_RADIAN: f32 = 65536.0 / TAU;

    #[inline]
    fn along(offset: IVec2) -> Self {
        Self::toward(offset.x as f32, offset.y as f32)
    }

    #[inline]
    fn turn_to(self, other: Self) -> i32 {
        i32::from(other.0.wrapping_sub(self.0) as i16)
    }

    #[inline]
    fn turned(self, turn: i32) -> Self {
        Self(self.0.wrapping_add(turn as u16))
    }

    #[inline]
    fn squared_off(self) -> Self {
        Self(self.0.wrapping_add(0x2000) & 0xc000)
    }

    #[inline]
    fn offset(self, distance: i32) -> IVec2 {
        let step = usize::from(self.0.wrapping_add(1 << (STEP_BITS - 1)) >> STEP_BITS);
        let unit = IVec2::new(SINES[(step + STEPS / 4) % STEPS].into(), SINES[step].into());
        (unit * distance + (1 << (UNIT_BITS - 1))) >> UNIT_BITS
    }
}

/// The table has one step for every 2^5 headings: 0.18°, in 4 KB.
const STEP_BITS: u32 = 5;
const STEPS: usize = 1 << (16 - STEP_BITS);
const UNIT_BITS: u32 = 14;

static SINES: [i16; STEPS] = {
    let mut sines = [0; STEPS];
    let mut step = 0;
    while step < STEPS / 2 {
        let angle = step as f64 * std::f64::consts::TAU / STEPS as f64;
        // The Taylor series, because `sin` cannot run at compile time.
        let (mut sine, mut term, mut power) = (0.0, angle, 1.0);
        while power < 25.0 {
            sine += term;
            term *= -angle * angle / ((power + 1.0) * (power + 2.0));
            power += 2.0;
        }
        sines[step] = (sine * (1 << UNIT_BITS) as f64 + 0.5) as i16;
        sines[step + STEPS / 2] = -sines[step];
        step += 1;
    }
    sines
};

/// The pixels from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub min: IVec2,
    pub max: IVec2,
}

impl Area {
    #[inline]
    pub fn around(centre: IVec2, reach: IVec2) -> Self {
        Self { min: centre - reach, max: centre + reach }
    }

    #[inline]
    pub fn square(centre: IVec2, reach: i32) -> Self {
        Self::around(centre, IVec2::splat(reach))
    }

    #[inline]
    pub fn grown(self, by: i32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    #[inline]
    pub fn contains(self, point: IVec2) -> bool {
        let (offset, size) = ((point - self.min).as_uvec2(), (self.max - self.min).as_uvec2());
        (offset.x <= size.x) & (offset.y <= size.y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_and_headings_agree_with_trigonometry() {
        for heading in (0..=u16::MAX).step_by(7).map(Heading) {
            let exact = Vec2::from_angle(heading.radians());
            assert!(heading.offset(10_000).as_vec2().distance(exact * 10_000.0) < 17.0, "{heading:?}");
            let error = heading.turn_to(Heading::toward(exact.x, exact.y));
            assert!(error.abs() < 18, "{heading:?} is off by {error}");
        }
    }

    #[test]
    fn the_four_directions_are_exact() {
        assert_eq!(Heading::RIGHT.offset(5888), IVec2::new(5888, 0));
        assert_eq!(Heading::DOWN.offset(5888), IVec2::new(0, 5888));
        assert_eq!(Heading::LEFT.offset(5888), IVec2::new(-5888, 0));
        assert_eq!(Heading::UP.offset(5888), IVec2::new(0, -5888));
    }
}
