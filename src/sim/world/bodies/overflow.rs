//! The further buckets of one band's crowded cells.
//!
//! A cell's first bucket links to its newest further one, and that to the one before. Only the newest has room,
//! and none is empty. Emptied ones are used again, so memory follows the crowds and not where they have been.

use krait_proto::prefetch::preload_all;

use super::bucket::CellBucket;
use super::proxy::{BodyProxy, ProxyEdit};

const NOT_LAID: &str = "a proxy is laid before it is trimmed";

#[derive(Clone, Debug, Default)]
pub(super) struct OverflowPool {
    buckets: Vec<CellBucket>,
    /// The first of those not in use. Each links to the next.
    spare: Option<usize>,
}

impl OverflowPool {
    /// The most buckets that it has had in use at once.
    pub fn size(&self) -> usize {
        self.buckets.len()
    }

    /// Visits the buckets that follow `first`.
    #[inline(always)]
    pub fn after<'a>(&'a self, first: &CellBucket, mut visit: impl FnMut(&'a CellBucket)) {
        let mut next = first.next();
        while let Some(index) = next {
            visit(&self.buckets[index]);
            next = self.buckets[index].next();
        }
    }

    /// Starts loading the bucket that follows `first`.
    #[inline(always)]
    pub fn prefetch(&self, first: &CellBucket) {
        CellBucket::prefetch(self.buckets.as_ptr().wrapping_add(first.next().unwrap_or(0)));
    }

    /// Loads that bucket.
    #[inline(always)]
    pub fn preload(&self, first: &CellBucket) {
        self.buckets.get(first.next().unwrap_or(0)).into_iter().for_each(preload_all);
    }

    /// Starts loading the bucket after that one. [`Self::prefetch`] should have had time to work.
    #[inline(always)]
    pub fn prefetch_second(&self, first: &CellBucket) {
        if let Some(bucket) = self.buckets.get(first.next().unwrap_or(0)) {
            self.prefetch(bucket);
        }
    }

    /// Edits the cell whose first bucket is `first`.
    #[inline]
    pub fn apply(&mut self, ProxyEdit { proxy, laid }: ProxyEdit, first: &mut CellBucket) {
        match (laid, first.next()) {
            (true, _) if first.is_full() => self.push(proxy, first),
            (true, _) => first.push(proxy),
            (false, Some(newest)) => self.remove(proxy, first, newest),
            (false, None) => first.swap_remove(first.find(proxy).expect(NOT_LAID), proxy.at),
        }
    }

    fn push(&mut self, proxy: BodyProxy, first: &mut CellBucket) {
        let has_room = first.next().filter(|&newest| !self.buckets[newest].is_full());
        let newest = has_room.unwrap_or_else(|| self.add_bucket(CellBucket::empty(proxy.at), first.next()));
        self.buckets[newest].push(proxy);
        first.overflow_into(newest, proxy.slot());
    }

    fn add_bucket(&mut self, mut bucket: CellBucket, older: Option<usize>) -> usize {
        bucket.set_next(older);
        let Some(index) = self.spare else {
            self.buckets.push(bucket);
            return self.buckets.len() - 1;
        };
        self.spare = std::mem::replace(&mut self.buckets[index], bucket).next();
        index
    }

    /// The last proxy of the newest bucket fills the gap.
    fn remove(&mut self, proxy: BodyProxy, first: &mut CellBucket, newest: usize) {
        let filler = self.buckets[newest].pop(proxy.at);
        if filler.key != proxy.key {
            let mut bucket = &mut *first;
            let place = loop {
                match bucket.find(proxy) {
                    Some(place) => break place,
                    None => {
                        let next = bucket.next().expect(NOT_LAID);
                        bucket = &mut self.buckets[next];
                    }
                }
            };
            bucket.put(place, filler);
        }
        if self.buckets[newest].count() == 0 {
            first.set_next(self.buckets[newest].next());
            self.buckets[newest].set_next(self.spare.replace(newest));
        }
    }
}
