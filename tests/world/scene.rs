//! What the tests share: plain copies of the world's state.

use krait_proto::SnakeId;
use krait_proto::geometry::IVec2;
use krait_proto::motion::Motion;
use krait_proto::snapshot::Subject;
use krait_server::world::World;

/// One living snake at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Snake {
    pub id: SnakeId,
    pub motion: Motion,
    pub score: u32,
    pub radius: u8,
    pub ghost: bool,
    /// In pixels, from the tail.
    pub nodes: Vec<IVec2>,
}

impl Snake {
    pub fn of(world: &World, slot: u32) -> Self {
        let (snakes, seen) = (world.snakes(), world.snakes().snake(slot));
        assert!(snakes.is_alive(slot), "slot {slot} is vacant at tick {}", world.tick());
        Self {
            id: seen.id,
            motion: snakes.motion[slot as usize],
            score: snakes.score[slot as usize],
            radius: seen.radius,
            ghost: seen.ghost,
            nodes: seen.trail.nodes().iter().copied().collect(),
        }
    }

    /// In order of slot.
    pub fn all(world: &World) -> Vec<Self> {
        world.snakes().living().map(|slot| Self::of(world, slot)).collect()
    }
}
