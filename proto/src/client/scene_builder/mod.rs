//! From timed views to a [`Scene`]. It knows no network, so a replay can feed it too.

mod camera;
mod pellets;
mod snakes;

use std::borrow::Borrow;

use camera::Camera;
use pellets::PelletInterpolator;
use snakes::SnakeInterpolator;

use super::Scene;
pub use super::name_cache::NameCache;
use super::predictor::Predictor;
use super::scene::{Leader, Minimap};
use crate::snapshot::View;
use crate::{PlayerId, Rules, message};

/// A longer step between two scenes, or any step back, is a cut: nothing glides across it.
const CUT_S: f32 = 1.0;

/// What one scene is made from.
struct SceneInput<'a, V> {
    /// In order of tick, starting with the last one that is not after `tick`, if there is one.
    views: &'a [V],
    tick: f64,
    /// The tick of the previous scene, unless there was a cut.
    last_tick: Option<f64>,
    elapsed_s: f32,
    rules: &'a Rules,
}

impl<'a, V: Borrow<View>> SceneInput<'a, V> {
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

/// Builds one scene after another, and remembers what it takes to keep them smooth.
#[derive(Debug)]
pub struct SceneBuilder {
    rules: Rules,
    last_tick: Option<f64>,
    snakes: SnakeInterpolator,
    pellets: PelletInterpolator,
    camera: Camera,
}

impl SceneBuilder {
    /// `rules` must have passed [`Rules::check`].
    pub fn new(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            last_tick: None,
            snakes: SnakeInterpolator::new(rules),
            pellets: PelletInterpolator::default(),
            camera: Camera::default(),
        }
    }

    /// Fills the snakes, pellets and camera of `scene` as of `tick`, from `views` in order of tick.
    /// The two views around `tick` are enough. The camera follows the last view's focus, or else its centre.
    pub fn build(
        &mut self,
        views: &[impl Borrow<View>],
        tick: f64,
        names: &mut NameCache,
        scene: &mut Scene,
    ) {
        self.build_with_prediction(None, views, tick, names, scene);
    }

    /// The same, with the player's snake and the pellets that it touches taken from a prediction.
    pub(super) fn build_with_prediction<V: Borrow<View>>(
        &mut self,
        mut own: Option<&mut Predictor>,
        views: &[V],
        tick: f64,
        names: &mut NameCache,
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
        let input = SceneInput { views: &views[past..], tick, last_tick, elapsed_s, rules: &self.rules };

        self.snakes.draw(&input, own.as_deref_mut(), names, &mut scene.snakes);
        self.pellets.draw(&input, own.as_deref(), scene);
        self.camera.aim(&input, scene);
    }
}

/// The minimap that a scene shows, from the one in a message.
pub fn minimap(squares: message::Minimap) -> Minimap {
    Minimap(squares)
}

/// Puts names to a leaderboard, for the eyes of `viewer`.
pub fn fill_standings(
    standings: &message::Standings,
    viewer: Option<PlayerId>,
    names: &mut NameCache,
    scene: &mut Scene,
) {
    let shown = &mut scene.standings;
    shown.leaders.resize_with(standings.leaders.iter().flatten().count(), Leader::default);
    for (place, leader) in shown.leaders.iter_mut().zip(standings.leaders.iter().flatten()) {
        names.identify(leader.who, &mut place.who);
        place.score = leader.score;
        place.own = viewer.is_some() && leader.who.player == viewer;
    }
    (shown.rank, shown.kills) = (standings.rank, standings.kills);
    (shown.players, shown.snakes) = (standings.players, standings.snakes);
}
