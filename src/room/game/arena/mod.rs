//! The room as a game sees it: what it reads here, and its commands in the files beside this.

mod field;
mod lives;
mod publishing;
mod saved;
mod snakes;

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::time::Duration;

use krait_proto::client::Point;
use krait_proto::game::{Who, pellet_kind};
use krait_proto::geometry::{Area, IVec2, Vec2};
use krait_proto::random::Random;
use krait_proto::snapshot::Version;
use krait_proto::transport::Reason;
use krait_proto::{PlayerId, Rules, SnakeId};

use super::error::within;
use super::types::point;
use super::{BotId, CommandError, GameEvent, Life, Owner, Pellet, Snake};
use crate::room::Player;
use crate::room::client::Clients;
use crate::room::hud_updates::HudUpdates;
use crate::room::players::Players;
use crate::room::published::Published;
use crate::settings::Settings;
use crate::sim::Frame;
use crate::sim::simulation::Simulation;
use crate::sim::world::{Death, News};
use lives::Lives;
pub(in crate::room) use saved::SavedGame;

/// The longest effect, timer or move of the boundary.
const MAX_DURATION_S: f64 = 86_400.0;

/// What a game acts on.
pub(in crate::room) struct RoomParts<'a> {
    simulation: &'a mut Simulation,
    players: &'a mut Players,
    clients: &'a mut Clients,
    published: &'a mut Published,
}

impl<'a> RoomParts<'a> {
    pub fn of(
        simulation: &'a mut Simulation,
        players: &'a mut Players,
        clients: &'a mut Clients,
        hud: &'a mut HudUpdates,
    ) -> Self {
        Self { simulation, players, clients, published: &mut hud.game }
    }
}

/// What is kept for a game from tick to tick.
pub(super) struct GameData {
    /// Events that it has yet to hear.
    inbox: VecDeque<GameEvent>,
    /// How many of the room's present events have been looked at for that.
    pub room_events_read: usize,
    /// In this tick.
    ordinary_pellets_placed: usize,
    lives: Lives,
    random: Random,
    /// The setting `game.friendly_collisions`, as the room started with it.
    friendly_collisions: bool,
}

impl GameData {
    pub fn new(settings: &Settings, parts: &RoomParts) -> Self {
        // No other stream of the seed has this number.
        let random = Random::new(parts.simulation.world.seed(), u64::MAX - 1);
        Self {
            inbox: VecDeque::new(),
            room_events_read: 0,
            ordinary_pellets_placed: 0,
            lives: Lives::new(settings, parts.simulation),
            random,
            friendly_collisions: settings.game.friendly_collisions,
        }
    }
}

/// A room between two ticks, for its [`Game`](super::Game) to read and command.
///
/// Distances are in pixels; x grows to the right and y downward. A command takes effect at once unless it says
/// otherwise, and one that is refused changes nothing.
pub struct Arena<'a> {
    room: RoomParts<'a>,
    data: &'a mut GameData,
}

