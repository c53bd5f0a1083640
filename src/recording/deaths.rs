//! Deaths have records of their own, names included, so that listing them decodes no frame.

use std::time::Duration;

use krait_proto::Cause;
use krait_proto::bits::{BitReader, BitWriter, Malformed};
use krait_proto::client::{Identity, Point};
use krait_proto::geometry::IVec2;
use krait_proto::text::{MAX_BANNER_CHARS, make_plain};

use super::state::{NamedSnake, in_bounds};

/// A cause is stored as its place here.
const CAUSES: [Cause; 7] =
    [Cause::Wall, Cause::Body, Cause::HeadOn, Cause::OwnBody, Cause::Left, Cause::Boundary, Cause::Game];

/// A death in a recording.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Death {
    /// As the server counted.
    pub tick: u64,
    /// From the start of the recording. Seek to a little before it to see the victim alive.
    pub time: Duration,
    pub victim: Identity,
    pub killer: Option<Identity>,
    pub cause: Cause,
    pub score: u32,
    /// Where the victim's head was.
    pub at: Point,
    /// The game's words for [`Cause::Game`].
    pub cause_text: String,
}

/// A death as it is stored.
pub(super) struct StoredDeath {
    /// Before the tick of its record.
    pub ticks_ago: u32,
    pub victim: NamedSnake,
    pub killer: Option<NamedSnake>,
    pub cause: Cause,
    pub score: u32,
    pub at: IVec2,
    pub cause_text: String,
}

impl StoredDeath {
    pub fn write(&self, out: &mut BitWriter) {
        out.number(self.ticks_ago, 1);
        self.victim.write(out);
        out.flag(self.killer.is_some());
        self.killer.iter().for_each(|killer| killer.write(out));
        let cause = CAUSES.iter().position(|&cause| cause == self.cause);
        out.field(cause.expect("each cause has a number") as u64, 4);
        out.field(self.score.into(), 32);
        out.offset(self.at, 14);
        if self.cause == Cause::Game {
            out.field(self.cause_text.len() as u64, 8);
            out.bytes(self.cause_text.as_bytes());
        }
    }

    pub fn read(bits: &mut BitReader) -> Result<Self, Malformed> {
        let mut death = Self {
            ticks_ago: bits.number(1)?,
            victim: NamedSnake::read(bits)?,
            killer: bits.flag()?.then(|| NamedSnake::read(bits)).transpose()?,
            cause: *CAUSES.get(bits.field(4)? as usize).ok_or(Malformed("a death has no known cause"))?,
            score: bits.field(32)?,
            at: in_bounds(bits.offset(14)?)?,
            cause_text: String::new(),
        };
        if death.cause == Cause::Game {
            let mut text = vec![0; bits.field(8)? as usize];
            bits.bytes(&mut text)?;
            death.cause_text = make_plain(&String::from_utf8_lossy(&text), MAX_BANNER_CHARS);
        }
        Ok(death)
    }

    pub fn into_death(self, tick: u64, time: Duration) -> Death {
        let Self { victim, killer, cause, score, at, cause_text, .. } = self;
        let (victim, killer) = (victim.identity(), killer.as_ref().map(NamedSnake::identity));
        Death {
            tick,
            time,
            victim,
            killer,
            cause,
            score,
            at: Point { x: at.x as f32, y: at.y as f32 },
            cause_text,
        }
    }
}
