//! The `classic` profile: the method of Son of Robosnake, a bounty snake of 2018, as a sparring partner.
//!
//! It looks three turns ahead against the nearest enemy, and takes the others for walls. It departs from
//! the original in one way: it is drawn to the nearest food, where the original summed over all and starved.

use super::bitboard::{Bitboard, Cell, MAX_WORDS};
use super::board::Direction;
use super::fast_board::{self, JointMove, NOWHERE, set_bits};
use super::position::Position;
use super::searcher::{Decision, Moves, Outlook, unpack};

type FastBoard = fast_board::FastBoard<MAX_WORDS>;
type State = fast_board::State<MAX_WORDS>;
type Line = [Option<Moves>; DEPTH];

const DEPTH: usize = 3;
/// Above anything that the terms can add up to. Less the turn on which it comes.
const WIN: f64 = 1e13;
/// Dying together counts as the mildest loss.
const DRAW: f64 = -WIN + DEPTH as f64 + 1.0;
const SHUT_IN: f64 = 1e7;
const EDGE: f64 = 25_000.0;
/// With this much food or less, eating comes before fighting.
const SCARCE_FOOD: i32 = 8;

/// Chooses a move for the position's first snake, and gives the line that it expects.
pub fn decide(position: &Position) -> (Decision, Vec<Moves>) {
    let (mut fast, mut root) = FastBoard::new(position);
    let enemy = fast.nearest_enemy(&root);
    // The others stay where they are, less the tails that are about to move.
    let open = fast.enterable(&root);
    for other in set_bits(root.enemies()).filter(|&other| Some(other) != enemy) {
        root.bodies -= open & Bitboard::single(fast.body(&root, other)[0]);
        root.alive &= !(1 << other);
    }
    let mut search = Search { fast: &mut fast, enemy, nodes: 0 };
    let (score, line) = search.best_move(&root, 0, f64::NEG_INFINITY, f64::INFINITY);
    let outlook = match score {
        DRAW => Outlook::Draw,
        ..DRAW => Outlook::LossIn((WIN + score) as u32),
        _ if score > -DRAW => Outlook::WinIn((WIN - score) as u32),
        _ => Outlook::Estimate(score as i64),
    };
    let line: Vec<Moves> = line.into_iter().flatten().collect();
    let direction = line[0][0].expect("a living snake always has a move to try");
    (Decision { direction, outlook, depth: DEPTH as u32, nodes: search.nodes }, line)
}

struct Search<'a> {
    fast: &'a mut FastBoard,
    enemy: Option<usize>,
    nodes: u64,
}

impl Search<'_> {
    fn best_move(&mut self, state: &State, turn: usize, alpha: f64, beta: f64) -> (f64, Line) {
        let open = self.fast.enterable(state);
        let replies = self.enemy.map_or(1, |enemy| self.fast.options(state, enemy, &open));
        let mut best = (f64::NEG_INFINITY, Line::default());
        for ours in set_bits(self.fast.options(state, 0, &open)) {
            let alpha = alpha.max(best.0);
            let mut worst = (f64::INFINITY, Line::default());
            for theirs in set_bits(replies) {
                let moves = JointMove::default()
                    .with(self.enemy.unwrap_or(1), Direction::ALL[theirs])
                    .with(0, Direction::ALL[ours]);
                let (score, mut line) = self.play(state, moves, turn + 1, alpha, beta.min(worst.0));
                if score < worst.0 {
                    line[turn] = Some(unpack(moves, state.alive));
                    worst = (score, line);
                }
                if worst.0 <= alpha {
                    break;
                }
            }
            if worst.0 > best.0 {
                best = worst;
            }
            if best.0 >= beta {
                break;
            }
        }
        best
    }

    fn play(&mut self, before: &State, moves: JointMove, turn: usize, alpha: f64, beta: f64) -> (f64, Line) {
        self.nodes += 1;
        let state = self.fast.play(before, moves);
        let score = match (state.we_live(), self.enemy.is_some() && state.enemies() == 0) {
            (true, true) => WIN - turn as f64,
            (false, true) => DRAW,
            (false, false) => turn as f64 - WIN,
            (true, false) if turn == DEPTH => self.score(&state),
            (true, false) => return self.best_move(&state, turn, alpha, beta),
        };
        (score, Line::default())
    }

    fn score(&self, state: &State) -> f64 {
        let (us, open) = (&state.snakes[0], self.fast.enterable(state));
        let (health, food_count) = (i32::from(us.health), state.food.count());
        let scarce = food_count <= SCARCE_FOOD;
        let space = self.space(state, 0, open);
        let mut score = if space <= i32::from(us.length) { -SHUT_IN } else { 0.0 };

        let food_weight = match (scarce, health <= 40 || us.length < 4) {
            (true, _) => 200 - 2 * health,
            (false, true) => 100 - health,
            (false, false) => 0,
        };
        score -=
            f64::from(self.fast.distance_to_food(state, us.head).unwrap_or(0) * food_count * food_weight);

        if let Some(enemy) = self.enemy {
            if self.space(state, enemy, open) <= i32::from(state.snakes[enemy].length) {
                score += SHUT_IN;
            }
            let aggression = if scarce { health } else { 100 };
            score -= f64::from(aggression * self.distance_to_strike(state, enemy, open));
        }
        if self.fast.rim.contains(us.head) {
            score -= EDGE;
        }
        let share = f64::from(space) / f64::from(self.fast.width * self.fast.height);
        if score > 0.0 { score * share } else { score / share }
    }

    /// The cells that a snake can reach, its head included, counting no further than it could need.
    fn space(&self, state: &State, snake: usize, open: Bitboard<MAX_WORDS>) -> i32 {
        let enough = 2 * i32::from(state.snakes[snake].length) + state.food.count();
        let mut reached = Bitboard::single(state.snakes[snake].head);
        loop {
            let wider = reached | self.fast.spread(reached) & open;
            if wider == reached || wider.count() >= enough {
                return wider.count().min(enough);
            }
            reached = wider;
        }
    }

    /// Our distance to each free cell beside the enemy's head, with the one straight ahead counted twice.
    fn distance_to_strike(&self, state: &State, enemy: usize, open: Bitboard<MAX_WORDS>) -> i32 {
        let head = state.snakes[enemy].head;
        let neck: Cell = self.fast.body(state, enemy).iter().rev().nth(1).copied().unwrap_or(NOWHERE);
        set_bits(self.fast.exits(head, &open))
            .map(|way| {
                let direction = Direction::ALL[way];
                let ahead = neck != NOWHERE && self.fast.neighbour(neck, direction) == head;
                let cell = self.fast.neighbour(head, direction);
                self.fast.distance(state.snakes[0].head, cell) * if ahead { 2 } else { 1 }
            })
            .sum()
    }
}
