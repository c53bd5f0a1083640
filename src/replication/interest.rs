//! Which snakes are in sight of an area.

use krait_proto::geometry::Area;

use crate::sim::Frame;

#[derive(Debug, Default)]
pub(super) struct Interest {
    /// Starts with the slots in sight, and has room for every slot and one more.
    found: Vec<u32>,
    /// For each slot; all clear between uses.
    seen: Vec<bool>,
}

impl Interest {
    /// The slots, in rising order, of every snake with a part in `area`. A snake just outside may come too.
    pub fn snakes_in(&mut self, frame: Frame, area: Area) -> &[u32] {
        // The world gains slots when the room gains bots or seats.
        self.found.resize(frame.slots() as usize + 1, 0);
        self.seen.resize(frame.slots() as usize, false);
        let (found, seen, mut count) = (&mut self.found[..], &mut self.seen[..], 0);
        frame.slots_in(area, |slot| {
            // Written either way and kept only if new, since that is hard to predict.
            found[count] = slot;
            count += usize::from(!std::mem::replace(&mut seen[slot as usize], true));
        });
        let snakes = &mut found[..count];
        snakes.iter().for_each(|&slot| seen[slot as usize] = false);
        snakes.sort_unstable();
        snakes
    }
}
