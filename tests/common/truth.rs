//! The world at the end of one tick, read without the grid or the encoder, to hold replicas against.

use krait_proto::geometry::{Area, FINE, IVec2, to_fine};
use krait_proto::motion::Motion;
use krait_proto::snapshot::{SeenSnake, Version, View};
use krait_proto::{PlayerId, Rules, SnakeId};
use krait_server::Event;
use krait_server::sim::world::{Owner, Pellet, World};

/// Nothing this far outside the view's margin is sent, except the rest of a seen body.
const NEVER_SENT_PX: i32 = 200;

pub struct Truth {
    tick: u64,
    snakes: Vec<Snake>,
    pellets: Vec<Pellet>,
    /// Players who lost their seats after this tick's snapshots were taken.
    departed: Vec<PlayerId>,
}

struct Snake {
    id: SnakeId,
    owner: Owner,
    segments: u16,
    radius: u8,
    ghost: bool,
    motion: Motion,
    score: u32,
    /// In pixels, from the tail.
    nodes: Vec<IVec2>,
}

macro_rules! ensure {
    ($holds:expr, $($fault:tt)+) => {
        if !$holds {
            return Err(format!($($fault)+));
        }
    };
}

fn within_1_px(pixel: IVec2, fine: IVec2) -> bool {
    (to_fine(pixel) - fine).as_vec2().length() <= FINE as f32
}

impl Truth {
    pub(super) fn of(world: &World, events_of_tick: &[Event]) -> Self {
        let all = world.frame();
        let snake = |slot: u32| Snake {
            id: all.snake(slot).id,
            owner: all.owner(slot),
            segments: all.snake(slot).segments,
            radius: all.snake(slot).radius,
            ghost: all.snake(slot).ghost,
            motion: *all.snake(slot).motion,
            score: all.snake(slot).score,
            nodes: all.snake(slot).trail.nodes().iter().copied().collect(),
        };
        let departed = events_of_tick.iter().filter_map(|event| match event {
            Event::Left { player, .. } => Some(player.id),
            _ => None,
        });
        Self {
            tick: world.tick(),
            snakes: all.living().map(snake).collect(),
            pellets: world.frame().pellets().collect(),
            departed: departed.collect(),
        }
    }

    /// What is current must be right, nothing may linger, and a view that calls itself whole must be.
    pub(super) fn check(&self, view: &View, rules: &Rules, version: Version) -> Result<(), String> {
        let header = &view.header;
        ensure!(header.tick == self.tick, "tick {} was sent in tick {}", header.tick, self.tick);
        if let Some(focus) = header.focus.and_then(|id| self.snake(id)) {
            ensure!(within_1_px(header.centre, focus.motion.position), "the view is not on its snake");
            ensure!(header.view_segments == focus.segments, "the view has the wrong size");
            let own = header.own.map(|own| (own.motion, own.score));
            ensure!(own.is_none_or(|own| own == (focus.motion, focus.score)), "its own snake is {own:?}");
        }
        let [width, height] = rules.view_size(header.view_segments);
        let screen = Area::around(header.centre, IVec2::new(width as i32, height as i32) / 2);
        let sight = screen.grown(rules.view_margin.into());
        let limit = sight.grown(NEVER_SENT_PX);

        for seen in &view.snakes {
            let Some(snake) = self.snake(seen.id) else {
                ensure!(seen.player.is_some_and(|id| self.departed.contains(&id)), "{seen:?} lingers");
                continue;
            };
            ensure!(snake.reaches_into(limit), "{seen:?} is far out of sight");
            ensure!(seen.tick < self.tick || snake.looks_like(seen, view), "{seen:?} is wrong");
        }
        if view.whole {
            for snake in self.snakes.iter().filter(|snake| snake.reaches_into(sight)) {
                let is_current = view.snake(snake.id).is_some_and(|seen| seen.tick == self.tick);
                ensure!(is_current, "a whole view lacks {:?}", snake.id);
            }
            ensure!(view.snakes.iter().all(|seen| seen.missing == 0), "a whole view lacks part of a body");
            ensure!(view.pellets_tick == self.tick, "a whole view has old pellets");
        }
        // After a loss, version 2's pellets are a round trip behind, and say so.
        if version == Version::One || view.pellets_tick == self.tick {
            self.check_pellets(view, [sight, limit], version)?;
        }
        Ok(())
    }

    /// Version 1 knows a pellet where it is, and version 2 where it last rested.
    fn check_pellets(&self, view: &View, [sight, limit]: [Area; 2], version: Version) -> Result<(), String> {
        let as_sent = |real: &Pellet| {
            let at = if version == Version::One { real.pixel() } else { real.resting() };
            (real.id, real.worth, at.to_array())
        };
        let mut near =
            Vec::from_iter(self.pellets.iter().map(as_sent).filter(|real| limit.contains(real.2.into())));
        near.sort_unstable();
        let mut held = view.pellets.clone();
        view.adrift.iter().for_each(|&(index, resting)| held[index].at = resting);
        for seen in held {
            let Ok(index) = near.binary_search(&(seen.id, seen.worth, seen.at.to_array())) else {
                return Err(format!("{seen:?} lingers or is wrong"));
            };
            near.remove(index);
        }
        let unseen = near.iter().find(|real| view.whole && sight.contains(real.2.into()));
        ensure!(unseen.is_none(), "a whole view lacks {unseen:?}");
        Ok(())
    }

    fn snake(&self, id: SnakeId) -> Option<&Snake> {
        let index = self.snakes.binary_search_by_key(&id.slot, |snake| snake.id.slot).ok()?;
        Some(&self.snakes[index]).filter(|snake| snake.id == id)
    }
}

impl Snake {
    fn reaches_into(&self, area: Area) -> bool {
        area.contains(self.motion.position / FINE) || self.nodes.iter().any(|&node| area.contains(node))
    }

    fn looks_like(&self, seen: &SeenSnake, view: &View) -> bool {
        let is_at = |from_tail: u16, nodes: &[IVec2]| {
            self.nodes.get(from_tail.into()..).is_some_and(|real| real.starts_with(nodes))
        };
        (seen.player, seen.skin) == (self.owner.player, self.owner.skin)
            && (seen.radius, seen.boosting) == (self.radius, self.motion.boosting)
            && seen.ghost == self.ghost
            && within_1_px(seen.head, self.motion.position)
            && usize::from(seen.missing) + seen.nodes.len() == self.nodes.len()
            && is_at(seen.missing, view.nodes(seen))
            && view.pieces_of(seen.id).iter().all(|piece| is_at(piece.from_tail, view.piece_nodes(piece)))
    }
}
