//! Which moves a search tries, and in what order.

use super::bits::Bits;
use super::board::{Direction, MAX_SNAKES};
use super::field::{Field, Joint, NOWHERE, State, members};
use super::table::History;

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
        for way in members(options) {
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
pub fn searched_enemies<const W: usize>(field: &Field<W>, state: &State<W>, depth: i32) -> u8 {
    let mut rest = state.enemies();
    if rest & rest.wrapping_sub(1) == 0 {
        return rest;
    }
    let distance = |enemy: usize| field.distance(state.snakes[0].head, state.snakes[enemy].head);
    let mut taken = 0;
    while let Some(enemy) = members(rest).min_by_key(|&enemy| distance(enemy)) {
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
    dials: [u8; MAX_SNAKES],
    searched: u8,
    next: Option<Joint>,
}

impl Replies {
    /// An enemy outside `searched` makes one plausible move.
    #[inline]
    pub fn new<const W: usize>(
        field: &Field<W>,
        state: &State<W>,
        open: &Bits<W>,
        searched: u8,
        history: &History,
        hint: Option<Joint>,
    ) -> Self {
        let mut choices = [Choices::ONLY_UP; MAX_SNAKES];
        let mut first = Joint::default();
        for enemy in members(state.enemies()) {
            let options = field.options(state, enemy, open);
            if searched >> enemy & 1 == 1 {
                choices[enemy] = Choices::ranked(options, history.merits(enemy, state.snakes[enemy].head));
                if let Some(hint) = hint {
                    choices[enemy].promote(hint.get(enemy));
                }
            } else {
                choices[enemy] = Choices::ranked(options, appeal(field, state, enemy, open));
            }
            first = first.with(enemy, choices[enemy].directions[0]);
        }
        Self { choices, dials: [0; MAX_SNAKES], searched, next: Some(first) }
    }
}

/// What each move offers a snake that looks no further: room to go on, then food.
#[inline]
pub fn appeal<const W: usize>(field: &Field<W>, state: &State<W>, snake: usize, open: &Bits<W>) -> [i16; 4] {
    Direction::ALL.map(|direction| match field.neighbour(state.snakes[snake].head, direction) {
        NOWHERE => 0,
        cell => 2 * field.exits(cell, open).count_ones() as i16 + 3 * i16::from(state.food.contains(cell)),
    })
}

impl Iterator for Replies {
    type Item = Joint;

    #[inline]
    fn next(&mut self) -> Option<Joint> {
        let current = self.next.take()?;
        let mut next = current;
        for enemy in members(self.searched) {
            let (choices, dial) = (&self.choices[enemy], &mut self.dials[enemy]);
            *dial = if *dial + 1 < choices.count { *dial + 1 } else { 0 };
            next = next.with(enemy, choices.directions[usize::from(*dial)]);
            if *dial != 0 {
                self.next = Some(next);
                break;
            }
        }
        Some(current)
    }
}
