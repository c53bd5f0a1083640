//! New snakes: putting them into the world.

mod ghosts;
mod search;

use krait_proto::attributes::Attributes;
use krait_proto::geometry::{HeadingExt, IVec2, to_fine};
use krait_proto::motion::Motion;
use krait_proto::{Heading, SnakeId};
use rayon::prelude::*;

pub(super) use ghosts::Ghosts;

use super::snakes::Head;
use super::{Life, News, Owner, Parallelism, World};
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

/// A ghost that is to spawn in a vacant slot.
#[derive(Clone, Copy, Debug)]
pub struct SpawnOrder {
    pub slot: u32,
    pub owner: Owner,
    pub score: u32,
    /// Its head's pixel and heading. Without them, it spawns somewhere safe.
    pub place: Option<(IVec2, Heading)>,
    pub attributes: Attributes,
}

impl World {
    /// Puts a ghost into a vacant slot, somewhere safe.
    pub fn spawn(&mut self, slot: u32, owner: Owner) -> SnakeId {
        self.place(slot, owner, self.find_placement(slot, self.constants.arena.spawn_score))
    }

    /// What [`Self::spawn`] would do.
    pub fn ordinary_order(&self, slot: u32, owner: Owner) -> SpawnOrder {
        SpawnOrder {
            slot,
            owner,
            score: self.constants.arena.spawn_score,
            place: None,
            attributes: Attributes::default(),
        }
    }

    /// A large world searches for their places in parallel.
    pub fn spawn_all(&mut self, orders: &[SpawnOrder]) {
        for orders in orders.chunks(SPAWNS_AT_ONCE) {
            if self.parallelism() == Parallelism::SERIAL {
                orders.iter().for_each(|order| self.carry_out(order, self.placement_for(order)));
                continue;
            }
            let placements = &mut [Placement::default(); SPAWNS_AT_ONCE][..orders.len()];
            self.parallelism().for_each(placements.par_iter_mut(), |index, placement| {
                let _task = profile::task(Phase::Spawns);
                *placement = self.placement_for(&orders[index]);
            });
            for (index, order) in orders.iter().enumerate() {
                // Its search saw none of those before it in this batch.
                if placements[..index].iter().any(|earlier| self.may_conflict(earlier, &placements[index])) {
                    placements[index] = self.placement_for(order);
                }
                self.carry_out(order, placements[index]);
            }
        }
    }

    fn placement_for(&self, &SpawnOrder { slot, score, place, .. }: &SpawnOrder) -> Placement {
        place.map_or_else(
            || self.find_placement(slot, score),
            |(head, heading)| Placement { head, heading, score, ghost: true },
        )
    }

    fn carry_out(&mut self, order: &SpawnOrder, placement: Placement) {
        self.place(order.slot, order.owner, placement);
        if order.attributes != Attributes::default() {
            self.set_attributes(order.slot, order.attributes);
        }
    }

    /// Moves a ghost somewhere safe, as a new snake with all that a game had given the old one.
    fn spawn_afresh(&mut self, slot: u32) {
        let (score, (attributes, _)) = (self.snakes.state(slot).score, self.modifiers.attributes(slot));
        self.vacate(slot);
        let order = SpawnOrder { attributes, ..self.ordinary_order(slot, self.snakes.owner(slot)) };
        self.carry_out(&order, self.placement_for(&order));
        if self.news.is_some() {
            self.set_score(slot, score);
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
            snakes.forget_clearances();
        }
        self.modifiers.clear(slot);
        self.report(News::Spawned(self.snakes.who(slot)));
        head.id()
    }
}
