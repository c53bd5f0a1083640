//! Where pellets are while heads pull them. The server sends only where they rest; the way there follows from the
//! heads, which the client has anyway.
//!
//! It is close and not exact: heads are known to a pixel, and only at snapshots. The server's word on where a pellet
//! came to rest, or that it is eaten, ends each drift, so no error lasts.

use crate::geometry::{IVec2, Vec2};
use crate::snapshot::View;
use crate::{PelletId, Rules, SnakeId};

/// The most ticks played between two views. After a longer silence the pellets have come to rest anyway.
const MAX_TICKS: u64 = 30;
/// The most pellets and heads that are worked on: more than the thickest crowd has near the middle of a view.
pub(super) const MAX_PULLED: usize = 1024;
pub(super) const MAX_HEADS: usize = 256;
/// The most heads that contend for one pellet.
const MAX_RIVALS: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Drifting {
    id: PelletId,
    resting: IVec2,
    position: Vec2,
}

/// A head's way from the last view to this one.
#[derive(Clone, Copy, Debug)]
struct Magnet {
    from: Vec2,
    to: Vec2,
    range_px: f32,
}

#[derive(Debug, Default)]
pub(super) struct Drift {
    /// Of the last view, with its heads in order of slot and its drifting pellets in order of id.
    tick: u64,
    heads: Vec<(SnakeId, Vec2)>,
    drifting: Vec<Drifting>,
    last_drifting: Vec<Drifting>,
    magnets: Vec<Magnet>,
    near: Vec<Magnet>,
}

impl Drift {
    /// Moves a view's pellets from their resting places to where they are now. Call it on each view in turn.
    pub fn apply(&mut self, view: &mut View, rules: &Rules) {
        let ticks = view.header.tick.saturating_sub(std::mem::replace(&mut self.tick, view.header.tick));
        let ticks = if self.heads.is_empty() { 0 } else { ticks.min(MAX_TICKS) };
        let pull_px = f32::from(rules.magnet_speed) / f32::from(rules.tick_rate);
        self.follow_heads(view, rules);
        std::mem::swap(&mut self.drifting, &mut self.last_drifting);
        self.drifting.clear();

        let mut pulls_left = MAX_PULLED;
        for (index, pellet) in view.pellets.iter_mut().enumerate() {
            let namesakes =
                &self.last_drifting[self.last_drifting.partition_point(|last| last.id < pellet.id)..];
            let last = namesakes
                .iter()
                .take_while(|last| last.id == pellet.id)
                .find(|last| last.resting == pellet.at);
            let mut position = last.map_or(pellet.at.as_vec2(), |last| last.position);
            let may_pull = |magnet: &&Magnet| {
                let reach_px = magnet.range_px + (magnet.to - magnet.from).abs().element_sum();
                magnet.to.distance_squared(position) < reach_px * reach_px
            };
            self.near.clear();
            self.near.extend(self.magnets.iter().filter(may_pull).take(MAX_RIVALS));
            if !self.near.is_empty() && pulls_left > 0 {
                pulls_left -= 1;
                let step = |position, tick| pulled(position, &self.near, tick as f32 / ticks as f32, pull_px);
                // One that was not drifting came to its place in any of these ticks, or is only just in range.
                let first = if last.is_some() { 1 } else { ticks / 2 + 1 + ticks % 2 };
                position = (first..=ticks).fold(position, step);
            }
            if position != pellet.at.as_vec2() && self.drifting.len() < MAX_PULLED {
                self.drifting.push(Drifting { id: pellet.id, resting: pellet.at, position });
                view.adrift.push((index, std::mem::replace(&mut pellet.at, position.round().as_ivec2())));
            }
        }
        self.drifting.sort_unstable_by_key(|drifting| drifting.id);
    }

    fn follow_heads(&mut self, view: &View, rules: &Rules) {
        self.magnets.clear();
        for snake in view.snakes.iter().filter(|snake| !snake.ghost && snake.tick == view.header.tick) {
            let (to, last) =
                (snake.head.as_vec2(), self.heads.binary_search_by_key(&snake.id, |head| head.0));
            let range_px =
                f32::from(snake.radius) * f32::from(snake.attributes.magnet_radii(snake.tick, rules));
            self.magnets.push(Magnet { from: last.map_or(to, |last| self.heads[last].1), to, range_px });
        }
        if self.magnets.len() > MAX_HEADS {
            let distance = |magnet: &Magnet| magnet.to.distance_squared(view.header.centre.as_vec2());
            self.magnets
                .select_nth_unstable_by(MAX_HEADS, |one, other| distance(one).total_cmp(&distance(other)));
            self.magnets.truncate(MAX_HEADS);
        }
        self.heads.clear();
        self.heads.extend(view.snakes.iter().map(|snake| (snake.id, snake.head.as_vec2())));
    }
}

/// One tick's pull, by the nearest head that has the pellet in range, when the heads are `progress` along their ways.
fn pulled(position: Vec2, magnets: &[Magnet], progress: f32, pull_px: f32) -> Vec2 {
    let pulls = magnets.iter().map(|magnet| {
        let head = magnet.from.lerp(magnet.to, progress);
        (head.distance(position), head, magnet.range_px)
    });
    let nearest =
        pulls.filter(|&(px, _, range_px)| px < range_px).min_by(|one, other| one.0.total_cmp(&other.0));
    nearest.map_or(position, |(_, head, range_px)| pull(position, head, range_px, pull_px))
}

/// Where one head moves a pellet to. `pull_px` is how far it would move one at its very centre.
pub(super) fn pull(position: Vec2, head: Vec2, range_px: f32, pull_px: f32) -> Vec2 {
    let px = position.distance(head);
    if px < range_px { position.move_towards(head, pull_px * (1.0 - px / range_px)) } else { position }
}
