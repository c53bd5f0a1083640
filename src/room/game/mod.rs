//! The Game API: code of someone else's that runs between ticks, reads the room and gives commands.

mod arena;
mod error;
mod event;
mod host;
mod types;

use std::any::Any;

pub use arena::Arena;
pub(super) use arena::{RoomParts, SavedGame};
pub use error::CommandError;
pub use event::{GameEvent, Life};
pub(super) use host::Host;
pub use types::{BotId, Brain, Effect, Owner, Pellet, Snake, Spawn};

use super::Player;

/// The rules of a game, on top of krait's own. Every method has a default, and all of them together play as a room
/// without a game does.
///
/// After the world has stepped, and before anyone is sent the result, the room calls [`hear`](Self::hear) for each
/// event, then [`tick`](Self::tick), then [`spawn`](Self::spawn) for each who is waiting for a snake. All of that is part
/// of the tick, so none of it may block.
#[allow(unused_variables)]
pub trait Game: Any + Send {
    /// Called once, before anyone can join and before any bot has spawned. A room that is taken up from its `state` file
    /// calls [`restore`](Self::restore) instead.
    fn start(&mut self, arena: &mut Arena) {}

    /// Decides on a player or spectator whom the room itself would admit. An error refuses them, and they are shown
    /// its first 95 bytes. Someone who resumes their seat is not asked about again.
    fn admit(&mut self, arena: &Arena, player: &Player) -> Result<(), String> {
        Ok(())
    }

    /// Told of each event once, those that its own commands cause included.
    fn hear(&mut self, arena: &mut Arena, event: GameEvent) {}

    /// Called once a tick.
    fn tick(&mut self, arena: &mut Arena) {}

    /// `owner` is waiting for a snake. Call [`Arena::spawn`] to give them one, or do nothing to hold them back.
    ///
    /// A player waits from joining, and from asking to play again once `respawn_delay_ms` has passed. One who is held
    /// watches the room, and is asked about in every tick. A dead bot is asked about every `bot_top_up_ms`.
    fn spawn(&mut self, arena: &mut Arena, owner: Owner) {
        arena.spawn(owner, Spawn::new()).expect("an ordinary spawn is always allowed");
    }

    /// Gives the line of chat to pass on in place of `text`, or `None` to drop it.
    fn filter_chat(&mut self, arena: &Arena, player: &Player, text: String) -> Option<String> {
        Some(text)
    }

    /// Gives what the game must remember over a restart, in any form that [`restore`](Self::restore) reads. All that it has
    /// set through the [`Arena`] is kept anyway, and ids stay valid. After an error, the room is not saved.
    fn save(&self, arena: &Arena) -> Result<Vec<u8>, String> {
        Ok(Vec::new())
    }

    /// Takes up what [`save`](Self::save) gave, perhaps in an earlier version of the game. An error stops the start and is
    /// shown to the operator, and the file stays.
    fn restore(&mut self, arena: &mut Arena, saved: &[u8]) -> Result<(), String> {
        if saved.is_empty() { Ok(()) } else { Err("it holds the state of another game".into()) }
    }
}
