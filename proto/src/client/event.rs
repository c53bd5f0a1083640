//! What a client reports: events, its status and its statistics.

use std::collections::VecDeque;
use std::time::Duration;

use super::Point;
use crate::message::{self, MAX_CUSTOM_BYTES};
use crate::text::{MAX_CHAT_CHARS, make_plain};
use crate::transport::{DialError, Reason};
use crate::{Cause, Name, PlayerId, SnakeId};

/// Events that wait to be taken. Past this the oldest is dropped.
const MAX_EVENTS: usize = 4096;

/// Something that happened once.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The server gave the client a seat. After [`Event::Reconnecting`], it is a new one: the old was lost.
    Joined,
    /// The player has a new snake.
    Spawned(SnakeId),
    /// The player's snake died.
    Died(Death),
    /// The player's snake killed another.
    Killed(Death),
    /// Another snake died in view.
    Witnessed(Death),
    /// A game's own message from the server.
    Custom(Vec<u8>),
    /// The connection was lost or the server is restarting, and the client is dialling again to take its seat back.
    Reconnecting,
    /// The client has its old seat back.
    Resumed,
    /// The client is closed for good. This is always the last event.
    Disconnected(Disconnect),
    /// Someone said something. The client's own lines come back too.
    Chat(ChatLine),
}

/// Whom a line of chat is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Audience {
    /// Everyone.
    Room,
    /// The speaker's team.
    Team,
}

/// A line of chat. Its text has no control characters, but may look like markup.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChatLine {
    /// `None` where the room itself speaks, as to say why a line was not passed on.
    pub player: Option<PlayerId>,
    /// The speaker's name, or nothing for the room.
    pub name: String,
    /// Whom it was sent to.
    pub audience: Audience,
    /// What was said.
    pub text: String,
}

impl From<message::ChatLine> for ChatLine {
    fn from(message::ChatLine { player, name, team_only, text }: message::ChatLine) -> Self {
        let audience = if team_only { Audience::Team } else { Audience::Room };
        Self {
            player,
            name: make_plain(&name, Name::MAX_CHARS),
            audience,
            text: make_plain(&text, MAX_CHAT_CHARS),
        }
    }
}

/// How a snake died.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Death {
    /// The snake that died.
    pub victim: Identity,
    /// The snake that it ran into, if any.
    pub killer: Option<Identity>,
    /// What it died of.
    pub cause: Cause,
    /// The victim's last score.
    pub score: u32,
    /// The server's tick in which it died.
    pub tick: u64,
    /// Where it died. A server of the first release does not say.
    pub impact: Option<Impact>,
    /// For [`Cause::Game`], the game's words for it, which follow the victim's name: "ran out of time".
    pub cause_text: String,
}

/// Where a snake died. News of that takes a moment, so its head has been drawn a little further by then.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Impact {
    /// The middle of its head.
    pub head: Point,
    /// Where that touched the body, head or wall that killed it.
    pub contact: Point,
}

// The points are whole pixels, and so never NaN.
impl Eq for Impact {}

impl From<message::Impact> for Impact {
    fn from(message::Impact { head, contact }: message::Impact) -> Self {
        let [head, contact] = [head, contact].map(|pixel| Point { x: pixel.x as f32, y: pixel.y as f32 });
        Self { head, contact }
    }
}

/// A snake and whose it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// This life of the snake.
    pub id: SnakeId,
    /// `None` for a bot.
    pub player: Option<PlayerId>,
    /// It keeps the rules of a [`Name`](crate::Name), and is empty for the round trip that it takes to ask.
    pub name: String,
}

/// Why a client is closed. It displays as a phrase for people.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Disconnect {
    /// No connection came about.
    #[error(transparent)]
    Dial(#[from] DialError),
    /// The server refused the client or said goodbye, the connection timed out, or the client left.
    #[error("{0}")]
    Ended(Reason),
    /// The server sent what the protocol does not allow.
    #[error("the server broke the protocol: {0}")]
    BadServer(String),
}

/// Where a client stands with the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has no seat yet.
    Connecting,
    /// It has a seat.
    Joined,
    /// It has lost its connection, and is dialling again.
    Reconnecting,
    /// It is over. Make a new client to try again.
    Closed,
}

/// Why a game's own message, or a line of chat, was not queued.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// It is longer than [`MAX_CUSTOM_BYTES`].
    #[error("a message is at most {MAX_CUSTOM_BYTES} bytes")]
    TooLarge,
    /// Too many earlier messages still wait for the server's acknowledgement.
    #[error("too many messages already wait to be sent")]
    Full,
    /// The client has no seat at the moment.
    #[error("the client is not in a room")]
    NotJoined,
    /// The line is empty, too long, or has a control character.
    #[error("a line of chat has 1 to {MAX_CHAT_CHARS} characters, and no control characters")]
    BadLine,
    /// The room has no chat, or the client is muted.
    #[error("the room has no chat, or has muted this client")]
    NoChat,
}

/// How the connection is doing. Counts run from the client's creation, across reconnections.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// The smoothed round trip.
    pub rtt: Duration,
    /// The newest sample of the round trip.
    pub latest_rtt: Duration,
    /// How far snapshots arrive from their schedule, on average.
    pub jitter: Duration,
    /// The recent share of datagrams to the server that was lost, from 0 to 1.
    pub loss_up: f32,
    /// The recent share of datagrams from the server that was lost or overtaken, from 0 to 1.
    pub loss_down: f32,
    /// How far a player's scene runs ahead of the snapshots as they arrive.
    pub lead: Duration,
    /// How far a spectator's scene runs behind the snapshots as they arrive. It is zero for a player.
    pub interpolation_delay: Duration,
    /// How far the newest snapshot moved the predicted head, in pixels.
    pub correction_px: f32,
    /// UDP payload sent after the handshake, encryption included.
    pub sent_bytes: u64,
    /// UDP payload received after the handshake, encryption included.
    pub received_bytes: u64,
    /// Snapshots decoded.
    pub snapshots: u64,
    /// Snapshots whose checksum matched.
    pub verified_snapshots: u64,
    /// Snapshots whose checksum did not match, or that could not be decoded.
    pub desyncs: u64,
}

/// The events that the game has not yet taken.
#[derive(Debug, Default)]
pub(super) struct Events(VecDeque<Event>);

impl Events {
    pub fn push(&mut self, event: Event) {
        if self.0.len() == MAX_EVENTS {
            self.0.pop_front();
        }
        self.0.push_back(event);
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Event> {
        self.0.pop_front()
    }
}
