//! The control messages on the reliable channel: one byte of kind, then a bitcode body.
//!
//! A body never changes shape. The protocol grows by new kinds, which older readers skip.
//! Bodies hold only fixed-size values and text, so none decodes into much more than its own size.

use bitcode::{Buffer, Decode, Encode};

use crate::bits::Malformed;
use crate::boundary::Boundary;
pub use crate::game::{LEADERS, Leader, SKINS, Who};
pub use crate::name::bot_name;
use crate::{PlayerId, Rules, SnakeId, Team};

/// The most bytes in a game's own message.
pub const MAX_CUSTOM_BYTES: usize = 480;
/// The most bytes of a game's own in the room's state.
pub const MAX_STATE_BYTES: usize = 64;
/// Squares along each side of the minimap.
pub const MINIMAP_SIDE: usize = 48;

/// What a client comes for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
#[non_exhaustive]
pub enum Role {
    /// To steer a snake.
    #[default]
    Player,
    /// To watch.
    Spectator,
}

/// What a snake died of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// Its head left the world.
    Wall,
    /// Its head met another snake's body.
    Body,
    /// Its head met another head, and pointed at it the more directly, or about equally.
    HeadOn,
    /// Its head met its own body, under pivot steering.
    OwnBody,
    /// Its player left the room.
    Left,
    /// Its head left the circle that the game had set.
    Boundary,
    /// The game ended it, for a reason of its own.
    Game,
}

/// A client's first message.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Join {
    pub name: String,
    pub skin: u8,
    pub role: Role,
    /// Whether snapshots should carry checksums.
    pub verify: bool,
    /// The text of a join token, or nothing.
    pub token: Vec<u8>,
    /// From an earlier [`Welcome`], to take that seat again.
    pub resume: Option<ResumeKey>,
}

/// The secret that lets a player who timed out take their seat again.
pub type ResumeKey = [u8; 16];

/// The server's first message. Snapshots start once the client answers with inputs, even with none in them.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Welcome {
    pub player: PlayerId,
    /// The name and role in force, which a token may have fixed.
    pub name: String,
    pub role: Role,
    pub rules: Rules,
    pub resume: ResumeKey,
}

/// A death: the client's own, one that it caused, or one in its view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Obituary {
    pub tick: u64,
    pub victim: Who,
    pub killer: Option<Who>,
    pub cause: Cause,
    pub score: u32,
}

/// Where the snake of the next [`Obituary`] died.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Impact {
    pub head: Pixel,
    pub contact: Pixel,
}

/// A place inside the walls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Pixel {
    pub x: u32,
    pub y: u32,
}

/// The answer to [`ToServer::WhoIs`].
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct PlayerName {
    pub player: PlayerId,
    /// Empty if the room no longer knows them.
    pub name: String,
}

/// The leaderboard, and the client's own place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Standings {
    /// Best first.
    pub leaders: [Option<Leader>; LEADERS],
    /// From 1; 0 without a snake.
    pub rank: u32,
    pub kills: u32,
    pub players: u32,
    pub snakes: u32,
}

/// One bit for each square of the world, in rows from the top left, lowest bit first.
/// A square is lit when it holds more snake than the average square.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Minimap(pub [u8; MINIMAP_SIDE * MINIMAP_SIDE / 8]);

impl Default for Minimap {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Minimap {
    pub fn is_lit(&self, column: usize, row: usize) -> bool {
        let square = row * MINIMAP_SIDE + column;
        self.0[square / 8] >> (square % 8) & 1 == 1
    }
}

/// What a game has published. Each replaces the last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct GameState {
    pub phase: String,
    pub banner: String,
    /// When the timer runs out.
    pub end_tick: Option<u64>,
    /// How many of `team_scores` count.
    pub teams: u8,
    pub team_scores: [u32; Team::COUNT as usize],
    pub friendly_collisions: bool,
    pub boundary: Option<Boundary>,
    pub zone: Option<crate::boundary::Circle>,
    pub data: Vec<u8>,
}

