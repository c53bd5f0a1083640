//! From timed views to a [`Scene`]. It knows no network, so a replay can feed it too.

mod camera;
mod pellets;
mod snakes;

use std::borrow::Borrow;

use camera::Camera;
use pellets::Pellets;
use snakes::Snakes;

use super::Scene;
use super::predictor::Predictor;
pub use super::roster::Roster;
use super::scene::Leader;
use crate::snapshot::View;
use crate::{PlayerId, Rules, message};

/// A longer step between two scenes, or any step back, is a cut: nothing glides across it.
const CUT_S: f32 = 1.0;

/// What one scene is made from.
struct Moment<'a, V> {
    /// In order of tick, starting with the last one that is not after `tick`, if there is one.
    views: &'a [V],
    tick: f64,
    /// The tick of the previous scene, unless there was a cut.
    last_tick: Option<f64>,
    elapsed_s: f32,
    rules: &'a Rules,
}

impl<'a, V: Borrow<View>> Moment<'a, V> {
    fn views(&self) -> impl DoubleEndedIterator<Item = &'a View> + use<'a, V> {
        self.views.iter().map(V::borrow)
    }

    fn past(&self) -> &'a View {
        self.views[0].borrow()
    }

    fn newest(&self) -> &'a View {
        self.views[self.views.len() - 1].borrow()
    }

    /// The view after [`Self::past`], and how far the scene is toward it.
    fn next(&self) -> (&'a View, f32) {
        let next = self.views().nth(1).unwrap_or(self.past());
        (next, share(self.tick, self.past().header.tick, next.header.tick))
    }
}

/// How far `tick` is on the way from one tick to another, from 0 to 1.
fn share(tick: f64, from: u64, to: u64) -> f32 {
    ((tick - from as f64) / to.saturating_sub(from).max(1) as f64).clamp(0.0, 1.0) as f32
}

/// Composes one scene after another, and remembers what it takes to keep them smooth.
#[derive(Debug)]
pub struct Stage {
    rules: Rules,
    last_tick: Option<f64>,
    snakes: Snakes,
    pellets: Pellets,
    camera: Camera,
}

impl Stage {
    /// `rules` must have passed [`Rules::check`].
    pub fn new(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            last_tick: None,
            snakes: Snakes::new(rules),
            pellets: Pellets::default(),
            camera: Camera::default(),
        }
    }

    /// Fills the snakes, pellets and camera of `scene` as of `tick`, from `views` in order of tick.
    /// The two views around `tick` are enough. The camera follows the last view's focus, or else its centre.
    pub fn compose(
        &mut self,
        views: &[impl Borrow<View>],
        tick: f64,
        roster: &mut Roster,
        scene: &mut Scene,
    ) {
        self.compose_around(None, views, tick, roster, scene);
    }

    /// The same, with the player's snake and the pellets that it touches taken from a prediction.
    pub(super) fn compose_around<V: Borrow<View>>(
        &mut self,
        mut own: Option<&mut Predictor>,
        views: &[V],
        tick: f64,
        roster: &mut Roster,
        scene: &mut Scene,
    ) {
        if views.is_empty() {
            return;
        }
        let past = views.iter().rposition(|view| view.borrow().header.tick as f64 <= tick).unwrap_or(0);
        let seconds_since = |last: f64| ((tick - last) / f64::from(self.rules.tick_rate)) as f32;
        let last_tick =
            self.last_tick.replace(tick).filter(|&last| (0.0..CUT_S).contains(&seconds_since(last)));
        let elapsed_s = last_tick.map_or(CUT_S, seconds_since);
        let moment = Moment { views: &views[past..], tick, last_tick, elapsed_s, rules: &self.rules };

        self.snakes.draw(&moment, own.as_deref_mut(), roster, &mut scene.snakes);
        self.pellets.draw(&moment, own.as_deref(), scene);
        self.camera.aim(&moment, scene);
    }
}

/// Puts names to a leaderboard, for the eyes of `viewer`.
pub fn post_standings(
    standings: &message::Standings,
    viewer: Option<PlayerId>,
    roster: &mut Roster,
    scene: &mut Scene,
) {
    let posted = &mut scene.standings;
    posted.leaders.resize_with(standings.leaders.iter().flatten().count(), Leader::default);
    for (place, leader) in posted.leaders.iter_mut().zip(standings.leaders.iter().flatten()) {
        roster.identify(leader.who, &mut place.who);
        place.score = leader.score;
        place.own = viewer.is_some() && leader.who.player == viewer;
    }
    (posted.rank, posted.kills) = (standings.rank, standings.kills);
    (posted.players, posted.snakes) = (standings.players, standings.snakes);
}
