//! The client without a socket or a clock: dialling, joining, messages, and dialling again.

use std::cell::RefCell;
use std::fmt;
use std::time::Duration;

use super::event::Events;
use super::game_state::make_state_safe;
use super::joined_room::JoinedRoom;
use super::send_timer::{SEND_GAP, SendTimer};
use super::{Audience, Disconnect, Event, Minimap, Options, Scene, SendError, Stats, Status};
use crate::bits::BitWriter;
use crate::boundary::Boundary;
use crate::geometry::Area;
use crate::message::{Codec, MAX_CUSTOM_BYTES, Say, ToClient, ToServer, Welcome};
use crate::prefetch::prefetch_all;
use crate::snapshot::{Pellet, Version, View};
use crate::text::{MAX_BANNER_CHARS, MAX_CHAT_CHARS, is_plain, make_plain};
use crate::transport::{Dialer, Ended, Link, LinkStats, MAX_DATAGRAM_BYTES, Reason, ServerPublicKey};
use crate::{PlayerId, Role, Rules, SnakeId, Steering};

/// Nothing acknowledges a goodbye, so it is sent this many times.
const GOODBYES: u8 = 3;

thread_local! {
    // Shared, so that thousands of sessions on a thread find these buffers in the cache.
    static CODEC: RefCell<Codec> = RefCell::default();
    static INPUT_BITS: RefCell<BitWriter> = RefCell::default();
}

/// A [`Client`](super::Client) for those who bring their own socket.
///
/// Pass each datagram from the server to [`receive`](Self::receive), then send what
/// [`transmit`](Self::transmit) writes until it gives `None`. Do so every frame, or at
/// [`next_transmit_at`](Self::next_transmit_at), on each arrival and after steering. Times are since any origin that you keep to.
#[repr(C)] // What each datagram touches comes first, to share cache lines.
pub struct Session {
    status: Status,
    goodbyes_left: u8,
    /// Requests that the link has not yet had room for.
    wants_respawn: bool,
    wants_follow: bool,
    timer: SendTimer,
    events: Events,
    dialer: Option<Box<Dialer>>,
    /// The counts so far, but for the bytes of the present link.
    totals: Stats,
    link: Option<Link>,
    /// It outlives its link, so that the last scene can still be drawn.
    room: Option<JoinedRoom>,
    join_by: Duration,
    /// The payload version that it offers, and the one that the server has chosen on this link.
    offered: Version,
    version: Version,
    following: Option<SnakeId>,
    server_key: Option<ServerPublicKey>,
    options: Options,
    scene: Scene,
}

impl Session {
    /// Starts to join.
    pub fn new(options: Options, now: Duration) -> Self {
        Self {
            status: Status::Connecting,
            goodbyes_left: 0,
            wants_respawn: false,
            wants_follow: false,
            timer: SendTimer::new(now),
            events: Events::default(),
            dialer: Some(Box::new(Dialer::new(now, options.server_key, options.timeout))),
            totals: Stats::default(),
            link: None,
            room: None,
            join_by: Duration::MAX,
            offered: Version::NEWEST,
            version: Version::One,
            following: None,
            server_key: options.server_key,
            options,
            scene: Scene::default(),
        }
    }

    /// Takes a datagram from the server, and decrypts it in place. Anything else is ignored.
    pub fn receive(&mut self, now: Duration, datagram: &mut [u8]) {
        let outcome = match self.status {
            Status::Closed => Ok(()),
            _ if self.dialer.is_some() => self.shake_hands(now, datagram),
            _ => self.open(now, datagram),
        };
        if let Err(why) = outcome {
            self.close(why);
        }
    }

    fn shake_hands(&mut self, now: Duration, datagram: &[u8]) -> Result<(), Disconnect> {
        let Some(dialer) = &mut self.dialer else { return Ok(()) };
        let Some(mut link) = dialer.receive(now, datagram)? else { return Ok(()) };
        self.server_key = dialer.server_key();
        let join = ToServer::Join(self.options.join(self.room.as_ref().map(|room| room.resume)));
        // Only a token can make the request too long, and no real one does.
        if !queue(&mut link, &join) {
            return Err(Disconnect::Ended(Reason::TokenForged));
        }
        if self.offered != Version::One {
            queue(&mut link, &ToServer::Offer(self.offered as u8));
        }
        (self.dialer, self.link, self.version) = (None, Some(link), Version::One);
        (self.timer, self.join_by) = (SendTimer::new(now), now.saturating_add(self.options.timeout));
        Ok(())
    }

