//! The 32 bits by which a client can tell that it holds what the server meant: 16 for snakes, 16 for pellets.

use crate::geometry::IVec2;
use crate::random::{Digest, mix};
use crate::snapshot::decoded::Checksum;
use crate::snapshot::{Pellet, View};

/// A hash of a set of pellets, in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PelletSum(u64);

impl PelletSum {
    #[inline]
    pub fn add(&mut self, Pellet { at, id, worth }: Pellet) {
        let place = u64::from(at.x as u32) << 32 | u64::from(at.y as u32);
        self.0 =
            self.0.wrapping_add(mix(place.rotate_left(11) ^ u64::from(id.0) << 27 ^ u64::from(worth) << 48));
    }

    pub(super) fn finish(self) -> u32 {
        (self.0 >> 48) as u32
    }
}

/// Stands for a run of nodes and its place in the body. It is a sum of sums, which is several times faster than
/// hashing each node.
pub(super) fn run(from_tail: usize, nodes: impl Iterator<Item = IVec2>) -> [IVec2; 2] {
    let start = [IVec2::new(from_tail as i32, 0), IVec2::ZERO];
    nodes.fold(start, |[sum, weighted], node| [sum.wrapping_add(node), weighted.wrapping_add(sum)])
}

pub(super) fn finish(Digest(digest): Digest) -> u32 {
    (digest >> 48) as u32
}

/// The snakes' half, over the header and the current snakes, each with its runs of nodes from the tail on.
pub(super) fn of_snakes(view: &View) -> u32 {
    let mut sum = Checksum::new(&view.header);
    for snake in view.snakes.iter().filter(|snake| snake.tick == view.header.tick) {
        let pieces = view.pieces_of(snake.id).iter().map(|piece| (piece.from_tail, view.piece_nodes(piece)));
        let runs = pieces.chain([(snake.missing, view.nodes(snake))]);
        let runs = runs.flat_map(|(from_tail, nodes)| run(from_tail.into(), nodes.iter().copied()));
        let looks = [snake.radius, snake.boosting.into(), snake.ghost.into(), snake.skin];
        sum.add_snake(snake.id, snake.player, looks, snake.head, runs);
        snake.attributes.digest(snake.tick, &mut sum.0);
    }
    finish(sum.0)
}
