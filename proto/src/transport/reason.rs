//! Why a connection was refused or ended.

use std::fmt;

use crate::text::Phrase;

/// Why a connection was refused or ended. It displays as a phrase for people.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// The server is stopping.
    Shutdown,
    /// The client chose to leave.
    Left,
    /// The other end fell silent.
    TimedOut,
    /// The other end does not acknowledge what it is sent, or not fast enough.
    TooSlow,
    /// An operator removed the player.
    Kicked,
    /// The player or address may not join.
    Banned,
    /// A newer connection took this one's place.
    Replaced,
    /// The other end sent something that the protocol does not allow.
    ProtocolError,
    /// Every seat is taken.
    Full,
    /// The server is overloaded for now.
    Busy,
    /// The name breaks the rules.
    BadName,
    /// The server needs a join token and got none.
    TokenMissing,
    /// The token's time is over.
    TokenExpired,
    /// The token is damaged, or was not signed by the server's backend.
    TokenForged,
    /// The token has been used before.
    TokenReused,
    /// The token is for another server, or for this one before it restarted.
    TokenForOtherBoot,
    /// The token does not grant the role asked for.
    RoleNotAllowed,
    /// The server takes no new players because it is about to stop.
    Draining,
    /// The client's address has as many connections as it may.
    TooManyFromAddress,
    /// The two ends speak different versions of the protocol.
    WrongVersion {
        /// The client's version.
        client: u16,
        /// The server's version.
        server: u16,
    },
    /// A code from a later release.
    Unknown(u8),
    /// The room's game does not admit the player, and says why.
    Refused(Phrase),
    /// The server has saved the room, and is about to take it up again. A client dials again by itself.
    Restarting,
    /// The room was full, and the player had long been dead or idle.
    Idle,
    /// [`Self::Kicked`], with the operator's words.
    KickedFor(Phrase),
    /// [`Self::Banned`], with the operator's words or how long it lasts.
    BannedFor(Phrase),
}

const WRONG_VERSION_CODE: u8 = 0;
const REFUSED_CODE: u8 = 20;

/// Wire codes, names and phrases of the reasons that carry no detail. Codes never change.
const PLAIN: [(u8, Reason, &str, &str); 21] = [
    (1, Reason::Shutdown, "shutdown", "the server is shutting down"),
    (2, Reason::Left, "left", "the player left"),
    (3, Reason::TimedOut, "timed_out", "the connection timed out"),
    (4, Reason::TooSlow, "too_slow", "the connection is too slow to keep up"),
    (5, Reason::Kicked, "kicked", "removed by the server's operator"),
    (6, Reason::Banned, "banned", "banned from this server"),
    (7, Reason::Replaced, "replaced", "a newer connection replaced this one"),
    (8, Reason::ProtocolError, "protocol_error", "a message broke the protocol"),
    (9, Reason::Full, "full", "the room is full"),
    (10, Reason::Busy, "busy", "the server is too busy; try again shortly"),
    (11, Reason::BadName, "bad_name", "that name is not allowed"),
    (12, Reason::TokenMissing, "token_missing", "this server needs a join token"),
    (13, Reason::TokenExpired, "token_expired", "the join token has expired"),
    (14, Reason::TokenForged, "token_forged", "the join token is damaged or wrongly signed"),
    (15, Reason::TokenReused, "token_reused", "the join token has already been used"),
    (16, Reason::TokenForOtherBoot, "token_for_other_boot", "the join token is for another server or boot"),
    (17, Reason::RoleNotAllowed, "role_not_allowed", "the join token does not allow that role"),
    (18, Reason::Draining, "draining", "the server is about to stop and takes no new players"),
    (19, Reason::TooManyFromAddress, "too_many_from_address", "too many connections from this address"),
    (21, Reason::Restarting, "restarting", "the server is restarting"),
    (22, Reason::Idle, "idle", "idle for too long in a full room"),
];

impl Reason {
    fn row(self) -> Option<(u8, Reason, &'static str, &'static str)> {
        PLAIN.into_iter().find(|row| row.1 == self.without_words())
    }

    /// [`Self::Kicked`] or [`Self::Banned`] for either with words, and any other reason as it is.
    pub fn without_words(self) -> Self {
        match self {
            Self::KickedFor(_) => Self::Kicked,
            Self::BannedFor(_) => Self::Banned,
            _ => self,
        }
    }

    /// The number that stands for this reason on the wire.
    pub fn code(self) -> u8 {
        match self {
            Self::Unknown(code) => code,
            Self::Refused(_) => REFUSED_CODE,
            _ => self.row().map_or(WRONG_VERSION_CODE, |row| row.0),
        }
    }

    /// A fixed name in snake case, for logs and metric labels.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown(_) => "unknown",
            Self::Refused(_) => "refused",
            _ => self.row().map_or("wrong_version", |row| row.2),
        }
    }

    /// The bytes that follow the code.
    pub(super) fn detail(self) -> Vec<u8> {
        match self {
            Self::WrongVersion { client, server } => [client, server].map(u16::to_be_bytes).concat(),
            Self::Refused(phrase) | Self::KickedFor(phrase) | Self::BannedFor(phrase) => {
                phrase.as_str().into()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn decode(code: u8, detail: &[u8]) -> Self {
        let phrase = || Phrase::new(&String::from_utf8_lossy(detail));
        match (code, PLAIN.iter().find(|row| row.0 == code).map(|row| row.1), detail) {
            (WRONG_VERSION_CODE, _, &[a, b, c, d, ..]) => {
                Self::WrongVersion { client: u16::from_be_bytes([a, b]), server: u16::from_be_bytes([c, d]) }
            }
            (REFUSED_CODE, ..) => Self::Refused(phrase()),
            (_, Some(Self::Kicked), [_, ..]) => Self::KickedFor(phrase()),
            (_, Some(Self::Banned), [_, ..]) => Self::BannedFor(phrase()),
            (_, plain, _) => plain.unwrap_or(Self::Unknown(code)),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.row()) {
            (Self::KickedFor(why) | Self::BannedFor(why), Some((.., phrase))) => {
                write!(f, "{phrase}: {}", why.as_str())
            }
            (_, Some((.., phrase))) => f.write_str(phrase),
            (Self::Refused(phrase), _) => f.write_str(phrase.as_str()),
            (Self::WrongVersion { client, server }, _) => {
                write!(f, "the client speaks protocol version {client} and the server version {server}")
            }
            _ => write!(f, "a reason that this version does not know (code {})", self.code()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_decodes_to_a_reason_with_that_code() {
        for code in 0..=u8::MAX {
            assert_eq!(Reason::decode(code, &[0, 1, 0, 2]).code(), code);
        }
        assert_eq!(Reason::decode(200, &[]), Reason::Unknown(200));
        assert!(Reason::Unknown(200).to_string().contains("200"));
    }

    #[test]
    fn a_wrong_version_names_both() {
        let reason = Reason::WrongVersion { client: 300, server: 7 };
        assert_eq!(Reason::decode(reason.code(), &reason.detail()), reason);
        assert_eq!(reason.to_string(), "the client speaks protocol version 300 and the server version 7");
    }
}
