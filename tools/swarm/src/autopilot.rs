//! Cheap steering from one view: toward a goal, in the direction that best trades free space against detour.

use krait_proto::boundary::{Boundary, Disc};
use krait_proto::geometry::{Area, FINE, HeadingExt, IVec2, Vec2, length_squared};
use krait_proto::random::Random;
use krait_proto::rules::RulesExt;
use krait_proto::snapshot::{SeenSnake, View};
use krait_proto::{Heading, Rules, Steering, SteeringMode};

use crate::nearby::Nearby;

const DECISIONS_PER_S: u16 = 10;
/// A lane is a straight strip from the head. This many are tried, evenly spaced around it. The first is straight on.
const LANES: usize = 8;
const LANE_TURN: i32 = 0x10000 / LANES as i32;
/// A lane is clear when nothing is in it for this far...
const LOOK_PX: f32 = 280.0;
/// ...and is this much wider, on each side, than two snakes need in order to pass.
const SPARE_PX: f32 = 4.0;
/// An obstacle beside a lane counts as one in it, this much further on for each pixel that it is aside.
const PX_PER_PX_ASIDE: f32 = 3.0;
/// Another head may be anywhere this far ahead by the time that a turn has begun.
const HEAD_ADVANCE_PX: [f32; 4] = [0.0, 40.0, 80.0, 120.0];
/// The clearance that the autopilot gives up to be one lane nearer to its goal, or to turn one lane less.
const DETOUR_PX: f32 = 10.0;
const SWERVE_PX: f32 = 9.0;
/// The same under `--pattern crowd`. It is larger, or the snakes would keep their distance and never gather.
const CROWD_DETOUR_PX: f32 = 30.0;
/// Only every third node is checked: a body is thicker than the gap that this leaves.
const NODE_STRIDE: usize = 3;
/// A pellet further than this is not worth a detour, and a nearer one than this is inside the turning circle.
const FORAGE_PX: (i64, i64) = (80, 300);
/// Waypoints keep this far from the walls; a crowd gathers this near to the centre.
const WALL_PX: i32 = 300;
const CROWD_PX: i32 = 500;
/// It makes for the middle of a game's boundary once it is this near to where that will be in this long.
const BOUNDARY_PX: f32 = 400.0;
const BOUNDARY_WARNING_S: u64 = 2;
/// The chance that a decision starts a boost, and how many decisions one lasts.
const BOOST_CHANCE: f32 = 0.02;
const BOOST_DECISIONS: u8 = 3;

#[derive(Clone, Debug)]
pub struct Autopilot {
    crowds: bool,
    /// Where a game's boundary will soon be.
    boundary: Option<Disc>,
    boost_left: u8,
    waypoint: Option<IVec2>,
    /// The last heading asked for, which snapshots are slow to show.
    asked: Option<Heading>,
    /// The first tick whose snapshot calls for a decision.
    next_tick: u64,
    nearby: Nearby,
}

impl Autopilot {
    pub fn new(crowds: bool) -> Self {
        Self {
            crowds,
            boundary: None,
            boost_left: 0,
            waypoint: None,
            asked: None,
            next_tick: 0,
            nearby: Nearby::default(),
        }
    }

    #[inline]
    pub fn heed(&mut self, boundary: Option<Boundary>, tick: u64, rules: &Rules) {
        self.boundary = boundary
            .map(|boundary| boundary.at((tick + BOUNDARY_WARNING_S * u64::from(rules.tick_rate)) as f64));
    }

