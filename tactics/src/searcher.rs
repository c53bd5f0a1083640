//! The interface of the `best` profile: what a search is given, and what it gives back.

use super::alpha_beta::Search;
use super::bitboard::with_words;
use super::board::{Direction, MAX_SNAKES};
use super::eval::{Terms, WEIGHTS};
use super::fast_board::{FastBoard, JointMove, MAX_TURNS};
use super::network::Network;
use super::position::Position;
use super::terrain::Terrain;
use super::transposition::{MoveHistory, TranspositionTable};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Instant;

/// When a search stops. It always finishes looking one turn ahead.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub(super) nodes: u64,
    pub(super) deadline: Option<Instant>,
}

impl Budget {
    /// Stops after playing this many turns. No clock is read, so the result is the same everywhere.
    pub fn nodes(nodes: u64) -> Self {
        Self { nodes, deadline: None }
    }

    /// Stops at a moment.
    pub fn until(deadline: Instant) -> Self {
        Self { nodes: u64::MAX, deadline: Some(deadline) }
    }
}

/// What a search expects if the enemies answer each of our moves as well as they can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    /// We are the last alive after this many turns.
    WinIn(u32),
    /// We die after this many turns.
    LossIn(u32),
    /// We and the last enemies die together.
    Draw,
    /// Still open, and higher is better. Each profile has its own scale.
    Estimate(i64),
}

impl fmt::Display for Outlook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WinIn(turns) => write!(f, "win in {turns}"),
            Self::LossIn(turns) => write!(f, "loss in {turns}"),
            Self::Draw => write!(f, "draw"),
            Self::Estimate(score) => write!(f, "{score:+}"),
        }
    }
}

/// The result of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    /// The move to make.
    pub direction: Direction,
    /// Its score.
    pub outlook: Outlook,
    /// Whole turns looked ahead.
    pub depth: u32,
    /// Turns played, each one a move by every snake.
    pub nodes: u64,
}

/// One turn of an expected line: a move for each snake that makes one, in the position's order.
pub type Moves = [Option<Direction>; MAX_SNAKES];

pub(super) fn unpack(joint: JointMove, alive: u8) -> Moves {
    std::array::from_fn(|snake| (alive >> snake & 1 == 1).then(|| joint.get(snake)))
}

/// The memory for searching. It allocates only when made, and no result depends on an earlier search.
pub struct Searcher {
    /// How states are valued; [`WEIGHTS`] at first.
    pub weights: Terms,
    /// If set, this values states instead, except in constrictor and for a snake alone. It knows of hazards,
    /// health and royale's shrink. Several enemies are then searched one at a time, which goes deeper.
    pub network: Option<Box<Network>>,
    /// Whether the network also plays wrapped duels without hazards. It is no better there than `weights`, and slower.
    pub network_in_wrapped_duels: bool,
    pub(super) table: TranspositionTable,
    pub(super) history: MoveHistory,
    pub(super) line: Vec<Moves>,
}

impl Searcher {
    /// Takes 40 kB, and 32 B for each of `table_entries`, rounded up to a power of two. About one
    /// entry for every two nodes of the budget is plenty. The table's size can change a result.
    pub fn new(table_entries: usize) -> Self {
        let (table, line) = (TranspositionTable::new(table_entries), Vec::with_capacity(MAX_TURNS));
        Self {
            weights: WEIGHTS,
            network: None,
            network_in_wrapped_duels: false,
            table,
            history: MoveHistory::new(),
            line,
        }
    }

    /// A searcher for whole games of Battlesnake, with the built-in [`Network`].
    pub fn with_network(table_entries: usize) -> Self {
        Self { network: Some(Box::new(Network::built_in())), ..Self::new(table_entries) }
    }

    /// Chooses a move for the position's first snake. Panics if it has none.
    pub fn search(&mut self, position: &Position, budget: Budget) -> Decision {
        self.search_pausing(position, budget, &mut || ())
    }

    /// Like [`Searcher::search`], but calls `pause` just before each look at the budget, some tens of
    /// microseconds apart. By blocking there, searches can take turns on a core.
    pub fn search_pausing(
        &mut self,
        position: &Position,
        budget: Budget,
        pause: &mut dyn FnMut(),
    ) -> Decision {
        self.table.clear();
        self.history.clear(position.cell_count());
        self.line.clear();
        with_words!(position.cell_count(), W => {
            let (mut fast, root) = FastBoard::<W>::new(position);
            if !self.uses_network(position, &fast) {
                return Search::new(self, &mut fast, None, budget, pause).decide(&root);
            }
            let terrain = Terrain::new(&fast, &root, position.turns_to_shrink);
            Search::new(self, &mut fast, Some(&terrain), budget, pause).decide(&root)
        })
    }

    fn uses_network<const W: usize>(&self, position: &Position, fast: &FastBoard<W>) -> bool {
        let has_hazards = position.turns_to_shrink.is_some() || !(fast.hazards & fast.floor).is_empty();
        let is_wrapped_duel = position.wrapped && position.snake_count == 2 && !has_hazards;
        self.network.is_some()
            && position.snake_count > 1
            && !position.constrictor
            && (self.network_in_wrapped_duels || !is_wrapped_duel)
    }

    /// The turns that the last search expects, starting with the move that it chose. Never empty after one.
    pub fn line(&self) -> &[Moves] {
        &self.line
    }
}
