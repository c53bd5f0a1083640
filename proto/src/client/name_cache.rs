//! Players' names, asked for once each as they come into sight.

use ahash::AHashMap;

use super::Identity;
use crate::message::{Who, bot_name};
use crate::{Name, PlayerId};

/// Four times the most snakes in a view. Past this, the half that was needed longest ago is forgotten.
const MAX_PLAYERS: usize = 8192;
/// Questions that wait to be sent. Any more are asked when their players are next drawn.
const MAX_QUESTIONS: usize = 64;

#[derive(Debug)]
struct Entry {
    /// `None` while the answer is on its way.
    name: Option<Name>,
    last_use: u64,
}

/// The names that a client knows.
#[derive(Debug, Default)]
pub struct NameCache {
    players: AHashMap<PlayerId, Entry>,
    questions: Vec<PlayerId>,
    uses: u64,
}

impl NameCache {
    /// Learns a name. One that breaks the rules for names becomes the default.
    pub fn learn(&mut self, player: PlayerId, name: &str) {
        self.insert(player, Some(name.parse().unwrap_or_default()));
    }

    /// Makes `identity` stand for `who`, and notes a question if the name is unknown.
    pub(super) fn identify(&mut self, who: Who, identity: &mut Identity) {
        if (identity.id, identity.player) == (who.snake, who.player) && !identity.name.is_empty() {
            return;
        }
        (identity.id, identity.player) = (who.snake, who.player);
        identity.name.clear();
        let Some(player) = who.player else {
            return identity.name.push_str(bot_name(who.snake.slot).as_str());
        };
        if let Some(entry) = self.players.get_mut(&player) {
            self.uses += 1;
            entry.last_use = self.uses;
            identity.name.push_str(entry.name.as_ref().map_or("", Name::as_str));
        } else if self.questions.len() < MAX_QUESTIONS {
            self.questions.push(player);
            self.insert(player, None);
        }
    }

    /// Hands each waiting question to `ask`, and keeps those that it could not send.
    #[inline]
    pub(super) fn ask(&mut self, mut ask: impl FnMut(PlayerId) -> bool) {
        self.questions.retain(|&player| !ask(player));
    }

    fn insert(&mut self, player: PlayerId, name: Option<Name>) {
        if self.players.len() >= MAX_PLAYERS {
            let recent = self.uses - MAX_PLAYERS as u64 / 2;
            self.players.retain(|_, entry| entry.last_use > recent);
        }
        self.uses += 1;
        self.players.insert(player, Entry { name, last_use: self.uses });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(names: &mut NameCache, player: u32) -> String {
        let mut identity = Identity::default();
        names.identify(Who { player: Some(PlayerId(player)), ..Who::default() }, &mut identity);
        identity.name
    }

    #[test]
    fn a_stranger_is_asked_about_once() {
        let (mut names, mut asked) = (NameCache::default(), Vec::new());
        for _ in 0..3 {
            assert_eq!(name(&mut names, 7), "");
            names.ask(|player| {
                asked.push(player);
                true
            });
        }
        assert_eq!(asked, [PlayerId(7)]);
        names.learn(PlayerId(7), "Ζωή");
        assert_eq!(name(&mut names, 7), "Ζωή");
    }

    #[test]
    fn a_server_can_neither_fill_memory_with_names_nor_smuggle_escapes() {
        let mut names = NameCache::default();
        (0..100_000).for_each(|player| names.learn(PlayerId(player), "\u{1b}[2J"));
        assert!(names.players.len() <= MAX_PLAYERS);
        assert_eq!(name(&mut names, 99_999), Name::default().as_str());
    }
}
