//! From a snapshot and its baseline to a view.

use super::{Format, Header, View, pellets, snakes};
use crate::bits::{BitReader, Malformed};

/// Reads how many datagrams before this one its baseline came, or `None` if it builds on nothing.
pub fn read_baseline_age(bits: &mut BitReader) -> Result<Option<u32>, Malformed> {
    Ok(Some(bits.number(1)?).filter(|&age| age > 0))
}

/// Fills `view`, reusing its buffers. `baseline` is the view that [`read_baseline_age`] names, or an empty one.
/// After an error `view` is unfit for use.
pub fn decode(snapshot: &[u8], baseline: &View, format: &Format, view: &mut View) -> Result<(), Malformed> {
    let bits = &mut BitReader::new(snapshot);
    view.clear();
    view.nodes.clear();

    bits.number(1)?;
    view.header = Header::read(&baseline.header, format, bits)?;
    let likely_nodes = format.likely_nodes(view.header.tick - baseline.header.tick);
    for snake in &baseline.snakes {
        let held = (snake, baseline.nodes(snake));
        if bits.flag()? {
            snakes::read_update(held, likely_nodes, format, bits, view)?;
        } else if bits.flag()? {
            view.carry_over(held, format.limits)?;
        }
    }

    let held = view.snakes.len();
    while bits.flag()? {
        snakes::read_arrival(format, bits, view)?;
    }
    if view.snakes.len() > held {
        view.sort_snakes()?;
    }

    pellets::read(&baseline.pellets, view.header.centre, format, bits, &mut view.pellets)?;
    view.pellets_tick = view.header.tick;
    view.whole = bits.flag()?;
    view.verified = if bits.flag()? { Some(bits.field(32)? == view.checksum()) } else { None };
    Ok(())
}
