//! What a spectator would have been sent of a recorded state: a view, the leaderboard and the minimap.

use std::cmp::Reverse;

use krait_proto::client::scene_builder::{self, NameCache, fill_standings};
use krait_proto::client::{Minimap, Scene};
use krait_proto::geometry::{Area, IVec2};
use krait_proto::message::{self, Leader, MINIMAP_SIDE, Standings};
use krait_proto::snapshot::{Limits, SeenSnake, View};

use super::state::{Snake, State};
use crate::sim::TopTen;

/// Fills the snakes and pellets of a view whose header is set.
///
/// `other` is the frame at the other end of the stretch being played. A snake in sight in either is in both views, so
/// that it moves between two known places as it comes into sight or goes out.
pub(super) fn fill_view(state: &State, other: Option<&State>, sight: Area, view: &mut View) {
    let (limits, tick) = (Limits::CLIENT, view.header.tick);
    view.snakes.clear();
    view.nodes.clear();
    let in_sight = |state: &State, snake: &Snake| {
        sight.contains(snake.head) || state.nodes(snake).iter().any(|&node| sight.contains(node))
    };
    for snake in &state.snakes {
        let (nodes, who, start) = (state.nodes(snake), snake.named.who(), view.nodes.len());
        let fits = view.snakes.len() < limits.snakes && start + nodes.len() <= limits.nodes;
        let is_seen = || {
            let same = other.and_then(|other| Some((other, other.in_slot(who.snake.slot)?)));
            in_sight(state, snake)
                || same.is_some_and(|(other, same)| same.named.id == who.snake && in_sight(other, same))
        };
        if Some(who.snake) == view.header.focus || (fits && is_seen()) {
            view.nodes.extend_from_slice(nodes);
            view.snakes.push(SeenSnake {
                id: who.snake,
                player: who.player,
                skin: snake.skin,
                head: snake.head,
                radius: snake.condition.radius,
                boosting: snake.condition.boosting,
                ghost: snake.condition.ghost,
                tick,
                attributes: snake.attributes,
                nodes: start as u32..view.nodes.len() as u32,
                ..SeenSnake::default()
            });
        }
    }
    view.pellets.clear();
    view.pellets.extend(state.pellets.iter().filter(|pellet| sight.contains(pellet.at)).take(limits.pellets));
}

/// Best first; of equals, the lowest slot.
pub(super) fn ranking(state: &State) -> Vec<&Snake> {
    let mut snakes: Vec<&Snake> = state.snakes.iter().collect();
    snakes.sort_by_key(|snake| Reverse(snake.condition.score));
    snakes
}

/// Posts the leaderboard with `focus`'s score and rank, and tells `names` the names that it needs.
pub(super) fn post_leaderboard(
    state: &State,
    focus: Option<&Snake>,
    names: &mut NameCache,
    scene: &mut Scene,
) {
    let mut top = TopTen::default();
    state.snakes.iter().for_each(|snake| top.offer(snake.condition.score, || snake));
    top.iter().for_each(|(_, snake)| introduce(snake, names));
    let leaders = top.map(|score, snake| Leader { who: snake.named.who(), score });
    let score = focus.map(|snake| snake.condition.score);
    let rank =
        |score: u32| state.snakes.iter().filter(|other| other.condition.score > score).count() as u32 + 1;
    let players = state.snakes.iter().filter(|snake| snake.named.player.is_some()).count() as u32;
    let standings = Standings {
        leaders,
        rank: score.map_or(0, rank),
        kills: 0,
        players,
        snakes: state.snakes.len() as u32,
    };
    fill_standings(&standings, None, names, scene);
    scene.score = score.unwrap_or(0);
}

pub(super) fn introduce(snake: &Snake, names: &mut NameCache) {
    if let Some((player, name)) = &snake.named.player {
        names.learn(*player, name.as_str());
    }
}

/// A recording has no grid of bodies to ask for their density, so this counts the recorded nodes.
pub(super) fn minimap(state: &State, world_px: u32) -> Minimap {
    const SIDE: i32 = MINIMAP_SIDE as i32;
    let mut counts = [0; MINIMAP_SIDE * MINIMAP_SIDE];
    for &node in &state.nodes {
        let square = (node * SIDE / world_px as i32).clamp(IVec2::ZERO, IVec2::splat(SIDE - 1));
        counts[(square.y * SIDE + square.x) as usize] += 1;
    }
    let average = state.nodes.len() / counts.len();
    let lit = |byte: usize| (0..8).map(|bit| u8::from(counts[8 * byte + bit] > average) << bit).sum();
    scene_builder::minimap(message::Minimap(std::array::from_fn(lit)))
}
