//! A game's say over who has a snake: spawns, its own bots, and new rounds.

use std::collections::VecDeque;

use krait_proto::attributes::Attributes;
use krait_proto::client::Point;
use krait_proto::geometry::{HeadingExt, IVec2};
use krait_proto::{Heading, Steering, SteeringMode, Team};
use serde::{Deserialize, Serialize};

use super::Arena;
use super::snakes::MAX_SCORE;
use crate::room::game::error::within;
use crate::room::game::types::point;
use crate::room::game::{BotId, Brain, CommandError, Owner, Spawn};
use crate::settings::{Settings, body_px, smallest_world_px};
use crate::sim::roster::{BotChanges, SlotUse};
use crate::sim::simulation::{Simulation, bot_owner};
use crate::sim::world::{self, SpawnOrder};

/// More wait for the next tick, so that a new round in a large room makes no tick late.
const SPAWNS_PER_TICK: usize = 128;

/// It is part of the state file.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct BotSlot {
    generation: u32,
    is_taken: bool,
    is_steered: bool,
}

pub(super) struct Lives {
    /// By slot.
    pub bots: Vec<BotSlot>,
    /// The game's slots for bots that are free, the next one last.
    free_slots: Vec<u32>,
    /// Bots to ask the game about, beside those that the simulation finds due.
    waiting_bots: Vec<u32>,
    /// Spawns that have been ordered, players' first. One counts only if `ordered` names its owner.
    orders: VecDeque<(Owner, SpawnOrder)>,
    /// By slot.
    ordered: Vec<Option<Owner>>,
    spawn_score: u32,
}

impl Lives {
    pub fn new(settings: &Settings, simulation: &Simulation) -> Self {
        let roster = simulation.roster();
        let is_taken = |slot| matches!(roster.use_of(slot), SlotUse::Wanderer | SlotUse::Hunter);
        let mut free_slots = Vec::from_iter(roster.slots_for(|used| used == SlotUse::GameBot));
        free_slots.reverse();
        Self {
            bots: (0..roster.slots())
                .map(|slot| BotSlot { is_taken: is_taken(slot), ..BotSlot::default() })
                .collect(),
            free_slots,
            waiting_bots: Vec::new(),
            orders: VecDeque::new(),
            ordered: vec![None; simulation.world.frame().slots() as usize],
            spawn_score: settings.arena.spawn_score,
        }
    }

    #[inline]
    pub fn generation(&self, slot: u32) -> u32 {
        self.bots.get(slot as usize).map_or(0, |bot| bot.generation)
    }
}

