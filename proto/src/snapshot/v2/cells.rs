//! Pellets on the wire. A client holds every pellet of a rectangle of cells, and a *batch* is a list of edits to that.
//!
//! A pellet is known at its resting place, so one that a head is pulling costs nothing until it stops or is eaten.

use crate::PelletId;
use crate::bits::BitWriter;
use crate::geometry::IVec2;
use crate::snapshot::Pellet;

/// Cells are this many bits wide. They are small so that little is sent from beyond the view's margin.
pub const CELL_BITS: u32 = 7;
const WITHIN_CELL: i32 = (1 << CELL_BITS) - 1;
/// Cells along a side of the largest view, with some to spare.
const MAX_SIDE: i32 = 512;
/// Cells along a side of the largest world, with some to spare.
const MAX_LINE: i32 = 1 << 13;

/// An edit starts with two bits of kind. Those that change the rectangle have one more, which is never all zeros.
const RESHAPE: u64 = 0;
pub(super) const ADD: u64 = 1;
pub(super) const MOVE: u64 = 2;
pub(super) const REMOVE: u64 = 3;
const KEEP: u64 = RESHAPE | 0b10 << 2;
const EXTEND: u64 = RESHAPE | 0b1 << 2;

/// Cells from `min` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rectangle {
    pub min: IVec2,
    pub end: IVec2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Top,
    Right,
    Bottom,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::Left, Self::Top, Self::Right, Self::Bottom];
}

impl Rectangle {
    #[inline]
    pub fn contains(self, cell: IVec2) -> bool {
        (cell.cmpge(self.min) & cell.cmplt(self.end)).all()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.end.cmple(self.min).any()
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), end: self.end.min(other.end) }
    }

    #[inline]
    pub fn grown(self, cells: i32) -> Self {
        Self { min: self.min - cells, end: self.end + cells }
    }

    /// The row or column of cells just beyond a side, and the rectangle with it.
    pub fn extended(self, side: Side) -> (Self, Self) {
        let Self { min, end } = self;
        let strip = match side {
            Side::Left => Self { min: min - IVec2::X, end: end.with_x(min.x) },
            Side::Top => Self { min: min - IVec2::Y, end: end.with_y(min.y) },
            Side::Right => Self { min: min.with_x(end.x), end: end + IVec2::X },
            Side::Bottom => Self { min: min.with_y(end.y), end: end + IVec2::Y },
        };
        (strip, Self { min: min.min(strip.min), end: end.max(strip.end) })
    }

    /// In rows from the top left.
    pub fn cells(self) -> impl Iterator<Item = IVec2> {
        (self.min.y..self.end.y).flat_map(move |y| (self.min.x..self.end.x).map(move |x| IVec2::new(x, y)))
    }

    #[inline]
    pub(super) fn number_bits(self) -> u32 {
        bits_below((self.end - self.min).element_product() as usize)
    }

    #[inline]
    fn number(self, cell: IVec2) -> u64 {
        ((cell.y - self.min.y) * (self.end.x - self.min.x) + cell.x - self.min.x) as u64
    }

    pub(super) fn is_plausible(self) -> bool {
        let size = self.end - self.min;
        self.min.min(size).min_element() >= 0
            && size.max_element() <= MAX_SIDE
            && self.end.max_element() <= MAX_LINE
    }
}

/// The bits that any number below `count` fits.
#[inline]
pub(super) fn bits_below(count: usize) -> u32 {
    usize::BITS - count.saturating_sub(1).leading_zeros()
}

/// Both ends keep a cell's pellets in rising order of this, so that an edit can name one by its place.
#[inline]
pub fn order_in_cell(pellet: &Pellet) -> u64 {
    let within = (pellet.at & WITHIN_CELL).as_u64vec2();
    (u64::from(pellet.id.0) << (2 * CELL_BITS) | within.y << CELL_BITS | within.x) << 16
        | u64::from(pellet.worth)
}

