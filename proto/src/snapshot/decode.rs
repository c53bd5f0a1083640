//! From a snapshot and its baseline to a view.

use super::{Format, Header, View, pellets, snakes};
use crate::bits::{BitReader, Malformed};

/// How many datagrams before this one its baseline came, or `None` if it builds on nothing.
pub fn baseline_age(snapshot: &[u8]) -> Result<Option<u32>, Malformed> {
    Ok(Some(BitReader::new(snapshot).number(1)?).filter(|&age| age > 0))
}

/// Fills `view`, reusing its buffers. `baseline` is the view that [`baseline_age`] names, or an empty one.
/// After an error `view` is unfit for use.
pub fn decode(snapshot: &[u8], baseline: &View, format: &Format, view: &mut View) -> Result<(), Malformed> {
    let bits = &mut BitReader::new(snapshot);
    view.snakes.clear();
    view.nodes.clear();
    view.pellets.clear();

    bits.number(1)?;
    view.header = Header::read(&baseline.header, format, bits)?;
    let likely_nodes = format.likely_nodes(view.header.tick - baseline.header.tick);
    for snake in &baseline.snakes {
        let held = (snake, baseline.nodes(snake));
        if bits.flag()? {
            snakes::read_update(held, likely_nodes, format, bits, view)?;
        } else if bits.flag()? {
            snakes::carry_over(held, format, view)?;
        }
    }

    let held = view.snakes.len();
    while bits.flag()? {
        snakes::read_arrival(format, bits, view)?;
    }
    if view.snakes.len() > held {
        view.snakes.sort_unstable_by_key(|snake| snake.id.slot);
        if view.snakes.windows(2).any(|pair| pair[0].id.slot == pair[1].id.slot) {
            return Err(Malformed("two snakes in one slot"));
        }
    }

    pellets::read(&baseline.pellets, view.header.centre, format, bits, &mut view.pellets)?;
    view.whole = bits.flag()?;
    view.verified = if bits.flag()? { Some(bits.field(32)? == view.checksum()) } else { None };
    Ok(())
}
