//! What one client's program does, and what it is waiting for.

use std::time::Duration;

use krait_proto::client::{Options, Session, SessionExt, Status};
use krait_proto::random::Random;
use krait_proto::snapshot::Version;
use krait_proto::{Heading, Role, Steering};

use super::liveness::{Wait, Waits};
use super::mail::{Mail, Talk};
use crate::common::{Peer, Sim, ms};

/// After this long on a sound link, each end has heard from the other or has given up on it.
const SETTLING_TIME: Duration = ms(700);
/// A snapshot that a sound link brings is no older.
const CURRENT_TICKS: u64 = 15;

pub struct User {
    pub options: Options,
    pub version: Version,
    pub mail: Mail,
    /// How much it says, and how much the room says to it.
    pub talk: Talk,
    pub room_talk: Talk,
    /// Whether its link has nothing worse than a short delay, in both directions.
    pub has_sound_link: bool,
    /// Since when nothing has gone wrong with it, its link or the server.
    pub sound_since: Duration,
    /// Whether it has had a current snapshot since then. From there on it must keep its connection.
    pub is_settled: bool,
    /// From its death until it sees a new snake.
    pub wants_snake: bool,
    pub waits: Waits,
    steering: Steering,
    snapshots: u64,
}

impl User {
    pub fn new(options: Options, version: Version) -> Self {
        Self {
            options,
            version,
            mail: Mail::default(),
            talk: Talk::NowAndThen,
            room_talk: Talk::NowAndThen,
            has_sound_link: false,
            sound_since: Duration::ZERO,
            is_settled: false,
            wants_snake: false,
            waits: Waits::default(),
            steering: Steering::default(),
            snapshots: 0,
        }
    }

    pub fn disturb(&mut self, now: Duration) {
        (self.sound_since, self.is_settled) = (now, false);
    }

    /// Starts its program again.
    pub fn relaunch(&mut self, peer: &mut Peer, now: Duration) {
        peer.session = Session::new(self.options.clone(), now);
        peer.session.offer_only(self.version);
        (self.is_settled, self.snapshots) = (false, 0);
    }

    /// It turns and boosts at random, but not before a sound link has carried its last turn.
    pub fn act(&mut self, session: &mut Session, random: &mut Random) {
        if random.chance(0.01) && !self.waits.has(Wait::Steering) {
            self.steering = Steering::new(Heading(random.bits() as u16), random.chance(0.3));
        }
        session.steer(self.steering);
        self.mail.post(self.talk, random, |letter| session.send_custom(letter));
    }

    /// Notes what it is waiting for. `room_mail` is the other end of its own.
    pub fn observe(&mut self, sim: &Sim, number: usize, room_mail: Mail) {
        let (session, now, frame) = (&sim.peers[number].session, sim.now, sim.world().frame());
        let snapshots = session.stats().snapshots;
        let has_news = std::mem::replace(&mut self.snapshots, snapshots) < snapshots;
        let view = session.view().filter(|view| {
            session.status() == Status::Joined && frame.tick().wrapping_sub(view.header.tick) <= CURRENT_TICKS
        });
        self.is_settled |= has_news && view.is_some() && now > self.sound_since + SETTLING_TIME;

        let own = view.and_then(|view| view.header.own.and(view.header.focus)).filter(|&id| frame.holds(id));
        let (up, down) = (self.mail.sent != room_mail.received, room_mail.sent != self.mail.received);
        self.waits.set(Wait::Join, !self.is_settled, now);
        for (wait, is_waiting) in [
            (Wait::View, !view.is_some_and(|view| view.whole)),
            (
                Wait::Steering,
                own.is_some_and(|id| frame.snake(id.slot).steering.heading != self.steering.heading),
            ),
            (Wait::NextMessageUp, up),
            (Wait::NextMessageDown, down),
            (Wait::AllMessages, (up || down) && [self.talk, self.room_talk] == [Talk::Silent; 2]),
            (Wait::Respawn, self.wants_snake && self.options.role == Role::Player),
        ] {
            self.waits.set(wait, is_waiting && self.is_settled, now);
        }
    }
}
