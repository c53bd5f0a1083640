//! The move phase: each chunk of slots advances its heads, and lists what that changes outside the chunk.

use krait_proto::Steering;
use krait_proto::geometry::IVec2;
use krait_proto::motion::{Motion, Trail};
use krait_proto::prefetch::{prefetch, prefetch_address};
use rayon::prelude::*;

use super::marker::{Marker, MarkerEdit};
use super::{CHUNK_SLOTS, Laws, Life, Status, World, ones};
use crate::profile::{self, Phase};

/// Nodes between asking for a trail's ends and needing them.
const NODES_AHEAD: usize = 16;
const BATCH: usize = u64::BITS as usize;

/// All that one chunk did in this tick. Indexes count from the chunk's first slot.
#[derive(Debug, Default)]
pub(super) struct Moves {
    pub edits: Vec<MarkerEdit>,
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
    first_slot: u32,
    steering: &'a [Steering],
    status: &'a mut [Status],
    motion: &'a mut [Motion],
    score: &'a mut [u32],
    trail: &'a mut [Trail],
    boost_leftover: &'a mut [u8],
}

impl World {
    pub(super) fn move_snakes(&mut self) {
        let (grain, snakes) = (self.grain(), &mut self.snakes);
        let chunks = (
            &mut self.moves,
            snakes.steering.par_chunks(CHUNK_SLOTS),
            snakes.status.par_chunks_mut(CHUNK_SLOTS),
            snakes.motion.par_chunks_mut(CHUNK_SLOTS),
            snakes.score.par_chunks_mut(CHUNK_SLOTS),
            snakes.trail.par_chunks_mut(CHUNK_SLOTS),
            snakes.boost_leftover.par_chunks_mut(CHUNK_SLOTS),
        );
        chunks.into_par_iter().enumerate().with_min_len(grain).for_each(
            |(index, (moves, steering, status, motion, score, trail, boost_leftover))| {
                let _task = profile::task(Phase::Move);
                let first_slot = (index * CHUNK_SLOTS) as u32;
                let mut chunk = Chunk { first_slot, steering, status, motion, score, trail, boost_leftover };
                chunk.advance_heads(&self.laws, moves);
                chunk.lay_nodes(&self.laws, moves);
                chunk.pay_for_boosts(&self.laws, moves);
            },
        );

        for moves in &mut self.moves {
            self.ledger.burnt += std::mem::take(&mut moves.spent);
            for (tail, points) in moves.drops.drain(..) {
                self.ledger.minted += u64::from(points);
                self.food.drop_points(tail, points, self.tick);
            }
        }
    }
}

impl Chunk<'_> {
    /// Who lays a node and who boosts is hard to predict, so each batch lists them first.
    fn advance_heads(&mut self, Laws { physics, .. }: &Laws, moves: &mut Moves) {
        for (first, motions) in (0..).step_by(BATCH).zip(self.motion.chunks_mut(BATCH)) {
            let (mut laying, mut boosting) = (0, 0);
            let others = self.status[first..].iter().zip(&self.steering[first..]).zip(&self.score[first..]);
            let index = |place: usize| (first + place) as u32;
            for (place, (motion, ((status, &steering), &score))) in motions.iter_mut().zip(others).enumerate()
            {
                if status.life != Life::Vacant {
                    let may_boost = physics.may_boost(score, status.life == Life::Ghost);
                    let lay = |node| moves.nodes.push((index(place), node));
                    laying |=
                        u64::from(physics.advance(motion, steering, status.radius, may_boost, lay)) << place;
                    boosting |= u64::from(motion.boosting) << place;
                }
            }
            for place in ones(laying) {
                physics.lay_nodes(&mut motions[place], |node| moves.nodes.push((index(place), node)));
            }
            for place in ones(boosting) {
                let cost = physics.charge(&mut motions[place]);
                push_if(&mut moves.costs, (index(place), cost), cost > 0);
            }
        }
    }

    fn lay_nodes(&mut self, Laws { rules, .. }: &Laws, Moves { nodes, edits, .. }: &mut Moves) {
        edits.clear();
        for (place, &(index, node)) in nodes.iter().enumerate() {
            if let Some(&(later, _)) = nodes.get(place + NODES_AHEAD) {
                let nodes = self.trail[later as usize].nodes();
                nodes.front().into_iter().for_each(prefetch);
                // The next node goes just after the newest.
                nodes
                    .back()
                    .into_iter()
                    .for_each(|newest| prefetch_address(std::ptr::from_ref(newest).wrapping_add(1)));
            }
            let (slot, trail) = (self.first_slot + index, &mut self.trail[index as usize]);
            let mut list = |number: u32, node: &IVec2, laid: bool| {
                let marker = Marker::new(slot, number, *node);
                push_if(edits, MarkerEdit { marker, laid }, Marker::is_on(number));
            };
            list(trail.lay(node, rules), &node, true);
            trail.trim(self.status[index as usize].segments, rules, |number, node| list(number, node, false));
        }
        nodes.clear();
    }

    fn pay_for_boosts(&mut self, laws: &Laws, moves: &mut Moves) {
        for (index, cost) in moves.costs.drain(..) {
            let index = index as usize;
            let spent = cost.min(self.score[index]);
            self.score[index] -= spent;
            self.status[index].resize(self.score[index], &laws.rules);
            moves.spent += u64::from(spent);

            let owed =
                u32::from(self.boost_leftover[index]) + spent * u32::from(laws.arena.boost_drop_percent);
            self.boost_leftover[index] = (owed % 100) as u8;
            if owed >= 100 {
                let nodes = self.trail[index].nodes();
                let behind_tail = nodes[0] + (nodes[0] - nodes[1]);
                moves.drops.push((behind_tail, owed / 100));
            }
        }
    }
}

/// Without a branch to mispredict.
#[inline(always)]
fn push_if<T>(list: &mut Vec<T>, item: T, wanted: bool) {
    list.push(item);
    list.truncate(list.len() - usize::from(!wanted));
}
