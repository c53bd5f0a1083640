//! Bots. They read the world, and give the same steering that a player sends.

mod hunter;
mod lanes;
mod wanderer;

use krait_proto::Steering;
use rayon::prelude::*;

pub use hunter::Hunters;
use wanderer::{Habits, SQUAD, Wanderer};

use crate::profile::{self, Phase};
use crate::settings::BotRules;
use crate::sim::world::World;

/// The minds of the snakes in a world's first slots.
#[derive(Debug)]
pub struct Bots {
    wanderers: Vec<Wanderer>,
    habits: Habits,
    ticks_per_decision: usize,
}

impl Bots {
    pub fn new(world: &World, rules: &BotRules, wanderers: u32, seed: u64) -> Self {
        Self {
            wanderers: (0..wanderers).map(|slot| Wanderer::new(seed, slot)).collect(),
            habits: Habits::new(world, rules),
            ticks_per_decision: rules.ticks_per_decision.into(),
        }
    }

    /// How many slots they have.
    pub fn count(&self) -> u32 {
        self.wanderers.len() as u32
    }

    /// Updates the steering of the bots whose turn it is.
    pub fn think(&mut self, world: &World, steering: &mut [Steering]) {
        let round = SQUAD * self.ticks_per_decision;
        let turn = (world.tick() % self.ticks_per_decision as u64) as usize;
        let rounds = self.wanderers.par_chunks_mut(round).zip(steering.par_chunks_mut(round)).enumerate();
        rounds.with_min_len(world.grain().max(16)).for_each(|(index, (wanderers, steering))| {
            let _task = profile::task(Phase::Think);
            if let Some(squad) = wanderers.chunks_mut(SQUAD).nth(turn) {
                let first = turn * SQUAD;
                wanderer::think(
                    squad,
                    (index * round + first) as u32,
                    &mut steering[first..],
                    world,
                    &self.habits,
                );
            }
        });
    }
}
