//! The pellets of one cell: how they land, merge and expire there.

use std::num::NonZeroU32;

use krait_proto::PelletId;
use krait_proto::geometry::{Area, IVec2, length_squared, to_pixel};

use super::spots::{self, Spot};

/// Dropped pellets merge within squares this many bits wide.
const SQUARE_BITS: u32 = 8;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pellet {
    /// In fine units, inside the walls.
    pub position: IVec2,
    pub id: PelletId,
    pub worth: u16,
    pub(super) expiry: Option<Expiry>,
}

impl Pellet {
    /// A natural pellet never expires, and is replaced when eaten.
    pub fn is_natural(&self) -> bool {
        self.expiry.is_none()
    }

    #[inline]
    pub fn pixel(&self) -> IVec2 {
        to_pixel(self.position)
    }
}

/// It fills one cache line, which is all that a head reads unless a pellet is near.
#[derive(Debug)]
#[repr(C, align(64))]
pub(super) struct Patch {
    /// Where the first pellets are.
    spots: [Spot; Self::SPOTS],
    /// In order of id, as snapshots want them.
    pellets: Vec<Pellet>,
    /// No pellet here expires before this tick.
    pub soonest_expiry: u64,
}

impl Patch {
    pub const SPOTS: usize = 8;

    /// For the cell that `pixel` is in.
    pub fn empty(pixel: IVec2) -> Self {
        Self {
            spots: [Spot::unused(pixel); _],
            pellets: Vec::with_capacity(Self::SPOTS),
            soonest_expiry: u64::MAX,
        }
    }

    #[inline]
    pub fn pellets(&self) -> &[Pellet] {
        &self.pellets
    }

    /// A bit for each of the first pellets whose pixel is nearer than `range_px`. Where there are more than have
    /// spots, the last bit is set, and stands for all the rest.
    #[inline(always)]
    pub fn near(&self, pixel: IVec2, range_px: i32) -> u32 {
        spots::within(&self.spots, pixel, range_px) | self.rest()
    }

    /// The same for the pellets in `area`.
    #[inline(always)]
    pub fn inside(&self, area: Area) -> u32 {
        spots::inside(&self.spots, area) | self.rest()
    }

    #[inline(always)]
    fn rest(&self) -> u32 {
        u32::from(self.pellets.len() > Self::SPOTS) << (Self::SPOTS - 1)
    }

    /// The pixel of a pellet, without leaving this cache line if it can. `near` is in or near the cell.
    #[inline(always)]
    pub fn pixel(&self, index: usize, near: IVec2) -> IVec2 {
        self.spots.get(index).map_or_else(|| self.pellets[index].pixel(), |spot| spot.pixel(near))
    }

    /// Moves a pellet to a fine position. If that is in another cell, the pellet must be removed next.
    #[inline]
    pub fn shift(&mut self, index: usize, position: IVec2) {
        self.pellets[index].position = position;
        if let Some(spot) = self.spots.get_mut(index) {
            *spot = Spot::at(to_pixel(position));
        }
    }

    pub fn remove(&mut self, index: usize) -> Pellet {
        let pellet = self.pellets.remove(index);
        self.mark_spots(pellet.pixel());
        pellet
    }

    fn mark_spots(&mut self, near: IVec2) {
        self.spots = [Spot::unused(near); _];
        self.spots.iter_mut().zip(&self.pellets).for_each(|(spot, pellet)| *spot = Spot::at(pellet.pixel()));
    }

    /// In a square that has its fill of dropped pellets, one more joins the nearest, which lasts as long as either.
    /// Tells whether the pellet stayed one of its own.
    pub fn land(&mut self, pellet: Pellet, most_drops: usize, tick: u64) -> bool {
        let square = pellet.pixel() >> SQUARE_BITS;
        let is_kin = |other: &Pellet| !other.is_natural() && other.pixel() >> SQUARE_BITS == square;
        if !pellet.is_natural()
            && self.pellets.len() >= most_drops
            && self.pellets.iter().filter(|other| is_kin(other)).count() >= most_drops
            && let Some(host) = (self.pellets.iter_mut())
                .filter(|other| is_kin(other) && other.worth.checked_add(pellet.worth).is_some())
                .min_by_key(|other| length_squared(other.position - pellet.position))
        {
            host.worth += pellet.worth;
            host.expiry = std::cmp::max_by_key(host.expiry, pellet.expiry, |expiry| {
                expiry.map(|expiry| expiry.tick(tick))
            });
            return false;
        }
        // Ids rise until they wrap, so a new pellet mostly goes last.
        if self.pellets.last().is_none_or(|last| last.id <= pellet.id) {
            self.pellets.push(pellet);
            self.shift(self.pellets.len() - 1, pellet.position);
        } else {
            self.pellets.insert(self.pellets.partition_point(|other| other.id <= pellet.id), pellet);
            self.mark_spots(pellet.pixel());
        }
        true
    }

    /// Removes the pellets whose time is up, and hands each to `expired`.
    pub fn expire(&mut self, tick: u64, mut expired: impl FnMut(Pellet)) {
        self.soonest_expiry = u64::MAX;
        for index in (0..self.pellets.len()).rev() {
            match self.pellets[index].expiry.map_or(u64::MAX, |expiry| expiry.tick(tick)) {
                due if due <= tick => expired(self.remove(index)),
                due => self.soonest_expiry = self.soonest_expiry.min(due),
            }
        }
    }
}
