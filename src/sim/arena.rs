//! A world with its bots: what a room serves, and what `krait simulate` runs alone.

use krait_proto::Steering;
use krait_proto::game::SKINS;
use krait_proto::random::mix;
use krait_proto::rules::RulesExt;

use crate::profile::Phase;
use crate::settings::Settings;
use crate::sim::bots::{Bots, Hunters};
use crate::sim::world::{Owner, World};

/// Wanderers have the world's first slots, hunters the next, and players the rest.
#[derive(Debug)]
pub struct Arena {
    pub world: World,
    bots: Bots,
    hunters: Hunters,
    ticks_per_top_up: u32,
}

impl Arena {
    /// `settings` must have passed their check. The first tick played is the one after `start_tick`.
    pub fn new(settings: &Settings, seed: u64, start_tick: u64) -> Self {
        let (rules, slots) = (settings.game_rules(), settings.bots + settings.hunters + settings.max_players);
        let world = World::new(&rules, &settings.arena, slots, seed).starting_at(start_tick);
        let mut arena = Self {
            bots: Bots::new(&world, &settings.wanderers, settings.bots, seed),
            hunters: Hunters::new(&world, &settings.wanderers, settings.bots, settings.hunters),
            ticks_per_top_up: rules.ticks(settings.arena.bot_top_up_ms).max(1),
            world,
        };
        (0..arena.bots()).for_each(|slot| arena.spawn_bot(slot));
        arena
    }

    /// How many slots the bots of both kinds have.
    pub fn bots(&self) -> u32 {
        self.bots.count() + self.hunters.count()
    }

    pub fn is_hunter(&self, slot: u32) -> bool {
        (self.bots.count()..self.bots()).contains(&slot)
    }

    /// Plays one tick; `lap` hears of each phase as it ends, except the last, [`Phase::Spawns`].
    pub fn step(&mut self, lap: &mut impl FnMut(Phase)) {
        self.world.steer_all(|world, steering| {
            self.bots.think(world, steering);
            self.hunters.think(world, steering);
        });
        lap(Phase::Think);
        self.world.step(lap);
        self.top_up_bots();
    }

    /// Spawns a snake that goes straight on until it is steered.
    pub fn spawn(&mut self, slot: u32, owner: Owner) {
        self.world.spawn(slot, owner);
        self.world.steer(slot, Steering::new(self.world.frame().snake(slot).motion.heading, false));
    }

    /// Each slot has its own tick in the period, so that a large room never spawns thousands at once.
    fn top_up_bots(&mut self) {
        let first = (self.world.tick() % u64::from(self.ticks_per_top_up)) as u32;
        for slot in (first..self.bots()).step_by(self.ticks_per_top_up as usize) {
            if !self.world.snakes().is_alive(slot) {
                self.spawn_bot(slot);
            }
        }
    }

    fn spawn_bot(&mut self, slot: u32) {
        self.spawn(slot, Owner { player: None, skin: mix(slot.into()) as u8 % SKINS });
    }
}
