//! The ways that a hunter may spend its next second.

use krait_proto::geometry::{FINE, HeadingExt, IVec2, to_pixel};
use krait_proto::motion::Motion;
use krait_proto::{Heading, Steering};

use super::QUARTER_TURN;
use super::surroundings::{Rival, Surroundings};

/// The step of a rollout at which a swerve takes its second turn.
const SWERVE_STEPS: usize = 5;
/// How far beyond touching it passes the prey, and by how much its lead exceeds that gap when it cuts across. The
/// tight pass shuts in prey that turns away. The wide one wins the meeting with prey that does not.
const FLANKS: [(i32, i32); 2] = [(8, -4), (20, 25)];

#[derive(Clone, Copy, Debug)]
enum Aim {
    /// At [`Surroundings::goal`].
    Goal,
    /// Two turns from the present heading, one after the other.
    Swerve { first: i32, then: i32 },
    /// As tightly as it can, to one side: 1 is clockwise.
    Curl { side: i32 },
    /// At a point ahead of the prey's head.
    Cut { lead_px: i32 },
    /// Under pivot steering: up beside the prey, and across its path once ahead.
    Flank { side: i32, gap_px: i32, lead_px: i32 },
    /// Under free steering: round the prey's head.
    Ring { side: i32, radius_px: i32 },
    /// Round the goal, as tightly as it can.
    Coil { side: i32 },
}

/// A rule for steering, which can be followed for a step or for a whole rollout.
#[derive(Clone, Copy, Debug)]
pub struct Manoeuvre {
    aim: Aim,
    pub boost: bool,
}

impl Manoeuvre {
    /// The most that one decision tries: peaceful ones, escapes and attacks.
    pub const MOST: usize = 3 + 2 * 13 + 12;

    pub fn peaceful(surroundings: &Surroundings) -> impl Iterator<Item = Self> {
        let coils = [1, -1].map(|side| Aim::Coil { side }).into_iter().filter(|_| surroundings.holds_middle);
        [Aim::Goal].into_iter().chain(coils).map(|aim| Self { aim, boost: false })
    }

    pub fn coils(self) -> bool {
        matches!(self.aim, Aim::Coil { .. })
    }

    /// For one that can go all the way round the prey: the turn that leads out of the loop.
    pub fn turn_out_of_loop(self) -> Option<i32> {
        if let Aim::Flank { side, .. } = self.aim
            && self.boost
        {
            Some(side * QUARTER_TURN)
        } else {
            None
        }
    }

    pub fn forages(self) -> bool {
        matches!(self.aim, Aim::Goal)
    }

    pub fn escapes(surroundings: &Surroundings, boost: bool) -> impl Iterator<Item = Self> {
        let turns = [0, QUARTER_TURN, -QUARTER_TURN];
        let square = turns.into_iter().flat_map(move |first| turns.map(|then| Aim::Swerve { first, then }));
        let round =
            [1, -1].map(|side| [Aim::Swerve { first: side * QUARTER_TURN / 3, then: 0 }, Aim::Curl { side }]);
        let round = round.into_iter().flatten().filter(|_| !surroundings.pivots);
        square.chain(round).map(move |aim| Self { aim, boost })
    }

    pub fn attacks(surroundings: &Surroundings, prey: &Rival) -> impl Iterator<Item = Self> {
        let cuts = [50, 100].map(|lead_px| Aim::Cut { lead_px });
        let passes = [1, -1].map(|side| match surroundings.pivots {
            true => FLANKS.map(|(room_px, spare_px)| {
                let gap_px = prey.contact_px + room_px;
                Aim::Flank { side, gap_px, lead_px: gap_px + spare_px }
            }),
            false => [45, 90].map(|radius_px| Aim::Ring { side, radius_px }),
        });
        let aims = cuts.into_iter().chain(passes.into_iter().flatten());
        let all = aims.flat_map(|aim| [false, true].map(|boost| Self { aim, boost }));
        all.filter(|manoeuvre| surroundings.may_boost || !manoeuvre.boost)
    }

    /// The steering at a step of a rollout, with the hunter and its prey where they then are.
    #[inline]
    pub fn steering(
        self,
        surroundings: &Surroundings,
        step: usize,
        own: &Motion,
        prey: Option<&Motion>,
    ) -> Steering {
        let (head, prey) = (to_pixel(own.position), prey.unwrap_or(own));
        let to_prey = to_pixel(prey.position) - head;
        let toward = |offset: IVec2| {
            if surroundings.pivots { dogleg(own.heading, offset) } else { Heading::along(offset) }
        };
        let heading = match self.aim {
            Aim::Goal => toward(surroundings.goal - head),
            Aim::Swerve { first, then } => {
                surroundings.motion.heading.turned(if step < SWERVE_STEPS { first } else { first + then })
            }
            Aim::Curl { side } => own.heading.turned(side * QUARTER_TURN),
            Aim::Cut { lead_px } => toward(to_prey + prey.heading.offset(lead_px)),
            Aim::Flank { side, gap_px, lead_px } => {
                flank(own.heading, prey.heading, to_prey, side, gap_px, lead_px)
            }
            Aim::Ring { side, radius_px } => ring(to_prey, side, radius_px),
            Aim::Coil { side } if surroundings.pivots => {
                let is_at_corner =
                    own.heading.offset(1).dot(head - surroundings.goal) >= surroundings.coil_px;
                own.heading.turned(i32::from(is_at_corner) * side * QUARTER_TURN)
            }
            Aim::Coil { side } => ring(surroundings.goal - head, side, surroundings.coil_px),
        };
        // A pivot that had to wait would be made later, whatever the hunter had decided by then.
        let too_soon = surroundings.pivots && own.since_pivot < surroundings.radius.saturating_mul(2);
        Steering::new(if too_soon { own.heading } else { heading }, self.boost)
    }
}

/// Straight at the centre from afar, square to it on the ring, and away from it inside.
#[inline]
fn ring(to_centre: IVec2, side: i32, radius_px: i32) -> Heading {
    let quarters = (radius_px as f32 / to_centre.as_vec2().length()).min(1.4);
    Heading::along(to_centre).turned(side * (quarters * QUARTER_TURN as f32) as i32)
}

/// Straight on until level with the target, and then at it.
fn dogleg(heading: Heading, offset: IVec2) -> Heading {
    const LEVEL_PX: i32 = 10;
    let way = heading.offset(FINE) / FINE;
    match (way.dot(offset) > LEVEL_PX, way.perp_dot(offset) > 0) {
        (true, _) => heading,
        (false, true) => heading.turned(QUARTER_TURN),
        (false, false) => heading.turned(-QUARTER_TURN),
    }
}

/// Into the lane `gap_px` to one side of the prey, along it, and across once it is `lead_px` ahead.
fn flank(heading: Heading, prey: Heading, to_prey: IVec2, side: i32, gap_px: i32, lead_px: i32) -> Heading {
    const LANE_WIDTH_PX: i32 = 45;
    let outward = prey.turned(side * QUARTER_TURN);
    let (ahead_px, aside_px) = (-prey.offset(1).dot(to_prey), -outward.offset(1).dot(to_prey));
    let wanted = if (ahead_px >= lead_px && aside_px > -gap_px) || aside_px > gap_px + LANE_WIDTH_PX {
        outward.turned(2 * QUARTER_TURN)
    } else if aside_px < gap_px {
        outward
    } else {
        prey
    };
    if wanted == heading.turned(2 * QUARTER_TURN) { dogleg(heading, to_prey) } else { wanted }
}
