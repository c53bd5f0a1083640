//! The unusual boards of the official maps and rulesets. Each is served, and has one safe move.

use crate::{Server, command};
use serde_json::{Value, json};

type Cells = Vec<[i32; 2]>;

fn points(cells: &[[i32; 2]]) -> Value {
    cells.iter().map(|[x, y]| json!({"x": x, "y": y})).collect()
}

/// The last of `bodies` is ours.
fn request(ruleset: &str, [width, height]: [i32; 2], bodies: &[Cells]) -> Value {
    let snake =
        |(index, body): (usize, &Cells)| json!({"id": index.to_string(), "health": 90, "body": points(body)});
    let snakes: Vec<Value> = bodies.iter().enumerate().map(snake).collect();
    json!({
        "game": {"id": "g", "timeout": 500, "ruleset": {"name": ruleset}},
        "turn": 3,
        "board": {"width": width, "height": height, "snakes": snakes},
        "you": snakes.last(),
    })
}

fn with_hazards(mut request: Value, damage: i32, hazards: &[[i32; 2]]) -> Value {
    request["game"]["ruleset"]["settings"] = json!({"hazardDamagePerTurn": damage});
    request["board"]["hazards"] = points(hazards);
    request
}

/// A snake of three, with its head at the top.
fn upright(x: i32, y: i32) -> Cells {
    vec![[x, y], [x, y - 1], [x, y - 2]]
}

fn boards() -> Vec<(&'static str, Value, &'static str)> {
    let crowd = |count: i32| (1..count).map(|x| upright(x, 4)).chain([upright(0, 18)]).collect::<Vec<_>>();
    let pair = [upright(8, 4), upright(0, 10)];
    let at_the_top = request("standard", [11, 11], &[upright(8, 4), upright(5, 10)]);
    let mut starving = with_hazards(at_the_top.clone(), -30, &[[4, 10]]);
    starving["board"]["snakes"][1]["health"] = json!(1);
    let long_trail: Cells =
        (0..312).flat_map(|cell| vec![[cell % 25, cell / 25]; 312 - cell as usize]).collect();
    let crossing = [vec![[0, 9], [1, 9], [2, 9]], upright(8, 4), upright(0, 10)];
    let walled = with_hazards(request("wrapped", [19, 21], &[upright(0, 20)]), 100, &[[0, 0], [1, 20]]);
    let over_the_edge = [vec![[1, 37], [1, 38], [1, 39], [1, 0], [0, 0], [39, 0]], upright(0, 39)];
    let blocked =
        [vec![[2, 0], [1, 0], [0, 0], [0, 1], [0, 1]], vec![[0, 10], [1, 10], [1, 9], [0, 9], [0, 9]]];
    vec![
        ("sixteen snakes", request("standard", [19, 19], &crowd(16)), "right"),
        (
            "off-board hazards",
            with_hazards(request("standard", [11, 11], &pair), 14, &[[0, 19], [-1, 3]]),
            "right",
        ),
        ("stacked hazards", with_hazards(at_the_top, 14, &[[6, 10]; 7]), "left"),
        ("a healing pool", starving, "left"),
        (
            "a long snail trail",
            with_hazards(request("solo", [25, 25], &[upright(0, 24)]), 14, &long_trail),
            "right",
        ),
        ("a wrapped maze", walled, "left"),
        (
            "a snake of two",
            request("solo", [7, 7], &[vec![[0, 6], [0, 5]], vec![[6, 0], [5, 0], [5, 0]]]),
            "up",
        ),
        ("wrapped constrictor", request("wrapped-constrictor", [11, 11], &blocked), "left"),
        ("a wrapped ruleset of another name", request("festive", [40, 40], &over_the_edge), "left"),
        ("a squad that crosses", request("squad", [11, 11], &crossing), "right"),
        ("a large board", request("standard", [60, 40], &[upright(3, 3), upright(59, 39)]), "left"),
        ("a large wrapped board", request("wrapped", [40, 40], &over_the_edge), "left"),
    ]
}

#[test]
fn every_kind_of_official_board_gets_its_safe_move() {
    for profile in ["best", "classic"] {
        let server = Server::start(&mut command(&format!("serve --move-ms 5 --profile {profile}")));
        for (name, request, safe) in boards() {
            let request = request.to_string();
            assert_eq!(server.post("start", &request), (200, json!({})), "{name}");
            assert_eq!(server.post("move", &request), (200, json!({"move": safe})), "{name}, {profile}");
            assert_eq!(server.post("end", &request), (200, json!({})), "{name}");
        }
    }
}
