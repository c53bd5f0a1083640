//! One pass over a file, which checks every record and notes the keyframes and the deaths.

use std::io::{Read, Seek};
use std::time::Duration;

use krait_proto::bits::{BitReader, Malformed};

use super::deaths::StoredDeath;
use super::header::Header;
use super::records::{Kind, Record, Records};
use super::state::MAX_DELTAS_IN_A_ROW;
use super::{Death, ReadError};

/// Days of the default room, in about 200 MB. Any more are counted, but not listed.
const MAX_DEATHS: usize = 1 << 20;
/// Over a year.
const MAX_KEYFRAMES: usize = 1 << 22;
/// Centuries, and still exact as a float.
const MAX_TICKS: u64 = 1 << 40;

#[derive(Clone, Copy, Debug)]
pub(super) struct Keyframe {
    pub tick: u64,
    pub offset: u64,
}

#[derive(Debug)]
pub(super) struct Index {
    pub header: Header,
    pub first_tick: u64,
    pub last_tick: u64,
    /// In order. The first is at `first_tick`.
    pub keyframes: Vec<Keyframe>,
    pub last_frame_tick: Option<u64>,
    /// In order of tick.
    pub deaths: Vec<Death>,
    pub unlisted_deaths: u64,
    pub ended: bool,
    deltas_in_a_row: u32,
}

impl Index {
    pub fn build(records: &mut Records<impl Read + Seek>) -> Result<Self, ReadError> {
        let first = records.next()?.ok_or(ReadError::Empty)?;
        let header = match first.kind {
            Some(Kind::Header) => Header::decode(first.body),
            _ => Err(Malformed("the header is missing")),
        };
        let mut index = Self {
            header: header.map_err(|problem| first.damaged(problem))?,
            first_tick: first.tick,
            last_tick: first.tick,
            keyframes: Vec::new(),
            last_frame_tick: None,
            deaths: Vec::new(),
            unlisted_deaths: 0,
            ended: false,
            deltas_in_a_row: 0,
        };
        while let Some(record) = records.next()? {
            index.note(&record).map_err(|problem| record.damaged(problem))?;
        }
        if index.keyframes.is_empty() { Err(ReadError::Empty) } else { Ok(index) }
    }

    /// From the start of the recording, rounded up so that it never falls in the tick before.
    pub fn time(&self, tick: u64) -> Duration {
        let (ticks, rate) = (tick - self.first_tick, u64::from(self.header.rules.tick_rate));
        Duration::new(ticks / rate, (ticks % rate * 1_000_000_000).div_ceil(rate) as u32)
    }

    fn note(&mut self, record: &Record) -> Result<(), Malformed> {
        if self.ended {
            return Err(Malformed("it comes after the end"));
        }
        if record.tick < self.last_tick || record.tick - self.first_tick > MAX_TICKS {
            return Err(Malformed("its tick is out of order"));
        }
        match record.kind {
            Some(Kind::Header) => return Err(Malformed("it is a second header")),
            Some(Kind::Keyframe | Kind::Delta) => self.note_frame(record)?,
            Some(Kind::Deaths) => self.note_deaths(record)?,
            Some(Kind::End) => self.ended = true,
            None => {}
        }
        self.last_tick = record.tick;
        Ok(())
    }

    fn note_frame(&mut self, &Record { kind, tick, offset, .. }: &Record) -> Result<(), Malformed> {
        let is_keyframe = kind == Some(Kind::Keyframe);
        let follows = self.last_frame_tick.map_or(is_keyframe && tick == self.first_tick, |last| tick > last);
        if !follows {
            return Err(Malformed("its frame is out of order"));
        }
        self.last_frame_tick = Some(tick);
        self.deltas_in_a_row = if is_keyframe { 0 } else { self.deltas_in_a_row + 1 };
        if self.deltas_in_a_row > MAX_DELTAS_IN_A_ROW || self.keyframes.len() > MAX_KEYFRAMES {
            return Err(Malformed("keyframes are too few or too many"));
        }
        self.keyframes.extend(is_keyframe.then_some(Keyframe { tick, offset }));
        Ok(())
    }

    fn note_deaths(&mut self, record: &Record) -> Result<(), Malformed> {
        let (bits, mut earliest) = (&mut BitReader::new(record.body), self.last_tick);
        for _ in 0..bits.number(0)? {
            let entry = StoredDeath::read(bits)?;
            let tick = record.tick.checked_sub(entry.ticks_ago.into()).filter(|&tick| tick >= earliest);
            earliest = tick.ok_or(Malformed("a death is out of order"))?;
            if self.deaths.len() < MAX_DEATHS {
                self.deaths.push(entry.into_death(earliest, self.time(earliest)));
            } else {
                self.unlisted_deaths += 1;
            }
        }
        Ok(())
    }
}