    fn open(&mut self, now: Duration, datagram: &mut [u8]) -> Result<(), Disconnect> {
        let Some(Ok(opened)) = self.link.as_mut().map(|link| link.open(now, datagram)) else { return Ok(()) };
        while let Some(bytes) = self.link.as_mut().and_then(Link::next_message) {
            let message =
                CODEC.with_borrow_mut(|codec| ToClient::decode(bytes, codec)).map_err(bad_server)?;
            message.map_or(Ok(()), |message| self.read(now, message))?;
        }
        if let Some(room) = &mut self.room
            && self.status == Status::Joined
            && !opened.payload.is_empty()
        {
            if !opened.is_newest {
                room.replica.add_late(opened.payload).map_err(bad_server)?;
                return self.check_link(now);
            }
            let verified = room.take_snapshot(now, (opened.sequence, opened.payload), &mut self.events);
            self.totals.snapshots += u64::from(verified.is_ok());
            self.totals.verified_snapshots += u64::from(verified == Ok(Some(true)));
            self.totals.desyncs += u64::from(matches!(verified, Ok(Some(false)) | Err(_)));
            verified.map_err(bad_server)?;
            self.timer.answer_snapshot(now);
        }
        self.check_link(now)
    }

    fn read(&mut self, now: Duration, message: ToClient) -> Result<(), Disconnect> {
        match (message, self.room.as_mut().filter(|_| self.status == Status::Joined)) {
            (ToClient::Welcome(welcome), None) => return self.enter_room(now, welcome),
            (ToClient::PayloadVersion(number), None) if (1..=self.offered as u8).contains(&number) => {
                self.version = Version::newest_up_to(number)
            }
            (ToClient::PayloadVersion(_), _) => {
                return Err(bad_server("a payload version that is late or not on offer"));
            }
            (ToClient::Welcome(_), Some(_)) => return Err(bad_server("a second welcome")),
            (_, None) => return Err(bad_server("a message before the welcome")),
            (ToClient::Impact(impact), Some(room)) => room.impact = Some(impact.into()),
            (ToClient::CauseText(text), Some(room)) => room.cause_text = make_plain(&text, MAX_BANNER_CHARS),
            (ToClient::GameState(state), Some(room)) => make_state_safe(room.game.insert(Box::new(state))),
            (ToClient::SeatState(state), Some(room)) => room.seat = state,
            (ToClient::ChatLine(line), Some(_)) => self.events.push(Event::Chat(line.into())),
            (ToClient::Obituary(obituary), Some(room)) => self.events.push(room.announce(obituary)),
            (ToClient::PlayerName(who), Some(room)) => room.names.learn(who.player, &who.name),
            (ToClient::Standings(standings), Some(room)) => room.standings = standings,
            (ToClient::Minimap(minimap), Some(room)) => room.minimap = Minimap(minimap),
            (ToClient::Custom(bytes), _) if bytes.len() > MAX_CUSTOM_BYTES => {
                return Err(bad_server("a message that is too long"));
            }
            (ToClient::Custom(bytes), Some(_)) => self.events.push(Event::Custom(bytes)),
        }
        Ok(())
    }

    fn enter_room(&mut self, now: Duration, welcome: Welcome) -> Result<(), Disconnect> {
        let rules = &welcome.rules;
        rules.check().map_err(|error| bad_server(format_args!("its rule {error}")))?;
        self.timer
            .set_interval(Duration::from_secs(rules.ticks_per_snapshot.into()) / rules.tick_rate.into());
        let resumed = self.room.take().filter(|room| room.player == welcome.player);
        self.events.push(if resumed.is_some() { Event::Resumed } else { Event::Joined });
        self.wants_follow = self.following.is_some();
        self.room = Some(JoinedRoom::new(welcome, self.version, resumed.and_then(|room| room.snake())));
        self.status = Status::Joined;
        self.timer.request(now);
        Ok(())
    }

