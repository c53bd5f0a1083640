//! A reusable list of datagrams. It needs no socket, so a room can be run in memory.

use std::ops::Range;

use krait_proto::transport::{MAX_DATAGRAM_BYTES, Route};

/// Above what one tick brings: a datagram for every seat, and a reply to every datagram read.
const MAX_IN_A_TICK: usize = 1 << 21;

/// What a list of arrivals may keep however little it is used: thousands of ordinary datagrams.
const ALWAYS_KEPT_BYTES: usize = 128 << 10;

/// Datagrams with their routes. They lie end to end, so small ones share cache lines. It grows as needed up
/// to its limit, and keeps its memory.
pub struct DatagramList {
    bytes: Vec<u8>,
    entries: Vec<(Route, Range<usize>)>,
    pub(crate) limit: usize,
    /// Datagrams turned away since the last `clear`.
    pub(crate) overflowed: u64,
}

impl Default for DatagramList {
    fn default() -> Self {
        Self::new(MAX_IN_A_TICK)
    }
}

impl DatagramList {
    /// A list that holds up to `limit` datagrams.
    pub fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), entries: Vec::new(), limit, overflowed: 0 }
    }

    /// How many datagrams it holds.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it is at its limit.
    pub fn is_full(&self) -> bool {
        self.len() >= self.limit
    }

    /// Empties it.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.overflowed = 0;
    }

    /// Empties it, and frees memory that it has little use for. A flood can be aimed at one shard after another, and
    /// must not leave each of them large.
    pub(super) fn clear_and_trim(&mut self) {
        if self.bytes.len() > ALWAYS_KEPT_BYTES.max(4 * self.end()) {
            (self.bytes, self.entries) = Default::default();
        }
        self.clear();
    }

    /// Lets `seal` write a datagram in place and return its length, which is returned in turn.
    /// A full list counts the datagram as dropped, and returns 0 without calling `seal`.
    pub fn write(&mut self, to: Route, seal: impl FnOnce(&mut [u8; MAX_DATAGRAM_BYTES]) -> usize) -> usize {
        let Some(room) = self.reserve(MAX_DATAGRAM_BYTES) else { return 0 };
        let len = seal(room.try_into().expect("the room is as long as asked"));
        assert!(len <= MAX_DATAGRAM_BYTES, "a datagram of {len} B");
        self.commit(to, len);
        len
    }

    /// Copies in a datagram. A full list counts it as dropped.
    pub fn push(&mut self, route: Route, datagram: &[u8]) {
        if let Some(room) = self.reserve(datagram.len()) {
            room.copy_from_slice(datagram);
            self.commit(route, datagram.len());
        }
    }

    /// Moves the datagrams whose routes `pick` likes to the end of `other`.
    pub(crate) fn move_to(&mut self, other: &mut Self, pick: impl Fn(Route) -> bool) {
        for (route, range) in self.entries.extract_if(.., |(route, _)| pick(*route)) {
            other.push(route, &self.bytes[range]);
        }
    }

    /// Room for a datagram after the last, unless the list is full.
    fn reserve(&mut self, len: usize) -> Option<&mut [u8]> {
        if self.is_full() {
            self.overflowed += 1;
            return None;
        }
        let start = self.end();
        if self.bytes.len() < start + len {
            self.bytes.resize(start + len, 0);
        }
        Some(&mut self.bytes[start..start + len])
    }

    fn commit(&mut self, route: Route, len: usize) {
        self.entries.push((route, self.end()..self.end() + len));
    }

    fn end(&self) -> usize {
        self.entries.last().map_or(0, |(_, range)| range.end)
    }

    /// A datagram by its place, to be opened where it lies.
    #[inline]
    pub(super) fn get_mut(&mut self, place: usize) -> Option<(Route, &mut [u8])> {
        let (route, range) = self.entries.get(place)?;
        Some((*route, &mut self.bytes[range.clone()]))
    }

    /// The datagrams in the order written.
    pub fn iter(&self) -> impl Iterator<Item = (Route, &[u8])> {
        self.iter_from(0)
    }

    pub(crate) fn iter_from(&self, first: usize) -> impl Iterator<Item = (Route, &[u8])> {
        self.entries[first..].iter().map(|(to, range)| (*to, &self.bytes[range.clone()]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_memory_of_a_flood_is_given_back_once_it_has_passed() {
        let (route, mut list) =
            (std::net::SocketAddr::from(([192, 0, 2, 1], 9)).into(), DatagramList::default());
        (0..3000).for_each(|_| list.push(route, &[0; 1200]));
        list.clear_and_trim();
        list.push(route, &[0; 40]);
        assert!(list.bytes.len() > ALWAYS_KEPT_BYTES);
        list.clear_and_trim();
        assert_eq!(list.bytes.capacity(), 0);
    }

    #[test]
    fn datagrams_come_back_in_order_and_those_past_the_limit_are_counted() {
        let (route, mut list) =
            (std::net::SocketAddr::from(([192, 0, 2, 1], 9)).into(), DatagramList::new(2));
        [1200, 3, 5].into_iter().for_each(|len| list.push(route, &vec![len as u8; len]));
        assert!(list.iter().eq([(route, &[176; 1200][..]), (route, &[3; 3][..])]));
        assert_eq!(list.overflowed, 1);
    }
}
