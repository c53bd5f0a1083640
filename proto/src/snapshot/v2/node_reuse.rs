//! Spares a client from copying every body into every view.
//!
//! A view is decoded into the buffer of an older one, which has nearly the same nodes. So each body is left where it
//! is there, with room after it, and only the nodes that it lacks are written.

use std::ops::Range;

use crate::SnakeId;
use crate::bits::Malformed;
use crate::geometry::IVec2;
use crate::prefetch::prefetch;
use crate::snapshot::{Limits, SeenSnake, View};

/// A body gets room to grow by one part in this many before it has to be copied again.
const ROOM_SHARE: usize = 3;
/// A buffer starts afresh once it has this many times more nodes out of use than in use.
const MOST_UNUSED: usize = 2;

/// Where a view has a snake's nodes, and how far they may grow in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::snapshot) struct Region {
    id: SnakeId,
    arrived_tick: u64,
    laid: u32,
    nodes: Range<usize>,
    room_end: usize,
}

#[derive(Debug, Default)]
pub(super) struct NodeReuse {
    /// The buffer's regions before this snapshot, in order of slot, and the first that is yet to be passed.
    old: Vec<Region>,
    next: usize,
}

impl NodeReuse {
    /// Empties `view` but for the nodes that are worth keeping.
    pub fn start(&mut self, view: &mut View) {
        let is_wasteful = view.unused_nodes > MOST_UNUSED * (view.nodes.len() - view.unused_nodes);
        let mut nodes = std::mem::take(&mut view.nodes);
        std::mem::swap(&mut self.old, &mut view.regions);
        if is_wasteful || self.old.is_empty() {
            nodes.clear();
            self.old.clear();
        }
        self.old.iter().for_each(|region| prefetch(&nodes[region.nodes.end - 1]));
        view.clear();
        (view.unused_nodes, view.nodes, self.next) = (nodes.len(), nodes, 0);
    }

    /// Gives the place in `view` that has `kept`, the newest nodes of `held`, and then room for `laid` more.
    /// Call it for snakes in order of slot.
    #[inline]
    pub fn place(
        &mut self,
        (held, kept): (&SeenSnake, &[IVec2]),
        laid: usize,
        limits: Limits,
        view: &mut View,
    ) -> Result<Range<usize>, Malformed> {
        let count = kept.len() + laid;
        view.reserve_snake(count, limits)?;
        self.next += self.old[self.next..].iter().take_while(|old| old.id.slot < held.id.slot).count();
        let same =
            self.old.get(self.next).filter(|old| (old.id, old.arrived_tick) == (held.id, held.arrived_tick));
        let reusable =
            same.map(|old| (old, held.laid.wrapping_sub(old.laid) as usize)).filter(|&(old, lacking)| {
                let common = kept.len().checked_sub(lacking);
                common.is_some_and(|common| common <= old.nodes.len())
                    && old.nodes.end + lacking + laid <= old.room_end
            });
        let (start, room_end) = if let Some((old, lacking)) = reusable {
            view.nodes[old.nodes.end..][..lacking].copy_from_slice(&kept[kept.len() - lacking..]);
            (old.nodes.end + lacking - kept.len(), old.room_end)
        } else {
            let start = view.nodes.len();
            view.nodes.extend_from_slice(kept);
            view.nodes.resize(start + count + count / ROOM_SHARE, IVec2::ZERO);
            view.unused_nodes += view.nodes.len() - start;
            (start, view.nodes.len())
        };
        view.unused_nodes -= count;
        let (id, arrived_tick, laid) = (held.id, held.arrived_tick, held.laid.wrapping_add(laid as u32));
        view.regions.push(Region { id, arrived_tick, laid, nodes: start..start + count, room_end });
        Ok(start..start + count)
    }
}
