//! A client's events, in their C form.

use std::ffi::c_char;

use krait_proto::client::{Audience, Death, Event};

use crate::boundary::{KraitResult, c_text, size, write_struct};
use crate::client::{KraitClient, with_client};
use crate::reason::{KraitCause, KraitReason};
use crate::scene::{KraitIdentity, KraitPoint, player_to_c, snake_to_c};
use crate::{KRAIT_MAX_MESSAGE_BYTES, KRAIT_TEXT_BYTES};

/// What an event is, and so which of its fields are set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum KraitEventKind {
    /// No event is waiting.
    None = 0,
    /// The server gave the client a seat. After RECONNECTING, it is a new one: the old was lost.
    Joined = 1,
    /// The player has a new snake: `snake.id`.
    Spawned = 2,
    /// The player's snake died: `snake`, `killer`, `cause`, `score`, `tick`, `has_place`, `head` and `contact`.
    Died = 3,
    /// The player's snake killed another, with the fields of DIED.
    Killed = 4,
    /// Another snake died in view, with the fields of DIED.
    Witnessed = 5,
    /// A game's own message from the server: `message` and `message_length`.
    Message = 6,
    /// The client is dialling again to take its seat back: `reason` is TIMED_OUT or RESTARTING.
    Reconnecting = 7,
    /// The client has its old seat back.
    Resumed = 8,
    /// The client is closed for good: `reason` and `text`. This is always the last event.
    Disconnected = 9,
    /// A line of chat: the speaker's `snake.player` and `snake.name`, `team_only`, and the line in `message`, ended by
    /// a zero byte. Where the room itself speaks, the player is -1.
    Chat = 10,
}

/// Something that happened once.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitEvent {
    /// sizeof(KraitEvent)
    pub size: u32,
    /// Which of the other fields are set.
    pub kind: KraitEventKind,
    /// The snake that spawned or died.
    pub snake: KraitIdentity,
    /// The snake that it ran into. Its id is 0 if there was none.
    pub killer: KraitIdentity,
    /// What it died of.
    pub cause: KraitCause,
    /// Its last score.
    pub score: u32,
    /// Why the client is closed, or is dialling again.
    pub reason: KraitReason,
    /// The bytes in `message`.
    pub message_length: u32,
    /// The reason as a phrase for people, or a game's words for a death.
    pub text: [c_char; KRAIT_TEXT_BYTES],
    /// Whatever the program around the room sent.
    pub message: [u8; KRAIT_MAX_MESSAGE_BYTES],
    /// The server's tick in which it died.
    pub tick: u64,
    /// The middle of its head then.
    pub head: KraitPoint,
    /// Where that touched what killed it.
    pub contact: KraitPoint,
    /// Whether `head` and `contact` are set. A server of the first release does not say.
    pub has_place: u8,
    /// Whether a line of chat went only to a team.
    pub team_only: u8,
    /// Zeros.
    pub reserved: [u8; 6],
}

impl KraitEvent {
    pub(crate) fn plain(kind: KraitEventKind) -> Self {
        Self {
            size: size::<Self>(),
            kind,
            snake: KraitIdentity::nobody(),
            killer: KraitIdentity::nobody(),
            cause: KraitCause::Other,
            score: 0,
            reason: KraitReason::Other,
            message_length: 0,
            text: [0; _],
            message: [0; _],
            tick: 0,
            head: KraitPoint { x: 0.0, y: 0.0 },
            contact: KraitPoint { x: 0.0, y: 0.0 },
            has_place: 0,
            team_only: 0,
            reserved: [0; _],
        }
    }

    fn death(kind: KraitEventKind, death: &Death) -> Self {
        Self {
            snake: (&death.victim).into(),
            killer: death.killer.as_ref().map_or_else(KraitIdentity::nobody, Into::into),
            cause: death.cause.into(),
            score: death.score,
            text: c_text(&death.cause_text),
            tick: death.tick,
            head: (&death.impact.map(|impact| impact.head).unwrap_or_default()).into(),
            contact: (&death.impact.map(|impact| impact.contact).unwrap_or_default()).into(),
            has_place: death.impact.is_some().into(),
            ..Self::plain(kind)
        }
    }

    /// `None` for an event that C has no form for.
    pub(crate) fn of(event: Event) -> Option<Self> {
        use KraitEventKind as Kind;
        Some(match event {
            Event::Joined => Self::plain(Kind::Joined),
            Event::Spawned(id) => Self {
                snake: KraitIdentity { id: snake_to_c(Some(id)), ..KraitIdentity::nobody() },
                ..Self::plain(Kind::Spawned)
            },
            Event::Died(death) => Self::death(Kind::Died, &death),
            Event::Killed(death) => Self::death(Kind::Killed, &death),
            Event::Witnessed(death) => Self::death(Kind::Witnessed, &death),
            Event::Custom(bytes) => {
                let mut event = Self { message_length: bytes.len() as u32, ..Self::plain(Kind::Message) };
                event.message.get_mut(..bytes.len())?.copy_from_slice(&bytes);
                event
            }
            Event::Chat(line) => Self {
                snake: KraitIdentity {
                    player: player_to_c(line.player),
                    name: c_text(&line.name),
                    ..KraitIdentity::nobody()
                },
                team_only: (line.audience == Audience::Team).into(),
                message: c_text::<KRAIT_MAX_MESSAGE_BYTES>(&line.text).map(|byte| byte.to_ne_bytes()[0]),
                message_length: line.text.len() as u32,
                ..Self::plain(Kind::Chat)
            },
            Event::Reconnecting => Self::plain(Kind::Reconnecting),
            Event::Resumed => Self::plain(Kind::Resumed),
            Event::Disconnected(why) => Self {
                reason: (&why).into(),
                text: c_text(&why.to_string()),
                ..Self::plain(Kind::Disconnected)
            },
            _ => return None,
        })
    }
}

/// Takes the oldest event, or gives one of kind NONE. Up to 4,096 wait; past that the oldest are dropped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_next_event(
    client: Option<&mut KraitClient>,
    event: *mut KraitEvent,
) -> KraitResult {
    with_client(client, |client| {
        let next = || {
            let event = std::iter::from_fn(|| client.inner.next_event()).find_map(KraitEvent::of);
            let event = event.unwrap_or(KraitEvent::plain(KraitEventKind::None));
            let why = client.inner.reconnect_reason().filter(|_| event.kind == KraitEventKind::Reconnecting);
            Ok(KraitEvent { reason: why.map_or(event.reason, Into::into), ..event })
        };
        // SAFETY: the header's contract.
        unsafe { write_struct(event, "event", next) }
    })
}
