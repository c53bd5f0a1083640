//! The pellets around the predicted head: pulled by its magnet, eaten early and claimed.

use super::pellet_drift::pull;
use crate::geometry::Vec2;
use crate::rules::RulesExt;
use crate::snapshot::{Pellet, View};
use crate::{PelletId, Rules};

/// A pellet is claimed this far before it would touch. The claim then decides when it is eaten, whatever
/// small error there is in where the magnet has pulled the pellet.
pub(super) const EARLY_PX: f32 = 10.0;
/// Two pellets with one id are the same if they are this near.
const SAME_PELLET_PX: f32 = 256.0;
/// A pellet is drawn from here for this long after a snapshot shows our effect on it, which outlasts its flight.
const MEMORY_MS: u32 = 250;
/// The most eaten pellets remembered: many times what a snake can eat in that time.
const MAX_EATEN: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub(super) struct PredictedPellet {
    pub id: PelletId,
    pub worth: u16,
    /// Its place before and after the newest predicted tick.
    pub before: Vec2,
    pub position: Vec2,
    /// The last tick in which the player's snake moved or ate it.
    touched_at: Option<u64>,
    pub eaten_at: Option<u64>,
}

impl PredictedPellet {
    pub fn is(&self, pellet: &Pellet) -> bool {
        self.id == pellet.id && is_near(self.position, pellet)
    }
}

pub(super) fn is_near(position: Vec2, pellet: &Pellet) -> bool {
    position.distance(pellet.at.as_vec2()) < SAME_PELLET_PX
}

/// The predicted head after a tick's move.
#[derive(Clone, Copy, Debug)]
pub(super) struct PredictedHead {
    pub tick: u64,
    pub position: Vec2,
    pub radius: f32,
    pub magnet_radii: u8,
}

#[derive(Debug, Default)]
pub(super) struct PelletPredictor {
    /// The newest view's pellets, as predicted.
    pellets: Vec<PredictedPellet>,
    /// Eaten pellets that the newest view lacks, and that may still be in flight.
    gone: Vec<PredictedPellet>,
    touched: Vec<PredictedPellet>,
    /// Claims that may be made now, so as to stay within the server's rate.
    allowance: f32,
}

impl PelletPredictor {
    /// Starts again from a snapshot. A pellet eaten by then and still there was refused, and comes back.
    pub fn rebase(&mut self, view: &View, rules: &Rules) {
        let tick = view.pellets_tick;
        let recent = |predicted: &PredictedPellet| {
            predicted.touched_at.is_some_and(|at| at + u64::from(rules.ticks(MEMORY_MS)) > tick)
        };
        self.touched.clear();
        self.touched.extend(self.pellets.drain(..).filter(recent));
        self.gone.retain(recent);
        for pellet in &view.pellets {
            let known = self.touched.iter().position(|predicted| predicted.is(pellet));
            let known = known.map(|index| self.touched.swap_remove(index));
            self.pellets.push(PredictedPellet {
                id: pellet.id,
                worth: pellet.worth,
                before: pellet.at.as_vec2(),
                position: pellet.at.as_vec2(),
                touched_at: known.and_then(|predicted| predicted.touched_at),
                eaten_at: known.and_then(|predicted| predicted.eaten_at).filter(|&at| at > tick),
            });
        }
        let room = MAX_EATEN - self.gone.len();
        self.gone.extend(self.touched.iter().filter(|predicted| predicted.eaten_at.is_some()).take(room));
    }

    /// The snake is dead, so what it was about to eat stays.
    pub fn abandon(&mut self) {
        self.pellets.clear();
        self.gone.clear();
    }

