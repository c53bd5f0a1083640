//! A frame's pellets, as edits to the list before. A pellet at rest costs nothing.

use std::cmp::Ordering;

use krait_proto::PelletId;
use krait_proto::bits::{BitReader, BitWriter, Malformed};
use krait_proto::geometry::IVec2;
use krait_proto::snapshot::{PELLET_CELL_BITS, Pellet};

use super::state::{MAX_PELLETS, in_bounds};

// Each edit comes after a count of pellets that are kept as they were.
const END: u32 = 0;
const REMOVE: u32 = 1;
const CHANGE: u32 = 2;
const ADD: u32 = 3;

/// The order that keeps edits few. The world's pellets come in it already, and a reader never needs it.
pub(super) fn order(pellet: &Pellet) -> (i32, i32, PelletId) {
    (pellet.at.y >> PELLET_CELL_BITS, pellet.at.x >> PELLET_CELL_BITS, pellet.id)
}

/// An added pellet is placed from the one before it in the list.
fn anchor(pellets: &[Pellet]) -> IVec2 {
    pellets.last().map_or(IVec2::ZERO, |pellet| pellet.at)
}

pub(super) fn encode(before: &[Pellet], now: &[Pellet], out: &mut BitWriter) {
    let (mut old, mut new) = (0, 0);
    loop {
        let kept = before[old..].iter().zip(&now[new..]).take_while(|(was, is)| was == is).count();
        (old, new) = (old + kept, new + kept);
        out.number(kept as u32, 3);
        let ordering = match (before.get(old), now.get(new)) {
            (None, None) => return out.field(END.into(), 2),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (Some(was), Some(is)) => order(was).cmp(&order(is)),
        };
        match ordering {
            Ordering::Less => out.field(REMOVE.into(), 2),
            Ordering::Equal => {
                out.field(CHANGE.into(), 2);
                out.offset(now[new].at - before[old].at, 1);
                out.unless_expected(now[new].worth, before[old].worth, 16);
            }
            Ordering::Greater => {
                out.field(ADD.into(), 2);
                out.offset(now[new].at - anchor(&now[..new]), 7);
                out.field(now[new].id.0.into(), 16);
                out.number(now[new].worth.into(), 2);
            }
        }
        old += usize::from(ordering.is_le());
        new += usize::from(ordering.is_ge());
    }
}

pub(super) fn decode(
    mut before: &[Pellet],
    bits: &mut BitReader,
    now: &mut Vec<Pellet>,
) -> Result<(), Malformed> {
    let missing = Malformed("it edits a pellet that is not there");
    loop {
        now.extend_from_slice(before.split_off(..bits.number(3)? as usize).ok_or(missing)?);
        if now.len() > MAX_PELLETS {
            return Err(Malformed("it has too many pellets"));
        }
        match bits.field(2)? {
            END => return Ok(()),
            REMOVE => _ = before.split_off_first().ok_or(missing)?,
            CHANGE => {
                let was = before.split_off_first().ok_or(missing)?;
                let at = in_bounds(was.at + bits.offset(1)?)?;
                now.push(Pellet { at, id: was.id, worth: bits.unless_expected(was.worth, 16)? });
            }
            _ => {
                let at = in_bounds(anchor(now) + bits.offset(7)?)?;
                now.push(Pellet { at, id: PelletId(bits.field(16)? as u16), worth: bits.small(2)? });
            }
        }
    }
}
