//! The replies of several enemies when only one of them at a time leaves its plausible move (best-reply search).
//!
//! Three enemies then have about 7 replies and not 27, and they do not combine against us as rivals never would.

use super::bitboard::Bitboard;
use super::board::Direction;
use super::fast_board::{FastBoard, JointMove, State, set_bits};
use super::move_order::{Choices, greedy_merits};
use super::transposition::MoveHistory;

pub struct Deviations {
    /// Tried before the rest, and not again.
    likeliest: JointMove,
    started: bool,
    /// Every enemy's plausible move.
    plausible: JointMove,
    /// The moves still to try, four bits a snake.
    untried: u32,
}

impl Deviations {
    /// Only the enemies in `searched` deviate.
    #[inline]
    pub fn new<const W: usize>(
        fast: &FastBoard<W>,
        state: &State<W>,
        open: &Bitboard<W>,
        searched: u8,
        history: &MoveHistory,
        hint: Option<JointMove>,
    ) -> Self {
        let nearest = fast.nearest_enemy(state).expect("an enemy is searched");
        let (mut plausible, mut untried, mut usual) = (JointMove::default(), 0, Direction::Up);
        for enemy in set_bits(state.enemies()) {
            let mut options = fast.options(state, enemy, open);
            let first = |merits| Choices::ranked(options, merits).as_slice()[0];
            let direction = first(greedy_merits(fast, state, enemy, open));
            plausible = plausible.with(enemy, direction);
            if enemy == nearest {
                // Its plausible move stays among the untried, as the reply in which nobody deviates.
                usual = first(history.merits(enemy, state.snakes[enemy].head));
            } else {
                options &= !(1 << direction as u8);
            }
            if searched >> enemy & 1 == 1 {
                untried |= u32::from(options) << (4 * enemy);
            }
        }
        Self { likeliest: hint.unwrap_or(plausible.with(nearest, usual)), started: false, plausible, untried }
    }
}

impl Iterator for Deviations {
    type Item = JointMove;

    #[inline]
    fn next(&mut self) -> Option<JointMove> {
        if !std::mem::replace(&mut self.started, true) {
            return Some(self.likeliest);
        }
        while self.untried != 0 {
            let bit = self.untried.trailing_zeros() as usize;
            self.untried &= self.untried - 1;
            let reply = self.plausible.with(bit / 4, Direction::ALL[bit % 4]);
            if reply != self.likeliest {
                return Some(reply);
            }
        }
        None
    }
}
