//! A real client that steers and draws, joined to a hostile server.

use std::net::SocketAddr;
use std::time::Duration;

use krait_proto::bits::BitWriter;
use krait_proto::client::{Event, MAX_CUSTOM_BYTES, Options, Session};
use krait_proto::input::{self, Input};
use krait_proto::message::{Codec, Join, ToServer};
use krait_proto::text::{MAX_BANNER_CHARS, MAX_CHAT_CHARS, Phrase, is_plain};
use krait_proto::transport::{
    Incoming, Link, Listener, ListenerConfig, MAX_DATAGRAM_BYTES, Reason, ServerKey,
};
use krait_proto::{Heading, Name, Role, Steering};

use super::room::{Game, NEAR_WRAP, PIVOT, ROYALE, TEAMS};
use super::script::{self, Step};
use super::{check_scene, peer};

/// The most frames and key exchanges that one input may cause.
const MAX_FRAMES: u32 = 400;
const MAX_EXCHANGES: usize = 4;

struct Pair {
    session: Session,
    listener: Listener,
    link: Option<Box<Link>>,
    now: Duration,
    frames: u32,
    exchanges: usize,
    /// A stack of masks for the server's next handshake replies. Each reply is preceded by a copy that its mask changed.
    masks: Vec<Vec<u8>>,
    /// What the client has said, as steps.
    recorded: Vec<u8>,
}

impl Pair {
    fn play(&mut self, step @ (letter, argument, bytes): Step) {
        match letter {
            b'w' => (0..=argument % 16).for_each(|_| self.frame(Duration::from_millis(16))),
            b'W' => self.frame(Duration::from_millis(100) * argument.into()),
            b'r' => self.session.receive(self.now, &mut bytes.to_vec()),
            b't' => self.masks.push(bytes.to_vec()),
            b's' => self.session.steer(Steering::new(Heading(u16::from(argument) << 8), argument % 2 == 1)),
            b'c' => _ = self.session.send_custom(bytes),
            _ => {
                for _ in 0..3 {
                    if self.link.is_none() {
                        self.exchange();
                    }
                }
                let link = self.link.as_mut();
                if let Some(mut datagram) = link.and_then(|link| peer::play_step(link, self.now, step)) {
                    self.session.receive(self.now, &mut datagram);
                    // An argument of 0 keeps the honest pace, and one of 50 lets snapshots pile up.
                    if argument != 50 {
                        self.frame(Duration::from_millis((argument ^ 50).into()));
                    }
                }
            }
        }
    }

    /// Does what a game does in a frame.
    fn frame(&mut self, lasting: Duration) {
        self.frames += 1;
        if self.frames > MAX_FRAMES {
            return;
        }
        self.now += lasting;
        self.exchange();
        while let Some(event) = self.session.next_event() {
            match event {
                Event::Died(death) => {
                    assert!(is_plain(&death.cause_text, MAX_BANNER_CHARS), "{death:?}");
                    self.session.respawn();
                }
                Event::Chat(line) => {
                    assert!(
                        is_plain(&line.text, MAX_CHAT_CHARS) && is_plain(&line.name, Name::MAX_CHARS),
                        "{line:?}"
                    )
                }
                Event::Custom(bytes) => assert!(bytes.len() <= MAX_CUSTOM_BYTES, "{} B", bytes.len()),
                Event::Disconnected(why) => assert!(!why.to_string().contains(char::is_control)),
                _ => {}
            }
        }
        check_scene(self.session.scene(self.now));
        self.session.stats();
    }

    /// Takes what the client sends, and answers its handshakes.
    fn exchange(&mut self) {
        let (now, from) = (self.now, SocketAddr::from(([127, 0, 0, 1], 1)).into());
        let (mut out, mut replies) = ([0; MAX_DATAGRAM_BYTES], Vec::new());
        while let Some(length) = self.session.transmit(now, &mut out) {
            let mut record = |step: Step| self.recorded.extend(script::write(&[step]));
            let datagram = &mut out[..length];
            match self.listener.receive(now, from, datagram, |_, reply| replies.push(reply.to_vec())) {
                Incoming::Accepted(accepted) => {
                    let link = self.link.insert(accepted.link);
                    record((b'm', 0, link.next_message().unwrap()));
                    record((b'm', 0, link.next_message().unwrap()));
                    record((b'p', 0, &[]));
                }
                Incoming::Sealed { .. } => {
                    peer::record_steps(self.link.as_mut().unwrap(), now, datagram, record)
                }
                _ => {}
            }
        }
        if self.exchanges < MAX_EXCHANGES {
            self.exchanges += self.listener.tick(now, |_, reply| replies.push(reply.to_vec()));
        }
        for mut reply in replies {
            if let Some(mask) = self.masks.pop() {
                let mut copy = reply.clone();
                script::tamper(&mut copy, &mask);
                // As a refusal is shorter than what it is made from, a mask can also cut.
                copy.truncate(mask.len());
                self.session.receive(now, &mut copy);
            }
            self.session.receive(now, &mut reply);
        }
    }
}

