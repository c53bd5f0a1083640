//! Which snakes in a view are near the head. Most are not, and those are not read again until they could be.

use krait_proto::Rules;
use krait_proto::geometry::IVec2;
use krait_proto::prefetch::{prefetch_all, preload, preload_all};
use krait_proto::snapshot::{SeenSnake, View};

/// A body's distance is judged by one node in this many.
const STRIDE: usize = 16;
/// The longest that a snake is taken to stay far.
const LONGEST_S: u32 = 3;

#[derive(Clone, Debug, Default)]
pub struct Nearby {
    /// The slots of far snakes, rising, each with the last tick in which it cannot be near.
    far: Vec<(u32, u64)>,
}

impl Nearby {
    /// For a head that has moved to somewhere else.
    pub fn forget(&mut self) {
        self.far.clear();
    }

    pub fn prefetch(&self) {
        prefetch_all(&self.far[..]);
    }

    /// The other snakes that may have a part within `range_px` of `head`.
    pub fn others<'a>(
        &mut self,
        view: &'a View,
        head: IVec2,
        range_px: u32,
        rules: &Rules,
    ) -> Vec<&'a SeenSnake> {
        let tick = view.header.tick;
        self.far.retain(|&(_, until)| until >= tick);
        let is_due = |snake: &&SeenSnake| {
            Some(snake.id) != view.header.focus
                && self.far.binary_search_by_key(&snake.id.slot, |&(slot, _)| slot).is_err()
        };
        let mut due = Vec::with_capacity(view.snakes.len());
        due.extend(view.snakes.iter().filter(is_due));
        let samples = |snake: &'a SeenSnake| view.nodes(snake).iter().step_by(STRIDE);
        // Those bodies have left the cache, and asking for all at once saves waiting for each in turn.
        due.iter().for_each(|snake| samples(snake).for_each(preload));

        let doubt_px = STRIDE as u32 / 2 * u32::from(rules.segment_spacing);
        let (tick_rate, closing) =
            (u32::from(rules.tick_rate), u32::from(rules.speed) + u32::from(rules.boost_speed));
        due.retain(|snake| {
            let distances = samples(snake).map(|node| node.chebyshev_distance(head));
            let nearest_px = distances.fold(snake.head.chebyshev_distance(head), u32::min);
            let free_px = nearest_px.saturating_sub(range_px + doubt_px);
            if free_px == 0 {
                preload_all(view.nodes(snake));
            } else {
                let free_ticks = (free_px * tick_rate / closing).min(LONGEST_S * tick_rate);
                self.far.push((snake.id.slot, tick + u64::from(free_ticks)));
            }
            free_px == 0
        });
        self.far.sort_unstable_by_key(|&(slot, _)| slot);
        due
    }
}
