//! From timed views to a [`Scene`]. It knows no network, so a replay can feed it too.

mod camera;
mod doomed;
mod extrapolation;
mod pellets;
mod present_pellets;
mod snakes;

use std::borrow::Borrow;

use camera::Camera;
use doomed::Doomed;
use extrapolation::SnakeExtrapolator;
use pellets::PelletInterpolator;
use present_pellets::PresentPellets;
use snakes::SnakeInterpolator;

use super::Scene;
pub use super::game_state::{effects_at, fill_game_state, make_state_safe};
pub use super::name_cache::NameCache;
use super::predictor::Predictor;
use super::scene::{Leader, Minimap};
use crate::game::pellet_kind;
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
    /// Leaves `tick` in `last_tick`, for the next.
    fn new(views: &'a [V], tick: f64, last_tick: &mut Option<f64>, rules: &'a Rules) -> Self {
        let seconds_since = |last: f64| ((tick - last) / f64::from(rules.tick_rate)) as f32;
        let last_tick = last_tick.replace(tick).filter(|&last| (0.0..CUT_S).contains(&seconds_since(last)));
        Self { views, tick, last_tick, elapsed_s: last_tick.map_or(CUT_S, seconds_since), rules }
    }

    fn views(&self) -> impl DoubleEndedIterator<Item = &'a View> + use<'a, V> {
        self.views.iter().map(V::borrow)
    }

    fn past(&self) -> &'a View {
        self.views[0].borrow()
    }

    fn newest(&self) -> &'a View {
        self.views[self.views.len() - 1].borrow()
    }

    /// The view whose list has the nodes of `view`'s snakes.
    fn with_nodes_of(&self, view: &'a View) -> &'a View {
        if view.nodes.is_empty() { self.newest() } else { view }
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
    has_pellet_kinds: bool,
    last_tick: Option<f64>,
    snakes: SnakeInterpolator,
    pellets: PelletInterpolator,
    present_snakes: SnakeExtrapolator,
    doomed: Doomed,
    present_pellets: PresentPellets,
    camera: Camera,
}

impl SceneBuilder {
    /// `rules` must have passed [`Rules::check`]. `has_pellet_kinds` tells whether a pellet's id gives its kind.
    pub fn new(rules: &Rules, has_pellet_kinds: bool) -> Self {
        Self {
            has_pellet_kinds,
            rules: rules.clone(),
            last_tick: None,
            snakes: SnakeInterpolator::new(rules),
            pellets: PelletInterpolator::default(),
            present_snakes: SnakeExtrapolator::new(rules),
            doomed: Doomed::default(),
            present_pellets: PresentPellets::default(),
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
        if views.is_empty() {
            return;
        }
        let past = views.iter().rposition(|view| view.borrow().header.tick as f64 <= tick).unwrap_or(0);
        let input = SceneInput::new(&views[past..], tick, &mut self.last_tick, &self.rules);
        self.snakes.draw(&input, names, &mut scene.snakes);
        fill_attributes(&input, scene);
        self.pellets.draw(&input, scene);
        self.camera.aim(&input, scene);
        self.fill_pellet_kinds(scene);
    }

    /// The same for a player, at the `tick` that their snake is predicted to, which is after the newest view's.
    /// The scene must have the game's state.
    pub(super) fn build_present(
        &mut self,
        own: &mut Predictor,
        newest: &View,
        tick: f64,
        names: &mut NameCache,
        scene: &mut Scene,
    ) {
        let views = [newest];
        let input = SceneInput::new(&views, tick, &mut self.last_tick, &self.rules);
        self.present_snakes.draw(&input, own, names, &mut scene.snakes);
        fill_attributes(&input, scene);
        self.doomed.mark(scene, tick, newest.header.tick, &self.rules);
        self.present_pellets.draw(&input, own, scene);
        self.camera.aim(&input, scene);
        self.fill_pellet_kinds(scene);
    }

    fn fill_pellet_kinds(&self, scene: &mut Scene) {
        if self.has_pellet_kinds {
            scene.pellets.iter_mut().for_each(|pellet| pellet.kind = pellet_kind(pellet.id));
        }
    }
}

fn fill_attributes<V: Borrow<View>>(input: &SceneInput<V>, scene: &mut Scene) {
    for snake in &mut scene.snakes {
        let Some(seen) = input.views().find_map(|view| view.snake(snake.who.id)) else { continue };
        (snake.team, snake.tag) = (seen.attributes.team(), seen.attributes.tag);
        snake.effects = effects_at(&seen.attributes, input.tick.ceil() as u64, input.rules);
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
