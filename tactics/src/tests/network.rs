//! What `best` makes of hazards, health, the coming shrink and several enemies.

use super::{board, points, snake};
use crate::deviations::Deviations;
use crate::fast_board::{FastBoard, JointMove, State};
use crate::terrain::Terrain;
use crate::transposition::MoveHistory;
use crate::{
    Board, Budget, Direction, Game, Moves, Network, Point, Position, Rules, Searcher, network_inputs,
};

fn royale() -> Rules {
    Rules::named("royale").unwrap()
}

fn terrain(board: &Board, rules: &Rules) -> (Terrain<2>, State<2>) {
    let position = Position::from_board(board, rules, 0);
    let (fast, state) = FastBoard::new(&position);
    (Terrain::new(&fast, &state, position.turns_to_shrink), state)
}

fn score(board: &Board) -> i32 {
    Network::built_in().score(&network_inputs(&Position::from_board(board, &royale(), 0), &[]).unwrap())
}

fn choice(board: &Board, rules: &Rules, nodes: u64) -> Direction {
    Searcher::with_network(1024)
        .search(&Position::from_board(board, rules, 0), Budget::nodes(nodes))
        .direction
}

/// We head up column `x`, the enemy is far off, and the first `columns` are hazards.
fn beside_hazards(x: i32, health: i32, columns: i32, food: &[[i32; 2]]) -> Board {
    let snakes = vec![snake(&[[x, 5], [x, 4], [x, 3]], health), snake(&[[9, 9], [9, 8], [9, 7]], 100)];
    let hazards = (0..columns).flat_map(|x| (0..11).map(move |y| Point::new(x, y))).collect();
    Board { hazards, ..board(11, snakes, food) }
}

#[test]
fn the_way_out_of_hazards_takes_the_thinnest_stacks() {
    let mut board = beside_hazards(0, 90, 3, &[]);
    let cost = |board: &Board| terrain(board, &royale()).0.cost_to_safety(5 * 11);
    assert_eq!(cost(&board), 15 + 15 + 1);
    board.hazards.extend(points(&[[2, 5]]));
    assert_eq!(cost(&board), 15 + 29 + 1);
    board.hazards.extend(points(&[[2, 5]]));
    assert_eq!(cost(&board), 15 + 15 + 15 + 1);
}

#[test]
fn food_in_hazards_costs_the_way_there_but_not_its_own_hazard() {
    let (terrain, state) = terrain(&beside_hazards(0, 90, 6, &[[0, 8]]), &royale());
    assert_eq!(terrain.cost_to_eat(state.snakes[0].head, state.food), 15 + 15 + 1);
}

#[test]
fn the_edge_of_the_safe_cells_counts_more_as_the_shrink_nears() {
    let risk = |x, turn, rules: Rules| {
        let (terrain, state) = terrain(&Board { turn, ..beside_hazards(x, 90, 2, &[]) }, &rules);
        terrain.shrink_nearness(&state) * i32::from(terrain.threatened.contains(state.snakes[0].head))
    };
    assert_eq!([50, 68, 74].map(|turn| risk(2, turn, royale())), [0, 5, 11]);
    assert_eq!([risk(3, 74, royale()), risk(2, 74, Rules::default())], [0, 0]);
}

#[test]
fn the_network_prefers_health_and_safety() {
    let [safe, deep, dying] =
        [(5, 90), (0, 90), (0, 30)].map(|(x, health)| score(&beside_hazards(x, health, 4, &[[7, 0]])));
    assert!(safe > deep && deep > dying && dying < -2000, "{safe} {deep} {dying}");
}

#[test]
fn a_line_is_measured_at_its_end_unless_the_game_has_ended() {
    let mut board = beside_hazards(0, 90, 0, &[[0, 6]]);
    let after = |direction| {
        let mut moves = Moves::default();
        moves[..2].copy_from_slice(&[Some(direction), Some(Direction::Up)]);
        network_inputs(&Position::from_board(&board, &Rules::default(), 0), &[moves])
    };
    let [fed, off_the_board] = [Direction::Up, Direction::Left].map(after);
    Rules::default().step(&mut board, &[Direction::Up; 2]);
    assert_eq!(
        fed.unwrap(),
        network_inputs(&Position::from_board(&board, &Rules::default(), 0), &[]).unwrap()
    );
    assert_eq!(off_the_board, None);
}

#[test]
fn a_hungry_snake_passes_over_near_food_that_lies_too_deep_in_hazards() {
    // Looking one turn ahead, it must see from the evaluation alone that only the farther food can be reached.
    let mut board = beside_hazards(4, 25, 4, &[[0, 5], [7, 0]]);
    while board.food.len() == 2 {
        let circling = [Direction::Right, Direction::Down, Direction::Left, Direction::Up];
        let moves = [choice(&board, &royale(), 1), circling[board.turn as usize % 4]];
        royale().step(&mut board, &moves);
        assert_eq!(board.living().count(), 2, "{board:?}");
    }
    assert_eq!(board.food, points(&[[0, 5]]));
}

#[test]
fn the_network_plays_all_but_constrictor_a_snake_alone_and_plain_wrapped_duels() {
    let uses_network = |name, snakes: usize, hazards: &[[i32; 2]]| {
        let mut game = Game::new(Rules::named(name).unwrap(), 11, 11, snakes, 1).unwrap();
        game.board.hazards = points(hazards);
        let position = Position::from_board(&game.board, &game.rules, 0);
        let decide = |mut searcher: Searcher| searcher.search(&position, Budget::nodes(50));
        decide(Searcher::with_network(64)) != decide(Searcher::new(64))
    };
    assert!(uses_network("standard", 2, &[]) && uses_network("royale", 2, &[]));
    assert!(uses_network("wrapped", 3, &[]) && uses_network("wrapped", 2, &[[4, 4]]));
    assert!(!uses_network("wrapped", 2, &[]) && !uses_network("constrictor", 2, &[]));
    assert!(!uses_network("royale", 1, &[]));
}

#[test]
fn every_move_of_each_searched_enemy_is_tried_once_and_alone() {
    let snakes = [1, 3, 5, 7].map(|x| snake(&[[x, 5], [x, 4]], 50));
    let (fast, state) =
        FastBoard::<2>::new(&Position::from_board(&board(11, snakes.into(), &[]), &royale(), 0));
    let replies = |hint| -> Vec<JointMove> {
        Deviations::new(&fast, &state, &fast.enterable(&state), 0b0110, &MoveHistory::new(), hint).collect()
    };
    // Each has three moves, and its tail.
    let all = replies(None);
    let moves_of =
        |enemy| Direction::ALL.iter().filter(|&&way| all.iter().any(|r| r.get(enemy) == way)).count();
    assert_eq!((all.len(), [1, 2, 3].map(moves_of)), (1 + 3 + 3, [4, 4, 1]));
    let hinted = replies(Some(all[5]));
    assert!(
        hinted[0] == all[5] && hinted.len() == all.len() && all.iter().all(|reply| hinted.contains(reply))
    );
}

#[test]
fn each_of_two_longer_enemies_is_feared() {
    let ours = snake(&[[5, 5], [5, 4], [5, 3]], 30);
    let first = snake(&[[3, 5], [2, 5], [1, 5], [0, 5]], 90);
    let second = snake(&[[7, 5], [8, 5], [9, 5], [10, 5], [10, 4]], 90);
    for food in [[4, 5], [6, 5]] {
        let board = board(11, vec![ours.clone(), first.clone(), second.clone()], &[food]);
        assert_eq!(choice(&board, &Rules::default(), 2000), Direction::Up);
    }
}
