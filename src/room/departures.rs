//! What a room remembers of those who have lost their seats, so that coming back gains them nothing.

use std::collections::VecDeque;

use krait_proto::message::ResumeKey;
use krait_proto::transport::Reason;

use super::directory::Identity;

/// Of each kind. The oldest are forgotten first.
const MAX_REMEMBERED: usize = 4096;

#[derive(Default)]
pub(super) struct Departures {
    /// The first tick in which each would have been allowed a new snake.
    waits: VecDeque<(u64, Identity)>,
    /// Seats that were taken away, whose clients may not have heard why.
    removals: VecDeque<(ResumeKey, Reason)>,
}

impl Departures {
    pub fn note_wait(&mut self, identity: Identity, respawn_tick: u64, tick: u64) {
        while self.waits.pop_front_if(|(until, _)| *until <= tick).is_some() {}
        if respawn_tick > tick {
            remember(&mut self.waits, (respawn_tick, identity));
        }
    }

    pub fn note_reason(&mut self, key: ResumeKey, reason: Reason) {
        if !matches!(reason, Reason::Left | Reason::TimedOut | Reason::TooSlow) {
            remember(&mut self.removals, (key, reason));
        }
    }

    /// Gives the first tick in which a newcomer may have a snake. Each wait is served by one newcomer. Another name
    /// does not shake it off, unless the address `is_shared` by strangers.
    pub fn take_wait(&mut self, identity: &Identity, is_shared: bool, tick: u64) -> u64 {
        let newest = |is_theirs: &dyn Fn(&Identity) -> bool| {
            self.waits.iter().rposition(|(until, left)| *until > tick && is_theirs(left))
        };
        let place = newest(&|left| left == identity)
            .or_else(|| newest(&|left| !is_shared && left.subject == identity.subject));
        place.and_then(|place| self.waits.remove(place)).map_or(0, |(until, _)| until)
    }

    /// Why the seat with this key was taken away, if it was.
    pub fn removal(&self, key: ResumeKey) -> Option<Reason> {
        self.removals.iter().find(|(removed, _)| *removed == key).map(|&(_, reason)| reason)
    }
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == MAX_REMEMBERED {
        list.pop_front();
    }
    list.push_back(item);
}
