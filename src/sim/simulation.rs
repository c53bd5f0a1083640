//! A world with its bots: what a room serves, and what `krait simulate` runs alone.

use krait_proto::Steering;
use krait_proto::game::SKINS;
use krait_proto::random::mix;
use krait_proto::rules::RulesExt;

use crate::profile::Phase;
use crate::settings::{MAX_SLOTS, Settings};
use crate::sim::bots::{Hunters, Skill, Wanderers};
use crate::sim::roster::{BotChanges, Headcount, Roster, SlotUse};
use crate::sim::world::{Owner, SavedWorld, SpawnOrder, World};

/// Bots that are added to a running room spawn this many to a tick, so that no tick is late.
const NEW_BOTS_PER_TICK: usize = 64;

/// At the start, wanderers have the world's first slots, hunters the next, then the bots that a game adds, and players
/// the rest.
#[derive(Debug)]
pub struct Simulation {
    pub world: World,
    roster: Roster,
    /// No slot from this one on is a bot's.
    bots_end: u32,
    wanderers: Wanderers,
    hunters: Hunters,
    /// A game, even one that adds no bots, decides when they spawn.
    has_game: bool,
    ticks_per_top_up: u32,
    /// The slots of the bots that are due to spawn, and of those that have been added and are not yet due.
    due_bots: Vec<u32>,
    new_bots: Vec<u32>,
    /// The slots of players' snakes that steer as wanderers do, in rising order.
    autopilots: Vec<u32>,
    orders: Vec<SpawnOrder>,
}

fn headcount(settings: &Settings, has_game: bool) -> Headcount {
    let (wanderers, hunters, seats) = (settings.bots, settings.hunters, settings.max_players);
    let spare_slots = MAX_SLOTS - (wanderers + hunters + seats);
    Headcount {
        wanderers,
        hunters,
        seats,
        game_bots: if has_game { settings.game.max_bots.min(spare_slots) } else { 0 },
    }
}

impl Simulation {
    /// `settings` must have passed their check. The first tick played is the one after `start_tick`.
    pub fn new(settings: &Settings, seed: u64, start_tick: u64) -> Self {
        let mut simulation = Self::build(settings, seed, start_tick, false);
        simulation.spawn_bots();
        simulation
    }

    /// The same for a game, which must [take the bots that are due](Self::take_due_bots) after each tick.
    pub fn for_game(settings: &Settings, seed: u64, start_tick: u64) -> Self {
        Self::build(settings, seed, start_tick, true)
    }

    /// As it was saved, whatever the settings' counts of bots and seats. Bots think afresh.
    pub(crate) fn restore(
        settings: &Settings,
        roster: Roster,
        world: SavedWorld,
        has_game: bool,
    ) -> Result<Self, String> {
        let world = World::restore(world, &settings.game_rules(), &settings.arena, has_game)?;
        if roster.slots() != world.frame().slots() {
            return Err("its slots do not match its world".into());
        }
        Ok(Self::around(world, roster, settings, has_game))
    }

    fn build(settings: &Settings, seed: u64, start_tick: u64, has_game: bool) -> Self {
        let mut roster = Roster::default();
        roster.resize(headcount(settings, has_game));
        let make = if has_game { World::for_game } else { World::new };
        let world =
            make(&settings.game_rules(), &settings.arena, roster.slots(), seed).starting_at(start_tick);
        Self {
            due_bots: (0..settings.bots + settings.hunters).collect(),
            ..Self::around(world, roster, settings, has_game)
        }
    }

    fn around(mut world: World, roster: Roster, settings: &Settings, has_game: bool) -> Self {
        world.group_slots(settings.wanderers.ticks_per_decision);
        let mut wanderers = Wanderers::new(&world, &settings.wanderers);
        roster
            .slots_for(|used| used == SlotUse::Wanderer)
            .for_each(|slot| wanderers.set_active(slot, true, &world));
        Self {
            wanderers,
            hunters: hunters(&world, &roster, settings),
            bots_end: bots_end(&roster),
            has_game,
            ticks_per_top_up: world.rules().ticks(settings.arena.bot_top_up_ms).max(1),
            due_bots: Vec::new(),
            new_bots: Vec::new(),
            autopilots: Vec::new(),
            orders: Vec::new(),
            roster,
            world,
        }
    }

