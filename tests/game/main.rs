//! The Game API, the built-in modes, chat and the lively room.

mod chat;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod lively;
mod mischief;
#[path = "../../src/modes/mod.rs"]
mod modes;
mod network;
mod phases;
mod recording;
mod restarts;
mod rounds;
mod settings;

use std::time::Duration;

use krait_proto::client::Event;
use krait_server::Settings;
use krait_server::game::{
    Arena, BotId, Brain, Game, GameEvent, Heading, Owner, PlayerId, Point, SnakeId, Spawn, TestRoom,
};
use krait_server::internals::InMemoryRoom;

use common::{Sim, chosen_seed, empty_room};

const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

fn at(x: u32, y: u32) -> Point {
    Point { x: x as f32, y: y as f32 }
}

/// It keeps what it hears, and spawns nobody by itself.
#[derive(Default)]
struct Listener {
    heard: Vec<GameEvent>,
}

impl Game for Listener {
    fn hear(&mut self, _: &mut Arena, event: GameEvent) {
        self.heard.push(event);
    }

    fn spawn(&mut self, _: &mut Arena, _: Owner) {}
}

fn room_with<G: Game>(mut settings: Settings, game: G) -> TestRoom<G> {
    println!("KRAIT_SEED={}", settings.seed.insert(chosen_seed().unwrap_or(1)));
    TestRoom::new(settings, game).unwrap()
}

/// No bots and no food, and a new snake is solid after one tick.
fn bare_settings() -> Settings {
    let mut settings = empty_room();
    settings.arena.ghost_ms = 0;
    settings
}

fn bare_room() -> TestRoom<Listener> {
    room_with(bare_settings(), Listener::default())
}

/// A game on the simulated network, where every snapshot is checked against the world.
fn sim_with(settings: Settings, game: impl Game) -> Sim {
    let mut sim = Sim::new(settings, 1);
    sim.room = InMemoryRoom::with_game(&sim.settings, sim.credentials.clone(), sim.seed, Box::new(game));
    sim
}

fn put<G: Game>(room: &mut TestRoom<G>, owner: Owner, spawn: Spawn) -> SnakeId {
    room.command(|_, arena| arena.spawn(owner, spawn)).unwrap();
    room.command(|_, arena| arena.snake_of(owner).unwrap().id())
}

/// A bot that goes straight on.
fn put_bot<G: Game>(room: &mut TestRoom<G>, head: Point, heading: Heading, spawn: Spawn) -> (BotId, SnakeId) {
    let bot = room.command(|_, arena| arena.add_bot(Brain::Steered)).unwrap();
    (bot, put(room, Owner::Bot(bot), spawn.at(head, heading)))
}

fn is_alive<G: Game>(room: &mut TestRoom<G>, snake: SnakeId) -> bool {
    room.command(|_, arena| arena.snake(snake).is_some())
}

fn events<G: Game>(room: &mut TestRoom<G>, player: PlayerId) -> Vec<Event> {
    std::iter::from_fn(|| room.client(player).next_event()).collect()
}
