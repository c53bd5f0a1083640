//! What each of the world's slots is for. A slot keeps its number for good, so no snake's id changes when the counts
//! of bots and seats do.

use serde::{Deserialize, Serialize};

use crate::settings::MAX_SLOTS;

/// It is part of the state file, so a new variant goes last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SlotUse {
    Free,
    Wanderer,
    Hunter,
    /// For a bot that a game may add.
    GameBot,
    /// The player's in the seat of that number.
    Seat(u32),
}

impl SlotUse {
    pub fn is_bot(self) -> bool {
        matches!(self, Self::Wanderer | Self::Hunter | Self::GameBot)
    }
}

/// How many slots of each use are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Headcount {
    pub wanderers: u32,
    pub hunters: u32,
    pub game_bots: u32,
    pub seats: u32,
}

/// The slots that a change of headcount has given to bots, and taken from them. One may be in both lists.
#[derive(Debug, Default)]
pub struct BotChanges {
    pub added: Vec<u32>,
    pub removed: Vec<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roster(Vec<SlotUse>);

impl Roster {
    pub fn slots(&self) -> u32 {
        self.0.len() as u32
    }

    /// A slot that does not exist is free.
    #[inline]
    pub fn use_of(&self, slot: u32) -> SlotUse {
        self.0.get(slot as usize).copied().unwrap_or(SlotUse::Free)
    }

    /// The slots with such a use, in rising order.
    pub fn slots_for(&self, is_wanted: impl Fn(SlotUse) -> bool) -> impl Iterator<Item = u32> {
        (0..self.slots()).filter(move |&slot| is_wanted(self.use_of(slot)))
    }

    /// The slot of each seat in turn, or `None` unless the seats are numbered from 0 without a gap.
    pub fn seat_slots(&self) -> Option<Vec<u32>> {
        let seat = |(slot, used): (u32, &SlotUse)| {
            if let SlotUse::Seat(seat) = *used { Some((seat, slot)) } else { None }
        };
        let mut seats = Vec::from_iter((0..).zip(&self.0).filter_map(seat));
        seats.sort_unstable();
        (0..).zip(seats).map(|(number, (seat, slot))| (seat == number).then_some(slot)).collect()
    }

    /// Slots for seats and for a game's bots are never taken away, since they may be in use. Those that are added
    /// stop at [`MAX_SLOTS`].
    pub fn resize(&mut self, wanted: Headcount) -> BotChanges {
        let (mut changes, mut lacking) = (BotChanges::default(), Vec::new());
        for (kind, count) in [
            (SlotUse::Wanderer, wanted.wanderers),
            (SlotUse::Hunter, wanted.hunters),
            (SlotUse::GameBot, wanted.game_bots),
        ] {
            let slots = Vec::from_iter(self.slots_for(|used| used == kind));
            lacking.extend((slots.len() as u32..count).map(|_| kind));
            changes.removed.extend(slots.iter().skip(count as usize).filter(|_| kind != SlotUse::GameBot));
        }
        changes.removed.iter().for_each(|&slot| self.0[slot as usize] = SlotUse::Free);
        let seats = self.slots_for(|used| matches!(used, SlotUse::Seat(_))).count() as u32;
        lacking.extend((seats..wanted.seats).map(SlotUse::Seat));

        let free = Vec::from_iter(self.slots_for(|used| used == SlotUse::Free));
        for (slot, used) in free.into_iter().chain(self.slots()..MAX_SLOTS).zip(lacking) {
            self.0.resize(self.0.len().max(slot as usize + 1), SlotUse::Free);
            self.0[slot as usize] = used;
            changes.added.extend(used.is_bot().then_some(slot));
        }
        changes
    }
}
