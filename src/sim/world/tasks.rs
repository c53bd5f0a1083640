//! How a phase is shared among threads, and how one task goes through its snakes.

use krait_proto::prefetch::preload;
use rayon::prelude::*;
use wide::{i8x16, i16x16};

use super::CHUNK;
use super::grid::ones;

/// With fewer snakes than this, waking other threads costs more than they save.
const FEWEST_FOR_THREADS: usize = 2500;

/// Whether a phase's tasks go to the thread pool. It follows from the game's state, never from the threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parallelism(bool);

impl Parallelism {
    pub const SERIAL: Self = Self(false);

    pub(super) fn for_snakes(alive: usize) -> Self {
        Self(alive >= FEWEST_FOR_THREADS)
    }

    pub fn join(self, one: impl FnOnce() + Send, other: impl FnOnce() + Send) {
        if self.0 {
            rayon::join(one, other);
        } else {
            one();
            other();
        }
    }

    pub fn sort(self, keys: &mut [u64]) {
        if self.0 { keys.par_sort_unstable() } else { keys.sort_unstable() }
    }

    /// Runs a task for each item, with its index.
    pub fn for_each<Items: IndexedParallelIterator>(
        self,
        items: Items,
        task: impl Fn(usize, Items::Item) + Sync,
    ) {
        // Any one task may be stolen, so that the threads finish close together.
        let tasks = items.enumerate().with_min_len(if self.0 { 1 } else { usize::MAX }).with_max_len(1);
        tasks.for_each(|(index, item)| task(index, item));
    }
}

/// Some of a chunk's indexes, counted from its first. Listing the snakes that need a step, and then taking that step
/// for all of them, spares a branch that is hard to predict and lets their cells load ahead.
pub struct IndexList {
    indexes: [u16; CHUNK],
    count: usize,
}

impl Default for IndexList {
    fn default() -> Self {
        Self { indexes: [0; _], count: 0 }
    }
}

impl IndexList {
    /// Indexes between asking for memory and needing it.
    const AHEAD: usize = 3;

    /// Has no branch. It may be called once for each index of the chunk.
    #[inline(always)]
    pub fn push_if(&mut self, index: usize, wanted: bool) {
        self.indexes[self.count % CHUNK] = index as u16;
        self.count += usize::from(wanted);
    }

    /// The indexes at which `values` has `wanted`, which is from 0 to 126.
    #[inline(always)]
    pub fn matching<T: Copy + Into<i16>>(values: &[T], wanted: i8) -> Self {
        Self::from_words(values.chunks(64).map(|values| {
            let (whole, rest) = values.as_chunks::<16>();
            let mut bits = 0;
            for (part, values) in whole.iter().enumerate() {
                let values = i8x16::from_i16x16_saturate(i16x16::from_array(values.map(Into::into)));
                bits |= u64::from(values.simd_eq(i8x16::splat(wanted)).to_bitmask()) << (16 * part);
            }
            for (bit, &value) in (16 * whole.len()..).zip(rest) {
                bits |= u64::from(value.into() == i16::from(wanted)) << bit;
            }
            bits
        }))
    }

    /// From a bit for each index, lowest first.
    #[inline(always)]
    pub fn from_words(words: impl Iterator<Item = u64>) -> Self {
        let (mut list, mut count) = (Self::default(), 0);
        for (word, bits) in words.enumerate() {
            for bit in ones(bits) {
                list.indexes[count % CHUNK] = (64 * word + bit) as u16;
                count += 1;
            }
        }
        list.count = count;
        list
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.indexes[..self.count].iter().map(|&index| index.into())
    }

    /// Calls `prefetch` for each index with each step from 0 to `STEPS - 1`, and then `visit`. Each call comes a few
    /// indexes after the one before, so a step can follow a link that the step before has loaded.
    #[inline(always)]
    pub fn for_each_prefetched<const STEPS: usize>(
        &self,
        prefetch: impl Fn(usize, usize),
        mut visit: impl FnMut(usize),
    ) {
        let indexes = &self.indexes[..self.count];
        for position in 0..self.count + STEPS * Self::AHEAD {
            let at_step = |step: usize| indexes.get(position.wrapping_sub(step * Self::AHEAD));
            for step in 0..STEPS {
                if let Some(&index) = at_step(step) {
                    prefetch(index.into(), step);
                }
            }
            if let Some(&index) = at_step(STEPS) {
                visit(index.into());
            }
        }
    }

    /// Loads the listed entries of an array.
    #[inline(always)]
    pub fn preload<T>(&self, array: &[T]) {
        self.iter().for_each(|index| preload(&array[index]));
    }
}
