//! The search: whether a rival could punish a move.
//!
//! A rollout expects rivals to go straight on, or to flee. The search expects nothing. It has three plies, all
//! played with the game's own physics: the hunter's move, each *reply* that a head nearby could make, and the
//! hunter's best *escape* from that reply. A move is risky as far as some replies leave no escape with room to spare.

use krait_proto::geometry::{HeadingExt, IVec2, to_pixel};
use krait_proto::motion::{Motion, Physics};
use krait_proto::{Heading, Rules, Steering, SteeringMode};

use super::QUARTER_TURN;
use super::outline_distance::gap_px;
use super::rollout::coarse_rules;
use super::surroundings::{Rival, Surroundings};

/// How far it looks ahead, in the steps of a rollout.
const STEPS: usize = 14;
/// Steps before an escape can begin: one to make the move, and two to tell one reply from another.
const COMMITTED_STEPS: usize = 3;
/// The heads that reply: the nearest few within this distance.
const THREATS: usize = 3;
const THREAT_PX: f32 = 260.0;
/// Room beyond touching that makes an escape sure.
const MARGIN_PX: i32 = 8;
/// Moves whose risk is remembered during a decision. Most manoeuvres begin with one of a few.
const KNOWN_MOVES: usize = 16;

/// Up to two turns, each as its step and the angle from the first heading.
type Turns = [(usize, i32); 2];
const STRAIGHT_ON: Turns = [(0, 0); 2];
const NEARLY_ROUND: i32 = 2 * QUARTER_TURN - 0x400;
/// Each is also played to the other side, and with and without boost.
const FREE_TURNS: [Turns; 3] =
    [[(0, QUARTER_TURN * 2 / 5); 2], [(0, QUARTER_TURN); 2], [(0, NEARLY_ROUND); 2]];
const PIVOT_TURNS: [Turns; 3] =
    [[(0, QUARTER_TURN); 2], [(3, QUARTER_TURN); 2], [(0, QUARTER_TURN), (3, 2 * QUARTER_TURN)]];
const PLANS: usize = 2 * (1 + 2 * FREE_TURNS.len());

/// A head's place after each step.
type Path = [IVec2; STEPS];

/// A way to steer that heeds nothing.
#[derive(Clone, Copy)]
struct Plan {
    turns: Turns,
    boost: bool,
}

struct Reply {
    path: Path,
    contact_px: i32,
}

#[derive(Clone, Copy)]
struct Escape {
    path: Path,
    /// Its [room](least_room_px) among walls and the bodies that are there now.
    room_px: i32,
}

/// Memory for searching. [`Self::begin`] replaces all that an earlier decision left.
pub struct ReplySearch {
    physics: Physics,
    /// Those without boost come first.
    plans: Vec<Plan>,
    replies: Vec<Reply>,
    /// The risk of each move that has been searched, by the heading and the boost that it leads to.
    known: Vec<((Heading, bool), i32)>,
}

impl ReplySearch {
    pub fn new(rules: &Rules) -> Self {
        let clockwise = if rules.steering == SteeringMode::Pivot { PIVOT_TURNS } else { FREE_TURNS };
        let turns = clockwise.into_iter().flat_map(|turns| [turns, turns.map(|(step, turn)| (step, -turn))]);
        let turns = [STRAIGHT_ON].into_iter().chain(turns);
        let plans = [false, true].map(|boost| turns.clone().map(move |turns| Plan { turns, boost }));
        Self {
            physics: Physics::new(&coarse_rules(rules)),
            plans: plans.into_iter().flatten().collect(),
            replies: Vec::with_capacity(THREATS * PLANS),
            known: Vec::with_capacity(KNOWN_MOVES),
        }
    }

    /// Plays out what the heads nearby could do. A reply goes on through any body in its way, since it stands for all
    /// that are like it, and one of those may just miss that body.
    pub fn begin(&mut self, surroundings: &Surroundings) {
        self.replies.clear();
        self.known.clear();
        let is_near = |rival: &&Rival| to_pixel(rival.motion.position).as_vec2().length() < THREAT_PX;
        for rival in surroundings.rivals.iter().filter(is_near).take(THREATS) {
            for plan in self.plans.iter().filter(|plan| rival.may_boost || !plan.boost) {
                let mut path = [IVec2::ZERO; STEPS];
                plan.play(&self.physics, rival.motion, rival.radius, &mut path);
                self.replies.push(Reply { path, contact_px: rival.contact_px });
            }
        }
    }

