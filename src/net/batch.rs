//! Reusable batches of datagrams. They need no socket, so a room can be run in memory.

use std::ops::Range;

use krait_proto::transport::{MAX_DATAGRAM_BYTES, Route};

/// Longer than any datagram of ours, so that one cut to this length is seen to be oversized.
/// An odd number of cache lines, which spreads the slots' first lines over the cache's sets.
pub(crate) const SLOT_BYTES: usize = 19 * 64;
const _: () = assert!(SLOT_BYTES > MAX_DATAGRAM_BYTES);
/// Lets the portable path offer room for any UDP datagram: Windows fails a receive that does not fit.
const SLACK_BYTES: usize = 1 << 16;

/// Datagrams that have arrived. An oversized one is cut short, but stays over [`MAX_DATAGRAM_BYTES`].
pub struct ReceiveBatch {
    /// A slot for each datagram, then the slack.
    bytes: Vec<u8>,
    /// Each one's route and length.
    pub(crate) arrivals: Vec<(Route, usize)>,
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

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.arrivals.is_empty()
    }

    /// How many more it can take.
    pub fn room(&self) -> usize {
        self.capacity - self.len()
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.arrivals.clear();
    }

    /// Adds a datagram as a socket would, and tells whether there was room.
    pub fn push(&mut self, from: Route, datagram: &[u8]) -> bool {
        let has_room = self.room() > 0;
        if has_room {
            let len = datagram.len().min(SLOT_BYTES);
            self.unused()[..len].copy_from_slice(&datagram[..len]);
            self.arrivals.push((from, len));
        }
        has_room
    }

    /// The datagrams in order of arrival, to be opened in place.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Route, &mut [u8])> {
        let slots = self.bytes.chunks_exact_mut(SLOT_BYTES);
        self.arrivals.iter().zip(slots).map(|(&(from, len), slot)| (from, &mut slot[..len]))
    }

    /// The free slots and the slack.
    pub(crate) fn unused(&mut self) -> &mut [u8] {
        &mut self.bytes[self.arrivals.len() * SLOT_BYTES..]
    }
}

/// Datagrams to be sent. They lie end to end, so small ones share cache lines. It grows as needed up
/// to its limit, and keeps its memory.
pub struct SendBatch {
    bytes: Vec<u8>,
    departures: Vec<(Route, Range<usize>)>,
    limit: usize,
    /// Datagrams turned away since the last `clear`.
    pub(crate) overflowed: u64,
}

impl SendBatch {
    /// A batch that holds up to `limit` datagrams.
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), departures: Vec::new(), limit, overflowed: 0 }
    }

    /// How many datagrams it holds.
    pub fn len(&self) -> usize {
        self.departures.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.departures.is_empty()
    }

    /// Whether it is at its limit.
    pub fn is_full(&self) -> bool {
        self.len() >= self.limit
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.departures.clear();
        self.overflowed = 0;
    }

    /// Lets `seal` write a datagram in place and return its length, which is returned in turn.
    /// A full batch counts the datagram as dropped, and returns 0 without calling `seal`.
    pub fn write(&mut self, to: Route, seal: impl FnOnce(&mut [u8; MAX_DATAGRAM_BYTES]) -> usize) -> usize {
        if self.is_full() {
            self.overflowed += 1;
            return 0;
        }
        let start = self.departures.last().map_or(0, |(_, range)| range.end);
        if self.bytes.len() < start + MAX_DATAGRAM_BYTES {
            self.bytes.resize(start + MAX_DATAGRAM_BYTES, 0);
        }
        let len = seal(self.bytes[start..].first_chunk_mut().expect("room was just made"));
        assert!(len <= MAX_DATAGRAM_BYTES, "a datagram of {len} B");
        self.departures.push((to, start..start + len));
        len
    }

    /// Copies in a datagram of at most [`MAX_DATAGRAM_BYTES`].
    pub fn push(&mut self, to: Route, datagram: &[u8]) {
        self.write(to, |slot| {
            slot[..datagram.len()].copy_from_slice(datagram);
            datagram.len()
        });
    }

    /// The datagrams in the order written.
    pub fn iter(&self) -> impl Iterator<Item = (Route, &[u8])> {
        self.iter_from(0)
    }

    pub(crate) fn iter_from(&self, first: usize) -> impl Iterator<Item = (Route, &[u8])> {
        self.departures[first..].iter().map(|(to, range)| (*to, &self.bytes[range.clone()]))
    }
}
