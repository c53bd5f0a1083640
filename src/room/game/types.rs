//! The plain values that a game reads and gives.

use krait_proto::client::scene_builder::effects_at;
use krait_proto::client::{Effects, Point};
use krait_proto::geometry::{FINE, IVec2};
use krait_proto::{Heading, PlayerId, SnakeId, Team};
use serde::{Deserialize, Serialize};

use crate::sim::{Frame, SnakeState};

/// One bot, from life to life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BotId {
    pub(super) slot: u32,
    /// Counts the bots that have had the slot.
    pub(super) generation: u32,
}

/// Whose a snake is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Owner {
    /// Someone who has joined.
    Player(PlayerId),
    /// One of the settings' bots, or one that the game has added.
    Bot(BotId),
}

/// What steers a bot that a game adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Brain {
    /// It roams, eats and keeps out of trouble.
    Wanderer,
    /// The game, through [`Arena::steer`](super::Arena::steer).
    Steered,
}

/// What a game can put on a snake for a time. A snake has at most one of each kind.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// It goes this many times as fast, boosting or not: from 0.1 to 2.5, to the nearest hundredth.
    Speed(f32),
    /// No snake can kill it. Walls and the boundary still do, and it still kills others.
    Shield,
    /// It pulls pellets from this many of its own radii, from 1 to 20.
    Magnet(u8),
}

/// How a snake is to spawn. What is not set is as without a game.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spawn {
    pub(super) place: Option<(Point, Heading)>,
    pub(super) score: Option<u32>,
    pub(super) team: Option<Team>,
    pub(super) tag: [u8; 4],
}

impl Spawn {
    /// Somewhere safe and inside the boundary, with `spawn_score` and no team.
    pub fn new() -> Self {
        Self::default()
    }

    /// With its head there and its body straight behind. All of it must be inside the walls.
    pub fn at(self, head: Point, heading: Heading) -> Self {
        Self { place: Some((head, heading)), ..self }
    }

    /// With this score, and the length that goes with it.
    pub fn score(self, score: u32) -> Self {
        Self { score: Some(score), ..self }
    }

    /// In this team for all its life, and in the team's colour.
    pub fn team(self, team: Team) -> Self {
        Self { team: Some(team), ..self }
    }

    /// With these bytes of the game's own, which every client that sees it gets.
    pub fn tag(self, tag: [u8; 4]) -> Self {
        Self { tag, ..self }
    }
}

/// A living snake. It borrows the arena, so copy what you need before you give a command.
#[derive(Clone, Copy, Debug)]
pub struct Snake<'a> {
    frame: Frame<'a>,
    state: SnakeState<'a>,
    owner: Owner,
}

impl<'a> Snake<'a> {
    #[inline]
    pub(super) fn new(frame: Frame<'a>, slot: u32, owner: Owner) -> Self {
        Self { frame, state: frame.snake(slot), owner }
    }

    /// This life of it.
    #[inline]
    pub fn id(&self) -> SnakeId {
        self.state.id
    }

    /// Whose it is.
    #[inline]
    pub fn owner(&self) -> Owner {
        self.owner
    }

    /// The middle of its head.
    #[inline]
    pub fn head(&self) -> Point {
        fine_point(self.state.motion.position)
    }

    /// Where it is going.
    pub fn heading(&self) -> Heading {
        self.state.motion.heading
    }

    /// Its points.
    #[inline]
    pub fn score(&self) -> u32 {
        self.state.score
    }

    /// The length that its score earns. Its body may still be growing to that.
    pub fn segments(&self) -> u16 {
        self.state.segments
    }

    /// Half its width.
    pub fn radius(&self) -> f32 {
        self.state.radius.into()
    }

    /// Its spine, from the head to the tail.
    pub fn body(&self) -> impl Iterator<Item = Point> + use<'a> {
        std::iter::once(self.head()).chain(self.state.trail.nodes().iter().rev().map(|&node| point(node)))
    }

    /// Whether it is newly spawned, and cannot yet kill, eat or be hit.
    pub fn is_ghost(&self) -> bool {
        self.state.ghost
    }

    /// Whether it is boosting.
    pub fn is_boosting(&self) -> bool {
        self.state.motion.boosting
    }

    /// The team that it spawned in.
    #[inline]
    pub fn team(&self) -> Option<Team> {
        self.frame.modifiers().team(self.state.id.slot)
    }

    /// The game's own bytes on it.
    pub fn tag(&self) -> [u8; 4] {
        self.frame.modifiers().attributes(self.state.id.slot).0.tag
    }

    /// Those that will hold in the next tick.
    pub fn effects(&self) -> Effects {
        effects_at(
            &self.frame.modifiers().attributes(self.state.id.slot).0,
            self.frame.tick() + 1,
            self.frame.rules(),
        )
    }
}

/// A pellet.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pellet {
    /// Its middle.
    pub position: Point,
    /// The points that it gives.
    pub worth: u16,
    /// 0 for an ordinary pellet, or one of the game's own kinds.
    pub kind: u8,
}

impl Pellet {
    pub(super) fn of(pellet: &crate::sim::world::Pellet) -> Self {
        Self {
            position: fine_point(pellet.position),
            worth: pellet.worth,
            kind: krait_proto::game::pellet_kind(pellet.id),
        }
    }
}

pub(super) fn point(pixel: IVec2) -> Point {
    Point { x: pixel.x as f32, y: pixel.y as f32 }
}

#[inline]
fn fine_point(fine: IVec2) -> Point {
    Point { x: fine.x as f32 / FINE as f32, y: fine.y as f32 / FINE as f32 }
}
