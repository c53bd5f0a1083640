//! The pellets around the predicted head: pulled by its magnet, eaten early and claimed.

use crate::geometry::Vec2;
use crate::snapshot::{Pellet, View};
use crate::{PelletId, Rules};

/// A pellet is claimed this long before it would touch. The claim then decides the tick of the meal, whatever
/// small error there is in where the magnet has pulled the pellet.
const EARLY_PX: f32 = 10.0;
/// Two pellets with one id are the same if they are this near.
const SAME_PELLET_PX: f32 = 256.0;
/// A pellet is drawn from here for this long after a snapshot shows our effect on it, which outlasts any
/// interpolation delay.
const MEMORY_MS: u32 = 1000;
/// The most eaten pellets remembered: many times what a second of feasting brings.
const MAX_EATEN: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub(super) struct Food {
    pub id: PelletId,
    pub worth: u16,
    /// Its place before and after the newest predicted tick.
    pub before: Vec2,
    pub position: Vec2,
    /// The last tick in which the player's snake moved or ate it.
    touched_at: Option<u64>,
    pub eaten_at: Option<u64>,
}

impl Food {
    pub fn is(&self, pellet: &Pellet) -> bool {
        self.id == pellet.id && is_near(self.position, pellet)
    }
}

pub(super) fn is_near(position: Vec2, pellet: &Pellet) -> bool {
    position.distance(pellet.at.as_vec2()) < SAME_PELLET_PX
}

/// The predicted head after a tick's move.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mouth {
    pub tick: u64,
    pub position: Vec2,
    pub radius: f32,
}

#[derive(Debug, Default)]
pub(super) struct Meals {
    /// The newest view's pellets, as predicted.
    food: Vec<Food>,
    /// Eaten pellets that the newest view lacks, and that older ones still show.
    gone: Vec<Food>,
    touched: Vec<Food>,
    /// Claims that may be made now, so as to stay within the server's rate.
    allowance: f32,
}

impl Meals {
    /// Starts again from a snapshot. A pellet eaten by then and still there was refused, and comes back.
    pub fn rebase(&mut self, view: &View, rules: &Rules) {
        let tick = view.header.tick;
        let recent =
            |food: &Food| food.touched_at.is_some_and(|at| at + u64::from(rules.ticks(MEMORY_MS)) > tick);
        self.touched.clear();
        self.touched.extend(self.food.drain(..).filter(recent));
        self.gone.retain(recent);
        for pellet in &view.pellets {
            let known = self.touched.iter().position(|food| food.is(pellet));
            let known = known.map(|index| self.touched.swap_remove(index));
            self.food.push(Food {
                id: pellet.id,
                worth: pellet.worth,
                before: pellet.at.as_vec2(),
                position: pellet.at.as_vec2(),
                touched_at: known.and_then(|food| food.touched_at),
                eaten_at: known.and_then(|food| food.eaten_at).filter(|&at| at > tick),
            });
        }
        let room = MAX_EATEN - self.gone.len();
        self.gone.extend(self.touched.iter().filter(|food| food.eaten_at.is_some()).take(room));
    }

    /// The snake is dead, so what it was about to eat stays.
    pub fn abandon(&mut self) {
        self.food.clear();
        self.gone.clear();
    }

    /// Picks the pellet to claim in a tick that is predicted for the first time.
    pub fn claim(&mut self, mouth: Mouth, rules: &Rules) -> Option<PelletId> {
        let per_tick = f32::from(rules.claims_per_second) / f32::from(rules.tick_rate);
        self.allowance = (self.allowance + per_tick).min(2.0);
        if self.allowance < 1.0 {
            return None;
        }
        let gap = |food: &Food| gap_px(food, mouth, rules);
        let uneaten = self.food.iter_mut().filter(|food| food.eaten_at.is_none());
        let nearest = uneaten.min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
        if gap(nearest) > EARLY_PX.min(f32::from(rules.claim_slack) / 2.0) {
            return None;
        }
        self.allowance -= 1.0;
        (nearest.eaten_at, nearest.touched_at) = (Some(mouth.tick), Some(mouth.tick));
        Some(nearest.id)
    }

    /// Eats and pulls for one tick, and gives the points gained.
    pub fn feed(&mut self, mouth: Mouth, rules: &Rules) -> u32 {
        let magnet_px = mouth.radius * f32::from(rules.magnet_radii);
        let pull_px = f32::from(rules.magnet_speed) / f32::from(rules.tick_rate);
        let mut points = 0;
        for food in self.food.iter_mut().filter(|food| food.eaten_at.is_none_or(|at| at >= mouth.tick)) {
            food.before = food.position;
            let distance = food.position.distance(mouth.position);
            // A meal that has been shown keeps its tick, so that the pellet's flight does not start again.
            if food.eaten_at.is_none() && gap_px(food, mouth, rules) < 0.0 {
                food.eaten_at = Some(mouth.tick);
            }
            if food.eaten_at == Some(mouth.tick) {
                points += u32::from(food.worth);
            } else if distance < magnet_px {
                food.position =
                    food.position.move_towards(mouth.position, pull_px * (1.0 - distance / magnet_px));
            } else {
                continue;
            }
            food.touched_at = food.touched_at.max(Some(mouth.tick));
        }
        points
    }

    /// The pellets that are drawn from here instead of from the snapshots.
    pub fn touched(&self) -> impl Iterator<Item = &Food> {
        self.food.iter().filter(|food| food.touched_at.is_some()).chain(&self.gone)
    }
}

/// How far a pellet is from touching the mouth.
fn gap_px(food: &Food, mouth: Mouth, rules: &Rules) -> f32 {
    food.position.distance(mouth.position) - mouth.radius - f32::from(rules.pellet_radius(food.worth))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::IVec2;

    fn view(tick: u64, with_pellet: bool) -> View {
        let mut view = View::default();
        view.header.tick = tick;
        view.pellets.extend(with_pellet.then_some(Pellet {
            at: IVec2::new(125, 100),
            id: PelletId(9),
            worth: 3,
        }));
        view
    }

    /// Meals in which the pellet is claimed in tick 20.
    fn claimed() -> Meals {
        let (mut meals, rules) = (Meals { allowance: 2.0, ..Meals::default() }, &Rules::default());
        meals.rebase(&view(10, true), rules);
        let mouth = Mouth { tick: 20, position: Vec2::splat(100.0), radius: 14.0 };
        assert_eq!(meals.claim(mouth, rules), Some(PelletId(9)));
        assert_eq!(meals.feed(mouth, rules), 3);
        meals
    }

    fn is_hidden(meals: &Meals) -> bool {
        meals.touched().any(|food| food.eaten_at.is_some())
    }

    #[test]
    fn a_refused_pellet_comes_back_with_the_snapshot_of_its_tick() {
        let mut meals = claimed();
        meals.rebase(&view(19, true), &Rules::default());
        assert!(is_hidden(&meals));
        meals.rebase(&view(20, true), &Rules::default());
        assert!(!is_hidden(&meals));
    }

    #[test]
    fn an_eaten_pellet_stays_hidden_while_older_views_are_drawn() {
        let mut meals = claimed();
        meals.rebase(&view(22, false), &Rules::default());
        meals.rebase(&view(50, false), &Rules::default());
        assert!(is_hidden(&meals));
        meals.rebase(&view(90, false), &Rules::default());
        assert_eq!(meals.touched().count(), 0);
    }
}
