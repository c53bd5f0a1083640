//! The start of a snapshot: when it is from, where it looks, and the viewer's own snake in full precision.

use super::{Format, plausible};
use crate::bits::{BitReader, BitWriter, Malformed};
use crate::geometry::{FINE, FINE_BITS, IVec2, to_fine};
use crate::motion::Motion;
use crate::{Heading, SnakeId};

/// When and where a snapshot looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// The snapshot shows the world after this tick.
    pub tick: u64,
    /// The newest input that the server has, as ticks after `tick`. It acknowledges inputs and shows the client
    /// its lead. `i16::MIN` means none, or one too old to matter.
    pub inputs_ahead: i16,
    /// The middle of the view, in pixels: the head of `focus`, if there is one.
    pub centre: IVec2,
    /// The segments that set the view's size.
    pub view_segments: u16,
    /// The snake that the view follows: the viewer's own, their killer, or a spectator's choice.
    pub focus: Option<SnakeId>,
    /// Present when `focus` is the viewer's own snake.
    pub own: Option<OwnSnake>,
}

/// What a client needs, beside the view, to predict its snake exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OwnSnake {
    /// Its position rounds to the header's `centre`.
    pub motion: Motion,
    pub score: u32,
}

impl Header {
    pub(super) fn write(&self, before: &Self, format: &Format, out: &mut BitWriter) {
        let ticks = self.tick.wrapping_sub(before.tick);
        out.wide(ticks);
        out.signed(i32::from(self.inputs_ahead) - i32::from(before.inputs_ahead), 0);
        out.offset(self.centre - before.centre, 4);
        let camera = |header: &Self| (header.view_segments, header.focus, header.own.is_some());
        let changed = camera(self) != camera(before);
        out.flag(changed);
        if changed {
            out.number(self.view_segments.into(), 5);
            out.flag(self.focus.is_some());
            if let Some(focus) = self.focus {
                out.number(focus.slot, 8);
                out.number(focus.generation.into(), 2);
            }
            out.flag(self.own.is_some());
        }
        if let Some(own) = self.own {
            own.write(&before.own.unwrap_or_default(), self.centre, ticks, format, out);
        }
    }

    pub(super) fn read(before: &Self, format: &Format, bits: &mut BitReader) -> Result<Self, Malformed> {
        let ticks = bits.wide()?;
        let mut header = Self {
            tick: before
                .tick
                .checked_add(ticks)
                .filter(|tick| tick >> 48 == 0)
                .ok_or(Malformed("the tick"))?,
            inputs_ahead: before.inputs_ahead.wrapping_add(bits.signed(0)? as i16),
            centre: plausible(before.centre + bits.offset(4)?)?,
            own: None,
            ..*before
        };
        let mut playing = before.own.is_some();
        if bits.flag()? {
            header.view_segments = bits.small(5)?;
            header.focus = match bits.flag()? {
                true => Some(SnakeId { slot: bits.number(8)?, generation: bits.small(2)? }),
                false => None,
            };
            playing = bits.flag()?;
        }
        if playing {
            header.own =
                Some(OwnSnake::read(&before.own.unwrap_or_default(), header.centre, ticks, format, bits)?);
        }
        Ok(header)
    }
}

impl OwnSnake {
    fn write(&self, before: &Self, centre: IVec2, ticks: u64, format: &Format, out: &mut BitWriter) {
        let (now, then) = (&self.motion, &before.motion);
        let fraction = now.position - to_fine(centre) + FINE / 2;
        out.field((fraction.x | fraction.y << FINE_BITS) as u64, 2 * FINE_BITS);
        out.unless_expected(now.heading.0, then.heading.0, 16);
        out.unless_expected(now.since_node, format.physics.since_node_after(then.since_node, ticks), 13);
        out.unless_expected(debts(now), debts(then), 16);
        out.unless_expected(turns(now), turns(then), 12);
        out.flag(now.boosting);
        out.flag(self.score != before.score);
        if self.score != before.score {
            out.wide((self.score ^ before.score).into());
        }
    }

    fn read(
        before: &Self,
        centre: IVec2,
        ticks: u64,
        format: &Format,
        bits: &mut BitReader,
    ) -> Result<Self, Malformed> {
        let then = &before.motion;
        let fraction = IVec2::new(bits.field(FINE_BITS)? as i32, bits.field(FINE_BITS)? as i32);
        let heading = Heading(bits.unless_expected(then.heading.0, 16)?);
        let since_node = bits.unless_expected(format.physics.since_node_after(then.since_node, ticks), 13)?;
        let [carry, boost_debt] = bits.unless_expected(debts(then), 16)?.to_le_bytes();
        let [since_pivot, waiting_turns] = bits.unless_expected(turns(then), 12)?.to_le_bytes();
        let boosting = bits.flag()?;
        let score = if bits.flag()? { before.score ^ bits.wide()? as u32 } else { before.score };
        let position = to_fine(centre) + fraction - FINE / 2;
        let motion =
            Motion { position, heading, since_node, carry, boost_debt, since_pivot, waiting_turns, boosting };
        Ok(Self { motion, score })
    }
}

fn debts(motion: &Motion) -> u16 {
    u16::from_le_bytes([motion.carry, motion.boost_debt])
}

fn turns(motion: &Motion) -> u16 {
    u16::from_le_bytes([motion.since_pivot, motion.waiting_turns])
}
