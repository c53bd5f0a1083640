//! What one connection, one address and one page may do.

use super::*;

#[test]
fn a_message_that_is_too_long_or_is_text_or_comes_in_a_flood_ends_its_connection_alone() {
    let (_folder, krait) = serve("browsers.idle_ms = 120000");
    let mut honest = Browser::join(websocket(&krait, &[]).unwrap(), "Ada");
    for (count, message) in
        (1..).zip([Message::binary(vec![0; MAX_DATAGRAM_BYTES + 1]), Message::text("hello")])
    {
        let mut socket = websocket(&krait, &[]).unwrap();
        socket.send(message).unwrap();
        await_close(socket.get_mut());
        await_refusal(&krait, "bad_message", count);
    }
    let mut flooder = websocket(&krait, &[]).unwrap();
    (0..5000).for_each(|_| flooder.write(Message::binary(vec![0; 8])).unwrap());
    _ = flooder.flush();
    await_refusal(&krait, "too_fast", 1);

    let before = honest.session.stats().verified_snapshots;
    eventually("more snapshots", || {
        honest.update();
        (honest.session.stats().verified_snapshots > before + 20).then_some(())
    });
    await_metric(&krait, r#"krait_web_connections{transport="websocket"} 1"#);
}

#[test]
fn no_bytes_on_a_websocket_stop_the_room() {
    let (_folder, krait) = serve("browsers.idle_ms = 120000");
    let seed = fastrand::u64(..);
    println!("seed {seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..200 {
        let mut socket = websocket(&krait, &[]).unwrap();
        let junk = Vec::from_iter((0..random.usize(..=MAX_DATAGRAM_BYTES)).map(|_| random.u8(..)));
        socket.send(Message::binary(junk.clone())).unwrap();
        _ = socket.get_mut().write_all(&junk);
    }
    await_metric(&krait, r#"krait_web_connections{transport="websocket"} 0"#);
    Browser::join(websocket(&krait, &[]).unwrap(), "Ada");
}

#[test]
fn silent_connections_are_closed_and_neither_pings_nor_junk_keep_one_open() {
    let (_folder, krait) = serve("browsers.idle_ms = 500");
    let (mut silent, mut unfinished, mut pinging) =
        (connect(&krait), connect(&krait), websocket(&krait, &[]).unwrap());
    unfinished.write_all(b"GET / HTTP/1.1\r\nhost").unwrap();
    eventually("the close", || pinging.send(Message::Ping(Default::default())).err());
    let mut seatless = websocket(&krait, &[]).unwrap();
    eventually("the close", || seatless.send(Message::binary(vec![0; 8])).err());
    await_refusal(&krait, "idle", 2);
    await_close(&mut silent);
    await_close(&mut unfinished);
}

#[test]
fn an_address_has_four_connections_for_each_seat_and_gets_them_back() {
    let (_folder, krait) =
        serve("trusted_addresses = []\nnetwork.connections_per_address = 1\nbrowsers.idle_ms = 120000");
    let mut open = Vec::from_iter((0..4).map(|_| websocket(&krait, &[]).unwrap()));
    assert_eq!(websocket(&krait, &[]).err(), Some(0));
    await_refusal(&krait, "too_many_from_address", 1);
    open.pop();
    eventually("a free place", || websocket(&krait, &[]).ok());
}

#[test]
fn only_pages_from_allowed_origins_connect() {
    for (settings, allowed, refused) in [
        ("", "http://localhost:5173", "https://games.example"),
        (
            "browsers.allowed_origins = ['https://games.example']",
            "https://games.example",
            "http://localhost:5173",
        ),
    ] {
        let (_folder, krait) = serve(settings);
        assert_eq!(
            [allowed, refused].map(|origin| websocket(&krait, &[("origin", origin)]).err()),
            [None, Some(403)]
        );
        let answer = fetch(&krait, "GET /connect.json", &format!("origin: {refused}\r\n"));
        assert!(answer.contains("403") && answer.contains("allowed_origins"), "{answer}");
    }
    let folder = Folder::with(&[("room.toml", "[browsers]\nallowed_origins = ['https://games.example/']")]);
    let (code, _, errors) = folder.run("--config room.toml");
    assert!(code == 2 && errors.contains("line 2") && errors.contains("no path"), "{errors}");
}
