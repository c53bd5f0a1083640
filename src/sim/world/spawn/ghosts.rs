//! The end of a new snake's time as a ghost.

use std::collections::VecDeque;

use krait_proto::SnakeId;
use krait_proto::geometry::{FINE, IVec2, length_squared, to_fine, to_pixel};
use krait_proto::rules::RulesExt;
use rayon::prelude::*;

use crate::profile::{self, Phase};
use crate::sim::world::{Life, World};

/// Ghosts that one task tests.
const GHOSTS_PER_TASK: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Ghost {
    id: SnakeId,
    /// The tick of its spawn.
    born: u64,
    /// Why it could not turn solid when it was last tested.
    overlap: Option<Overlap>,
}

/// Two parts that touch: one of a ghost and one of another snake. Nodes never move, so while both are there the
/// ghost need not be searched again.
#[derive(Clone, Copy, Debug)]
struct Overlap {
    other: SnakeId,
    /// The numbers of the ghost's node and of the other's. A head counts as the next node.
    numbers: [u32; 2],
}

/// Every ghost, oldest first. One that has died stays listed until its time is up.
#[derive(Debug, Default)]
pub struct Ghosts {
    young: VecDeque<Ghost>,
    /// Those whose time is up.
    due: Vec<Ghost>,
    /// The heads of those placed afresh in this tick.
    replaced: Vec<IVec2>,
}

impl Ghosts {
    pub(in crate::sim::world) fn add(&mut self, id: SnakeId, tick: u64) {
        self.young.push_back(Ghost { id, born: tick, overlap: None });
    }
}

impl World {
    /// A ghost whose time is up turns solid once it touches nobody, or in the end is placed afresh.
    pub(in crate::sim::world) fn settle_ghosts(&mut self) {
        let (rules, arena, tick) = (&self.constants.rules, &self.constants.arena, self.tick);
        let [least, most] = [arena.ghost_ms, arena.ghost_limit_ms].map(|ms| u64::from(rules.ticks(ms)));
        let mut due = std::mem::take(&mut self.ghosts.due);
        due.extend(std::iter::from_fn(|| self.ghosts.young.pop_front_if(|ghost| ghost.born + least <= tick)));
        due.retain(|ghost| self.snakes.holds(ghost.id));
        self.parallelism().for_each(due.par_chunks_mut(GHOSTS_PER_TASK), |_, ghosts| {
            let _task = profile::task(Phase::Spawns);
            ghosts.iter_mut().for_each(|ghost| ghost.overlap = self.overlap_of(ghost));
        });

        self.ghosts.replaced.clear();
        due.retain_mut(|ghost| {
            if self.may_have_changed(ghost) {
                ghost.overlap = self.overlap_of(ghost);
            }
            let slot = ghost.id.slot;
            if ghost.overlap.is_none() {
                let index = self.snakes.index_of(slot);
                self.snakes.heads[index].life = Life::Solid;
            } else if tick >= ghost.born + most {
                self.spawn_afresh(slot);
                self.ghosts.replaced.push(self.snakes.head_of(slot).pixel());
            } else {
                return true;
            }
            false
        });
        self.ghosts.due = due;
    }

    /// Whether placing older ghosts afresh in this tick may have changed what a ghost touches.
    fn may_have_changed(&self, ghost: &Ghost) -> bool {
        if self.ghosts.replaced.is_empty() {
            return false;
        } else if let Some(overlap) = ghost.overlap {
            return !self.snakes.holds(overlap.other);
        }
        let (rules, snake) = (&self.constants.rules, self.snakes.state(ghost.id.slot));
        let nodes =
            snake.trail.nodes().len() as u32 + u32::from(rules.segments(self.constants.arena.spawn_score));
        let range_px = nodes * (u32::from(rules.segment_spacing) + 1) + 2 * u32::from(rules.max_radius);
        self.ghosts.replaced.iter().any(|head| head.chebyshev_distance(snake.head) < range_px)
    }

    /// Some part of a ghost that touches some part of another snake, ghosts included.
    fn overlap_of(&self, ghost: &Ghost) -> Option<Overlap> {
        let slot = ghost.id.slot;
        let still_holds = |overlap: &Overlap| self.snakes.holds(overlap.other) && self.touches(slot, overlap);
        ghost.overlap.filter(still_holds).or_else(|| self.find_overlap(slot))
    }

    /// The fine position of a snake's node, if it has that one. Its head counts as the next node.
    fn part(&self, slot: u32, number: u32) -> Option<IVec2> {
        let snake = self.snakes.state(slot);
        let node = snake.trail.nodes().get(number.wrapping_sub(snake.trail.first_number()) as usize);
        node.map(|&node| to_fine(node))
            .or((number == snake.trail.next_number()).then_some(snake.motion.position))
    }

    fn touches(&self, slot: u32, &Overlap { other, numbers }: &Overlap) -> bool {
        let [radius, other_radius] = [slot, other.slot].map(|slot| self.snakes.head_of(slot).radius);
        let contact = i64::from(self.constants.rules.contact_px(radius, other_radius) * FINE).pow(2);
        let parts = self.part(slot, numbers[0]).zip(self.part(other.slot, numbers[1]));
        parts.is_some_and(|(own, others)| length_squared(own - others) < contact)
    }

    /// Walks the body from the head, since the newest overlap lasts longest. Where the nearest other snake is far,
    /// it skips the nodes that cannot have reached that far.
    fn find_overlap(&self, slot: u32) -> Option<Overlap> {
        let (rules, snake) = (&self.constants.rules, self.snakes.state(slot));
        let range_px = rules.contact_px(snake.radius, self.constants.thickest()) + self.bodies.cover_px();
        let mut behind = 0;
        while let number = snake.trail.next_number().wrapping_sub(behind)
            && let Some(part) = self.part(slot, number)
        {
            let free_px = self.bodies.distance_to_others(to_pixel(part), slot, range_px) - range_px;
            if free_px < 0 {
                let mut found = None;
                self.bodies.others_within(to_pixel(part), slot, range_px, |proxy| {
                    if found.is_some() {
                        return;
                    }
                    let (other, gap) = self.snakes.measure(proxy, part);
                    if gap >= i64::from(rules.contact_px(snake.radius, other.radius) * FINE).pow(2) {
                        return;
                    }
                    let other = self.snakes.state(proxy.slot());
                    let (nodes, first) = (proxy.nodes_in(other.trail), other.trail.first_number());
                    // One past its nodes, which for the newest proxy is the head.
                    let mut overlaps = (nodes.start..=nodes.end).map(|index| Overlap {
                        other: other.id,
                        numbers: [number, first.wrapping_add(index as u32)],
                    });
                    found = overlaps.find(|overlap| self.touches(slot, overlap));
                });
                if found.is_some() {
                    return found;
                }
            }
            // Rounding to pixels can put two nodes a little further apart than their spacing.
            behind += 1 + free_px.max(0) as u32 / (u32::from(rules.segment_spacing) + 2);
        }
        None
    }
}
