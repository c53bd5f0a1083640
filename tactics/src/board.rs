//! The board as the rules describe it: lists of points, with (0, 0) at the bottom left.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The longest side of a [`Board`], in cells. The official maps go up to 25.
pub const MAX_BOARD_SIDE: i32 = 100;
/// The most snakes on a [`Board`]. The official maps seat up to 16.
pub const MAX_BOARD_SNAKES: usize = 64;
/// The longest side that a search covers, in cells.
pub const MAX_SIDE: i32 = 25;
/// The most snakes that move in a search.
pub const MAX_SNAKES: usize = 8;
/// Health at the start and after a meal.
pub const MAX_HEALTH: i32 = 100;
pub(super) const MAX_CELLS: usize = (MAX_SIDE * MAX_SIDE) as usize;
/// Every cell of the largest board, with room for segments stacked on the tail.
const MAX_BOARD_LENGTH: usize = 16_384;

/// A cell, stored as `[x, y]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "[i32; 2]", into = "[i32; 2]")]
pub struct Point {
    /// Grows to the right.
    pub x: i32,
    /// Grows upward.
    pub y: i32,
}

impl Point {
    /// The cell in column `x` and row `y`.
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    /// The next cell, which may be off the board.
    pub(crate) fn toward(self, direction: Direction) -> Self {
        match direction {
            Direction::Up => Self::new(self.x, self.y + 1),
            Direction::Down => Self::new(self.x, self.y - 1),
            Direction::Left => Self::new(self.x - 1, self.y),
            Direction::Right => Self::new(self.x + 1, self.y),
        }
    }
}

impl From<[i32; 2]> for Point {
    fn from([x, y]: [i32; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Point> for [i32; 2] {
    fn from(point: Point) -> Self {
        [point.x, point.y]
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// A move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// y + 1.
    Up,
    /// y − 1.
    Down,
    /// x − 1.
    Left,
    /// x + 1.
    Right,
}

impl Direction {
    /// In the order of their discriminants.
    pub const ALL: [Self; 4] = [Self::Up, Self::Down, Self::Left, Self::Right];

    /// The name in the Battlesnake API.
    pub fn name(self) -> &'static str {
        ["up", "down", "left", "right"][self as usize]
    }
}

/// Why a snake was eliminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// A hazard took the last of its health.
    Hazard,
    /// It starved.
    OutOfHealth,
    /// It left the board.
    WallCollision,
    /// It hit its own body.
    SnakeSelfCollision,
    /// It hit another's body.
    SnakeCollision,
    /// It met the head of a snake at least as long.
    HeadCollision,
}

impl Cause {
    /// The official engine's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hazard => "hazard",
            Self::OutOfHealth => "out-of-health",
            Self::WallCollision => "wall-collision",
            Self::SnakeSelfCollision => "snake-self-collision",
            Self::SnakeCollision => "snake-collision",
            Self::HeadCollision => "head-collision",
        }
    }
}

/// How a snake left the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Death {
    /// What happened.
    pub cause: Cause,
    /// The index of the snake that it hit.
    pub by: Option<usize>,
    /// The first turn without it.
    pub turn: u32,
}

/// A snake, living or not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snake {
    /// Head first. The last cell repeats while the snake is still growing.
    pub body: Vec<Point>,
    /// Turns until it starves.
    pub health: i32,
    /// Set once it is eliminated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub death: Option<Death>,
}

impl Snake {
    /// A living snake.
    pub fn new(body: Vec<Point>, health: i32) -> Self {
        Self { body, health, death: None }
    }

    /// Whether it is still in the game.
    pub fn is_alive(&self) -> bool {
        self.death.is_none()
    }
}

/// One turn of a game. The dead keep their place in `snakes`, so an index names a snake for the whole game.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Board {
    /// Columns.
    pub width: i32,
    /// Rows.
    pub height: i32,
    /// Counted from 0.
    pub turn: u32,
    /// The living and the dead.
    pub snakes: Vec<Snake>,
    /// In no particular order.
    pub food: Vec<Point>,
    /// A cell listed twice hurts twice. Some official maps list cells off the board.
    pub hazards: Vec<Point>,
}

