//! Reads the frozen `.hex` files, and plays a room's side of a session from one to today's client.
//!
//! A session's file has a datagram to a line: its payload, or `-` for none, and then its reliable messages. Each snapshot
//! has a checksum that the room took from its world, so the files need no copy of what they show.

use std::fmt::Debug;
use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::Cause;
use krait_proto::client::{Event, MAX_DATAGRAM_BYTES, Options, Session};
use krait_proto::message::Codec;
use krait_proto::motion::Motion;
use krait_proto::snapshot::View;
use krait_proto::transport::{Incoming, Link, Listener, ListenerConfig, ServerKey};

/// The line of a datagram that never arrived.
const LOST: &str = "lost";

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// A file of `count` values, one to a line.
pub fn frozen(file: &str, count: usize) -> Vec<Vec<u8>> {
    assert_eq!(file.lines().count(), count);
    file.lines().map(bytes).collect()
}

/// Each message is written as its line of `file`, and read back from it.
pub fn assert_frozen<M: Debug + PartialEq, E: Debug>(
    file: &str,
    messages: &[M],
    encode: impl for<'a> Fn(&M, &'a mut Codec) -> &'a [u8],
    decode: impl Fn(&[u8], &mut Codec) -> Result<Option<M>, E>,
) {
    let codec = &mut Codec::default();
    for (message, bytes) in messages.iter().zip(frozen(file, messages.len())) {
        assert_eq!(encode(message, codec), bytes, "{message:?}");
        assert_eq!(decode(&bytes, codec).unwrap().as_ref(), Some(message));
    }
}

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
pub fn play(file: &str, later: bool) -> Session {
    play_watching(file, later, |_| {})
}

/// Calls `watch` after each datagram.
fn play_watching(file: &str, later: bool, mut watch: impl FnMut(&Session)) -> Session {
    let (mut now, mut out) = (Duration::ZERO, [0; MAX_DATAGRAM_BYTES]);
    let mut session = Session::new(Options::default(), now);
    let mut server = shake_hands(&mut session);
    for line in file.lines() {
        now += Duration::from_millis(50);
        if line == LOST {
            server.seal(now, &mut out, |_, _| 1);
            continue;
        }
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
    let snapshots = file.lines().filter(|&line| !line.starts_with('-') && line != LOST).count();
    let stats = session.stats();
    assert_eq!((stats.verified_snapshots, stats.desyncs), (snapshots as u64, 0));
    session
}

pub fn deaths(session: &mut Session) -> Vec<(Cause, u32)> {
    let death = |event| if let Event::Died(death) = event { Some((death.cause, death.score)) } else { None };
    std::iter::from_fn(|| session.next_event()).filter_map(death).collect()
}

/// Adds up what `measure` gives for the view after each datagram.
pub fn sums<const N: usize>(file: &str, measure: impl Fn(&View) -> [u64; N]) -> [u64; N] {
    let mut sums = [0; N];
    play_watching(file, false, |session| {
        sums.iter_mut().zip(session.view().map_or([0; N], &measure)).for_each(|(sum, part)| *sum += part);
    });
    sums
}

/// The own snake's fields that the checksum leaves out, or zeros without a snake.
pub fn own_fields(view: &View) -> [u64; 5] {
    let Some(own) = view.header.own else { return [0; 5] };
    let Motion { carry, boost_debt, since_pivot, waiting_turns, boosting, .. } = own.motion;
    [carry, boost_debt, since_pivot, waiting_turns, boosting.into()].map(u64::from)
}
