//! A player's inputs on the wire. Each datagram repeats all that the server has not acknowledged.
//!
//! ```text
//! first tick (low 16 bits), count (number, order 2), then for each tick in turn:
//!   heading (flag, 16 bits if it changed), boost (flag), claim (flag, 16-bit pellet id if set)
//! ```

use crate::bits::{BitReader, BitWriter, Malformed};
use crate::{Heading, PelletId};

/// The most inputs in one datagram: about a second's worth, in at most 290 B.
pub const MAX_INPUTS: usize = 64;
/// How many ticks ahead of the server an input may be. Later ones are ignored until they are sent again.
pub const MAX_LEAD_TICKS: u64 = 255;

/// What a player or a bot wants their snake to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Steering {
    /// Where to go. Under pivot steering, the nearest of the four directions counts.
    pub heading: Heading,
    /// Whether to spend points on speed.
    pub boost: bool,
}

impl Steering {
    /// Steers toward `heading`.
    #[inline]
    pub const fn new(heading: Heading, boost: bool) -> Self {
        Self { heading, boost }
    }
}

/// A player's wishes for one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Input {
    pub steering: Steering,
    /// A pellet that the client has already shown as eaten.
    pub claim: Option<PelletId>,
}

/// Writes the inputs of consecutive ticks from `first_tick`, or the newest [`MAX_INPUTS`] of them.
pub fn encode(out: &mut BitWriter, first_tick: u64, inputs: impl ExactSizeIterator<Item = Input>) {
    let skipped = inputs.len().saturating_sub(MAX_INPUTS);
    out.field(first_tick.wrapping_add(skipped as u64) & 0xffff, 16);
    out.number((inputs.len() - skipped) as u32, 2);
    let mut heading = Heading::default();
    for input in inputs.skip(skipped) {
        out.unless_expected(input.steering.heading.0, heading.0, 16);
        heading = input.steering.heading;
        out.flag(input.steering.boost);
        out.flag(input.claim.is_some());
        if let Some(pellet) = input.claim {
            out.field(pellet.0.into(), 16);
        }
    }
}

/// Hands each input to `take` with its tick: the one nearest `server_tick` that has the low bits sent.
/// An empty payload holds no inputs.
#[inline]
pub fn decode(payload: &[u8], server_tick: u64, mut take: impl FnMut(u64, Input)) -> Result<(), Malformed> {
    if payload.is_empty() {
        return Ok(());
    }
    let mut bits = BitReader::new(payload);
    let lead = (bits.field(16)? as u16).wrapping_sub(server_tick as u16) as i16;
    let count = bits.number(2)?;
    if count as usize > MAX_INPUTS {
        return Err(Malformed("too many inputs"));
    }
    let mut heading = Heading::default();
    for index in 0..count {
        heading = Heading(bits.unless_expected(heading.0, 16)?);
        let steering = Steering::new(heading, bits.flag()?);
        let claim = if bits.flag()? { Some(PelletId(bits.field(16)? as u16)) } else { None };
        let tick = server_tick.saturating_add_signed(i64::from(lead) + i64::from(index));
        take(tick, Input { steering, claim });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_inputs_keep_their_ticks_across_a_wrap() {
        let input = |n: u16| Input {
            steering: Steering::new(Heading(n / 3 * 999), n.is_multiple_of(2)),
            claim: n.is_multiple_of(5).then_some(PelletId(n)),
        };
        for first_tick in [65_480, u64::from(u32::MAX) - 50] {
            let mut out = BitWriter::default();
            encode(&mut out, first_tick, (0..100).map(input));
            let mut read = Vec::new();
            decode(out.finish(), first_tick + 70, |tick, input| read.push((tick, input))).unwrap();
            assert_eq!(read, (36..100).map(|n| (first_tick + u64::from(n), input(n))).collect::<Vec<_>>());
        }
    }
}
