//! Changing a running room, by SIGHUP and over HTTP.

use std::fs;

use krait_proto::client::Event;
use krait_proto::transport::Reason;
use serde_json::{Value, json};

use crate::harness::{Folder, Krait, eventually, goodbye, hear, request_with};

const SECRET: &str = "0123456789abcdef";
const FLAGS: &str = "--config room.toml --admin-secret-file secret";
/// Clients here fall silent while a test waits.
const PATIENT: &str = "network.timeout_ms = 60000\n";

fn folder(settings: &str) -> Folder {
    Folder::with(&[("secret", SECRET), ("room.toml", &format!("{PATIENT}{settings}"))])
}

fn admin(krait: &Krait, method: &str, path: &str, body: &str) -> (u16, String) {
    request_with(method, &krait.http, &format!("/admin/{path}"), &format!("Bearer {SECRET}"), body)
}

fn bans(krait: &Krait) -> Value {
    serde_json::from_str(&admin(krait, "GET", "bans", "").1).unwrap()
}

#[test]
fn a_hangup_takes_what_can_change_names_the_rest_and_reopens_the_logs() {
    let folder = folder("bots = 0\nmax_players = 1\nworld = 100000\nlog_level = \"warn\"");
    let krait = folder.serve(&format!("{FLAGS} --events events"));
    let _ada = krait.join("Ada", None);
    assert_eq!(goodbye(&mut krait.dial("Bob", None)), Reason::Full);
    folder.await_text("events", "Ada");

    fs::rename(folder.path("events"), folder.path("events.1")).unwrap();
    folder.write("room.toml", &format!("{PATIENT}bots = 7\nmax_players = 2\nworld = 9000"));
    krait.signal("HUP");
    folder.await_text("log", "these changes need a restart: world");
    assert!(folder.read("log").contains("changed bots, log_level, max_players"));
    eventually("the bots", || krait.get("/metrics").1.contains("\nkrait_bots 7").then_some(()));
    let _bob = krait.join("Bob", None);
    folder.await_text("events", "Bob");
    assert!(!folder.read("events.1").contains("Bob"));
}

#[test]
fn a_bad_file_changes_nothing_and_the_route_says_why() {
    let folder = folder("bots = 0\nmax_players = 1");
    let krait = folder.serve(FLAGS);
    let _ada = krait.join("Ada", None);
    for (bad, cause) in
        [("bots = -1", "bots"), ("bost = 1", "bost"), ("token_key = \"absent.pub\"", "absent.pub")]
    {
        folder.write("room.toml", &format!("max_players = 5\n{bad}"));
        let (status, text) = admin(&krait, "POST", "reload", "");
        assert!(status == 422 && text.contains(cause), "{status} {text}");
    }
    assert_eq!(goodbye(&mut krait.dial("Bob", None)), Reason::Full);

    folder.write("room.toml", &format!("{PATIENT}bots = 0\nmax_players = 5\nsteering = \"pivot\""));
    let answer: Value = serde_json::from_str(&admin(&krait, "POST", "reload", "").1).unwrap();
    assert_eq!(answer, json!({ "changed": ["max_players"], "needs_restart": ["steering"] }));
    krait.join("Bob", None);
}

#[test]
fn a_ban_outlasts_a_crash_is_listed_and_can_be_lifted() {
    let folder = folder("bots = 0\nbans = \"bans.json\"");
    let krait = folder.serve(FLAGS);
    let mut ada = krait.join("Ada", None);
    let order = r#"{"reason": "spam", "seconds": 7200}"#;
    assert_eq!(admin(&krait, "POST", &format!("ban/{}", ada.player().unwrap().0), order).0, 204);
    assert!(goodbye(&mut ada).to_string().contains("spam"));
    folder.await_text("bans.json", "spam");
    drop(krait);

    let krait = folder.serve(FLAGS);
    assert_eq!(goodbye(&mut krait.dial("Eve", None)).without_words(), Reason::Banned);
    let listed = &bans(&krait)[0];
    assert_eq!([&listed["who"], &listed["name"], &listed["reason"]], ["127.0.0.1", "Ada", "spam"]);
    assert!(listed["expires_unix_s"].is_u64());
    assert_eq!([0, 1].map(|_| admin(&krait, "DELETE", "bans/127.0.0.1", "").0), [204, 404]);
    let mut forgiven = krait.join("Ada", None);
    assert_eq!(admin(&krait, "PUT", "bans/127.0.0.1", "").0, 204);
    assert_eq!(goodbye(&mut forgiven), Reason::Banned);
}

#[test]
fn a_file_of_bans_of_version_1_opens_as_it_always_has() {
    let folder = folder("bots = 0\nbans = \"bans.json\"");
    folder.write("bans.json", include_str!("golden-bans-1.json"));
    let expected = json!([
        { "who": "18446744073709551615", "name": "Ζωή", "reason": "spam", "expires_unix_s": 32_503_680_000_u64 },
        { "who": "192.0.2.7", "name": null, "reason": null, "expires_unix_s": null },
        { "who": "2001:db8:0:1::", "name": "Ada", "reason": null, "expires_unix_s": null },
    ]);
    assert_eq!(bans(&folder.serve(FLAGS)), expected);
}

#[test]
fn a_kick_a_notice_and_a_drain_with_a_deadline_reach_the_players() {
    let folder = folder("bots = 0\nworld = 100000");
    let mut krait = folder.serve(FLAGS);
    let [mut ada, mut bob] = ["Ada", "Bob"].map(|name| krait.join(name, None));
    let kick = format!("kick/{}", ada.player().unwrap().0);
    for (path, bad) in
        [(&kick[..], r#"{"reason": "a\nb"}"#), (&kick, r#"{"why": ""}"#), ("notice", "{}"), ("drain", "soon")]
    {
        assert_eq!(admin(&krait, "POST", path, bad).0, 400, "{path} {bad}");
    }
    assert_eq!(admin(&krait, "POST", &kick, r#"{"reason": "no teaming"}"#).0, 204);
    assert!(goodbye(&mut ada).to_string().ends_with("no teaming"));
    assert_eq!(admin(&krait, "POST", "notice", r#"{"text": "Back soon"}"#).0, 204);
    assert_eq!(
        hear(&mut bob, |event| if let Event::Chat(line) = event { Some(line.text) } else { None }),
        "Back soon"
    );
    assert_eq!(admin(&krait, "POST", "drain", r#"{"seconds": 1}"#).0, 204);
    assert_eq!((goodbye(&mut bob), krait.exit_code()), (Reason::Shutdown, Some(0)));
}
