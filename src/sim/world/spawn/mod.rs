//! New snakes: putting them into the world.

mod ghosts;
mod search;

use krait_proto::geometry::{HeadingExt, IVec2, to_fine};
use krait_proto::motion::Motion;
use krait_proto::{Heading, SnakeId};
use rayon::prelude::*;

pub(super) use ghosts::Ghosts;

use super::snakes::Head;
use super::{Life, Owner, Parallelism, World};
use crate::profile::{self, Phase};

/// The most spawns whose places are searched for at the same time.
const SPAWNS_AT_ONCE: usize = 32;

/// A new snake, lying straight behind its head.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    /// In pixels.
    pub head: IVec2,
    pub heading: Heading,
    pub score: u32,
    pub ghost: bool,
}

impl World {
    /// Puts a ghost into a vacant slot, somewhere safe.
    pub fn spawn(&mut self, slot: u32, owner: Owner) -> SnakeId {
        self.place(slot, owner, self.find_placement(slot))
    }

    /// Spawns a snake in each of some vacant slots. A large world searches for their places in parallel.
    pub fn spawn_all(&mut self, slots: &[u32], owner_of: impl Fn(u32) -> Owner) {
        for slots in slots.chunks(SPAWNS_AT_ONCE) {
            if self.parallelism() == Parallelism::SERIAL {
                slots.iter().for_each(|&slot| _ = self.spawn(slot, owner_of(slot)));
                continue;
            }
            let placements = &mut [Placement::default(); SPAWNS_AT_ONCE][..slots.len()];
            self.parallelism().for_each(placements.par_iter_mut(), |index, placement| {
                let _task = profile::task(Phase::Spawns);
                *placement = self.find_placement(slots[index]);
            });
            for (index, &slot) in slots.iter().enumerate() {
                // Its search saw none of those before it in this batch.
                if placements[..index].iter().any(|earlier| self.may_conflict(earlier, &placements[index])) {
                    placements[index] = self.find_placement(slot);
                }
                self.place(slot, owner_of(slot), placements[index]);
            }
        }
    }

    /// Puts a snake into a vacant slot, exactly there.
    pub fn place(&mut self, slot: u32, owner: Owner, placement: Placement) -> SnakeId {
        let Placement { head: pixel, heading, score, ghost } = placement;
        let (index, snakes, rules) = (self.snakes.index_of(slot), &mut self.snakes, &self.constants.rules);
        assert!(!snakes.is_alive(slot), "slot {slot} is taken");
        let mut head = Head {
            motion: Motion::new(to_fine(pixel), heading),
            slot,
            generation: snakes.id(slot).generation.wrapping_add(1),
            life: if ghost { Life::Ghost } else { Life::Solid },
            ..Head::default()
        };
        head.resize(score, rules);
        let node = |behind: u16| pixel - heading.offset(i32::from(behind) * i32::from(rules.segment_spacing));
        snakes.trails[index].reset((0..head.segments).rev().map(node), rules);
        snakes.occupy(head, score, owner);
        self.bodies.set(slot, &snakes.trails[index], true);
        self.snake_points.minted += u64::from(score);
        if ghost {
            self.ghosts.add(head.id(), self.tick);
        } else {
            // Clearances allow for a new ghost, but not for something solid from nowhere.
            let living =
                snakes.heads.iter().zip(&mut snakes.clearances).filter(|(head, _)| head.life != Life::Vacant);
            living.for_each(|(_, clearance)| *clearance = 0);
        }
        head.id()
    }
}