    fn check_link(&mut self, now: Duration) -> Result<(), Disconnect> {
        let joined = self.status == Status::Joined;
        match self.link.as_ref().and_then(|link| link.ended(now)) {
            None if joined || now < self.join_by => Ok(()),
            None => Err(Disconnect::Ended(Reason::TimedOut)),
            Some(Ended::Silent | Ended::NeverAcknowledges | Ended::Goodbye(Reason::TimedOut)) if joined => {
                self.totals = self.stats();
                // The key is pinned now, so that the secret of the seat goes to no other server.
                self.dialer = Some(Box::new(Dialer::new(now, self.server_key, self.options.timeout)));
                (self.link, self.status) = (None, Status::Reconnecting);
                self.events.push(Event::Reconnecting);
                Ok(())
            }
            Some(Ended::ProtocolError) => Err(bad_server("a datagram with impossible contents")),
            Some(ended) => Err(Disconnect::Ended(ended.reason())),
        }
    }

    fn close(&mut self, why: Disconnect) {
        let ours = matches!(why, Disconnect::BadServer(_) | Disconnect::Ended(Reason::Left));
        self.goodbyes_left = if ours && self.link.is_some() { GOODBYES } else { 0 };
        (self.status, self.dialer) = (Status::Closed, None);
        self.events.push(Event::Disconnected(why));
    }

    /// Writes a datagram for the server and gives its length, if one is due.
    pub fn transmit(&mut self, now: Duration, out: &mut [u8; MAX_DATAGRAM_BYTES]) -> Option<usize> {
        if let (Some(link), Some(room), Status::Joined) = (&self.link, &mut self.room, self.status) {
            room.advance(now, &link.stats());
        }
        if now < self.next_transmit_at()? {
            return None;
        }
        self.write(now, out).unwrap_or_else(|why| {
            self.close(why);
            None
        })
    }

    fn write(
        &mut self,
        now: Duration,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
    ) -> Result<Option<usize>, Disconnect> {
        if self.status == Status::Closed {
            self.goodbyes_left -= 1;
            return Ok(self.link.as_mut().map(|link| link.seal_goodbye(now, out, Reason::Left)));
        }
        if self.dialer.is_none() {
            self.check_link(now)?;
        }
        if let Some(dialer) = &mut self.dialer {
            return Ok(dialer.poll(now, out)?);
        }
        let Some(link) = &mut self.link else { return Ok(None) };
        self.timer.sent(now);
        let Some(room) = self.room.as_mut().filter(|_| self.status == Status::Joined) else {
            return Ok(Some(link.seal(now, out, |_, _| 0)));
        };

        self.wants_respawn = self.wants_respawn && !queue(link, &ToServer::Respawn(()));
        self.wants_follow = self.wants_follow && !queue(link, &ToServer::Follow(self.following));
        room.names.ask(|player| queue(link, &ToServer::WhoIs(player)));
        if room.should_repeat() {
            self.timer.request(now + SEND_GAP / 2);
        }
        Ok(Some(link.seal(now, out, |_, space| {
            INPUT_BITS.with_borrow_mut(|bits| {
                bits.clear();
                room.inputs.write_unacked(bits);
                let payload = bits.finish();
                space[..payload.len()].copy_from_slice(payload);
                payload.len()
            })
        })))
    }

    /// When [`transmit`](Self::transmit) next has something to do, or `None` once it never will.
    #[inline]
    pub fn next_transmit_at(&self) -> Option<Duration> {
        match (&self.dialer, self.status) {
            (Some(dialer), _) => Some(dialer.next_poll_at()),
            (None, Status::Closed) => (self.goodbyes_left > 0).then_some(Duration::ZERO),
            (None, Status::Joined) => Some(self.timer.due_at(self.room.as_ref().and_then(JoinedRoom::news))),
            (None, _) => Some(self.timer.due_at(None)),
        }
    }

    /// Sets the steering from the next tick on. A new snake goes straight until it is steered.
    #[inline]
    pub fn steer(&mut self, steering: Steering) {
        if let Some(room) = &mut self.room {
            room.steer(steering);
        }
    }

