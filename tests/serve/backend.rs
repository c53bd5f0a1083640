//! What a studio's backend uses: tokens, the event stream and the admin routes.

use krait_proto::client::Event;
use krait_proto::transport::Reason;
use serde_json::{Value, json};

use crate::harness::{Folder, Krait, eventually, goodbye, hear, request};

const SECRET_FILE: (&str, &str) = ("secret", "\u{feff}0123456789abcdef\r\n");
const BEARER: &str = "Bearer 0123456789abcdef";
const ROUTES: [(&str, &str); 6] = [
    ("POST", "/admin/kick/1"),
    ("POST", "/admin/ban/1"),
    ("POST", "/admin/mute/1"),
    ("POST", "/admin/unmute/1"),
    ("POST", "/admin/drain"),
    ("GET", "/admin/players"),
];

fn order(krait: &Krait, what: &str) -> u16 {
    request("POST", &krait.http, &format!("/admin/{what}"), BEARER).0
}

#[test]
fn admin_routes_exist_only_with_a_secret_and_need_it() {
    let folder = Folder::with(&[SECRET_FILE]);
    let (open, guarded) = (folder.serve("--bots 0"), folder.serve("--bots 0 --admin-secret-file secret"));
    for (method, path) in ROUTES {
        assert_eq!(request(method, &open.http, path, BEARER).0, 404, "{path}");
        for wrong in ["", "Bearer", "Bearer 0123456789abcde", "Bearer 0123456789abcdeff", "0123456789abcdef"]
        {
            assert_eq!(request(method, &guarded.http, path, wrong).0, 401, "{path} {wrong}");
        }
    }
    assert_eq!(request("GET", &guarded.http, "/admin/drain", BEARER).0, 405);
    assert_eq!([order(&guarded, "kick/99"), order(&guarded, "ban/nobody")], [404, 400]);
    assert_eq!(guarded.json("/stats.json")["draining"], false);
}

#[test]
fn a_backend_admits_kicks_bans_and_drains_and_hears_of_it_all() {
    let folder = Folder::with(&[SECRET_FILE, ("events", "{\"event\":\"of an earlier run\"}\n")]);
    folder.run("keygen --tokens tokens");
    let mut krait = folder.serve(
        "--bots 0 --world 100000 --seed 1 --token-key tokens.pub --admin-secret-file secret --events events",
    );
    let boot_id = krait.json("/stats.json")["boot_id"].as_str().unwrap().to_owned();
    let token = |account: u64| {
        let line =
            format!("token --signing-key tokens --boot-id {boot_id} --name Viper --player-id {account}");
        Some(folder.run(&line).1.trim().to_owned())
    };

    for (verb, reason) in [("kick", Reason::Kicked), ("ban", Reason::Banned)] {
        let mut client = krait.join("Viper", token(7));
        let id = client.player().unwrap().0;
        let players: Value =
            serde_json::from_str(&request("GET", &krait.http, "/admin/players", BEARER).1).unwrap();
        assert_eq!(players, json!([{ "id": id, "account": "7", "name": "Viper", "role": "player" }]));
        assert_eq!(order(&krait, &format!("{verb}/{id}")), 204);
        assert_eq!(goodbye(&mut client), reason);
    }
    assert_eq!(goodbye(&mut krait.dial("Viper", token(7))), Reason::Banned);

    let mut last = krait.join("Viper", token(8));
    assert_eq!(order(&krait, "drain"), 204);
    assert_eq!(goodbye(&mut krait.dial("Viper", token(9))), Reason::Draining);
    last.leave();
    assert_eq!(krait.exit_code(), Some(0));

    let events = folder.json_lines("events");
    assert!(events[1..].iter().all(|line| line["boot_id"] == *boot_id));
    let gist = |line: &Value| json!([line["event"], line["seq"], line["player"]["account"], line["reason"]]);
    let expected = json!([
        ["of an earlier run", null, null, null],
        ["start", null, null, null],
        ["join", 0, "7", null],
        ["leave", 1, "7", "kicked"],
        ["join", 2, "7", null],
        ["leave", 3, "7", "banned"],
        ["join", 4, "8", null],
        ["leave", 5, "8", "left"],
        ["stop", null, null, null],
    ]);
    assert_eq!(events.iter().map(gist).collect::<Value>(), expected);
}

#[test]
fn a_death_reaches_the_stream_the_log_and_the_dashboard() {
    let folder = Folder::with(&[SECRET_FILE, ("room.toml", "bots = 0\nworld = 1000\n[rules]\nspeed = 350")]);
    let mut krait = folder.serve(
        "--config room.toml --events events --admin-secret-file secret --log-format json --log-level debug",
    );
    let name = "<b>\"Viper\"</b>";
    let mut client = krait.join(name, None);
    let score =
        hear(&mut client, |event| if let Event::Died(death) = event { Some(death.score) } else { None });

    let shown = eventually("the death", || krait.json("/dashboard/live/0")["deaths"].get(0).cloned());
    assert_eq!([&shown["player"]["name"], &shown["cause"]], [name, "wall"]);
    assert!(!krait.get("/metrics").1.contains("Viper"));
    client.leave();
    assert_eq!((order(&krait, "drain"), krait.exit_code()), (204, Some(0)));

    let death = &folder.json_lines("events")[2];
    assert_eq!([&death["event"], &death["player"]["name"], &death["cause"]], ["death", name, "wall"]);
    assert_eq!([&death["score"], &shown["score"]], [score; 2]);
    assert_eq!([&shown["at"], &shown["tick"]], [&json!([death["x"], death["y"]]), &death["tick"]]);
    let log = folder.json_lines("log");
    let line = |message: &str| log.iter().find(|line| line["message"] == message).unwrap();
    assert_eq!([&line("joined")["name"], &line("left")["reason"]], [name, "left"]);
    assert_eq!(line("died")["score"], score);
}

#[test]
fn a_mute_holds_for_every_client_at_the_address_until_it_is_lifted() {
    let folder = Folder::with(&[SECRET_FILE]);
    let krait = folder.serve("--bots 0 --chat --admin-secret-file secret");
    let (first, mut second) = (krait.join("Ada", None), krait.join("Ada too", None));
    for (route, may_chat) in [("mute", false), ("unmute", true)] {
        assert!(order(&krait, &format!("{route}/{}", first.player().unwrap().0)) < 300);
        eventually(route, || {
            second.update();
            (second.scene().may_chat == may_chat).then_some(())
        });
    }
}
