//! A world with its bots: what a room serves, and what `krait simulate` runs alone.

use krait_proto::Steering;
use krait_proto::game::SKINS;
use krait_proto::random::mix;
use krait_proto::rules::RulesExt;

use crate::profile::Phase;
use crate::settings::Settings;
use crate::sim::bots::{Hunters, Wanderers};
use crate::sim::world::{Owner, World};

/// Wanderers have the world's first slots, hunters the next, and players the rest.
#[derive(Debug)]
pub struct Simulation {
    pub world: World,
    wanderers: Wanderers,
    hunters: Hunters,
    ticks_per_top_up: u32,
    /// The slots of the bots that are about to spawn.
    spawning: Vec<u32>,
}

impl Simulation {
    /// `settings` must have passed their check. The first tick played is the one after `start_tick`.
    pub fn new(settings: &Settings, seed: u64, start_tick: u64) -> Self {
        let (rules, slots) = (settings.game_rules(), settings.bots + settings.hunters + settings.max_players);
        let mut world = World::new(&rules, &settings.arena, slots, seed).starting_at(start_tick);
        world.group_slots(settings.wanderers.ticks_per_decision);
        let mut simulation = Self {
            wanderers: Wanderers::new(&world, &settings.wanderers, settings.bots, seed),
            hunters: Hunters::new(&world, &settings.wanderers, settings.bots, settings.hunters),
            ticks_per_top_up: rules.ticks(settings.arena.bot_top_up_ms).max(1),
            spawning: (0..settings.bots + settings.hunters).collect(),
            world,
        };
        simulation.spawn_bots();
        simulation
    }

    /// How many slots the bots of both kinds have.
    pub fn bots(&self) -> u32 {
        self.wanderers.count() + self.hunters.count()
    }

    pub fn is_hunter(&self, slot: u32) -> bool {
        (self.wanderers.count()..self.bots()).contains(&slot)
    }

    /// Plays one tick; `lap` hears of each phase as it ends, except the last, [`Phase::Spawns`].
    pub fn step(&mut self, lap: &mut impl FnMut(Phase)) {
        self.hunters.think(&self.world);
        self.hunters.decisions().for_each(|(slot, steering)| self.world.steer(slot, steering));
        self.world.steer_all(|world, steering| self.wanderers.think(world, steering));
        lap(Phase::Think);
        self.world.step(lap);
        self.wanderers.follow_sort(&self.world);
        self.top_up_bots();
    }

    /// Spawns a snake that goes straight on until it is steered.
    pub fn spawn(&mut self, slot: u32, owner: Owner) {
        self.world.spawn(slot, owner);
        go_straight(&mut self.world, slot);
    }

    /// Each slot has its own tick in the period, so that a large room never spawns thousands at once.
    fn top_up_bots(&mut self) {
        let (snakes, period, end) = (self.world.snakes(), self.ticks_per_top_up, self.bots());
        if period == 1 {
            self.spawning.extend(snakes.vacant_below(end));
        } else {
            let due = ((self.world.tick() % u64::from(period)) as u32..end).step_by(period as usize);
            self.spawning.extend(due.filter(|&slot| !snakes.is_alive(slot)));
        }
        self.spawn_bots();
    }

    fn spawn_bots(&mut self) {
        self.world
            .spawn_all(&self.spawning, |slot| Owner { player: None, skin: mix(slot.into()) as u8 % SKINS });
        self.spawning.drain(..).for_each(|slot| go_straight(&mut self.world, slot));
    }
}

fn go_straight(world: &mut World, slot: u32) {
    world.steer(slot, Steering::new(world.frame().snake(slot).motion.heading, false));
}
