//! The pellets that a client holds, and how a batch edits them.

use std::collections::VecDeque;

use super::cells::{
    ADD, CELL_BITS, MOVE, ORDER_BITS, REMOVE, Rectangle, Side, bits_below, order_in_cell, pellet_in,
};
use crate::bits::{BitReader, Malformed};
use crate::geometry::IVec2;
use crate::prefetch::{preload, preload_all};
use crate::snapshot::{Limits, Pellet, plausible};

/// Each pellet as its cell's column, above its [`order_in_cell`]; rising.
type Row = Vec<u64>;

#[derive(Debug, Default)]
pub(super) struct HeldCells {
    held: Rectangle,
    /// One for each row of `held`, so that an edit moves a few pellets and not all.
    rows: VecDeque<Row>,
    count: usize,
}

/// Where the pellets in `column` or after it start.
fn start_of(column: i32, row: &Row) -> usize {
    row.iter().take_while(|&&entry| entry < (column as u64) << ORDER_BITS).count()
}

impl HeldCells {
    /// Visits every pellet, by rows of cells.
    #[inline]
    pub fn visit(&self, visit: impl FnMut(Pellet)) {
        self.visit_in(self.held, visit);
    }

    /// Visits the pellets in some cells.
    #[inline]
    pub fn visit_in(&self, cells: Rectangle, mut visit: impl FnMut(Pellet)) {
        let Rectangle { min, end } = cells.intersection(self.held);
        let rows = || (min.y..end.y).map(|y| (y, &self.rows[(y - self.held.min.y) as usize]));
        rows().for_each(|(_, row)| preload_all(&row[..]));
        for (y, row) in rows() {
            let cells = row[start_of(min.x, row)..]
                .iter()
                .map(|&entry| (IVec2::new((entry >> ORDER_BITS) as i32, y), entry));
            cells
                .take_while(|(cell, _)| cell.x < end.x)
                .for_each(|(cell, entry)| visit(pellet_in(cell, entry)));
        }
    }

    pub fn preload(&self) {
        self.rows.iter().step_by(2).for_each(preload);
    }

    pub fn apply(&mut self, batch: &[u8], limits: Limits) -> Result<(), Malformed> {
        // Each edit searches its row, and would wait for that row alone.
        self.rows.iter().for_each(|row| preload_all(&row[..]));
        let bits = &mut BitReader::new(batch);
        while !bits.has_only_padding() {
            match u64::from(bits.field(2)?) {
                ADD => {
                    let cell = self.read_cell(bits)?;
                    self.insert(read_pellet(cell, bits)?, limits)?;
                }
                MOVE => {
                    let pellet = self.take(bits)?;
                    self.insert(Pellet { at: plausible(pellet.at + bits.offset(3)?)?, ..pellet }, limits)?;
                }
                REMOVE => _ = self.take(bits)?,
                _ if bits.flag()? => self.extend(bits, limits)?,
                _ if bits.flag()? => {
                    let Rectangle { min, end } = self.held;
                    self.hold(Rectangle { min: min + bits.offset(0)?, end: end + bits.offset(0)? })?;
                }
                _ => return Err(Malformed("an unknown edit of pellets")),
            }
        }
        Ok(())
    }

    fn extend(&mut self, bits: &mut BitReader, limits: Limits) -> Result<(), Malformed> {
        let (strip, extended) = self.held.extended(Side::ALL[bits.field(2)? as usize]);
        self.hold(extended)?;
        for cell in strip.cells() {
            (0..bits.number(1)?).try_for_each(|_| self.insert(read_pellet(cell, bits)?, limits))?;
        }
        Ok(())
    }

    /// Changes the rectangle, and drops the pellets outside it.
    fn hold(&mut self, cells: Rectangle) -> Result<(), Malformed> {
        if !cells.is_plausible() {
            return Err(Malformed("the cells are outside any view"));
        }
        let (before, height) =
            (std::mem::replace(&mut self.held, cells), (cells.end.y - cells.min.y) as usize);
        self.rows.drain(..(cells.min.y - before.min.y).clamp(0, self.rows.len() as i32) as usize);
        (0..(before.min.y - cells.min.y).min(height as i32)).for_each(|_| self.rows.push_front(Row::new()));
        self.rows.resize_with(height, Row::new);
        if cells.min.x > before.min.x || cells.end.x < before.end.x {
            for row in &mut self.rows {
                row.truncate(start_of(cells.end.x, row));
                row.drain(..start_of(cells.min.x, row));
            }
        }
        self.count = self.rows.iter().map(Row::len).sum();
        Ok(())
    }

    fn read_cell(&self, bits: &mut BitReader) -> Result<IVec2, Malformed> {
        let (number, size) = (bits.field(self.held.number_bits())? as i32, self.held.end - self.held.min);
        if number >= size.element_product() {
            return Err(Malformed("an edit is outside the cells held"));
        }
        Ok(self.held.min + IVec2::new(number % size.x, number / size.x))
    }

    fn take(&mut self, bits: &mut BitReader) -> Result<Pellet, Malformed> {
        let cell = self.read_cell(bits)?;
        let row = &mut self.rows[(cell.y - self.held.min.y) as usize];
        let start = start_of(cell.x, row);
        let count = row[start..].iter().take_while(|&&entry| entry >> ORDER_BITS == cell.x as u64).count();
        let index = bits.field(bits_below(count))? as usize;
        if index >= count {
            return Err(Malformed("an edit is of no pellet"));
        }
        self.count -= 1;
        Ok(pellet_in(cell, row.remove(start + index)))
    }

    fn insert(&mut self, pellet: Pellet, limits: Limits) -> Result<(), Malformed> {
        let cell = pellet.at >> CELL_BITS;
        if self.count >= limits.pellets || !self.held.contains(cell) {
            return Err(Malformed("a pellet is one too many, or outside the cells held"));
        }
        let new = (cell.x as u64) << ORDER_BITS | order_in_cell(&pellet);
        let row = &mut self.rows[(cell.y - self.held.min.y) as usize];
        row.insert(row.iter().take_while(|&&entry| entry < new).count(), new);
        self.count += 1;
        Ok(())
    }
}

fn read_pellet(cell: IVec2, bits: &mut BitReader) -> Result<Pellet, Malformed> {
    let (id_and_place, worth) = (bits.field(ORDER_BITS - 16)?, bits.small::<u16>(1)?.wrapping_add(1));
    Ok(pellet_in(cell, u64::from(id_and_place) << 16 | u64::from(worth)))
}
