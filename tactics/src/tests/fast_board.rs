//! The fast board against the written rules, over random games.

use crate::bitboard::{Bitboard, Cell, with_words};
use crate::fast_board::{FastBoard, JointMove, MAX_TURNS, State, set_bits};
use crate::{Board, Direction, Game, MAX_SIDE, MAX_SNAKES, Point, Position, Rules};
use fastrand::Rng;
use std::collections::BTreeSet;

fn cell(board: &Board, point: Point) -> Cell {
    (point.y * board.width + point.x) as Cell
}

fn random_game(rng: &mut Rng) -> Game {
    let mut rules = Rules::named(rng.choice(Rules::NAMES).unwrap()).unwrap();
    rules.hazard_damage = rng.choice([-20, 0, 5, 14, 50, 100]).unwrap();
    let largest = if rng.bool() { 8 } else { MAX_SIDE };
    let (width, height) = (rng.i32(5..=largest), rng.i32(5..=largest));
    let mut game = Game::new(rules, width, height, rng.usize(1..=MAX_SNAKES), rng.u64(..)).unwrap();
    let mut scatter = |most: i32| -> Vec<Point> {
        (0..rng.i32(0..=most)).map(|_| Point::new(rng.i32(0..width), rng.i32(0..height))).collect()
    };
    game.board.hazards = scatter(width * height / 4);
    game.board.food.extend(scatter(width * height / 4));
    // Hazards stack, but no game puts two pieces of food on one cell.
    game.board.food.sort();
    game.board.food.dedup();
    for snake in &mut game.board.snakes {
        snake.health = rng.i32(1..=100);
    }
    game
}

/// Mostly moves that survive, so that snakes grow long and meet.
fn random_moves(game: &Game, rng: &mut Rng) -> Vec<Direction> {
    let board = &game.board;
    let choose = |head: Point| {
        let mut directions = Direction::ALL;
        rng.shuffle(&mut directions);
        let is_safe = |&direction: &Direction| {
            let next = board.neighbour(head, direction, game.rules.wrapped);
            let hits = |body: &[Point]| body[..body.len() - 1].contains(&next);
            board.contains(next) && !board.living().any(|(_, snake)| hits(&snake.body))
        };
        directions.into_iter().find(is_safe).filter(|_| rng.u8(..50) > 0).unwrap_or(directions[0])
    };
    board.snakes.iter().map(|snake| snake.body[0]).map(choose).collect()
}

fn assert_same<const W: usize>(board: &Board, snake_order: &[usize], fast: &FastBoard<W>, state: &State<W>) {
    let living = (0..snake_order.len()).filter(|&seat| board.snakes[snake_order[seat]].is_alive());
    assert!(set_bits(state.alive).eq(living), "who lives on {board:?}");
    let mut bodies = BTreeSet::new();
    for seat in set_bits(state.alive) {
        let (snake, moving) = (&board.snakes[snake_order[seat]], &state.snakes[seat]);
        let mut body: Vec<Cell> = fast.body(state, seat).iter().rev().copied().collect();
        body.resize(body.len() + usize::from(moving.stacked), body[body.len() - 1]);
        assert_eq!(body, snake.body.iter().map(|&at| cell(board, at)).collect::<Vec<_>>());
        assert_eq!((moving.head, moving.length as usize), (body[0], body.len()));
        assert_eq!(i32::from(moving.health), snake.health);
        bodies.extend(body);
    }
    assert_eq!(state.bodies.cells().collect::<BTreeSet<_>>(), bodies);
    if state.alive != 0 {
        let food: BTreeSet<Cell> = board.food.iter().map(|&at| cell(board, at)).collect();
        assert_eq!(state.food.cells().collect::<BTreeSet<_>>(), food);
    }
}

/// Plays both boards side by side from the game's current turn, as deep as a search can go.
fn follow<const W: usize>(game: &mut Game, you: usize, rng: &mut Rng) {
    let snake_order: Vec<usize> = Position::moving_snakes(&game.board, &game.rules, you).collect();
    let (mut fast, mut state) = FastBoard::<W>::new(&Position::from_board(&game.board, &game.rules, you));
    let joint = |moves: Vec<Direction>| {
        snake_order
            .iter()
            .enumerate()
            .fold(JointMove::default(), |joint, (seat, &index)| joint.with(seat, moves[index]))
    };
    for _ in 0..rng.usize(1..=MAX_TURNS) {
        // A search tries other moves from the same state first; they must leave no trace.
        fast.play(&state, joint(random_moves(game, rng)));
        let moves = random_moves(game, rng);
        game.rules.step(&mut game.board, &moves);
        state = fast.play(&state, joint(moves));
        assert_same(&game.board, &snake_order, &fast, &state);
    }
}

#[test]
fn the_fast_board_plays_by_the_rules() {
    let mut causes = BTreeSet::new();
    for seed in 0..2000 {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let mut game = random_game(&mut rng);
        for _ in 0..3 {
            let Some((you, _)) = game.board.living().last() else { break };
            game.board.validate(game.rules.wrapped).unwrap();
            let cells = game.board.width * game.board.height;
            with_words!(cells, W => follow::<W>(&mut game, you, &mut rng));
        }
        causes.extend(game.board.snakes.iter().filter_map(|snake| Some(snake.death?.cause.name())));
    }
    assert_eq!(causes.len(), 6, "the games must reach every kind of death, not only {causes:?}");
}

fn assert_spreads_to_neighbours<const W: usize>(board: &Board, wrapped: bool) {
    let mut position = Position::new(board.width, board.height);
    position.wrapped = wrapped;
    position.add_snake([Point::new(0, 0)], 1, 100);
    let (fast, _) = FastBoard::<W>::new(&position);
    for index in 0..board.width * board.height {
        let from = Point::new(index % board.width, index / board.width);
        let beside = Direction::ALL.map(|direction| board.neighbour(from, direction, wrapped));
        let expected: BTreeSet<Cell> =
            beside.iter().filter(|&&at| board.contains(at)).map(|&at| cell(board, at)).collect();
        let spread = fast.spread(Bitboard::single(index as Cell)) & fast.floor;
        assert_eq!(
            spread.cells().collect::<BTreeSet<_>>(),
            expected,
            "{from} on {board:?}, wrapped {wrapped}"
        );
    }
}

#[test]
fn a_flood_spreads_to_exactly_the_neighbours_on_every_board() {
    for (width, height) in (1..=MAX_SIDE).flat_map(|width| (1..=MAX_SIDE).map(move |height| (width, height)))
    {
        for wrapped in [false, true] {
            let board = Board { width, height, ..Board::default() };
            with_words!(width * height, W => assert_spreads_to_neighbours::<W>(&board, wrapped));
        }
    }
}
