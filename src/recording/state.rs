//! The whole room at one tick, as a reader knows it, and the limits of the format.

use std::ops::Range;
use std::sync::Arc;

use krait_proto::attributes::Attributes;
use krait_proto::bits::{BitReader, BitWriter, Malformed};
use krait_proto::client::Identity;
use krait_proto::geometry::IVec2;
use krait_proto::message::{GameState, Who, bot_name};
use krait_proto::{Name, PlayerId, SnakeId};

use super::pellet_list::PelletList;

// The limits are part of the format, so they do not follow the world's.
pub(super) const MAX_SLOTS: u32 = 1 << 20;
pub(super) const MAX_NODES: usize = 1 << 25;
pub(super) const MAX_NODES_PER_SNAKE: usize = 1 << 16;
pub(super) const MAX_PELLETS: usize = 1 << 23;
/// It bounds the work of a seek.
pub(super) const MAX_DELTAS_IN_A_ROW: u32 = 4096;
const MAX_COORDINATE_PX: i32 = 1 << 21;

/// Refuses a point far outside any world, so that no arithmetic on a state can overflow.
#[inline]
pub(super) fn in_bounds(point: IVec2) -> Result<IVec2, Malformed> {
    let inside = point.abs().max_element() < MAX_COORDINATE_PX;
    inside.then_some(point).ok_or(Malformed("a point is far outside the world"))
}

/// A snake, and the name of its player if it has one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct NamedSnake {
    pub id: SnakeId,
    pub player: Option<(PlayerId, Arc<Name>)>,
}

impl NamedSnake {
    pub fn who(&self) -> Who {
        Who { snake: self.id, player: self.player.as_ref().map(|player| player.0) }
    }

    pub fn identity(&self) -> Identity {
        let mut identity = Identity::default();
        (identity.id, identity.player) = (self.id, self.who().player);
        identity.name = match &self.player {
            Some((_, name)) => name.to_string(),
            None => bot_name(self.id.slot).to_string(),
        };
        identity
    }

    pub fn write(&self, out: &mut BitWriter) {
        out.number(self.id.slot, 8);
        out.number(self.id.generation.into(), 2);
        out.flag(self.player.is_some());
        if let Some((player, name)) = &self.player {
            out.field(player.0.into(), 32);
            out.field(name.as_str().len() as u64, 7);
            name.as_str().bytes().for_each(|byte| out.field(byte.into(), 8));
        }
    }

    pub fn read(bits: &mut BitReader) -> Result<Self, Malformed> {
        let id = SnakeId { slot: bits.number(8)?, generation: bits.small(2)? };
        if id.slot >= MAX_SLOTS {
            return Err(Malformed("a slot is too high"));
        }
        if !bits.flag()? {
            return Ok(Self { id, player: None });
        }
        let player = PlayerId(bits.field(32)?);
        let bytes: Vec<u8> =
            (0..bits.field(7)?).map(|_| Ok(bits.field(8)? as u8)).collect::<Result<_, _>>()?;
        // Not an error, so that a file still opens if the rules for names tighten.
        let name = String::from_utf8_lossy(&bytes).parse().unwrap_or_default();
        Ok(Self { id, player: Some((player, Arc::new(name))) })
    }
}

/// What changes about a snake now and then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Condition {
    pub score: u32,
    pub radius: u8,
    pub boosting: bool,
    pub ghost: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Snake {
    pub named: NamedSnake,
    pub skin: u8,
    pub condition: Condition,
    pub head: IVec2,
    /// Its part of the state's nodes; at least two.
    pub nodes: Range<u32>,
    /// Its effects are timed from the start of the recording.
    pub attributes: Attributes,
}

/// Distances are in pixels.
#[derive(Debug, Default)]
pub(super) struct State {
    pub tick: u64,
    /// In order of slot.
    pub snakes: Vec<Snake>,
    pub nodes: Vec<IVec2>,
    pub pellets: PelletList,
    pub game: Arc<GameState>,
}

impl State {
    pub fn clear(&mut self) {
        self.snakes.clear();
        self.nodes.clear();
        self.pellets.clear();
    }

    /// From the tail to the neck.
    pub fn nodes(&self, snake: &Snake) -> &[IVec2] {
        &self.nodes[snake.nodes.start as usize..snake.nodes.end as usize]
    }

    pub fn in_slot(&self, slot: u32) -> Option<&Snake> {
        let index = self.snakes.binary_search_by_key(&slot, |snake| snake.named.id.slot).ok()?;
        Some(&self.snakes[index])
    }
}
