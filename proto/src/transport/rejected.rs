//! Why a datagram was dropped.

/// Why a datagram was dropped. Anyone can cause these at any rate: count them, do not log them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("datagram dropped: {}", self.name())]
#[non_exhaustive]
pub enum Rejected {
    /// Empty, cut short or not of this protocol.
    Malformed,
    /// Longer than [`MAX_DATAGRAM_BYTES`](super::MAX_DATAGRAM_BYTES).
    Oversized,
    /// For a connection that does not exist, or no longer.
    UnknownConnection,
    /// Forged or damaged.
    Unauthentic,
    /// Seen before, or too old to tell.
    Replayed,
    /// A handshake whose cookie is forged, stale or for another address.
    BadCookie,
    /// A handshake in another version of the protocol. It was answered with a refusal.
    WrongVersion,
    /// A handshake from an address that has all the connections it may. It was answered with a refusal.
    TooManyFromAddress,
    /// A handshake beyond its address's share, or beyond the queue. The client will try again.
    Throttled,
    /// Beyond the link's receive budget.
    Flood,
    /// It carried messages while too many earlier ones were still unread. They will be sent again.
    Backlog,
    /// Authentic, but against the protocol. This ends the link.
    ProtocolError,
    /// For a link that has ended.
    Closed,
}

impl Rejected {
    /// Every kind, so that `ALL[kind.index()] == kind`.
    pub const ALL: &[Self] = &[
        Self::Malformed,
        Self::Oversized,
        Self::UnknownConnection,
        Self::Unauthentic,
        Self::Replayed,
        Self::BadCookie,
        Self::WrongVersion,
        Self::TooManyFromAddress,
        Self::Throttled,
        Self::Flood,
        Self::Backlog,
        Self::ProtocolError,
        Self::Closed,
    ];

    /// The kind's place in an array of counters as long as [`ALL`](Self::ALL).
    pub fn index(self) -> usize {
        self as usize
    }

    /// A fixed name in snake case, for metric labels.
    pub fn name(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::Oversized => "oversized",
            Self::UnknownConnection => "unknown_connection",
            Self::Unauthentic => "unauthentic",
            Self::Replayed => "replayed",
            Self::BadCookie => "bad_cookie",
            Self::WrongVersion => "wrong_version",
            Self::TooManyFromAddress => "too_many_from_address",
            Self::Throttled => "throttled",
            Self::Flood => "flood",
            Self::Backlog => "backlog",
            Self::ProtocolError => "protocol_error",
            Self::Closed => "closed",
        }
    }
}
