//! The feed phase: pellets drift and are eaten, and their eaters grow.

use krait_proto::PelletId;
use krait_proto::game::pellet_kind;

use super::food::Eater;
use super::{CHUNK, Life, Meal, News, World};

impl World {
    /// Lets a snake eat a pellet in the next tick from a little further away, as its client has already shown.
    pub fn claim(&mut self, slot: u32, pellet: PelletId) {
        self.claims.push((slot, pellet));
    }

    pub(super) fn feed(&mut self) {
        let (parallelism, rules) = (self.parallelism(), &self.constants.rules);
        for (slot, pellet) in self.claims.drain(..) {
            let head = self.snakes.head_of(slot);
            if head.life == Life::Solid && self.constants.field().contains(head.motion.position) {
                self.food.claim(Eater::claiming(head, rules), pellet);
            }
        }
        self.meals.clear();
        let (constants, field) = (&self.constants, self.constants.field());
        let reach_px = self.longest_reach_px();
        let list_eaters = |band: usize, eaters: &mut Vec<Eater>| {
            for (moves, heads) in self.moves.iter().zip(self.snakes.heads.chunks(CHUNK)) {
                let Some(near) = moves.heights.near_band(band, constants.bands, reach_px) else {
                    continue;
                };
                near.preload(heads);
                for head in near.iter().map(|index| &heads[index]) {
                    if field.contains(head.motion.position) {
                        eaters.push(Eater::new(head, self.modifiers.magnet_radii(head.slot, rules), rules));
                    }
                }
            }
        };
        self.food.feed(rules, parallelism, list_eaters, &mut self.meals);

        for &Meal { slot, pellet } in &self.meals {
            let (index, snakes) = (self.snakes.index_of(slot), &mut self.snakes);
            let (head, score) = (&mut snakes.heads[index], &mut snakes.scores[index]);
            let radius = head.radius;
            *score = score.saturating_add(pellet.worth.into());
            head.resize(*score, rules);
            if head.radius > radius {
                (snakes.clearances[index], head.food_clearance) = (0, 0);
            }
            if pellet.is_natural() {
                self.food.spawn_pellet();
            } else if let Some(news) = self.news.as_mut().filter(|_| pellet_kind(pellet.id) > 0) {
                news.push(News::Ate(snakes.who(slot), pellet));
            }
        }
    }
}
