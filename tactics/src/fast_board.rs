//! The fast board. A [`FastBoard`] holds what a search never has to undo, and a small [`State`] is copied
//! for each turn.
//!
//! Bodies need no undoing. A snake is a window on its trail, and a move writes only past the window's
//! head, so a state stays valid whatever is played from it.

use super::bitboard::{Bitboard, Cell};
use super::board::{Direction, MAX_CELLS, MAX_HEALTH, MAX_SNAKES};
use super::position::Position;

/// The most turns that can be played from a position.
pub const MAX_TURNS: usize = 60;
/// The neighbour beyond an edge or in a wall.
pub const NOWHERE: Cell = Cell::MAX;

/// One move for each snake, two bits each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JointMove(u16);

impl JointMove {
    #[inline]
    pub fn get(self, snake: usize) -> Direction {
        Direction::ALL[usize::from(self.0 >> (2 * snake) & 3)]
    }

    #[inline]
    pub fn with(self, snake: usize, direction: Direction) -> Self {
        Self(self.0 & !(3 << (2 * snake)) | (direction as u16) << (2 * snake))
    }
}

/// The indices of the bits that are set, lowest first.
#[inline]
pub fn set_bits(mut set: u8) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize % 8)?;
        set &= set - 1;
        Some(index)
    })
}

#[derive(Clone, Copy, Default)]
pub struct SnakeState {
    pub head: Cell,
    /// The window on the trail, both ends included.
    pub tail_index: u16,
    pub head_index: u16,
    /// Extra segments on the tail's cell: the turns before it moves.
    pub stacked: u16,
    pub length: i16,
    pub health: i16,
}

#[derive(Clone, Copy)]
pub struct State<const W: usize> {
    pub bodies: Bitboard<W>,
    pub food: Bitboard<W>,
    pub snakes: [SnakeState; MAX_SNAKES],
    /// One bit a snake. Ours is bit 0.
    pub alive: u8,
    /// Hash of how bodies and food differ from the root.
    changes: u64,
}

impl<const W: usize> State<W> {
    #[inline]
    pub fn we_live(&self) -> bool {
        self.alive & 1 == 1
    }

    #[inline]
    pub fn enemies(&self) -> u8 {
        self.alive & !1
    }

    /// Names a state within one search. It covers trail indices, so states of different turns differ.
    pub fn key(&self) -> u64 {
        set_bits(self.alive).fold(self.changes, |key, index| {
            let snake = &self.snakes[index];
            key ^ scramble(2, index, snake.health as u16, snake.length as u16)
        })
    }
}