    /// New steering for `input_tick` on, if it is time for any. `pellets_in` shows a forager those in an area.
    pub fn decide(
        &mut self,
        view: &View,
        pellets_in: impl FnOnce(Area, &mut Forager),
        input_tick: u64,
        rules: &Rules,
        random: &mut Random,
    ) -> Option<Steering> {
        let header = &view.header;
        if header.own.is_none() {
            self.asked = None;
            self.nearby.forget();
        }
        let seen = header.own.filter(|_| header.tick >= self.next_tick)?.motion.heading;
        self.next_tick = header.tick + u64::from(rules.tick_rate / DECISIONS_PER_S);
        let pivots = rules.steering == SteeringMode::Pivot;

        // Where the snake will be when this decision takes effect.
        let lead_s = (input_tick.saturating_sub(header.tick) as f32 / f32::from(rules.tick_rate)).min(2.0);
        let most = if pivots { 0 } else { (rules.turn_rate as f32 * lead_s * Heading::PER_RADIAN) as i32 };
        let turn = seen.turn_to(self.asked.unwrap_or(seen)).clamp(-most, most);
        let head = header.centre + seen.turned(turn / 2).offset((lead_s * f32::from(rules.speed)) as i32);
        let heading = seen.turned(turn);

        self.nearby.prefetch();
        let to_goal = heading.turn_to(Heading::along(self.goal(pellets_in, head, rules, random) - head));
        let mut obstacles =
            self.nearby.others(view, head, LOOK_PX as u32 + 2 * u32::from(rules.max_radius), rules);
        // Only under pivot steering does a snake's own body kill.
        obstacles.extend(header.focus.filter(|_| pivots).and_then(|own| view.snake(own)));
        let clearance = clearance_px(view, &obstacles, head, heading, rules);
        let detour_px = if self.crowds { CROWD_DETOUR_PX } else { DETOUR_PX };
        let score = |lane: i32| {
            let clearance_in = |lane: i32| clearance[lane.rem_euclid(LANES as i32) as usize];
            // A free turn sweeps through the lanes between.
            let swept =
                (1..lane.abs()).filter(|_| !pivots).map(|on_way| clearance_in(on_way * lane.signum()));
            let detour = (to_goal - lane * LANE_TURN).abs() as f32 / LANE_TURN as f32;
            let clearance = clearance_in(lane).min(2.0 * swept.fold(LOOK_PX, f32::min));
            clearance - detour_px * detour - SWERVE_PX * lane.abs() as f32
        };
        let lanes: &[i32] = if pivots { &[0, 2, -2] } else { &[0, 1, -1, 2, -2, 3, -3] };
        let (_, lane) = lanes.iter().map(|&lane| (score(lane), lane)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_open = clearance.iter().all(|&px| px == LOOK_PX);
        let turn = if is_open && !pivots { to_goal.clamp(-LANE_TURN, LANE_TURN) } else { lane * LANE_TURN };
        if pivots && turn != 0 {
            // Until a snapshot shows this pivot, a second decision would start from the wrong heading.
            self.next_tick = self.next_tick.max(input_tick + u64::from(rules.ticks_per_snapshot));
        }

        self.boost_left =
            if random.chance(BOOST_CHANCE) { BOOST_DECISIONS } else { self.boost_left.saturating_sub(1) };
        Some(Steering::new(*self.asked.insert(heading.turned(turn)), self.boost_left > 0 && is_open))
    }

    fn goal(
        &mut self,
        pellets_in: impl FnOnce(Area, &mut Forager),
        head: IVec2,
        rules: &Rules,
        random: &mut Random,
    ) -> IVec2 {
        if let Some(boundary) =
            self.boundary.filter(|boundary| boundary.room_px(head.as_vec2()) < BOUNDARY_PX)
        {
            self.waypoint = None;
            return boundary.centre.as_ivec2();
        }
        let middle = rules.world as i32 / 2;
        let reach = if self.crowds { CROWD_PX.min(middle - WALL_PX) } else { middle - WALL_PX };
        let is_far = |waypoint: &IVec2| waypoint.manhattan_distance(head) > WALL_PX as u32;
        let anywhere = || IVec2::new(random.between(-reach, reach), random.between(-reach, reach)) + middle;
        let waypoint = *self.waypoint.insert(self.waypoint.filter(is_far).unwrap_or_else(anywhere));
        if self.crowds && (head - middle).abs().max_element() > 2 * CROWD_PX {
            return waypoint;
        }
        let mut forager = Forager { head, goal: waypoint, nearest: FORAGE_PX.1.pow(2) };
        pellets_in(Area::square(head, FORAGE_PX.1 as i32), &mut forager);
        forager.goal
    }
}

/// The search for the nearest pellet that is worth going for.
pub struct Forager {
    head: IVec2,
    goal: IVec2,
    /// The squared distance that a pellet must beat.
    nearest: i64,
}

impl Forager {
    #[inline]
    pub fn see(&mut self, pellet: IVec2) {
        let distance = length_squared(pellet - self.head);
        if distance < self.nearest && distance > FORAGE_PX.0.pow(2) {
            (self.goal, self.nearest) = (pellet, distance);
        }
    }
}

/// How far a head can go along each lane, up to [`LOOK_PX`].
fn clearance_px(
    view: &View,
    obstacles: &[&SeenSnake],
    head: IVec2,
    heading: Heading,
    rules: &Rules,
) -> [f32; LANES] {
    let ways: [Vec2; LANES] = std::array::from_fn(|lane| {
        heading.turned(lane as i32 * LANE_TURN).offset(FINE).as_vec2() / FINE as f32
    });
    let mut clearance = ways.map(|way| {
        let wall = Vec2::select(way.cmpgt(Vec2::ZERO), rules.world as f32 - head.as_vec2(), head.as_vec2());
        (wall / way.abs().max(Vec2::splat(1e-3))).min_element().min(LOOK_PX)
    });
    let own_radius = rules.radius(view.header.view_segments);
    for snake in obstacles {
        let width = rules.contact_px(own_radius, snake.radius) as f32 + SPARE_PX;
        let mut block = |offset: Vec2| {
            for (clearance, way) in clearance.iter_mut().zip(ways) {
                let (ahead, aside) = (way.dot(offset), way.perp_dot(offset));
                let free = ahead + PX_PER_PX_ASIDE * (aside.abs() - width).max(0.0);
                *clearance = if (ahead > 0.0) & (free < *clearance) { free } else { *clearance };
            }
        };
        let (nodes, near_px) = (view.nodes(snake), (LOOK_PX + width) as u32);
        let is_own = Some(snake.id) == view.header.focus;
        if let Some(&behind) = nodes.iter().rev().take(NODE_STRIDE).next_back().filter(|_| !is_own) {
            let way = (snake.head - behind).as_vec2().normalize_or_zero();
            HEAD_ADVANCE_PX.iter().for_each(|px| block((snake.head - head).as_vec2() + way * px));
        }
        // A snake's own neck never kills it.
        let harmless =
            if is_own { 4 * usize::from(snake.radius) / usize::from(rules.segment_spacing) } else { 0 };
        // A node that is far off shows that the next several are too, so they need not be read.
        let stride_px = NODE_STRIDE as u32 * (u32::from(rules.segment_spacing) + 1);
        let (strides_per_px, mut behind_head) = (1.0 / stride_px as f32, harmless);
        while let Some(&node) = nodes.iter().rev().nth(behind_head) {
            let px = node.chebyshev_distance(head);
            if px < near_px {
                block((node - head).as_vec2());
            }
            behind_head += NODE_STRIDE * (1 + (px.saturating_sub(near_px) as f32 * strides_per_px) as usize);
        }
    }
    clearance
}

#[cfg(test)]
mod tests {
    use krait_proto::geometry::to_fine;
    use krait_proto::motion::Motion;
    use krait_proto::snapshot::OwnSnake;

