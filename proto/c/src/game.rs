//! What a room's game adds to a scene, and chat.

use std::ffi::c_char;

use krait_proto::Team;
use krait_proto::client::{Audience, Circle, Scene};

use crate::boundary::{KraitResult, c_text, null, read_text, size, write_struct};
use crate::client::{KraitClient, send_failure, with_client};
use crate::room_status::milliseconds;
use crate::scene::KraitPoint;
use crate::{KRAIT_MAX_STATE_BYTES, KRAIT_TEAMS, KRAIT_TEXT_BYTES};

pub(crate) fn team_to_c(team: Option<Team>) -> i32 {
    team.map_or(-1, |team| team.0.into())
}

/// A circle in the world. It never gains a field, so it has no `size`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitCircle {
    /// Its middle.
    pub centre: KraitPoint,
    /// Half its width.
    pub radius: f32,
}

impl From<Option<Circle>> for KraitCircle {
    fn from(circle: Option<Circle>) -> Self {
        let Circle { centre, radius } = circle.unwrap_or_default();
        Self { centre: (&centre).into(), radius }
    }
}

/// What the room's game has published, and what holds for this client. A room without a game has nothing.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitGame {
    /// sizeof(KraitGame)
    pub size: u32,
    /// What the game's timer has left. It is negative without one.
    pub time_left_ms: f32,
    /// The team of the player's snake, or of their last one; or -1.
    pub team: i32,
    /// How many of `team_scores` count.
    pub team_count: u32,
    /// By team.
    pub team_scores: [u32; KRAIT_TEAMS],
    /// A head that leaves it dies.
    pub boundary: KraitCircle,
    /// Where the boundary is going, or is once it has stopped.
    pub boundary_goal: KraitCircle,
    /// A harmless place that the game points out. Without one, its radius is 0.
    pub zone: KraitCircle,
    /// The bytes in `data`.
    pub data_length: u32,
    /// Whether `boundary` and `boundary_goal` are set.
    pub has_boundary: u8,
    /// Whether snakes of one team can kill each other.
    pub friendly_collisions: u8,
    /// Whether the player has asked for a snake and the game keeps them watching.
    pub held: u8,
    /// Whether the room has chat, and this client is not muted.
    pub may_chat: u8,
    /// What is going on, such as "Round 2". It has no control characters, but may look like markup.
    pub phase: [c_char; KRAIT_TEXT_BYTES],
    /// News to show large, such as "Red wins". It is usually empty.
    pub banner: [c_char; KRAIT_TEXT_BYTES],
    /// The game's own.
    pub data: [u8; KRAIT_MAX_STATE_BYTES],
}

impl From<&Scene> for KraitGame {
    fn from(scene @ Scene { game, .. }: &Scene) -> Self {
        Self {
            size: size::<Self>(),
            time_left_ms: game.time_left.map_or(-1.0, milliseconds),
            team: team_to_c(scene.team),
            team_count: game.team_scores.len() as u32,
            team_scores: std::array::from_fn(|team| game.team_scores.get(team).copied().unwrap_or(0)),
            boundary: game.boundary.into(),
            boundary_goal: game.boundary_goal.into(),
            zone: game.zone.into(),
            data_length: game.data.len() as u32,
            has_boundary: game.boundary.is_some().into(),
            friendly_collisions: game.friendly_collisions.into(),
            held: scene.held.into(),
            may_chat: scene.may_chat.into(),
            phase: c_text(&game.phase),
            banner: c_text(&game.banner),
            data: std::array::from_fn(|index| game.data.get(index).copied().unwrap_or(0)),
        }
    }
}

/// Gives the game's part of the last scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_game(client: Option<&mut KraitClient>, game: *mut KraitGame) -> KraitResult {
    with_client(client, |client| {
        let last = || Ok(client.scene_copy.game.unwrap_or_else(|| (&Scene::default()).into()));
        // SAFETY: the header's contract.
        unsafe { write_struct(game, "game", last) }
    })
}

/// The colour of a team, as 0xRRGGBB.
#[unsafe(no_mangle)]
pub extern "C" fn krait_team_colour(team: u8) -> u32 {
    Team(team).colour()
}

/// Queues a line of chat of up to KRAIT_MAX_CHAT_CHARS characters, to the room or to the player's team.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn krait_say(
    client: Option<&mut KraitClient>,
    text: *const c_char,
    team_only: u8,
) -> KraitResult {
    with_client(client, |client| {
        // SAFETY: the header's contract.
        let text = unsafe { read_text(text, "text") }?.ok_or_else(|| null("text"))?;
        client
            .inner
            .say(if team_only == 0 { Audience::Room } else { Audience::Team }, text)
            .map_err(send_failure)
    })
}
