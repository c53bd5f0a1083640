//! What is in sight of an area.

use krait_proto::geometry::Area;
use krait_proto::snapshot::Pellet;

use crate::sim::world::World;

/// The snakes and pellets that were last gathered, in the orders that the snapshot encoder wants.
#[derive(Debug)]
pub struct Interest {
    /// Starts with the slots in sight, and has room for every slot and one more.
    found: Vec<u32>,
    snake_count: usize,
    pellets: Vec<Pellet>,
    /// For each slot; all clear between uses.
    seen: Vec<bool>,
}

impl Interest {
    /// Empty, with room for any view of `world`.
    pub fn new(world: &World) -> Self {
        let slots = world.snakes().status.len();
        Self { found: vec![0; slots + 1], snake_count: 0, pellets: Vec::new(), seen: vec![false; slots] }
    }

    /// Finds the pellets in `area`, and every snake with a part in it. A snake just outside may come too.
    pub fn gather(&mut self, world: &World, area: Area) {
        let Self { found, snake_count, pellets, seen } = self;
        world.food().prefetch_pellets(area);
        let (found, seen, mut count) = (&mut found[..], &mut seen[..], 0);
        world.bodies().slots_in(area.grown(world.bodies().cover_px()), |slot| {
            // Written either way and kept only if new, since that is hard to predict.
            found[count] = slot;
            count += usize::from(!std::mem::replace(&mut seen[slot as usize], true));
        });
        let snakes = &mut found[..count];
        for &slot in &*snakes {
            seen[slot as usize] = false;
            world.snakes().prefetch(slot);
        }
        snakes.sort_unstable();
        *snake_count = count;

        pellets.clear();
        world.food().pellets_in(area, |pellet| {
            pellets.push(Pellet { at: pellet.pixel(), id: pellet.id, worth: pellet.worth })
        });
        snakes.iter().for_each(|&slot| world.snakes().prefetch_neck(slot));
    }

    /// The slots of the snakes in sight.
    pub fn snakes(&self) -> &[u32] {
        &self.found[..self.snake_count]
    }

    /// The pellets in sight.
    pub fn pellets(&self) -> &[Pellet] {
        &self.pellets
    }
}
