//! Fits a board of any size and any number of snakes into a [`Position`], keeping what is nearest to our head.

use super::board::{Board, MAX_BOARD_SNAKES, MAX_SIDE, MAX_SNAKES, Point};
use super::position::Position;
use super::rules::Rules;

pub struct BoardView<'a> {
    board: &'a Board,
    rules: &'a Rules,
    you: usize,
    /// The position's size, which is less than the board's if that is too large to search.
    width: i32,
    height: i32,
    /// The board's cell at the position's (0, 0).
    origin: Point,
}

impl<'a> BoardView<'a> {
    pub fn new(board: &'a Board, rules: &'a Rules, you: usize) -> Self {
        let (width, height) = (board.width.min(MAX_SIDE), board.height.min(MAX_SIDE));
        let mut view = Self { board, rules, you, width, height, origin: Point::new(0, 0) };
        if view.is_cropped() {
            let start = |head: i32, side: i32, board_side: i32| {
                if rules.wrapped { head - side / 2 } else { (head - side / 2).clamp(0, board_side - side) }
            };
            let head = view.head(you);
            view.origin = Point::new(start(head.x, width, board.width), start(head.y, height, board.height));
        }
        view
    }

    pub fn position(&self) -> Position {
        let Self { board, rules, .. } = *self;
        let mut position = Position::new(self.width, self.height);
        position.wrapped = rules.wrapped && !self.is_cropped();
        position.constrictor = rules.constrictor;
        position.turns_to_shrink =
            board.turn.checked_rem(rules.shrink_every_turns).map(|past| rules.shrink_every_turns - past);

        let moving = self.moving_snakes();
        for snake in moving.iter().flatten().map(|&index| &board.snakes[index]) {
            position.add_snake(snake.body.iter().map(|&at| self.shifted(at)), snake.body.len(), snake.health);
        }
        for (_, snake) in board.living().filter(|&(index, _)| !moving.contains(&Some(index))) {
            // The last segment moves on this turn. If it is stacked, the one before it keeps the cell.
            snake.body.iter().rev().skip(1).for_each(|&at| position.add_wall(self.shifted(at)));
        }

        board.food.iter().for_each(|&food| position.add_food(self.shifted(food)));
        if let Some(&food) = board.food.iter().min_by_key(|&&food| self.distance(food)) {
            // The nearest food may be out of view, and then the edge nearest to it stands in.
            let Point { x, y } = self.shifted(food);
            position.add_food(Point::new(x.clamp(0, self.width - 1), y.clamp(0, self.height - 1)));
        }
        for &hazard in board.hazards.iter().filter(|&&hazard| board.contains(hazard)) {
            position.add_hazard(self.shifted(hazard), rules.hazard_damage);
        }
        position
    }

    /// `you`, then the nearest others in the board's order. None is out of view or has its head on another's cell.
    pub fn moving_snakes(&self) -> [Option<usize>; MAX_SNAKES] {
        let mut others = [0; MAX_BOARD_SNAKES];
        let mut count = 0;
        for index in Position::snake_order(self.board, self.you).skip(1).filter(|&index| self.can_move(index))
        {
            others[count] = index;
            count += 1;
        }
        others[..count].sort_unstable_by_key(|&index| (self.distance(self.head(index)), index));
        let nearest = &mut others[..count.min(MAX_SNAKES - 1)];
        nearest.sort_unstable();
        std::array::from_fn(|seat| {
            seat.checked_sub(1).map_or(Some(self.you), |other| nearest.get(other).copied())
        })
    }

    /// Whether a position has a cell for the snake's head. In the squad ruleset, bodies cross.
    fn can_move(&self, index: usize) -> bool {
        let head = self.head(index);
        let Point { x, y } = self.shifted(head);
        (0..self.width).contains(&x)
            && (0..self.height).contains(&y)
            && self.board.living().all(|(other, snake)| other == index || !snake.body.contains(&head))
    }

    fn is_cropped(&self) -> bool {
        (self.width, self.height) != (self.board.width, self.board.height)
    }

    fn head(&self, snake: usize) -> Point {
        self.board.snakes[snake].body[0]
    }

    /// The columns and rows from our head to a cell, by the shorter way round if the edges join.
    fn offset(&self, to: Point) -> [i32; 2] {
        let head = self.head(self.you);
        let shortest = |offset: i32, side: i32| {
            if self.rules.wrapped { (offset + side / 2).rem_euclid(side) - side / 2 } else { offset }
        };
        [shortest(to.x - head.x, self.board.width), shortest(to.y - head.y, self.board.height)]
    }

    fn distance(&self, to: Point) -> i32 {
        self.offset(to).into_iter().map(i32::abs).sum()
    }

    /// A cell of the board in the position's coordinates. It may lie outside the position.
    fn shifted(&self, at: Point) -> Point {
        if !self.is_cropped() {
            return at;
        }
        let (head, [dx, dy]) = (self.head(self.you), self.offset(at));
        Point::new(head.x + dx - self.origin.x, head.y + dy - self.origin.y)
    }
}
