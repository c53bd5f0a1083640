use crate::run_with_input;
use serde_json::{Value, json};

fn turn() -> Value {
    json!({
        "ruleset": "wrapped", "settings": {"hazardDamagePerTurn": 5}, "width": 7, "height": 7,
        "before": {
            "snakes": [
                {"id": "a", "health": 50, "body": [[0, 1], [1, 1], [2, 1]]},
                {"id": "b", "health": 50, "body": [[5, 1], [4, 1], [4, 2], [4, 3]]},
            ],
            "food": [[3, 3]],
            "hazards": [[6, 1], [6, 1]],
        },
        "moves": {"a": "left", "b": "right"},
    })
}

#[test]
fn a_file_with_a_byte_order_mark_crlf_and_blank_lines_steps_like_a_clean_one() {
    let after = json!({"food": [[3, 3]], "snakes": [
        {"id": "a", "health": 39, "body": [[6, 1], [0, 1], [1, 1]],
         "eliminatedCause": "head-collision", "eliminatedBy": "b"},
        {"id": "b", "health": 39, "body": [[6, 1], [5, 1], [4, 1], [4, 2]],
         "eliminatedCause": "", "eliminatedBy": ""},
    ]});
    let input = format!("\u{feff}{0}\r\n\r\n{0}", turn());
    assert_eq!(run_with_input("step", &input).json_lines(), [after.clone(), after]);
}

#[test]
fn a_bad_turn_is_reported_with_its_line_and_cause() {
    for (pointer, value, cause) in [
        ("/ruleset", json!("chess"), "line 2: unknown ruleset"),
        ("/moves", json!({"a": "up"}), "line 2: snake \"b\" has no move"),
        ("/moves/a", json!("north"), "unknown variant `north`"),
        ("/width", json!(3), "off the board"),
    ] {
        let mut bad = turn();
        *bad.pointer_mut(pointer).unwrap() = value;
        run_with_input("step", &format!("{}\n{bad}\n", turn())).assert_failed(1, cause);
    }
}

#[test]
#[ignore = "needs KRAIT_DUEL_TURNS, the path of a file of turns with the official engine's results"]
fn every_turn_matches_the_official_engine() {
    let path = std::env::var_os("KRAIT_DUEL_TURNS").expect("KRAIT_DUEL_TURNS is not set");
    let text = std::fs::read_to_string(path).unwrap();
    let mut turns: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let expected: Vec<Value> =
        turns.iter_mut().map(|turn| turn.as_object_mut().unwrap().remove("after").unwrap()).collect();
    let input: String = turns.iter().map(|turn| format!("{turn}\n")).collect();
    let results = run_with_input("step", &input).json_lines();
    assert!(!results.is_empty() && results.len() == expected.len());
    let with_sorted_food = |mut after: Value| {
        after["food"].as_array_mut().unwrap().sort_by_key(Value::to_string);
        after
    };
    for (index, (result, expected)) in results.into_iter().zip(expected).enumerate() {
        assert_eq!(with_sorted_food(result), with_sorted_food(expected), "line {}", index + 1);
    }
    println!("{} turns match", turns.len());
}