    /// Takes the settings' counts of bots and seats, and the hunters' levels. The snakes of bots that go end as those
    /// of players who leave.
    pub(crate) fn resize(&mut self, settings: &Settings) -> BotChanges {
        let changes = self.roster.resize(headcount(settings, self.has_game));
        self.world.grow(self.roster.slots());
        self.wanderers.grow(&self.world);
        for &slot in &changes.removed {
            if self.world.frame().is_alive(slot) {
                self.world.retire(slot);
            }
        }
        for &slot in changes.removed.iter().chain(&changes.added) {
            self.set_wandering(slot, self.roster.use_of(slot) == SlotUse::Wanderer);
        }
        self.hunters = hunters(&self.world, &self.roster, settings);
        self.bots_end = bots_end(&self.roster);
        self.new_bots.extend(&changes.added);
        changes
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// How many slots there are for bots of any kind. It looks at every slot.
    pub fn bots(&self) -> u32 {
        self.roster.slots_for(SlotUse::is_bot).count() as u32
    }

    pub fn is_hunter(&self, slot: u32) -> bool {
        self.roster.use_of(slot) == SlotUse::Hunter
    }

    /// Says whether a player's snake keeps out of trouble by itself. It never boosts, which would cost them points.
    pub(crate) fn set_autopilot(&mut self, slot: u32, is_on: bool) {
        match (self.autopilots.binary_search(&slot), is_on) {
            (Err(place), true) => self.autopilots.insert(place, slot),
            (Ok(place), false) => _ = self.autopilots.remove(place),
            _ => return,
        }
        self.set_wandering(slot, is_on);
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
        self.hunters.decisions().for_each(|(slot, steering)| _ = self.world.steer(slot, steering));
        self.world.steer_all(|world, steering| self.wanderers.think(world, steering));
        for &slot in &self.autopilots {
            self.world.steer(slot, Steering::new(self.world.frame().snake(slot).steering.heading, false));
        }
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
        let (snakes, period, end) = (self.world.snakes(), self.ticks_per_top_up, self.bots_end);
        let is_due = |&slot: &u32| !snakes.is_alive(slot) && self.roster.use_of(slot).is_bot();
        if period == 1 {
            self.due_bots.extend(snakes.vacant_below(end).filter(is_due));
        } else {
            let in_turn = ((self.world.tick() % u64::from(period)) as u32..end).step_by(period as usize);
            self.due_bots.extend(in_turn.filter(is_due));
        }
        if !self.new_bots.is_empty() {
            let first = self.new_bots.len().saturating_sub(NEW_BOTS_PER_TICK);
            self.due_bots.extend(self.new_bots.drain(first..).filter(is_due));
            self.due_bots.sort_unstable();
            self.due_bots.dedup();
        }
        if !self.has_game {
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

/// A hunter's level follows from its slot, so it lasts over a restart without being saved.
fn hunters(world: &World, roster: &Roster, settings: &Settings) -> Hunters {
    let levels = &settings.hunter_levels;
    let with_skill = |slot: u32| (slot, Skill::of_level(levels[slot as usize % levels.len()]));
    Hunters::new(world, &settings.wanderers, roster.slots_for(|used| used == SlotUse::Hunter).map(with_skill))
}

fn bots_end(roster: &Roster) -> u32 {
    roster.slots_for(SlotUse::is_bot).last().map_or(0, |slot| slot + 1)
}

/// A bot keeps its skin for ever.
pub fn bot_owner(slot: u32) -> Owner {
    Owner { player: None, skin: mix(slot.into()) as u8 % SKINS }
}

fn go_straight(world: &mut World, slot: u32) {
    world.steer(slot, Steering::new(world.frame().snake(slot).motion.heading, false));
}
