//! The client without a socket or a clock: dialling, joining, messages, and dialling again.

mod ext;

use std::cell::RefCell;
use std::fmt;
use std::time::Duration;

pub use ext::SessionExt;

use super::event::Events;
use super::game_state::make_state_safe;
use super::joined_room::JoinedRoom;
use super::send_timer::{SEND_GAP, SendTimer};
use super::{Audience, Disconnect, Event, Minimap, Options, Scene, SendError, Stats, Status};
use crate::bits::BitWriter;
use crate::message::{Codec, MAX_CUSTOM_BYTES, Obituary, Say, ToClient, ToServer, Welcome};
use crate::snapshot::{Version, View};
use crate::text::{MAX_BANNER_CHARS, MAX_CHAT_CHARS, is_plain, make_plain};
use crate::transport::{
    DialError, Dialer, Ended, Link, MAX_DATAGRAM_BYTES, Reason, ServerPublicKey, is_sealed,
};
use crate::{PlayerId, Role, Rules, SnakeId, Steering};

/// Nothing acknowledges a goodbye, so it is sent this many times.
const GOODBYES: u8 = 3;
/// After this much silence, beyond two round trips and two snapshots, the server may have forgotten the link.
const DOUBT_AFTER: Duration = Duration::from_secs(1);
/// The least that a client waits for a server that has said that it is restarting.
const RESTART_PATIENCE: Duration = Duration::from_secs(30);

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
    /// Beside a link, it is there because the link has fallen silent. Whichever hears from the server first stays.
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
    /// The player's last snake that died, and whether they have since asked for another.
    last_death: Option<(SnakeId, bool)>,
    reconnect_reason: Option<Reason>,
    /// The last key that a server proved, and the one that gave the client its seat.
    server_key: Option<ServerPublicKey>,
    seated_by: Option<ServerPublicKey>,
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
            last_death: None,
            reconnect_reason: None,
            seated_by: None,
            server_key: options.server_key,
            options,
            scene: Scene::default(),
        }
    }

    /// Takes a datagram from the server, and decrypts it in place. Anything else is ignored.
    pub fn receive(&mut self, now: Duration, datagram: &mut [u8]) {
        let outcome = match self.status {
            Status::Closed => Ok(()),
            _ if self.dialer.is_some() && is_sealed(datagram) != Ok(true) => self.shake_hands(now, datagram),
            _ => self.open(now, datagram),
        };
        if let Err(why) = outcome {
            self.close(why);
        }
    }

    fn shake_hands(&mut self, now: Duration, datagram: &[u8]) -> Result<(), Disconnect> {
        let Some(dialer) = &mut self.dialer else { return Ok(()) };
        // While there is a link, a failure waits for that to end. Refusals are not authenticated.
        let answer =
            dialer.receive(now, datagram).or_else(|error| self.link.as_ref().map(|_| None).ok_or(error));
        if let Some(link) = answer? {
            let server_key = dialer.server_key();
            self.join_over(now, link, server_key);
        }
        Ok(())
    }

    /// Asks for a seat over a new link, whose other end has proved `server_key`.
    pub(super) fn join_over(&mut self, now: Duration, mut link: Link, server_key: Option<ServerPublicKey>) {
        self.server_key = server_key;
        self.drop_link(Reason::TimedOut);
        // The secret of a seat goes only to the server that gave it.
        let seat = self.room.as_ref().filter(|_| self.server_key == self.seated_by);
        let join = ToServer::Join(self.options.join(seat.map(|room| room.resume)));
        // Only a token can make the request too long, and no real one does.
        if !queue(&mut link, &join) {
            return self.close(Disconnect::Ended(Reason::TokenForged));
        }
        if self.offered != Version::One {
            queue(&mut link, &ToServer::Offer(self.offered as u8));
        }
        (self.dialer, self.link, self.version) = (None, Some(link), Version::One);
        (self.timer, self.join_by) = (SendTimer::new(now), now.saturating_add(self.options.timeout));
    }

    pub(super) fn is_dialling(&self) -> bool {
        self.dialer.is_some()
    }

    pub(super) fn timeout(&self) -> Duration {
        self.options.timeout
    }

    pub(super) fn give_up(&mut self, why: DialError) {
        self.close(why.into());
    }

    fn open(&mut self, now: Duration, datagram: &mut [u8]) -> Result<(), Disconnect> {
        let Some(Ok(opened)) = self.link.as_mut().map(|link| link.open(now, datagram)) else { return Ok(()) };
        self.dialer = None;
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
            (ToClient::Obituary(obituary), Some(_)) => self.report_death(obituary),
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

    /// A room that gives a seat back tells of the player's death again, since the news or their answer may have been lost.
    fn report_death(&mut self, obituary: Obituary) {
        let Some(room) = &mut self.room else { return };
        match (room.announce(obituary), self.last_death) {
            (Event::Died(death), Some((snake, has_asked))) if death.victim.id == snake => {
                self.wants_respawn |= has_asked
            }
            (event, _) => {
                if let Event::Died(death) = &event {
                    self.last_death = Some((death.victim.id, false));
                }
                self.events.push(event);
            }
        }
    }

    fn enter_room(&mut self, now: Duration, welcome: Welcome) -> Result<(), Disconnect> {
        let rules = &welcome.rules;
        rules.check().map_err(|error| bad_server(format_args!("its rule {error}")))?;
        self.timer.set_interval(snapshot_interval(rules));
        let resumed = self.room.take().filter(|room| room.resume == welcome.resume);
        self.last_death.take_if(|_| resumed.is_none());
        self.seated_by = self.server_key;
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
            None if joined || self.link.is_none() || now < self.join_by => {}
            None => return Err(Disconnect::Ended(Reason::TimedOut)),
            Some(Ended::Goodbye(Reason::Restarting)) => {
                self.drop_link(Reason::Restarting);
                self.dialer =
                    Some(Box::new(self.new_dialer(now).trying_until(now.saturating_add(RESTART_PATIENCE))));
            }
            Some(Ended::Silent | Ended::NeverAcknowledges | Ended::Goodbye(Reason::TimedOut)) if joined => {
                self.drop_link(Reason::TimedOut);
                self.dialer = Some(Box::new(self.new_dialer(now)));
            }
            // The room asked for a token because the seat was gone.
            Some(Ended::Goodbye(Reason::TokenReused | Reason::TokenExpired)) if self.room.is_some() => {
                return Err(Disconnect::Ended(Reason::TimedOut));
            }
            Some(Ended::ProtocolError) => return Err(bad_server("a datagram with impossible contents")),
            Some(ended) => return Err(Disconnect::Ended(ended.reason())),
        }
        Ok(())
    }

    fn new_dialer(&self, now: Duration) -> Dialer {
        Dialer::new(now, self.options.server_key, self.options.timeout)
    }

    /// Whether to dial beside the link. A first request to join may have spent its token, and is not repeated.
    fn doubts_link(&self, now: Duration) -> bool {
        let Some(silence) =
            self.link.as_ref().map(|link| link.silence(now)).filter(|&time| time > DOUBT_AFTER)
        else {
            return false;
        };
        let interval = self.rules().map_or(Duration::ZERO, snapshot_interval);
        silence > DOUBT_AFTER + 2 * (self.link_stats().rtt + interval)
            && (self.room.is_some() || self.options.token.is_none())
    }

    fn drop_link(&mut self, why: Reason) {
        (self.totals, self.link) = (self.stats(), None);
        if self.status == Status::Joined {
            (self.status, self.reconnect_reason) = (Status::Reconnecting, Some(why));
            self.events.push(Event::Reconnecting);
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
        self.check_link(now)?;
        if self.dialer.is_none() && self.doubts_link(now) {
            self.dialer = Some(Box::new(self.new_dialer(now)));
        }
        if let Some(dialer) = &mut self.dialer {
            match dialer.poll(now, out) {
                Ok(Some(length)) => return Ok(Some(length)),
                Err(error) if self.link.is_none() => return Err(error.into()),
                _ => {}
            }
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
        // A dialer beside a link is polled in the link's turns.
        match (self.dialer.as_ref().filter(|_| self.link.is_none()), self.status) {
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
        self.last_death.iter_mut().for_each(|(_, has_asked)| *has_asked = true);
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

    /// Why the client last began to reconnect: [`Reason::Restarting`] if the server said so, or else [`Reason::TimedOut`].
    pub fn reconnect_reason(&self) -> Option<Reason> {
        self.reconnect_reason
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

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Session").field("status", &self.status).finish_non_exhaustive()
    }
}

fn snapshot_interval(rules: &Rules) -> Duration {
    Duration::from_secs(rules.ticks_per_snapshot.into()) / rules.tick_rate.into()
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
