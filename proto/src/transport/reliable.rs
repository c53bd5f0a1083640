//! The reliable, ordered channel: an outbox that resends, and an inbox that reorders.

use std::collections::VecDeque;

use super::MAX_MESSAGE_BYTES;
use super::acks::Window;
use super::frame::{FRAME_HEADER_BYTES, Frame, MESSAGE_NUMBER_SPAN, Writer};

/// The most that may wait for an ack, counting each message's frame header.
pub const MAX_QUEUED_BYTES: usize = 16 * 1024;
/// Messages in flight lie within this many of the oldest unacknowledged one.
const WINDOW: usize = 256;
/// A datagram up to 64 late is still accepted. At 32 messages in each, the 13 bits of a message's number cannot
/// have wrapped in that time.
pub const MAX_PER_DATAGRAM: usize = 32;
/// The part of one datagram that messages may take.
pub const MAX_BYTES_PER_DATAGRAM: usize = 600;
/// A message that keeps timing out waits up to 2 to this power times as long.
const MAX_BACKOFF: u8 = 2;

/// Why a message was not queued. The channel goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QueueError {
    /// The message can never be sent.
    #[error("a reliable message of {0} B is over the limit of {MAX_MESSAGE_BYTES} B")]
    TooLarge(usize),
    /// The peer has not yet acknowledged enough of the earlier messages.
    #[error("{MAX_QUEUED_BYTES} B of reliable messages already wait for an acknowledgement")]
    Full,
}

#[derive(Default)]
struct Queued {
    /// The datagrams that carried it; `newest` is 0 before the first.
    carriers: Window,
    sent_at_us: u64,
    len: u16,
    backoff: u8,
    acked: bool,
}

#[derive(Default)]
pub struct Outbox {
    messages: VecDeque<Queued>,
    /// Their bodies, end to end.
    bodies: Vec<u8>,
    /// The number of the first of `messages`.
    first: u64,
}

