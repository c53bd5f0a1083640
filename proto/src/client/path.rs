//! A trail measured from its oldest node, so that a body is a stretch of it.

use super::{Point, Snake};
use crate::geometry::{IVec2, Vec2};
use crate::{Heading, Rules, SteeringMode};

/// Nodes lie on whole pixels, so a direction taken over less than this would tremble.
const CHORD_PX: f32 = 14.0;
/// The usual [`Correction::taper_px`].
const TAPER_PX: f32 = 120.0;
/// Points in a body, for each segment of the longest: well above its nodes and pivots. Each snake in a scene keeps its buffer, so without
/// this a server could pass one huge body from place to place, and leave a megabyte in each.
const BENDS_PER_SEGMENT: usize = 10;

/// From where a head is on its path to where it is drawn.
#[derive(Clone, Copy, Debug)]
pub(super) struct Correction {
    pub offset: Vec2,
    /// The body is moved less and less over this distance from the head.
    pub taper_px: f32,
}

impl Correction {
    pub fn of(offset: Vec2) -> Self {
        Self { offset, taper_px: TAPER_PX }
    }
}

#[derive(Clone, Copy, Debug)]
struct PathPoint {
    point: Vec2,
    along_px: f32,
}

#[derive(Debug)]
pub(super) struct Path {
    points: Vec<PathPoint>,
    pub spacing_px: f32,
    pivots: bool,
    /// The longest body that the rules allow.
    longest_px: f32,
    max_bends: usize,
}

impl Path {
    pub fn new(rules: &Rules) -> Self {
        let spacing_px = f32::from(rules.segment_spacing);
        Self {
            points: Vec::new(),
            spacing_px,
            pivots: rules.steering == SteeringMode::Pivot,
            longest_px: f32::from(rules.max_segments) * spacing_px,
            max_bends: usize::from(rules.max_segments) * BENDS_PER_SEGMENT,
        }
    }

    /// Starts again with at least one node, oldest first.
    pub fn reset(&mut self, nodes: &[IVec2]) {
        self.points.clear();
        self.points.push(PathPoint { point: nodes[0].as_vec2(), along_px: 0.0 });
        self.lay(&nodes[1..]);
    }

    pub fn lay(&mut self, nodes: &[IVec2]) {
        for node in nodes.iter().map(|node| node.as_vec2()) {
            self.extend(node, self.gap_px(self.end().point, node));
        }
    }

    /// Free steering lays nodes at an exact spacing, which their rounded places only approximate.
    fn gap_px(&self, from: Vec2, to: Vec2) -> f32 {
        if self.pivots { from.distance(to) } else { self.spacing_px }
    }

    pub fn extend(&mut self, point: Vec2, by_px: f32) {
        self.points.push(PathPoint { point, along_px: self.length_px() + by_px });
    }

    /// How far a head is past the newest node.
    pub fn neck_px(&self, head: Vec2) -> f32 {
        self.end().point.distance(head).min(self.spacing_px)
    }

    /// Goes on straight ahead.
    pub fn continue_for(&mut self, px: f32) {
        self.extend(self.end().point + self.direction(self.length_px()) * px, px);
    }

    fn end(&self) -> PathPoint {
        self.points[self.points.len() - 1]
    }

    pub fn length_px(&self) -> f32 {
        self.end().along_px
    }

    /// From the head to the tail of a snake with these nodes: a whole number of segments.
    pub fn body_px(&self, nodes: &[IVec2]) -> f32 {
        let px: f32 = nodes.windows(2).map(|pair| self.gap_px(pair[0].as_vec2(), pair[1].as_vec2())).sum();
        (px / self.spacing_px).floor() * self.spacing_px
    }

    pub fn point(&self, along_px: f32) -> Vec2 {
        let next = self.points.partition_point(|mark| mark.along_px < along_px);
        match (next.checked_sub(1).map(|index| self.points[index]), self.points.get(next)) {
            (Some(from), Some(to)) => {
                // Not `lerp`, which can stray from a pivot's row or column by a rounding error.
                from.point
                    + (to.point - from.point) * ((along_px - from.along_px) / (to.along_px - from.along_px))
            }
            (Some(last), None) => last.point,
            (None, _) => self.points[0].point,
        }
    }

    fn direction(&self, along_px: f32) -> Vec2 {
        if self.pivots {
            let next = self.points.partition_point(|mark| mark.along_px < along_px);
            let next = next.clamp(1, self.points.len() - 1);
            (self.points[next].point - self.points[next - 1].point).normalize_or_zero()
        } else {
            (self.point(along_px) - self.point(along_px - CHORD_PX)).normalize_or_zero()
        }
    }

    /// Gives `snake` the stretch from `tail_px` to `head_px`, with its front moved by `correction`.
    pub fn shape(&self, tail_px: f32, head_px: f32, correction: Correction, snake: &mut Snake) {
        let tail_px = tail_px.max(head_px - self.longest_px).max(0.0).min(head_px);
        let place = |point: Vec2, along_px: f32| {
            Point::at(
                point
                    + correction.offset
                        * (1.0 - (head_px - along_px) / correction.taper_px.max(1.0)).max(0.0),
            )
        };
        let at = |along_px: f32| place(self.point(along_px), along_px);
        let direction = self.direction(head_px);
        snake.head = at(head_px);
        snake.heading = Heading::toward(direction.x, direction.y);

        let between =
            self.points.iter().rev().filter(|mark| mark.along_px > tail_px && mark.along_px < head_px);
        snake.body.clear();
        snake.body.push(snake.head);
        snake.body.extend(between.take(self.max_bends).map(|mark| place(mark.point, mark.along_px)));
        snake.body.push(at(tail_px));

        // The slack keeps rounding from adding and removing a segment on top of the tail.
        let before_tail = ((head_px - tail_px) / self.spacing_px - 0.01).ceil().max(1.0) as u16;
        snake.segments.clear();
        snake.segments.extend((0..before_tail).map(|index| at(head_px - f32::from(index) * self.spacing_px)));
        snake.segments.push(at(tail_px));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::HeadingExt;

    #[test]
    fn a_heap_of_nodes_on_one_pixel_makes_a_bounded_body() {
        let mut path = Path::new(&Rules { steering: SteeringMode::Pivot, ..Rules::default() });
        path.reset(&[vec![IVec2::ZERO], vec![IVec2::new(10, 0); 60_000], vec![IVec2::new(20, 0)]].concat());
        let mut snake = Snake::default();
        path.shape(0.0, 20.0, Correction::of(Vec2::ZERO), &mut snake);
        assert_eq!(snake.body.len(), 4000 + 2);
    }

    #[test]
    fn a_body_turns_on_the_pivot_and_its_segments_keep_their_spacing() {
        let mut path = Path::new(&Rules { steering: SteeringMode::Pivot, ..Rules::default() });
        path.reset(&[(0, 0), (10, 0), (13, 0), (13, 7), (13, 17)].map(IVec2::from));
        let mut snake = Snake::default();
        path.shape(2.5, 25.0, Correction::of(Vec2::ZERO), &mut snake);
        let pairs = |points: &[Point]| points.iter().map(|point| (point.x, point.y)).collect::<Vec<_>>();
        assert_eq!(pairs(&snake.body), [(13.0, 12.0), (13.0, 7.0), (13.0, 0.0), (10.0, 0.0), (2.5, 0.0)]);
        assert_eq!(pairs(&snake.segments), [(13.0, 12.0), (13.0, 2.0), (5.0, 0.0), (2.5, 0.0)]);
        assert_eq!(snake.heading.squared_off(), Heading::DOWN);
    }
}
