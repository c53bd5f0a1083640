//! What a game does to the world between two ticks, and what it hears of. The caller has checked every argument.

use krait_proto::Cause;
use krait_proto::attributes::Attributes;
use krait_proto::game::Who;
use krait_proto::geometry::{Area, IVec2};

use super::collision::FatalContact;
use super::{Death, Modifiers, Parallelism, Pellet, World};

/// Something that a game is told of.
#[derive(Clone, Copy, Debug)]
pub enum News {
    Spawned(Who),
    Died(Death),
    /// A pellet of one of the game's own kinds.
    Ate(Who, Pellet),
}

impl World {
    /// Takes what has happened since the last call, in order.
    pub fn take_news(&mut self) -> Vec<News> {
        self.news.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(super) fn report(&mut self, news: News) {
        self.news.iter_mut().for_each(|list| list.push(news));
    }

    pub fn modifiers_mut(&mut self) -> &mut Modifiers {
        &mut self.modifiers
    }

    pub fn set_friendly_collisions(&mut self, collide: bool) {
        // Clearances have left teammates out.
        if collide && !self.modifiers.friendly_collisions {
            self.snakes.forget_clearances();
        }
        self.modifiers.friendly_collisions = collide;
    }

    pub fn set_attributes(&mut self, slot: u32, attributes: Attributes) {
        self.modifiers.set(slot, attributes, self.tick);
    }

    /// The body grows to match as the snake moves on, or is cut when it lays its next node.
    pub fn set_score(&mut self, slot: u32, score: u32) {
        let (index, snakes) = (self.snakes.index_of(slot), &mut self.snakes);
        self.snake_points.burnt += u64::from(std::mem::replace(&mut snakes.scores[index], score));
        self.snake_points.minted += u64::from(score);
        snakes.heads[index].resize(score, &self.constants.rules);
        (snakes.clearances[index], snakes.heads[index].food_clearance) = (0, 0);
    }

    /// Ends a living snake, as one more of the last tick's deaths.
    pub fn kill(&mut self, slot: u32, cause_text: &'static str) -> Death {
        let at = self.snakes.state(slot).motion.position;
        let death = Death {
            cause_text,
            ..self.death_by(FatalContact { slot, cause: Cause::Game, killer: None, at })
        };
        self.bury(death);
        self.deaths.push(death);
        death
    }

    /// Places a pellet that never merges or expires.
    pub fn place_pellet_of_kind(&mut self, pixel: IVec2, worth: u16, kind: u8) {
        self.food.make_pellet_of_kind(pixel, worth, kind, self.tick);
        self.food.land(self.tick, Parallelism::SERIAL);
    }

    /// Gives how many it has removed. Natural ones are replaced, as when they are eaten.
    pub fn clear_pellets(&mut self, area: Area, choose: impl FnMut(&Pellet) -> bool) -> usize {
        self.food.land(self.tick, Parallelism::SERIAL);
        let count = self.food.clear(area, choose);
        self.food.land(self.tick, Parallelism::SERIAL);
        count
    }

    /// Takes every snake away with no death and no drop, and every pellet that is not natural.
    pub fn reset(&mut self) {
        Vec::from_iter(self.snakes.living()).into_iter().for_each(|slot| self.vacate(slot));
        let everywhere = Area { min: IVec2::ZERO, max: IVec2::splat(self.rules().world as i32) };
        self.clear_pellets(everywhere, |pellet| !pellet.is_natural());
    }

    /// Makes what has been done to pellets since the last tick part of that tick's changes.
    pub fn finish_commands(&mut self) {
        self.food.land(self.tick, Parallelism::SERIAL);
        self.food.add_to_changes();
    }
}
