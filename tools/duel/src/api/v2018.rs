//! The 2018 API. Its y axis points down; directions keep their names once rows are flipped.

use super::v1::{WirePoint, You};
use super::{Request, Route, Scene, parse, snake_id};
use krait_tactics::{Board, Cause, Point, Rules, Snake};
use serde::Deserialize;
use serde_json::{Value, json};

/// Fixed: requests do not carry it.
pub const TIMEOUT_MS: u64 = 200;

#[derive(Deserialize)]
struct World {
    #[serde(default)]
    id: Value,
    #[serde(default)]
    turn: u32,
    width: i32,
    height: i32,
    food: List<WirePoint>,
    snakes: List<WireSnake>,
    you: You,
}

#[derive(Deserialize)]
struct List<T> {
    data: Vec<T>,
}

#[derive(Deserialize)]
struct WireSnake {
    id: String,
    name: Option<String>,
    health: i32,
    body: List<WirePoint>,
}

/// The part of `/start` that can be wrong.
#[derive(Deserialize)]
pub struct Start {
    pub width: i32,
    pub height: i32,
}

/// Its own inverse. It saturates because it runs before the board is validated.
fn flip(y: i32, height: i32) -> i32 {
    height.saturating_sub(1).saturating_sub(y)
}

pub fn read(body: &[u8]) -> anyhow::Result<Request> {
    let World { id, turn, width, height, food, snakes: List { data: snakes }, you } = parse(body)?;
    let points =
        |list: &List<WirePoint>| list.data.iter().map(|at| Point::new(at.x, flip(at.y, height))).collect();
    Ok(Request {
        game_id: id.to_string(),
        you_id: you.id,
        timeout_ms: TIMEOUT_MS,
        rules: Rules::default(),
        bodies_cross: false,
        board: Board {
            width,
            height,
            turn,
            snakes: snakes.iter().map(|snake| Snake::new(points(&snake.body), snake.health)).collect(),
            food: points(&food),
            hazards: Vec::new(),
        },
        names: snakes.iter().map(|snake| snake.name.as_ref().unwrap_or(&snake.id).clone()).collect(),
        ids: snakes.into_iter().map(|snake| snake.id).collect(),
    })
}

fn list(items: impl Iterator<Item = Value>) -> Value {
    json!({"object": "list", "data": items.collect::<Value>()})
}

fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Hazard | Cause::OutOfHealth => "starvation",
        Cause::WallCollision => "wall collision",
        Cause::SnakeSelfCollision => "self collision",
        Cause::SnakeCollision => "body collision",
        Cause::HeadCollision => "head collision",
    }
}

pub fn write(route: Route, scene: &Scene<'_>, you: usize) -> Value {
    let board = scene.board;
    let points = |points: &[Point]| {
        list(points.iter().map(|at| json!({"object": "point", "x": at.x, "y": flip(at.y, board.height)})))
    };
    let snake = |index: usize| {
        let Snake { body, health, .. } = &board.snakes[index];
        json!({
            "object": "snake",
            "id": snake_id(index),
            "name": scene.names[index],
            "health": health,
            "length": body.len(),
            "taunt": "",
            "body": points(body),
        })
    };
    let obituary = |(index, snake): (usize, &Snake)| {
        let death =
            snake.death.map(|death| json!({"turn": death.turn, "causes": [cause_name(death.cause)]}))?;
        Some(json!({"id": snake_id(index), "length": snake.body.len(), "death": death}))
    };
    match route {
        Route::Start => json!({"game_id": scene.game_id, "width": board.width, "height": board.height}),
        Route::Move => json!({
            "object": "world",
            "id": scene.game_id,
            "turn": board.turn,
            "width": board.width,
            "height": board.height,
            "food": points(&board.food),
            "snakes": list(board.living().map(|(index, _)| snake(index))),
            "you": snake(you),
        }),
        Route::End => json!({
            "game_id": scene.game_id,
            "winners": board.living().map(|(index, _)| snake_id(index)).collect::<Value>(),
            "dead_snakes": list(board.snakes.iter().enumerate().filter_map(obituary)),
        }),
    }
}
