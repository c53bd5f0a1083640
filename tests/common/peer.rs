//! One client, with its own link to the room.

use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use krait_proto::client::{Disconnect, Event, MAX_DATAGRAM_BYTES, Options, Session, SessionExt};
use krait_proto::link_emulator::{Conditions, Pipe};
use krait_proto::random::Random;
use krait_proto::snapshot::{Version, View};
use krait_proto::{Heading, Steering};

use super::Truth;

pub struct Peer {
    pub session: Session,
    /// May be changed at any time. What is on its way to the old one is lost.
    pub address: SocketAddr,
    /// Labelled with the sender.
    pub up: Pipe<SocketAddr>,
    /// Labelled with the addressee, and the world as it was at sending.
    pub down: Pipe<(SocketAddr, Rc<Truth>)>,
    /// All that the session has reported, oldest first.
    pub events: Vec<Event>,
    /// Whether it steers and boosts at random, and respawns.
    pub roams: bool,
    /// Whether it asks for a scene each frame, which turns on prediction, claims and names.
    pub draws: bool,
    /// While set, it neither reads nor sends.
    pub frozen: bool,
    /// How far its own clock is behind, for having stood still.
    pub clock_lag: Duration,
    /// Snapshots that lacked something in sight.
    pub partial_views: u64,
    version: Version,
    random: Random,
}

impl Peer {
    pub(super) fn new(
        (options, version): (Options, Version),
        address: SocketAddr,
        link: Conditions,
        seed: u64,
        now: Duration,
    ) -> Self {
        let mut random = Random::new(seed, 1);
        let mut session = Session::new(options, now);
        session.offer_only(version);
        Self {
            session,
            version,
            address,
            up: Pipe::new(random.bits(), link),
            down: Pipe::new(random.bits(), link),
            events: Vec::new(),
            roams: false,
            draws: false,
            frozen: false,
            clock_lag: Duration::ZERO,
            partial_views: 0,
            random,
        }
    }

    /// In both directions.
    pub fn set_link(&mut self, link: Conditions) {
        (self.up.conditions, self.down.conditions) = (link, link);
    }

    /// The newest snapshot.
    #[track_caller]
    pub fn view(&self) -> &View {
        self.session.view().expect("a snapshot")
    }

    /// Why it is closed, if it is.
    pub fn disconnect(&self) -> Option<&Disconnect> {
        match self.events.last()? {
            Event::Disconnected(why) => Some(why),
            _ => None,
        }
    }

    pub fn frame(&mut self, now: Duration) {
        if self.frozen {
            return;
        }
        let own_time = now - self.clock_lag;
        while let Some(((to, truth), mut datagram)) = self.down.receive(now) {
            if to == self.address {
                self.take(own_time, &mut datagram, &truth);
            }
        }
        if self.roams && self.random.chance(0.01) {
            self.session.steer(Steering::new(Heading(self.random.bits() as u16), self.random.chance(0.3)));
            if self.session.view().is_some_and(|view| view.header.own.is_none()) {
                self.session.respawn();
            }
        }
        if self.draws {
            self.session.scene(own_time);
        }
        let mut out = [0; MAX_DATAGRAM_BYTES];
        while let Some(length) = self.session.transmit(own_time, &mut out) {
            self.up.send(now, self.address, &out[..length]);
        }
        self.events.extend(std::iter::from_fn(|| self.session.next_event()));
    }

    fn take(&mut self, now: Duration, datagram: &mut [u8], truth: &Truth) {
        let before = self.session.stats().snapshots;
        self.session.receive(now, datagram);
        let stats = self.session.stats();
        assert_eq!(stats.desyncs, 0, "{} at {now:?}: {:?}", self.address, self.session.next_event());
        if stats.snapshots > before {
            if let Err(fault) = truth.check(self.view(), self.session.rules().unwrap(), self.version) {
                panic!("the replica of {} at {now:?}: {fault}", self.address);
            }
            self.partial_views += u64::from(!self.view().whole);
        }
    }
}
