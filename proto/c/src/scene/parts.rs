//! The structs of a scene, and how each is made from the client's own.

use std::ffi::c_char;

use krait_proto::client::{Effects, Identity, Leader, Pellet, Point, Scene, Snake};
use krait_proto::{PlayerId, SnakeId};

use crate::KRAIT_NAME_BYTES;
use crate::boundary::{c_text, size};
use crate::game::team_to_c;
use crate::room_status::milliseconds;

/// One life of one snake. 0 is no snake.
pub type KraitSnakeId = u64;

pub(crate) fn snake_to_c(id: Option<SnakeId>) -> KraitSnakeId {
    id.map_or(0, |id| (u64::from(id.slot) << 16 | u64::from(id.generation)) + 1)
}

pub(crate) fn snake_from_c(id: KraitSnakeId) -> Option<SnakeId> {
    id.checked_sub(1).map(|bits| SnakeId { slot: (bits >> 16) as u32, generation: bits as u16 })
}

pub(crate) fn player_to_c(player: Option<PlayerId>) -> i64 {
    player.map_or(-1, |player| player.0.into())
}

/// A place in the world. It never gains a field, so it has no `size`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct KraitPoint {
    /// From the left wall.
    pub x: f32,
    /// From the top wall.
    pub y: f32,
}

impl From<&Point> for KraitPoint {
    fn from(&Point { x, y }: &Point) -> Self {
        Self { x, y }
    }
}

/// A snake and whose it is. It never gains a field, so it has no `size`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitIdentity {
    /// This life of the snake.
    pub id: KraitSnakeId,
    /// The room's number for its player, or -1 for a bot.
    pub player: i64,
    /// It has no control characters, but may look like markup. It is empty until the server has told it.
    pub name: [c_char; KRAIT_NAME_BYTES],
}

impl KraitIdentity {
    pub(crate) fn nobody() -> Self {
        Self { id: snake_to_c(None), player: player_to_c(None), name: [0; _] }
    }
}

impl From<&Identity> for KraitIdentity {
    fn from(who: &Identity) -> Self {
        Self { id: snake_to_c(Some(who.id)), player: player_to_c(who.player), name: c_text(&who.name) }
    }
}

/// The outline of what there is to draw at one instant. It is empty until the first snapshot.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitScene {
    /// sizeof(KraitScene)
    pub size: u32,
    /// The snakes in and near the view, for krait_snake. Their order holds from frame to frame.
    pub snake_count: u32,
    /// The pellets in and near the view, for krait_pellet.
    pub pellet_count: u32,
    /// The places on the leaderboard, best first, for krait_leader.
    pub leader_count: u32,
    /// The snake that the camera follows: the player's, their killer, or a spectator's choice.
    pub focus: KraitSnakeId,
    /// The middle of the view.
    pub camera: KraitPoint,
    /// The width that the server lets the player see. Show no more, or things pop in at the edge.
    pub view_width: f32,
    /// The height that goes with it.
    pub view_height: f32,
    /// The index of the player's snake, or -1 without one.
    pub own_index: i32,
    /// While the player is dead, how long until they may respawn. Else it is negative.
    pub respawn_in_ms: f32,
    /// The player's score; after a death, the last one.
    pub score: u32,
    /// The player's place, from 1; 0 without a snake.
    pub rank: u32,
    /// The player's kills.
    pub kills: u32,
    /// Players in the room.
    pub room_players: u32,
    /// Snakes in the room, bots included.
    pub room_snakes: u32,
    /// Zeros.
    pub reserved: [u8; 4],
}

impl From<&Scene> for KraitScene {
    fn from(scene: &Scene) -> Self {
        Self {
            size: size::<Self>(),
            snake_count: scene.snakes.len() as u32,
            pellet_count: scene.pellets.len() as u32,
            leader_count: scene.standings.leaders.len() as u32,
            focus: snake_to_c(scene.focus),
            camera: (&scene.camera).into(),
            view_width: scene.view_size[0],
            view_height: scene.view_size[1],
            own_index: scene.snakes.iter().rposition(|snake| snake.own).map_or(-1, |index| index as i32),
            respawn_in_ms: scene.respawn_in.map_or(-1.0, milliseconds),
            score: scene.score,
            rank: scene.standings.rank,
            kills: scene.standings.kills,
            room_players: scene.standings.players,
            room_snakes: scene.standings.snakes,
            reserved: [0; _],
        }
    }
}

