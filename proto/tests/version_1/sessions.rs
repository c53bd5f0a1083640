//! What a room of version 1 sent one player, played to today's client.
//!
//! A file has a datagram to a line: its payload, or `-` for none, and then its reliable messages. Each snapshot
//! has a checksum that the room took from its world, so the files need no copy of what they show.

use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::Cause;
use krait_proto::client::{Event, MAX_DATAGRAM_BYTES, Options, Session};
use krait_proto::motion::Motion;
use krait_proto::transport::{Incoming, Link, Listener, ListenerConfig, ServerKey};

use crate::bytes;

const FREE: &str = include_str!("free.hex");
const PIVOT: &str = include_str!("pivot.hex");

/// Gives the server's end.
fn shake_hands(session: &mut Session) -> Box<Link> {
    let (now, from) = (Duration::ZERO, SocketAddr::from(([192, 0, 2, 1], 5000)).into());
    let mut listener = Listener::new(ServerKey::generate(), ListenerConfig::default());
    loop {
        let mut out = [0; MAX_DATAGRAM_BYTES];
        let length = session.transmit(now, &mut out).unwrap();
        let mut reply = |_, reply: &[u8]| session.receive(now, &mut reply.to_vec());
        if let Incoming::Accepted(accepted) = listener.receive(now, from, &mut out[..length], &mut reply) {
            return accepted.link;
        }
        listener.tick(now, reply);
    }
}

/// With `later`, the server is one that has more to say: a kind of message, and bytes after each snapshot.
fn play(file: &str, later: bool) -> Session {
    play_watching(file, later, |_| {})
}

/// Calls `watch` after each datagram.
fn play_watching(file: &str, later: bool, mut watch: impl FnMut(&Session)) -> Session {
    let (mut now, mut out) = (Duration::ZERO, [0; MAX_DATAGRAM_BYTES]);
    let mut session = Session::new(Options::default(), now);
    let mut server = shake_hands(&mut session);
    for line in file.lines() {
        now += Duration::from_millis(50);
        let mut parts = line.split(' ').map(|part| bytes(part.trim_start_matches('-')));
        let mut payload = parts.next().unwrap();
        parts.for_each(|message| server.queue(&message).unwrap());
        if later && (1..500).contains(&payload.len()) {
            server.queue(&[200, 1, 2, 3]).unwrap();
            payload.extend([0xff; 3]);
        }
        let length = server.seal(now, &mut out, |_, room| {
            room[..payload.len()].copy_from_slice(&payload);
            payload.len()
        });
        session.receive(now, &mut out[..length]);
        session.scene(now);
        watch(&session);
        while let Some(length) = session.transmit(now, &mut out) {
            server.open(now, &mut out[..length]).unwrap();
        }
    }
    let (stats, snapshots) = (session.stats(), file.lines().filter(|line| !line.starts_with('-')).count());
    assert_eq!((stats.verified_snapshots, stats.desyncs), (snapshots as u64, 0));
    session
}

fn deaths(session: &mut Session) -> Vec<(Cause, u32)> {
    let death = |event| if let Event::Died(death) = event { Some((death.cause, death.score)) } else { None };
    std::iter::from_fn(|| session.next_event()).filter_map(death).collect()
}

#[test]
fn a_session_in_each_steering_mode_plays_as_it_always_has() {
    assert_eq!(deaths(&mut play(FREE, false)), [(Cause::Wall, 102)]);
    assert_eq!(deaths(&mut play(PIVOT, false)), [(Cause::Wall, 102)]);
}

/// The sums are what the first release decodes from these files.
#[test]
fn fields_that_the_checksum_leaves_out_keep_their_values() {
    let sums = |file| {
        let mut sums = [0; 5];
        play_watching(file, false, |session| {
            let Some(own) = session.view().and_then(|view| view.header.own) else { return };
            let Motion { carry, boost_debt, since_pivot, waiting_turns, boosting, .. } = own.motion;
            let fields = [carry, boost_debt, since_pivot, waiting_turns, boosting.into()];
            sums.iter_mut().zip(fields).for_each(|(sum, field)| *sum += u32::from(field));
        });
        sums
    };
    assert_eq!([sums(FREE), sums(PIVOT)], [[0, 720, 11220, 0, 32], [0, 720, 8077, 0, 31]]);
}

#[test]
fn what_a_later_server_adds_is_skipped() {
    assert_eq!(play(FREE, true).view(), play(FREE, false).view());
}
