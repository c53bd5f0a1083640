//! Calls a game at the right moments of a tick.

use std::panic::AssertUnwindSafe;

use krait_proto::text::{Phrase, make_plain};
use krait_proto::transport::Reason;

use super::Game;
use super::arena::{Arena, GameData, RoomParts, SavedGame};
use crate::profile::Phase;
use crate::room::Player;
use crate::settings::Settings;
use crate::sim::roster::BotChanges;

/// Of the cause that a game gives for refusing what it saved.
const MAX_CAUSE_CHARS: usize = 500;

pub(in crate::room) struct Host {
    /// `Room` has been released as `UnwindSafe`, and no game should have to be.
    pub game: AssertUnwindSafe<Box<dyn Game>>,
    data: GameData,
}

impl Host {
    pub fn start(mut game: Box<dyn Game>, settings: &Settings, parts: RoomParts) -> Self {
        let mut data = GameData::new(settings, &parts);
        let arena = &mut Arena::new(parts, &mut data);
        arena.set_friendly_collisions(settings.game.friendly_collisions);
        game.start(arena);
        Self { game: AssertUnwindSafe(game), data }
    }

    pub fn restore(
        mut game: Box<dyn Game>,
        saved: SavedGame,
        settings: &Settings,
        parts: RoomParts,
    ) -> Result<Self, String> {
        let mut data = GameData::new(settings, &parts);
        let arena = &mut Arena::new(parts, &mut data);
        let own =
            arena.restore(saved, settings).map_err(|error| format!("its game is impossible: {error}"))?;
        // Its words may quote the file.
        game.restore(arena, &own).map_err(|cause| make_plain(&cause, MAX_CAUSE_CHARS))?;
        Ok(Self { game: AssertUnwindSafe(game), data })
    }

    /// The game first hears all that has happened, and gets the snakes that it has ordered.
    pub fn save(&mut self, parts: RoomParts) -> Result<SavedGame, String> {
        let (game, arena) = (&mut **self.game, &mut Arena::new(parts, &mut self.data));
        tell_events(game, arena);
        while arena.is_spawning() {
            arena.carry_out_spawns();
        }
        tell_events(game, arena);
        game.save(arena).map(|own| arena.save(own))
    }

    /// Must follow every change of the room's counts of bots and seats.
    pub fn follow_roster(&mut self, changes: &BotChanges, parts: RoomParts) {
        Arena::new(parts, &mut self.data).follow_roster(changes);
    }

    pub fn admit(&mut self, player: &Player, parts: RoomParts) -> Result<(), Reason> {
        self.game
            .admit(&Arena::new(parts, &mut self.data), player)
            .map_err(|why| Reason::Refused(Phrase::new(&why)))
    }

    pub fn filter_chat(&mut self, player: &Player, text: String, parts: RoomParts) -> Option<String> {
        self.game.filter_chat(&Arena::new(parts, &mut self.data), player, text)
    }

    /// The game's turn, after the world has stepped. Its time counts as announcing, but for the spawns.
    pub fn play(
        &mut self,
        parts: RoomParts,
        lap: &mut impl FnMut(Phase),
        command: impl FnOnce(&mut dyn Game, &mut Arena),
    ) {
        let (game, arena) = (&mut **self.game, &mut Arena::new(parts, &mut self.data));
        tell_events(game, arena);
        command(game, arena);
        game.tick(arena);
        tell_events(game, arena);
        for owner in arena.take_waiting() {
            if arena.may_spawn(owner).is_ok() {
                game.spawn(arena, owner);
                arena.hold_unless_ordered(owner);
            }
        }
        lap(Phase::Announce);
        arena.carry_out_spawns();
        lap(Phase::Spawns);
        tell_events(game, arena);
        arena.finish();
    }

    /// The room is about to forget its first `count` events, some of which the game may not have heard.
    pub fn note_retiring(&mut self, count: usize, parts: RoomParts) {
        Arena::new(parts, &mut self.data).collect_events();
        self.data.room_events_read -= count;
    }
}

/// It ends, since a command can end a life or a stay but begins neither at once.
fn tell_events(game: &mut dyn Game, arena: &mut Arena) {
    while let Some(event) = arena.next_event() {
        game.hear(arena, event);
    }
}