impl Outbox {
    #[cfg(test)]
    pub fn starting_at(first: u64) -> Self {
        Self { first, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    pub fn queued_bytes(&self) -> usize {
        self.bodies.len() + self.messages.len() * FRAME_HEADER_BYTES
    }

    pub fn push(&mut self, body: &[u8]) -> Result<(), QueueError> {
        if body.len() > MAX_MESSAGE_BYTES {
            return Err(QueueError::TooLarge(body.len()));
        }
        if self.queued_bytes() + FRAME_HEADER_BYTES + body.len() > MAX_QUEUED_BYTES {
            return Err(QueueError::Full);
        }
        self.bodies.extend_from_slice(body);
        self.messages.push_back(Queued { len: body.len() as u16, ..Queued::default() });
        Ok(())
    }

    /// Writes, oldest first, the messages that are new, were overtaken by `newest_acked`, or timed out.
    pub fn write_due(
        &mut self,
        now_us: u64,
        sequence: u64,
        newest_acked: u64,
        resend_after_us: u64,
        writer: &mut Writer<'_>,
    ) {
        let (mut room, mut count) = (MAX_BYTES_PER_DATAGRAM, 0);
        let mut bodies = &self.bodies[..];
        for (number, message) in (self.first..).zip(&mut self.messages).take(WINDOW) {
            let body;
            (body, bodies) = bodies.split_at(message.len.into());
            let in_flight = message.carriers.newest > newest_acked;
            let waited_us = now_us.saturating_sub(message.sent_at_us);
            if message.acked || in_flight && waited_us < resend_after_us << message.backoff {
                continue;
            }
            if count == MAX_PER_DATAGRAM || FRAME_HEADER_BYTES + body.len() > room {
                break;
            }
            writer.frame(Frame::Message((number % MESSAGE_NUMBER_SPAN) as u16, body));
            room -= FRAME_HEADER_BYTES + body.len();
            count += 1;
            message.carriers.insert(sequence);
            message.sent_at_us = now_us;
            message.backoff = if in_flight { MAX_BACKOFF.min(message.backoff + 1) } else { 0 };
        }
    }

    pub fn acknowledge(&mut self, acked: Window) {
        for message in self.messages.iter_mut().take(WINDOW) {
            message.acked |= message.carriers.overlaps(acked);
        }
        let mut done_bytes = 0;
        while let Some(message) = self.messages.pop_front_if(|message| message.acked) {
            done_bytes += usize::from(message.len);
            self.first += 1;
        }
        self.bodies.drain(..done_bytes);
    }
}

/// A message that has arrived and has not been read.
struct Unread {
    number: u64,
    len: usize,
}

#[derive(Default)]
pub struct Inbox {
    /// Sorted by number. Those before `missing` can be read; the rest came early.
    messages: VecDeque<Unread>,
    /// Their bodies in the same order, from `read_bytes` on.
    bodies: Vec<u8>,
    read_bytes: usize,
    /// The first number that has not arrived.
    missing: u64,
    /// The size of the early ones, counted as their sender does.
    early_bytes: usize,
}

impl Inbox {
    #[cfg(test)]
    pub fn starting_at(missing: u64) -> Self {
        Self { missing, ..Self::default() }
    }

    /// Whether the reader has fallen so far behind that no more should be taken in.
    pub fn is_backed_up(&self) -> bool {
        let held_bytes = self.bodies.len() - self.read_bytes + self.messages.len() * FRAME_HEADER_BYTES;
        held_bytes - self.early_bytes >= MAX_QUEUED_BYTES
    }

    /// Stores a message, unless it is a repeat. `None` if the sender is further ahead than its outbox allows.
    pub fn insert(&mut self, short_number: u16, body: &[u8]) -> Option<()> {
        let ahead = u64::from(short_number).wrapping_sub(self.missing) % MESSAGE_NUMBER_SPAN;
        if ahead >= WINDOW as u64 {
            return (ahead >= MESSAGE_NUMBER_SPAN / 2).then_some(());
        }
        let number = self.missing + ahead;
        let Err(place) = self.messages.binary_search_by_key(&number, |unread| unread.number) else {
            return Some(());
        };
        if self.early_bytes + FRAME_HEADER_BYTES + body.len() > MAX_QUEUED_BYTES {
            return None;
        }
        self.early_bytes += FRAME_HEADER_BYTES + body.len();

        self.bodies.drain(..std::mem::take(&mut self.read_bytes));
        let at = self.bodies.len() - self.messages.range(place..).map(|unread| unread.len).sum::<usize>();
        self.bodies.extend_from_slice(body);
        self.bodies[at..].rotate_right(body.len());
        self.messages.insert(place, Unread { number, len: body.len() });

        for unread in self.messages.range(place..) {
            if unread.number != self.missing {
                break;
            }
            self.missing += 1;
            self.early_bytes -= FRAME_HEADER_BYTES + unread.len;
        }
        Some(())
    }

    #[inline]
    pub fn peek(&self) -> Option<&[u8]> {
        let unread = self.messages.front().filter(|unread| unread.number < self.missing)?;
        Some(&self.bodies[self.read_bytes..self.read_bytes + unread.len])
    }

    pub fn pop(&mut self) -> Option<&[u8]> {
        let unread = self.messages.pop_front_if(|unread| unread.number < self.missing)?;
        self.read_bytes += unread.len;
        Some(&self.bodies[self.read_bytes - unread.len..self.read_bytes])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn early_and_repeated_messages_come_out_once_in_order() {
        let mut inbox = Inbox::starting_at(MESSAGE_NUMBER_SPAN - 1);
        for (number, body) in [(1, "three"), (0, ""), (1, "three")] {
            inbox.insert(number, body.as_bytes()).unwrap();
            assert_eq!(inbox.pop(), None);
        }
        inbox.insert(8191, b"one").unwrap();
        assert_eq!(inbox.pop(), Some(&b"one"[..]));
        inbox.insert(8191, b"one").unwrap();
        inbox.insert(2, b"four").unwrap();
        for body in ["", "three", "four"] {
            assert_eq!(inbox.pop(), Some(body.as_bytes()));
        }
        assert_eq!(inbox.pop(), None);
    }

    #[test]
    fn a_sender_that_leaves_a_gap_cannot_fill_memory() {
        let mut inbox = Inbox::default();
        assert_eq!(inbox.insert(WINDOW as u16, b"beyond the window"), None);
        let taken = (1..200).take_while(|&number| inbox.insert(number, &[0; 512]).is_some()).count();
        assert_eq!(taken, MAX_QUEUED_BYTES / 515);
    }
}
