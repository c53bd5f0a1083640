//! A room that was saved is taken up again, whatever its settings, its game and the moment.

use krait_proto::geometry::IVec2;
use krait_proto::link_emulator::Conditions;
use krait_proto::random::Random;
use krait_proto::{Role, SnakeId, SteeringMode};
use krait_server::game::Game;
use krait_server::internals::InMemoryRoom;
use krait_server::internals::state_file::State;
use krait_server::{Player, Settings};

use super::random::random_settings;
use super::{each_seed, mode, sim_of, work_for};
use crate::common::{Sim, ms, named, room_of};
use crate::mischief::Mischief;

const QUICK_SEEDS: u64 = 12;
/// Saves in one room, most of them a few ticks apart.
const SAVES: u32 = 40;

type MakeGame = fn(&Settings) -> Option<Box<dyn Game>>;

#[derive(Debug, PartialEq)]
struct Snake {
    id: SnakeId,
    score: u32,
    is_ghost: bool,
    position: IVec2,
    /// From the head. Any beyond its segments are about to go, and are not kept.
    nodes: Vec<IVec2>,
}

fn contents(room: &InMemoryRoom) -> (u64, Vec<Player>, Vec<Snake>) {
    let frame = room.world().frame();
    let snakes = frame.living().map(|slot| frame.snake(slot)).map(|snake| Snake {
        id: snake.id,
        score: snake.score,
        is_ghost: snake.ghost,
        position: snake.motion.position,
        nodes: snake.trail.nodes().iter().rev().take(snake.segments.into()).copied().collect(),
    });
    (frame.tick(), room.players().cloned().collect(), snakes.collect())
}

fn check_take_up(sim: &mut Sim, game: MakeGame) {
    let file = State::of(&mut sim.room, Some(&sim.credentials.key)).unwrap().encode();
    let room = State::decode(&file).unwrap().into_memory(&sim.settings, None, game(&sim.settings));
    let room = room.unwrap_or_else(|cause| panic!("refused at {:?}: {cause}", sim.now));
    assert_eq!(contents(&room), contents(&sim.room), "at {:?}", sim.now);
}

/// What may come just before a save, with no tick between them.
fn meddle(sim: &mut Sim, random: &mut Random) {
    let (mut wanted, peer) = (sim.settings.clone(), random.below(8) as usize);
    match random.below(12) {
        0 => (wanted.bots, wanted.hunters) = (random.below(12), random.below(2)),
        1 => (wanted.max_players, wanted.max_spectators) = (random.below(6), random.below(2)),
        2 => sim.peers.get_mut(peer).into_iter().for_each(|peer| peer.session.leave()),
        3 => sim.peers.get_mut(peer).into_iter().for_each(|peer| peer.frozen = true),
        4 => {
            let player = sim.room.players().nth(peer).map(|player| player.id);
            player.into_iter().for_each(|id| sim.room.kick(id).unwrap());
        }
        5 | 6 => add_client(sim, random),
        _ => {}
    }
    if wanted != sim.settings && wanted.check().is_ok() {
        sim.room.reconfigure(&wanted);
        sim.settings = wanted;
    }
}

fn add_client(sim: &mut Sim, random: &mut Random) {
    let mut options = named("Ada");
    options.role = if random.chance(0.2) { Role::Spectator } else { Role::Player };
    let peer = sim.dial(options, Conditions::default());
    sim.peers[peer].roams = true;
}

fn play_seed(seed: u64) {
    let random = &mut Random::new(seed, 5);
    let (settings, game): (_, MakeGame) = if seed % 6 == 5 {
        let mut settings = room_of(12, 3000);
        settings.steering = if random.chance(0.5) { SteeringMode::Pivot } else { SteeringMode::Free };
        (settings, |_| Some(Box::new(Mischief { resets_one_in: 200 })))
    } else {
        (random_settings(random, work_for(seed)), mode)
    };
    let game_now = game(&settings);
    let sim = &mut sim_of(settings, seed, game_now);
    (0..3).for_each(|_| add_client(sim, random));
    for _ in 0..SAVES {
        check_take_up(sim, game);
        if random.chance(0.1) {
            let file = sim.save();
            sim.take_up_with(&file, game(&sim.settings)).unwrap();
        } else if random.chance(0.2) {
            sim.run(ms(random.below(2000).into()));
        }
        (0..random.below(4)).for_each(|_| sim.run_tick());
        meddle(sim, random);
    }
}

#[test]
fn a_saved_room_is_always_taken_up_with_the_same_seats_and_snakes() {
    each_seed(QUICK_SEEDS, play_seed);
}

#[test]
fn a_seat_limit_that_was_lowered_live_does_not_stop_the_next_start() {
    let mut sim = Sim::new(room_of(0, 8000), 1);
    ["Ada", "Bo", "Cy"].into_iter().for_each(|name| _ = sim.join(name));
    sim.settings.max_players = 2;
    sim.room.reconfigure(&sim.settings);
    let file = sim.save();

    sim.settings.max_players = 1;
    let refusal = sim.take_up_with(&file, None).unwrap_err();
    assert!(refusal.contains("`max_players` is now 1"), "{refusal}");
    sim.settings.max_players = 2;
    sim.take_up(&file);
    assert_eq!(sim.room.players().count(), 3);
}
