//! The end of a snake: it leaves the grid, and its body becomes pellets.

use krait_proto::Cause;
use krait_proto::game::Who;
use krait_proto::geometry::IVec2;
use krait_proto::random::Random;

use super::collide::Doom;
use super::{Life, World};

/// A dead snake leaves a pellet for this many nodes.
const NODES_PER_PELLET: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Death {
    pub victim: Who,
    pub killer: Option<Who>,
    pub cause: Cause,
    pub score: u32,
    /// Where its head was, in pixels.
    pub at: IVec2,
}

impl World {
    /// Ends a living snake whose player has gone. Its pellets land in the next tick.
    pub fn retire(&mut self, slot: u32) -> Death {
        let death = self.certify(Doom { slot, cause: Cause::Left, killer: None });
        self.bury(slot);
        death
    }

    pub(super) fn bury_the_dead(&mut self) {
        let mut deaths = std::mem::take(&mut self.deaths);
        deaths.clear();
        let dooms = self.dooms.iter().flatten().copied();
        deaths.extend(dooms.map(|doom| self.certify(doom)));
        // A snake that meets both its own body and another's was killed by the other.
        deaths.sort_unstable_by_key(|death| (death.victim.snake.slot, death.killer.is_none()));
        deaths.dedup_by_key(|death| death.victim.snake.slot);
        deaths.iter().for_each(|death| self.bury(death.victim.snake.slot));
        self.deaths = deaths;
    }

    fn certify(&self, Doom { slot, cause, killer }: Doom) -> Death {
        let snakes = &self.snakes;
        let killer = killer.map(|killer| snakes.who(killer));
        Death {
            victim: snakes.who(slot),
            killer,
            cause,
            score: snakes.score[slot as usize],
            at: snakes.head(slot),
        }
    }

    fn bury(&mut self, slot: u32) {
        let (index, arena) = (slot as usize, &self.laws.arena);
        let share = u64::from(self.snakes.score[index]) * u64::from(arena.death_drop_percent) / 100;
        let points = share + u64::from(arena.death_drop_points);
        self.ledger.minted += points;

        let nodes = self.snakes.trail[index].nodes().iter().rev().step_by(NODES_PER_PELLET);
        let (count, scatter_px) = (nodes.len() as u64, i32::from(self.snakes.status[index].radius) / 2);
        let mut random = Random::new(self.laws.seed ^ self.tick, slot.into());
        for (place, node) in (0..).zip(nodes) {
            let scatter =
                IVec2::new(random.between(-scatter_px, scatter_px), random.between(-scatter_px, scatter_px));
            let worth = points / count + u64::from(place < points % count);
            self.food.drop_points(node + scatter, worth as u32, self.tick);
        }
        self.vacate(slot);
    }

    /// Takes a living snake out of the world, with its score.
    pub(super) fn vacate(&mut self, slot: u32) {
        let index = slot as usize;
        if std::mem::take(&mut self.snakes.status[index].life) == Life::Ghost {
            self.ghosts.retain(|&(ghost, _)| ghost != slot);
        }
        self.bodies.set(slot, &self.snakes.trail[index], false);
        self.ledger.burnt += u64::from(self.snakes.score[index]);
        self.snakes.alive -= 1;
    }
}
