//! What a game sets on a snake: its team, its timed effects and a few bytes of the game's own.

use crate::bits::{BitReader, BitWriter, MAX_NUMBER, Malformed};
use crate::random::Digest;
use crate::{Rules, Team};

/// A speed effect is a percentage in this range, and a magnet a number of radii up to that.
pub const SPEED_PERCENT: std::ops::RangeInclusive<u8> = 10..=250;
pub const MAX_MAGNET_RADII: u8 = 20;
pub const NORMAL_SPEED: u8 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectKind {
    Speed,
    Shield,
    Magnet,
}

impl EffectKind {
    pub const ALL: [Self; 3] = [Self::Speed, Self::Shield, Self::Magnet];
}

/// An effect ends by itself, so neither end has to be told of that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// By kind: the low bits of each effect's last tick, and its amount, which is 0 for none.
    last_ticks: [u32; 3],
    amounts: [u8; 3],
    /// One more than its number, or 0.
    team: u8,
    pub tag: [u8; 4],
}

impl Attributes {
    #[inline]
    pub fn team(&self) -> Option<Team> {
        self.team.checked_sub(1).map(Team)
    }

    pub fn set_team(&mut self, team: Option<Team>) {
        self.team = team.map_or(0, |team| team.0 + 1);
    }

    /// An `amount` of 0 ends the effect.
    pub fn set_effect(&mut self, kind: EffectKind, amount: u8, last_tick: u64) {
        (self.amounts[kind as usize], self.last_ticks[kind as usize]) = (amount, last_tick as u32);
    }

    /// The amount of an effect that holds in `tick`, and for how many more ticks it does.
    #[inline]
    pub fn effect(&self, kind: EffectKind, tick: u64) -> Option<(u8, u32)> {
        let left = self.last_ticks[kind as usize].wrapping_sub(tick as u32);
        Some((self.amounts[kind as usize], left))
            .filter(|&(amount, left)| amount > 0 && left < MAX_NUMBER / 2)
    }

    #[inline]
    pub fn speed_percent(&self, tick: u64) -> u8 {
        self.effect(EffectKind::Speed, tick).map_or(NORMAL_SPEED, |(percent, _)| percent)
    }

    #[inline]
    pub fn magnet_radii(&self, tick: u64, rules: &Rules) -> u8 {
        self.effect(EffectKind::Magnet, tick).map_or(rules.magnet_radii, |(radii, _)| radii)
    }

    /// Adds all that holds in `tick`, which for an ordinary snake is nothing.
    pub fn digest(&self, tick: u64, digest: &mut Digest) {
        if (self.team, self.tag) != (0, [0; 4]) {
            digest.add(u64::from(self.team) << 32 | u64::from(u32::from_le_bytes(self.tag)));
        }
        for kind in EffectKind::ALL {
            if let Some((amount, left)) = self.effect(kind, tick) {
                digest.add((kind as u64) << 40 | u64::from(amount) << 32 | u64::from(left));
            }
        }
    }

    pub fn write(&self, tick: u64, out: &mut BitWriter) {
        out.number(self.team.into(), 2);
        out.wide(u32::from_le_bytes(self.tag).into());
        for effect in EffectKind::ALL.map(|kind| self.effect(kind, tick)) {
            out.flag(effect.is_some());
            if let Some((amount, left)) = effect {
                out.field(amount.into(), 8);
                out.number(left, 8);
            }
        }
    }

    pub fn read(tick: u64, bits: &mut BitReader) -> Result<Self, Malformed> {
        let mut read = Self { team: bits.small(2)?, ..Self::default() };
        read.tag = (bits.wide()? as u32).to_le_bytes();
        for kind in EffectKind::ALL {
            if bits.flag()? {
                read.set_effect(kind, bits.field(8)? as u8, tick + u64::from(bits.number(8)?));
            }
        }
        if read.team > Team::COUNT || read.amounts[EffectKind::Magnet as usize] > MAX_MAGNET_RADII {
            return Err(Malformed("a team or a magnet is out of range"));
        }
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn attributes_read_back_and_effects_end_on_time_across_a_wrap() {
        let seed = 3;
        println!("seed {seed}");
        let mut random = Random::new(seed, 0);
        for _ in 0..1000 {
            let (tick, ticks) = ((1 << 32) - u64::from(random.below(100)), u64::from(random.below(200)));
            let mut written =
                Attributes { tag: (random.bits() as u32).to_le_bytes(), ..Attributes::default() };
            written.set_team(random.chance(0.5).then(|| Team(random.below(8) as u8)));
            written.set_effect(EffectKind::Speed, 150, tick + ticks);
            let mut out = BitWriter::default();
            written.write(tick, &mut out);
            assert_eq!(Attributes::read(tick, &mut BitReader::new(out.finish())), Ok(written));
            assert_eq!([ticks, ticks + 1].map(|later| written.speed_percent(tick + later)), [150, 100]);
        }
    }
}
