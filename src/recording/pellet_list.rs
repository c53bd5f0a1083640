//! A reader's list of pellets, in chunks. Successive frames share the chunks that no edit touches, so a seek
//! through thousands of deltas does not copy all the still pellets for each.

use std::sync::Arc;

use krait_proto::snapshot::Pellet;

/// A chunk that grows to twice this length is split.
const CHUNK_PELLETS: usize = 128;
/// A shorter one is joined to the next.
const MIN_CHUNK_PELLETS: usize = CHUNK_PELLETS / 4;

/// No chunk is empty.
#[derive(Debug, Default)]
pub(super) struct PelletList(Vec<Arc<[Pellet]>>);

impl PelletList {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = &Pellet> {
        self.0.iter().flat_map(|chunk| chunk.iter())
    }
}

/// Builds a new list while it walks an old one.
pub(super) struct ListEditor<'a> {
    /// What is left of the old list: the end of one chunk, and the chunks after it.
    old_pellets: &'a [Pellet],
    old_chunks: &'a [Arc<[Pellet]>],
    new: &'a mut PelletList,
    /// The end of the new list, which is not yet a chunk.
    pending: Vec<Pellet>,
    len: usize,
}

impl<'a> ListEditor<'a> {
    pub fn new(old: &'a PelletList, new: &'a mut PelletList) -> Self {
        new.clear();
        Self { old_pellets: &[], old_chunks: &old.0, new, pending: Vec::new(), len: 0 }
    }

    /// The length of the new list.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The end of the new list.
    pub fn last(&self) -> Option<&Pellet> {
        self.pending.last().or_else(|| self.new.0.last()?.last())
    }

    /// Carries pellets over from the old list. Gives `None` if it has too few.
    pub fn keep(&mut self, mut count: usize) -> Option<()> {
        while count > 0 {
            if self.old_pellets.is_empty() {
                let chunk = self.old_chunks.split_off_first()?;
                if chunk.len() <= count && !(1..MIN_CHUNK_PELLETS).contains(&self.pending.len()) {
                    self.close_chunk(self.pending.len());
                    self.new.0.push(chunk.clone());
                    (count, self.len) = (count - chunk.len(), self.len + chunk.len());
                    continue;
                }
                self.old_pellets = chunk;
            }
            let pellets = self.old_pellets.split_off(..count.min(self.old_pellets.len()))?;
            count -= pellets.len();
            self.append(pellets);
        }
        Some(())
    }

    /// Takes the next pellet of the old list, without carrying it over.
    pub fn take(&mut self) -> Option<Pellet> {
        if self.old_pellets.is_empty() {
            self.old_pellets = self.old_chunks.split_off_first()?;
        }
        self.old_pellets.split_off_first().copied()
    }

    pub fn push(&mut self, pellet: Pellet) {
        self.append(&[pellet]);
    }

    /// What is left of the old list is dropped.
    pub fn finish(mut self) {
        self.close_chunk(self.pending.len());
    }

    fn append(&mut self, pellets: &[Pellet]) {
        self.pending.extend_from_slice(pellets);
        self.len += pellets.len();
        while self.pending.len() >= 2 * CHUNK_PELLETS {
            self.close_chunk(CHUNK_PELLETS);
        }
    }

    fn close_chunk(&mut self, len: usize) {
        if len > 0 {
            self.new.0.push(self.pending.drain(..len).collect());
        }
    }
}
