//! Why a connection or a snake ended, as numbers that never change.

use krait_proto::Cause;
use krait_proto::client::{DialError, Disconnect, Reason};

/// Why a client is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum KraitReason {
    /// No reason, or one that this release has no number for.
    Other = 0,
    /// The server is stopping.
    Shutdown = 1,
    /// The client chose to leave.
    Left = 2,
    /// The server fell silent.
    TimedOut = 3,
    /// The connection could not keep up.
    TooSlow = 4,
    /// An operator removed the player.
    Kicked = 5,
    /// The player or address may not join.
    Banned = 6,
    /// A newer connection took this one's place.
    Replaced = 7,
    /// The server says that the client broke the protocol.
    ProtocolError = 8,
    /// Every seat is taken.
    Full = 9,
    /// The server is overloaded for now.
    Busy = 10,
    /// The name breaks the rules.
    BadName = 11,
    /// The server needs a join token.
    TokenMissing = 12,
    /// The token's time is over.
    TokenExpired = 13,
    /// The token is damaged or wrongly signed.
    TokenForged = 14,
    /// The token has been used before.
    TokenReused = 15,
    /// The token is for another server, or for this one before it restarted.
    TokenForOtherBoot = 16,
    /// The token does not grant the role asked for.
    RoleNotAllowed = 17,
    /// The server is about to stop, and takes no new players.
    Draining = 18,
    /// The client's address has as many connections as it may.
    TooManyFromAddress = 19,
    /// The two ends speak different versions of the protocol.
    WrongVersion = 20,
    /// Nothing came back from that address.
    NoAnswer = 21,
    /// The server answered, but the handshake did not finish in time.
    Unfinished = 22,
    /// The server's key is not the pinned one.
    WrongKey = 23,
    /// The server broke the protocol.
    BadServer = 24,
    /// The room's game does not admit the player. The event's `text` says why.
    Refused = 25,
    /// The server is restarting, and has kept the seat. Only RECONNECTING has this reason.
    Restarting = 26,
    /// The room was full, and the player had long been dead or idle.
    Idle = 27,
}

impl From<&Disconnect> for KraitReason {
    fn from(why: &Disconnect) -> Self {
        match *why {
            Disconnect::Ended(reason) | Disconnect::Dial(DialError::Refused(reason)) => reason.into(),
            Disconnect::Dial(DialError::NoAnswer) => Self::NoAnswer,
            Disconnect::Dial(DialError::Unfinished) => Self::Unfinished,
            Disconnect::Dial(DialError::WrongKey { .. }) => Self::WrongKey,
            Disconnect::BadServer(_) => Self::BadServer,
            _ => Self::Other,
        }
    }
}

impl From<Reason> for KraitReason {
    fn from(reason: Reason) -> Self {
        match reason.without_words() {
            Reason::Shutdown => Self::Shutdown,
            Reason::Left => Self::Left,
            Reason::TimedOut => Self::TimedOut,
            Reason::TooSlow => Self::TooSlow,
            Reason::Kicked => Self::Kicked,
            Reason::Banned => Self::Banned,
            Reason::Replaced => Self::Replaced,
            Reason::ProtocolError => Self::ProtocolError,
            Reason::Full => Self::Full,
            Reason::Busy => Self::Busy,
            Reason::BadName => Self::BadName,
            Reason::TokenMissing => Self::TokenMissing,
            Reason::TokenExpired => Self::TokenExpired,
            Reason::TokenForged => Self::TokenForged,
            Reason::TokenReused => Self::TokenReused,
            Reason::TokenForOtherBoot => Self::TokenForOtherBoot,
            Reason::RoleNotAllowed => Self::RoleNotAllowed,
            Reason::Draining => Self::Draining,
            Reason::TooManyFromAddress => Self::TooManyFromAddress,
            Reason::WrongVersion { .. } => Self::WrongVersion,
            Reason::Refused(_) => Self::Refused,
            Reason::Restarting => Self::Restarting,
            Reason::Idle => Self::Idle,
            _ => Self::Other,
        }
    }
}

/// What a snake died of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum KraitCause {
    /// No cause, or one that this release has no number for.
    Other = 0,
    /// Its head left the world.
    Wall = 1,
    /// Its head met another snake's body.
    Body = 2,
    /// Its head met another head.
    HeadOn = 3,
    /// Its head met its own body, under pivot steering.
    OwnBody = 4,
    /// Its player left the room.
    Left = 5,
    /// Its head left the game's boundary.
    Boundary = 6,
    /// The game ended it. The event's `text` has the words that follow the victim's name.
    Game = 7,
}

impl From<Cause> for KraitCause {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Wall => Self::Wall,
            Cause::Body => Self::Body,
            Cause::HeadOn => Self::HeadOn,
            Cause::OwnBody => Self::OwnBody,
            Cause::Left => Self::Left,
            Cause::Boundary => Self::Boundary,
            Cause::Game => Self::Game,
            _ => Self::Other,
        }
    }
}
