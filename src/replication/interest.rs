//! What is in sight of an area.

use krait_proto::geometry::{Area, to_pixel};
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
        snakes.clear();
        let wider = area.grown(world.bodies().cover_px());
        world.bodies().scan(wider, |marker| {
            let (word, bit) = (&mut seen[marker.slot() as usize / 64], 1 << (marker.slot() % 64));
            if wider.contains(marker.at) & (*word & bit == 0) {
                *word |= bit;
                snakes.push(marker.slot());
            }
        });
        snakes.iter().for_each(|&slot| seen[slot as usize / 64] = 0);
        snakes.sort_unstable();

        pellets.clear();
        world.food().scan(area, |pellet| {
            let at = to_pixel(pellet.position);
            if area.contains(at) {
                pellets.push(Pellet { at, id: pellet.id, worth: pellet.worth });
            }
        });
    }

    pub fn snakes(&self) -> &[u32] {
        &self.snakes
    }

    pub fn pellets(&self) -> &[Pellet] {
        &self.pellets
    }
}
