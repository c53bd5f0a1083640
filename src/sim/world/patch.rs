//! The pellets of one cell: how they land, merge and expire there.

use std::num::NonZeroU32;

use krait_proto::PelletId;
use krait_proto::geometry::{Area, IVec2, length_squared, to_pixel};

use super::PelletChange;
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
    pub(super) resting: IVec2,
    /// Ticks of pulling since it was last at its resting place.
    pub(super) pulled_ticks: u8,
    pub(super) pulled_now: bool,
}

impl Pellet {
    /// A natural pellet never expires, and is replaced when eaten.
    pub fn is_natural(&self) -> bool {
        self.expiry.is_none()
    }

    /// The pixel where it landed or last lay still, which is where [`PelletChange`]s know it to be.
    #[inline]
    pub fn resting(&self) -> IVec2 {
        self.resting
    }

    pub(super) fn removed(&self) -> PelletChange {
        PelletChange::Removed { id: self.id, at: self.resting }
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
        (self.pellets[index].position, self.pellets[index].pulled_now) = (position, true);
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
    pub fn land(
        &mut self,
        pellet: Pellet,
        most_drops: usize,
        tick: u64,
        changes: &mut Vec<PelletChange>,
    ) -> bool {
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
            changes.extend(pellet.pulled_now.then(|| pellet.removed()));
            changes.push(PelletChange::Grew { id: host.id, at: host.resting, worth: host.worth });
            return false;
        }
        if !pellet.pulled_now {
            changes.push(PelletChange::Added { id: pellet.id, at: pellet.resting, worth: pellet.worth });
        }
        // Ids rise until they wrap, so a new pellet mostly goes last.
        if self.pellets.last().is_none_or(|last| last.id <= pellet.id) {
            self.pellets.push(pellet);
            self.mark_spots(pellet.pixel());
        } else {
            self.pellets.insert(self.pellets.partition_point(|other| other.id <= pellet.id), pellet);
            self.mark_spots(pellet.pixel());
        }
        true
    }

    /// Gives a new resting place to each pellet that has stopped, or has been pulled for `most_ticks`.
    pub fn rest_pellets(&mut self, most_ticks: u8, changes: &mut Vec<PelletChange>) {
        for pellet in self.pellets.iter_mut().filter(|pellet| pellet.pulled_now || pellet.pulled_ticks > 0) {
            pellet.pulled_ticks += 1;
            if !std::mem::take(&mut pellet.pulled_now) || pellet.pulled_ticks >= most_ticks {
                let (from, to) = (pellet.resting, pellet.pixel());
                (pellet.resting, pellet.pulled_ticks) = (to, 0);
                changes.extend((from != to).then_some(PelletChange::Moved { id: pellet.id, from, to }));
            }
        }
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
