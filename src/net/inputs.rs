//! Players' inputs, waiting for the ticks that they name.

use std::collections::VecDeque;

use krait_proto::Rules;
use krait_proto::input::{Input, MAX_LEAD_TICKS};
use krait_proto::prefetch::{prefetch, preload};

/// Inputs in rising order of tick. At most [`MAX_LEAD_TICKS`] are early, and one is late.
#[derive(Debug, Default)]
pub(super) struct InputQueue {
    waiting: VecDeque<(u64, Input)>,
    /// The tick of the newest input ever taken.
    newest_tick: Option<u64>,
    /// When the budget for claims will be whole again, in 1/`claims_per_second` of a tick.
    claims_whole_at: u64,
}

impl InputQueue {
    #[inline]
    pub fn prefetch(&self) {
        [self.waiting.front(), self.waiting.back()].into_iter().flatten().for_each(prefetch);
    }

    /// Loads what [`Self::take`] reads.
    #[inline]
    pub fn preload(&self) {
        self.waiting.front().into_iter().for_each(preload);
    }

    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Takes an input unless it is no newer than the last, or too far ahead of `played_tick`.
    #[inline]
    pub fn push(&mut self, tick: u64, input: Input, played_tick: u64) {
        if Some(tick) <= self.newest_tick || tick > played_tick + MAX_LEAD_TICKS {
            return;
        }
        if tick <= played_tick + 1 {
            // All that waits is older still, and would be discarded in the next tick.
            self.waiting.clear();
        }
        self.newest_tick = Some(tick);
        self.waiting.push_back((tick, input));
    }

    /// What a snapshot of `tick` says of this queue.
    pub fn ahead_of(&self, tick: u64) -> i16 {
        let ahead = self.newest_tick.and_then(|newest| i16::try_from(newest.wrapping_sub(tick) as i64).ok());
        ahead.unwrap_or(i16::MIN)
    }

    /// The input to apply in `tick`, without its claim if the player has made too many.
    #[inline]
    pub fn take(&mut self, tick: u64, rules: &Rules) -> Option<Input> {
        let input = self.take_due(tick)?;
        Some(Input { claim: input.claim.filter(|_| self.may_claim(tick, rules)), ..input })
    }

    /// The newest input that is due in `tick`. Older ones are discarded.
    #[inline]
    fn take_due(&mut self, tick: u64) -> Option<Input> {
        std::iter::from_fn(|| self.waiting.pop_front_if(|(due, _)| *due <= tick))
            .last()
            .map(|(_, input)| input)
    }

    /// Allows `claims_per_second`, and as many in a burst.
    fn may_claim(&mut self, tick: u64, rules: &Rules) -> bool {
        let (rate, cost) = (u64::from(rules.claims_per_second), u64::from(rules.tick_rate));
        let whole_at = self.claims_whole_at.max(tick * rate) + cost;
        let allowed = whole_at <= (tick + cost) * rate;
        if allowed {
            self.claims_whole_at = whole_at;
        }
        allowed
    }
}

#[cfg(test)]
mod tests {
    use krait_proto::{Heading, Steering};

    use super::*;

    fn input(heading: u64) -> Input {
        Input { steering: Steering::new(Heading(heading as u16), false), claim: None }
    }

    #[test]
    fn a_burst_of_late_inputs_leaves_no_lag() {
        let mut queue = InputQueue::default();
        (70..=103).for_each(|tick| queue.push(tick, input(tick), 100));
        assert_eq!(queue.len(), 3);
        assert_eq!(
            [101, 102, 103, 104].map(|tick| queue.take_due(tick)),
            [Some(input(101)), Some(input(102)), Some(input(103)), None]
        );
    }

    #[test]
    fn repeated_and_far_future_inputs_are_not_queued() {
        let mut queue = InputQueue::default();
        for _ in 0..3 {
            (101..5000).for_each(|tick| queue.push(tick, input(tick), 100));
        }
        assert_eq!((queue.len(), queue.ahead_of(100)), (255, 255));
        assert_eq!(queue.take_due(110), Some(input(110)));
    }

    #[test]
    fn claims_are_rate_limited() {
        let (mut queue, rules) = (InputQueue::default(), Rules::default());
        let allowed = (1000..1600).filter(|&tick| queue.may_claim(tick, &rules)).count();
        assert_eq!(allowed, 10 * 30 + 29, "ten seconds' worth, and the burst");
    }
}
