//! Square cells that hold items by place.
//!
//! Eight neighbouring cells form a *strip*, which keeps its items in one array in cell order. A look around
//! thus reads one or two short runs of memory a row, and an empty cell costs 8 B.

use std::ops::Range;

use krait_proto::geometry::{Area, IVec2};
use rayon::prelude::*;

const STRIP_CELLS: usize = 8;

/// How a world divides into bands: blocks of whole rows, each the work of one task.
#[derive(Clone, Copy, Debug)]
pub struct Bands {
    height_bits: u32,
    pub count: usize,
}

impl Bands {
    /// One or two thousand snakes to a band, and no band lower than a cell of any grid.
    pub fn new(world_px: u32, slots: u32) -> Self {
        let height_px = ((world_px + 1).div_ceil((slots / 1024).max(1))).next_power_of_two().max(1024);
        Self { height_bits: height_px.ilog2(), count: (world_px / height_px) as usize + 1 }
    }

    #[inline]
    pub fn of(self, pixel: IVec2) -> usize {
        ((pixel.y.max(0) >> self.height_bits) as usize).min(self.count - 1)
    }
}

/// Where a cell is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub strip: usize,
    /// Within the strip.
    pub column: usize,
}

/// Its bookkeeping fills exactly one cache line.
#[derive(Debug)]
#[repr(align(64))]
pub struct Strip<T> {
    /// Where each cell starts in `items`, and where the last ends.
    starts: [u32; STRIP_CELLS + 1],
    pub items: Vec<T>,
}

impl<T> Strip<T> {
    /// The indexes of a cell's items.
    #[inline]
    pub fn span(&self, column: usize) -> Range<usize> {
        self.starts[column] as usize..self.starts[column + 1] as usize
    }

    /// `index` is in or at the end of the column's span.
    #[inline]
    pub fn insert(&mut self, column: usize, index: usize, item: T) {
        self.items.insert(index, item);
        for (later, start) in self.starts.iter_mut().enumerate() {
            *start += u32::from(later > column);
        }
    }

    #[inline]
    pub fn remove(&mut self, index: usize) -> T {
        for start in &mut self.starts {
            *start -= u32::from(*start as usize > index);
        }
        self.items.remove(index)
    }
}

/// The shape of a grid whose cells are `1 << BITS` px wide. Points outside it count as in the nearest cell.
#[derive(Clone, Copy, Debug)]
pub struct Layout<const BITS: u32> {
    last_cell: i32,
    strips_per_row: usize,
}

impl<const BITS: u32> Layout<BITS> {
    #[inline]
    fn line(self, px: i32) -> usize {
        (px >> BITS).max(0).min(self.last_cell) as usize
    }

    #[inline]
    pub fn cell(self, pixel: IVec2) -> Cell {
        let column = self.line(pixel.x);
        Cell {
            strip: self.line(pixel.y) * self.strips_per_row + column / STRIP_CELLS,
            column: column % STRIP_CELLS,
        }
    }

    pub fn strips_per_band(self, bands: Bands) -> usize {
        self.strips_per_row << (bands.height_bits - BITS)
    }
}

#[derive(Debug)]
pub struct Grid<T, const BITS: u32> {
    pub layout: Layout<BITS>,
    pub strips: Vec<Strip<T>>,
}

/// The strips of one band, for the task that owns it.
pub struct Band<'a, T> {
    pub first_strip: usize,
    pub strips: &'a mut [Strip<T>],
}

impl<T> Band<'_, T> {
    /// Takes a strip's index in the whole grid.
    #[inline]
    pub fn strip(&mut self, strip: usize) -> &mut Strip<T> {
        &mut self.strips[strip - self.first_strip]
    }
}

impl<T: Send, const BITS: u32> Grid<T, BITS> {
    pub fn new(world_px: u32) -> Self {
        let cells = (world_px >> BITS) as usize + 1;
        let layout = Layout { last_cell: cells as i32 - 1, strips_per_row: cells.div_ceil(STRIP_CELLS) };
        let strips = (0..cells * layout.strips_per_row).map(|_| Strip { starts: [0; _], items: Vec::new() });
        Self { layout, strips: strips.collect() }
    }

    /// Hands `visit` the items of every cell that meets `area`, in runs, by row and then by column.
    /// With each run come its strip and its first item's index there.
    #[inline(always)]
    pub fn scan<'a>(&'a self, area: Area, mut visit: impl FnMut(&'a [T], usize, usize)) {
        let layout = self.layout;
        let (left, right) = (layout.line(area.min.x), layout.line(area.max.x));
        for row in layout.line(area.min.y)..layout.line(area.max.y) + 1 {
            let mut column = left;
            loop {
                let last = right.min(column | (STRIP_CELLS - 1));
                let index = row * layout.strips_per_row + column / STRIP_CELLS;
                let strip = &self.strips[index];
                let start = strip.starts[column % STRIP_CELLS] as usize;
                visit(&strip.items[start..strip.starts[last % STRIP_CELLS + 1] as usize], index, start);
                if last == right {
                    break;
                }
                column = last + 1;
            }
        }
    }

    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.strips.iter().flat_map(|strip| &strip.items)
    }

    /// The whole grid as one band.
    pub fn whole(&mut self) -> Band<'_, T> {
        Band { first_strip: 0, strips: &mut self.strips }
    }

    pub fn bands(&mut self, bands: Bands) -> impl IndexedParallelIterator<Item = Band<'_, T>> {
        let size = self.layout.strips_per_band(bands);
        let band = move |(index, strips)| Band { first_strip: index * size, strips };
        self.strips.par_chunks_mut(size).enumerate().map(band)
    }
}
