//! Square cells over the world, and the bands of rows that they form.

use std::ops::Range;

use krait_proto::geometry::{Area, IVec2};

const CELL_BITS: u32 = 9;
const CELL_PX: i32 = 1 << CELL_BITS;
/// A pixel's quad has everything nearer than this.
pub const QUAD_RANGE_PX: i32 = CELL_PX / 2;
/// A band has at least this many snakes, on average.
const SLOTS_PER_BAND: u32 = 1024;

/// Numbers a world's cells by row, then by column. A point outside the world counts as in the nearest cell.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// Cells in a row, and rows.
    side: usize,
    /// A band has `1 << band_bits` rows.
    band_bits: u32,
}

impl Grid {
    pub fn new(world_px: u32, slots: u32) -> Self {
        let side = (world_px >> CELL_BITS).max(1) + 1;
        let rows = side.div_ceil((slots / SLOTS_PER_BAND).max(1)).next_power_of_two();
        Self { side: side as usize, band_bits: rows.ilog2() }
    }

    #[inline]
    fn line(self, px: i32) -> usize {
        ((px.max(0) >> CELL_BITS) as usize).min(self.side - 1)
    }

    #[inline]
    pub fn cell(self, pixel: IVec2) -> usize {
        self.line(pixel.y) * self.side + self.line(pixel.x)
    }

    /// The top left pixel of every cell.
    pub fn origins(self) -> impl Iterator<Item = IVec2> {
        let origin =
            move |cell: usize| IVec2::new((cell % self.side) as i32, (cell / self.side) as i32) * CELL_PX;
        (0..self.side * self.side).map(origin)
    }

    #[inline]
    pub fn band(self, pixel: IVec2) -> usize {
        self.line(pixel.y) >> self.band_bits
    }

    pub fn bands(self) -> usize {
        self.side.div_ceil(1 << self.band_bits)
    }

    #[inline]
    pub fn cells_per_band(self) -> usize {
        self.side << self.band_bits
    }

    /// Visits every cell that meets `area`, in order, with its top left pixel.
    #[inline(always)]
    pub fn scan(self, area: Area, mut visit: impl FnMut(usize, IVec2)) {
        for row in self.line(area.min.y)..self.line(area.max.y) + 1 {
            for column in self.line(area.min.x)..self.line(area.max.x) + 1 {
                visit(row * self.side + column, IVec2::new(column as i32, row as i32) * CELL_PX);
            }
        }
    }

    /// Visits the cells that meet `area` as runs along rows, in order, none longer than `most`.
    #[inline(always)]
    pub fn runs(self, area: Area, most: usize, mut visit: impl FnMut(Range<usize>)) {
        let (left, end) = (self.line(area.min.x), self.line(area.max.x) + 1);
        for row in (self.line(area.min.y)..self.line(area.max.y) + 1).map(|row| row * self.side) {
            (left..end).step_by(most).for_each(|first| visit(row + first..row + end.min(first + most)));
        }
    }

    /// The first of the two by two cells nearest to `pixel`: its *quad*. Most looks around need no more, and a
    /// fixed shape leaves no branch to mispredict.
    #[inline(always)]
    pub fn quad(self, pixel: IVec2) -> usize {
        let line = |px: i32| (((px - CELL_PX / 2).max(0) >> CELL_BITS) as usize).min(self.side - 2);
        line(pixel.y) * self.side + line(pixel.x)
    }

    /// One of a quad's four cells.
    #[inline(always)]
    pub fn corner(self, quad: usize, corner: usize) -> usize {
        quad + corner / 2 * self.side + corner % 2
    }

    /// What `cells` holds for the four corners of a quad.
    #[inline(always)]
    pub fn four<T>(self, cells: &[T], quad: usize) -> [&T; 4] {
        let (upper, lower) = (&cells[quad..quad + 2], &cells[quad + self.side..quad + self.side + 2]);
        [&upper[0], &upper[1], &lower[0], &lower[1]]
    }
}

/// For pixels inside the walls.
#[inline]
pub fn in_one_cell(one: IVec2, other: IVec2) -> bool {
    (one.x ^ other.x | one.y ^ other.y) < CELL_PX
}

/// How far the quad of this very pixel reaches: from [`QUAD_RANGE_PX`] to twice that.
#[inline]
pub fn quad_range_px(pixel: IVec2) -> i32 {
    let within = (pixel + CELL_PX / 2) & (CELL_PX - 1);
    QUAD_RANGE_PX + within.min(CELL_PX - 1 - within).min_element()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quad_has_every_cell_within_its_range() {
        let grid = Grid::new(4000, 1);
        for x in -100..4200 {
            let pixel = IVec2::new(x, 4000 - x * 7 % 4000);
            let quad = [0, 1, 2, 3].map(|corner| grid.corner(grid.quad(pixel), corner));
            let square = Area::square(pixel, quad_range_px(pixel));
            grid.scan(square, |cell, _| assert!(quad.contains(&cell), "cell {cell} around {pixel}"));
        }
    }
}
