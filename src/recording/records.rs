//! The file: a signature, a version, and checksummed records. Integers are little-endian.
//!
//! ```text
//! file    "KRAITREC"  version u32  CRC of those u32  record...
//! record  kind u8  tick u64  length u32  CRC of the body u32  CRC of those u32  body
//! ```
//!
//! A record's head has a checksum of its own, which tells a damaged length from a file that was cut short.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use krait_proto::bits::Malformed;

use super::{ReadError, RecordError};

/// The newest format that this build reads, and the one that it writes for a room with a game. Any other gets 1.
pub const VERSION: u32 = 2;

const SIGNATURE: &[u8; 8] = b"KRAITREC";
const PREAMBLE_BYTES: usize = 16;
const HEAD_BYTES: usize = 21;
/// Above the keyframe of a million snakes.
const MAX_BODY_BYTES: usize = 1 << 27;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Kind {
    Header = b'H',
    Keyframe = b'K',
    Delta = b'D',
    Deaths = b'X',
    End = b'E',
}

/// Ends `out` with the checksum of its bytes from `start` on.
fn seal(out: &mut Vec<u8>, start: usize) {
    out.extend(crc32fast::hash(&out[start..]).to_le_bytes());
}

fn is_sealed(bytes: &[u8]) -> bool {
    bytes.split_last_chunk().is_some_and(|(bytes, sum)| crc32fast::hash(bytes).to_le_bytes() == *sum)
}

fn field<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| bytes[at + index])
}

pub(super) fn preamble(has_game: bool) -> Vec<u8> {
    let version: u32 = if has_game { VERSION } else { 1 };
    let mut out = [&SIGNATURE[..], &version.to_le_bytes()].concat();
    seal(&mut out, 0);
    out
}

pub(super) fn append(kind: Kind, tick: u64, body: &[u8], out: &mut Vec<u8>) -> Result<(), RecordError> {
    if body.len() > MAX_BODY_BYTES {
        return Err(RecordError::TooLarge("bytes in a frame"));
    }
    let start = out.len();
    out.push(kind as u8);
    out.extend(tick.to_le_bytes());
    out.extend((body.len() as u32).to_le_bytes());
    out.extend(crc32fast::hash(body).to_le_bytes());
    seal(out, start);
    out.extend_from_slice(body);
    Ok(())
}

pub(super) struct Record<'a> {
    /// `None` for a kind from a later release, which is skipped.
    pub kind: Option<Kind>,
    pub tick: u64,
    /// Where it starts in the file.
    pub offset: u64,
    pub body: &'a [u8],
}

impl Record<'_> {
    pub fn damaged(&self, Malformed(problem): Malformed) -> ReadError {
        ReadError::Damaged { offset: self.offset, problem }
    }
}

/// Reads one record after another.
pub(super) struct Records<R> {
    source: BufReader<R>,
    offset: u64,
    bytes: Vec<u8>,
    /// Whether the file is of version 2.
    pub has_game: bool,
}

impl<R: Read + Seek> Records<R> {
    pub fn open(source: R) -> Result<Self, ReadError> {
        let mut records =
            Self { source: BufReader::new(source), offset: 0, bytes: Vec::new(), has_game: false };
        records.seek(0)?;
        let whole = records.fill(PREAMBLE_BYTES)?;
        let bytes = &records.bytes;
        if !bytes.starts_with(SIGNATURE) {
            return Err(ReadError::NotARecording);
        }
        if !whole {
            return Err(ReadError::Empty);
        }
        match u32::from_le_bytes(field(bytes, SIGNATURE.len())) {
            version if version == 0 || !is_sealed(bytes) => {
                Err(ReadError::Damaged { offset: 0, problem: "its version fails the checksum" })
            }
            version @ ..=VERSION => Ok(Self { has_game: version == 2, ..records }),
            version => Err(ReadError::Newer(version)),
        }
    }

    /// `offset` is a record's.
    pub fn seek(&mut self, offset: u64) -> io::Result<()> {
        self.offset = self.source.seek(SeekFrom::Start(offset))?;
        Ok(())
    }

    /// Gives `None` where the file ends, even in the middle of a record.
    pub fn next(&mut self) -> Result<Option<Record<'_>>, ReadError> {
        let offset = self.offset;
        let damaged = |problem: &'static str| Err(ReadError::Damaged { offset, problem });
        if !self.fill(HEAD_BYTES)? {
            return Ok(None);
        }
        let head = &self.bytes;
        if !is_sealed(head) {
            return damaged("its head fails the checksum");
        }
        let kinds = [Kind::Header, Kind::Keyframe, Kind::Delta, Kind::Deaths, Kind::End];
        let kind = kinds.into_iter().find(|&kind| kind as u8 == head[0]);
        let tick = u64::from_le_bytes(field(head, 1));
        let [length, sum] = [9, 13].map(|at| u32::from_le_bytes(field(head, at)));
        if length as usize > MAX_BODY_BYTES {
            return damaged("it is too long");
        }
        if !self.fill(length as usize)? {
            return Ok(None);
        }
        if crc32fast::hash(&self.bytes) != sum {
            return damaged("its body fails the checksum");
        }
        Ok(Some(Record { kind, tick, offset, body: &self.bytes }))
    }

    /// Tells whether there were `length` bytes left. The buffer grows by what is there, not by what is claimed.
    fn fill(&mut self, length: usize) -> io::Result<bool> {
        self.bytes.clear();
        self.offset += self.source.by_ref().take(length as u64).read_to_end(&mut self.bytes)? as u64;
        Ok(self.bytes.len() == length)
    }
}
