//! How good a state is for us: a weighted sum of terms, most of them from a race for the board's cells.

use super::bitboard::Bitboard;
use super::fast_board::{FastBoard, SnakeState, State, set_bits};
use std::cmp::Ordering;

/// What is measured. Each term is ours less the enemies'. Cells count in 1,024ths of the board, so that
/// one set of weights suits every size.
pub const TERMS: [&str; 13] = [
    "empty cells reached first",
    "body cells reached first, once their tail has passed",
    "rim cells reached first",
    "hazard cells reached first",
    "share of all cells reached, in 1,024ths",
    "shut in with no tail to follow",
    "food reached first",
    "turns to the nearest food",
    "hunger on reaching that food",
    "length",
    "length, counting no more than 2 either way",
    "head on the rim",
    "enemies eliminated",
];

/// A number for each of [`TERMS`].
pub type Terms = [i32; TERMS.len()];

/// The worth of each term, from `krait-duel tune`.
///
/// Read the cells' weights together with the share's. A cell is worth their sum while the whole board is
/// in play, and more as the part in play shrinks.
pub const WEIGHTS: Terms = [-29, -31, -6, -7, 40, -6012, 532, -118, -134, 2405, 2128, 157, 12_000];

/// No estimate passes this, so that none is taken for the end of the game.
pub const MAX_ESTIMATE: i32 = 20_000;
/// A snake that would reach food with less health than this starts to worry.
const COMFORTABLE_HEALTH: i32 = 40;

#[inline]
pub fn estimate<const W: usize>(fast: &FastBoard<W>, state: &State<W>, weights: &Terms) -> i32 {
    let sum: i32 = terms(fast, state).iter().zip(weights).map(|(term, weight)| term * weight).sum();
    (sum / 8).clamp(-MAX_ESTIMATE, MAX_ESTIMATE)
}

/// What one side, us or all enemies together, has reached first.
struct Territory<const W: usize> {
    cells: Bitboard<W>,
    /// The cells that it can still spread from: none once it is shut in.
    sources: Bitboard<W>,
    length: i32,
    food_turn: Option<i32>,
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

/// Spreads both sides a cell a turn while the tails retreat. `ties` compares our length with the
/// nearest enemy's: the longer side takes the cells that both reach together.
#[inline]
fn race<const W: usize>(
    fast: &FastBoard<W>,
    state: &State<W>,
    sides: &mut [Territory<W>; 2],
    ties: Ordering,
) {
    let [ours, theirs] = sides;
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
}

#[inline]
pub fn terms<const W: usize>(fast: &FastBoard<W>, state: &State<W>) -> Terms {
    let us = &state.snakes[0];
    let nearest = fast.nearest_enemy(state).map(|enemy| &state.snakes[enemy]);
    let (mut heads, mut longest, mut eliminated) = (Bitboard::EMPTY, 0, fast.enemy_count);
    for enemy in set_bits(state.enemies()).map(|enemy| &state.snakes[enemy]) {
        heads |= Bitboard::single(enemy.head);
        longest = longest.max(enemy.length);
        eliminated -= 1;
    }
    let mut sides = [Territory::new(Bitboard::single(us.head), us.length), Territory::new(heads, longest)];
    race(fast, state, &mut sides, nearest.map_or(Ordering::Greater, |enemy| us.length.cmp(&enemy.length)));
    let [ours, theirs] = sides;

    // The enemies' cells count as an average, over those at the root so that a kill never looks like a loss.
    let enemies = fast.enemy_count.max(1);
    let lead_in =
        |cells: Bitboard<W>| (ours.cells & cells).count() * enemies - (theirs.cells & cells).count();
    let cell_share = (1 << 20) / (fast.width * fast.height * enemies);
    let of_board = |lead: i32| (lead * cell_share) >> 10;
    let (our_area, their_area) = (ours.cells.count(), theirs.cells.count());
    let area_lead = our_area * enemies - their_area;
    let body_lead = lead_in(state.bodies);

    // Food that the other side reaches first is still worth drawing near to, as if it lay farther off.
    let appetite = |side: &Territory<W>, snake: &SnakeState| {
        let turns = side.food_turn.unwrap_or_else(|| {
            fast.distance_to_food(state, snake.head).unwrap_or(fast.width / 2) / 2 + fast.width
        });
        let shortfall = (COMFORTABLE_HEALTH + turns - i32::from(snake.health)).max(0);
        (turns, shortfall * shortfall / COMFORTABLE_HEALTH)
    };
    let (our_turns, our_hunger) = appetite(&ours, us);
    // Alone, growing only takes up room, so nothing but hunger draws us to food.
    let (their_turns, their_hunger) = nearest.map_or((our_turns, 0), |enemy| appetite(&theirs, enemy));
    let length_lead = nearest.map_or(0, |_| i32::from(us.length - longest));
    let on_rim = |snake: &SnakeState| i32::from(fast.rim.contains(snake.head));
    [
        of_board(area_lead - body_lead),
        of_board(body_lead),
        of_board(lead_in(fast.rim)),
        if fast.hazards.is_empty() { 0 } else { of_board(lead_in(fast.hazards)) },
        nearest.map_or(of_board(2 * area_lead), |_| 1024 * area_lead / ((our_area + their_area) * enemies)),
        i32::from(ours.sources.is_empty()) - i32::from(theirs.sources.is_empty()),
        nearest.map_or(0, |_| lead_in(state.food) / enemies),
        our_turns - their_turns,
        our_hunger - their_hunger,
        length_lead,
        length_lead.clamp(-2, 2),
        nearest.map_or(0, |enemy| on_rim(us) - on_rim(enemy)),
        eliminated,
    ]
}
