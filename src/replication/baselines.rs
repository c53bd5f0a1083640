//! The snapshots that one client holds, or may yet acknowledge.

use std::collections::VecDeque;

use krait_proto::prefetch::prefetch_all;

/// Buffers kept for reuse. A burst of loss needs more, and gives them back afterwards.
const MAX_SPARES: usize = 8;
/// An ack seldom skips more snapshots than are in this many.
const LIKELY_BASELINES: usize = 3;

/// What a client holds once it has decoded one snapshot, in either payload version.
pub(super) trait Baseline: Default {
    fn tick(&self) -> u64;

    fn prefetch_lists(&self);
}

/// At most 3 s of them; on a good link, two.
#[derive(Debug, Default)]
pub(super) struct Baselines<B> {
    /// With their datagrams' sequence numbers, oldest first.
    sent: VecDeque<(u64, B)>,
    spares: Vec<B>,
}

impl<B: Baseline> Baselines<B> {
    pub fn len(&self) -> usize {
        self.sent.len()
    }

    /// The next snapshot nearly always builds on one of these.
    fn oldest(&self) -> impl Iterator<Item = &(u64, B)> {
        self.sent.iter().take(LIKELY_BASELINES)
    }

    pub fn prefetch(&self) {
        self.oldest().for_each(prefetch_all);
        self.spares.last().into_iter().for_each(prefetch_all);
    }

    /// The step after [`Self::prefetch`]: the baseline that the next snapshot builds on, and the buffer for it.
    pub fn prefetch_lists(&self, newest_acked: Option<u64>) {
        let retired = self.oldest().take_while(|(sequence, _)| Some(*sequence) < newest_acked).count();
        let at = |index: usize| self.sent.get(index).map(|(_, baseline)| baseline);
        let buffer = retired.checked_sub(1).map_or(self.spares.last(), at);
        [at(retired), buffer].into_iter().flatten().for_each(B::prefetch_lists);
    }

    /// Drops those before the acknowledged one or before `oldest_tick`, and gives a buffer for the next.
    pub fn retire(&mut self, newest_acked: Option<u64>, oldest_tick: u64) -> B {
        let useless = |(sequence, baseline): &mut (u64, B)| {
            Some(*sequence) < newest_acked || baseline.tick() < oldest_tick
        };
        let mut buffer = None;
        while let Some((_, baseline)) = self.sent.pop_front_if(useless) {
            if let Some(spare) = buffer.replace(baseline).filter(|_| self.spares.len() < MAX_SPARES) {
                self.spares.push(spare);
            }
        }
        buffer.or_else(|| self.spares.pop()).unwrap_or_default()
    }

    /// The one to build on in datagram `sequence`, and how many datagrams ago it went. Call [`Self::retire`] first.
    pub fn acknowledged(&self, newest_acked: Option<u64>, sequence: u64) -> Option<(u32, &B)> {
        let (sent_in, baseline) = self.sent.front()?;
        (Some(*sent_in) == newest_acked).then_some(((sequence - sent_in) as u32, baseline))
    }

    pub fn push(&mut self, sequence: u64, baseline: B) {
        self.sent.push_back((sequence, baseline));
    }
}