/// Why no game could have reached a board. Snakes are named by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum BoardError {
    #[error("the board is {0} x {1}; each side must be from 1 to {MAX_BOARD_SIDE}")]
    Size(i32, i32),
    #[error("the board has {0} snakes; it must have from 1 to {MAX_BOARD_SNAKES}")]
    SnakeCount(usize),
    #[error("snake {0} has {1} segments; it must have from 1 to {MAX_BOARD_LENGTH}")]
    Length(usize, usize),
    #[error("snake {0} has health {1}; it must be from 0 to {MAX_HEALTH}")]
    Health(usize, i32),
    #[error("{0} at {1} is off the board")]
    OffBoard(&'static str, Point),
    #[error("snake {0} has a gap in its body between {1} and {2}")]
    Gap(usize, Point, Point),
    #[error("snake {0} overlaps a body at {1}")]
    Overlap(usize, Point),
    #[error("{0} snakes do not fit on a board of this size")]
    Crowded(usize),
}

impl Board {
    /// Whether `point` is on the board.
    pub fn contains(&self, point: Point) -> bool {
        (0..self.width).contains(&point.x) && (0..self.height).contains(&point.y)
    }

    /// The living snakes, with their indices.
    pub fn living(&self) -> impl Iterator<Item = (usize, &Snake)> {
        self.snakes.iter().enumerate().filter(|(_, snake)| snake.is_alive())
    }

    /// The cell one move from `point`, which is off the board only if the edges do not wrap.
    pub fn neighbour(&self, point: Point, direction: Direction, wrapped: bool) -> Point {
        let next = point.toward(direction);
        if wrapped { Point::new(next.x.rem_euclid(self.width), next.y.rem_euclid(self.height)) } else { next }
    }

    /// Checks a board that came from outside. The rules and the search assume that this passed.
    ///
    /// [`BoardError::Overlap`] is reported only if nothing else is wrong, and a search copes with such a board.
    pub fn validate(&self, wrapped: bool) -> Result<(), BoardError> {
        check_size(self.width, self.height, self.snakes.len())?;
        self.check_inside("food", &self.food)?;
        let mut taken = vec![false; (self.width * self.height) as usize];
        let mut overlap = None;
        for (index, snake) in self.snakes.iter().enumerate() {
            if !(1..=MAX_BOARD_LENGTH).contains(&snake.body.len()) {
                return Err(BoardError::Length(index, snake.body.len()));
            }
            if !snake.is_alive() {
                continue;
            }
            if !(0..=MAX_HEALTH).contains(&snake.health) {
                return Err(BoardError::Health(index, snake.health));
            }
            self.check_inside("a snake's segment", &snake.body)?;
            let mut previous: Option<Point> = None;
            for point in snake.body.chunk_by(|a, b| a == b).map(|stack| stack[0]) {
                if let Some(from) = previous.replace(point)
                    && Direction::ALL.iter().all(|&way| self.neighbour(from, way, wrapped) != point)
                {
                    return Err(BoardError::Gap(index, from, point));
                }
                if std::mem::replace(&mut taken[(point.y * self.width + point.x) as usize], true) {
                    overlap.get_or_insert(BoardError::Overlap(index, point));
                }
            }
        }
        overlap.map_or(Ok(()), Err)
    }

    fn check_inside(&self, what: &'static str, points: &[Point]) -> Result<(), BoardError> {
        match points.iter().find(|&&point| !self.contains(point)) {
            Some(&point) => Err(BoardError::OffBoard(what, point)),
            None => Ok(()),
        }
    }
}

pub(super) fn check_size(width: i32, height: i32, snakes: usize) -> Result<(), BoardError> {
    if !(1..=MAX_BOARD_SIDE).contains(&width) || !(1..=MAX_BOARD_SIDE).contains(&height) {
        return Err(BoardError::Size(width, height));
    }
    if !(1..=MAX_BOARD_SNAKES).contains(&snakes) {
        return Err(BoardError::SnakeCount(snakes));
    }
    Ok(())
}
