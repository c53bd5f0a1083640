//! Cheap steering from one view: toward a goal, by the first lane that is clear.

use krait_proto::geometry::{IVec2, Vec2, length_squared};
use krait_proto::random::Random;
use krait_proto::snapshot::View;
use krait_proto::{Heading, Rules, Steering, SteeringMode};

const DECISIONS_PER_S: u16 = 10;
/// A lane is clear when nothing is in it for this far...
const LOOK_PX: f32 = 170.0;
/// ...and is this much wider, on each side, than two snakes need in order to pass.
const SPARE_PX: f32 = 10.0;
/// Bodies are thicker than this many gaps between nodes, so no more nodes need a look.
const NODE_STRIDE: usize = 3;
/// A pellet further than this is not worth a detour, and a nearer one than this is inside the turning circle.
const FORAGE_PX: (i64, i64) = (50, 400);
/// Waypoints keep this far from the walls; a crowd gathers this near to the centre.
const WALL_PX: i32 = 300;
const CROWD_PX: i32 = 500;
/// The chance that a decision starts a boost, and how many decisions one lasts.
const BOOST_CHANCE: f32 = 0.02;
const BOOST_DECISIONS: u8 = 6;
const EIGHTH_TURN: i32 = 0x2000;

#[derive(Clone, Copy, Debug)]
pub struct Pilot {
    crowds: bool,
    boost_left: u8,
    waypoint: Option<IVec2>,
    /// The first tick whose snapshot calls for a decision.
    next_tick: u64,
}

impl Pilot {
    pub fn new(crowds: bool) -> Self {
        Self { crowds, boost_left: 0, waypoint: None, next_tick: 0 }
    }

    /// New steering for `input_tick` on, if it is time for any.
    pub fn decide(
        &mut self,
        view: &View,
        input_tick: u64,
        rules: &Rules,
        random: &mut Random,
    ) -> Option<Steering> {
        let header = &view.header;
        let heading = header.own.filter(|_| header.tick >= self.next_tick)?.motion.heading;
        self.next_tick = header.tick + u64::from(rules.tick_rate / DECISIONS_PER_S);
        let lead_px =
            input_tick.saturating_sub(header.tick) * u64::from(rules.speed) / u64::from(rules.tick_rate);
        let head = header.centre + heading.offset(lead_px.min(1000) as i32);

        let toward_goal = heading.turn_to(Heading::along(self.goal(view, head, rules, random) - head));
        let side = if toward_goal < 0 { -EIGHTH_TURN } else { EIGHTH_TURN };
        let pivots = rules.steering == SteeringMode::Pivot;
        let turns = match pivots {
            // Straight on until the goal is abreast.
            true if toward_goal.abs() < 2 * EIGHTH_TURN => [0, 2 * side, -2 * side, 0],
            true => [2 * side, 0, -2 * side, 0],
            false => [toward_goal.clamp(-EIGHTH_TURN, EIGHTH_TURN), -side, 2 * side, -2 * side],
        };
        let lanes = turns.map(|turn| heading.turned(turn));
        let room = room_px(view, head, lanes, rules);
        let best = (1..lanes.len()).fold(0, |best, lane| if room[lane] > room[best] { lane } else { best });
        if pivots && turns[best] != 0 {
            // Until a snapshot shows this pivot, a second decision would start from the wrong heading.
            self.next_tick = self.next_tick.max(input_tick + u64::from(rules.ticks_per_snapshot));
        }

        self.boost_left =
            if random.chance(BOOST_CHANCE) { BOOST_DECISIONS } else { self.boost_left.saturating_sub(1) };
        Some(Steering::new(lanes[best], self.boost_left > 0 && best == 0))
    }

