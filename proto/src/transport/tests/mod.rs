//! Whole connections over a simulated network and clock.

mod congestion;
mod link;
mod listener;
mod wire;

use std::net::SocketAddr;
use std::time::Duration;

use super::*;
use crate::link_emulator::{Conditions, Pipe};

const TICK: Duration = Duration::from_nanos(16_666_667);

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

fn delayed(one_way_ms: u64) -> Conditions {
    Conditions { delay: ms(one_way_ms), ..Conditions::default() }
}

/// The worst link that a player must survive.
fn dreadful() -> Conditions {
    Conditions { loss: 0.25, duplication: 0.25, jitter: ms(100), corruption: 0.02, ..delayed(1000) }
}

fn route(address: &str) -> Route {
    address.parse::<SocketAddr>().unwrap().into()
}

fn seal(link: &mut Link, now: Duration, payload: &[u8]) -> Vec<u8> {
    let mut out = [0; MAX_DATAGRAM_BYTES];
    let len = link.seal(now, &mut out, |_, room| {
        assert!(room.len() >= MIN_PAYLOAD_ROOM_BYTES);
        let len = payload.len().min(room.len());
        room[..len].copy_from_slice(&payload[..len]);
        len
    });
    out[..len].to_vec()
}

fn messages(link: &mut Link) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| link.next_message().map(<[u8]>::to_vec)).collect()
}

/// Two ends that each send 20 datagrams a second.
struct Pair {
    now: Duration,
    client: Link,
    server: Link,
    up: Pipe,
    down: Pipe,
}

impl Pair {
    fn new(seed: u64, conditions: Conditions) -> Self {
        println!("seed {seed}");
        let (client, server) = Link::pair(Duration::ZERO);
        Self {
            now: Duration::ZERO,
            client,
            server,
            up: Pipe::new(seed, conditions),
            down: Pipe::new(!seed, conditions),
        }
    }

    fn set_conditions(&mut self, conditions: Conditions) {
        (self.up.conditions, self.down.conditions) = (conditions, conditions);
    }

    /// Runs for 50 ms. The server sends a payload of this size, or no datagram.
    fn step(&mut self, payload_bytes: Option<usize>) {
        if let Some(len) = payload_bytes {
            self.down.send(self.now, (), &seal(&mut self.server, self.now, &[0; MAX_DATAGRAM_BYTES][..len]));
        }
        self.deliver(ms(30));
        self.up.send(self.now, (), &seal(&mut self.client, self.now, b"input"));
        self.deliver(ms(20));
    }

    fn run(&mut self, time: Duration) {
        (0..time.as_millis() / 50).for_each(|_| self.step(Some(60)));
    }

    fn deliver(&mut self, time: Duration) {
        self.now += time;
        for (pipe, link) in [(&mut self.up, &mut self.server), (&mut self.down, &mut self.client)] {
            while let Some(at) = pipe.next_arrival().filter(|&at| at <= self.now) {
                let _ = link.open(at, &mut pipe.receive(at).unwrap().1);
            }
        }
    }

    fn ended(&self) -> [Option<Ended>; 2] {
        [self.client.ended(self.now), self.server.ended(self.now)]
    }
}
