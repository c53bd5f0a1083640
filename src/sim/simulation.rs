//! A world with its bots: what a room serves, and what `krait simulate` runs alone.

use krait_proto::Steering;
use krait_proto::game::SKINS;
use krait_proto::random::mix;
use krait_proto::rules::RulesExt;

use crate::profile::Phase;
use crate::settings::{MAX_SLOTS, Settings};
use crate::sim::bots::{Hunters, Wanderers};
use crate::sim::world::{Owner, SpawnOrder, World};

/// Wanderers have the world's first slots, hunters the next, then the bots that a game adds, and players the rest.
#[derive(Debug)]
pub struct Simulation {
    pub world: World,
    wanderers: Wanderers,
    hunters: Hunters,
    /// The slots for a game's bots. With a game, even one that adds none, it decides when bots spawn.
    game_bots: Option<u32>,
    ticks_per_top_up: u32,
    /// The slots of the bots that are due to spawn.
    due_bots: Vec<u32>,
    orders: Vec<SpawnOrder>,
}

impl Simulation {
    /// `settings` must have passed their check. The first tick played is the one after `start_tick`.
    pub fn new(settings: &Settings, seed: u64, start_tick: u64) -> Self {
        let mut simulation = Self::build(settings, seed, start_tick, None);
        simulation.spawn_bots();
        simulation
    }

    /// The same for a game, which must [take the bots that are due](Self::take_due_bots) after each tick.
    pub fn for_game(settings: &Settings, seed: u64, start_tick: u64) -> Self {
        let spare_slots = MAX_SLOTS - (settings.bots + settings.hunters + settings.max_players);
        Self::build(settings, seed, start_tick, Some(settings.game.max_bots.min(spare_slots)))
    }

    fn build(settings: &Settings, seed: u64, start_tick: u64, game_bots: Option<u32>) -> Self {
        let (rules, bots) = (settings.game_rules(), settings.bots + settings.hunters);
        let make = if game_bots.is_some() { World::for_game } else { World::new };
        let slots = bots + game_bots.unwrap_or(0) + settings.max_players;
        let mut world = make(&rules, &settings.arena, slots, seed).starting_at(start_tick);
        world.group_slots(settings.wanderers.ticks_per_decision);
        Self {
            wanderers: Wanderers::new(&world, &settings.wanderers, settings.bots, seed),
            hunters: Hunters::new(&world, &settings.wanderers, settings.bots, settings.hunters),
            game_bots,
            ticks_per_top_up: rules.ticks(settings.arena.bot_top_up_ms).max(1),
            due_bots: (0..bots).collect(),
            orders: Vec::new(),
            world,
        }
    }

    /// How many slots there are for bots of any kind.
    pub fn bots(&self) -> u32 {
        self.first_game_bot() + self.game_bots.unwrap_or(0)
    }

    pub fn first_game_bot(&self) -> u32 {
        self.wanderers.count() + self.hunters.count()
    }

    pub fn is_hunter(&self, slot: u32) -> bool {
        (self.wanderers.count()..self.first_game_bot()).contains(&slot)
    }

    /// Says whether the bot in one of a game's slots steers by itself.
    pub fn set_wandering(&mut self, slot: u32, wanders: bool) {
        self.wanderers.set_active(slot, wanders, &self.world);
    }

    /// The vacant slots of bots whose turn to spawn has come since the last call.
    pub fn take_due_bots(&mut self) -> Vec<u32> {
        std::mem::take(&mut self.due_bots)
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

    /// The same for many.
    pub fn spawn_all(&mut self, orders: &[SpawnOrder]) {
        self.world.spawn_all(orders);
        orders.iter().for_each(|order| go_straight(&mut self.world, order.slot));
    }

    /// Each slot has its own tick in the period, so that a large room never spawns thousands at once.
    fn top_up_bots(&mut self) {
        let (snakes, period, end) = (self.world.snakes(), self.ticks_per_top_up, self.bots());
        if period == 1 {
            self.due_bots.extend(snakes.vacant_below(end));
        } else {
            let due = ((self.world.tick() % u64::from(period)) as u32..end).step_by(period as usize);
            self.due_bots.extend(due.filter(|&slot| !snakes.is_alive(slot)));
        }
        if self.game_bots.is_none() {
            self.spawn_bots();
        }
    }

    fn spawn_bots(&mut self) {
        /// Orders that are made at a time, so that starting a large room leaves no large list behind.
        const BATCH: usize = 1024;
        let (mut due, mut orders) = (self.take_due_bots(), std::mem::take(&mut self.orders));
        for slots in due.chunks(BATCH) {
            orders.clear();
            orders.extend(slots.iter().map(|&slot| self.world.ordinary_order(slot, bot_owner(slot))));
            self.spawn_all(&orders);
        }
        due.clear();
        (self.due_bots, self.orders) = (due, orders);
    }
}

/// A bot keeps its skin for ever.
pub fn bot_owner(slot: u32) -> Owner {
    Owner { player: None, skin: mix(slot.into()) as u8 % SKINS }
}

fn go_straight(world: &mut World, slot: u32) {
    world.steer(slot, Steering::new(world.frame().snake(slot).motion.heading, false));
}
