//! Boards that are too large or too crowded to search whole.

use super::{board, points, snake};
use crate::Direction::{Left, Right, Up};
use crate::{Board, Budget, Direction, Game, MAX_SNAKES, Position, Rules, Searcher};
use fastrand::Rng;

fn choice(board: &Board, rules: &Rules, you: usize) -> Direction {
    let position = Position::from_board(board, rules, you);
    Searcher::with_network(256).search(&position, Budget::nodes(100)).direction
}

#[test]
fn the_nearest_snakes_move_also_across_an_edge() {
    let heads = [0, 1, 2, 3, 4, 5, 6, 7, 8, 18];
    let board = board(19, heads.map(|x| snake(&[[x, 1], [x, 0]], 50)).into(), &[]);
    let moving = |name| Position::moving_snakes(&board, &Rules::named(name).unwrap(), 1).collect::<Vec<_>>();
    assert_eq!(moving("standard"), [1, 0, 2, 3, 4, 5, 6, 7]);
    assert_eq!(moving("wrapped"), [1, 0, 2, 3, 4, 5, 6, 9]);
}

#[test]
fn a_snake_that_does_not_move_is_a_wall_but_for_a_tail_that_leaves() {
    let choice_beside = |tail: &[[i32; 2]]| {
        let far_body: Vec<[i32; 2]> = (0..=18).rev().map(|x| [x, 1]).chain(tail.iter().copied()).collect();
        let mut snakes = vec![snake(&[[1, 0], [1, 0], [1, 0]], 1), snake(&far_body, 50)];
        snakes.extend((0..MAX_SNAKES as i32).map(|x| snake(&[[x, 4], [x, 5]], 50)));
        // Only food saves us, and there is some under the tail.
        choice(&board(19, snakes, &[[0, 0]]), &Rules::default(), 0)
    };
    assert_eq!([choice_beside(&[[0, 0]]), choice_beside(&[[0, 0], [0, 0]])], [Left, Right]);
}

#[test]
fn food_beyond_the_searched_part_of_a_board_is_reached() {
    let mut board = board(70, vec![snake(&[[40, 5], [40, 4], [40, 3]], 60)], &[]);
    board.food = points(&[[65, 25]]);
    while !board.food.is_empty() {
        let direction = choice(&board, &Rules::default(), 0);
        Rules::default().step(&mut board, &[direction]);
        assert_eq!(board.snakes[0].death, None);
    }
}

#[test]
fn on_any_board_a_free_cell_is_preferred_to_a_wall_or_a_body() {
    for seed in 0..12 {
        println!("seed {seed}");
        let mut rng = Rng::with_seed(seed);
        let rules = Rules::named(["standard", "wrapped", "constrictor"][seed as usize % 3]).unwrap();
        let (width, height) = (rng.i32(7..=40), rng.i32(7..=40));
        let mut game = Game::new(rules, width, height, rng.usize(9..=20), seed).unwrap();
        while !game.is_over() && game.board.turn < 8 {
            let board = &game.board;
            let mut moves = vec![Up; board.snakes.len()];
            for (you, ours) in board.living() {
                let is_free = |direction| {
                    let next = board.neighbour(ours.body[0], direction, rules.wrapped);
                    let stays = |body: &[crate::Point]| body[..body.len() - 1].contains(&next);
                    board.contains(next) && !board.living().any(|(_, snake)| stays(&snake.body))
                };
                moves[you] = choice(board, &rules, you);
                assert!(
                    is_free(moves[you]) || !Direction::ALL.into_iter().any(is_free),
                    "{you} on {board:?}"
                );
            }
            game.play(&moves);
        }
    }
}