/// # Spawns, bots and rounds
impl Arena<'_> {
    /// Gives a snake to someone who has none, whether or not they are waiting for one.
    ///
    /// It appears once the game has had its turn in this tick, and [`GameEvent::Spawned`](crate::game::GameEvent::Spawned)
    /// then gives its id. Up to 128 appear in a tick, players first.
    pub fn spawn(&mut self, owner: Owner, spawn: Spawn) -> Result<(), CommandError> {
        let (slot, score) = (self.may_spawn(owner)?, spawn.score.unwrap_or(self.data.lives.spawn_score));
        within("a score", score, 0..=MAX_SCORE)?;
        spawn.team.map(|team| within("a team", team.0, 0..=Team::COUNT - 1)).transpose()?;
        let place = spawn.place.map(|(head, heading)| self.check_place(head, heading, score)).transpose()?;
        if place.is_none() && smallest_world_px(self.rules(), score) > self.rules().world {
            return Err(CommandError::BadArgument(format!(
                "a snake with {score} points does not fit between the walls"
            )));
        }
        let seats = &self.room.players.seats;
        let world::Owner { player, skin } = match seats.seat_of(slot).and_then(|number| seats.get(number)) {
            Some(seat) => world::Owner { player: Some(seat.player.id), skin: seat.skin },
            None => bot_owner(slot),
        };
        let (skin, mut attributes) = (spawn.team.map_or(skin, |team| team.dye(skin)), Attributes::default());
        attributes.set_team(spawn.team);
        attributes.tag = spawn.tag;
        let (order, lives) = (
            SpawnOrder { slot, owner: world::Owner { player, skin }, score, place, attributes },
            &mut self.data.lives,
        );
        if player.is_some() {
            lives.orders.push_front((owner, order))
        } else {
            lives.orders.push_back((owner, order))
        }
        lives.ordered[slot as usize] = Some(owner);
        Ok(())
    }

    /// Whether snakes that have been ordered have yet to appear, as for some ticks after a large room's [`reset`](Self::reset).
    pub fn is_spawning(&self) -> bool {
        !self.data.lives.orders.is_empty()
    }

    /// Makes someone without a snake wait for one, as a player's own request to play again does.
    /// [`Game::spawn`](crate::game::Game::spawn) is then asked about them.
    pub fn ask_to_spawn(&mut self, owner: Owner) -> Result<(), CommandError> {
        let slot = self.may_spawn(owner)?;
        self.make_wait(slot);
        Ok(())
    }

    /// Every bot, with a snake or without.
    pub fn bots(&self) -> impl Iterator<Item = BotId> {
        let taken = (0..).zip(&self.data.lives.bots).filter(|(_, bot)| bot.is_taken);
        taken.map(|(slot, bot)| BotId { slot, generation: bot.generation })
    }

    /// Adds a bot, which is then waiting for a snake. There may be `game.max_bots` of them.
    pub fn add_bot(&mut self, brain: Brain) -> Result<BotId, CommandError> {
        self.collect_events();
        let lives = &mut self.data.lives;
        let slot = lives
            .free_slots
            .pop()
            .ok_or_else(|| CommandError::TooMany("the game has added its `game.max_bots` bots".into()))?;
        let generation = lives.generation(slot).wrapping_add(1);
        lives.bots[slot as usize] =
            BotSlot { generation, is_taken: true, is_steered: brain == Brain::Steered };
        lives.waiting_bots.push(slot);
        self.room.simulation.set_wandering(slot, brain == Brain::Wanderer);
        Ok(BotId { slot, generation })
    }

    /// Removes any bot for good. Its snake ends as that of a player who leaves does.
    pub fn remove_bot(&mut self, bot: BotId) -> Result<(), CommandError> {
        let slot = self.slot_of(Owner::Bot(bot))?;
        if self.frame().is_alive(slot) {
            self.room.simulation.world.retire(slot);
        }
        self.data.lives.bots[slot as usize].is_taken = false;
        let is_the_games = self.room.simulation.roster().use_of(slot) == SlotUse::GameBot;
        self.data.lives.free_slots.extend(is_the_games.then_some(slot));
        Ok(())
    }

    /// Sets what a bot of [`Brain::Steered`] steers by, until it is set again or the snake dies. The rules limit its turns
    /// and boosts as they do a player's. A bot without a snake ignores it.
    pub fn steer(&mut self, bot: BotId, steering: Steering) -> Result<(), CommandError> {
        let slot = self.slot_of(Owner::Bot(bot))?;
        if !self.data.lives.bots[slot as usize].is_steered {
            return Err(CommandError::NotSteered(Owner::Bot(bot)));
        }
        self.room.simulation.world.steer(slot, steering);
        Ok(())
    }

    /// Clears the arena for a new round. Every snake goes, with no death and no pellets, and so do the boundary and all
    /// pellets but the natural ones. Kills count from 0. Every player and bot is then waiting for a snake, with no delay.
    ///
    /// The phase, banner, timer, zone and team scores stay as they are.
    pub fn reset(&mut self) {
        self.room.simulation.world.reset();
        self.remove_boundary();
        self.data.lives.orders.clear();
        self.data.lives.ordered.fill(None);
        self.data.lives.waiting_bots.clear();
        let bots = self.room.simulation.roster().slots_for(SlotUse::is_bot);
        for slot in Vec::from_iter(bots.chain(self.room.players.seats.used_slots().iter().copied())) {
            self.make_wait(slot);
            let seats = &mut self.room.players.seats;
            seats
                .seat_of(slot)
                .and_then(|number| seats.get_mut(number))
                .into_iter()
                .for_each(|seat| seat.life.start_round());
        }
    }
}

