//! The ways that a hunter may spend its next second.

use krait_proto::geometry::{FINE, HeadingExt, IVec2, to_pixel};
use krait_proto::motion::Motion;
use krait_proto::{Heading, Steering};

use super::QUARTER_TURN;
use super::surroundings::{Rival, Surroundings};

/// The step of a rollout at which a swerve takes its second turn.
const SWERVE_STEPS: usize = 5;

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
    Flank { side: i32, gap_px: i32 },
    /// Under free steering: round the prey's head.
    Ring { side: i32, radius_px: i32 },
}

/// A rule for steering, which can be followed for a step or for a whole rollout.
#[derive(Clone, Copy, Debug)]
pub struct Manoeuvre {
    aim: Aim,
    pub boost: bool,
}

impl Manoeuvre {
    pub const FORAGE: Self = Self { aim: Aim::Goal, boost: false };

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
            true => [6, 20].map(|room_px| Aim::Flank { side, gap_px: prey.contact_px + room_px }),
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
            Aim::Flank { side, gap_px } => flank(own.heading, prey.heading, to_prey, side, gap_px),
            Aim::Ring { side, radius_px } => {
                // Straight at the prey from afar, square to it on the ring, and away from it inside.
                let quarters = (radius_px as f32 / to_prey.as_vec2().length()).min(1.4);
                Heading::along(to_prey).turned(side * (quarters * QUARTER_TURN as f32) as i32)
            }
        };
        // A pivot that had to wait would be made later, whatever the hunter had decided by then.
        let too_soon = surroundings.pivots && own.since_pivot < surroundings.radius.saturating_mul(2);
        Steering::new(if too_soon { own.heading } else { heading }, self.boost)
    }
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

/// Into the lane `gap_px` to one side of the prey, along it, and across once the prey can no longer stop short.
fn flank(heading: Heading, prey: Heading, to_prey: IVec2, side: i32, gap_px: i32) -> Heading {
    const LEAD_PX: i32 = 26;
    const LANE_WIDTH_PX: i32 = 45;
    let outward = prey.turned(side * QUARTER_TURN);
    let (ahead_px, aside_px) = (-prey.offset(1).dot(to_prey), -outward.offset(1).dot(to_prey));
    let wanted = if (ahead_px >= LEAD_PX && aside_px > -gap_px) || aside_px > gap_px + LANE_WIDTH_PX {
        outward.turned(2 * QUARTER_TURN)
    } else if aside_px < gap_px {
        outward
    } else {
        prey
    };
    if wanted == heading.turned(2 * QUARTER_TURN) { dogleg(heading, to_prey) } else { wanted }
}
