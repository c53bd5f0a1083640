//! How good a state is for us: a weighted sum of terms, most of them from a race for the board's cells.

use super::bitboard::Bitboard;
use super::fast_board::{FastBoard, SnakeState, State};
use super::race::{Territory, race};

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

#[inline]
pub fn terms<const W: usize>(fast: &FastBoard<W>, state: &State<W>) -> Terms {
    let nearest = fast.nearest_enemy(state).map(|enemy| &state.snakes[enemy]);
    let [ours, theirs] = &race(fast, state, nearest);
    let us = &state.snakes[0];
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
    let (our_turns, our_hunger) = appetite(ours, us);
    // Alone, growing only takes up room, so nothing but hunger draws us to food.
    let (their_turns, their_hunger) = nearest.map_or((our_turns, 0), |enemy| appetite(theirs, enemy));
    let length_lead = nearest.map_or(0, |_| ours.length - theirs.length);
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
        fast.enemy_count - state.enemies().count_ones() as i32,
    ]
}
