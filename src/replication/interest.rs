//! What is in sight of an area.

use krait_proto::geometry::Area;
use krait_proto::snapshot::Pellet;

use crate::world::World;

/// The snakes and pellets that were last gathered, in the orders that the snapshot encoder wants.
#[derive(Debug)]
pub struct Interest {
    snakes: Vec<u32>,
    pellets: Vec<Pellet>,
    /// A bit for each slot; all clear between uses.
    seen: Vec<u64>,
}

impl Interest {
    pub fn new(world: &World) -> Self {
        Self {
            snakes: Vec::new(),
            pellets: Vec::new(),
            seen: vec![0; world.snakes().status.len().div_ceil(64)],
        }
    }

    /// Finds the pellets in `area`, and every snake with a part in it. A snake just outside may come too.
    pub fn gather(&mut self, world: &World, area: Area) {
        let Self { snakes, pellets, seen } = self;
        world.food().prefetch_pellets(area);
        snakes.clear();
        world.bodies().slots_in(area.grown(world.bodies().cover_px()), |slot| {
            // Pushed either way and kept only if new, since that is hard to predict.
            let (word, bit, count) = (&mut seen[slot as usize / 64], 1 << (slot % 64), snakes.len());
            snakes.push(slot);
            snakes.truncate(count + usize::from(*word & bit == 0));
            *word |= bit;
        });
        for &slot in &*snakes {
            seen[slot as usize / 64] = 0;
            world.snakes().prefetch(slot);
        }
        snakes.sort_unstable();

        pellets.clear();
        world.food().pellets_in(area, |pellet| {
            pellets.push(Pellet { at: pellet.pixel(), id: pellet.id, worth: pellet.worth })
        });
        snakes.iter().for_each(|&slot| world.snakes().prefetch_neck(slot));
    }

    pub fn snakes(&self) -> &[u32] {
        &self.snakes
    }

    pub fn pellets(&self) -> &[Pellet] {
        &self.pellets
    }
}
