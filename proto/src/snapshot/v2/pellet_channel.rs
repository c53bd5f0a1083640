//! Carries batches of pellet changes to a client, whole and in order, in the bytes that snakes leave free.
//!
//! A batch is cut into numbered fragments. Each is sent once, and again only if its datagram seems lost. This is apart
//! from the link's reliable messages so that neither can hold the other up, and so that snakes get the room first.

use std::collections::VecDeque;

use crate::bits::{BitReader, BitWriter, Malformed};
use crate::prefetch::{prefetch_address, prefetch_all};
use crate::transport::Window;

const NUMBER_BITS: u32 = 9;
const NUMBER_SPAN: u16 = 1 << NUMBER_BITS;
/// Fragments in flight lie within this many of the oldest that is not acknowledged.
const MAX_IN_FLIGHT: usize = 64;
/// With the link's replay window of 64 datagrams, this keeps a late fragment's short number unambiguous.
const MAX_NEW_PER_DATAGRAM: usize = 6;
const MAX_FRAGMENT_BYTES: usize = 240;
/// The most that a fragment's header takes, and the most that the rest of the section does.
const FRAGMENT_HEADER_BYTES: usize = 4;
const SECTION_BYTES: usize = 2;
/// Of fragments that are only overdue, this much is repeated in a datagram. The delay may be a queue, which more
/// would lengthen.
const MAX_OVERDUE_BYTES: usize = 160;
/// Above the largest batch: a view's worth of pellets, and of changes to them.
pub const MAX_BATCH_BYTES: usize = 128 << 10;

/// The datagram that a payload goes into, and what is known of earlier ones.
#[derive(Clone, Copy, Debug)]
pub struct Datagram {
    pub sequence: u64,
    pub acked: Window,
    /// A datagram that is this many older should have been acknowledged by now.
    pub overdue_after: u64,
}

impl Datagram {
    /// Whether a batch may start in it. Where a round trip has more datagrams than there can be fragments in flight,
    /// batches are spread over it, or pellets would come in bursts.
    #[inline]
    pub fn may_start_batch(&self) -> bool {
        self.overdue_after < MAX_IN_FLIGHT as u64
            || self.sequence.is_multiple_of(self.overdue_after / MAX_IN_FLIGHT as u64 + 1)
    }
}

#[derive(Clone, Copy, Debug)]
struct Fragment {
    /// The datagrams that have carried it.
    carriers: Window,
    bytes: u8,
    ends_batch: bool,
    acked: bool,
}

impl Fragment {
    fn is_lost(&self, datagram: &Datagram) -> bool {
        !self.acked && datagram.acked.newest > self.carriers.newest
    }
}

/// The server's end.
#[derive(Debug, Default)]
pub struct FragmentSender {
    /// The fragments in flight, end to end, and then the rest of the newest batch.
    bytes: Vec<u8>,
    unsent_bytes: usize,
    in_flight: VecDeque<Fragment>,
    next_number: u16,
}

impl FragmentSender {
    /// Starts loading what the next datagram reads and writes.
    #[inline]
    pub fn prefetch(&self) {
        let (fragments, bytes) = (self.in_flight.as_slices().0, &self.bytes[..]);
        prefetch_all(fragments);
        prefetch_all(bytes);
        // Where the next of each goes.
        prefetch_address(fragments.as_ptr_range().end);
        prefetch_address(bytes.as_ptr_range().end);
    }

    /// Forgets what has arrived. Call it first for each datagram.
    #[inline]
    pub fn acknowledge(&mut self, acked: Window) {
        self.in_flight.iter_mut().for_each(|fragment| fragment.acked |= fragment.carriers.overlaps(acked));
        let arrived = std::iter::from_fn(|| self.in_flight.pop_front_if(|fragment| fragment.acked));
        let arrived_bytes: usize = arrived.map(|fragment| usize::from(fragment.bytes)).sum();
        self.bytes.drain(..arrived_bytes);
    }

    /// Whether it takes another batch: all of the last has been sent, and there is room for more in flight.
    #[inline]
    pub fn is_ready(&self) -> bool {
        self.unsent_bytes == 0 && self.in_flight.len() < MAX_IN_FLIGHT
    }

    /// It must be [ready](Self::is_ready), and `batch` at most [`MAX_BATCH_BYTES`].
    #[inline]
    pub fn push(&mut self, batch: &[u8]) {
        self.bytes.extend_from_slice(batch);
        self.unsent_bytes = batch.len();
    }

    /// The room that [`Self::write`] must be given: at most 246 B. A lost fragment holds up all later ones.
    #[inline]
    pub fn least_bytes(&self, datagram: &Datagram) -> usize {
        let lost = self.in_flight.iter().find(|fragment| fragment.is_lost(datagram));
        SECTION_BYTES + lost.map_or(0, |fragment| FRAGMENT_HEADER_BYTES + usize::from(fragment.bytes))
    }

    /// About the room that it takes to send a further `batch_bytes`, or the rest of the present batch.
    #[inline]
    pub fn wanted_bytes(&self, batch_bytes: usize) -> usize {
        let bytes = self.unsent_bytes + batch_bytes;
        bytes + FRAGMENT_HEADER_BYTES * bytes.div_ceil(MAX_FRAGMENT_BYTES)
    }

