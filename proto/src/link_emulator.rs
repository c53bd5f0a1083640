//! One direction of a bad network, in memory: loss, delay, jitter and a bottleneck.
//!
//! `krait-swarm` puts it in front of real sockets, and tests use it in place of them. A seed fixes all that it does.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::random::Random;

/// Datagrams that one [`Pipe`] holds. It drops any more.
const MAX_IN_FLIGHT: usize = 1 << 16;

/// A bottleneck, and the queue in front of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bandwidth {
    /// Of UDP payload.
    pub bytes_per_s: u32,
    /// A datagram that finds more than this waiting is dropped.
    pub queue_bytes: u32,
}

/// What a [`Pipe`] does to datagrams. The default is a perfect link. Chances run from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    pub loss: f32,
    /// The chance that a datagram starts a burst, in which it and those after it are lost.
    pub burst_chance: f32,
    /// A burst loses from one to this many.
    pub max_burst: u32,
    pub delay: Duration,
    /// Each datagram's delay is off by up to this much either way, though never below zero.
    pub jitter: Duration,
    pub duplication: f32,
    /// The chance that a datagram has a bit flipped or is cut short.
    pub corruption: f32,
    /// While set, all that is sent is lost.
    pub outage: bool,
    pub bandwidth: Option<Bandwidth>,
}

/// Carries datagrams one way, each with a label of the caller's, such as its source address.
#[derive(Clone, Debug)]
pub struct Pipe<L = ()> {
    /// May be changed at any time. Datagrams on their way are not affected.
    pub conditions: Conditions,
    random: Random,
    burst_left: u32,
    /// When the bottleneck will have passed on all that it holds.
    idle_at: Duration,
    /// By time of arrival, then in order of sending.
    in_flight: BTreeMap<(Duration, u64), (L, Vec<u8>)>,
    launched: u64,
}

impl<L: Clone> Pipe<L> {
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        let (random, in_flight) = (Random::new(seed, 0), BTreeMap::new());
        Self { conditions, random, burst_left: 0, idle_at: Duration::ZERO, in_flight, launched: 0 }
    }

    pub fn send(&mut self, now: Duration, label: L, datagram: &[u8]) {
        if self.loses_next() {
            return;
        }
        let Some(departure) = self.pass_bottleneck(now, datagram.len()) else { return };
        if self.random.chance(self.conditions.duplication) {
            self.launch(departure, label.clone(), datagram);
        }
        self.launch(departure, label, datagram);
    }

    /// The next datagram that has arrived by `now`.
    pub fn receive(&mut self, now: Duration) -> Option<(L, Vec<u8>)> {
        self.in_flight.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }

    pub fn next_arrival(&self) -> Option<Duration> {
        self.in_flight.first_key_value().map(|(key, _)| key.0)
    }

    /// How long a datagram sent now would wait at the bottleneck.
    pub fn queue_delay(&self, now: Duration) -> Duration {
        self.idle_at.saturating_sub(now)
    }

    fn loses_next(&mut self) -> bool {
        // A burst ends with the conditions that brought it.
        self.burst_left = self.burst_left.min(self.conditions.max_burst);
        if self.burst_left == 0 && self.random.chance(self.conditions.burst_chance) {
            self.burst_left = 1 + self.random.below(self.conditions.max_burst);
        }
        let in_burst = self.burst_left > 0;
        self.burst_left -= u32::from(in_burst);
        in_burst || self.conditions.outage || self.random.chance(self.conditions.loss)
    }

    fn pass_bottleneck(&mut self, now: Duration, bytes: usize) -> Option<Duration> {
        let Some(Bandwidth { bytes_per_s, queue_bytes }) = self.conditions.bandwidth else {
            self.idle_at = now;
            return Some(now);
        };
        let time_for = |bytes: u64| Duration::from_secs(bytes).checked_div(bytes_per_s);
        if self.queue_delay(now) > time_for(queue_bytes.into())? {
            return None;
        }
        self.idle_at = self.idle_at.max(now) + time_for(bytes as u64)?;
        Some(self.idle_at)
    }

    fn launch(&mut self, departure: Duration, label: L, datagram: &[u8]) {
        if self.in_flight.len() == MAX_IN_FLIGHT {
            return;
        }
        let Conditions { delay, jitter, corruption, .. } = self.conditions;
        let mut bytes = datagram.to_vec();
        if !bytes.is_empty() && self.random.chance(corruption) {
            let at = self.random.below(bytes.len() as u32) as usize;
            if self.random.chance(0.25) {
                bytes.truncate(at);
            } else {
                bytes[at] ^= 1 << self.random.below(8);
            }
        }
        let delay = (delay + jitter * self.random.below(2001) / 1000).saturating_sub(jitter);
        self.in_flight.insert((departure + delay, self.launched), (label, bytes));
        self.launched += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends 10,000 labelled datagrams of 100 zeros, one each millisecond.
    fn arrivals(conditions: Conditions) -> Vec<(u32, Vec<u8>)> {
        let mut pipe = Pipe::new(1, conditions);
        (0..10_000).for_each(|n| pipe.send(Duration::from_millis(n.into()), n, &[0; 100]));
        std::iter::from_fn(|| pipe.receive(Duration::MAX)).collect()
    }

    #[test]
    fn each_impairment_does_about_what_it_says() {
        let clean = Conditions::default();
        let bandwidth = Some(Bandwidth { bytes_per_s: 10_000, queue_bytes: 1000 });
        for (conditions, expected) in [
            (clean, 10_000..10_001),
            (Conditions { outage: true, ..clean }, 0..1),
            (Conditions { loss: 0.25, ..clean }, 7300..7700),
            (Conditions { duplication: 0.25, ..clean }, 12_300..12_700),
            (Conditions { corruption: 0.25, ..clean }, 7300..7700),
            (Conditions { burst_chance: 0.01, max_burst: 50, ..clean }, 7300..8500),
            (Conditions { bandwidth, ..clean }, 1000..1015),
        ] {
            let intact = arrivals(conditions).iter().filter(|(_, bytes)| *bytes == [0; 100]).count();
            assert!(expected.contains(&intact), "{intact} with {conditions:?}");
        }
        let jittery = Conditions { jitter: Duration::from_millis(5), ..clean };
        assert!(arrivals(clean).is_sorted() && !arrivals(jittery).is_sorted());
        assert_eq!(arrivals(jittery), arrivals(jittery));
    }
}