/// What holds for one client alone. Until one comes, it is the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct SeatState {
    /// That of their last snake.
    pub team: Option<Team>,
    /// Whether they have asked for a snake, and the game keeps them watching.
    pub held: bool,
    pub may_chat: bool,
}

/// A line that a client sends.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Say {
    pub team_only: bool,
    pub text: String,
}

/// A line that a client is shown.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct ChatLine {
    /// `None`, with an empty name, where the room itself speaks.
    pub player: Option<PlayerId>,
    pub name: String,
    pub team_only: bool,
    pub text: String,
}

/// Encodes and decodes messages, keeping its buffers between them.
#[derive(Default)]
pub struct Codec {
    bitcode: Buffer,
    bytes: Vec<u8>,
}

macro_rules! messages {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $kind:literal => $variant:ident($body:ty),)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        pub enum $name {
            $($(#[$variant_doc])* $variant($body),)*
        }

        impl $name {
            pub fn encode<'a>(&self, codec: &'a mut Codec) -> &'a [u8] {
                let (kind, body) = match self {
                    $(Self::$variant(body) => ($kind, codec.bitcode.encode(body)),)*
                };
                codec.bytes.clear();
                codec.bytes.push(kind);
                codec.bytes.extend_from_slice(body);
                &codec.bytes
            }

            /// Gives `None` for a kind from a later release.
            pub fn decode(bytes: &[u8], codec: &mut Codec) -> Result<Option<Self>, Malformed> {
                let (kind, body) = bytes.split_first().ok_or(Malformed("an empty message"))?;
                let message = match kind {
                    $($kind => codec.bitcode.decode(body).map(Self::$variant),)*
                    _ => return Ok(None),
                };
                message.map(Some).map_err(|_| Malformed("a message's body does not match its kind"))
            }
        }
    };
}

messages! {
    /// What a client tells the server.
    ToServer {
        0 => Join(Join),
        /// Asks for a new snake, as soon as the rules allow.
        1 => Respawn(()),
        /// Asks for a player's name.
        2 => WhoIs(PlayerId),
        /// Tells a spectator's view to follow a snake or, with `None`, the leader.
        3 => Follow(Option<SnakeId>),
        /// A game's own message, of at most [`MAX_CUSTOM_BYTES`].
        4 => Custom(Vec<u8>),
        /// The newest payload version that the client reads. It goes straight after [`Join`], in the same datagram.
        5 => Offer(u8),
        6 => Say(Say),
    }
}

messages! {
    /// What the server tells a client.
    ToClient {
        0 => Welcome(Welcome),
        1 => Obituary(Obituary),
        2 => PlayerName(PlayerName),
        3 => Standings(Standings),
        4 => Minimap(Minimap),
        /// A game's own message, of at most [`MAX_CUSTOM_BYTES`].
        5 => Custom(Vec<u8>),
        /// The payload version that the server will use, where that is not 1. It goes just before [`Welcome`].
        6 => PayloadVersion(u8),
        7 => Impact(Impact),
        8 => GameState(GameState),
        9 => SeatState(SeatState),
        10 => ChatLine(ChatLine),
        /// Why the game ended the snake of the next [`Obituary`].
        11 => CauseText(String),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_its_bytes() {
        let codec = &mut Codec::default();
        let message = ToServer::WhoIs(PlayerId(7));
        assert_eq!(message.encode(codec), [2, 4, 7]);
        assert_eq!(ToServer::decode(&[2, 4, 7], codec), Ok(Some(message)));
    }

    #[test]
    fn a_later_kind_is_skipped_and_a_cut_body_is_an_error() {
        let codec = &mut Codec::default();
        assert_eq!(ToClient::decode(&[200, 1, 2], codec), Ok(None));
        assert!(ToClient::decode(&[0, 1], codec).is_err());
        assert!(ToClient::decode(&[], codec).is_err());
    }
}
