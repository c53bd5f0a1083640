//! The written rules, and the parts of a game that chance decides.

use super::{board, points, snake};
use crate::Direction::{Down, Left, Right, Up};
use crate::{Board, BoardError, Cause, Direction, Game, Point, Rules};

fn deaths_after(mut board: Board, moves: &[Direction]) -> Vec<Option<(Cause, Option<usize>)>> {
    Rules::default().step(&mut board, moves);
    board.snakes.iter().map(|snake| snake.death.map(|death| (death.cause, death.by))).collect()
}

#[test]
fn only_a_strictly_longer_snake_survives_a_meeting() {
    let left = snake(&[[2, 3], [1, 3], [0, 3]], 50);
    let equal = board(7, vec![left.clone(), snake(&[[4, 3], [5, 3], [6, 3]], 50)], &[]);
    let head_on = |by| Some((Cause::HeadCollision, Some(by)));
    assert_eq!(deaths_after(equal, &[Right, Left]), [head_on(1), head_on(0)]);
    let longer = board(7, vec![left, snake(&[[4, 3], [5, 3], [6, 3], [6, 2]], 50)], &[]);
    assert_eq!(deaths_after(longer, &[Right, Left]), [head_on(1), None]);
}

#[test]
fn a_tail_blocks_only_when_it_is_stacked() {
    let ring = [[1, 1], [1, 2], [2, 2], [2, 1], [2, 1]];
    assert_eq!(deaths_after(board(7, vec![snake(&ring[..4], 50)], &[]), &[Right]), [None]);
    let bitten = Some((Cause::SnakeSelfCollision, Some(0)));
    assert_eq!(deaths_after(board(7, vec![snake(&ring, 100)], &[]), &[Right]), [bitten]);
}

#[test]
fn a_last_meal_saves_a_snake_and_a_starved_one_obstructs_nobody() {
    let snakes = vec![snake(&[[3, 3], [2, 3], [1, 3]], 1), snake(&[[3, 4], [3, 5], [3, 6]], 50)];
    let fed = deaths_after(board(7, snakes.clone(), &[[4, 3]]), &[Right, Down]);
    assert_eq!(fed, [None, Some((Cause::SnakeCollision, Some(0)))]);
    assert_eq!(deaths_after(board(7, snakes, &[]), &[Right, Down]), [Some((Cause::OutOfHealth, None)), None]);
}

#[test]
fn swapping_heads_is_a_body_collision_whatever_the_lengths() {
    let snakes = vec![snake(&[[2, 3], [1, 3]], 50), snake(&[[3, 3], [4, 3], [5, 3]], 50)];
    let hit = |by| Some((Cause::SnakeCollision, Some(by)));
    assert_eq!(deaths_after(board(7, snakes, &[]), &[Right, Left]), [hit(1), hit(0)]);
}

#[test]
fn the_longest_of_several_killers_gets_the_credit() {
    let snakes = vec![
        snake(&[[2, 3], [1, 3]], 50),
        snake(&[[4, 3], [5, 3], [6, 3]], 50),
        snake(&[[3, 4], [3, 5], [3, 6], [4, 6]], 50),
    ];
    let by_the_longest = Some((Cause::HeadCollision, Some(2)));
    let deaths = deaths_after(board(7, snakes, &[[3, 3]]), &[Right, Left, Down]);
    assert_eq!(deaths, [by_the_longest, by_the_longest, None]);
}

#[test]
fn a_snake_that_bites_itself_still_kills_but_one_that_left_the_board_does_not() {
    let snakes = vec![snake(&[[0, 3], [1, 3], [2, 3]], 50), snake(&[[0, 4], [0, 5], [0, 6]], 50)];
    let reversed = deaths_after(board(7, snakes.clone(), &[]), &[Right, Down]);
    assert_eq!(
        reversed,
        [Some((Cause::SnakeSelfCollision, Some(0))), Some((Cause::SnakeCollision, Some(0)))]
    );
    assert_eq!(
        deaths_after(board(7, snakes, &[]), &[Left, Down]),
        [Some((Cause::WallCollision, None)), None]
    );
}

#[test]
fn hazards_stack_and_spare_a_head_on_food() {
    let after = |health: i32, hazards: usize, food: &[[i32; 2]]| {
        let mut board = board(7, vec![snake(&[[3, 3], [3, 2]], health)], food);
        board.hazards = vec![Point::new(3, 4); hazards];
        Rules::default().step(&mut board, &[Up]);
        let snake = &board.snakes[0];
        (snake.health, snake.body.len(), snake.death.map(|death| death.cause))
    };
    assert_eq!([after(50, 1, &[]), after(50, 2, &[])], [(35, 2, None), (21, 2, None)]);
    assert_eq!([after(15, 1, &[]), after(1, 1, &[])], [(0, 2, Some(Cause::Hazard)); 2]);
    assert_eq!(after(1, 9, &[[3, 4]]), (100, 3, None));
}

#[test]
fn wrapped_edges_join() {
    for (from, direction, to) in
        [([0, 3], Left, [6, 3]), ([6, 3], Right, [0, 3]), ([3, 0], Down, [3, 6]), ([3, 6], Up, [3, 0])]
    {
        let mut board = board(7, vec![snake(&[from; 2], 50)], &[]);
        Rules::named("wrapped").unwrap().step(&mut board, &[direction]);
        assert_eq!(board.snakes[0], snake(&[to, from], 49));
    }
}