    use super::*;

    /// Where a snake at `head`, going right, steers when one pellet lies at `food`.
    fn decision(steering: SteeringMode, head: (i32, i32), food: (i32, i32)) -> Heading {
        let (mut view, mut rules) = (View::default(), Rules::default());
        rules.steering = steering;
        view.header.centre = head.into();
        view.header.own =
            Some(OwnSnake { motion: Motion::new(to_fine(head.into()), Heading::RIGHT), score: 0 });
        Autopilot::new(false)
            .decide(&view, |_, forager| forager.see(food.into()), 0, &rules, &mut Random::new(1, 0))
            .unwrap()
            .heading
    }

    #[test]
    fn it_steers_for_food() {
        let heading = decision(SteeringMode::Free, (5000, 5000), (5200, 5100));
        assert!(heading.turn_to(Heading::toward(200.0, 100.0)).abs() < 50, "{heading:?}");
        assert_eq!(decision(SteeringMode::Pivot, (5000, 5000), (5200, 4900)), Heading::RIGHT);
        assert_eq!(decision(SteeringMode::Pivot, (5000, 5000), (4999, 4850)), Heading::UP);
    }

    #[test]
    fn a_crowd_heads_for_the_centre() {
        let (mut view, rules) = (View::default(), Rules::default());
        view.header.centre = IVec2::new(8000, 2000);
        let motion = Motion::new(to_fine(view.header.centre), Heading::RIGHT);
        view.header.own = Some(OwnSnake { motion, score: 0 });
        let steering =
            Autopilot::new(true).decide(&view, |_, _| {}, 0, &rules, &mut Random::new(1, 0)).unwrap();
        assert_eq!(steering.heading, Heading::RIGHT.turned(LANE_TURN));
    }

    #[test]
    fn it_leaves_food_that_leads_into_a_wall() {
        for steering in [SteeringMode::Free, SteeringMode::Pivot] {
            assert_eq!(decision(steering, (15_900, 5000), (15_990, 5010)), Heading::DOWN, "{steering:?}");
        }
    }
}
