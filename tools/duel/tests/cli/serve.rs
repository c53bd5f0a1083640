use crate::{Server, command};
use serde_json::{Value, json};

/// In the top left corner, heading left: only `down` survives.
fn cornered() -> Value {
    let body = json!([{"x": 0, "y": 10}, {"x": 1, "y": 10}, {"x": 2, "y": 10}]);
    let you = json!({"id": "me", "name": "krait", "health": 50, "body": body, "unheard_of": 1});
    json!({
        "game": {"id": "g", "timeout": 500, "ruleset": {"name": "standard"}},
        "turn": 3,
        "board": {"width": 11, "height": 11, "food": [{"x": 5, "y": 5}], "hazards": [], "snakes": [you]},
        "you": you,
    })
}

#[test]
fn both_apis_get_the_only_safe_move_from_both_profiles() {
    let list = |data: Value| json!({"object": "list", "data": data});
    let body = list((0..3).map(|x| json!({"object": "point", "x": x, "y": 0})).collect());
    let you = json!({"object": "snake", "id": "me", "name": "krait", "health": 0, "length": 3, "body": body});
    let world = json!({
        "object": "world", "id": 1, "turn": 3, "width": 20, "height": 15,
        "food": list(json!([])), "snakes": list(json!([you])), "you": you,
    });
    for profile in ["best", "classic"] {
        let server = Server::start(&mut command(&format!("serve --profile {profile}")));
        let about = ureq::get(&server.url).call().unwrap().body_mut().read_to_string().unwrap();
        assert_eq!(serde_json::from_str::<Value>(&about).unwrap()["apiversion"], "1");
        assert_eq!(server.post("start", cornered()).0, 200);
        assert!(
            server.post("start", json!({"game_id": 1, "width": 20, "height": 15})).1["color"].is_string()
        );
        assert_eq!(server.post("move", cornered()), (200, json!({"move": "down"})));
        assert_eq!(server.post("move", &world), (200, json!({"move": "down"})));
        assert_eq!(server.post("end", json!({"game_id": 1, "winners": []})).0, 200);
    }
}

#[test]
fn the_end_is_accepted_with_nobody_left_and_you_off_the_board() {
    let mut end = cornered();
    end["board"]["snakes"] = json!([]);
    end["you"]["body"][0]["x"] = json!(-1);
    assert_eq!(Server::start(&mut command("serve")).post("end", end).0, 200);
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let server = Server::start(&mut command("serve"));
    let assert_refused = |body: String, status: u16, cause: &str| {
        let (got, reply) = server.post("move", body);
        assert!(got == status && reply["error"].as_str().unwrap().contains(cause), "{cause}: {got} {reply}");
    };
    let you = &cornered()["you"];
    for (pointer, value, cause) in [
        ("/board/width", json!(100_000), "from 1 to 100"),
        ("/board/height", json!(-1), "from 1 to 100"),
        ("/board/width", json!("wide"), "invalid type"),
        ("/board/food/0/x", json!(11), "food at (11, 5) is off the board"),
        ("/board/snakes", json!(vec![you; 65]), "65 snakes"),
        ("/board/snakes", json!([you, you]), "overlaps"),
        ("/board/snakes/0/body", json!([]), "0 segments"),
        ("/board/snakes/0/body/1/y", json!(2), "gap"),
        ("/board/snakes/0/health", json!(-5), "health -5"),
        ("/you/id", json!("other"), "`you` is not among"),
        ("/game/timeout", json!(0), "timeout"),
    ] {
        let mut request = cornered();
        *request.pointer_mut(pointer).unwrap() = value;
        assert_refused(request.to_string(), 400, cause);
    }
    assert_refused("{".into(), 400, "malformed JSON");
    assert_refused("{}".into(), 400, "missing field `board`");
    assert_refused(" ".repeat((1 << 20) + 1), 413, "too large");
    assert_eq!(server.post("move", cornered()).0, 200);
}

/// macOS allows a process too few open files by default.
#[cfg(target_os = "linux")]
#[test]
fn a_connection_past_the_limit_is_refused_and_the_others_go_on() {
    use std::io::Write;
    use std::net::TcpStream;

    let server = Server::start(&mut command("serve"));
    let connect = || TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let read_all = |mut stream: &TcpStream| std::io::read_to_string(&mut stream).unwrap();
    let held: Vec<TcpStream> = (0..512).map(|_| connect()).collect();
    let refusal = read_all(&connect());
    assert!(refusal.starts_with("HTTP/1.1 503") && refusal.contains("512 connections"), "{refusal}");
    (&held[0]).write_all(b"GET / HTTP/1.1\r\nhost: krait\r\nconnection: close\r\n\r\n").unwrap();
    assert!(read_all(&held[0]).contains("apiversion"));
}

#[cfg(unix)]
#[test]
fn a_served_game_is_logged_inside_its_directory_and_replays_as_plain_text() {
    let parent = tempfile::tempdir().unwrap();
    let directory = parent.path().join("logs");
    let mut server = Server::start(command("serve --log").arg(&directory));
    let mut request = cornered();
    request["game"]["id"] = json!("../outside");
    request["board"]["snakes"][0]["name"] = json!("\u{1b}[2Jname");
    server.post("move", &request);
    // Stopping must drain the log's queue.
    std::process::Command::new("sh").args(["-c", &format!("kill {}", server.child.id())]).status().unwrap();
    assert!(server.child.wait().unwrap().success());

    assert_eq!(parent.path().read_dir().unwrap().count(), 1);
    let log = directory.read_dir().unwrap().next().unwrap().unwrap().path();
    let shown = crate::finish(command("replay").arg(log)).stdout;
    assert!(
        shown.contains("[2Jname: length 3, health 50, moves down") && !shown.contains('\u{1b}'),
        "{shown}"
    );
}