    /// Asks for a new snake after a death. If it is too early, the server waits until the rules allow it.
    pub fn respawn(&mut self) {
        self.wants_respawn = self.role() == Some(Role::Player);
    }

    /// Makes the view of a spectator, or of a player who is held, follow a snake or, with `None`, the leader.
    pub fn follow(&mut self, snake: Option<SnakeId>) {
        (self.following, self.wants_follow) = (snake, true);
    }

    /// Queues a game's own message, to arrive once and in order unless the connection is lost.
    pub fn send_custom(&mut self, message: &[u8]) -> Result<(), SendError> {
        if message.len() > MAX_CUSTOM_BYTES {
            return Err(SendError::TooLarge);
        }
        self.send(&ToServer::Custom(message.to_vec()))
    }

    /// Queues a line of chat. The room may still drop it, for coming too fast or by its game's filter.
    pub fn say(&mut self, audience: Audience, text: &str) -> Result<(), SendError> {
        if text.trim().is_empty() || !is_plain(text, MAX_CHAT_CHARS) {
            return Err(SendError::BadLine);
        }
        if self.room.as_ref().is_some_and(|room| !room.seat.may_chat) {
            return Err(SendError::NoChat);
        }
        self.send(&ToServer::Say(Say { team_only: audience == Audience::Team, text: text.to_owned() }))
    }

    fn send(&mut self, message: &ToServer) -> Result<(), SendError> {
        let link =
            self.link.as_mut().filter(|_| self.status == Status::Joined).ok_or(SendError::NotJoined)?;
        queue(link, message).then_some(()).ok_or(SendError::Full)
    }

    /// Gives up the seat. Send what [`transmit`](Self::transmit) writes next, to tell the server.
    pub fn leave(&mut self) {
        if self.status != Status::Closed {
            self.close(Disconnect::Ended(Reason::Left));
        }
    }

    /// The oldest event not yet taken. Up to 4,096 wait; past that the oldest are dropped.
    #[inline]
    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop()
    }

    /// What to draw at `now`. Time never runs backward: an earlier `now` gives the latest scene again.
    ///
    /// The first call turns on prediction, claims and names. A client that never draws pays for none of them.
    pub fn scene(&mut self, now: Duration) -> &Scene {
        let link = self.link_stats();
        if let Some(room) = &mut self.room {
            room.build(now, &link, &mut self.scene);
        }
        &self.scene
    }

    /// Where the client stands with the server.
    #[inline]
    pub fn status(&self) -> Status {
        self.status
    }

    /// The room's rules, once joined.
    pub fn rules(&self) -> Option<&Rules> {
        self.room.as_ref().map(|room| &room.rules)
    }

    /// Who the client is in the room, once joined.
    pub fn player(&self) -> Option<PlayerId> {
        self.room.as_ref().map(|room| room.player)
    }

    /// The role in force once joined, which a token may have fixed.
    pub fn role(&self) -> Option<Role> {
        self.room.as_ref().map(|room| room.role)
    }

    /// The key that the server proved or must prove. Pin it to recognise the server next time.
    pub fn server_key(&self) -> Option<ServerPublicKey> {
        self.server_key
    }

    /// How the connection is doing.
    pub fn stats(&self) -> Stats {
        let link = self.link_stats();
        let mut stats = Stats {
            rtt: link.rtt,
            latest_rtt: link.latest_rtt,
            loss_up: link.loss,
            sent_bytes: self.totals.sent_bytes + link.sent_bytes,
            received_bytes: self.totals.received_bytes + link.received_bytes,
            ..self.totals
        };
        if let Some(room) = &self.room {
            room.report(&mut stats);
        }
        stats
    }

    /// The newest snapshot.
    // Not in `SessionExt`, because the first release's `load` example calls it with no such import.
    #[doc(hidden)]
    #[inline]
    pub fn view(&self) -> Option<&View> {
        self.room.as_ref()?.view()
    }
}

/// What krait's own tools and tests read from a [`Session`], kept apart from its public interface.
pub trait SessionExt {
    /// The first step in loading what the next snapshot needs, for a program with thousands of sessions.
    fn prefetch_state(&self);

