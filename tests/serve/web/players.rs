//! A browser is a player like any other.

use krait_proto::client::{DialError, Disconnect, Reason};

use super::*;
use crate::harness::{goodbye, request};

fn refusal(mut browser: Browser) -> Reason {
    match browser.hear(|event| matches!(event, Event::Disconnected(_))) {
        Event::Disconnected(Disconnect::Ended(reason) | Disconnect::Dial(DialError::Refused(reason))) => {
            reason
        }
        other => panic!("{other:?}"),
    }
}

fn behind_proxy(krait: &Krait, address: &str) -> Result<WebSocket<TcpStream>, u16> {
    websocket(krait, &[("x-forwarded-for", address)])
}

#[test]
fn a_browser_keeps_its_seat_over_a_new_connection_and_hears_the_room_close() {
    let (_folder, krait) = serve("");
    let (mut browser, mut native) =
        (Browser::join(websocket(&krait, &[]).unwrap(), "Ada"), krait.join("Bob", None));
    browser.socket = websocket(&krait, &[]).unwrap();
    let before = browser.session.stats().verified_snapshots;
    eventually("snapshots over the new connection", || {
        native.update();
        browser.update();
        (browser.session.stats().verified_snapshots > before + 5).then_some(())
    });
    assert_eq!(
        (krait.json("/stats.json")["players"].as_u64(), browser.session.stats().desyncs),
        (Some(2), 0)
    );
    if cfg!(unix) {
        std::process::Command::new("kill").arg(krait.process.id().to_string()).status().unwrap();
        assert_eq!([refusal(browser), goodbye(&mut native)], [Reason::Shutdown; 2]);
    }
}

#[test]
fn a_forwarded_address_counts_only_from_a_named_proxy() {
    for (settings, expected) in
        [("", "127.0.0.1:"), ("browsers.trusted_proxies = ['127.0.0.1']", "192.0.2.7:")]
    {
        let (folder, krait) = serve(&format!("events = 'events'\n{settings}"));
        let _ada = Browser::join(behind_proxy(&krait, "198.51.100.1, 192.0.2.7").unwrap(), "Ada");
        let join = eventually("the event", || {
            folder.read("events").lines().find(|line| line.contains("address")).map(String::from)
        });
        assert!(join.contains(expected), "{join}");
        assert_eq!(websocket(&krait, &[]).err(), (!settings.is_empty()).then_some(400));
    }
}

#[test]
fn bans_and_limits_go_by_the_address_behind_the_proxy() {
    let (_folder, krait) = serve(
        "network.connections_per_address = 1\n[browsers]\ntrusted_proxies = ['127.0.0.1']\nidle_ms = 120000",
    );
    let dial = |address| Browser::dial(behind_proxy(&krait, address).unwrap(), "Again");
    let ada = Browser::join(behind_proxy(&krait, "192.0.2.7").unwrap(), "Ada");
    assert_eq!(refusal(dial("192.0.2.7")), Reason::TooManyFromAddress);
    let ban = format!("/admin/ban/{}", ada.session.player().unwrap().0);
    request("POST", &krait.http, &ban, &format!("Bearer {SECRET}"));
    assert_eq!([refusal(ada), refusal(dial("192.0.2.7"))], [Reason::Banned; 2]);
    Browser::join(behind_proxy(&krait, "192.0.2.8").unwrap(), "Bob");

    let open = Vec::from_iter((0..5).map(|_| behind_proxy(&krait, "192.0.2.9")));
    assert_eq!(
        Vec::from_iter(open.iter().map(|socket| socket.as_ref().err())),
        [None, None, None, None, Some(&429)]
    );
}
