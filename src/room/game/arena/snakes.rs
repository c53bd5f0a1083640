//! A game's commands to living snakes.

use std::time::Duration;

use krait_proto::SnakeId;
use krait_proto::attributes::{Attributes, EffectKind, MAX_MAGNET_RADII, SPEED_PERCENT};
use krait_proto::rules::RulesExt;
use krait_proto::text::MAX_BANNER_CHARS;

use super::Arena;
use crate::room::game::error::{plain_text, within};
use crate::room::game::{CommandError, Effect};

/// The most that a game may give. A dead snake's points become pellets, and far more would make its death a slow tick.
pub(super) const MAX_SCORE: u32 = 10_000_000;

/// # Snakes
impl Arena<'_> {
    /// Sets a score of up to 10,000,000. The snake's length and thickness follow.
    pub fn set_score(&mut self, snake: SnakeId, score: u32) -> Result<(), CommandError> {
        let slot = self.living_slot(snake)?;
        self.room.simulation.world.set_score(slot, within("a score", score, 0..=MAX_SCORE)?);
        Ok(())
    }

    /// Adds points, or takes them if `points` is negative. The score stops at 0 and at 10,000,000.
    pub fn add_score(&mut self, snake: SnakeId, points: i32) -> Result<(), CommandError> {
        let score = self.frame().snake(self.living_slot(snake)?).score;
        self.set_score(snake, score.saturating_add_signed(points).min(MAX_SCORE))
    }

    /// Ends a snake, shield or not, and it leaves its pellets. Players see `cause` after its name, so write it like
    /// "ran out of time", in up to 48 characters.
    pub fn kill(&mut self, snake: SnakeId, cause: &'static str) -> Result<(), CommandError> {
        let slot = self.living_slot(snake)?;
        plain_text("a cause", cause, MAX_BANNER_CHARS)?;
        let death = self.room.simulation.world.kill(slot, cause);
        self.room.players.announce_death(&death, self.room.simulation.world.frame(), self.room.clients);
        Ok(())
    }

    /// Puts an effect on a snake from the next tick, for up to a day, in place of any of that kind. A `duration` of
    /// zero takes it off.
    pub fn set_effect(
        &mut self,
        snake: SnakeId,
        effect: Effect,
        duration: Duration,
    ) -> Result<(), CommandError> {
        let (ticks, last_played) = (self.ticks_in(duration)?, self.tick());
        let (kind, amount) = match effect {
            Effect::Speed(factor) => (EffectKind::Speed, self.speed_percent(factor)?),
            Effect::Shield => (EffectKind::Shield, 1),
            Effect::Magnet(radii) => {
                (EffectKind::Magnet, within("a magnet's range in radii", radii, 1..=MAX_MAGNET_RADII)?)
            }
        };
        let amount = if ticks > 0 { amount } else { 0 };
        self.change_attributes(snake, |attributes| {
            attributes.set_effect(kind, amount, last_played + u64::from(ticks))
        })?;
        if kind == EffectKind::Speed && ticks > 0 {
            self.refuse_old_clients();
        }
        Ok(())
    }

    /// Sets the game's own bytes on a snake, which every client that sees it gets.
    pub fn set_tag(&mut self, snake: SnakeId, tag: [u8; 4]) -> Result<(), CommandError> {
        self.change_attributes(snake, |attributes| attributes.tag = tag)
    }

    /// Says whether teammates can kill each other. If not, they pass through each other.
    pub fn set_friendly_collisions(&mut self, collide: bool) {
        self.room.simulation.world.set_friendly_collisions(collide);
        self.room.published.state.friendly_collisions = collide;
    }

    fn speed_percent(&self, factor: f32) -> Result<u8, CommandError> {
        let [least, most] =
            [SPEED_PERCENT.start(), SPEED_PERCENT.end()].map(|&percent| f32::from(percent) / 100.0);
        let (percent, rules) =
            ((within("a speed", factor, least..=most)? * 100.0).round() as u8, self.rules());
        let fastest = rules.contact_px(rules.min_radius, rules.min_radius) * i32::from(rules.tick_rate) - 1;
        if i32::from(rules.boost_speed) * i32::from(percent) > 100 * fastest {
            let problem =
                format!("at {factor} times its speed, a boosting head could jump a body in one tick");
            return Err(CommandError::BadArgument(problem));
        }
        Ok(percent)
    }

    fn change_attributes(
        &mut self,
        snake: SnakeId,
        change: impl FnOnce(&mut Attributes),
    ) -> Result<(), CommandError> {
        let slot = self.living_slot(snake)?;
        let before = self.frame().modifiers().attributes(slot).0;
        let mut after = before;
        change(&mut after);
        if after != before {
            self.room.simulation.world.set_attributes(slot, after);
        }
        Ok(())
    }
}
