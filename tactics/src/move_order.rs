//! Which moves a search tries, and in what order.

use super::bitboard::Bitboard;
use super::board::{Direction, MAX_SNAKES};
use super::fast_board::{FastBoard, JointMove, NOWHERE, State, set_bits};
use super::transposition::MoveHistory;

/// Each enemy that is searched triples the replies, so only this many are, beyond those next to us.
const MAX_SEARCHED_ENEMIES: usize = 3;
/// Heads this near can meet in one turn.
const STRIKING_DISTANCE: i32 = 2;

/// One snake's moves, likeliest first.
#[derive(Clone, Copy)]
pub struct Choices {
    directions: [Direction; 4],
    count: u8,
}

impl Choices {
    const ONLY_UP: Self = Self { directions: Direction::ALL, count: 1 };

    #[inline]
    pub fn ranked(options: u8, merits: [i16; 4]) -> Self {
        let mut choices = Self { directions: Direction::ALL, count: 0 };
        for way in set_bits(options) {
            let mut at = usize::from(choices.count);
            while at > 0 && merits[choices.directions[at - 1] as usize] < merits[way] {
                choices.directions[at] = choices.directions[at - 1];
                at -= 1;
            }
            choices.directions[at] = Direction::ALL[way];
            choices.count += 1;
        }
        choices
    }

    #[inline]
    pub fn as_slice(&self) -> &[Direction] {
        &self.directions[..usize::from(self.count)]
    }

    /// Puts `direction` first, if it is a choice.
    #[inline]
    pub fn promote(&mut self, direction: Direction) {
        if let Some(mut at) = self.as_slice().iter().position(|&choice| choice == direction) {
            while at > 0 {
                self.directions.swap(at, at - 1);
                at -= 1;
            }
        }
    }
}

/// The enemies whose every move is tried: the nearest, and those that could reach us in `depth` turns.
#[inline]
pub fn searched_enemies<const W: usize>(fast: &FastBoard<W>, state: &State<W>, depth: i32) -> u8 {
    let mut rest = state.enemies();
    if rest & rest.wrapping_sub(1) == 0 {
        return rest;
    }
    let distance = |enemy: usize| fast.distance(state.snakes[0].head, state.snakes[enemy].head);
    let mut taken = 0;
    while let Some(enemy) = set_bits(rest).min_by_key(|&enemy| distance(enemy)) {
        let reach = if taken < MAX_SEARCHED_ENEMIES { STRIKING_DISTANCE * depth } else { STRIKING_DISTANCE };
        if taken > 0 && distance(enemy) > reach {
            break;
        }
        rest &= !(1 << enemy);
        taken += 1;
    }
    state.enemies() & !rest
}

/// Every combination of the enemies' moves, counted off like an odometer.
#[derive(Clone, Copy)]
pub struct Replies {
    choices: [Choices; MAX_SNAKES],
    digits: [u8; MAX_SNAKES],
    searched: u8,
    next: Option<JointMove>,
}

impl Replies {
    /// An enemy outside `searched` makes one plausible move.
    #[inline]
    pub fn new<const W: usize>(
        fast: &FastBoard<W>,
        state: &State<W>,
        open: &Bitboard<W>,
        searched: u8,
        history: &MoveHistory,
        hint: Option<JointMove>,
    ) -> Self {
        let mut choices = [Choices::ONLY_UP; MAX_SNAKES];
        let mut first = JointMove::default();
        for enemy in set_bits(state.enemies()) {
            let options = fast.options(state, enemy, open);
            if searched >> enemy & 1 == 1 {
                choices[enemy] = Choices::ranked(options, history.merits(enemy, state.snakes[enemy].head));
                if let Some(hint) = hint {
                    choices[enemy].promote(hint.get(enemy));
                }
            } else {
                choices[enemy] = Choices::ranked(options, greedy_merits(fast, state, enemy, open));
            }
            first = first.with(enemy, choices[enemy].directions[0]);
        }
        Self { choices, digits: [0; MAX_SNAKES], searched, next: Some(first) }
    }
}

/// What each move offers a snake that looks no further: room to go on, then food.
#[inline]
pub fn greedy_merits<const W: usize>(
    fast: &FastBoard<W>,
    state: &State<W>,
    snake: usize,
    open: &Bitboard<W>,
) -> [i16; 4] {
    Direction::ALL.map(|direction| match fast.neighbour(state.snakes[snake].head, direction) {
        NOWHERE => 0,
        cell => 2 * fast.exits(cell, open).count_ones() as i16 + 3 * i16::from(state.food.contains(cell)),
    })
}

impl Iterator for Replies {
    type Item = JointMove;

    #[inline]
    fn next(&mut self) -> Option<JointMove> {
        let current = self.next.take()?;
        let mut next = current;
        for enemy in set_bits(self.searched) {
            let (choices, digit) = (&self.choices[enemy], &mut self.digits[enemy]);
            *digit = if *digit + 1 < choices.count { *digit + 1 } else { 0 };
            next = next.with(enemy, choices.directions[usize::from(*digit)]);
            if *digit != 0 {
                self.next = Some(next);
                break;
            }
        }
        Some(current)
    }
}
