//! `krait serve --agones` as a real process, against a mock of the sidecar.

#![cfg(unix)]

mod fleet;
#[allow(dead_code, reason = "each test binary uses its own part")]
#[path = "../serve/harness.rs"]
mod harness;
mod mock;

use std::fs::File;

use harness::{Folder, Krait, eventually, goodbye};
use krait_proto::transport::Reason;
use krait_server::internals::Agones;
use krait_server::{Server, Settings};
use mock::{GameServer, Mock};

struct Pod {
    krait: Krait,
    sidecar: Mock,
    folder: Folder,
}

fn listening(capacity: Option<u64>) -> Mock {
    let sidecar = Mock::new(capacity);
    sidecar.listen();
    sidecar
}

impl Pod {
    fn start(sidecar: Mock, flags: &str) -> Self {
        // Clients here fall silent while a test waits.
        let folder = Folder::with(&[("room.toml", "bots = 0\n[network]\ntimeout_ms = 60000")]);
        let mut command = folder.command(&format!("serve --agones --config room.toml {flags}"));
        let log = File::create(command.get_current_dir().unwrap().join("log")).unwrap();
        let krait = Krait::start(command.env("AGONES_SDK_HTTP_PORT", sidecar.port().to_string()).stderr(log));
        Self { krait, sidecar, folder }
    }

    fn await_sidecar(&self, what: &str, holds: impl Fn(&GameServer) -> bool) {
        eventually(what, || holds(&self.sidecar.get()).then_some(()));
    }

    fn await_log(&self, text: &str) {
        self.folder.await_text("log", text);
    }

    fn assert_shuts_down(&mut self) {
        assert_eq!(self.krait.exit_code(), Some(0));
        assert_eq!(self.sidecar.get().granted.last().unwrap(), "/shutdown");
    }
}

#[test]
fn a_room_gets_ready_counts_its_players_drains_and_shuts_down() {
    let mut pod = Pod::start(listening(Some(2000)), "--max-players 50 --drain-seconds 600");
    pod.await_log("Agones has this room as Ready, at 127.0.0.1 port 7654");
    let [mut ann, mut bob] = ["Ann", "Bob"].map(|name| pod.krait.join(name, None));
    pod.await_sidecar("two players", |server| server.players == Some((2, 50)) && server.count("/health") > 0);
    {
        let server = pod.sidecar.get();
        assert_eq!(server.metadata["annotation/krait-public-key"], ann.server_key().unwrap().to_string());
        assert_eq!(server.metadata["annotation/krait-boot-id"], pod.krait.json("/stats.json")["boot_id"]);
        assert_eq!(server.metadata["label/krait-draining"], "false");
        let last = |path: &str| server.granted.iter().rposition(|granted| granted == path);
        assert!(last("/metadata/annotation") < last("/ready"));
    }

    pod.krait.signal("TERM");
    pod.await_sidecar("the label", |server| server.metadata["label/krait-draining"] == "true");
    assert_eq!(goodbye(&mut pod.krait.dial("Late", None)), Reason::Draining);
    ann.leave();
    let pings = pod.sidecar.get().count("/health");
    pod.await_sidecar("one player", |server| {
        server.players == Some((1, 50)) && server.count("/health") > pings
    });
    assert_eq!(pod.sidecar.get().state, "Ready");
    bob.leave();
    pod.assert_shuts_down();
    let server = pod.sidecar.get();
    assert_eq!((server.count("/ready"), &server.refused[..]), (1, &[][..]));
}

#[test]
fn a_room_is_not_ready_until_its_annotations_are_stored_even_if_the_sidecar_loses_them() {
    let sidecar = listening(Some(10));
    sidecar.get().is_slow = true;
    let pod = Pod::start(sidecar, "");
    pod.await_sidecar("some rounds", |server| server.count("/health") >= 3 && server.queued.len() == 3);
    {
        let mut server = pod.sidecar.get();
        assert_eq!(server.count("/ready"), 0);
        (server.queued, server.is_slow) = Default::default();
    }
    pod.await_sidecar("readiness", |server| server.state == "Ready");
    let server = pod.sidecar.get();
    assert!(
        ["annotation/krait-boot-id", "annotation/krait-public-key", "label/krait-draining"]
            .iter()
            .eq(server.metadata.keys())
    );
}

