//! The buffer that the kernel writes arriving datagrams into.

use krait_proto::transport::{MAX_DATAGRAM_BYTES, Route};

/// Longer than any datagram of ours, so that one cut to this length is seen to be oversized.
/// An odd number of cache lines, which spreads the slots' first lines over the cache's sets.
pub(super) const SLOT_BYTES: usize = 19 * 64;
const _: () = assert!(SLOT_BYTES > MAX_DATAGRAM_BYTES);
/// Lets the portable path offer room for any UDP datagram: Windows fails a receive that does not fit.
const SLACK_BYTES: usize = 1 << 16;

/// Datagrams that have arrived. An oversized one is cut short, but stays over [`MAX_DATAGRAM_BYTES`].
pub struct ReceiveBatch {
    /// A slot for each datagram, then the slack.
    bytes: Vec<u8>,
    /// Each one's route and length.
    pub(super) arrivals: Vec<(Route, usize)>,
    capacity: usize,
}

impl ReceiveBatch {
    /// A batch that holds up to `capacity` datagrams, and never allocates again.
    pub fn new(capacity: usize) -> Self {
        Self {
            bytes: vec![0; capacity * SLOT_BYTES + SLACK_BYTES],
            arrivals: Vec::with_capacity(capacity),
            capacity,
        }
    }

    /// How many datagrams it holds.
    pub fn len(&self) -> usize {
        self.arrivals.len()
    }

    /// How many more it can take.
    pub fn room(&self) -> usize {
        self.capacity - self.len()
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.arrivals.clear();
    }

    /// The datagrams in order of arrival, to be opened in place.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Route, &mut [u8])> {
        let slots = self.bytes.chunks_exact_mut(SLOT_BYTES);
        self.arrivals.iter().zip(slots).map(|(&(from, len), slot)| (from, &mut slot[..len]))
    }

    /// The free slots and the slack.
    pub(super) fn unused(&mut self) -> &mut [u8] {
        &mut self.bytes[self.arrivals.len() * SLOT_BYTES..]
    }
}