/// # Reading
impl Arena<'_> {
    /// The room's rules.
    pub fn rules(&self) -> &Rules {
        self.frame().rules()
    }

    /// The number of the tick that has just been played.
    pub fn tick(&self) -> u64 {
        self.frame().tick()
    }

    /// The game's time since the room began. It is counted in ticks, so it is the same on every run.
    pub fn time(&self) -> Duration {
        self.time_of(self.tick())
    }

    /// The middle of the world.
    pub fn centre(&self) -> Point {
        point(IVec2::splat(self.rules().world as i32 / 2))
    }

    /// Everyone who holds a seat, spectators included.
    pub fn players(&self) -> impl Iterator<Item = &Player> {
        self.room.players.seats.iter().map(|(_, seat)| &*seat.player)
    }

    /// The player or spectator with this id, while they hold a seat.
    pub fn player(&self, id: PlayerId) -> Option<&Player> {
        self.room.players.seats.player(id).map(|player| &**player)
    }

    /// What players see someone as, while they are in the room.
    pub fn name(&self, owner: Owner) -> Option<String> {
        match owner {
            Owner::Player(id) => self.player(id).map(|player| player.name.to_string()),
            Owner::Bot(_) => {
                self.slot_of(owner).ok().map(|slot| krait_proto::message::bot_name(slot).to_string())
            }
        }
    }

    /// How many snakes are alive, ghosts included.
    pub fn snake_count(&self) -> usize {
        self.frame().alive()
    }

    /// Every living snake, in an order that is the same on every run.
    pub fn snakes(&self) -> impl Iterator<Item = Snake<'_>> {
        self.frame().living().map(|slot| self.snake_in(slot))
    }

    /// The snake with this id, while it lives.
    pub fn snake(&self, id: SnakeId) -> Option<Snake<'_>> {
        self.frame().holds(id).then(|| self.snake_in(id.slot))
    }

    /// Someone's snake, while they have one.
    pub fn snake_of(&self, owner: Owner) -> Option<Snake<'_>> {
        self.slot_of(owner).ok().filter(|&slot| self.frame().is_alive(slot)).map(|slot| self.snake_in(slot))
    }

    /// The snakes that have any part of their spine within `radius` of `place`. For heads alone, test
    /// [`Snake::head`] too. It costs what is near, however large the room.
    pub fn snakes_near(&self, place: Point, radius: f32) -> Vec<Snake<'_>> {
        let mut slots = Vec::new();
        self.area_around(place, radius)
            .into_iter()
            .for_each(|area| self.frame().list_slots(area, &mut slots));
        slots.sort_unstable();
        slots.dedup();
        let snakes = slots.into_iter().map(|slot| self.snake_in(slot));
        snakes.filter(|snake| snake.body().any(|part| part.distance(place) <= radius)).collect()
    }

    /// The pellets within `radius` of `place`.
    pub fn pellets_near(&self, place: Point, radius: f32) -> Vec<Pellet> {
        let mut pellets = Vec::new();
        if let Some(area) = self.area_around(place, radius) {
            self.frame().pellets_in(area, |pellet| pellets.push(Pellet::of(&pellet)));
        }
        pellets.retain(|pellet| pellet.position.distance(place) <= radius);
        pellets
    }

    /// The `count` snakes with the highest scores, best first. It looks at every snake.
    pub fn standings(&self, count: usize) -> Vec<Snake<'_>> {
        let mut ranked =
            Vec::from_iter(self.frame().living().map(|slot| (Reverse(self.frame().snake(slot).score), slot)));
        if count < ranked.len() {
            ranked.select_nth_unstable(count);
            ranked.truncate(count);
        }
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, slot)| self.snake_in(slot)).collect()
    }

    /// A number from 0 up to but not including `bound`, or 0 if that is 0. The room's seed decides it.
    pub fn random_below(&mut self, bound: u32) -> u32 {
        self.data.random.below(bound)
    }

    /// A place in the world that is at least `margin` from the walls, or else its middle.
    pub fn random_point(&mut self, margin: f32) -> Point {
        let (world, random) = (self.rules().world as i32, &mut self.data.random);
        let margin = (margin as i32).clamp(0, world / 2);
        point(IVec2::new(random.between(margin, world - margin), random.between(margin, world - margin)))
    }
}

/// # Players
impl Arena<'_> {
    /// Sends a player's client a message of the game's own, as [`Room::send`](crate::Room::send) does.
    pub fn send(&mut self, player: PlayerId, bytes: &[u8]) -> Result<(), CommandError> {
        Ok(crate::room::control::send(player, bytes, self.room.players, self.room.clients)?)
    }

    /// Removes a player or spectator, who is shown the first 95 bytes of `why`.
    pub fn kick(&mut self, player: PlayerId, why: &str) -> Result<(), CommandError> {
        let seat =
            self.room.players.seats.find(player).ok_or(CommandError::NoSuchOwner(Owner::Player(player)))?;
        self.dismiss(seat, Reason::Refused(krait_proto::text::Phrase::new(why)));
        Ok(())
    }

    /// Refuses clients of payload version 1 from now on, and dismisses those that are here. They would see no boundary
    /// and mispredict a speed, so setting either does this too. Call it in [`Game::start`](super::Game::start) if your
    /// game will do that later, or cannot be played without what it publishes.
    pub fn refuse_old_clients(&mut self) {
        let RoomParts { players, clients, .. } = &mut self.room;
        if std::mem::replace(&mut players.gate.oldest_version, Version::Two) == Version::One {
            let seats = players.seats.iter().map(|(number, _)| number);
            let old = Vec::from_iter(
                seats.filter(|&number| players.version_of(number, clients) == Some(Version::One)),
            );
            old.into_iter()
                .for_each(|seat| self.dismiss(seat, Reason::WrongVersion { client: 1, server: 2 }));
        }
    }
}

