use crate::{Server, command, finish, run};
use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::post;
use serde_json::{Value, json};
use std::sync::mpsc::{Receiver, channel};

fn standings(args: &str) -> Value {
    run(&format!("match --json {args}")).json_lines().remove(0)
}

/// A bot that answers each move with `reply(turn)`, or never for `None`. Gives its URL and its requests.
fn mock_bot(reply: fn(u64) -> Option<(StatusCode, &'static str)>) -> (String, Receiver<(String, Value)>) {
    let (sender, requests) = channel();
    let handler = move |Path(route): Path<String>, axum::Json(body): axum::Json<Value>| async move {
        let answer =
            if route == "move" { reply(body["turn"].as_u64().unwrap()) } else { Some((StatusCode::OK, "")) };
        sender.send((route, body)).ok();
        let Some(answer) = answer else { return std::future::pending().await };
        answer
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/base/", listener.local_addr().unwrap());
    let routes = Router::new().route("/base/{route}", post(handler));
    std::thread::spawn(move || runtime.block_on(async { axum::serve(listener, routes).await }));
    (url, requests)
}

#[test]
fn best_beats_classic_on_a_small_node_budget() {
    let result = standings("--snake best --snake classic --games 10 --nodes 300 --seed 11");
    assert!(result["snakes"][0]["wins"].as_u64().unwrap() >= 8, "{result}");
}

#[test]
fn every_ruleset_plays_out_the_same_way_twice_and_accounts_for_every_snake() {
    for rules in krait_tactics::Rules::NAMES {
        let args = format!(
            "--snake best --snake classic --snake best --size 7 --nodes 50 --games 2 --rules {rules}"
        );
        let [first, second] = [(); 2].map(|()| standings(&format!("{args} --seed 4")));
        assert_eq!(first["turns"], second["turns"], "{rules}");
        for (snake, again) in (0..3).map(|index| (&first["snakes"][index], &second["snakes"][index])) {
            let deaths: u64 = snake["deaths"].as_object().unwrap().values().filter_map(Value::as_u64).sum();
            assert_eq!((snake["wins"].as_u64().unwrap() + deaths, &snake["deaths"]), (2, &again["deaths"]));
        }
    }
}

#[test]
fn sixteen_snakes_play_a_game_that_replays() {
    let directory = tempfile::tempdir().unwrap();
    let snakes = "--snake best --snake classic ".repeat(8);
    let args = format!("match {snakes} --size 9 --nodes 20 --seed 6 --json --log");
    let result = finish(command(&args).arg(directory.path())).json_lines().remove(0);
    assert_eq!(result["snakes"].as_array().unwrap().len(), 16);
    let shown = finish(command("replay --turn 0").arg(directory.path().join("match-6-1.jsonl"))).stdout;
    assert!(shown.contains("P classic: length 3, health 100, moves"), "{shown}");
}

#[test]
fn a_profile_plays_the_same_game_in_process_and_over_either_api() {
    let server = Server::start(&mut command("serve --profile classic"));
    let outcome = |first: &str, second: &str| {
        let result =
            standings(&format!("--snake {first} --snake {second} --size 7 --seed 2 --move-ms 30000"));
        let snakes = result["snakes"].as_array().unwrap().iter();
        (
            result["turns"].clone(),
            snakes.map(|snake| json!([snake["deaths"], snake["timeouts"]])).collect::<Value>(),
        )
    };
    assert_eq!(outcome(&server.url, &format!("2018:{}", server.url)), outcome("classic", "classic"));
}

#[test]
fn a_bad_reply_repeats_the_last_move() {
    let (url, requests) = mock_bot(|turn| {
        Some(match turn {
            0 => (StatusCode::OK, r#"{"move": "left"}"#),
            1 => (StatusCode::INTERNAL_SERVER_ERROR, r#"{"move": "down"}"#),
            2 => (StatusCode::OK, r#"{"move": "DOWN"}"#),
            _ => (StatusCode::OK, "{"),
        })
    });
    let result = standings(&format!("--snake {url} --seed 1 --size 25 --move-ms 30000"));
    let requests: Vec<(String, Value)> = requests.try_iter().collect();
    let ((first_route, start), (last_route, end)) = (&requests[0], &requests[requests.len() - 1]);
    assert_eq!([first_route, last_route], ["start", "end"]);
    assert_eq!(end["you"]["head"], json!({"x": -1, "y": start["you"]["head"]["y"]}));
    let missed = result["turns"].as_u64().unwrap() - 1;
    assert!(missed >= 3 && result["snakes"][0]["errors"] == missed, "{result}");
}

#[test]
fn a_silent_bot_times_out_and_goes_up() {
    let (url, requests) = mock_bot(|_| None);
    let result = standings(&format!("--snake {url} --seed 1 --size 7 --move-ms 20"));
    let snake = &result["snakes"][0];
    assert_eq!([&snake["timeouts"], &snake["errors"]], [&result["turns"], &json!(0)]);
    assert_eq!(snake["deaths"], json!({"wall-collision": 1}));
    let (_, end) = requests.try_iter().find(|(route, _)| route == "end").unwrap();
    assert_eq!(end["you"]["head"]["y"], 7);
}

#[test]
fn a_bot_on_loopback_is_reached_without_the_environments_proxy() {
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy_url = format!("http://{}", proxy.local_addr().unwrap());
    let (sender, proxied) = channel();
    std::thread::spawn(move || proxy.incoming().try_for_each(|_| sender.send(())));
    let (url, _requests) = mock_bot(|_| Some((StatusCode::OK, r#"{"move": "left"}"#)));
    let by_name = url.replace("127.0.0.1", "localhost");
    let mut game = command(&format!("match --json --snake {url} --snake {by_name} --seed 1 --move-ms 30000"));
    game.envs(["ALL_PROXY", "HTTP_PROXY", "http_proxy"].map(|name| (name, &proxy_url)));
    let result = finish(game.env_remove("NO_PROXY").env_remove("no_proxy")).json_lines().remove(0);
    assert_eq!([&result["snakes"][0]["timeouts"], &result["snakes"][1]["timeouts"]], [0, 0]);
    assert_eq!(proxied.try_iter().count(), 0);
}

#[test]
fn a_2018_bot_sees_up_as_toward_row_zero() {
    let (url, requests) = mock_bot(|_| Some((StatusCode::OK, r#"{"move": "up"}"#)));
    standings(&format!("--snake 2018:{url} --seed 1 --size 7 --move-ms 30000"));
    let requests: Vec<Value> = requests.try_iter().map(|(_, body)| body).collect();
    let [start, .., last_move, end] = &requests[..] else { panic!("{requests:?}") };
    assert_eq!([&start["game_id"], &last_move["object"]], [&last_move["id"], &json!("world")]);
    assert_eq!(last_move["you"]["body"]["data"][0]["y"], 0);
    assert_eq!(end["dead_snakes"]["data"][0]["death"]["causes"], json!(["wall collision"]));
}

#[test]
fn bad_usage_exits_2_and_names_the_cause() {
    run("match --snake bets").assert_failed(2, "expected best, classic");
    run("match --snake best --size 26").assert_failed(2, "--size");
    run("match --snake best --rules chess").assert_failed(2, "royale");
    run(&format!("match {}", "--snake best ".repeat(65))).assert_failed(2, "65 snakes");
    run(&format!("match --size 3 {}", "--snake best ".repeat(5))).assert_failed(2, "do not fit");
}