/// Stands in for a table of Zobrist keys, which would cost cache. `kind` keeps its uses apart.
#[inline]
fn scramble(kind: u64, snake: usize, a: u16, b: u16) -> u64 {
    let packed = kind << 40 | (snake as u64) << 32 | u64::from(a) << 16 | u64::from(b);
    let mixed = packed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

pub struct FastBoard<const W: usize> {
    pub width: i32,
    pub height: i32,
    pub wrapped: bool,
    pub constrictor: bool,
    /// Enemies at the root.
    pub enemy_count: i32,
    /// Cells that are neither walls nor certain death.
    pub floor: Bitboard<W>,
    /// The outermost cells; none if the edges wrap.
    pub rim: Bitboard<W>,
    pub hazards: Bitboard<W>,
    /// Each snake's cells, tail first.
    pub trails: [[Cell; MAX_CELLS + MAX_TURNS]; MAX_SNAKES],
    left_column: Bitboard<W>,
    right_column: Bitboard<W>,
    neighbours: [[Cell; 4]; MAX_CELLS],
    coordinates: [[u8; 2]; MAX_CELLS],
    damage: [i8; MAX_CELLS],
}

impl<const W: usize> FastBoard<W> {
    pub fn new(position: &Position) -> (Self, State<W>) {
        assert!(position.snake_count > 0, "a position needs a snake to move");
        let mut fast = Self {
            width: position.width,
            height: position.height,
            wrapped: position.wrapped,
            constrictor: position.constrictor,
            enemy_count: position.snake_count as i32 - 1,
            floor: Bitboard::EMPTY,
            rim: Bitboard::EMPTY,
            hazards: Bitboard::EMPTY,
            trails: [[0; MAX_CELLS + MAX_TURNS]; MAX_SNAKES],
            left_column: Bitboard::EMPTY,
            right_column: Bitboard::EMPTY,
            neighbours: [[NOWHERE; 4]; MAX_CELLS],
            coordinates: [[0; 2]; MAX_CELLS],
            damage: position.damage,
        };
        for y in 0..fast.height {
            for x in 0..fast.width {
                fast.init_cell(position, x, y);
            }
        }
        let mut state = State {
            bodies: position.bodies.narrow(),
            food: position.food.narrow(),
            snakes: [SnakeState::default(); MAX_SNAKES],
            alive: u8::MAX >> (MAX_SNAKES - position.snake_count),
            changes: 0,
        };
        for (index, added) in position.snakes[..position.snake_count].iter().enumerate() {
            let cells = &position.segments[added.span.0..added.span.1];
            let trail = &mut fast.trails[index][..cells.len()];
            trail.copy_from_slice(cells);
            trail.reverse();
            state.snakes[index] = SnakeState {
                head: cells[0],
                tail_index: 0,
                head_index: cells.len() as u16 - 1,
                stacked: (added.length - cells.len()) as u16,
                length: added.length as i16,
                health: added.health as i16,
            };
        }
        (fast, state)
    }

    /// Fills in the tables and masks for one cell.
    #[inline]
    fn init_cell(&mut self, position: &Position, x: i32, y: i32) {
        let (width, height) = (self.width, self.height);
        let index = y * width + x;
        let cell = index as Cell;
        let at_edge = [y == height - 1, y == 0, x == 0, x == width - 1];
        let inside = [index + width, index - width, index - 1, index + 1];
        let around = [x, index + width * (height - 1), index + width - 1, index - x];
        self.coordinates[index as usize] = [x as u8, y as u8];
        for way in 0..4 {
            let next = if at_edge[way] { around[way] } else { inside[way] } as Cell;
            if (self.wrapped || !at_edge[way]) && !position.walls.contains(next) {
                self.neighbours[index as usize][way] = next;
            }
        }
        let damage = i32::from(self.damage[index as usize]);
        let deadly = damage >= MAX_HEALTH - 1 && !position.food.contains(cell);
        for (set, holds) in [
            (&mut self.floor, !deadly && !position.walls.contains(cell)),
            (&mut self.rim, !self.wrapped && at_edge.contains(&true)),
            (&mut self.hazards, damage > 0),
            (&mut self.left_column, x == 0),
            (&mut self.right_column, x == width - 1),
        ] {
            if holds {
                set.insert(cell);
            }
        }
    }

    #[inline]
    pub fn neighbour(&self, cell: Cell, direction: Direction) -> Cell {
        self.neighbours[usize::from(cell)][direction as usize]
    }

    /// The health that hazards take from a head that enters `cell`. A negative amount heals.
    #[inline]
    pub fn damage(&self, cell: Cell) -> i32 {
        self.damage[usize::from(cell)].into()
    }

    #[inline]
    pub fn coordinates(&self, cell: Cell) -> [i32; 2] {
        self.coordinates[usize::from(cell)].map(i32::from)
    }

    /// Moves between two cells of an empty board.
    #[inline]
    pub fn distance(&self, a: Cell, b: Cell) -> i32 {
        let ([ax, ay], [bx, by]) = (self.coordinates[usize::from(a)], self.coordinates[usize::from(b)]);
        let (dx, dy) = (i32::from(ax.abs_diff(bx)), i32::from(ay.abs_diff(by)));
        if self.wrapped { dx.min(self.width - dx) + dy.min(self.height - dy) } else { dx + dy }
    }

    /// The living enemy whose head is nearest to ours; the first of them in a tie.
    #[inline]
    pub fn nearest_enemy(&self, state: &State<W>) -> Option<usize> {
        set_bits(state.enemies())
            .min_by_key(|&enemy| self.distance(state.snakes[0].head, state.snakes[enemy].head))
    }

    #[inline]
    pub fn distance_to_food(&self, state: &State<W>, from: Cell) -> Option<i32> {
        state.food.cells().map(|food| self.distance(from, food)).min()
    }

    /// The cells beside any of `cells`. Some may lie past the board's end: mask the result.
    #[inline(always)]
    pub fn spread(&self, cells: Bitboard<W>) -> Bitboard<W> {
        let width = self.width as u32;
        let mut beside = (cells - self.right_column).raised(1)
            | (cells - self.left_column).lowered(1)
            | cells.raised(width)
            | cells.lowered(width);
        if self.wrapped {
            let top_row = (self.width * (self.height - 1)) as Cell;
            beside |= (cells & self.right_column).lowered(width - 1)
                | (cells & self.left_column).raised(width - 1)
                | cells.row_moved(top_row, 0, width)
                | cells.row_moved(0, top_row, width);
        }
        beside
    }

    /// The cells that a head can enter this turn: the empty ones, and tails that are about to move.
    #[inline]
    pub fn enterable(&self, state: &State<W>) -> Bitboard<W> {
        let mut bodies = state.bodies;
        for index in set_bits(state.alive) {
            let snake = &state.snakes[index];
            if snake.stacked == 0 {
                bodies.remove(self.trails[index][usize::from(snake.tail_index)]);
            }
        }
        self.floor - bodies
    }

    /// One bit for each direction that leads from `cell` into `open`.
    #[inline]
    pub fn exits(&self, cell: Cell, open: &Bitboard<W>) -> u8 {
        let neighbours = self.neighbours[usize::from(cell)];
        (0..4).fold(0, |exits, way| {
            exits | u8::from(neighbours[way] != NOWHERE && open.contains(neighbours[way])) << way
        })
    }

    /// The moves worth trying, one bit each, and never none. A snake with no exit runs into a body
    /// rather than a wall, and another's rather than its own, since that snake may starve this turn.
    #[inline]
    pub fn options(&self, state: &State<W>, snake: usize, open: &Bitboard<W>) -> u8 {
        let head = state.snakes[snake].head;
        let exits = self.exits(head, open);
        if exits != 0 {
            return exits;
        }
        let own = self.body(state, snake);
        let last_resort = Direction::ALL.into_iter().min_by_key(|&direction| {
            let cell = self.neighbour(head, direction);
            (cell == NOWHERE, own.contains(&cell))
        });
        1 << last_resort.map_or(0, |direction| direction as u8)
    }

    /// A snake's cells, tail first.
    pub fn body(&self, state: &State<W>, snake: usize) -> &[Cell] {
        let moving = &state.snakes[snake];
        &self.trails[snake][usize::from(moving.tail_index)..usize::from(moving.head_index) + 1]
    }

    /// Plays one turn. This overwrites the bodies of any other state played from `before`.
    #[inline]
    pub fn play(&mut self, before: &State<W>, moves: JointMove) -> State<W> {
        let mut state = *before;
        let mut fallen = 0;
        for index in set_bits(before.alive) {
            if !self.advance(&mut state, index, moves.get(index), &before.food) {
                fallen |= 1 << index;
            }
        }
        // Those who starved or left the board obstruct nobody.
        self.remove(&mut state, fallen);

        let mut crashed = 0;
        for index in set_bits(state.alive) {
            let snake = &state.snakes[index];
            let loses_head_on = set_bits(state.alive & !(1 << index)).any(|other| {
                state.snakes[other].head == snake.head && state.snakes[other].length >= snake.length
            });
            crashed |= u8::from(loses_head_on || state.bodies.contains(snake.head)) << index;
        }
        self.remove(&mut state, crashed);

        for index in set_bits(state.alive) {
            let snake = &mut state.snakes[index];
            snake.head_index += 1;
            self.trails[index][usize::from(snake.head_index)] = snake.head;
            state.bodies.insert(snake.head);
            state.changes ^= scramble(0, index, snake.head, snake.head_index);
            if self.constrictor {
                snake.health = MAX_HEALTH as i16;
                snake.length += i16::from(snake.stacked == 0);
                snake.stacked = snake.stacked.max(1);
                state.food = Bitboard::EMPTY;
            }
        }
        state
    }

    /// Moves, drains and feeds one snake, without laying its new head. Returns whether it survived that.
    #[inline]
    fn advance(&self, state: &mut State<W>, index: usize, direction: Direction, food: &Bitboard<W>) -> bool {
        let snake = &mut state.snakes[index];
        if snake.stacked > 0 {
            snake.stacked -= 1;
        } else {
            let tail = self.trails[index][usize::from(snake.tail_index)];
            state.bodies.remove(tail);
            state.changes ^= scramble(0, index, tail, snake.tail_index);
            snake.tail_index += 1;
        }
        snake.head = self.neighbour(snake.head, direction);
        if snake.head == NOWHERE {
            return false;
        }
        if food.contains(snake.head) {
            state.food.remove(snake.head);
            state.changes ^= scramble(1, index, snake.head, 0);
            snake.health = MAX_HEALTH as i16;
            snake.length += 1;
            snake.stacked += 1;
        } else {
            let damage = i16::from(self.damage[usize::from(snake.head)]);
            snake.health = (snake.health - 1 - damage).min(MAX_HEALTH as i16);
        }
        snake.health > 0
    }

    #[inline]
    fn remove(&self, state: &mut State<W>, snakes: u8) {
        for index in set_bits(snakes) {
            for &cell in self.body(state, index) {
                state.bodies.remove(cell);
            }
        }
        state.alive &= !snakes;
    }
}