impl Arena<'_> {
    pub(in crate::room::game) fn follow_roster(&mut self, changes: &BotChanges) {
        self.collect_events();
        let (lives, roster) = (&mut self.data.lives, self.room.simulation.roster());
        lives.bots.resize(roster.slots() as usize, BotSlot::default());
        lives.ordered.resize(roster.slots() as usize, None);
        changes.removed.iter().for_each(|&slot| lives.bots[slot as usize].is_taken = false);
        for &slot in &changes.added {
            let (generation, is_taken) =
                (lives.generation(slot).wrapping_add(1), roster.use_of(slot) != SlotUse::GameBot);
            lives.bots[slot as usize] = BotSlot { generation, is_taken, is_steered: false };
            lives.free_slots.extend((!is_taken).then_some(slot));
        }
    }

    /// Takes the bots as they were saved, by slot. Tells whether they are possible.
    pub(super) fn restore_bots(&mut self, bots: Vec<BotSlot>) -> bool {
        let (lives, simulation) = (&mut self.data.lives, &mut *self.room.simulation);
        let is_possible = |(slot, bot): (u32, &BotSlot)| match simulation.roster().use_of(slot).is_bot() {
            true => bot.is_taken || !simulation.world.frame().is_alive(slot),
            false => !bot.is_taken,
        };
        if bots.len() != lives.bots.len() || !(0..).zip(&bots).all(is_possible) {
            return false;
        }
        for slot in lives.free_slots.extract_if(.., |slot| bots[*slot as usize].is_taken) {
            simulation.set_wandering(slot, !bots[slot as usize].is_steered);
        }
        lives.bots = bots;
        true
    }

    pub(super) fn slot_of(&self, owner: Owner) -> Result<u32, CommandError> {
        let (seats, bots) = (&self.room.players.seats, &self.data.lives.bots);
        let slot = match owner {
            Owner::Player(player) => seats.find(player).and_then(|seat| seats.slot_of(seat)),
            Owner::Bot(BotId { slot, generation }) => bots
                .get(slot as usize)
                .filter(|bot| bot.is_taken && bot.generation == generation)
                .map(|_| slot),
        };
        slot.ok_or(CommandError::NoSuchOwner(owner))
    }

    /// The slot of someone who has no snake and is not about to.
    pub(in crate::room::game) fn may_spawn(&self, owner: Owner) -> Result<u32, CommandError> {
        let slot = self.slot_of(owner)?;
        let has_snake = self.frame().is_alive(slot) || self.data.lives.ordered[slot as usize] == Some(owner);
        if has_snake { Err(CommandError::HasSnake(owner)) } else { Ok(slot) }
    }

    /// Those to ask the game about in this tick: players, and then bots.
    pub(in crate::room::game) fn take_waiting(&mut self) -> Vec<Owner> {
        let mut bots = self.room.simulation.take_due_bots();
        bots.append(&mut self.data.lives.waiting_bots);
        bots.sort_unstable();
        bots.dedup();
        let seats = &self.room.players.seats;
        let players =
            self.room.players.respawns.due(seats, self.tick()).filter_map(|number| seats.get(number));
        players
            .map(|seat| Owner::Player(seat.player.id))
            .chain(bots.into_iter().map(|slot| self.owner_of(slot, None)))
            .collect()
    }

    pub(in crate::room::game) fn hold_unless_ordered(&mut self, owner: Owner) {
        if let Some(number) =
            self.may_spawn(owner).ok().and_then(|slot| self.room.players.seats.seat_of(slot))
        {
            self.room.players.update_state(number, self.room.clients, |state| state.held = true);
        }
    }

    pub(in crate::room::game) fn carry_out_spawns(&mut self) {
        self.collect_events();
        let mut batch = Vec::new();
        while batch.len() < SPAWNS_PER_TICK
            && let Some((owner, order)) = self.data.lives.orders.pop_front()
        {
            let is_current =
                self.data.lives.ordered[order.slot as usize].take_if(|ordered| *ordered == owner).is_some();
            batch.extend((is_current && self.slot_of(owner).is_ok()).then_some(order));
        }
        self.room.simulation.spawn_all(&batch);

        let players = &mut *self.room.players;
        for order in batch.iter().filter(|order| order.owner.player.is_some()) {
            let Some(number) = players.seats.seat_of(order.slot) else { continue };
            players.seats.get_mut(number).into_iter().for_each(|seat| seat.life.begin());
            players.update_state(number, self.room.clients, |state| {
                (state.held, state.team) = (false, order.attributes.team())
            });
        }
        players.respawns.forget_served(&players.seats);
    }

    fn make_wait(&mut self, slot: u32) {
        let (players, frame) = (&mut *self.room.players, self.room.simulation.world.frame());
        match players.seats.seat_of(slot) {
            Some(number) => players.respawns.enter(number, &mut players.seats, frame),
            None => self.data.lives.waiting_bots.push(slot),
        }
    }

    fn check_place(
        &self,
        head: Point,
        heading: Heading,
        score: u32,
    ) -> Result<(IVec2, Heading), CommandError> {
        let heading =
            if self.rules().steering == SteeringMode::Pivot { heading.squared_off() } else { heading };
        let pixel = self.pixel(head)?;
        if self.pixel(point(pixel - heading.offset(body_px(self.rules(), score)))).is_err() {
            return Err(CommandError::BadArgument(
                "the tail of that snake would be outside the walls".into(),
            ));
        }
        if self.boundary().is_some_and(|boundary| !boundary.contains(head)) {
            return Err(CommandError::BadArgument(
                "the head of that snake would be outside the boundary".into(),
            ));
        }
        Ok((pixel, heading))
    }
}
