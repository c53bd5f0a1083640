//! Snakes between snapshots. A head slides along its own trail, so no corner is ever cut.

use std::borrow::Borrow;

use super::{NameCache, SceneInput, share};
use crate::client::Snake;
use crate::client::path::{Correction, Path};
use crate::geometry::{IVec2, Vec2};
use crate::message::Who;
use crate::snapshot::{Limits, Piece, SeenSnake, View};
use crate::{Rules, SnakeId};

/// How long a snake goes on straight without news, before it waits.
const MAX_GUESS_S: f32 = 0.25;
/// A wrong guess is made up at this share of the ordinary speed, so that no head goes backward.
const CORRECTION_SPEED: f32 = 0.5;
/// A guess that is further off than this is not made up gradually.
const MAX_CORRECTION_PX: f32 = 100.0;

/// A snake as one snapshot shows it.
type State<'a> = (&'a SeenSnake, &'a [IVec2]);

/// Where a snake's ends are on the path.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    tail_px: f32,
    head_px: f32,
}

/// Where a snake was drawn in one scene.
#[derive(Clone, Copy, Debug)]
struct Drawn {
    id: SnakeId,
    /// The head on the path, and whether that came from one snapshot alone.
    head: Vec2,
    guessed: bool,
    /// From there to where it was drawn.
    correction: Vec2,
}

#[derive(Debug)]
pub(super) struct SnakeInterpolator {
    path: Path,
    /// In order of id.
    drawn: Vec<Drawn>,
    last_drawn: Vec<Drawn>,
    ids: Vec<SnakeId>,
}

impl SnakeInterpolator {
    pub fn new(rules: &Rules) -> Self {
        Self { path: Path::new(rules), drawn: Vec::new(), last_drawn: Vec::new(), ids: Vec::new() }
    }

    pub fn draw<V: Borrow<View>>(
        &mut self,
        input: &SceneInput<V>,
        names: &mut NameCache,
        snakes: &mut Vec<Snake>,
    ) {
        // Snakes that are about to come into view are drawn already. Those about to spawn are not.
        let coming = input.newest().snakes.iter().filter(|snake| !snake.ghost);
        self.ids.clear();
        self.ids.extend(input.past().snakes.iter().chain(coming).map(|snake| snake.id));
        self.ids.sort_unstable();
        self.ids.dedup();
        std::mem::swap(&mut self.drawn, &mut self.last_drawn);
        self.drawn.clear();

        // A snake's pieces go with the first view that has it, which is the one that its trail is drawn from.
        let pieces = || {
            input
                .views()
                .enumerate()
                .flat_map(|(index, view)| {
                    let is_first =
                        move |id| input.views().take(index).all(|earlier| earlier.snake(id).is_none());
                    view.pieces
                        .iter()
                        .filter(move |piece| is_first(piece.snake))
                        .map(move |piece| (view, piece))
                })
                .take(Limits::CLIENT.snakes)
        };
        snakes.resize_with(self.ids.len() + pieces().count(), Snake::default);
        for ((view, piece), snake) in pieces().zip(&mut snakes[self.ids.len()..]) {
            draw_piece(
                view,
                piece,
                input.with_nodes_of(view).piece_nodes(piece),
                &mut self.path,
                names,
                snake,
            );
        }
        for (index, snake) in snakes.iter_mut().enumerate().take(self.ids.len()) {
            self.draw_snake(input, self.ids[index], names, snake);
        }
    }

    fn draw_snake<V: Borrow<View>>(
        &mut self,
        input: &SceneInput<V>,
        id: SnakeId,
        names: &mut NameCache,
        snake: &mut Snake,
    ) {
        let Some((mut stretch, seen, guessed)) = self.trace(input, id, input.tick) else { return };
        let mut correction = Vec2::ZERO;
        let last = self.last_drawn.binary_search_by_key(&id, |drawn| drawn.id).map(|at| self.last_drawn[at]);
        if let (Ok(last), Some(last_tick)) = (last, input.last_tick) {
            correction = last.correction;
            // Around a guess, what is known now may put the last frame's head somewhere else.
            if (last.guessed || guessed)
                && let Some((earlier, ..)) = self.trace(input, id, last_tick)
            {
                correction += last.head - self.path.point(earlier.head_px);
                stretch = self.trace(input, id, input.tick).map_or(stretch, |(stretch, ..)| stretch);
            }
            let made_up_px = CORRECTION_SPEED * f32::from(input.rules.speed) * input.elapsed_s;
            let too_far = correction.length() > MAX_CORRECTION_PX;
            correction = if too_far { Vec2::ZERO } else { correction.move_towards(Vec2::ZERO, made_up_px) };
        }

        fill_details(seen, false, names, snake);
        self.path.shape(stretch.tail_px, stretch.head_px, Correction::of(correction), snake);
        self.drawn.push(Drawn { id, head: self.path.point(stretch.head_px), guessed, correction });
    }

