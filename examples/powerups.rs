//! A game of power-ups: three kinds of pellet that give speed, a shield and a strong magnet.
//!
//! ```text
//! cargo run --release --example powerups
//! cargo run --release -p krait-play
//! ```
//!
//! `docs/games.md` builds it step by step.

use std::ops::ControlFlow;
use std::time::Duration;

use krait_server::game::{Arena, CommandError, Effect, Game, GameEvent, SnakeId};
use krait_server::{Preset, Server};

/// What each kind of pellet gives, from kind 1 on, and for how long.
const POWERS: [(Effect, Duration); 3] = [
    (Effect::Speed(1.5), Duration::from_secs(6)),
    (Effect::Shield, Duration::from_secs(5)),
    (Effect::Magnet(16), Duration::from_secs(10)),
];
const PELLETS_OF_EACH_KIND: usize = 40;
/// For a kill made with any power.
const BONUS_POINTS: i32 = 50;
const BANNER_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
struct PowerUps {
    /// When the banner comes down.
    banner_until: Duration,
}

impl Game for PowerUps {
    fn start(&mut self, arena: &mut Arena) {
        // They would mispredict a snake's speed. This tells them so on joining, and not in the middle of a life.
        arena.refuse_old_clients();
        for kind in 1..=POWERS.len() as u8 {
            (0..PELLETS_OF_EACH_KIND).for_each(|_| place(arena, kind));
        }
    }

    fn hear(&mut self, arena: &mut Arena, event: GameEvent) {
        // A snake can die in the tick in which it eats or kills. The command then fails, and that is all right.
        _ = match event {
            GameEvent::Ate { snake, kind, .. } => {
                place(arena, kind);
                let (effect, duration) = POWERS[usize::from(kind) - 1];
                arena.set_effect(snake.id, effect, duration)
            }
            GameEvent::Died { killer: Some(killer), .. } => self.reward(arena, killer.id),
            _ => Ok(()),
        };
    }

    fn tick(&mut self, arena: &mut Arena) {
        if arena.time() >= self.banner_until {
            arena.set_banner("").expect("no banner is too short");
        }
    }
}

impl PowerUps {
    fn reward(&mut self, arena: &mut Arena, killer: SnakeId) -> Result<(), CommandError> {
        let powered = arena.snake(killer).filter(|snake| snake.effects() != Default::default());
        let Some(name) = powered.and_then(|snake| arena.name(snake.owner())) else { return Ok(()) };
        self.banner_until = arena.time() + BANNER_TIME;
        arena.add_score(killer, BONUS_POINTS)?;
        arena.set_banner(&format!("{name}: +{BONUS_POINTS}"))
    }
}

fn place(arena: &mut Arena, kind: u8) {
    let somewhere = arena.random_point(200.0);
    arena.place_pellet(somewhere, 5, kind).expect("the place is inside the walls");
}

fn main() -> anyhow::Result<()> {
    let mut settings = Preset::Lively.settings();
    if let Some(address) = std::env::args().nth(1) {
        settings.bind = address.parse()?;
    }
    let server = Server::with_game(settings, PowerUps::default())?;
    println!("listening udp={}", server.local_addr());
    server.run(|_| ControlFlow::Continue(()))?;
    Ok(())
}