    /// The pixels by which the best escape falls short of its margin, summed over the replies.
    pub fn risk(&mut self, surroundings: &Surroundings, steering: Steering) -> i32 {
        if self.replies.is_empty() {
            return 0;
        }
        let (mut own, mut opening) = (surroundings.coarse_motion(), [IVec2::ZERO; STEPS]);
        for head in &mut opening[..COMMITTED_STEPS] {
            self.physics.step(&mut own, steering, surroundings.radius, surroundings.may_boost, |_| {});
            *head = to_pixel(own.position);
        }
        let key = (own.heading, own.boosting);
        if let Some(&(_, risk)) = self.known.iter().find(|known| known.0 == key) {
            return risk;
        }

        let plans = &self.plans[..if surroundings.may_boost { PLANS } else { PLANS / 2 }];
        let (mut escapes, mut favourite, mut risk) = ([None; PLANS], 0, 0);
        for reply in &self.replies {
            let mut best_px = i32::MIN;
            // The escape from the last reply will most likely do for this one, and then no other is played.
            for index in (favourite..plans.len()).chain(0..favourite) {
                let escape: &Escape = escapes[index].get_or_insert_with(|| {
                    let mut path = opening;
                    plans[index].play(&self.physics, own, surroundings.radius, &mut path[COMMITTED_STEPS..]);
                    Escape { path, room_px: self.room_as_things_lie(surroundings, &path) }
                });
                if escape.room_px > best_px {
                    let room_px = least_room_px(2 * self.physics.step_px(true), MARGIN_PX, |step| {
                        gap_px(&reply.path[..=step], escape.path[step]) - reply.contact_px
                    });
                    if room_px.min(escape.room_px) > best_px {
                        (best_px, favourite) = (room_px.min(escape.room_px), index);
                    }
                }
                if best_px == MARGIN_PX {
                    break;
                }
            }
            risk += MARGIN_PX - best_px;
        }
        if self.known.len() < KNOWN_MOVES {
            self.known.push((key, risk));
        }
        risk
    }

    fn room_as_things_lie(&self, surroundings: &Surroundings, path: &Path) -> i32 {
        let step_px = self.physics.step_px(true);
        let among = |points: &[IVec2], contact_px: i32| {
            least_room_px(step_px, MARGIN_PX, |step| gap_px(points, path[step]) - contact_px)
        };
        let rivals = surroundings
            .rivals
            .iter()
            .map(|rival| among(&surroundings.points[rival.points.clone()], rival.contact_px));
        let walls =
            least_room_px(2 * step_px, MARGIN_PX, |step| surroundings.room_in_field_px(path[step], step));
        let own_body = surroundings.beyond_neck(&surroundings.body);
        // Its own body holds no surprise, and needs no margin.
        let own =
            least_room_px(step_px, 1, |step| gap_px(own_body, path[step]) - surroundings.own_contact_px);
        rivals.fold(if own > 0 { walls } else { walls.min(own) }, i32::min)
    }
}

impl Plan {
    fn play(self, physics: &Physics, mut motion: Motion, radius: u8, path: &mut [IVec2]) {
        let (start, [first, second]) = (motion.heading, self.turns);
        for (step, head) in path.iter_mut().enumerate() {
            let turn = if step >= second.0 { second.1 } else { first.1 * i32::from(step >= first.0) };
            physics.step(&mut motion, Steering::new(start.turned(turn), self.boost), radius, true, |_| {});
            *head = to_pixel(motion.position);
        }
    }
}

/// The least room at any step, up to the margin. A crash gives less than none, and the less the sooner it comes.
/// Room shrinks by at most `closing_px` a step, so steps that cannot matter are skipped.
#[inline]
fn least_room_px(closing_px: i32, margin_px: i32, room_px_at: impl Fn(usize) -> i32) -> i32 {
    let (mut least_px, mut step) = (margin_px, 0);
    while step < STEPS {
        let room_px = room_px_at(step);
        if room_px <= 0 {
            return step as i32 - 2 * STEPS as i32;
        }
        least_px = least_px.min(room_px);
        step += 1 + ((room_px - least_px) / closing_px) as usize;
    }
    least_px
}
