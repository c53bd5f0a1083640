//! Square cells over the world, and the bands of rows that they form.

use krait_proto::geometry::{Area, IVec2};
use krait_proto::snapshot::PELLET_CELL_BITS as CELL_BITS;

const CELL_PX: i32 = 1 << CELL_BITS;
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

/// Two cells by two, which is all that most looks around need. A fixed shape leaves no branch to mispredict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quad {
    /// Where an area needs fewer than four, some repeat.
    pub cells: [usize; 4],
    pub repeats: [bool; 4],
}

impl Grid {
    pub fn new(world_px: u32, slots: u32) -> Self {
        let side = (world_px >> CELL_BITS) + 1;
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
    pub fn corners(self) -> impl Iterator<Item = IVec2> {
        let corner =
            move |cell: usize| IVec2::new((cell % self.side) as i32, (cell / self.side) as i32) * CELL_PX;
        (0..self.side * self.side).map(corner)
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

    /// Covers the square that reaches `range_px` from `pixel`. Up to 256 px, one quad does.
    #[inline(always)]
    pub fn quads(self, pixel: IVec2, range_px: i32, mut visit: impl FnMut(Quad)) {
        let (first, right) = (self.line(pixel.x - range_px), self.line(pixel.x + range_px));
        let (mut top, bottom) = (self.line(pixel.y - range_px), self.line(pixel.y + range_px));
        let mut left = first;
        loop {
            let (narrow, low) = (left == right, top == bottom);
            let (cell, across, down) =
                (top * self.side + left, usize::from(!narrow), usize::from(!low) * self.side);
            visit(Quad {
                cells: [cell, cell + across, cell + down, cell + down + across],
                repeats: [false, narrow, low, narrow | low],
            });
            if left + 2 <= right {
                left += 2;
            } else if top + 2 <= bottom {
                (left, top) = (first, top + 2);
            } else {
                return;
            }
        }
    }
}

/// The widest range around `pixel` that one quad covers: from 256 to 511 px.
#[inline]
pub fn quad_range_px(pixel: IVec2) -> i32 {
    let within = (pixel + CELL_PX / 2) & (CELL_PX - 1);
    CELL_PX / 2 + within.min(CELL_PX - 1 - within).min_element()
}

/// Starts loading `item`, so that the cache misses of many looks overlap.
#[inline(always)]
pub fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    safe_arch::prefetch_t0(item);
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quads_cover_each_cell_of_a_square_once() {
        let grid = Grid::new(4000, 1);
        for (x, range_px) in
            (-100..4200).step_by(37).flat_map(|x| [0, 84, 256, 257, 900].map(|range| (x, range)))
        {
            let pixel = IVec2::new(x, 4000 - x * 7 % 4000);
            let (mut expected, mut found) = (Vec::new(), Vec::new());
            grid.scan(Area::square(pixel, range_px), |cell, _| expected.push(cell));
            grid.quads(pixel, range_px, |quad| {
                found.extend((0..4).filter(|&corner| !quad.repeats[corner]).map(|corner| quad.cells[corner]));
            });
            found.sort();
            assert_eq!(found, expected, "{range_px} px around {pixel}");

            let mut quads = 0;
            grid.quads(pixel, quad_range_px(pixel), |_| quads += 1);
            assert_eq!(quads, 1, "around {pixel}");
        }
    }
}