    /// Picks the pellet to claim in a tick that is predicted for the first time.
    pub fn claim(&mut self, head: PredictedHead, rules: &Rules) -> Option<PelletId> {
        let per_tick = f32::from(rules.claims_per_second) / f32::from(rules.tick_rate);
        self.allowance = (self.allowance + per_tick).min(2.0);
        if self.allowance < 1.0 {
            return None;
        }
        let gap = |predicted: &PredictedPellet| gap_px(predicted, head, rules);
        let uneaten = self.pellets.iter_mut().filter(|predicted| predicted.eaten_at.is_none());
        let nearest = uneaten.min_by(|a, b| gap(a).total_cmp(&gap(b)))?;
        if gap(nearest) > EARLY_PX.min(f32::from(rules.claim_slack) / 2.0) {
            return None;
        }
        self.allowance -= 1.0;
        (nearest.eaten_at, nearest.touched_at) = (Some(head.tick), Some(head.tick));
        Some(nearest.id)
    }

    /// Eats and pulls for one tick, and gives the points gained.
    pub fn feed(&mut self, head: PredictedHead, rules: &Rules) -> u32 {
        let magnet_px = head.radius * f32::from(head.magnet_radii);
        let pull_px = f32::from(rules.magnet_speed) / f32::from(rules.tick_rate);
        let mut points = 0;
        for predicted in
            self.pellets.iter_mut().filter(|predicted| predicted.eaten_at.is_none_or(|at| at >= head.tick))
        {
            predicted.before = predicted.position;
            let distance = predicted.position.distance(head.position);
            // A pellet already shown as eaten keeps its tick, so that its flight does not start again.
            if predicted.eaten_at.is_none() && gap_px(predicted, head, rules) < 0.0 {
                predicted.eaten_at = Some(head.tick);
            }
            if predicted.eaten_at == Some(head.tick) {
                points += u32::from(predicted.worth);
            } else if distance < magnet_px {
                predicted.position = pull(predicted.position, head.position, magnet_px, pull_px);
            } else {
                continue;
            }
            predicted.touched_at = predicted.touched_at.max(Some(head.tick));
        }
        points
    }

    /// The pellets that are drawn from here instead of from the snapshots.
    pub fn touched(&self) -> impl Iterator<Item = &PredictedPellet> {
        self.pellets.iter().filter(|predicted| predicted.touched_at.is_some()).chain(&self.gone)
    }
}

/// How far a pellet is from touching the head.
fn gap_px(predicted: &PredictedPellet, head: PredictedHead, rules: &Rules) -> f32 {
    predicted.position.distance(head.position) - head.radius - f32::from(rules.pellet_radius(predicted.worth))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::IVec2;

    fn view(tick: u64, with_pellet: bool) -> View {
        let mut view = View { pellets_tick: tick, ..View::default() };
        view.pellets.extend(with_pellet.then_some(Pellet {
            at: IVec2::new(125, 100),
            id: PelletId(9),
            worth: 3,
        }));
        view
    }

    /// A predictor in which the pellet is claimed in tick 20.
    fn claimed() -> PelletPredictor {
        let (mut predictor, rules) =
            (PelletPredictor { allowance: 2.0, ..PelletPredictor::default() }, &Rules::default());
        predictor.rebase(&view(10, true), rules);
        let head = PredictedHead { tick: 20, position: Vec2::splat(100.0), radius: 14.0, magnet_radii: 6 };
        assert_eq!(predictor.claim(head, rules), Some(PelletId(9)));
        assert_eq!(predictor.feed(head, rules), 3);
        predictor
    }

    fn is_hidden(predictor: &PelletPredictor) -> bool {
        predictor.touched().any(|predicted| predicted.eaten_at.is_some())
    }

    #[test]
    fn a_refused_pellet_comes_back_with_the_snapshot_of_its_tick() {
        let mut predictor = claimed();
        predictor.rebase(&view(19, true), &Rules::default());
        assert!(is_hidden(&predictor));
        predictor.rebase(&view(20, true), &Rules::default());
        assert!(!is_hidden(&predictor));
    }

    #[test]
    fn an_eaten_pellet_is_remembered_while_it_flies() {
        let mut predictor = claimed();
        predictor.rebase(&view(22, false), &Rules::default());
        predictor.rebase(&view(32, false), &Rules::default());
        assert!(is_hidden(&predictor));
        predictor.rebase(&view(90, false), &Rules::default());
        assert_eq!(predictor.touched().count(), 0);
    }
}
