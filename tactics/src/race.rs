//! The race for the board's cells: which of them we reach first, and which the enemies do.

use super::bitboard::Bitboard;
use super::fast_board::{FastBoard, SnakeState, State, set_bits};
use std::cmp::Ordering;

/// What one side, us or all enemies together, has reached first.
pub struct Territory<const W: usize> {
    pub cells: Bitboard<W>,
    /// The cells that it can still spread from: none once it is shut in.
    pub sources: Bitboard<W>,
    /// Of its longest snake.
    pub length: i32,
    pub food_turn: Option<i32>,
}

impl<const W: usize> Territory<W> {
    #[inline]
    fn new(heads: Bitboard<W>, length: i16) -> Self {
        Self { cells: heads, sources: heads, length: i32::from(length), food_turn: None }
    }

    /// Takes the cells won on `turn`. Returns whether the side is waiting for a tail to let it out.
    #[inline(always)]
    fn claim(&mut self, won: Bitboard<W>, food: Bitboard<W>, turn: i32) -> bool {
        if won.is_empty() {
            // A snake can wait for only as many turns as it has cells to walk.
            let room = self.sources.count();
            if room <= turn && room <= self.length {
                self.sources = Bitboard::EMPTY;
            }
            return turn < room && room <= self.length;
        }
        self.cells |= won;
        self.sources = self.cells;
        if self.food_turn.is_none() && !(won & food).is_empty() {
            self.food_turn = Some(turn);
        }
        false
    }
}

/// Spreads both sides a cell a turn while the tails retreat, and gives our territory and theirs. We take the
/// cells that both reach together if we are longer than the `nearest` enemy, and they do if we are shorter.
#[inline(always)]
pub fn race<const W: usize>(
    fast: &FastBoard<W>,
    state: &State<W>,
    nearest: Option<&SnakeState>,
) -> [Territory<W>; 2] {
    let us = &state.snakes[0];
    let (mut heads, mut longest) = (Bitboard::EMPTY, 0);
    for enemy in set_bits(state.enemies()).map(|enemy| &state.snakes[enemy]) {
        heads |= Bitboard::single(enemy.head);
        longest = longest.max(enemy.length);
    }
    let mut ours = Territory::new(Bitboard::single(us.head), us.length);
    let mut theirs = Territory::new(heads, longest);
    let ties = nearest.map_or(Ordering::Greater, |enemy| us.length.cmp(&enemy.length));
    let empty = fast.floor - state.bodies;
    let mut unclaimed = empty;
    let retreating = if fast.constrictor { 0 } else { state.alive };
    for turn in 1..=2 * (fast.width + fast.height) {
        let mut freed = Bitboard::EMPTY;
        for index in set_bits(retreating) {
            let snake = &state.snakes[index];
            let passed = turn - 1 - i32::from(snake.stacked);
            if passed >= 0 && passed <= i32::from(snake.head_index - snake.tail_index) {
                freed |=
                    Bitboard::single(fast.trails[index][usize::from(snake.tail_index) + passed as usize]);
            }
        }
        unclaimed |= freed & fast.floor;
        let we_reach = fast.spread(ours.sources) & unclaimed;
        let they_reach = fast.spread(theirs.sources) & unclaimed;
        let reached = we_reach | they_reach;
        unclaimed -= reached;
        let we_win = if ties == Ordering::Greater { we_reach } else { we_reach - they_reach };
        let they_win = if ties == Ordering::Less { they_reach } else { they_reach - we_reach };
        let waiting = ours.claim(we_win, state.food, turn) | theirs.claim(they_win, state.food, turn);
        if !waiting && (reached & empty).is_empty() && turn >= fast.width {
            break;
        }
    }
    [ours, theirs]
}
