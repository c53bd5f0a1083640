//! `--state`, with real processes and files.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use krait_proto::client::{Client, Event};
use krait_proto::transport::Reason;

use crate::harness::{Folder, Krait, eventually, goodbye, hear};

const ROOM: &str = "--state room.state --bots 5 --world 100000 --seed 1";

fn stop(mut krait: Krait) -> String {
    krait.signal("TERM");
    assert_eq!(krait.exit_code(), Some(0));
    format!("{ROOM} --bind {}", krait.udp)
}

fn own_snake(client: &mut Client) -> krait_proto::SnakeId {
    eventually("a snake", || {
        client.update();
        Some(client.scene().snakes.iter().find(|snake| snake.own)?.who.id)
    })
}

#[test]
fn a_player_keeps_their_snake_and_the_file_is_private_and_used_once() {
    let folder = Folder::with(&[]);
    let outputs = "--events events --record game.krait";
    let krait = folder.serve(&format!("{ROOM} {outputs}"));
    let mut client = krait.join("Ada", None);
    let (snake, first_boot) = (own_snake(&mut client), krait.json("/stats.json")["boot_id"].clone());
    let again = stop(krait);
    assert_eq!(fs::metadata(folder.path("room.state")).unwrap().permissions().mode() & 0o777, 0o600);

    let krait = folder.serve(&format!("{again} {outputs}"));
    assert!(!folder.path("room.state").exists());
    hear(&mut client, |event| (event == Event::Resumed).then_some(()));
    assert_eq!((own_snake(&mut client), client.reconnect_reason()), (snake, Some(Reason::Restarting)));
    folder.await_text("events", "resume");
    let events = folder.json_lines("events");
    assert_eq!(
        Vec::from_iter(events.iter().map(|line| &line["event"])),
        ["start", "join", "stop", "start", "resume"]
    );
    assert_eq!(events[3]["previous_boot_id"], first_boot);
    assert!(folder.path("game.krait").exists() && folder.path("game.2.krait").exists());

    drop(krait);
    assert_eq!(folder.serve(&again).json("/stats.json")["players"], 0, "a crash brings no old room back");
}

#[test]
fn a_token_that_was_used_or_issued_before_a_restart_is_refused_after_it() {
    let folder = Folder::with(&[]);
    folder.run("keygen --tokens tokens");
    let krait = folder.serve(&format!("{ROOM} --token-key tokens.pub"));
    let boot_id = krait.json("/stats.json")["boot_id"].as_str().unwrap().to_owned();
    let token = Some(folder.run(&format!("token --signing-key tokens --boot-id {boot_id} --player-id 7")).1);
    let mut client = krait.join("Ada", token.clone());
    let krait = folder.serve(&format!("{} --token-key tokens.pub", stop(krait)));
    hear(&mut client, |event| (event == Event::Resumed).then_some(()));
    assert_eq!(goodbye(&mut krait.dial("Eve", token)), Reason::TokenForOtherBoot);
}

#[test]
fn a_file_that_is_damaged_or_does_not_fit_stops_the_start_and_stays() {
    let folder = Folder::with(&[]);
    folder.run("keygen other.key");
    stop(folder.serve(ROOM));
    let whole = fs::read(folder.path("room.state")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let cases = [
        (&whole[..], "--mode royale", "`mode`"),
        (&whole[..], "--key other.key", "`key`"),
        (&whole[..100], "", "cut short"),
        (&flipped[..], "", "checksum"),
    ];
    for (file, flags, cause) in cases {
        fs::write(folder.path("room.state"), file).unwrap();
        let before = folder.contents();
        let (code, _, errors) = folder.run(&format!("{ROOM} --seconds 1 --events events {flags}"));
        assert!(code == 2 && errors.contains("room.state") && errors.contains(cause), "{code} {errors}");
        assert!(folder.contents() == before, "{cause}");
    }
}

#[test]
fn a_room_that_cannot_be_saved_says_so_and_says_goodbye() {
    let folder = Folder::with(&[]);
    fs::create_dir(folder.path("state")).unwrap();
    let mut krait = folder.serve("--state state/room --bots 0");
    let mut client = krait.join("Ada", None);
    fs::remove_dir(folder.path("state")).unwrap();
    krait.signal("TERM");
    assert_eq!((goodbye(&mut client), krait.exit_code()), (Reason::Shutdown, Some(1)));
    assert!(folder.read("log").contains("the room could not be saved"));
}

#[test]
fn sigint_ends_the_room_for_good() {
    let folder = Folder::with(&[]);
    let mut krait = folder.serve(ROOM);
    let mut client = krait.join("Ada", None);
    krait.signal("INT");
    assert_eq!((goodbye(&mut client), krait.exit_code()), (Reason::Shutdown, Some(0)));
    assert!(!folder.path("room.state").exists());
}
