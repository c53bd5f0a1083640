//! Today's API. Its coordinates are ours.

use super::{COLOR, Request, Scene, parse, snake_id};
use krait_tactics::{Board, BoardError, Point, Rules, Snake};
use serde::Deserialize;
use serde_json::{Value, json};

pub const USUAL_TIMEOUT_MS: u64 = 500;

#[derive(Deserialize)]
struct Body {
    #[serde(default)]
    game: WireGame,
    #[serde(default)]
    turn: u32,
    board: WireBoard,
    you: You,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireGame {
    id: String,
    map: Option<String>,
    timeout: Option<u64>,
    ruleset: Ruleset,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ruleset {
    name: String,
    settings: Option<Settings>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub hazard_damage_per_turn: Option<i32>,
    royale: Option<RoyaleSettings>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RoyaleSettings {
    shrink_every_n_turns: Option<i64>,
}

/// Engines written in Go send an empty list as `null`.
#[derive(Deserialize)]
struct WireBoard {
    width: i32,
    height: i32,
    food: Option<Vec<WirePoint>>,
    hazards: Option<Vec<WirePoint>>,
    snakes: Option<Vec<WireSnake>>,
}

#[derive(Deserialize)]
struct WireSnake {
    id: String,
    name: Option<String>,
    health: i32,
    body: Vec<WirePoint>,
}

#[derive(Deserialize)]
pub(super) struct You {
    pub id: String,
}

#[derive(Deserialize)]
pub(super) struct WirePoint {
    pub x: i32,
    pub y: i32,
}

impl Settings {
    pub fn apply(settings: Option<&Self>, rules: Rules) -> Rules {
        let damage = settings.and_then(|settings| settings.hazard_damage_per_turn);
        Rules { hazard_damage: damage.unwrap_or(rules.hazard_damage), ..rules }
    }
}

impl WireGame {
    fn rules(&self, board: &Board) -> Rules {
        let Ruleset { name, settings } = &self.ruleset;
        // Guessing at an unknown ruleset beats not playing. A body that crosses an edge shows that they join.
        let guess = || {
            let wrapped = matches!(board.validate(false), Err(BoardError::Gap(..)));
            Rules { wrapped, ..Rules::default() }
        };
        // `wrapped_constrictor` is also sent with a hyphen.
        let named = Rules::named(&name.replace('-', "_"));
        let mut rules = Settings::apply(settings.as_ref(), named.unwrap_or_else(guess));
        // Every game carries the interval, but only royale shrinks, and its map goes with any ruleset.
        if name == "royale" || self.map.as_deref() == Some("royale") {
            let interval =
                settings.as_ref().and_then(|settings| settings.royale.as_ref()?.shrink_every_n_turns);
            let usual = Rules::named("royale").expect("it is a ruleset").shrink_every_turns;
            rules.shrink_every_turns = interval.map_or(usual, |turns| turns.try_into().unwrap_or(0));
        }
        rules
    }
}

pub fn read(body: &[u8]) -> anyhow::Result<Request> {
    let Body { game, turn, board, you } = parse(body)?;
    let points = |list: &[WirePoint]| list.iter().map(|point| Point::new(point.x, point.y)).collect();
    let snakes = board.snakes.unwrap_or_default();
    let board = Board {
        width: board.width,
        height: board.height,
        turn,
        snakes: snakes.iter().map(|snake| Snake::new(points(&snake.body), snake.health)).collect(),
        food: points(&board.food.unwrap_or_default()),
        hazards: points(&board.hazards.unwrap_or_default()),
    };
    Ok(Request {
        rules: game.rules(&board),
        bodies_cross: game.ruleset.name == "squad",
        game_id: game.id,
        you_id: you.id,
        timeout_ms: game.timeout.unwrap_or(USUAL_TIMEOUT_MS),
        board,
        names: snakes.iter().map(|snake| snake.name.as_ref().unwrap_or(&snake.id).clone()).collect(),
        ids: snakes.into_iter().map(|snake| snake.id).collect(),
    })
}

pub fn write(scene: &Scene<'_>, you: usize, timeout_ms: u64) -> Value {
    let Scene { board, rules, .. } = scene;
    let point = |point: &Point| json!({"x": point.x, "y": point.y});
    let points = |list: &[Point]| list.iter().map(point).collect::<Value>();
    let snake = |index: usize| {
        let Snake { body, health, .. } = &board.snakes[index];
        json!({
            "id": snake_id(index),
            "name": scene.names[index],
            "health": health,
            "length": body.len(),
            "head": point(&body[0]),
            "body": points(body),
            "latency": scene.latencies_ms[index].to_string(),
            "shout": "",
            "squad": "",
            "customizations": {"color": COLOR, "head": "default", "tail": "default"},
        })
    };
    let settings = json!({
        "foodSpawnChance": rules.food_spawn_chance,
        "minimumFood": rules.minimum_food,
        "hazardDamagePerTurn": rules.hazard_damage,
        "royale": {"shrinkEveryNTurns": rules.shrink_every_turns},
        // Obsolete, but bots with strict parsers still require them.
        "hazardMap": "",
        "hazardMapAuthor": "",
        "squad": {
            "allowBodyCollisions": false,
            "sharedElimination": false,
            "sharedHealth": false,
            "sharedLength": false,
        },
    });
    json!({
        "game": {
            "id": scene.game_id.to_string(),
            "map": if rules.shrink_every_turns > 0 { "royale" } else { "standard" },
            "source": "custom",
            "timeout": timeout_ms,
            "ruleset": {"name": scene.ruleset, "version": env!("CARGO_PKG_VERSION"), "settings": settings},
        },
        "turn": board.turn,
        "board": {
            "width": board.width,
            "height": board.height,
            "food": points(&board.food),
            "hazards": points(&board.hazards),
            "snakes": board.living().map(|(index, _)| snake(index)).collect::<Value>(),
        },
        "you": snake(you),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_royale_ruleset_and_map_shrink() {
        let shrink_every = |name: &str, map: &str, royale: Value| {
            let game = json!({"map": map, "ruleset": {"name": name, "settings": {"royale": royale}}});
            serde_json::from_value::<WireGame>(game).unwrap().rules(&Board::default()).shrink_every_turns
        };
        let every = |turns: i32| json!({"shrinkEveryNTurns": turns});
        assert_eq!(shrink_every("royale", "standard", every(10)), 10);
        assert_eq!(shrink_every("wrapped", "royale", every(20)), 20);
        assert_eq!(shrink_every("standard", "royale", Value::Null), 25);
        assert_eq!(shrink_every("standard", "sinkholes", every(10)), 0);
        assert_eq!(shrink_every("royale", "", every(-1)), 0);
    }
}