/// Plays an input, and gives what the client said.
pub(super) fn replies(input: &[u8]) -> Vec<u8> {
    let mut pair = Pair {
        session: Session::new(Options::default(), Duration::ZERO),
        listener: Listener::new(ServerKey::from_bytes([2; 32]), ListenerConfig::default()),
        link: None,
        now: Duration::ZERO,
        frames: 0,
        exchanges: 0,
        masks: Vec::new(),
        recorded: Vec::new(),
    };
    script::steps(input).for_each(|step| pair.play(step));
    pair.play((b'w', 3, &[]));
    pair.session.leave();
    pair.exchange();
    pair.recorded
}

pub fn run(input: &[u8]) {
    replies(input);
}

/// What a real room tells a client in so many datagrams, which joins after `late` and then only turns once.
pub(super) fn record(setup: u8, role: Role, late: u8, datagrams: u16) -> Vec<u8> {
    let (mut game, codec) = (Game::new(setup), &mut Codec::default());
    let join = ToServer::Join(Join { role, verify: late > 0, ..Join::default() });
    // Payload version 1 for one setup, and 2 for the rest.
    let offer = ToServer::Offer(if setup == NEAR_WRAP { 1 } else { 2 }).encode(codec).to_vec();
    let start: [Step; 8] = [
        (b'd', 1, &[]),
        (b'j', 1, &[]),
        (b'p', 1, &[]),
        (b'w', late, &[]),
        (b'd', 0, &[]),
        (b'm', 0, join.encode(codec)),
        (b'm', 0, &offer),
        (b'm', 0, &[4, 1, 7]),
    ];
    start.into_iter().for_each(|step| game.play(step));
    for round in 0..datagrams {
        let (mut bits, steering) = (BitWriter::default(), Steering::new(Heading::UP, true));
        input::encode(
            &mut bits,
            game.room.world().tick() + 1,
            [Input { steering, claim: None }; 4].into_iter(),
        );
        game.play((b'p', 0, bits.finish()));
        game.play((b'w', 2, &[]));
        if round % 8 == 4 {
            game.recorded.extend(script::write(&[(b's', (round * 9) as u8, &[]), (b'c', 0, b"hi")]));
            game.play((b'm', 0, &[1]));
        }
    }
    game.recorded
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for setup in [0, PIVOT, NEAR_WRAP, TEAMS, ROYALE] {
        seeds.push(record(setup, Role::Spectator, 0, 8));
        seeds.extend(
            [(0, 4), (31, 16), (0, 110)].map(|(late, count)| record(setup, Role::Player, late, count)),
        );
    }
    let short = record(0, Role::Player, 0, 4);
    let words = Reason::KickedFor(Phrase::new("No teaming"));
    let kick = [&b"\x80\x08\0\0\x7f\xe0"[..], &[words.code()], b"No teaming"].concat();
    let around: [(&[Step], &[Step]); 6] = [
        (&[], &[(b'f', 0, &kick)]),
        (&[(b't', 0, &[0; 116]), (b't', 0, &[[2].as_slice(), &[0; 20]].concat())], &[]),
        (&[(b't', 0, &[0; 116]), (b't', 0, &[0; 36]), (b'r', 0, &[0; 30])], &[(b'x', 0, &[0, 1])]),
        (&[], &[(b'f', 0, b"\x80\x08\0\0\x80\x20\x09\x09\x7f\xa0\0abcd")]),
        (&[], &[(b'f', 0, b"\x80\x08\0\0\x7f\xe0\x03")]),
        (&[], &[(b'W', 110, &[]), (b'w', 5, &[])]),
    ];
    for (before, after) in around {
        seeds.push([&script::write(before)[..], &short, &script::write(after), &short].concat());
    }
    seeds
}
