//! Draws one frame of a log as text.

use crate::game_log::{Frame, Header, Play};
use crate::printable;
use console::{Color, style};
use krait_tactics::{Board, Direction, MAX_BOARD_SNAKES, Point, Snake};

const COLORS: [u8; 8] = [220, 39, 170, 77, 208, 51, 141, 250];
const LETTERS: &[u8; MAX_BOARD_SNAKES] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789@&";

fn arrow(direction: Direction) -> char {
    ['↑', '↓', '←', '→'][direction as usize]
}

fn letter(snake: usize) -> char {
    LETTERS[snake % LETTERS.len()].into()
}

fn painted(text: impl ToString, snake: usize) -> String {
    style(text.to_string()).fg(Color::Color256(COLORS[snake % COLORS.len()])).to_string()
}

/// The frame's board must be valid.
pub fn draw(header: &Header, frame: &Frame) -> String {
    let board = &frame.board;
    let mut lines = vec![format!("{}, turn {}", printable(&header.game, 64), board.turn)];
    for y in (0..board.height).rev() {
        let cells: Vec<String> =
            (0..board.width).map(|x| cell(board, Point::new(x, y), header.rules.wrapped)).collect();
        lines.push(format!("{y:2}  {}", cells.join(" ")));
    }
    lines.push(format!("   {}", (0..board.width).map(|x| format!("{:2}", x % 10)).collect::<String>()));
    for (index, (snake, play)) in board.snakes.iter().zip(&frame.players).enumerate() {
        let name = painted(format!("{} {}", letter(index), printable(&play.name, 32)), index);
        lines.push(format!("{name}: {}", status(snake, play)));
        lines.extend(reasons(play, board.snakes.len()));
    }
    lines.join("\n") + "\n"
}

/// A head is its snake's letter, and each other segment points toward its head.
fn cell(board: &Board, point: Point, wrapped: bool) -> String {
    for (index, snake) in board.living() {
        if let Some(segment) = snake.body.iter().position(|&at| at == point) {
            let leads_on = |&way: &Direction| board.neighbour(point, way, wrapped) == snake.body[segment - 1];
            let onward = if segment == 0 { None } else { Direction::ALL.into_iter().find(leads_on) };
            return painted(onward.map_or(letter(index), arrow), index);
        }
    }
    match (board.food.contains(&point), board.hazards.contains(&point)) {
        (true, _) => style('*').red().bold().to_string(),
        (false, true) => style('░').dim().to_string(),
        (false, false) => style('·').dim().to_string(),
    }
}

fn status(snake: &Snake, play: &Play) -> String {
    if let Some(death) = snake.death {
        let killer = death.by.map_or(String::new(), |by| format!(" with {}", letter(by)));
        return format!("died on turn {} at {}, {}{killer}", death.turn, snake.body[0], death.cause.name());
    }
    let action = play.direction.map_or(String::new(), |direction| format!(", moves {}", direction.name()));
    format!("length {}, health {}{action}", snake.body.len(), snake.health)
}

fn reasons(play: &Play, snakes: usize) -> Vec<String> {
    if let Some(failure) = &play.failure {
        return vec![format!("    repeats its last move: {}", printable(failure, 200))];
    }
    let Some(thought) = &play.thought else { return Vec::new() };
    let expected = (0..snakes).filter_map(|snake| {
        let arrows: String = thought.line.iter().filter_map(|turn| *turn.get(snake)?).map(arrow).collect();
        (!arrows.is_empty()).then(|| painted(format!("{} {arrows}", letter(snake)), snake))
    });
    let time_ms = thought.time_us as f64 / 1000.0;
    vec![
        format!(
            "    score {}, depth {}, {} nodes in {time_ms:.1} ms",
            thought.score, thought.depth, thought.nodes
        ),
        format!("    expects {}", expected.collect::<Vec<_>>().join("  ")),
    ]
}
