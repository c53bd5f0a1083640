//! A restart with a saved room, and what it owes to those who were playing.

use std::time::Duration;

use krait_proto::geometry::IVec2;
use krait_proto::transport::Reason;
use krait_proto::{Cause, Heading, PlayerId, SnakeId};
use krait_server::{Event, Player};

use crate::common::Sim;

/// From this far, a snake that is steered for its player has room to turn away from any wall.
const TURNING_ROOM_PX: i32 = 250;

#[derive(Debug, PartialEq)]
struct Snake {
    id: SnakeId,
    score: u32,
    head: IVec2,
    heading: Heading,
    /// From the head. Any beyond its segments are about to go, and are not kept.
    nodes: Vec<IVec2>,
}

/// Each seat, with its snake.
#[derive(Debug, PartialEq)]
struct Holdings(Vec<(Player, Option<Snake>)>);

impl Holdings {
    fn of(sim: &Sim) -> Self {
        let frame = sim.world().frame();
        let snake = |player: PlayerId| {
            let snake = frame.snake(frame.living().find(|&slot| frame.owner(slot).player == Some(player))?);
            let (heading, nodes) = (
                snake.motion.heading,
                snake.trail.nodes().iter().rev().take(snake.segments.into()).copied().collect(),
            );
            Some(Snake { id: snake.id, score: snake.score, head: snake.head, heading, nodes })
        };
        Self(sim.room.players().map(|player| (player.clone(), snake(player.id))).collect())
    }
}

pub struct Deploy {
    /// Until the room is taken up.
    file: Option<Vec<u8>>,
    ends_at: Duration,
    before: Holdings,
    /// Those who were connected at the save, and whom the room has yet to hear from.
    awaited: Vec<PlayerId>,
}

impl Deploy {
    pub fn begin(sim: &mut Sim, pause: Duration, connected: Vec<PlayerId>) -> Self {
        let before = Holdings::of(sim);
        Self { before, file: Some(sim.save()), ends_at: sim.now + pause, awaited: connected }
    }

    pub fn is_server_down(&self) -> bool {
        self.file.is_some()
    }

    /// Takes the room up, if it is time.
    pub fn advance(&mut self, sim: &mut Sim) {
        if let Some(file) = self.file.take_if(|_| sim.now >= self.ends_at) {
            sim.take_up(&file);
            assert_eq!(Holdings::of(sim), self.before, "the room that was taken up is another");
        }
    }

    /// Tells whether the event brings someone back to the snake that they had.
    pub fn follow(&mut self, event: &Event, sim: &Sim) -> bool {
        let (Event::Resumed { player, .. } | Event::Died { player, .. } | Event::Left { player, .. }) = event
        else {
            return false;
        };
        let Some(place) = self.awaited.iter().position(|&id| id == player.id) else { return false };
        self.awaited.swap_remove(place);
        let snake = self.before.0.iter().find(|(seated, _)| seated.id == player.id).unwrap().1.as_ref();
        let (frame, network) = (sim.world().frame(), &sim.settings.network);
        match (event, snake) {
            (Event::Resumed { .. }, Some(snake)) => {
                // It may die in the tick of its return, which a later event tells.
                let score = frame.holds(snake.id).then(|| frame.snake(snake.id.slot).score);
                assert!(score.is_none_or(|score| score + 1 >= snake.score), "{score:?} is left of {snake:?}");
                return score.is_some();
            }
            (Event::Died { cause, .. }, Some(snake)) => {
                let gap = snake.head.min(sim.settings.world as i32 - snake.head).min_element();
                let was_too_near = *cause == Cause::Wall && gap < TURNING_ROOM_PX;
                assert!(was_too_near, "{event:?} at {:?}, while it was awaited", sim.now);
            }
            (Event::Left { reason: Reason::TimedOut, .. }, _) => {
                let kept_ms = (sim.now - self.ends_at).as_millis();
                assert!(kept_ms >= (network.timeout_ms + network.resume_ms).into(), "{event:?} came early");
            }
            _ => {}
        }
        false
    }
}
