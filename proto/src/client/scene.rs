//! What a game draws. Distances are in world pixels; x grows to the right and y downward.

use std::time::Duration;

use super::{Effects, GameState, Identity};
use crate::geometry::Vec2;
use crate::{Heading, PelletId, SnakeId, Team, message};

/// A place in the world.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Point {
    /// From the left wall.
    pub x: f32,
    /// From the top wall.
    pub y: f32,
}

impl Point {
    /// The straight distance to `other`.
    pub fn distance(self, other: Self) -> f32 {
        self.vector().distance(other.vector())
    }

    /// The heading that leads from here to `other`.
    pub fn heading_to(self, other: Self) -> Heading {
        Heading::toward(other.x - self.x, other.y - self.y)
    }

    pub(super) fn at(vector: Vec2) -> Self {
        Self { x: vector.x, y: vector.y }
    }

    pub(super) fn vector(self) -> Vec2 {
        Vec2::new(self.x, self.y)
    }
}

/// All there is to draw at one instant. It is empty until the first snapshot.
///
/// A player's has every snake at the tick of their own, which is ahead of the snapshots. A spectator's is a little
/// behind them, and exact.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The snakes in and near the view, in an order that holds from frame to frame. The player's comes last.
    pub snakes: Vec<Snake>,
    /// The pellets in and near the view.
    pub pellets: Vec<Pellet>,
    /// The middle of the view. It glides when it moves to another snake.
    pub camera: Point,
    /// The width and height that the server lets the player see. Show no more, or things pop in at the edge.
    pub view_size: [f32; 2],
    /// The snake that the camera follows: the player's, their killer, or a spectator's choice.
    pub focus: Option<SnakeId>,
    /// The player's score with the pellets just swallowed; after a death, the last one.
    pub score: u32,
    /// While the player is dead, how long until they may respawn. Zero means now.
    pub respawn_in: Option<Duration>,
    /// The leaderboard, as of the last second.
    pub standings: Standings,
    /// Where the snakes are, as of the last two seconds.
    pub minimap: Minimap,
    /// The phase, timer, team scores and boundary, where the room runs a game.
    pub game: GameState,
    /// The team of the player's snake, or of their last one.
    pub team: Option<Team>,
    /// Whether the player has asked for a snake and the game keeps them watching, as until the next round.
    pub held: bool,
    /// Whether the room has chat, and this client is not muted.
    pub may_chat: bool,
}

impl Scene {
    /// The player's snake, while it lives.
    pub fn own(&self) -> Option<&Snake> {
        self.snakes.last().filter(|snake| snake.own)
    }

    /// The snake with that id, if it is in view.
    pub fn snake(&self, id: SnakeId) -> Option<&Snake> {
        self.snakes.iter().find(|snake| snake.who.id == id)
    }
}

/// A snake to draw.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Snake {
    /// Its id, player and name.
    pub who: Identity,
    /// A number below [`SKINS`](super::SKINS).
    pub skin: u8,
    /// Half its width.
    pub radius: f32,
    /// Whether it is boosting.
    pub boosting: bool,
    /// Whether it is harmless: newly spawned, or seen to die just before the player passed into it. Draw it translucent.
    pub ghost: bool,
    /// Whether it is the player's.
    pub own: bool,
    /// Whether it is only a piece of a body, with no head to draw. Where a whole body cannot arrive at once, as on a
    /// narrow link, the part near the player comes first. It is listed after the snake that has the same `who` and the
    /// real head, until the part between them has come too.
    pub piece: bool,
    /// The middle of its head, and the first point of `body` and of `segments`.
    pub head: Point,
    /// Where its head faces.
    pub heading: Heading,
    /// Its spine as a line from the head to the tail, with a point on every bend and pivot. The points between
    /// the two ends stay where they were laid. Use it to draw a ribbon.
    pub body: Vec<Point>,
    /// Points along `body`, one segment spacing apart from the head, and then the tail. They slide as the snake
    /// moves, and keep their index. Use them to draw discs and stripes.
    pub segments: Vec<Point>,
    /// Its team, whose colour its skin then has.
    pub team: Option<Team>,
    /// What a game has put on it for a time.
    pub effects: Effects,
    /// Four bytes of the game's own.
    pub tag: [u8; 4],
}

/// A pellet to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pellet {
    /// It lasts as long as the pellet, so it can pick a colour. Pellets far apart may share one.
    pub id: PelletId,
    /// Its middle. A swallowed pellet is already on its way into the mouth.
    pub position: Point,
    /// Its radius at rest.
    pub radius: f32,
    /// The points that it gives.
    pub worth: u16,
    /// Set for a moment once it is eaten.
    pub swallowed: Option<Swallow>,
    /// 0 for an ordinary pellet, or one of the game's own kinds, from 1 to 15.
    pub kind: u8,
}

/// A pellet's flight into a mouth.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Swallow {
    /// The snake that ate it.
    pub by: SnakeId,
    /// From 0, where it was caught, to 1, in the mouth.
    pub progress: f32,
}

/// The leaderboard, and the player's own place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standings {
    /// The top ten, best first.
    pub leaders: Vec<Leader>,
    /// The player's place, from 1; 0 without a snake.
    pub rank: u32,
    /// The player's kills.
    pub kills: u32,
    /// Players in the room.
    pub players: u32,
    /// Snakes in the room, bots included.
    pub snakes: u32,
}

/// A place on the leaderboard.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leader {
    /// Its id, player and name.
    pub who: Identity,
    /// Its score.
    pub score: u32,
    /// Whether it is the player's.
    pub own: bool,
}

/// The whole world as a coarse grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Minimap(pub(super) message::Minimap);

impl Minimap {
    /// Squares along each side.
    pub const SIDE: usize = message::MINIMAP_SIDE;

    /// Whether a square, counted from the top left, holds more snake than the average one.
    pub fn is_lit(&self, column: usize, row: usize) -> bool {
        column < Self::SIDE && row < Self::SIDE && self.0.is_lit(column, row)
    }
}