#[test]
fn constrictors_grow_every_turn_and_see_no_food() {
    let mut game = Game::new(Rules::named("constrictor").unwrap(), 11, 11, 1, 1).unwrap();
    let start = game.board.snakes[0].body[0];
    let inward = if start.x < 5 { Right } else { Left };
    for length in [3, 4, 5, 6] {
        assert_eq!(game.board.food, []);
        game.play(&[inward]);
        let snake = &game.board.snakes[0];
        assert_eq!((snake.body.len(), snake.health, snake.body.last()), (length, 100, Some(&start)));
    }
}

#[test]
fn a_last_survivor_ends_the_game_unless_it_is_solo_or_began_alone() {
    let mut pair = board(7, vec![snake(&[[0, 0]], 50), snake(&[[3, 3]], 50)], &[]);
    let (standard, solo) = (Rules::default(), Rules::named("solo").unwrap());
    assert!(!standard.is_over(&pair) && !standard.is_over(&board(7, vec![snake(&[[3, 3]], 50)], &[])));
    standard.step(&mut pair, &[Left, Left]);
    assert!(standard.is_over(&pair) && !solo.is_over(&pair));
}

#[test]
fn every_snake_starts_with_a_meal_two_moves_away() {
    for seed in 0..50 {
        println!("seed {seed}");
        let board = Game::new(Rules::default(), 11, 11, 8, seed).unwrap().board;
        board.validate(false).unwrap();
        assert_eq!((board.food.len(), board.food[8]), (9, Point::new(5, 5)));
        for (snake, food) in board.snakes.iter().zip(&board.food) {
            let head = snake.body[0];
            assert_eq!((&snake.body[..], snake.health), (&[head; 3][..], 100));
            assert_eq!([food.x.abs_diff(head.x), food.y.abs_diff(head.y)], [1, 1]);
            assert!([food.x, food.y].iter().any(|at| at % 10 == 0), "{food} is not on the outer side");
        }
    }
    assert_eq!(Game::new(Rules::default(), 7, 7, 5, 0).unwrap().board.food, [Point::new(3, 3)]);
    assert_eq!(Game::new(Rules::default(), 3, 3, 5, 0).err(), Some(BoardError::Crowded(5)));
}

#[test]
fn food_spawns_one_percent_less_often_than_its_setting_and_never_beside_a_head() {
    let rules = Rules { minimum_food: 0, ..Rules::default() };
    let mut spawned = 0;
    for seed in 0..40_000 {
        let mut game = Game::new(rules, 7, 7, 1, seed).unwrap();
        game.board.food.clear();
        game.play(&[Up]);
        let head = game.board.snakes[0].body[0];
        assert!(
            game.board.food.iter().all(|food| food.x.abs_diff(head.x) + food.y.abs_diff(head.y) > 1),
            "seed {seed}"
        );
        spawned += game.board.food.len();
    }
    assert!((5400..5800).contains(&spawned), "{spawned} is not 14% of 40,000");
}

#[test]
fn royale_loses_one_line_at_each_interval_and_never_regains_one() {
    let rules = Rules { shrink_every_turns: 4, hazard_damage: 0, ..Rules::default() };
    let mut game = Game::new(rules, 11, 11, 1, 3).unwrap();
    for turn in 1..=20 {
        let before = game.board.hazards.clone();
        game.play(&[[Up, Right, Down, Left][turn % 4]]);
        let safe = |along: fn(i32, i32) -> Point| {
            (0..11).filter(|&a| (0..11).any(|b| !game.board.hazards.contains(&along(a, b)))).count()
        };
        let (columns, rows) = (safe(Point::new), safe(|y, x| Point::new(x, y)));
        assert_eq!((22 - columns - rows, game.board.hazards.len()), (turn / 4, 121 - columns * rows));
        assert!(before.iter().all(|hazard| game.board.hazards.contains(hazard)));
    }
}

#[test]
fn impossible_boards_are_told_apart() {
    let fault = |change: fn(&mut Board)| {
        let mut board = board(7, vec![snake(&[[0, 0], [0, 1]], 9), snake(&[[3, 3], [3, 4]], 9)], &[]);
        change(&mut board);
        board.validate(false).unwrap_err()
    };
    assert_eq!(fault(|board| board.width = 101), BoardError::Size(101, 7));
    assert_eq!(fault(|board| board.snakes.clear()), BoardError::SnakeCount(0));
    assert_eq!(fault(|board| board.snakes[1].body.clear()), BoardError::Length(1, 0));
    assert_eq!(fault(|board| board.snakes[1].health = 101), BoardError::Health(1, 101));
    assert_eq!(fault(|board| board.food = points(&[[7, 0]])), BoardError::OffBoard("food", [7, 0].into()));
    assert_eq!(
        fault(|board| board.snakes[0].body[1].y = 6),
        BoardError::Gap(0, [0, 0].into(), [0, 6].into())
    );
    assert_eq!(fault(|board| board.snakes[1] = snake(&[[0, 1]], 9)), BoardError::Overlap(1, [0, 1].into()));
}
