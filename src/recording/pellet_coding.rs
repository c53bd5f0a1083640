//! The bits of a frame's pellets: edits to the list of the frame before. A pellet at rest costs nothing.

use std::cmp::Ordering;

use krait_proto::PelletId;
use krait_proto::bits::{BitReader, BitWriter, Malformed};
use krait_proto::geometry::IVec2;
use krait_proto::snapshot::Pellet;

use super::pellet_list::{ListEditor, PelletList};
use super::state::{MAX_PELLETS, in_bounds};

// Each edit comes after a count of pellets that are kept as they were.
const END: u32 = 0;
const REMOVE: u32 = 1;
const CHANGE: u32 = 2;
const ADD: u32 = 3;

/// Writes the edits to a list, a stretch at a time from its start.
pub(super) struct EditWriter<'a> {
    out: &'a mut BitWriter,
    /// Pellets kept since the last edit.
    kept: usize,
}

impl<'a> EditWriter<'a> {
    pub fn new(out: &'a mut BitWriter) -> Self {
        Self { out, kept: 0 }
    }

    /// Passes over a stretch that has not changed.
    pub fn keep(&mut self, count: usize) {
        self.kept += count;
    }

    /// Turns the stretch `before` into `now`. Both are in order of id. `previous` gives the place of the last
    /// pellet ahead of the stretch in the new list, or zero.
    pub fn replace(&mut self, before: &[Pellet], now: &[Pellet], previous: impl Fn() -> IVec2) {
        let (mut old, mut new) = (0, 0);
        loop {
            let kept = before[old..].iter().zip(&now[new..]).take_while(|(was, is)| was == is).count();
            (old, new) = (old + kept, new + kept);
            self.keep(kept);
            let ordering = match (before.get(old), now.get(new)) {
                (None, None) => return,
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (Some(was), Some(is)) => was.id.cmp(&is.id),
            };
            match ordering {
                Ordering::Less => self.start(REMOVE),
                Ordering::Equal => {
                    self.start(CHANGE);
                    self.out.offset(now[new].at - before[old].at, 1);
                    self.out.unless_expected(now[new].worth, before[old].worth, 16);
                }
                Ordering::Greater => {
                    self.start(ADD);
                    let previous = now[..new].last().map_or_else(&previous, |pellet| pellet.at);
                    self.out.offset(now[new].at - previous, 7);
                    self.out.field(now[new].id.0.into(), 16);
                    self.out.number(now[new].worth.into(), 2);
                }
            }
            old += usize::from(ordering.is_le());
            new += usize::from(ordering.is_ge());
        }
    }

    pub fn finish(mut self) {
        self.start(END);
    }

    fn start(&mut self, action: u32) {
        self.out.number(std::mem::take(&mut self.kept) as u32, 3);
        self.out.field(action.into(), 2);
    }
}

/// Makes `now` the list that the edits turn `before` into.
pub(super) fn read(before: &PelletList, bits: &mut BitReader, now: &mut PelletList) -> Result<(), Malformed> {
    let missing = Malformed("it edits a pellet that is not there");
    let mut list = ListEditor::new(before, now);
    loop {
        list.keep(bits.number(3)? as usize).ok_or(missing)?;
        if list.len() > MAX_PELLETS {
            return Err(Malformed("it has too many pellets"));
        }
        match bits.field(2)? {
            END => break,
            REMOVE => _ = list.take().ok_or(missing)?,
            CHANGE => {
                let was = list.take().ok_or(missing)?;
                let at = in_bounds(was.at + bits.offset(1)?)?;
                list.push(Pellet { at, id: was.id, worth: bits.unless_expected(was.worth, 16)? });
            }
            _ => {
                let at = in_bounds(list.last().map_or(IVec2::ZERO, |pellet| pellet.at) + bits.offset(7)?)?;
                list.push(Pellet { at, id: PelletId(bits.field(16)? as u16), worth: bits.small(2)? });
            }
        }
    }
    list.finish();
    Ok(())
}
