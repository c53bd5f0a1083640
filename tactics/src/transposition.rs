//! What a search remembers: a transposition table of fixed size, and which moves have done well.

use super::bitboard::Cell;
use super::board::{Direction, MAX_CELLS, MAX_SNAKES};
use super::fast_board::JointMove;

/// What is known of one state.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// The true score lies between these, both included.
    pub at_least: i16,
    pub at_most: i16,
    pub depth: u8,
    pub best: Option<Direction>,
    /// The enemies' best answer to each of our moves.
    pub replies: [Option<JointMove>; 4],
}

#[derive(Clone, Copy, Default)]
struct Slot {
    check: u32,
    search: u32,
    entry: Entry,
}

pub struct TranspositionTable {
    slots: Box<[Slot]>,
    /// Slots of other searches count as empty, which clears the table without touching it.
    search: u32,
}

impl TranspositionTable {
    pub fn new(entries: usize) -> Self {
        Self { slots: vec![Slot::default(); entries.next_power_of_two()].into(), search: 0 }
    }

    pub fn clear(&mut self) {
        self.search = self.search.checked_add(1).unwrap_or_else(|| {
            self.slots.fill(Slot::default());
            1
        });
    }

    #[inline]
    fn index(&self, key: u64) -> usize {
        (key >> 32) as usize & (self.slots.len() - 1)
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<Entry> {
        let slot = &self.slots[self.index(key)];
        (slot.search == self.search && slot.check == key as u32).then_some(slot.entry)
    }

    /// Keeps the deeper of two states that want one slot.
    #[inline]
    pub fn put(&mut self, key: u64, entry: Entry) {
        let slot = &mut self.slots[self.index(key)];
        if slot.search != self.search || slot.check == key as u32 || slot.entry.depth <= entry.depth {
            *slot = Slot { check: key as u32, search: self.search, entry };
        }
    }
}

/// How well each move from each cell has served each snake, for trying the likely best first.
pub struct MoveHistory(Box<[[[i16; 4]; MAX_SNAKES]]>);

impl MoveHistory {
    /// Merit stays within this either way.
    const LIMIT: i32 = 4096;

    pub fn new() -> Self {
        Self(vec![[[0; 4]; MAX_SNAKES]; MAX_CELLS].into())
    }

    pub fn clear(&mut self, cells: usize) {
        self.0[..cells].fill([[0; 4]; MAX_SNAKES]);
    }

    #[inline]
    pub fn merits(&self, snake: usize, from: Cell) -> [i16; 4] {
        self.0[usize::from(from)][snake]
    }

    /// Moves merit toward `direction` and away from the others, so that recent results weigh most.
    #[inline]
    pub fn reward(&mut self, snake: usize, from: Cell, direction: Direction) {
        for (way, merit) in self.0[usize::from(from)][snake].iter_mut().enumerate() {
            let target = if way == direction as usize { Self::LIMIT } else { 0 };
            *merit += ((target - i32::from(*merit)) / 4) as i16;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clearing_forgets_everything_also_when_its_counter_wraps() {
        let mut table = TranspositionTable::new(16);
        table.clear();
        table.put(7, Entry::default());
        table.search = u32::MAX - 1;
        for key in 1..4 {
            table.clear();
            assert!(table.get(7).is_none() && table.get(0).is_none() && table.get((key - 1) << 32).is_none());
            table.put(key << 32, Entry::default());
            assert!(table.get(key << 32).is_some());
        }
    }
}
