//! A search allocates nothing. This file is a binary of its own because counting replaces the allocator.

use krait_tactics::{Budget, Game, Point, Position, Rules, Searcher};

#[test]
fn building_and_searching_a_position_allocates_nothing() {
    let mut searcher = Searcher::new(1024);
    for side in [11, 15, 19, 25] {
        let game = Game::new(Rules::default(), side, side, 4, 1).unwrap();
        let counted = allocation_counter::measure(|| {
            let position = Position::from_board(&game.board, &game.rules, 0);
            assert_eq!(searcher.search(&position, Budget::nodes(5000)).nodes, 5000);
        });
        assert_eq!(counted.count_total, 0, "on {side} x {side}");
    }
}

#[test]
fn nor_does_a_crowded_royale_with_the_network() {
    let mut searcher = Searcher::with_network(1024);
    let mut game = Game::new(Rules::named("royale").unwrap(), 31, 31, 16, 1).unwrap();
    game.board.hazards = (0..31).map(|x| Point::new(x, 15)).collect();
    let counted = allocation_counter::measure(|| {
        let position = Position::from_board(&game.board, &game.rules, 0);
        assert_eq!(searcher.search(&position, Budget::nodes(500)).nodes, 500);
    });
    assert_eq!(counted.count_total, 0);
}
