//! The move phase: each chunk advances its heads, and lists what that changes outside the chunk.

use std::hint::{black_box, select_unpredictable};

use krait_proto::Rules;
use krait_proto::attributes::NORMAL_SPEED;
use krait_proto::geometry::IVec2;
use krait_proto::motion::Trail;
use krait_proto::prefetch::prefetch_address;
use krait_proto::{Steering, SteeringMode};
use rayon::prelude::*;

use super::bodies::{BodyProxy, ProxyEdit};
use super::food::HeadHeights;
use super::grid::{Outbox, ones};
use super::snakes::{CHUNK, Head, NEVER_TESTED};
use super::{Constants, Life, Modifiers, World, collision};
use crate::profile::{self, Phase};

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
        let (reach_px, modifiers) = (self.longest_reach_px(), &self.modifiers);
        self.food.set_longest_reach(reach_px);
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
                    match modifiers.speeds() {
                        [] => chunk.advance_heads(constants, modifiers, moves, |_| NORMAL_SPEED),
                        speeds => {
                            chunk.advance_heads(constants, modifiers, moves, |slot| speeds[slot as usize])
                        }
                    }
                    chunk.lay_nodes(constants, moves);
                    chunk.pay_for_boosts(constants, moves);
                    let fed = self.food.heads_to_feed(chunk.heads, &constants.rules, modifiers);
                    moves.heights.update(&fed, chunk.heads, constants.bands, reach_px);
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
    fn advance_heads(
        &mut self,
        Constants { physics, rules, .. }: &Constants,
        modifiers: &Modifiers,
        moves: &mut Moves,
        speed_of: impl Fn(u32) -> u8,
    ) {
        let [closing, boosting_closing] = collision::closing_per_tick(rules, modifiers);
        for clearance in &mut *self.clearances {
            *clearance =
                if *clearance == NEVER_TESTED { NEVER_TESTED } else { (*clearance - closing).max(0) };
        }
        // The ends of trails that the last batch is about to touch. They are scattered over memory, so they are asked
        // for a pair at a time while this batch moves; asking for all at once would stall.
        let mut trail_ends = [[std::ptr::from_ref(&IVec2::ZERO); 2]; BATCH];
        for (first, heads) in (0..).step_by(BATCH).zip(self.heads.chunks_mut(BATCH)) {
            let (mut laying, mut boosting) = (0u64, 0u64);
            let others = self.steering[first..].iter().zip(&self.scores[first..]).zip(&trail_ends);
            let index = |place: usize| (first + place) as u32;
            for (place, (head, ((&steering, &score), trail_ends))) in heads.iter_mut().zip(others).enumerate()
            {
                trail_ends.iter().copied().for_each(prefetch_address);
                if head.life != Life::Vacant {
                    let may_boost = physics.may_boost(score, head.life == Life::Ghost);
                    let lay = |node| moves.nodes.push((index(place), node));
                    let is_laying = physics.advance(
                        speed_of(head.slot),
                        &mut head.motion,
                        steering,
                        head.radius,
                        may_boost,
                        lay,
                    );
                    laying |= u64::from(is_laying) << place;
                    boosting |= u64::from(head.motion.boosting) << place;
                }
            }
            for place in ones(laying) {
                physics.lay_nodes(&mut heads[place].motion, |node| moves.nodes.push((index(place), node)));
                trail_ends[place] = ends_to_touch(&self.trails[first + place], rules);
            }
            for place in ones(boosting) {
                let (cost, clearance) =
                    (physics.charge(&mut heads[place].motion), &mut self.clearances[first + place]);
                *clearance = (*clearance + closing - boosting_closing).max(0);
                moves.costs.extend((cost > 0).then_some((index(place), cost)));
            }
        }
        trail_ends.into_iter().flatten().for_each(prefetch_address);
    }

    fn lay_nodes(&mut self, Constants { rules, .. }: &Constants, Moves { nodes, edits, .. }: &mut Moves) {
        for &(index, node) in &*nodes {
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

/// What laying a node reads and writes: the oldest node, if that is needed, and the place after the newest.
#[inline(always)]
fn ends_to_touch(trail: &Trail, rules: &Rules) -> [*const IVec2; 2] {
    let ends = [trail.nodes().front(), trail.nodes().back()];
    let [oldest, newest] = ends.map(|end| end.map_or(std::ptr::null(), std::ptr::from_ref));
    let needs_oldest = (rules.steering == SteeringMode::Pivot) | BodyProxy::is_at(trail.first_number());
    [select_unpredictable(needs_oldest, oldest, newest), newest.wrapping_add(1)]
}
