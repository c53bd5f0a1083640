//! Square cells over the world, and the bands of whole rows that tasks own.

mod outbox;
mod packed;

use std::ops::Range;

use krait_proto::geometry::{Area, IVec2};

pub use outbox::Outbox;
pub use packed::{MAX_AREA_PX, PackedGroup, PackedPos, least, ones};

/// The side of the largest cell of any grid, as a power of two. No band is lower.
pub const MAX_CELL_BITS: u32 = 10;
const MAX_BANDS: u32 = 128;
/// A band has about this many snakes, so that its cells fit one core's cache.
const SLOTS_PER_BAND: u32 = 256;

/// Horizontal strips of the world. They are the same for every grid.
#[derive(Clone, Copy, Debug)]
pub struct Bands {
    /// A band is `1 << bits` pixels high.
    bits: u32,
    count: usize,
}

impl Bands {
    /// They are at least `least_px` high.
    pub fn new(world_px: u32, slots: u32, least_px: u32) -> Self {
        let wanted = (slots / SLOTS_PER_BAND).clamp(1, MAX_BANDS);
        let bits = (world_px / wanted + 1).max(least_px).next_power_of_two().ilog2().max(MAX_CELL_BITS);
        Self { bits, count: (world_px >> bits) as usize + 1 }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.bits
    }

    #[inline]
    pub fn count(self) -> usize {
        self.count
    }

    /// The band that holds a line of pixels, or else the nearest.
    #[inline]
    pub fn at(self, y: i32) -> usize {
        ((y.max(0) >> self.bits) as usize).min(self.count - 1)
    }
}

/// Numbers a world's cells by row, then by column. A point outside the world counts as in the nearest cell.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// A cell is `1 << bits` pixels a side.
    bits: u32,
    /// Cells in a row, and rows.
    side: usize,
    bands: Bands,
}

impl Grid {
    pub fn new(world_px: u32, cell_bits: u32, bands: Bands) -> Self {
        Self { bits: cell_bits, side: (world_px >> cell_bits) as usize + 1, bands }
    }

    #[inline]
    pub fn side(self) -> usize {
        self.side
    }

    #[inline]
    pub fn cell_bits(self) -> u32 {
        self.bits
    }

    #[inline]
    pub fn cell_px(self) -> i32 {
        1 << self.bits
    }

    #[inline]
    pub fn bands(self) -> Bands {
        self.bands
    }

    /// The row or column of a coordinate.
    #[inline]
    pub fn line(self, px: i32) -> usize {
        ((px.max(0) >> self.bits) as usize).min(self.side - 1)
    }

    #[inline]
    pub fn cell(self, pixel: IVec2) -> usize {
        self.line(pixel.y) * self.side + self.line(pixel.x)
    }

    /// For pixels inside the walls.
    #[inline]
    pub fn in_one_cell(self, one: IVec2, other: IVec2) -> bool {
        (one.x ^ other.x | one.y ^ other.y) < self.cell_px()
    }

    /// A cell's top left pixel.
    #[inline]
    pub fn origin(self, column: usize, row: usize) -> IVec2 {
        IVec2::new(column as i32, row as i32) << self.bits
    }

    /// The top left pixel of the cell that `pixel` counts as in.
    #[inline]
    pub fn origin_of(self, pixel: IVec2) -> IVec2 {
        self.origin(self.line(pixel.x), self.line(pixel.y))
    }

    /// The top left pixel of every cell in some rows.
    pub fn origins(self, rows: Range<usize>) -> impl Iterator<Item = IVec2> {
        rows.flat_map(move |row| (0..self.side).map(move |column| self.origin(column, row)))
    }

    #[inline]
    pub fn band_of_row(self, row: usize) -> usize {
        row >> (self.bands.bits - self.bits)
    }

    #[inline]
    pub fn rows_of_band(self, band: usize) -> Range<usize> {
        let bits = self.bands.bits - self.bits;
        band << bits..((band + 1) << bits).min(self.side)
    }

    /// Visits each row that meets `area`, from the top, with the columns that do.
    #[inline(always)]
    pub fn rows(self, area: Area, mut visit: impl FnMut(usize, Range<usize>)) {
        let columns = self.line(area.min.x)..self.line(area.max.x) + 1;
        for row in self.line(area.min.y)..self.line(area.max.y) + 1 {
            visit(row, columns.clone());
        }
    }

    /// Each row that comes within `margin_px` of the straight line between two pixels, with the columns that may.
    /// There are about as many cells as the line is long, even where it is diagonal.
    pub fn rows_along(self, ends: [IVec2; 2], margin_px: i32) -> impl Iterator<Item = (usize, Range<usize>)> {
        let [top, bottom] = if ends[0].y <= ends[1].y { ends } else { [ends[1], ends[0]] };
        let slope = (bottom.x - top.x) as f32 / (bottom.y - top.y).max(1) as f32;
        let x_at = move |y: i32| top.x + ((y - top.y) as f32 * slope) as i32;
        (self.line(top.y - margin_px)..self.line(bottom.y + margin_px) + 1).map(move |row| {
            let y = self.origin(0, row).y;
            let (enters, leaves) = (y - margin_px, y + self.cell_px() + margin_px);
            let from = if enters <= top.y { top.x } else { x_at(enters.min(bottom.y)) };
            let to = if leaves >= bottom.y { bottom.x } else { x_at(leaves.max(top.y)) };
            // The extra pixel allows for rounding in `x_at`.
            (row, self.line(from.min(to) - margin_px - 1)..self.line(from.max(to) + margin_px + 1) + 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use krait_proto::random::Random;

    use super::*;

    #[test]
    fn the_rows_along_a_line_hold_every_pixel_within_the_margin() {
        let seed = 3;
        println!("seed {seed}");
        let (grid, mut random) = (Grid::new(9000, 9, Bands::new(9000, 1, 0)), Random::new(seed, 0));
        for round in 0..500 {
            let mut point = || IVec2::new(random.between(0, 9000), random.between(0, 9000));
            let (from, other) = (point(), point());
            let to = [other, other.with_x(from.x), other.with_y(from.y)][round % 3];
            let margin_px = random.between(0, 800);
            let rows = Vec::from_iter(grid.rows_along([from, to], margin_px));
            for step in 0..=200 {
                let aside = IVec2::new(random.between(-1, 1), random.between(-1, 1)) * (margin_px - 1).max(0);
                let pixel = from + (to - from) * step / 200 + aside;
                let (column, row) = (grid.line(pixel.x), grid.line(pixel.y));
                let is_held = rows.iter().any(|(held, columns)| *held == row && columns.contains(&column));
                assert!(is_held, "{pixel}, within {margin_px} px of {from} to {to}");
            }
        }
    }

    #[test]
    fn the_bands_share_out_all_rows() {
        for (world_px, slots) in
            [(1000, 1), (1024, 9000), (16_384, 4096), (65_000, 11_000), (1_000_000, 1 << 20)]
        {
            let bands = Bands::new(world_px, slots, 0);
            let grid = Grid::new(world_px, 8, bands);
            assert!(bands.count() <= MAX_BANDS as usize);
            assert!((0..bands.count()).flat_map(|band| grid.rows_of_band(band)).eq(0..grid.side()));
        }
    }
}
