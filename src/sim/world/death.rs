//! The end of a snake: it leaves the grid, and its body becomes pellets.

use krait_proto::Cause;
use krait_proto::game::Who;
use krait_proto::geometry::{IVec2, to_pixel};
use krait_proto::random::Random;

use super::collision::FatalContact;
use super::{News, World};

/// A dead snake leaves a pellet for this many nodes.
const NODES_PER_PELLET: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Death {
    pub victim: Who,
    pub killer: Option<Who>,
    pub cause: Cause,
    pub score: u32,
    /// Where its head was, and where that touched what killed it, in pixels.
    pub at: IVec2,
    pub contact: IVec2,
    /// The game's words for [`Cause::Game`].
    pub cause_text: &'static str,
}

impl World {
    /// Ends a living snake whose player has gone. Its pellets land in the next tick.
    pub fn retire(&mut self, slot: u32) -> Death {
        let at = self.snakes.state(slot).motion.position;
        let death = self.death_by(FatalContact { slot, cause: Cause::Left, killer: None, at });
        self.bury(death);
        death
    }

    pub(super) fn bury_the_dead(&mut self) {
        let mut deaths = std::mem::take(&mut self.deaths);
        deaths.clear();
        let contacts = self.contacts.iter().flatten().copied();
        deaths.extend(contacts.map(|contact| self.death_by(contact)));
        // A snake that meets both its own body and another's was killed by the other.
        deaths.sort_unstable_by_key(|death| (death.victim.snake.slot, death.killer.is_none()));
        deaths.dedup_by_key(|death| death.victim.snake.slot);
        deaths.iter().for_each(|&death| self.bury(death));
        self.deaths = deaths;
    }

    pub(super) fn death_by(&self, FatalContact { slot, cause, killer, at }: FatalContact) -> Death {
        let (snake, killer) = (self.snakes.state(slot), killer.map(|killer| self.snakes.who(killer)));
        Death {
            victim: self.snakes.who(slot),
            killer,
            cause,
            score: snake.score,
            at: snake.head,
            contact: to_pixel(at),
            cause_text: "",
        }
    }

    pub(super) fn bury(&mut self, death: Death) {
        self.report(News::Died(death));
        let slot = death.victim.snake.slot;
        let (snake, arena) = (self.snakes.state(slot), &self.constants.arena);
        let share = u64::from(snake.score) * u64::from(arena.death_drop_percent) / 100;
        let points = share + u64::from(arena.death_drop_points);

        let nodes = snake.trail.nodes().iter().rev().step_by(NODES_PER_PELLET);
        let (count, scatter_px) = (nodes.len() as u64, i32::from(snake.radius) / 2);
        let (each, remainder) = (points / count, points % count);
        let mut random = Random::new(self.constants.seed ^ self.tick, slot.into());
        for (place, node) in (0..).zip(nodes) {
            let scatter =
                IVec2::new(random.between(-scatter_px, scatter_px), random.between(-scatter_px, scatter_px));
            self.food.drop_points(node + scatter, (each + u64::from(place < remainder)) as u32, self.tick);
        }
        self.vacate(slot);
    }

    /// Takes a living snake out of the world, with its score.
    pub(super) fn vacate(&mut self, slot: u32) {
        let snake = self.snakes.state(slot);
        self.bodies.set(slot, snake.trail, false);
        self.snake_points.burnt += u64::from(snake.score);
        self.snakes.vacate(slot);
    }
}
