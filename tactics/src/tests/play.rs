//! How the two profiles play.

use super::{board, points, snake};
use crate::Direction::{Down, Left, Right, Up};
use crate::{
    Board, Budget, Decision, Direction, Game, Outlook, Point, Position, Rules, Searcher, TERMS, classic_bot,
};
use crate::{eval, fast_board::FastBoard};
use fastrand::Rng;

type Player = fn(&Position) -> Decision;

fn best(position: &Position) -> Decision {
    Searcher::with_network(1024).search(position, Budget::nodes(2000))
}

/// The search with the basic evaluation.
fn basic(position: &Position) -> Decision {
    Searcher::new(1024).search(position, Budget::nodes(2000))
}

fn classic(position: &Position) -> Decision {
    classic_bot::decide(position).0
}

fn first_snakes_view(board: &Board) -> Position {
    Position::from_board(board, &Rules::default(), 0)
}

/// The original's first fault: drawn to the middle of all the food, it reached none.
#[test]
fn both_profiles_eat_when_the_food_rings_the_board() {
    let circle = [[8, 8], [8, 9], [9, 9], [9, 8]];
    let rim = [[0, 2], [0, 8], [0, 14], [5, 16], [11, 16], [16, 14], [16, 8], [16, 2], [11, 0], [5, 0]];
    for (name, player) in [("best", best as Player), ("basic", basic), ("classic", classic)] {
        for seed in 0..20 {
            println!("{name}, seed {seed}");
            let mut rng = Rng::with_seed(seed);
            let (x, y) = (rng.i32(6..=11), rng.choice([5, 6, 11, 12]).unwrap());
            let ours = snake(&[0, 1, 2, 3, 4].map(|back| [x - back, y]), 40);
            let mut board = board(17, vec![ours, snake(&circle[..3], 100)], &rim);
            while board.food.len() == rim.len() {
                let circling = [Right, Up, Left, Down][board.turn as usize % 4];
                let direction = player(&first_snakes_view(&board)).direction;
                Rules::default().step(&mut board, &[direction, circling]);
                assert_eq!(board.snakes[0].death, None);
            }
        }
    }
}

/// The original's second fault, which `classic` keeps.
#[test]
fn only_best_sees_the_second_of_two_equally_near_enemies() {
    let ours = snake(&[[5, 5], [5, 4], [5, 3]], 30);
    let first = snake(&[[3, 5], [2, 5], [1, 5], [0, 5]], 90);
    let second = snake(&[[7, 5], [8, 5], [9, 5], [10, 5], [10, 4]], 90);
    let food: Vec<[i32; 2]> = (0..=10).map(|x| [x, 0]).chain([[6, 5]]).collect();
    let position = first_snakes_view(&board(11, vec![ours, first, second], &food));
    assert_eq!(classic(&position).direction, Right);
    assert_eq!([best(&position).direction, basic(&position).direction], [Up; 2]);
}

#[test]
fn both_profiles_take_the_soonest_win() {
    let ours = snake(&[[1, 1], [2, 1], [3, 1], [4, 1], [5, 1]], 90);
    let cornered = snake(&[[0, 0], [1, 0], [2, 0]], 90);
    for player in [best, basic, classic] {
        let decision = player(&first_snakes_view(&board(11, vec![ours.clone(), cornered.clone()], &[])));
        assert_eq!((decision.direction, decision.outlook), (Left, Outlook::WinIn(1)));
    }
}

#[test]
fn both_profiles_put_off_a_certain_loss() {
    let mut position = Position::new(7, 1);
    position.add_snake(points(&[[1, 0]]), 20, 100);
    position.add_wall(Point::new(4, 0));
    for player in [best, basic, classic] {
        let decision = player(&position);
        assert_eq!((decision.direction, decision.outlook), (Right, Outlook::LossIn(3)));
    }
}

#[test]
fn with_no_way_out_a_snake_is_preferred_to_a_wall() {
    let ours = snake(&[[0, 10], [1, 10], [2, 10]], 50);
    let lid = snake(&[[0, 8], [0, 9], [1, 9], [2, 9]], 50);
    for player in [best, basic, classic] {
        let decision = player(&first_snakes_view(&board(11, vec![ours.clone(), lid.clone()], &[])));
        assert_eq!((decision.direction, decision.outlook), (Down, Outlook::LossIn(1)));
    }
}

