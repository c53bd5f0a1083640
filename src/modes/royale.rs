//! One life each, inside a boundary that shrinks to nothing. The last snake alive wins.

use std::time::Duration;

use krait_server::GameSettings;
use krait_server::game::{Arena, Circle, CommandError, Effect, Game, GameEvent, Owner, SnakeId, Spawn};
use serde::{Deserialize, Serialize};

/// Longer than any countdown, even one that waits for a second player.
const UNTIL_TAKEN_OFF: Duration = Duration::from_secs(86_400);

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Phase {
    /// Anyone may spawn, and no snake can kill another.
    Countdown,
    Fight,
    Result,
}

pub struct Royale {
    settings: GameSettings,
    phase: Phase,
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

impl Royale {
    pub fn new(settings: &GameSettings) -> Self {
        Self { settings: settings.clone(), phase: Phase::Countdown }
    }

    fn start_countdown(&mut self, arena: &mut Arena) -> Result<(), CommandError> {
        self.phase = Phase::Countdown;
        arena.reset();
        let through_the_corners =
            Circle { centre: arena.centre(), radius: 0.71 * arena.rules().world as f32 };
        arena.move_boundary(through_the_corners, Duration::ZERO)?;
        arena.set_phase("Get ready")?;
        arena.set_banner("")?;
        arena.set_timer(Some(seconds(self.settings.countdown_seconds)))
    }

    fn start_fight(&mut self, arena: &mut Arena) -> Result<(), CommandError> {
        self.phase = Phase::Fight;
        let snakes: Vec<SnakeId> = arena.snakes().map(|snake| snake.id()).collect();
        for snake in snakes {
            arena.set_effect(snake, Effect::Shield, Duration::ZERO)?;
        }
        arena.set_phase(&format!("{} left", arena.snake_count()))?;
        let centre = arena.random_point(0.3 * arena.rules().world as f32);
        arena.move_boundary(Circle { centre, radius: 0.0 }, seconds(self.settings.round_seconds))?;
        arena.set_timer(Some(seconds(self.settings.round_seconds)))
    }

    /// There is no winner if the last two died in one tick, or everyone has left.
    fn show_result(&mut self, arena: &mut Arena) -> Result<(), CommandError> {
        self.phase = Phase::Result;
        let winner = arena.snakes().next().and_then(|snake| arena.name(snake.owner()));
        arena.remove_boundary();
        arena.set_phase("Next round")?;
        arena.set_banner(&winner.map_or("Nobody survived".into(), |name| format!("{name} wins")))?;
        arena.set_timer(Some(seconds(self.settings.pause_seconds)))
    }

    fn advance(&mut self, arena: &mut Arena) -> Result<(), CommandError> {
        match (self.phase, arena.snake_count()) {
            (Phase::Countdown, 0 | 1) if arena.time_is_up() => {
                arena.set_phase("Waiting for players")?;
                arena.set_timer(Some(seconds(self.settings.countdown_seconds)))
            }
            (Phase::Countdown, _) if arena.time_is_up() && !arena.is_spawning() => self.start_fight(arena),
            (Phase::Fight, 0 | 1) => self.show_result(arena),
            // Every client is sent each new phase, and in a large room someone dies in every tick.
            (Phase::Fight, left) if left < 20 || arena.tick().is_multiple_of(60) => {
                arena.set_phase(&format!("{left} left"))
            }
            (Phase::Result, _) if arena.time_is_up() => self.start_countdown(arena),
            _ => Ok(()),
        }
    }
}

impl Game for Royale {
    fn start(&mut self, arena: &mut Arena) {
        self.start_countdown(arena).expect("the settings have been checked");
    }

    // Each command fails only if that snake or its owner has gone since, and then there is nothing to do.
    fn hear(&mut self, arena: &mut Arena, event: GameEvent) {
        match event {
            GameEvent::Spawned { snake, .. } if self.phase == Phase::Countdown => {
                _ = arena.set_effect(snake.id, Effect::Shield, UNTIL_TAKEN_OFF)
            }
            // So that the dead go on to watch without having to ask.
            GameEvent::Died { snake, .. } => _ = arena.ask_to_spawn(snake.owner),
            _ => {}
        }
    }

    fn tick(&mut self, arena: &mut Arena) {
        self.advance(arena).expect("the settings have been checked");
    }

    fn spawn(&mut self, arena: &mut Arena, owner: Owner) {
        if self.phase == Phase::Countdown {
            arena.spawn(owner, Spawn::new()).expect("they are waiting for a snake");
        }
    }

    fn save(&self, _: &Arena) -> Result<Vec<u8>, String> {
        serde_json::to_vec(&self.phase).map_err(|error| error.to_string())
    }

    fn restore(&mut self, _: &mut Arena, saved: &[u8]) -> Result<(), String> {
        self.phase =
            serde_json::from_slice(saved).map_err(|error| format!("it is no game of royale: {error}"))?;
        Ok(())
    }
}
