//! Tests that need several parts of the engine.

mod board_view;
mod fast_board;
mod network;
mod play;
mod referee;

use super::{Board, Point, Snake};

fn points(cells: &[[i32; 2]]) -> Vec<Point> {
    cells.iter().map(|&cell| cell.into()).collect()
}

fn snake(body: &[[i32; 2]], health: i32) -> Snake {
    Snake::new(points(body), health)
}

/// A square board, checked to be one that a game could reach.
fn board(side: i32, snakes: Vec<Snake>, food: &[[i32; 2]]) -> Board {
    let board = Board { width: side, height: side, snakes, food: points(food), ..Board::default() };
    board.validate(false).unwrap();
    board
}
