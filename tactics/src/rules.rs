//! One turn of Battlesnake, stage by stage, without the parts that need chance.

use super::board::{Board, Cause, Death, Direction, MAX_HEALTH, Snake};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// A ruleset and its settings. The default is `standard`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// Play goes on until nobody lives.
    pub solo: bool,
    /// Opposite edges join.
    pub wrapped: bool,
    /// Snakes grow every turn and never starve.
    pub constrictor: bool,
    /// Royale: the turns between two losses of a row or column to hazards; 0 for never.
    pub shrink_every_turns: u32,
    /// Health lost to each hazard under the head. A negative amount heals.
    pub hazard_damage: i32,
    /// Food is topped up to this count.
    pub minimum_food: usize,
    /// The official setting: one more than the percent chance of new food in a turn.
    pub food_spawn_chance: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            solo: false,
            wrapped: false,
            constrictor: false,
            shrink_every_turns: 0,
            hazard_damage: 14,
            minimum_food: 1,
            food_spawn_chance: 15,
        }
    }
}

impl Rules {
    /// What [`Rules::named`] knows.
    pub const NAMES: [&str; 6] =
        ["standard", "solo", "wrapped", "constrictor", "wrapped_constrictor", "royale"];

    /// An official ruleset with its default settings.
    pub fn named(name: &str) -> Option<Self> {
        let standard = Self::default();
        let constrictor = Self { constrictor: true, minimum_food: 0, food_spawn_chance: 0, ..standard };
        match name {
            "standard" => Some(standard),
            "solo" => Some(Self { solo: true, ..standard }),
            "wrapped" => Some(Self { wrapped: true, ..standard }),
            "constrictor" => Some(constrictor),
            "wrapped_constrictor" => Some(Self { wrapped: true, ..constrictor }),
            "royale" => Some(Self { shrink_every_turns: 25, ..standard }),
            _ => None,
        }
    }

    /// Whether the game has ended.
    pub(crate) fn is_over(&self, board: &Board) -> bool {
        let survivors = if self.solo || board.snakes.len() == 1 { 0 } else { 1 };
        board.living().count() <= survivors
    }

    /// Plays one turn. `moves` has an entry for every snake; those of the dead are ignored.
    pub fn step(&self, board: &mut Board, moves: &[Direction]) {
        assert_eq!(moves.len(), board.snakes.len());
        board.turn += 1;
        self.advance(board, moves);
        self.drain_health(board);
        feed(board);
        eliminate(board);
        if self.constrictor {
            constrict(board);
        }
    }

    fn advance(&self, board: &mut Board, moves: &[Direction]) {
        for (index, &direction) in moves.iter().enumerate() {
            if board.snakes[index].is_alive() {
                let head = board.neighbour(board.snakes[index].body[0], direction, self.wrapped);
                let body = &mut board.snakes[index].body;
                body.rotate_right(1);
                body[0] = head;
            }
        }
    }

    fn drain_health(&self, board: &mut Board) {
        for snake in board.snakes.iter_mut().filter(|snake| snake.is_alive()) {
            snake.health -= 1;
            let head = snake.body[0];
            if board.food.contains(&head) {
                continue;
            }
            for _ in board.hazards.iter().filter(|&&hazard| hazard == head) {
                snake.health = snake.health.saturating_sub(self.hazard_damage).clamp(0, MAX_HEALTH);
                if snake.health == 0 {
                    snake.death = Some(Death { cause: Cause::Hazard, by: None, turn: board.turn });
                }
            }
        }
    }
}

fn grow(snake: &mut Snake) {
    snake.body.extend_from_within(snake.body.len() - 1..);
}

fn feed(board: &mut Board) {
    board.food.retain(|&food| {
        let mut eaten = false;
        for snake in board.snakes.iter_mut().filter(|snake| snake.is_alive() && snake.body[0] == food) {
            snake.health = MAX_HEALTH;
            grow(snake);
            eaten = true;
        }
        !eaten
    });
}

fn eliminate(board: &mut Board) {
    // The starved and those who left the board go first, and obstruct nobody.
    eliminate_together(board, |board, index| {
        let snake = &board.snakes[index];
        if snake.health <= 0 {
            Some((Cause::OutOfHealth, None))
        } else {
            (!board.contains(snake.body[0])).then_some((Cause::WallCollision, None))
        }
    });
    eliminate_together(board, collision);
}

/// Judges every living snake before removing any, so that the dying still kill.
fn eliminate_together(board: &mut Board, judge: impl Fn(&Board, usize) -> Option<(Cause, Option<usize>)>) {
    let verdicts: Vec<_> =
        board.living().filter_map(|(index, _)| Some((index, judge(board, index)?))).collect();
    for (index, (cause, by)) in verdicts {
        board.snakes[index].death = Some(Death { cause, by, turn: board.turn });
    }
}

fn collision(board: &Board, index: usize) -> Option<(Cause, Option<usize>)> {
    let body = &board.snakes[index].body;
    let head = body[0];
    let longest_that = |qualifies: &dyn Fn(&Snake) -> bool| {
        let others = board.living().filter(|&(other, snake)| other != index && qualifies(snake));
        others.min_by_key(|(_, snake)| Reverse(snake.body.len())).map(|(other, _)| other)
    };
    if body[1..].contains(&head) {
        return Some((Cause::SnakeSelfCollision, Some(index)));
    }
    if let Some(other) = longest_that(&|snake| snake.body[1..].contains(&head)) {
        return Some((Cause::SnakeCollision, Some(other)));
    }
    let other = longest_that(&|snake| snake.body[0] == head && snake.body.len() >= body.len())?;
    Some((Cause::HeadCollision, Some(other)))
}

/// The official engine does this to the dead too.
pub(super) fn constrict(board: &mut Board) {
    board.food.clear();
    for snake in &mut board.snakes {
        snake.health = MAX_HEALTH;
        if !matches!(snake.body[..], [.., a, b] if a == b) {
            grow(snake);
        }
    }
}
