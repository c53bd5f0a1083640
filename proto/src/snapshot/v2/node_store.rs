//! One list of nodes for all of a client's views, so that no body is copied from view to view.
//!
//! A node never moves once it is laid, so every view of a snake can point into the same run of nodes. Each run has room
//! after it to grow into. The list itself is handed on to the newest view.

use std::ops::Range;

use crate::bits::Malformed;
use crate::geometry::IVec2;
use crate::snapshot::{Limits, View};

/// 64 MB: many times what the longest bodies take at the longest round trip.
const MAX_NODES: usize = 8 << 20;
/// Runs that no view points to any more are looked for once in this many snapshots, or in as many as there are views.
const SNAPSHOTS_PER_SWEEP: usize = 8;
/// The most free runs that are kept from one sweep.
const MAX_FREE_RUNS: usize = 256;

#[derive(Debug, Default)]
pub(super) struct NodeStore {
    /// In rising order.
    free: Vec<Range<u32>>,
    snapshots_since_sweep: usize,
    /// The nodes of the view that is being decoded.
    held: usize,
}

impl NodeStore {
    /// Call it before each snapshot, with every view that is still of use.
    pub fn start<'a>(&mut self, views: impl ExactSizeIterator<Item = &'a View>, nodes: &mut Vec<IVec2>) {
        (self.held, self.snapshots_since_sweep) = (0, self.snapshots_since_sweep + 1);
        if self.snapshots_since_sweep < SNAPSHOTS_PER_SWEEP.max(views.len()) {
            return;
        }
        self.snapshots_since_sweep = 0;
        let runs = &mut self.free;
        runs.clear();
        for view in views {
            runs.extend(view.snakes.iter().map(|snake| snake.nodes.start..snake.room_end));
            runs.extend(view.pieces.iter().map(|piece| piece.nodes.clone()));
        }
        runs.sort_unstable_by_key(|run| run.start);
        // Each run in use becomes the gap before it.
        let mut end = 0;
        runs.retain_mut(|run| {
            (*run, end) = (end..run.start, end.max(run.end));
            run.start < run.end
        });
        runs.truncate(MAX_FREE_RUNS);
        nodes.truncate(end as usize);
    }

    /// Counts nodes toward the limit on one view.
    #[inline]
    pub fn count(&mut self, nodes: usize, limits: Limits) -> Result<(), Malformed> {
        self.held += nodes;
        if self.held > limits.nodes { Err(Malformed("too many nodes for one view")) } else { Ok(()) }
    }

    /// Gives a place for `count` nodes, and where the room after them ends.
    pub fn allocate(&mut self, count: usize, nodes: &mut Vec<IVec2>) -> Result<(Range<u32>, u32), Malformed> {
        let size = count + count / 2 + 8;
        let start = match self.free.iter_mut().find(|run| run.len() >= size) {
            Some(run) => std::mem::replace(run, run.start + size as u32..run.end).start,
            None if nodes.len() + size > MAX_NODES => return Err(Malformed("too many nodes for one client")),
            None => {
                nodes.resize(nodes.len() + size, IVec2::ZERO);
                (nodes.len() - size) as u32
            }
        };
        Ok((start..start + count as u32, start + size as u32))
    }
}

/// For indexing.
#[inline]
pub(super) fn wide(run: &Range<u32>) -> Range<usize> {
    run.start as usize..run.end as usize
}