    /// Lays a snake's path and finds it there at `tick`. Also gives its looks, and whether its place is a guess.
    fn trace<'a, V: Borrow<View>>(
        &mut self,
        input: &SceneInput<'a, V>,
        id: SnakeId,
        tick: f64,
    ) -> Option<(Stretch, &'a SeenSnake, bool)> {
        let (mut from, mut to) = (None, None);
        for view in input.views() {
            let Some(state) = view.snake(id).map(|snake| (snake, input.with_nodes_of(view).nodes(snake)))
            else {
                continue;
            };
            if state.0.tick as f64 > tick {
                to = Some(state);
                break;
            }
            from = Some(state);
        }
        if let (Some(from), Some(to)) = (from, to)
            && let Some(stretch) = self.between(from, to, tick)
        {
            return Some((stretch, from.0, false));
        }
        let state = from.or(to)?;
        Some((self.beyond(state, tick, input.rules), state.0, true))
    }

    /// `None` if the two trails do not join.
    fn between(&mut self, (from, old_nodes): State, (to, new_nodes): State, tick: f64) -> Option<Stretch> {
        let shared = new_nodes.windows(2).rposition(|pair| old_nodes.ends_with(pair))? + 2;
        let path = &mut self.path;
        path.reset(old_nodes);
        let start_px = path.length_px() + path.neck_px(from.head.as_vec2());
        path.lay(&new_nodes[shared..]);
        path.extend(to.head.as_vec2(), path.neck_px(to.head.as_vec2()));

        let share = share(tick, from.tick, to.tick);
        let blend = |from: f32, to: f32| from + (to - from) * share;
        let head_px = blend(start_px, path.length_px());
        Some(Stretch { tail_px: head_px - blend(path.body_px(old_nodes), path.body_px(new_nodes)), head_px })
    }

    /// From one state alone: back along its trail, or straight on.
    fn beyond(&mut self, (snake, nodes): State, tick: f64, rules: &Rules) -> Stretch {
        let seconds = ((tick - snake.tick as f64) / f64::from(rules.tick_rate)) as f32;
        // A boost says nothing of the time before it.
        let speed = if snake.boosting && seconds > 0.0 { rules.boost_speed } else { rules.speed };
        let share = f32::from(snake.attributes.speed_percent(snake.tick)) / 100.0;
        let travel_px = seconds.min(MAX_GUESS_S) * f32::from(speed) * share;
        let path = &mut self.path;
        path.reset(nodes);
        path.extend(snake.head.as_vec2(), path.neck_px(snake.head.as_vec2()));
        let head_px = (path.length_px() + travel_px).max(0.0);
        if travel_px > 0.0 {
            path.continue_for(travel_px);
        }
        Stretch { tail_px: head_px - path.body_px(nodes), head_px }
    }
}

pub(super) fn draw_piece(
    view: &View,
    piece: &Piece,
    nodes: &[IVec2],
    path: &mut Path,
    names: &mut NameCache,
    snake: &mut Snake,
) {
    let Some(seen) = view.snake(piece.snake) else { return };
    fill_details(seen, false, names, snake);
    snake.piece = true;
    path.reset(nodes);
    // A lone node needs a second point, for its heading.
    path.extend(nodes[nodes.len() - 1].as_vec2(), 0.0);
    // Real nodes are no further apart than segments, and false ones must not make a huge body of a few bytes.
    let length_px = path.length_px().min(nodes.len() as f32 * path.spacing_px);
    path.shape(0.0, length_px, Correction::of(Vec2::ZERO), snake);
}

pub(super) fn fill_details(seen: &SeenSnake, own: bool, names: &mut NameCache, snake: &mut Snake) {
    names.identify(Who { snake: seen.id, player: seen.player }, &mut snake.who);
    (snake.skin, snake.radius, snake.own) = (seen.skin, seen.radius.into(), own);
    (snake.boosting, snake.ghost, snake.piece) = (seen.boosting, seen.ghost, false);
}
