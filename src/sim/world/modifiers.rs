//! What a game has set, as data that the phases obey. In a world without a game every list is empty, and every
//! look-up fails its first test.

use ahash::AHashMap;
use krait_proto::attributes::{Attributes, EffectKind, NORMAL_SPEED};
use krait_proto::boundary::{Boundary, Disc};
use krait_proto::random::Digest;
use krait_proto::{Rules, Team};

#[derive(Debug, Default)]
pub struct Modifiers {
    pub(super) friendly_collisions: bool,
    pub boundary: Option<Boundary>,
    /// By slot, each with the tick in which it was last set, or 0.
    attributes: Vec<(Attributes, u64)>,
    /// What the inner loops read of those, by slot. The last two are as of this tick, and empty until first needed.
    teams: Vec<Option<Team>>,
    speeds: Vec<u8>,
    magnets: Vec<u8>,
    /// The slots whose speed or magnet may differ from the rules', some of them twice.
    affected: Vec<u32>,
    /// The most that any snake has in this tick, and no less than the rules give.
    top_speed_percent: u8,
    top_magnet_radii: u8,
    /// The slots whose snakes no other can kill after a restart, each with the last tick of that. It needs no game.
    graces: AHashMap<u32, u64>,
}

/// One snake's teammates, where they can pass through each other.
#[derive(Clone, Copy, Debug)]
pub struct Friends<'a>(&'a [Option<Team>], Option<Team>);

impl Friends<'_> {
    #[inline(always)]
    pub fn include(&self, slot: u32) -> bool {
        self.0.get(slot as usize) == Some(&self.1)
    }
}

impl Modifiers {
    pub(super) fn new(rules: &Rules) -> Self {
        Self { top_speed_percent: NORMAL_SPEED, top_magnet_radii: rules.magnet_radii, ..Self::default() }
    }

    /// Only a world with a game has slots here.
    pub(super) fn grow(&mut self, slots: usize) {
        self.attributes.resize(slots, Default::default());
        self.teams.resize(slots, None);
    }

    /// Shields the snake that is now in `slot` until `last_tick`, apart from any shield of a game's.
    pub fn set_grace(&mut self, slot: u32, last_tick: u64) {
        self.graces.insert(slot, last_tick);
    }

    /// With the tick in which they were last set, or 0.
    #[inline]
    pub fn attributes(&self, slot: u32) -> (Attributes, u64) {
        self.attributes.get(slot as usize).copied().unwrap_or_default()
    }

    /// For a new snake.
    pub(super) fn clear(&mut self, slot: u32) {
        self.graces.remove(&slot);
        if let Some(attributes) = self.attributes.get_mut(slot as usize) {
            (*attributes, self.teams[slot as usize]) = Default::default();
        }
    }

    pub(super) fn set(&mut self, slot: u32, attributes: Attributes, tick: u64) {
        (self.attributes[slot as usize], self.teams[slot as usize]) = ((attributes, tick), attributes.team());
        let holds = |kind| attributes.effect(kind, tick).is_some();
        self.affected.extend((holds(EffectKind::Speed) || holds(EffectKind::Magnet)).then_some(slot));
    }

    /// Starts and ends the effects, for `tick`. `widened` hears of each slot whose magnet now reaches further.
    pub(super) fn begin_tick(&mut self, tick: u64, rules: &Rules, mut widened: impl FnMut(u32)) {
        (self.top_speed_percent, self.top_magnet_radii) = (NORMAL_SPEED, rules.magnet_radii);
        self.graces.retain(|_, last_tick| *last_tick >= tick);
        if self.affected.is_empty() {
            return;
        }
        self.speeds.resize(self.attributes.len(), NORMAL_SPEED);
        self.magnets.resize(self.attributes.len(), rules.magnet_radii);
        self.affected.sort_unstable();
        self.affected.dedup();
        self.affected.retain(|&slot| {
            let (slot, (attributes, _)) = (slot as usize, &self.attributes[slot as usize]);
            let (speed, magnet) = (attributes.speed_percent(tick), attributes.magnet_radii(tick, rules));
            if magnet > self.magnets[slot] {
                widened(slot as u32);
            }
            (self.speeds[slot], self.magnets[slot]) = (speed, magnet);
            self.top_speed_percent = self.top_speed_percent.max(speed);
            self.top_magnet_radii = self.top_magnet_radii.max(magnet);
            (speed, magnet) != (NORMAL_SPEED, rules.magnet_radii)
        });
    }

    /// Percentages by slot, or none while every snake has the normal speed.
    #[inline(always)]
    pub(super) fn speeds(&self) -> &[u8] {
        if self.affected.is_empty() { &[] } else { &self.speeds }
    }

    #[inline(always)]
    pub(super) fn magnet_radii(&self, slot: u32, rules: &Rules) -> u8 {
        self.magnets.get(slot as usize).copied().unwrap_or(rules.magnet_radii)
    }

    pub(super) fn top_magnet_radii(&self) -> u8 {
        self.top_magnet_radii
    }

    /// No snake goes faster than these in this tick: ordinarily, and boosting.
    pub(super) fn top_speeds(&self, rules: &Rules) -> [u16; 2] {
        [rules.speed, rules.boost_speed]
            .map(|speed| (u32::from(speed) * u32::from(self.top_speed_percent)).div_ceil(100) as u16)
    }

    #[inline]
    pub fn team(&self, slot: u32) -> Option<Team> {
        self.teams.get(slot as usize).copied().flatten()
    }

    #[inline(always)]
    pub fn friends_of(&self, slot: u32) -> Friends<'_> {
        match self.team(slot).filter(|_| !self.friendly_collisions) {
            None => Friends(&[], None),
            team => Friends(&self.teams, team),
        }
    }

    #[inline]
    pub fn is_shielded(&self, slot: u32, tick: u64) -> bool {
        self.attributes(slot).0.effect(EffectKind::Shield, tick).is_some() || self.graces.contains_key(&slot)
    }

    #[inline]
    pub fn boundary_at(&self, tick: u64) -> Option<Disc> {
        self.boundary.map(|boundary| boundary.at(tick as f64))
    }

    pub(super) fn digest(&self, living: impl Iterator<Item = u32>, tick: u64, digest: &mut Digest) {
        living.for_each(|slot| self.attributes(slot).0.digest(tick, digest));
        if let Some(Disc { centre, radius }) = self.boundary_at(tick) {
            [centre.x, centre.y, radius].into_iter().for_each(|px| digest.add(px.to_bits()));
        }
    }
}