/// Bits in [`order_in_cell`].
pub const ORDER_BITS: u32 = 32 + 2 * CELL_BITS;

/// The inverse of [`order_in_cell`], which ignores the bits above [`ORDER_BITS`].
#[inline]
pub fn pellet_in(cell: IVec2, order: u64) -> Pellet {
    let within = IVec2::new((order >> 16) as i32, (order >> (16 + CELL_BITS)) as i32) & WITHIN_CELL;
    let id = PelletId((order >> (16 + 2 * CELL_BITS)) as u16);
    Pellet { at: (cell << CELL_BITS) + within, id, worth: order as u16 }
}

/// One of a cell's pellets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub cell: IVec2,
    pub index: u32,
    /// The pellets in the cell.
    pub count: u32,
}

/// Writes one batch. It knows the client's rectangle as of the last edit.
#[derive(Debug, Default)]
pub struct BatchWriter {
    out: BitWriter,
    held: Rectangle,
}

impl BatchWriter {
    pub fn start(&mut self, held: Rectangle) {
        self.out.clear();
        self.held = held;
    }

    #[inline]
    pub fn held(&self) -> Rectangle {
        self.held
    }

    #[inline]
    pub fn len_bytes(&self) -> usize {
        self.out.len_bits().div_ceil(8)
    }

    /// Drops the cells outside `kept`, which is inside the rectangle, or else is empty and says where to start anew.
    pub fn keep(&mut self, kept: Rectangle) {
        self.out.field(KEEP, 4);
        self.out.offset(kept.min - self.held.min, 0);
        self.out.offset(kept.end - self.held.end, 0);
        self.held = kept;
    }

    /// Adds the strip of cells beyond `side`, if the batch's length in bytes then `fits`, and tells whether it did.
    /// `pellets_of` gives a cell's pellets, each as its [`order_in_cell`], rising.
    pub fn extend<'a>(
        &mut self,
        side: Side,
        pellets_of: impl FnMut(IVec2) -> &'a [u64],
        fits: impl FnOnce(usize) -> bool,
    ) -> bool {
        let ((strip, extended), before_bits) = (self.held.extended(side), self.out.len_bits());
        self.out.field(EXTEND | (side as u64) << 3, 5);
        for pellets in strip.cells().map(pellets_of) {
            self.out.number(pellets.len() as u32, 1);
            pellets.iter().for_each(|&order| self.write_pellet(order));
        }
        let fits = fits(self.len_bytes());
        if fits {
            self.held = extended
        } else {
            self.out.truncate(before_bits)
        }
        fits
    }

    #[inline]
    pub fn add(&mut self, pellet: &Pellet) {
        self.write_cell(ADD, pellet.at >> CELL_BITS);
        self.write_pellet(order_in_cell(pellet));
    }

    /// The pellet stays inside the rectangle.
    #[inline]
    pub fn shift(&mut self, from: Place, by: IVec2) {
        self.write_place(MOVE, from);
        self.out.offset(by, 3);
    }

    #[inline]
    pub fn remove(&mut self, from: Place) {
        self.write_place(REMOVE, from);
    }

    /// The batch, which is empty if it has no edits.
    pub fn finish(&mut self) -> &[u8] {
        self.out.finish()
    }

    #[inline]
    fn write_cell(&mut self, kind: u64, cell: IVec2) {
        self.out.field(kind | self.held.number(cell) << 2, 2 + self.held.number_bits());
    }

    #[inline]
    fn write_place(&mut self, kind: u64, place: Place) {
        self.write_cell(kind, place.cell);
        self.out.field(place.index.into(), bits_below(place.count as usize));
    }

    #[inline]
    fn write_pellet(&mut self, order: u64) {
        self.out.field((order % (1 << ORDER_BITS)) >> 16, ORDER_BITS - 16);
        self.out.number((order as u16).wrapping_sub(1).into(), 1);
    }
}
