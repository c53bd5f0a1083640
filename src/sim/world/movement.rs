//! The move phase: each chunk advances its heads, and lists what that changes outside the chunk.

use std::hint::{black_box, select_unpredictable};

use krait_proto::geometry::IVec2;
use krait_proto::motion::Trail;
use krait_proto::prefetch::{prefetch, prefetch_address};
use krait_proto::{Steering, SteeringMode};
use rayon::prelude::*;

use super::bodies::{BodyProxy, ProxyEdit};
use super::food::HeadHeights;
use super::grid::{Outbox, ones};
use super::snakes::{CHUNK, Head};
use super::{Constants, Life, World, collision};
use crate::profile::{self, Phase};

/// Nodes between asking for a trail's ends and needing them.
const NODES_AHEAD: usize = 16;
const BATCH: usize = u64::BITS as usize;

/// All that one chunk did in this tick. Indexes count from the chunk's first.
#[derive(Debug, Default)]
pub(super) struct Moves {
    pub edits: Outbox<ProxyEdit>,
    pub heights: HeadHeights,
    /// Nodes that heads have left, by index.
    nodes: Vec<(u32, IVec2)>,
    /// Points owed for boosting, by index.
    costs: Vec<(u32, u32)>,
    /// Where boosting left points, in pixels, and how many.
    drops: Vec<(IVec2, u32)>,
    spent: u64,
}

/// One chunk's part of each array.
struct Chunk<'a> {
    steering: &'a [Steering],
    heads: &'a mut [Head],
    scores: &'a mut [u32],
    trails: &'a mut [Trail],
    clearances: &'a mut [i16],
}

impl World {
    pub(super) fn move_snakes(&mut self) {
        let (parallelism, constants, snakes) = (self.parallelism(), &self.constants, &mut self.snakes);
        let chunks = (
            &mut self.moves,
            &snakes.alive_by_chunk,
            snakes.steering.par_chunks(CHUNK),
            snakes.heads.par_chunks_mut(CHUNK),
            snakes.scores.par_chunks_mut(CHUNK),
            snakes.trails.par_chunks_mut(CHUNK),
            snakes.clearances.par_chunks_mut(CHUNK),
        );
        parallelism.for_each(
            chunks.into_par_iter(),
            |_, (moves, &alive, steering, heads, scores, trails, clearances)| {
                let _task = profile::task(Phase::Move);
                if alive > 0 {
                    let mut chunk = Chunk { steering, heads, scores, trails, clearances };
                    chunk.advance_heads(constants, moves);
                    chunk.lay_nodes(constants, moves);
                    chunk.pay_for_boosts(constants, moves);
                    moves.heights.update(chunk.heads, constants.bands, constants.longest_reach_px);
                } else {
                    moves.heights.clear();
                }
                moves.edits.seal(constants.bands, |edit| edit.proxy.at.y);
            },
        );

        for moves in &mut self.moves {
            self.snake_points.burnt += std::mem::take(&mut moves.spent);
            moves.drops.drain(..).for_each(|(tail, points)| self.food.drop_points(tail, points, self.tick));
        }
    }
}

impl Chunk<'_> {
    /// Who lays a node and who boosts is hard to predict, so each batch lists them first.
    fn advance_heads(&mut self, Constants { physics, rules, .. }: &Constants, moves: &mut Moves) {
        let closing = collision::closing_per_tick(rules);
        for (first, heads) in (0..).step_by(BATCH).zip(self.heads.chunks_mut(BATCH)) {
            let (mut laying, mut boosting) = (0u64, 0u64);
            let others =
                self.steering[first..].iter().zip(&self.scores[first..]).zip(&mut self.clearances[first..]);
            let index = |place: usize| (first + place) as u32;
            for (place, (head, ((&steering, &score), clearance))) in heads.iter_mut().zip(others).enumerate()
            {
                if head.life != Life::Vacant {
                    let may_boost = physics.may_boost(score, head.life == Life::Ghost);
                    let lay = |node| moves.nodes.push((index(place), node));
                    laying |=
                        u64::from(physics.advance(&mut head.motion, steering, head.radius, may_boost, lay))
                            << place;
                    boosting |= u64::from(head.motion.boosting) << place;
                    *clearance = (*clearance - closing[usize::from(head.motion.boosting)]).max(0);
                }
            }
            for place in ones(laying) {
                physics.lay_nodes(&mut heads[place].motion, |node| moves.nodes.push((index(place), node)));
            }
            for place in ones(boosting) {
                let cost = physics.charge(&mut heads[place].motion);
                moves.costs.extend((cost > 0).then_some((index(place), cost)));
            }
        }
    }

    fn lay_nodes(&mut self, Constants { rules, .. }: &Constants, Moves { nodes, edits, .. }: &mut Moves) {
        let pivots = rules.steering == SteeringMode::Pivot;
        for (place, &(index, node)) in nodes.iter().enumerate() {
            if let Some(&(later, _)) = nodes.get(place + NODES_AHEAD) {
                let trail = &self.trails[later as usize];
                if let (Some(oldest), Some(newest)) = (trail.nodes().front(), trail.nodes().back()) {
                    // The next node goes just after the newest. The oldest is read only if it is a proxy.
                    prefetch_address(std::ptr::from_ref(newest).wrapping_add(1));
                    prefetch(select_unpredictable(
                        pivots | BodyProxy::is_at(trail.first_number()),
                        oldest,
                        newest,
                    ));
                }
            }
            let (head, trail) = (&self.heads[index as usize], &mut self.trails[index as usize]);
            let mut list = |number: u32, node: &IVec2, laid: bool| {
                let proxy = BodyProxy::new(head.slot, number, *node);
                edits.push_if(ProxyEdit { proxy, laid }, BodyProxy::is_at(number));
            };
            list(trail.lay(node, rules), &node, true);
            trail.trim(head.segments, rules, |number, oldest| {
                // The compiler would load both nodes and then choose, which costs a cache miss for the oldest.
                list(number, black_box(select_unpredictable(BodyProxy::is_at(number), oldest, &node)), false);
            });
        }
        nodes.clear();
    }

    fn pay_for_boosts(&mut self, Constants { rules, arena, .. }: &Constants, moves: &mut Moves) {
        for (index, cost) in moves.costs.drain(..) {
            let (head, score) = (&mut self.heads[index as usize], &mut self.scores[index as usize]);
            let spent = cost.min(*score);
            *score -= spent;
            head.resize(*score, rules);
            moves.spent += u64::from(spent);

            let owed = u32::from(head.boost_leftover) + spent * u32::from(arena.boost_drop_percent);
            head.boost_leftover = (owed % 100) as u8;
            if owed >= 100 {
                let nodes = self.trails[index as usize].nodes();
                let behind_tail = nodes[0] + (nodes[0] - nodes[1]);
                moves.drops.push((behind_tail, owed / 100));
            }
        }
    }
}
