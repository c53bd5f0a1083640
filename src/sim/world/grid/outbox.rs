//! How a task that owns snakes hands work to the tasks that own bands, with no serial step between them.

use super::{Bands, MAX_BANDS};

/// Items addressed to bands. One task fills and [seals](Self::seal) it; then each band's task reads its own.
#[derive(Debug)]
pub struct Outbox<T> {
    unsealed: Vec<T>,
    /// By band, and within a band in the order that they came.
    sealed: Vec<T>,
    /// Where each band's items start in `sealed`, and then where the last band's end.
    starts: [u32; MAX_BANDS as usize + 1],
}

impl<T> Default for Outbox<T> {
    fn default() -> Self {
        Self { unsealed: Vec::new(), sealed: Vec::new(), starts: [0; _] }
    }
}

impl<T: Copy> Outbox<T> {
    /// Pushes without a branch, for when `wanted` is hard to predict.
    #[inline(always)]
    pub fn push_if(&mut self, item: T, wanted: bool) {
        self.unsealed.push(item);
        self.unsealed.truncate(self.unsealed.len() - usize::from(!wanted));
    }

    /// Replaces what the bands can read with all that was pushed since the last time. Each item goes to the band
    /// that holds its `y`. This is a counting sort.
    pub fn seal(&mut self, bands: Bands, y: impl Fn(&T) -> i32) {
        if bands.count() == 1 {
            std::mem::swap(&mut self.sealed, &mut self.unsealed);
            self.starts[1] = self.sealed.len() as u32;
        } else {
            self.sealed.clone_from(&self.unsealed);
            let mut next = [0; MAX_BANDS as usize];
            self.unsealed.iter().for_each(|item| next[bands.at(y(item))] += 1);
            for (band, next) in next[..bands.count()].iter_mut().enumerate() {
                self.starts[band + 1] = self.starts[band] + std::mem::replace(next, self.starts[band]);
            }
            for item in &self.unsealed {
                let next = &mut next[bands.at(y(item))];
                self.sealed[*next as usize] = *item;
                *next += 1;
            }
        }
        self.unsealed.clear();
    }

    #[inline]
    pub fn for_band(&self, band: usize) -> &[T] {
        &self.sealed[self.starts[band] as usize..self.starts[band + 1] as usize]
    }
}