    fn goal(&mut self, view: &View, head: IVec2, rules: &Rules, random: &mut Random) -> IVec2 {
        let middle = rules.world as i32 / 2;
        let reach = if self.crowds { CROWD_PX.min(middle - WALL_PX) } else { middle - WALL_PX };
        let is_far = |waypoint: &IVec2| waypoint.manhattan_distance(head) > WALL_PX as u32;
        let anywhere = || IVec2::new(random.between(-reach, reach), random.between(-reach, reach)) + middle;
        let waypoint = *self.waypoint.insert(self.waypoint.filter(is_far).unwrap_or_else(anywhere));
        if self.crowds && (head - middle).abs().max_element() > 2 * CROWD_PX {
            return waypoint;
        }
        let (mut goal, mut nearest) = (waypoint, FORAGE_PX.1.pow(2));
        for pellet in &view.pellets {
            let distance = length_squared(pellet.at - head);
            if distance < nearest && distance > FORAGE_PX.0.pow(2) {
                (goal, nearest) = (pellet.at, distance);
            }
        }
        goal
    }
}

/// How far a head can go along each lane, up to [`LOOK_PX`].
fn room_px(view: &View, head: IVec2, lanes: [Heading; 4], rules: &Rules) -> [f32; 4] {
    let directions = lanes.map(|lane| lane.offset(1024).as_vec2() / 1024.0);
    let mut room = directions.map(|direction| {
        let wall =
            Vec2::select(direction.cmpgt(Vec2::ZERO), rules.world as f32 - head.as_vec2(), head.as_vec2());
        (wall / direction.abs().max(Vec2::splat(1e-3))).min_element().min(LOOK_PX)
    });
    let own_radius = rules.radius(view.header.view_segments);
    let spacing = usize::from(rules.segment_spacing);
    for snake in &view.snakes {
        let mut nodes = view.nodes(snake);
        if Some(snake.id) == view.header.focus {
            // Only under pivot steering does its own body kill, and never the neck.
            let neck = if rules.steering == SteeringMode::Pivot {
                6 * usize::from(own_radius) / spacing
            } else {
                nodes.len()
            };
            nodes = &nodes[..nodes.len().saturating_sub(neck)];
        }
        let width = rules.contact_px(own_radius, snake.radius) as f32 + SPARE_PX;
        let near_px = (LOOK_PX + width) as i32;
        if (snake.head - head).abs().max_element() > near_px + (view.nodes(snake).len() * spacing) as i32 {
            continue;
        }
        let offsets = nodes.iter().rev().step_by(NODE_STRIDE).map(|&node| node - head);
        for offset in offsets.filter(|offset| offset.abs().max_element() < near_px) {
            for (room, direction) in room.iter_mut().zip(directions) {
                let (ahead, aside) = (direction.dot(offset.as_vec2()), direction.perp_dot(offset.as_vec2()));
                if ahead > 0.0 && aside.abs() < width {
                    *room = room.min(ahead);
                }
            }
        }
    }
    room
}

#[cfg(test)]
mod tests {
    use krait_proto::PelletId;
    use krait_proto::geometry::to_fine;
    use krait_proto::motion::Motion;
    use krait_proto::snapshot::{OwnSnake, Pellet};

    use super::*;

    /// Where a snake at `head`, going right, steers when one pellet lies at `food`.
    fn decision(steering: SteeringMode, head: (i32, i32), food: (i32, i32)) -> Heading {
        let (mut view, mut rules) = (View::default(), Rules::default());
        rules.steering = steering;
        view.header.centre = head.into();
        view.header.own =
            Some(OwnSnake { motion: Motion::new(to_fine(head.into()), Heading::RIGHT), score: 0 });
        view.pellets.push(Pellet { at: food.into(), id: PelletId(1), worth: 1 });
        Pilot::new(false).decide(&view, 0, &rules, &mut Random::new(1, 0)).unwrap().heading
    }

    #[test]
    fn it_steers_for_food() {
        let heading = decision(SteeringMode::Free, (5000, 5000), (5200, 5100));
        assert!(heading.turn_to(Heading::toward(200.0, 100.0)).abs() < 50, "{heading:?}");
        assert_eq!(decision(SteeringMode::Pivot, (5000, 5000), (5200, 4900)), Heading::RIGHT);
        assert_eq!(decision(SteeringMode::Pivot, (5000, 5000), (4999, 4900)), Heading::UP);
    }

    #[test]
    fn it_leaves_food_that_leads_into_a_wall() {
        for steering in [SteeringMode::Free, SteeringMode::Pivot] {
            assert_eq!(decision(steering, (15_900, 5000), (15_990, 5010)), Heading::DOWN);
        }
    }
}