#[test]
fn when_all_looks_lost_best_makes_the_enemy_guess() {
    // Left is a dead end that kills later. Right is death at once if the enemy goes there too.
    let mut position = Position::new(11, 11);
    position.add_snake(points(&[[5, 5], [5, 4]]), 20, 100);
    position.add_snake(points(&[[7, 5], [8, 5]]), 30, 100);
    for wall in points(&[[5, 6], [4, 6], [3, 6], [2, 5], [3, 4], [4, 4]]) {
        position.add_wall(wall);
    }
    assert_eq!(classic(&position).direction, Left);
    let decision = best(&position);
    assert_eq!((decision.direction, decision.outlook), (Right, Outlook::LossIn(1)));
}

#[test]
fn a_pocket_is_no_trap_if_a_tail_will_open_it_in_time() {
    let shut_in = TERMS.iter().position(|term| term.starts_with("shut in")).unwrap();
    let is_shut_in = |length: usize| {
        let mut position = Position::new(11, 11);
        position.add_snake(points(&[[0, 1], [0, 2], [1, 2], [2, 2], [2, 1], [2, 0]]), length, 100);
        position.add_snake(points(&[[9, 9], [9, 8], [9, 7]]), 3, 100);
        let (fast, state) = FastBoard::<2>::new(&position);
        eval::terms(&fast, &state)[shut_in]
    };
    assert_eq!([is_shut_in(6), is_shut_in(16)], [0, 1]);
}

#[test]
fn best_keeps_out_of_a_hazard_that_would_kill_it() {
    let mut board = board(7, vec![snake(&[[3, 3], [3, 2], [3, 1]], 25)], &[[3, 5], [0, 3]]);
    board.hazards = points(&[[3, 4], [3, 4], [4, 3], [4, 3]]);
    assert_eq!(best(&first_snakes_view(&board)).direction, Left);
}

#[test]
fn a_rough_picture_is_tidied_and_searched() {
    let mut position = Position::new(13, 13);
    assert!(position.add_snake(points(&[[6, 6], [6, 5], [6, 6], [3, 1], [-4, 1]]), 5000, 0));
    assert!(!position.add_snake(points(&[[6, 5]]), 3, 100), "a head on a body");
    assert!(!position.add_snake(points(&[[13, 0], [12, 0]]), 3, 100), "a head off the board");
    assert!(!position.add_snake([], 3, 100));
    let added = (0..10).filter(|&x| position.add_snake(points(&[[x, 12]]), 0, 100)).count();
    assert_eq!(added, 7);
    position.add_wall(Point::new(99, 0));
    position.add_food(Point::new(5, 6));
    assert_eq!(best(&position).direction, Left, "with no health left it must eat at once");
}

#[test]
fn a_search_keeps_to_its_budget_and_owes_nothing_to_earlier_ones() {
    search_each_ruleset(Searcher::new);
    search_each_ruleset(Searcher::with_network);
}

fn search_each_ruleset(new_searcher: fn(usize) -> Searcher) {
    let mut used = new_searcher(256);
    for (seed, ruleset) in (0..).zip(Rules::NAMES) {
        println!("seed {seed}, {ruleset}");
        let side = [7, 11, 15, 19, 25, 11][seed as usize];
        let mut game =
            Game::new(Rules::named(ruleset).unwrap(), side, side, 3 + seed as usize, seed).unwrap();
        while !game.is_over() && game.board.turn < 40 {
            let mut moves = vec![Up; game.board.snakes.len()];
            for (you, _) in game.board.living() {
                let position = Position::from_board(&game.board, &game.rules, you);
                let mut fresh = new_searcher(256);
                let decision = used.search(&position, Budget::nodes(200));
                assert_eq!(decision, fresh.search(&position, Budget::nodes(200)));
                assert_eq!((used.line(), used.line()[0][0]), (fresh.line(), Some(decision.direction)));
                assert!(decision.nodes <= 200 || decision.depth == 1);
                moves[you] = decision.direction;
            }
            game.play(&moves);
        }
    }
}

#[test]
fn the_size_of_the_table_never_changes_a_proof() {
    let mut proofs = 0;
    for seed in 0..6 {
        println!("seed {seed}");
        let mut game = Game::new(Rules::default(), 7, 7, 2, seed).unwrap();
        while !game.is_over() {
            let views = [0, 1].map(|you| Position::from_board(&game.board, &game.rules, you));
            let decision = best(&views[0]);
            if let Outlook::WinIn(_) = decision.outlook {
                assert_eq!(
                    Searcher::new(1).search(&views[0], Budget::nodes(1_000_000)).outlook,
                    decision.outlook
                );
                proofs += 1;
            }
            let moves: [Direction; 2] = [decision.direction, classic(&views[1]).direction];
            game.play(&moves);
        }
    }
    assert!(proofs > 5);
}
