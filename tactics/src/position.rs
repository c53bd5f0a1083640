//! A search's input: a board as one snake sees it, built without allocating.

use super::bitboard::{Bitboard, Cell, MAX_WORDS};
use super::board::{Board, MAX_CELLS, MAX_HEALTH, MAX_SIDE, MAX_SNAKES, Point};
use super::board_view::BoardView;
use super::rules::Rules;

/// Every cell of the largest position, with room for segments stacked on the tail.
const MAX_LENGTH: usize = 1024;

/// A snake as it was added.
#[derive(Clone, Copy, Default)]
pub(super) struct AddedSnake {
    /// Where its cells start and end in [`Position::segments`].
    pub span: (usize, usize),
    pub length: usize,
    pub health: i32,
}

/// A board to search, about 3 kB on the stack. The first snake added is the one to move.
///
/// Building is forgiving, so that a rough picture of a continuous world will do: whatever lies off the
/// board is ignored, and a body may have gaps.
#[derive(Clone)]
pub struct Position {
    pub(super) width: i32,
    pub(super) height: i32,
    pub(super) wrapped: bool,
    pub(super) constrictor: bool,
    /// In royale, the turns until the next row or column becomes hazards.
    pub(super) turns_to_shrink: Option<u32>,
    pub(super) walls: Bitboard<MAX_WORDS>,
    pub(super) food: Bitboard<MAX_WORDS>,
    pub(super) bodies: Bitboard<MAX_WORDS>,
    /// Health that the hazards of each cell take together.
    pub(super) damage: [i8; MAX_CELLS],
    /// Every snake's cells, head first. No cell appears twice.
    pub(super) segments: [Cell; MAX_CELLS],
    pub(super) snakes: [AddedSnake; MAX_SNAKES],
    pub(super) snake_count: usize,
}

impl Position {
    /// An empty board under standard rules. Panics unless both sides are from 1 to [`MAX_SIDE`].
    pub fn new(width: i32, height: i32) -> Self {
        assert!((1..=MAX_SIDE).contains(&width) && (1..=MAX_SIDE).contains(&height));
        Self {
            width,
            height,
            wrapped: false,
            constrictor: false,
            turns_to_shrink: None,
            walls: Bitboard::EMPTY,
            food: Bitboard::EMPTY,
            bodies: Bitboard::EMPTY,
            damage: [0; MAX_CELLS],
            segments: [0; MAX_CELLS],
            snakes: [AddedSnake::default(); MAX_SNAKES],
            snake_count: 0,
        }
    }

    /// A valid board as the living snake `you` sees it, with the snakes of [`Position::moving_snakes`].
    ///
    /// The other snakes are walls. Of a board with a side above [`MAX_SIDE`], it holds the part round our head.
    pub fn from_board(board: &Board, rules: &Rules, you: usize) -> Self {
        BoardView::new(board, rules, you).position()
    }

    /// The board's index of each snake that moves in [`Position::from_board`], in the position's order.
    /// They are `you` and the nearest others, [`MAX_SNAKES`] at most.
    pub fn moving_snakes(board: &Board, rules: &Rules, you: usize) -> impl Iterator<Item = usize> {
        BoardView::new(board, rules, you).moving_snakes().into_iter().flatten()
    }

    /// The board's index of `you`, then of the other living snakes.
    pub fn snake_order(board: &Board, you: usize) -> impl Iterator<Item = usize> {
        std::iter::once(you).chain(board.living().map(|(index, _)| index).filter(move |&index| index != you))
    }

    /// Adds a snake, head first, leaving out cells that a snake already holds.
    ///
    /// `length` decides head-on meetings. Where it exceeds the cells given, the tail stays put for as
    /// many turns as are missing. Returns false, adding nothing, if the board is full of snakes or the
    /// head is off the board or on a snake.
    pub fn add_snake(&mut self, body: impl IntoIterator<Item = Point>, length: usize, health: i32) -> bool {
        let mut body = body.into_iter().peekable();
        let head = body.peek().and_then(|&head| self.cell(head));
        if self.snake_count == MAX_SNAKES || head.is_none_or(|head| self.bodies.contains(head)) {
            return false;
        }
        let start = self.bodies.count() as usize;
        let mut end = start;
        for point in body {
            if let Some(cell) = self.cell(point).filter(|&cell| !self.bodies.contains(cell)) {
                self.bodies.insert(cell);
                self.segments[end] = cell;
                end += 1;
            }
        }
        let length = length.clamp(end - start, MAX_LENGTH);
        self.snakes[self.snake_count] =
            AddedSnake { span: (start, end), length, health: health.clamp(1, MAX_HEALTH) };
        self.snake_count += 1;
        true
    }

    /// Blocks a cell for the whole search. A wall under a snake takes effect once the snake has left.
    pub fn add_wall(&mut self, point: Point) {
        if let Some(cell) = self.cell(point) {
            self.walls.insert(cell);
        }
    }

    /// Puts food on a cell.
    pub fn add_food(&mut self, point: Point) {
        if let Some(cell) = self.cell(point) {
            self.food.insert(cell);
        }
    }

    /// Makes a cell take `damage` more health from a head that enters it.
    pub(crate) fn add_hazard(&mut self, point: Point, damage: i32) {
        if let Some(cell) = self.cell(point) {
            let total = &mut self.damage[usize::from(cell)];
            *total = damage.saturating_add(i32::from(*total)).clamp(-MAX_HEALTH, MAX_HEALTH) as i8;
        }
    }

    pub(super) fn cell_count(&self) -> usize {
        (self.width * self.height) as usize
    }

    fn cell(&self, point: Point) -> Option<Cell> {
        let inside = (0..self.width).contains(&point.x) && (0..self.height).contains(&point.y);
        inside.then(|| (point.y * self.width + point.x) as Cell)
    }
}
