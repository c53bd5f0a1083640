//! `krait-duel step`: reads boards and moves and prints the next boards, to compare the rules with another engine's.

use crate::api::{self, v1::Settings};
use anyhow::{Context, ensure};
use krait_tactics::{Board, Direction, Point, Rules, Snake};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::io::Write;

/// Apply one turn of the rules to each line of standard input, and print the board after it
#[derive(clap::Args)]
#[command(after_help = r#"Example, with the input on one line:
  echo '{"ruleset":"standard","settings":{"hazardDamagePerTurn":14},"width":7,"height":7,
         "before":{"snakes":[{"id":"a","health":50,"body":[[1,1],[1,0],[0,0]]}],"food":[[1,2]],"hazards":[]},
         "moves":{"a":"up"}}' | tr -d '\n' | krait-duel step

No food spawns and no hazards spread. The dead stay, with `eliminatedCause` and `eliminatedBy`."#)]
pub struct Args {}

#[derive(Deserialize)]
struct Turn {
    ruleset: String,
    settings: Option<Settings>,
    width: i32,
    height: i32,
    before: Before,
    moves: HashMap<String, Direction>,
}

#[derive(Deserialize)]
struct Before {
    snakes: Vec<NamedSnake>,
    #[serde(default)]
    food: Vec<Point>,
    #[serde(default)]
    hazards: Vec<Point>,
}

#[derive(Deserialize)]
struct NamedSnake {
    id: String,
    health: i32,
    body: Vec<Point>,
}

pub fn run(_: &Args) -> anyhow::Result<()> {
    for line in crate::json_lines::read(std::io::stdin().lock()) {
        let (number, line) = line?;
        let after = step(&line).with_context(|| format!("line {number}"))?;
        writeln!(std::io::stdout(), "{after}")?;
    }
    Ok(())
}

fn step(line: &[u8]) -> anyhow::Result<Value> {
    let Turn { ruleset, settings, width, height, before, moves } = api::parse(line)?;
    let rules = Rules::named(&ruleset).with_context(|| {
        format!("unknown ruleset {ruleset:?}; expected one of {}", Rules::NAMES.join(", "))
    })?;
    let rules = Settings::apply(settings.as_ref(), rules);
    let (ids, snakes): (Vec<String>, _) =
        before.snakes.into_iter().map(|snake| (snake.id, Snake::new(snake.body, snake.health))).unzip();
    let mut board = Board { width, height, turn: 0, snakes, food: before.food, hazards: before.hazards };
    board.validate(rules.wrapped)?;
    let mut directions = Vec::new();
    for (index, id) in ids.iter().enumerate() {
        ensure!(!ids[..index].contains(id), "several snakes have the id {id:?}");
        directions.push(*moves.get(id).with_context(|| format!("snake {id:?} has no move"))?);
    }

    rules.step(&mut board, &directions);

    let snakes = board.snakes.iter().zip(&ids).map(|(snake, id)| {
        json!({
            "id": id,
            "health": snake.health,
            "body": snake.body,
            "eliminatedCause": snake.death.map_or("", |death| death.cause.name()),
            "eliminatedBy": snake.death.and_then(|death| death.by).map_or("", |by| &ids[by]),
        })
    });
    Ok(json!({"snakes": snakes.collect::<Value>(), "food": board.food}))
}
