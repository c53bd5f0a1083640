//! The layout of a sealed datagram. Fields are big-endian, widths in bits.
//!
//! ```text
//! clear    0:1 sequence:15  [connection id:32, from the client only]
//! sealed   frames:1 ack:12 ack delay:7 history:12
//!          if frames:  more:1 size:10 number:13  body   (again while more)
//!          payload, to the end
//! tag      128
//! ```

use super::{MAX_DATAGRAM_BYTES, MAX_MESSAGE_BYTES, Reason, Rejected};

pub const SEQUENCE_BYTES: usize = 2;
pub const CONNECTION_ID_BYTES: usize = 4;
pub const ACK_BYTES: usize = 4;
pub const FRAME_HEADER_BYTES: usize = 3;
pub const TAG_BYTES: usize = 16;

pub const SEQUENCE_SPAN: u64 = 1 << 15;
pub const ACK_SPAN: u64 = 1 << 12;
pub const HISTORY_MASK: u64 = (1 << 12) - 1;
pub const MESSAGE_NUMBER_SPAN: u64 = 1 << 13;
/// An ack that waited this long or longer gives no round-trip sample.
pub const ACK_DELAY_UNKNOWN_MS: u8 = 127;

// Sizes that no message can have stand for the other kinds of frame.
const CHALLENGE: usize = 1021;
const RESPONSE: usize = 1022;
const GOODBYE: usize = 1023;

/// The top bit of a field's first byte: "handshake" in a datagram, "a frame follows" within one.
const FLAG: u8 = 0x80;

/// What a client must echo to prove that it receives at a new address.
pub type Challenge = [u8; 4];

/// Tells sealed datagrams from handshakes, and drops those too short or long to be either.
pub fn is_sealed(datagram: &[u8]) -> Result<bool, Rejected> {
    match datagram.first() {
        None => Err(Rejected::Malformed),
        Some(_) if datagram.len() > MAX_DATAGRAM_BYTES => Err(Rejected::Oversized),
        Some(first) => Ok(first & FLAG == 0),
    }
}

/// Which of its peer's datagrams a sender has received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ack {
    /// The newest sequence number, modulo [`ACK_SPAN`].
    pub newest: u16,
    /// How long ago that one arrived.
    pub delay_ms: u8,
    /// Bit `i` stands for `newest - 1 - i`.
    pub history: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame<'a> {
    /// A reliable message, numbered modulo [`MESSAGE_NUMBER_SPAN`].
    Message(u16, &'a [u8]),
    Challenge(Challenge),
    Response(Challenge),
    /// Takes the rest of the datagram, so that later reasons can carry details.
    Goodbye(Reason),
}

/// Writes the sealed part of a datagram, up to its payload.
pub struct Writer<'a> {
    bytes: &'a mut [u8],
    len: usize,
    /// The byte whose top bit would announce another frame.
    flag_at: usize,
}

impl<'a> Writer<'a> {
    pub fn new(bytes: &'a mut [u8], ack: Ack) -> Self {
        let word = u32::from(ack.newest) << 19 | u32::from(ack.delay_ms) << 12 | u32::from(ack.history);
        bytes[..ACK_BYTES].copy_from_slice(&word.to_be_bytes());
        Self { bytes, len: ACK_BYTES, flag_at: 0 }
    }

    pub fn frame(&mut self, frame: Frame<'_>) {
        match frame {
            Frame::Message(number, body) => self.put(body.len(), number, body),
            Frame::Challenge(value) => self.put(CHALLENGE, 0, &value),
            Frame::Response(value) => self.put(RESPONSE, 0, &value),
            Frame::Goodbye(reason) => {
                self.put(GOODBYE, reason.code().into(), &reason.detail());
            }
        }
    }

    fn put(&mut self, size: usize, number: u16, body: &[u8]) {
        self.bytes[self.flag_at] |= FLAG;
        self.flag_at = self.len;
        let word = (size as u32) << 13 | u32::from(number);
        for part in [&word.to_be_bytes()[1..], body] {
            self.bytes[self.len..][..part.len()].copy_from_slice(part);
            self.len += part.len();
        }
    }

    /// Lets `fill` write the payload, and returns the length of it all.
    pub fn payload(self, fill: impl FnOnce(&mut [u8]) -> usize) -> usize {
        let room = &mut self.bytes[self.len..];
        let written = fill(room);
        assert!(written <= room.len(), "a payload of {written} B in room for {} B", room.len());
        self.len + written
    }
}

/// Reads what a [`Writer`] wrote.
pub struct Reader<'a> {
    /// The payload, once no frame is left.
    pub rest: &'a [u8],
    /// Whether a frame is left.
    pub more: bool,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<(Ack, Self)> {
        let (head, rest) = bytes.split_first_chunk::<ACK_BYTES>()?;
        let word = u32::from_be_bytes(*head);
        let ack = Ack {
            newest: (u64::from(word >> 19) % ACK_SPAN) as u16,
            delay_ms: (word >> 12) as u8 & ACK_DELAY_UNKNOWN_MS,
            history: (u64::from(word) & HISTORY_MASK) as u16,
        };
        Some((ack, Self { rest, more: head[0] & FLAG != 0 }))
    }

    /// The next frame, or `None` if it is malformed.
    pub fn frame(&mut self) -> Option<Frame<'a>> {
        let &[a, b, c] = self.rest.split_off(..FRAME_HEADER_BYTES)? else { return None };
        self.more = a & FLAG != 0;
        let word = u32::from_be_bytes([0, a & !FLAG, b, c]);
        let number = (u64::from(word) % MESSAGE_NUMBER_SPAN) as u16;
        Some(match (word >> 13) as usize {
            size @ ..=MAX_MESSAGE_BYTES => Frame::Message(number, self.rest.split_off(..size)?),
            CHALLENGE => Frame::Challenge(self.challenge()?),
            RESPONSE => Frame::Response(self.challenge()?),
            GOODBYE => {
                Frame::Goodbye(Reason::decode(number.try_into().ok()?, std::mem::take(&mut self.rest)))
            }
            _ => return None,
        })
    }

    pub fn is_at_goodbye(&self) -> bool {
        self.more && matches!(Self { ..*self }.frame(), Some(Frame::Goodbye(_)))
    }

    fn challenge(&mut self) -> Option<Challenge> {
        self.rest.split_off(..size_of::<Challenge>())?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bits_are_where_the_manual_says() {
        let ack = Ack { newest: 0xABC, delay_ms: 0x55, history: 0x123 };
        let frames = [Frame::Response([1, 2, 3, 4]), Frame::Message(0x1FFE, b"hi")];
        let mut bytes = [0xEE; 18];
        let mut writer = Writer::new(&mut bytes, ack);
        frames.into_iter().for_each(|frame| writer.frame(frame));
        assert_eq!(writer.payload(|_| 2), 18);
        assert_eq!(&bytes, b"\xD5\xE5\x51\x23\xFF\xC0\x00\x01\x02\x03\x04\x00\x5F\xFEhi\xEE\xEE");

        let (read, mut reader) = Reader::new(&bytes).unwrap();
        assert_eq!((read, [reader.frame(), reader.frame()]), (ack, frames.map(Some)));
        assert_eq!((reader.more, reader.rest), (false, &[0xEE; 2][..]));
    }
}
