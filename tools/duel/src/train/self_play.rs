//! Games between copies of `best`, and what their positions turned out to be worth.
//!
//! A position's worth is a chance of winning, blended from the searches that followed it and the result: TD(λ).

use super::learner::{Example, win_chance};
use fastrand::Rng;
use krait_tactics::{
    Board, Budget, Direction, Game, Inputs, Network, Outlook, Point, Position, Rules, Searcher,
    network_inputs,
};

/// How far a position is judged by what followed, and not by its own search.
const LAMBDA: f32 = 0.93;
/// One turn in this many has a random move, since a search must also value the positions that good play avoids.
const RANDOM_MOVE_ODDS: u32 = 30;
/// Games on large boards are slow, and teach little once they have settled.
const MAX_TURNS_ON_LARGE_BOARDS: u32 = 150;

/// One snake's view of one turn.
struct Turn {
    inputs: Option<Inputs>,
    /// The chance of winning, as the search saw it.
    searched: f32,
    /// Whether what followed says nothing of this turn: a move was random, or the game was cut short.
    disturbed: bool,
}

/// Mostly the usual games on 11 × 11, and now and then any size, crowd and stacks of hazards.
fn random_game(rng: &mut Rng) -> Game {
    let named = |name: &str| Rules::named(name).expect("it is a ruleset");
    let (rules, side, snakes) = match rng.u8(..20) {
        0..9 => (named("royale"), 11, 2),
        9..13 => (named("standard"), 11, 4),
        13 => (named("standard"), 11, 2),
        14..16 => (named("wrapped"), 11, 2),
        16 => (named("standard"), 11, 3),
        17 => (Rules { wrapped: rng.bool(), ..named("royale") }, 11, 4),
        _ => {
            let rules = Rules { wrapped: rng.u8(..3) == 0, ..Rules::default() };
            (rules, [7, 7, 9, 11, 15, 19][rng.usize(..6)], [2, 2, 3, 4, 8][rng.usize(..5)])
        }
    };
    let mut game = Game::new(rules, side, side, snakes, rng.u64(..)).expect("the snakes fit");
    if side != 11 && rng.bool() {
        for _ in 0..rng.i32(side..side * side / 3) {
            let cell = Point::new(rng.i32(0..side), rng.i32(0..side));
            game.board.hazards.extend(std::iter::repeat_n(cell, [1, 1, 2, 4, 8][rng.usize(..5)]));
        }
    }
    game
}

/// Plays a game, and gives examples from about half of its positions.
pub fn play(searcher: &mut Searcher, budget: Budget, rng: &mut Rng) -> Vec<Example> {
    let mut game = random_game(rng);
    let mut turns: Vec<Vec<Turn>> = game.board.snakes.iter().map(|_| Vec::new()).collect();
    let mut cut_short = false;
    while !game.is_over() && !cut_short {
        cut_short = game.board.width > 11 && game.board.turn == MAX_TURNS_ON_LARGE_BOARDS;
        let mut moves = vec![Direction::Up; turns.len()];
        let living: Vec<usize> = game.board.living().map(|(index, _)| index).collect();
        let stray = rng.choice(&living).copied().filter(|_| rng.u32(..RANDOM_MOVE_ODDS) == 0);
        for you in living {
            let position = Position::from_board(&game.board, &game.rules, you);
            let decision = searcher.search(&position, budget);
            let random = if stray == Some(you) { random_move(&game, you, rng) } else { None };
            moves[you] = random.unwrap_or(decision.direction);
            // The end of the expected line is what a search really values. No food has spawned there.
            let inputs = match rng.u8(..4) {
                0 => network_inputs(&position, &[]),
                1 => network_inputs(&position, searcher.line()),
                _ => None,
            };
            let disturbed = stray.is_some() || cut_short;
            turns[you].push(Turn { inputs, searched: chance_of(decision.outlook), disturbed });
        }
        game.play(&moves);
    }
    let mut examples = Vec::new();
    for (you, turns) in turns.iter().enumerate() {
        let mut chance = points(&game.board, you);
        for turn in turns.iter().rev() {
            let lambda = if turn.disturbed { 0.0 } else { LAMBDA };
            chance = lambda * chance + (1.0 - lambda) * turn.searched;
            examples.extend(turn.inputs.map(|inputs| Example { inputs, chance }));
        }
    }
    examples
}

/// A move into an empty cell.
fn random_move(game: &Game, you: usize, rng: &mut Rng) -> Option<Direction> {
    let board = &game.board;
    let mut directions = Direction::ALL.to_vec();
    directions.retain(|&direction| {
        let next = board.neighbour(board.snakes[you].body[0], direction, game.rules.wrapped);
        board.contains(next) && board.living().all(|(_, snake)| !snake.body.contains(&next))
    });
    rng.choice(directions)
}

fn chance_of(outlook: Outlook) -> f32 {
    match outlook {
        Outlook::WinIn(_) => 1.0,
        Outlook::LossIn(_) => 0.0,
        Outlook::Draw => 0.5,
        Outlook::Estimate(score) => win_chance(score as f32 / f32::from(Network::SCORE_SCALE)),
    }
}

/// 1 for a survivor, and ½ for those who died last in a game that nobody survived.
fn points(board: &Board, you: usize) -> f32 {
    match board.snakes[you].death {
        None => 1.0,
        Some(death) if death.turn == board.turn && board.living().count() == 0 => 0.5,
        Some(_) => 0.0,
    }
}