    /// Writes the section within `room_bytes`. `is_current` tells whether the batches so far reach this tick.
    pub fn write(&mut self, datagram: &Datagram, is_current: bool, room_bytes: usize, out: &mut BitWriter) {
        let mut room = room_bytes - SECTION_BYTES;
        let (mut repeats, mut overdue_room) = (0u64, MAX_OVERDUE_BYTES);
        for (index, fragment) in self.in_flight.iter().enumerate() {
            let bytes = FRAGMENT_HEADER_BYTES + usize::from(fragment.bytes);
            if fragment.is_lost(datagram) && bytes <= room {
                (repeats, room) = (repeats | 1 << index, room - bytes);
            }
        }
        // With nothing acknowledged for so long, the link is down. Whichever datagram ends that should mend it all.
        let is_silent = datagram.acked.newest + datagram.overdue_after < datagram.sequence;
        for (index, fragment) in self.in_flight.iter().enumerate().filter(|_| is_silent) {
            let bytes = FRAGMENT_HEADER_BYTES + usize::from(fragment.bytes);
            if !fragment.acked && repeats >> index & 1 == 0 && bytes <= room.min(overdue_room) {
                (repeats, room, overdue_room) = (repeats | 1 << index, room - bytes, overdue_room - bytes);
            }
        }
        for _ in 0..MAX_NEW_PER_DATAGRAM.min(MAX_IN_FLIGHT - self.in_flight.len()) {
            let bytes =
                self.unsent_bytes.min(MAX_FRAGMENT_BYTES).min(room.saturating_sub(FRAGMENT_HEADER_BYTES));
            if bytes == 0 {
                break;
            }
            (self.unsent_bytes, room) = (self.unsent_bytes - bytes, room - FRAGMENT_HEADER_BYTES - bytes);
            repeats |= 1 << self.in_flight.len();
            let (carriers, ends_batch) = (Window::default(), self.unsent_bytes == 0);
            self.in_flight.push_back(Fragment { carriers, bytes: bytes as u8, ends_batch, acked: false });
            self.next_number = (self.next_number + 1) % NUMBER_SPAN;
        }

        out.flag(is_current && self.unsent_bytes == 0);
        out.field(self.next_number.into(), NUMBER_BITS);
        let (count, mut bytes) = (self.in_flight.len(), &self.bytes[..]);
        for (index, fragment) in self.in_flight.iter_mut().enumerate() {
            let body = bytes.split_off(..fragment.bytes.into()).expect("a fragment's bytes are kept");
            if repeats >> index & 1 == 1 {
                fragment.carriers.insert(datagram.sequence);
                out.flag(true);
                out.number((count - 1 - index) as u32, 0);
                out.flag(fragment.ends_batch);
                out.number(body.len() as u32 - 1, 4);
                out.bytes(body);
            }
        }
        out.flag(false);
    }
}

/// The client's end.
#[derive(Debug, Default)]
pub(super) struct FragmentReceiver {
    next_number: u16,
    /// The batch so far.
    batch: Vec<u8>,
    /// Fragments that wait for an earlier one: their numbers, whether they end a batch, and their bytes.
    early: Vec<(u16, bool, Vec<u8>)>,
}

impl FragmentReceiver {
    /// Reads the section, and hands `apply` each batch that it completes. Tells whether those reach this datagram's tick.
    pub fn read(
        &mut self,
        bits: &mut BitReader,
        mut apply: impl FnMut(&[u8]) -> Result<(), Malformed>,
    ) -> Result<bool, Malformed> {
        let (is_current, end) = (bits.flag()?, bits.field(NUMBER_BITS)? as u16);
        while bits.flag()? {
            let number = end.wrapping_sub(1).wrapping_sub(bits.small(0)?) % NUMBER_SPAN;
            let (ends_batch, length) = (bits.flag()?, bits.number(4)? as usize + 1);
            if length > MAX_FRAGMENT_BYTES {
                return Err(Malformed("a fragment is too long"));
            }
            let body = &mut [0; MAX_FRAGMENT_BYTES][..length];
            bits.bytes(body)?;
            match usize::from(number.wrapping_sub(self.next_number) % NUMBER_SPAN) {
                0 => self.take(ends_batch, body, &mut apply)?,
                1..MAX_IN_FLIGHT if self.early.iter().all(|early| early.0 != number) => {
                    self.early.push((number, ends_batch, body.to_vec()))
                }
                _ => {}
            }
            while let Some(index) = self.early.iter().position(|early| early.0 == self.next_number) {
                let (_, ends_batch, body) = self.early.swap_remove(index);
                self.take(ends_batch, &body, &mut apply)?;
            }
        }
        Ok(is_current && self.next_number == end)
    }

    fn take(
        &mut self,
        ends_batch: bool,
        body: &[u8],
        apply: &mut impl FnMut(&[u8]) -> Result<(), Malformed>,
    ) -> Result<(), Malformed> {
        self.next_number = (self.next_number + 1) % NUMBER_SPAN;
        if ends_batch && self.batch.is_empty() {
            return apply(body);
        }
        if self.batch.len() + body.len() > MAX_BATCH_BYTES {
            return Err(Malformed("a batch of pellets is too long"));
        }
        self.batch.extend_from_slice(body);
        if ends_batch { apply(&std::mem::take(&mut self.batch)) } else { Ok(()) }
    }
}
