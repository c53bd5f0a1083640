//! Which snakes are in sight of an area.

use krait_proto::geometry::Area;

use crate::sim::Frame;

const WORD_BITS: usize = u64::BITS as usize;

#[derive(Debug, Default)]
pub(super) struct Interest {
    slots: Vec<u32>,
    /// A bit for each slot, and one for each word of those. Reading them back sorts the slots and drops repeats, with
    /// far fewer branches than comparing would. All are clear between uses.
    marks: Vec<u64>,
    marked_words: Vec<u64>,
}

impl Interest {
    /// The slots of those last found, in rising order.
    pub fn snakes(&self) -> &[u32] {
        &self.slots
    }

    /// Finds every snake with a part in `area`. A snake just outside may come too.
    pub fn find(&mut self, frame: Frame, area: Area) {
        let Self { slots, marks, marked_words } = self;
        // The world gains slots when the room gains bots or seats.
        marks.resize((frame.slots() as usize).div_ceil(WORD_BITS), 0);
        marked_words.resize(marks.len().div_ceil(WORD_BITS), 0);
        slots.clear();
        frame.list_slots(area, slots);
        for slot in slots.drain(..).map(|slot| slot as usize) {
            let word = slot / WORD_BITS;
            marks[word] |= 1 << (slot % WORD_BITS);
            marked_words[word / WORD_BITS] |= 1 << (word % WORD_BITS);
        }
        for (group, words) in marked_words.iter_mut().enumerate() {
            while *words != 0 {
                let word = group * WORD_BITS + words.trailing_zeros() as usize;
                let bits = &mut marks[word];
                slots.push((word * WORD_BITS) as u32 + bits.trailing_zeros());
                *bits &= *bits - 1;
                *words &= *words - u64::from(*bits == 0);
            }
        }
    }
}
