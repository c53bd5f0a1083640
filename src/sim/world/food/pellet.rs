//! One pellet.

use std::num::NonZeroU32;

use krait_proto::PelletId;
use krait_proto::geometry::{IVec2, to_pixel};

/// The low 31 bits of a tick. No pellet lasts long enough for that to be ambiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Expiry(NonZeroU32);

impl Expiry {
    pub fn at(tick: u64) -> Self {
        Self(NonZeroU32::MIN | (tick as u32) << 1)
    }

    pub fn tick(self, now: u64) -> u64 {
        now.wrapping_add_signed((self.0.get().wrapping_sub((now as u32) << 1) as i32 >> 1).into())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pellet {
    /// In fine units, inside the walls.
    pub position: IVec2,
    pub id: PelletId,
    pub worth: u16,
    pub(super) expiry: Option<Expiry>,
    pub(super) resting: IVec2,
}

impl Pellet {
    /// A natural pellet never expires, and is replaced when eaten.
    pub fn is_natural(&self) -> bool {
        self.expiry.is_none()
    }

    /// How long it has left after `tick`, unless it is natural.
    pub(in crate::sim::world) fn ticks_left(&self, tick: u64) -> Option<u32> {
        self.expiry.map(|expiry| expiry.tick(tick).saturating_sub(tick) as u32)
    }

    #[inline]
    pub fn pixel(&self) -> IVec2 {
        to_pixel(self.position)
    }

    /// The pixel where it landed or last lay still, which is where a [`PelletChange`](super::PelletChange) knows
    /// it to be.
    #[inline]
    pub fn resting(&self) -> IVec2 {
        self.resting
    }
}
