//! The built-in players.

use krait_tactics::{Board, Budget, Direction, Moves, Outlook, Position, Rules, Searcher, classic_bot};
use serde::{Deserialize, Serialize};
use std::time::Instant;

/// 2 MB of table for each search in progress.
pub const TABLE_ENTRIES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Profile {
    /// Searches as deep as time allows, against every nearby enemy
    Best,
    /// The method of a 2018 bounty snake: three turns against the nearest enemy
    Classic,
}

/// Why a built-in player moved as it did.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchReport {
    pub score: Outlook,
    pub depth: u32,
    pub nodes: u64,
    pub time_us: u64,
    /// The turns that it expects, each with an entry for every snake on the board.
    pub line: Vec<Vec<Option<Direction>>>,
}

impl Profile {
    /// Chooses a move for the living snake `you`. `classic` is too quick to need a budget or a pause.
    pub fn think(
        self,
        searcher: &mut Searcher,
        board: &Board,
        rules: &Rules,
        you: usize,
        budget: Budget,
        pause: &mut dyn FnMut(),
    ) -> (Direction, SearchReport) {
        let started = Instant::now();
        let position = Position::from_board(board, rules, you);
        let (decision, line) = match self {
            Self::Best => (searcher.search_pausing(&position, budget, pause), searcher.line().to_vec()),
            Self::Classic => classic_bot::decide(&position),
        };
        let in_board_order = |moves: Moves| {
            let mut turn = vec![None; board.snakes.len()];
            for (index, direction) in Position::moving_snakes(board, rules, you).zip(moves) {
                turn[index] = direction;
            }
            turn
        };
        let thought = SearchReport {
            score: decision.outlook,
            depth: decision.depth,
            nodes: decision.nodes,
            time_us: started.elapsed().as_micros() as u64,
            line: line.into_iter().map(in_board_order).collect(),
        };
        (decision.direction, thought)
    }
}
