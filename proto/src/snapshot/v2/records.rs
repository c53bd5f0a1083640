//! What a snapshot says of a snake whoever the viewer is, worked out once a tick.

use super::Intent;
use super::nodes::small_code;
use super::snakes::{SentSnake, Source};
use crate::bits::MAX_FIELD_BITS;
use crate::geometry::IVec2;
use crate::prefetch::preload;
use crate::snapshot::Format;

/// The most new nodes that a [`Record`] has ready. It covers a boosting snake over a short round trip.
const RECENT_NODES: usize = 6;
/// So many records fit a core's own cache.
const FEWEST_PLACES: usize = 4096;

/// One snake in one tick, in one cache line.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Record {
    tick: u64,
    pub now: SentSnake,
    pub head: IVec2,
    pub intent: Intent,
    /// The tick in which its attributes were last set, or 0.
    pub attributes_tick: u64,
    /// The codes of the newest nodes and then of the head, in the highest bits.
    codes: u64,
    /// How many of those bits 0, 1, 2… new nodes take with the head, or 0 where they do not fit.
    lengths: [u8; RECENT_NODES + 1],
}

const _: () = assert!(size_of::<Record>() == 64);

impl Record {
    /// Of no snake in any tick.
    fn blank() -> Self {
        let (now, head, attributes_tick, codes, lengths) = Default::default();
        Self { tick: u64::MAX, now, head, intent: Intent::NONE, attributes_tick, codes, lengths }
    }

    fn of(slot: u32, tick: u64, world: &impl Source, format: &Format) -> Self {
        let snake = world.snake(slot);
        let nodes = snake.trail.nodes();
        let now = SentSnake {
            id: snake.id,
            next_number: snake.trail.next_number(),
            length: nodes.len() as u16,
            neck_px: world.neck_px(slot),
            radius: snake.radius,
            ghost: snake.ghost,
            boosting: snake.boosting,
            waited: 0,
        };
        let (mut newer, mut older) = (nodes[nodes.len() - 1], nodes[nodes.len() - 2]);
        let mut offset = snake.head - format.likely_head([older, newer], now.neck_px);
        let (mut codes, mut used, mut lengths) = (0, 0, [0; _]);
        let mut earlier = nodes.iter().rev().skip(2);
        for bits in &mut lengths {
            let fits = |&(_, length): &(u64, u32)| used + length <= MAX_FIELD_BITS;
            let Some((code, length)) = small_code(offset).filter(fits) else { break };
            used += length;
            (codes, *bits) = (codes | code << (u64::BITS - used), used as u8);
            let Some(&oldest) = earlier.next() else { break };
            (offset, newer, older) = (newer - 2 * older + oldest, older, oldest);
        }
        let (intent, attributes_tick) = (world.intent(slot), world.attributes(slot).1);
        Self { tick, now, head: snake.head, intent, attributes_tick, codes, lengths }
    }

    /// The codes of the newest `laid` nodes and of the head, with their length in bits, if it has them ready.
    #[inline]
    pub fn codes(&self, laid: usize) -> Option<(u64, u32)> {
        let length = u32::from(*self.lengths.get(laid)?);
        (length > 0).then(|| (self.codes >> (u64::BITS - length), length))
    }
}

/// By slot, modulo their count, which is a power of two. Each is made when it is first needed in a tick.
#[derive(Debug)]
pub(super) struct Records(Vec<Record>);

impl Default for Records {
    fn default() -> Self {
        Self(vec![Record::blank(); FEWEST_PLACES])
    }
}

impl Records {
    /// Gives each of so many slots a place of its own.
    pub fn reserve(&mut self, slots: usize) {
        self.0.resize(self.0.len().max(slots.next_power_of_two()), Record::blank());
    }

    #[inline]
    fn place(&self, slot: u32) -> usize {
        slot as usize & (self.0.len() - 1)
    }

    #[inline]
    pub fn get(&mut self, slot: u32, tick: u64, world: &impl Source, format: &Format) -> &Record {
        if !self.has(slot, tick) {
            self.make(slot, tick, world, format);
        }
        &self.0[self.place(slot)]
    }

    #[inline(never)]
    pub fn make(&mut self, slot: u32, tick: u64, world: &impl Source, format: &Format) {
        let place = self.place(slot);
        self.0[place] = Record::of(slot, tick, world, format);
    }

    #[inline]
    pub fn has(&self, slot: u32, tick: u64) -> bool {
        let record = &self.0[self.place(slot)];
        record.tick == tick && record.now.id.slot == slot
    }

    #[inline]
    pub fn preload(&self, slot: u32) {
        preload(&self.0[self.place(slot)]);
    }
}
