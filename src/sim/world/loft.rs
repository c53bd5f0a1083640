//! The further shelves of one band's crowded cells.
//!
//! A cell's first shelf links to its newest further one, and that to the one before. Only the newest has room,
//! and none is empty. Emptied ones are used again, so memory follows the crowds and not where they have been.

use super::marker::{Marker, MarkerEdit};
use super::shelf::Shelf;

#[derive(Clone, Debug, Default)]
pub(super) struct Loft {
    shelves: Vec<Shelf>,
    /// The first of those not in use. Each links to the next.
    spare: Option<usize>,
}

impl Loft {
    #[inline(always)]
    pub fn shelf(&self, index: usize) -> &Shelf {
        &self.shelves[index]
    }

    /// The shelves that follow `first`.
    #[inline(always)]
    pub fn after(&self, first: &Shelf) -> impl Iterator<Item = &Shelf> {
        let next = |shelf: &Shelf| shelf.link().map(|index| &self.shelves[index]);
        std::iter::successors(next(first), move |shelf| next(shelf))
    }

    /// Starts loading the shelf that follows `first`.
    #[inline(always)]
    pub fn prefetch(&self, first: &Shelf) {
        Shelf::prefetch(self.shelves.as_ptr().wrapping_add(first.link().unwrap_or(0)));
    }

    /// Edits the cell whose first shelf is `first`.
    #[inline]
    pub fn apply(&mut self, MarkerEdit { marker, laid }: MarkerEdit, first: &mut Shelf) {
        match first.link() {
            None if !(laid & first.is_full()) => {
                if laid {
                    first.push(marker)
                } else {
                    first.remove(marker)
                }
            }
            Some(newest) if !laid => self.remove(marker, first, newest),
            _ => self.push(marker, first),
        }
    }

    fn push(&mut self, marker: Marker, first: &mut Shelf) {
        let has_room = first.link().filter(|&newest| !self.shelves[newest].is_full());
        let newest = has_room.unwrap_or_else(|| self.add_shelf(Shelf::empty(marker.at), first.link()));
        self.shelves[newest].push(marker);
        first.overflow(newest, marker.slot());
    }

    fn add_shelf(&mut self, mut shelf: Shelf, older: Option<usize>) -> usize {
        shelf.relink(older);
        let Some(index) = self.spare else {
            self.shelves.push(shelf);
            return self.shelves.len() - 1;
        };
        self.spare = std::mem::replace(&mut self.shelves[index], shelf).link();
        index
    }

    /// The newest shelf fills the gap.
    fn remove(&mut self, marker: Marker, first: &mut Shelf, newest: usize) {
        let filler = self.shelves[newest].pop(marker.at);
        if filler.key != marker.key {
            let mut holder = None;
            while let shelf = holder.map_or(&*first, |index: usize| &self.shelves[index])
                && !shelf.holds(marker)
            {
                holder = Some(shelf.link().expect("a marker is laid before it is trimmed"));
            }
            let shelf = holder.map_or(&mut *first, |index| &mut self.shelves[index]);
            shelf.remove(marker);
            shelf.push(filler);
        }
        if self.shelves[newest].is_empty() {
            first.relink(self.shelves[newest].link());
            self.shelves[newest].relink(self.spare.replace(newest));
        }
    }
}