impl<'a> Arena<'a> {
    pub(super) fn new(room: RoomParts<'a>, data: &'a mut GameData) -> Self {
        Self { room, data }
    }

    pub(super) fn next_event(&mut self) -> Option<GameEvent> {
        self.collect_events();
        self.data.inbox.pop_front()
    }

    /// Ends the game's turn.
    pub(super) fn finish(&mut self) {
        self.data.ordinary_pellets_placed = 0;
        self.room.simulation.world.finish_commands();
        self.room.published.finish_tick(&mut self.room.players.codec);
    }

    /// An event names owners and teams as they are now, so this must run before a slot gets another of either.
    pub(super) fn collect_events(&mut self) {
        for news in self.room.simulation.world.take_news() {
            let event = match news {
                News::Spawned(who) => GameEvent::Spawned { snake: self.life_of(who) },
                News::Died(Death { victim, killer, cause, score, at, .. }) => {
                    let (snake, killer) = (self.life_of(victim), killer.map(|killer| self.life_of(killer)));
                    GameEvent::Died { snake, killer, cause, score, at: point(at) }
                }
                News::Ate(who, pellet) => GameEvent::Ate {
                    snake: self.life_of(who),
                    kind: pellet_kind(pellet.id),
                    at: point(pellet.pixel()),
                },
            };
            self.data.inbox.push_back(event);
        }
        let events = &self.room.players.events;
        let read = std::mem::replace(&mut self.data.room_events_read, events.len());
        self.data.inbox.extend(events[read..].iter().filter_map(GameEvent::of));
    }

    fn dismiss(&mut self, seat: usize, reason: Reason) {
        self.room.players.dismiss(seat, reason, self.room.clients, self.room.simulation);
    }

    #[inline]
    fn frame(&self) -> Frame<'_> {
        self.room.simulation.world.frame()
    }

    #[inline]
    fn owner_of(&self, slot: u32, player: Option<PlayerId>) -> Owner {
        player.map_or_else(
            || Owner::Bot(BotId { slot, generation: self.data.lives.generation(slot) }),
            Owner::Player,
        )
    }

    fn life_of(&self, Who { snake, player }: Who) -> Life {
        Life {
            id: snake,
            owner: self.owner_of(snake.slot, player),
            team: self.frame().modifiers().team(snake.slot),
        }
    }

    #[inline]
    fn snake_in(&self, slot: u32) -> Snake<'_> {
        Snake::new(self.frame(), slot, self.owner_of(slot, self.frame().owner(slot).player))
    }

    /// The slot of a living snake.
    fn living_slot(&self, id: SnakeId) -> Result<u32, CommandError> {
        self.frame().holds(id).then_some(id.slot).ok_or(CommandError::NoSuchSnake(id))
    }

    /// The pixel of a place that is inside the walls.
    fn pixel(&self, place: Point) -> Result<IVec2, CommandError> {
        let world = self.rules().world as f32;
        Ok(Vec2::new(within("x", place.x, 0.0..=world)?, within("y", place.y, 0.0..=world)?)
            .round()
            .as_ivec2())
    }

    /// The pixels of the world that a circle may cover, or `None` if there are none.
    fn area_around(&self, Point { x, y }: Point, radius: f32) -> Option<Area> {
        let (centre, world) = (Vec2::new(x, y), self.rules().world as f32);
        let (min, max) =
            ((centre - radius - 1.0).max(Vec2::ZERO), (centre + radius + 1.0).min(Vec2::splat(world)));
        (centre.is_finite() && radius >= 0.0 && min.cmple(max).all())
            .then(|| Area { min: min.as_ivec2(), max: max.as_ivec2() })
    }

    /// To the nearest tick.
    fn ticks_in(&self, duration: Duration) -> Result<u32, CommandError> {
        let seconds = within("a duration in seconds", duration.as_secs_f64(), 0.0..=MAX_DURATION_S)?;
        Ok((seconds * f64::from(self.rules().tick_rate)).round() as u32)
    }

    fn time_of(&self, ticks: u64) -> Duration {
        Duration::from_secs(ticks) / self.rules().tick_rate.into()
    }
}
