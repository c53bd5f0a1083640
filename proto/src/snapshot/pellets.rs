//! Pellets on the wire: edits to the baseline's list.
//!
//! Each edit is two bits of kind, then how many pellets to keep before it. The order of the list is the
//! server's business. It is that of the server's grid, so one walk over both lists finds the edits unsorted.

use super::{Format, Pellet, plausible};
use crate::PelletId;
use crate::bits::{BitReader, BitWriter, Malformed, signed_cost};
use crate::geometry::IVec2;

/// The encoder wants pellets by rows of cells this many bits wide, then by cell, then by id.
pub const PELLET_CELL_BITS: u32 = 9;

const END: u32 = 0;
const REMOVE: u32 = 1;
const MOVE: u32 = 2;
const INSERT: u32 = 3;

/// Sorts pellets as the encoder wants them.
#[inline]
pub fn pellet_order(pellet: &Pellet) -> u64 {
    let cell = (pellet.at >> PELLET_CELL_BITS).as_u64vec2();
    cell.y << 40 | cell.x << 16 | u64::from(pellet.id.0)
}

/// What happens at one place in the list.
#[derive(Clone, Copy, Debug)]
pub(super) enum Edit {
    /// This many pellets are gone.
    Remove(usize),
    Move {
        by: IVec2,
    },
    Insert,
}

/// Hands `each` the edits from `before` to `now`, with the pellets kept since the last and an index into `now`.
#[inline]
pub(super) fn compare(before: &[Pellet], now: &[Pellet], mut each: impl FnMut(Edit, usize, usize)) {
    let (mut old, mut new) = (0, 0);
    loop {
        let kept = before[old..].iter().zip(&now[new..]).take_while(|(old, new)| old == new).count();
        (old, new) = (old + kept, new + kept);
        let wanted = now.get(new).map_or(u64::MAX, pellet_order);
        let gone = before[old..].iter().take_while(|pellet| pellet_order(pellet) < wanted).count();
        match (before.get(old), now.get(new)) {
            (None, None) => return,
            _ if gone > 0 => {
                each(Edit::Remove(gone), kept, new);
                old += gone;
            }
            (Some(was), Some(is)) if pellet_order(was) == wanted && was.worth == is.worth => {
                each(Edit::Move { by: is.at - was.at }, kept, new);
                (old, new) = (old + 1, new + 1);
            }
            _ => {
                each(Edit::Insert, kept, new);
                new += 1;
            }
        }
    }
}

#[inline]
pub(super) fn write(before: &[Pellet], now: &[Pellet], centre: IVec2, out: &mut BitWriter) {
    compare(before, now, |edit, kept, index| {
        let mut start = |kind: u32| {
            out.field(kind.into(), 2);
            out.number(kept as u32, 3);
        };
        match edit {
            Edit::Remove(count) => {
                start(REMOVE);
                out.number(count as u32 - 1, 0);
            }
            Edit::Move { by } => {
                start(MOVE);
                out.offset(by, 2);
            }
            Edit::Insert => {
                start(INSERT);
                out.field(now[index].id.0.into(), 16);
                out.offset(now[index].at - centre, 11);
                out.number(now[index].worth.into(), 1);
            }
        }
    });
    out.field(END.into(), 2);
}

/// About the bits that one more moved or inserted pellet adds.
pub(super) fn cost(edit: Edit, pellet: &Pellet, centre: IVec2) -> usize {
    let offset = |offset: IVec2, order| signed_cost(offset.x, order) + signed_cost(offset.y, order);
    let body = match edit {
        Edit::Move { by } => offset(by, 2),
        _ => 16 + offset(pellet.at - centre, 11) + signed_cost(pellet.worth.into(), 2),
    };
    6 + body as usize
}

pub(super) fn read(
    mut before: &[Pellet],
    centre: IVec2,
    format: &Format,
    bits: &mut BitReader,
    now: &mut Vec<Pellet>,
) -> Result<(), Malformed> {
    const PAST_THE_END: Malformed = Malformed("an edit is past the last pellet");
    loop {
        if now.len() + before.len() > 2 * format.limits.pellets {
            return Err(Malformed("too many pellets for one view"));
        }
        let kind = bits.field(2)?;
        let kept = if kind == END { before.len() } else { bits.number(3)? as usize };
        now.extend_from_slice(before.split_off(..kept).ok_or(PAST_THE_END)?);
        match kind {
            END if now.len() > format.limits.pellets => {
                return Err(Malformed("too many pellets for one view"));
            }
            END => return Ok(()),
            REMOVE => _ = before.split_off(..=bits.number(0)? as usize).ok_or(PAST_THE_END)?,
            MOVE => {
                let was = before.split_off_first().ok_or(PAST_THE_END)?;
                now.push(Pellet { at: plausible(was.at + bits.offset(2)?)?, ..*was });
            }
            _ => {
                let id = PelletId(bits.field(16)? as u16);
                now.push(Pellet { id, at: plausible(centre + bits.offset(11)?)?, worth: bits.small(1)? });
            }
        }
    }
}
