//! Which heads have to be fed in this tick. Where food is scarce, most have no pellet in reach.
//!
//! Now and then a head measures its *food clearance*: how far the nearest pellet is beyond its reach. It is left
//! alone until it could have used that up, or a new pellet lands nearby. A head with a pellet in or near its reach
//! is fed for some ticks before it measures again.

use std::hint::select_unpredictable;

use krait_proto::Rules;
use krait_proto::geometry::{Area, FINE_BITS, IVec2};

use super::Food;
use super::eater::Eater;
use crate::sim::world::{Head, IndexList, Life, Modifiers};

const MAX_CLEARANCE_PX: i32 = i8::MAX as i32;
/// A clearance that would last fewer ticks than this is not worth measuring again so soon.
const FEWEST_TICKS_SKIPPED: i32 = 3;
const TICKS_FED: i8 = 16;
/// Under pivot steering a head may have saved up nearly a pixel.
const CARRY_PX: i32 = 1;

/// The squares in which a head's food clearance may be wrong, because a new pellet has landed in or near them.
#[derive(Debug)]
pub(super) struct LandingMap {
    /// A bit for each square, by rows. It has room for the largest world, so that a look-up checks no bounds.
    marked: Box<[[u64; Self::SIDE / 64]; Self::SIDE]>,
    world_px: i32,
    /// The longest that any head has.
    pub reach_px: i32,
}

impl LandingMap {
    const SQUARE_BITS: u32 = 10;
    const SIDE: usize = 1024;

    pub fn new(world_px: u32) -> Self {
        let marked = vec![[0; _]; Self::SIDE].try_into().expect("it has that length");
        Self { marked, world_px: world_px as i32, reach_px: 0 }
    }

    pub fn mark(&mut self, pellet: IVec2) {
        // The extra pixel is for a head whose position rounds up into the next square.
        let Area { min, max } = Area::square(pellet, self.reach_px + MAX_CLEARANCE_PX + CARRY_PX + 1);
        let lines = |from: i32, to: i32| {
            from.max(0) >> Self::SQUARE_BITS..(to.min(self.world_px) >> Self::SQUARE_BITS) + 1
        };
        for row in lines(min.y, max.y) {
            for column in lines(min.x, max.x) {
                self.marked[row as usize][column as usize / 64] |= 1 << (column % 64);
            }
        }
    }

    pub fn clear(&mut self) {
        self.marked[..=self.world_px as usize >> Self::SQUARE_BITS].fill([0; _]);
    }

    /// For a fine position.
    #[inline(always)]
    fn is_marked(&self, position: IVec2) -> bool {
        let [column, row] =
            position.to_array().map(|fine| (fine >> (FINE_BITS + Self::SQUARE_BITS)) as usize % Self::SIDE);
        self.marked[row][column / 64] >> (column % 64) & 1 == 1
    }
}

impl Food {
    /// Lists those of a chunk's heads that may have a pellet in reach. It must be called once a tick, after they move.
    pub(in crate::sim::world) fn heads_to_feed(
        &self,
        heads: &mut [Head],
        rules: &Rules,
        modifiers: &Modifiers,
    ) -> IndexList {
        // The head's own step, ordinary or boosting, and the pellet's drift toward another.
        let closing_px = modifiers
            .top_speeds(rules)
            .map(|speed| (i32::from(speed) + i32::from(rules.magnet_speed)) / i32::from(rules.tick_rate) + 1);
        let due = IndexList::from_words(heads.chunks_mut(64).map(|heads| {
            let mut due = 0;
            for head in heads.iter_mut().rev() {
                let clearance = i32::from(head.food_clearance);
                let left_px = clearance - closing_px[usize::from(head.motion.boosting)];
                let is_due = (left_px <= 0) | self.landings.is_marked(head.motion.position);
                head.food_clearance = select_unpredictable(is_due, (clearance + 1).min(0), left_px) as i8;
                due = 2 * due + u64::from(is_due & (head.life == Life::Solid));
            }
            due
        }));

        let [mut fed, mut unsure] = <[IndexList; 2]>::default();
        for index in due.iter() {
            fed.push_if(index, heads[index].food_clearance < 0);
            unsure.push_if(index, heads[index].food_clearance == 0);
        }
        unsure.iter().for_each(|index| self.preload_cell(heads[index].pixel()));
        for index in unsure.iter() {
            let head = &mut heads[index];
            let reach_px =
                i32::from(Eater::reach_px(head.radius, modifiers.magnet_radii(head.slot, rules), rules))
                    + CARRY_PX;
            let near_px = reach_px + (FEWEST_TICKS_SKIPPED * closing_px[0]).min(MAX_CLEARANCE_PX);
            let nearest_px = self.distance_to_nearest(head.pixel(), near_px, reach_px + MAX_CLEARANCE_PX);
            head.food_clearance = nearest_px.map_or(-TICKS_FED, |nearest_px| (nearest_px - reach_px) as i8);
            fed.push_if(index, nearest_px.is_none());
        }
        fed
    }
}
