//! From a payload and its baseline to a view.

use super::cells::HeldCells;
use super::node_reuse::NodeReuse;
use super::pellet_channel::FragmentReceiver;
use super::snakes::{self, Fate};
use super::{PelletSum, body_pieces, checksum};
use crate::bits::{BitReader, Malformed};
use crate::prefetch::{prefetch, prefetch_all};
use crate::snapshot::{Format, Header, View};

/// A client's end of one connection. It keeps the pellets, which belong to no one snapshot.
#[derive(Debug, Default)]
pub struct Decoder {
    fragments: FragmentReceiver,
    cells: HeldCells,
    /// Whether the cells are as of the last payload read.
    pellets_are_current: bool,
    /// The tick of the last snapshot for which they were.
    pellets_tick: u64,
    reuse: NodeReuse,
    spare: Option<Box<View>>,
}

impl Decoder {
    /// Reads the start of a payload. Call it for every datagram, late ones too, since all are acknowledged.
    pub fn read_pellets(&mut self, bits: &mut BitReader, format: &Format) -> Result<(), Malformed> {
        self.pellets_are_current =
            self.fragments.read(bits, |batch| self.cells.apply(batch, format.limits))?;
        Ok(())
    }

    /// Reads what follows the age of the baseline into `view`, reusing its buffers. After an error `view` is unfit for use.
    pub fn read_snapshot(
        &mut self,
        bits: &mut BitReader,
        baseline: &View,
        format: &Format,
        view: &mut View,
    ) -> Result<(), Malformed> {
        baseline.snakes.iter().filter_map(|snake| baseline.nodes(snake).last()).for_each(prefetch);
        self.reuse.start(view);
        view.header = Header::read(&baseline.header, format, bits)?;
        read_snakes(bits, baseline, format, (view, &mut self.reuse))?;
        let carried = view.pieces.len();
        while bits.flag()? {
            body_pieces::read(format, bits, view)?;
        }
        if view.pieces.len() > carried {
            body_pieces::join(view, format, self.spare.get_or_insert_default())?;
        }

        if self.pellets_are_current {
            self.pellets_tick = view.header.tick;
        }
        view.pellets.extend_from_slice(self.cells.pellets());
        view.pellets_tick = self.pellets_tick;
        view.whole = bits.flag()? && self.pellets_are_current;
        view.verified = if bits.flag()? { Some(self.verify(bits, view)?) } else { None };
        Ok(())
    }

    fn verify(&self, bits: &mut BitReader, view: &View) -> Result<bool, Malformed> {
        let (snakes, pellets) = (bits.field(16)?, bits.field(16)?);
        let mut sum = PelletSum::default();
        view.pellets.iter().for_each(|&pellet| sum.add(pellet));
        Ok(snakes == checksum::of_snakes(view) && (!self.pellets_are_current || pellets == sum.finish()))
    }

    /// Starts loading the pellets.
    pub(crate) fn prefetch(&self) {
        prefetch_all(self.cells.pellets());
    }
}

fn read_snakes(
    bits: &mut BitReader,
    baseline: &View,
    format: &Format,
    (view, reuse): (&mut View, &mut NodeReuse),
) -> Result<(), Malformed> {
    let likely_px = format.likely_travel_px(view.header.tick - baseline.header.tick);
    for snake in &baseline.snakes {
        let held = (snake, baseline.nodes(snake));
        let trimmed = match Fate::read(bits)? {
            Fate::Gone => continue,
            Fate::Waits => view.carry_over(held, format.limits).map(|()| 0)?,
            fate => snakes::read_update(held, fate, likely_px, format, bits, (view, reuse))?,
        };
        if snake.missing > 0 {
            body_pieces::carry_over(snake, trimmed, baseline, format, view)?;
        }
    }
    let known = view.snakes.len();
    while bits.flag()? {
        snakes::read_arrival(format, bits, view)?;
    }
    if view.snakes.len() > known { view.sort_snakes() } else { Ok(()) }
}
