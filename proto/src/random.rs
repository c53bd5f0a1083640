//! Seeded randomness that gives the same numbers on every platform and in every release.

/// A SplitMix64 stream: small enough for every bot to carry its own.
#[derive(Clone, Copy, Debug)]
pub struct Random(u64);

impl Random {
    /// Streams of one seed are independent of each other.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(mix(mix(seed) ^ stream))
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    /// A number in `0..bound`, or 0 if that is empty.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        (((self.bits() >> 32) * u64::from(bound)) >> 32) as u32
    }

    /// A number in `low..=high`.
    #[inline]
    pub fn between(&mut self, low: i32, high: i32) -> i32 {
        low + self.below((high - low + 1) as u32) as i32
    }

    #[inline]
    pub fn chance(&mut self, probability: f32) -> bool {
        ((self.bits() >> 40) as f32) < probability * (1 << 24) as f32
    }
}

/// Spreads every bit of `value` over the whole result.
#[inline]
pub fn mix(value: u64) -> u64 {
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// An order-sensitive hash for telling whether two states are the same. It resists no attacker.
#[derive(Clone, Copy, Debug, Default)]
pub struct Digest(pub u64);

impl Digest {
    #[inline]
    pub fn add(&mut self, value: impl Into<u64>) {
        self.0 = mix(self.0.wrapping_add(1) ^ value.into());
    }

    #[inline]
    pub fn add_point(&mut self, point: glam::IVec2) {
        self.add(u64::from(point.x as u32) << 32 | u64::from(point.y as u32));
    }
}
