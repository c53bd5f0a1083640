//! From a snake's points to the strip of quads that its body is painted on.

use krait_proto::client::Point;
use macroquad::prelude::{Vec2, vec2};

use crate::viewport::vector;

/// One straight piece of a spine. It meets its neighbours on the line that halves the angle between them, so
/// the pieces neither overlap nor leave gaps, and a translucent body is even.
#[derive(Clone, Copy, Debug)]
pub struct Bone {
    /// The end that is nearer to the head.
    pub start: Vec2,
    pub direction: Vec2,
    pub length: f32,
    /// Along the spine, from the head to `start`.
    pub from_head: f32,
    /// How far each joint leans along the bone for each pixel across it. `None` at the head and the tail.
    pub mitres: [Option<f32>; 2],
}

impl Bone {
    /// The quad that holds all within `reach` of the bone, as distances along and across it.
    pub fn corners(&self, reach: f32) -> [Vec2; 4] {
        let start = |across: f32| vec2(self.mitres[0].map_or(-reach, |lean| lean * across), across);
        let end =
            |across: f32| vec2(self.length + self.mitres[1].map_or(reach, |lean| lean * across), across);
        [start(-reach), end(-reach), end(reach), start(reach)]
    }

    pub fn place(&self, local: Vec2) -> Vec2 {
        self.start + self.direction.rotate(local)
    }
}

/// A free snake's spine. Nodes lie on whole pixels, which would show as a ripple in the highlight.
pub fn smoothed(segments: &[Point]) -> Vec<Vec2> {
    let mut spine: Vec<Vec2> = segments.iter().copied().map(vector).collect();
    // The tail can be very near the last segment, and the direction of so short a piece is only noise.
    if let [.., last, tail] = spine[..]
        && last.distance(tail) < 3.0
    {
        spine.swap_remove(spine.len() - 2);
    }
    for _ in 0..2 {
        let mut before = spine.first().copied().unwrap_or_default();
        for index in 1..spine.len().saturating_sub(1) {
            let here = spine[index];
            spine[index] = (before + here * 2.0 + spine[index + 1]) / 4.0;
            before = here;
        }
    }
    spine
}

/// A pivoting snake's spine: its two ends and every pivot, each exactly where it is.
pub fn with_corners(body: &[Point]) -> Vec<Vec2> {
    let mut spine: Vec<Vec2> = Vec::new();
    for point in body.iter().copied().map(vector) {
        match &mut spine[..] {
            [.., last] if last.distance(point) < 0.1 => {}
            [.., before, last] if (*last - *before).angle_between(point - *last).abs() < 0.3 => *last = point,
            _ => spine.push(point),
        }
    }
    spine
}

/// From the head to the tail.
pub fn bones(spine: &[Vec2]) -> Vec<Bone> {
    let mut bones: Vec<Bone> = Vec::with_capacity(spine.len());
    for pair in spine.windows(2) {
        let Some(direction) = (pair[1] - pair[0]).try_normalize() else { continue };
        let length = pair[0].distance(pair[1]);
        let mut bone = Bone { start: pair[0], direction, length, from_head: 0.0, mitres: [None; 2] };
        if let Some(last) = bones.last_mut() {
            // The tangent of half the turn. No rule allows a turn past a right angle.
            let lean = last.direction.perp_dot(direction) / (1.0 + last.direction.dot(direction)).max(1.0);
            (last.mitres[1], bone.mitres[0]) = (Some(-lean), Some(lean));
            bone.from_head = last.from_head + last.length;
        }
        bones.push(bone);
    }
    bones
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points<const N: usize>(places: [(f32, f32); N]) -> [Point; N] {
        places.map(|(x, y)| Point { x, y })
    }

    #[test]
    fn a_pivot_stays_on_its_pixel() {
        let body = points([(0., 0.), (3., 0.), (13., 0.), (17., 0.), (17., 0.), (17., 6.), (17., 16.)]);
        assert_eq!(with_corners(&body), [vec2(0., 0.), vec2(17., 0.), vec2(17., 16.)]);
    }

    #[test]
    fn smoothing_keeps_both_ends_and_flattens_a_ripple() {
        let spine = smoothed(&points([(0., 0.), (10., 1.), (20., -1.), (30., 1.), (40., 0.), (41., 0.)]));
        assert_eq!((spine[0], spine[4]), (vec2(0., 0.), vec2(41., 0.)));
        assert!(spine.iter().all(|point| point.y.abs() < 0.3), "{spine:?}");
    }

    #[test]
    fn neighbouring_bones_share_their_corners() {
        let bones = bones(&[vec2(0., 0.), vec2(50., 0.), vec2(50., 40.), vec2(50., 40.), vec2(60., 90.)]);
        assert_eq!(bones.iter().map(|bone| bone.from_head).collect::<Vec<_>>(), [0., 50., 90.]);
        for pair in bones.windows(2) {
            let [ahead, behind] = [pair[0], pair[1]].map(|bone| bone.corners(14.0).map(|at| bone.place(at)));
            assert!(ahead[1].distance(behind[0]) < 1e-3 && ahead[2].distance(behind[3]) < 1e-3);
        }
    }

    #[test]
    fn a_snake_without_length_has_no_bones() {
        for body in [&[][..], &points([(5., 5.)]), &points([(5., 5.), (5., 5.)])] {
            assert!(bones(&smoothed(body)).is_empty() && bones(&with_corners(body)).is_empty());
        }
    }
}