/// A snake to draw.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitSnake {
    /// sizeof(KraitSnake)
    pub size: u32,
    /// Half its width.
    pub radius: f32,
    /// Its id, player and name.
    pub who: KraitIdentity,
    /// The middle of its head.
    pub head: KraitPoint,
    /// Where its head faces.
    pub heading: f32,
    /// The points that krait_snake_segments writes.
    pub segment_count: u32,
    /// The points that krait_snake_body writes.
    pub body_count: u32,
    /// A number below KRAIT_SKINS.
    pub skin: u8,
    /// Whether it is boosting.
    pub boosting: u8,
    /// Whether it is harmless: newly spawned, or seen to die just before the player passed into it. Draw it translucent.
    pub ghost: u8,
    /// Whether it is the player's.
    pub own: u8,
    /// Whether it is only a piece of a body that has arrived ahead of the rest. Draw it with no head.
    pub piece: u8,
    /// Its speed as a percentage of the rules', while `speed_ms` is above 0.
    pub speed_percent: u8,
    /// How far it pulls pellets in its own radii, while `magnet_ms` is above 0.
    pub magnet_radii: u8,
    /// Zero.
    pub reserved: u8,
    /// Bytes of the game's own.
    pub tag: [u8; 4],
    /// Its team, whose colour its skin then has; or -1.
    pub team: i32,
    /// How much longer a game's effect on its speed lasts, or 0.
    pub speed_ms: f32,
    /// How much longer no snake can kill it, or 0.
    pub shield_ms: f32,
    /// How much longer a game's effect on its magnet lasts, or 0.
    pub magnet_ms: f32,
}

impl From<&Snake> for KraitSnake {
    fn from(snake: &Snake) -> Self {
        let Effects { speed, shield, magnet, .. } = snake.effects;
        // An effect still holds in its last tick.
        let [speed_ms, shield_ms, magnet_ms] = [speed, shield, magnet]
            .map(|effect| effect.map_or(0.0, |effect| milliseconds(effect.left).max(1.0)));
        Self {
            size: size::<Self>(),
            radius: snake.radius,
            who: (&snake.who).into(),
            head: (&snake.head).into(),
            heading: snake.heading.radians(),
            segment_count: snake.segments.len() as u32,
            body_count: snake.body.len() as u32,
            skin: snake.skin,
            boosting: snake.boosting.into(),
            ghost: snake.ghost.into(),
            own: snake.own.into(),
            piece: snake.piece.into(),
            speed_percent: speed.map_or(0, |speed| speed.amount),
            magnet_radii: magnet.map_or(0, |magnet| magnet.amount),
            reserved: 0,
            tag: snake.tag,
            team: team_to_c(snake.team),
            speed_ms,
            shield_ms,
            magnet_ms,
        }
    }
}

/// A pellet to draw.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitPellet {
    /// sizeof(KraitPellet)
    pub size: u32,
    /// Its radius at rest.
    pub radius: f32,
    /// Its middle. A swallowed pellet is already on its way into the mouth.
    pub position: KraitPoint,
    /// The snake that has just eaten it, or 0.
    pub swallowed_by: KraitSnakeId,
    /// From 0, where it was caught, to 1, in the mouth.
    pub swallow_progress: f32,
    /// It lasts as long as the pellet, so it can pick a colour. Pellets far apart may share one.
    pub id: u16,
    /// The points that it gives.
    pub worth: u16,
    /// 0 for an ordinary pellet, or one of the game's own kinds, from 1 to 15.
    pub kind: u8,
    /// Zeros.
    pub reserved: [u8; 7],
}

impl From<&Pellet> for KraitPellet {
    fn from(pellet: &Pellet) -> Self {
        Self {
            size: size::<Self>(),
            radius: pellet.radius,
            position: (&pellet.position).into(),
            swallowed_by: snake_to_c(pellet.swallowed.map(|swallow| swallow.by)),
            swallow_progress: pellet.swallowed.map_or(0.0, |swallow| swallow.progress),
            id: pellet.id.0,
            worth: pellet.worth,
            kind: pellet.kind,
            reserved: [0; _],
        }
    }
}

/// A place on the leaderboard.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct KraitLeader {
    /// sizeof(KraitLeader)
    pub size: u32,
    /// Its score.
    pub score: u32,
    /// Its id, player and name.
    pub who: KraitIdentity,
    /// Whether it is the player's.
    pub own: u8,
    /// Zeros.
    pub reserved: [u8; 7],
}

impl From<&Leader> for KraitLeader {
    fn from(leader: &Leader) -> Self {
        Self {
            size: size::<Self>(),
            score: leader.score,
            who: (&leader.who).into(),
            own: leader.own.into(),
            reserved: [0; _],
        }
    }
}
