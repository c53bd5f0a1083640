//! From a payload and its baseline to a view.

use super::cells::{CELL_BITS, Rectangle};
use super::held_cells::HeldCells;
use super::node_store::NodeStore;
use super::pellet_channel::FragmentReceiver;
use super::snakes::{self, Fate};
use super::{PelletSum, body_pieces, checksum, intent};
use crate::bits::{BitReader, Malformed};
use crate::geometry::Area;
use crate::snapshot::{Format, Header, Pellet, View};

/// A client's end of one connection. It keeps the pellets, which belong to no one snapshot.
#[derive(Debug, Default)]
pub struct Decoder {
    fragments: FragmentReceiver,
    cells: HeldCells,
    /// Whether the cells are as of the last payload read.
    pellets_are_current: bool,
    /// The tick of the last snapshot for which they were.
    pellets_tick: u64,
    store: NodeStore,
}

impl Decoder {
    /// Reads the start of a payload. Call it for every datagram, late ones too, since all are acknowledged.
    pub fn read_pellets(&mut self, bits: &mut BitReader, format: &Format) -> Result<(), Malformed> {
        self.pellets_are_current =
            self.fragments.read(bits, |batch| self.cells.apply(batch, format.limits))?;
        Ok(())
    }

    /// Reads what follows the age of the baseline into `view`, reusing its buffers. It leaves out the pellets.
    /// `view` must have been handed the nodes of the last view read, and `kept` are all the views that are still of
    /// use. After an error, only the nodes of `view` are fit for use.
    pub fn read_snapshot<'a>(
        &mut self,
        bits: &mut BitReader,
        baseline: &View,
        kept: impl ExactSizeIterator<Item = &'a View>,
        format: &Format,
        view: &mut View,
    ) -> Result<(), Malformed> {
        self.store.start(kept, &mut view.nodes);
        view.clear();
        view.header = Header::read(&baseline.header, format, bits)?;
        read_snakes(bits, baseline, format, (view, &mut self.store))?;
        let carried = view.pieces.len();
        while bits.flag()? {
            body_pieces::read(format, bits, (view, &mut self.store))?;
        }
        if view.pieces.len() > carried {
            body_pieces::join(format, (view, &mut self.store))?;
        }

        intent::read_all(bits, view)?;

        if self.pellets_are_current {
            self.pellets_tick = view.header.tick;
        }
        view.pellets_tick = self.pellets_tick;
        view.whole = bits.flag()? && self.pellets_are_current;
        view.verified = if bits.flag()? { Some(self.verify(bits, view)?) } else { None };
        Ok(())
    }

    fn verify(&self, bits: &mut BitReader, view: &View) -> Result<bool, Malformed> {
        let (snakes, pellets) = (bits.field(16)?, bits.field(16)?);
        let mut sum = PelletSum::default();
        self.cells.visit(|pellet| sum.add(pellet));
        Ok(snakes == checksum::of_snakes(view) && (!self.pellets_are_current || pellets == sum.finish()))
    }

    /// Gives `view` the pellets as they are now.
    pub fn list_pellets(&self, view: &mut View) {
        self.cells.visit(|pellet| view.pellets.push(pellet));
    }

    /// Visits the pellets in `area`, and some around it.
    #[inline]
    pub fn pellets_in(&self, area: Area, visit: impl FnMut(Pellet)) {
        self.cells
            .visit_in(Rectangle { min: area.min >> CELL_BITS, end: (area.max >> CELL_BITS) + 1 }, visit);
    }

    /// Loads the list of the pellets' rows.
    pub(crate) fn preload(&self) {
        self.cells.preload();
    }
}

fn read_snakes(
    bits: &mut BitReader,
    baseline: &View,
    format: &Format,
    (view, store): (&mut View, &mut NodeStore),
) -> Result<(), Malformed> {
    let likely_px = format.likely_travel_px(view.header.tick - baseline.header.tick);
    for snake in &baseline.snakes {
        let trimmed = match Fate::read(bits)? {
            Fate::Gone => continue,
            Fate::Waits => {
                view.snakes.push(snake.clone());
                store.count(snake.nodes.len(), format.limits).map(|()| 0)?
            }
            fate => snakes::read_update(snake, fate, likely_px, format, bits, (view, store))?,
        };
        if snake.missing > 0 {
            body_pieces::carry_over(snake, trimmed, baseline, format, (view, store))?;
        }
    }
    let known = view.snakes.len();
    while bits.flag()? {
        snakes::read_arrival(format, bits, (view, store))?;
    }
    if view.snakes.len() > known { view.sort_snakes() } else { Ok(()) }
}
