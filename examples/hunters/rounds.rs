//! Rounds of the built-in modes, with hunters among wanderers.

use std::ops::Range;
use std::time::Duration;

use krait_proto::SteeringMode;
use krait_server::game::{Arena, TestRoom};
use krait_server::{ServerError, Settings};

use crate::intervals::describe_wins;
use crate::modes::{Royale, Teams};

const SNAKES: u32 = 24;
const ROUND_SECONDS: u32 = 60;

/// The hunters have the last slots.
fn room(hunters: u32, steering: SteeringMode, seed: u64) -> Settings {
    let mut settings = Settings::default();
    (settings.bots, settings.hunters, settings.max_players) = (SNAKES - hunters, hunters, 0);
    (settings.world, settings.steering, settings.seed, settings.threads) =
        (3000, steering, Some(seed), Some(1));
    (settings.game.round_seconds, settings.game.countdown_seconds) = (ROUND_SECONDS, 1);
    (settings.game.max_bots, settings.arena.food) = (0, Some(200));
    settings
}

pub fn teams(steering: SteeringMode, seeds: Range<u64>) -> Result<(), ServerError> {
    let (mut wins, mut points) = (0, [0; 2]);
    for seed in seeds.clone() {
        let settings = room(1, steering, seed);
        let mut room = TestRoom::new(settings.clone(), Teams::new(&settings.game))?;
        room.run(Duration::from_secs(1));
        let team =
            room.command(|_, arena| arena.snakes().find(|snake| snake.id().slot == SNAKES - 1)?.team());
        room.run(Duration::from_secs((ROUND_SECONDS - 1).into()));
        let score = |arena: &Arena, is_own: bool| -> u32 {
            arena.snakes().filter(|snake| (snake.team() == team) == is_own).map(|snake| snake.score()).sum()
        };
        let [own, other] = room.command(|_, arena| [true, false].map(|is_own| score(arena, is_own)));
        (wins, points) = (wins + usize::from(own > other), [points[0] + own, points[1] + other]);
    }
    let [own, other] = points.map(|points| points as usize / seeds.clone().count());
    println!("the team with the hunter won {}", describe_wins(wins, seeds.count()));
    println!("its mean score was {own}, against {other}");
    Ok(())
}

pub fn royale(steering: SteeringMode, seeds: Range<u64>) -> Result<(), ServerError> {
    let hunters = 2;
    let mut wins = 0;
    for seed in seeds.clone() {
        let settings = room(hunters, steering, seed);
        let mut room = TestRoom::new(settings.clone(), Royale::new(&settings.game))?;
        room.run(Duration::from_secs(2));
        while room.command(|_, arena| arena.snake_count()) > 1 {}
        let winner = room.command(|_, arena| arena.snakes().next().map(|snake| snake.id().slot));
        wins += usize::from(winner.is_some_and(|slot| slot >= settings.bots));
    }
    println!("{hunters} hunters among {SNAKES} snakes won {}", describe_wins(wins, seeds.count()));
    Ok(())
}