    /// The second step, which follows the pointers that the first one loaded.
    fn prefetch_views(&self);

    /// Leaves the pellets out of this room's views where that saves work. It is not for a client that draws.
    fn skip_pellet_lists(&mut self);

    /// Visits the newest pellets in `area`, and some around it, at their resting places.
    fn pellets_in(&self, area: Area, visit: impl FnMut(Pellet));

    /// Makes it a client of an earlier release, from its next handshake on.
    #[cfg(feature = "test-hooks")]
    fn offer_only(&mut self, version: Version);

    /// The game's boundary, for a client that asks for no scenes.
    fn boundary(&self) -> Option<Boundary>;

    /// The present link's own figures.
    fn link_stats(&self) -> LinkStats;

    /// The first tick that new steering will apply to.
    fn next_input_tick(&self) -> Option<u64>;

    /// The moment in the server's time that the last scene shows.
    #[cfg(feature = "test-hooks")]
    fn drawn_tick(&self) -> Option<f64>;

    /// The newest predicted tick, and the head after it in fine units.
    #[cfg(feature = "test-hooks")]
    fn predicted_head(&self) -> Option<(u64, crate::geometry::IVec2)>;
}

impl SessionExt for Session {
    fn prefetch_state(&self) {
        if let (Some(link), Some(room)) = (&self.link, &self.room) {
            link.prefetch(false);
            link.prefetch(true);
            link.prefetch_records();
            prefetch_all(room);
            room.replica.prefetch_views();
        }
    }

    #[cfg(feature = "test-hooks")]
    fn offer_only(&mut self, version: Version) {
        self.offered = version;
    }

    fn skip_pellet_lists(&mut self) {
        self.room.iter_mut().for_each(|room| room.replica.lists_pellets = false);
    }

    #[inline]
    fn pellets_in(&self, area: Area, visit: impl FnMut(Pellet)) {
        if let Some(room) = &self.room {
            room.replica.pellets_in(area, visit);
        }
    }

    fn prefetch_views(&self) {
        self.room.iter().for_each(|room| room.replica.prefetch_lists());
    }

    #[inline]
    fn boundary(&self) -> Option<Boundary> {
        self.room.as_ref()?.game.as_ref()?.boundary
    }

    #[inline]
    fn link_stats(&self) -> LinkStats {
        self.link.as_ref().map(Link::stats).unwrap_or_default()
    }

    #[inline]
    fn next_input_tick(&self) -> Option<u64> {
        self.room.as_ref().map(|room| room.inputs.next_tick())
    }

    #[cfg(feature = "test-hooks")]
    fn drawn_tick(&self) -> Option<f64> {
        self.room.as_ref().map(JoinedRoom::drawn_tick)
    }

    #[cfg(feature = "test-hooks")]
    fn predicted_head(&self) -> Option<(u64, crate::geometry::IVec2)> {
        let predictor = self.room.as_ref()?.predictor().filter(|predictor| predictor.seen.is_some())?;
        Some((predictor.tick, predictor.motion.position))
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("status", &self.status).finish_non_exhaustive()
    }
}

/// Tells whether the link took the message.
fn queue(link: &mut Link, message: &ToServer) -> bool {
    CODEC.with_borrow_mut(|codec| link.queue(message.encode(codec))).is_ok()
}

fn bad_server(what: impl fmt::Display) -> Disconnect {
    Disconnect::BadServer(what.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_is_never_handed_a_message_over_the_limit() {
        let (now, player, role) = (Duration::ZERO, PlayerId(0), Role::Player);
        let mut session = Session::new(Options::default(), now);
        let welcome = Welcome { player, name: String::new(), role, rules: Rules::default(), resume: [0; _] };
        session.enter_room(now, welcome).unwrap();
        let mut read = |length| session.read(now, ToClient::Custom(vec![0; length]));
        assert_eq!(read(MAX_CUSTOM_BYTES), Ok(()));
        assert!(matches!(read(MAX_CUSTOM_BYTES + 1), Err(Disconnect::BadServer(_))));
    }
}