#[test]
fn an_allocated_room_that_an_update_has_replaced_drains_and_shuts_down() {
    let mut pod = Pod::start(listening(Some(10)), "--drain-seconds 600");
    pod.await_sidecar("readiness", |server| server.state == "Ready");
    let mut ann = pod.krait.join("Ann", None);
    {
        let mut server = pod.sidecar.get();
        (server.state, server.labels) = ("Allocated", fleet::overflow_labels());
    }
    pod.await_sidecar("the label", |server| server.metadata["label/krait-draining"] == "true");
    assert_eq!(goodbye(&mut pod.krait.dial("Late", None)), Reason::Draining);
    ann.leave();
    pod.assert_shuts_down();
}

#[test]
fn a_player_who_outstays_the_drain_is_told_goodbye() {
    let mut pod = Pod::start(listening(Some(10)), "--drain-seconds 1");
    let mut client = pod.krait.join("Ann", None);
    pod.krait.signal("TERM");
    assert_eq!(goodbye(&mut client), Reason::Shutdown);
    pod.assert_shuts_down();
}

#[test]
fn a_sidecar_that_is_late_or_away_is_tried_until_it_knows_everything() {
    let mut pod = Pod::start(Mock::new(Some(10)), "--drain-seconds 0");
    pod.await_log("will keep trying");
    let _ann = pod.krait.join("Ann", None);
    pod.sidecar.listen();
    pod.await_sidecar("readiness", |server| server.state == "Ready" && server.players == Some((1, 10)));

    // It restarts, and has lost the count.
    let mut server = pod.sidecar.get();
    (server.hang_ups, server.players) = (3, Some((0, 10)));
    drop(server);
    pod.await_sidecar("the count again", |server| server.players == Some((1, 10)));
    assert_eq!(pod.sidecar.get().count("/ready"), 1);

    pod.sidecar.get().hang_ups = 3;
    pod.krait.signal("TERM");
    pod.assert_shuts_down();
}

#[test]
fn a_sidecar_that_never_comes_does_not_hold_up_the_exit() {
    let mut pod = Pod::start(Mock::new(None), "--seconds 0.1");
    assert_eq!(pod.krait.exit_code(), Some(0));
    pod.await_log("cannot tell Agones of the shutdown");
}

#[test]
fn an_undeclared_counter_is_named_once_and_holds_up_nothing() {
    let pod = Pod::start(listening(None), "");
    pod.await_sidecar("health", |server| server.state == "Ready" && server.count("/health") >= 3);
    pod.await_log("500 \"not found. players Counter not found\"");
    assert_eq!(pod.folder.read("log").matches("Counter not found").count(), 1);
}

#[test]
fn a_room_fuller_than_the_counter_shows_as_full() {
    let pod = Pod::start(listening(Some(10)), "");
    pod.await_sidecar("the counter", |server| server.count("/v1beta1/counters/players") == 2);
    pod.sidecar.get().players = Some((0, 1));
    let _clients = ["Ann", "Bob"].map(|name| pod.krait.join(name, None));
    pod.await_log("500 \"out of range");
    pod.await_log("Agones has taken the counter");
    assert_eq!(pod.sidecar.get().players, Some((1, 1)));
}

#[test]
fn a_ready_whose_answer_was_lost_is_not_sent_again_to_an_allocated_room() {
    let sidecar = listening(Some(10));
    sidecar.get().loses_ready = true;
    let pod = Pod::start(sidecar, "");
    pod.await_log("Agones has this room as Allocated");
    pod.await_sidecar("more rounds", |server| server.count("/health") >= 3);
    assert_eq!(pod.sidecar.get().count("/ready"), 1);
}

#[test]
fn health_stops_when_the_tick_does() {
    // The counter is refused in every round, which counts the rounds.
    let (sidecar, mut settings) = (listening(None), Settings::default());
    (settings.bind, settings.bots, settings.seconds) = (([127, 0, 0, 1], 0).into(), 0, Some(0.05));
    let server = Server::bind(settings).unwrap();
    let mut agones = Agones::start(sidecar.port(), server.room()).unwrap();
    let pings_after_two_rounds = || {
        let rounds = sidecar.get().refused.len();
        eventually("two rounds", || Some(sidecar.get()).filter(|now| now.refused.len() >= rounds + 2))
            .count("/health")
    };
    assert_eq!(pings_after_two_rounds(), 0);
    let running = server.run(|room| {
        agones.after_tick(room, false);
        std::ops::ControlFlow::Continue(())
    });
    running.unwrap();
    let pings = pings_after_two_rounds();
    assert!(pings > 0 && pings_after_two_rounds() == pings);
    agones.shut_down();
}

#[test]
fn a_port_that_is_no_number_is_bad_usage() {
    let folder = Folder::with(&[]);
    let output = folder.command("--agones --bots 0").env("AGONES_SDK_HTTP_PORT", "http").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("`AGONES_SDK_HTTP_PORT` is \"http\""));
}
