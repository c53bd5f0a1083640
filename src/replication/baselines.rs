//! The snapshots that one client holds, or may yet acknowledge.

use std::collections::VecDeque;

use krait_proto::snapshot::Baseline;

/// Buffers kept for reuse. A burst of loss needs more, and gives them back afterwards.
const MAX_SPARES: usize = 8;

/// At most 3 s of them; on a good link, two.
#[derive(Debug, Default)]
pub(super) struct Baselines {
    /// With their datagrams' sequence numbers, oldest first.
    sent: VecDeque<(u64, Baseline)>,
    spares: Vec<Baseline>,
}

impl Baselines {
    pub fn len(&self) -> usize {
        self.sent.len()
    }

    /// On a good link, the next snapshot builds on one of these and is kept in the other.
    pub fn next_needed(&self) -> impl Iterator<Item = &Baseline> {
        self.sent.iter().take(2).map(|(_, baseline)| baseline)
    }

    /// Drops those before the acknowledged one or before `oldest_tick`, and gives a buffer for the next.
    pub fn retire(&mut self, newest_acked: Option<u64>, oldest_tick: u64) -> Baseline {
        let useless = |(sequence, baseline): &mut (u64, Baseline)| {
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

    /// Call [`Self::retire`] first.
    pub fn acknowledged(&self, newest_acked: Option<u64>) -> Option<(u64, &Baseline)> {
        let (sequence, baseline) = self.sent.front()?;
        (Some(*sequence) == newest_acked).then_some((*sequence, baseline))
    }

    pub fn push(&mut self, sequence: u64, baseline: Baseline) {
        self.sent.push_back((sequence, baseline));
    }
}
