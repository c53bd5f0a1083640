//! A decoded snapshot: the client's replica of its part of the world.

use std::ops::Range;

use super::v2::Intent;
use super::{Header, Limits};
use crate::attributes::Attributes;
use crate::bits::Malformed;
use crate::geometry::IVec2;
use crate::prefetch::{preload, preload_all};
use crate::random::Digest;
use crate::{PelletId, PlayerId, SnakeId};

/// A pellet as clients see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pellet {
    /// In pixels.
    pub at: IVec2,
    pub id: PelletId,
    pub worth: u16,
}

/// A snake in a [`View`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SeenSnake {
    pub id: SnakeId,
    /// `None` for a bot.
    pub player: Option<PlayerId>,
    pub skin: u8,
    /// In pixels.
    pub head: IVec2,
    pub radius: u8,
    pub boosting: bool,
    pub ghost: bool,
    /// The tick that this shows. It is older than the view's while the snake waits for room in a datagram.
    pub tick: u64,
    /// Its part of the view's nodes: at least the two behind the head.
    pub nodes: Range<u32>,
    /// How many nodes lie between those and the tail. Any of them that have arrived are in the view's pieces.
    pub missing: u16,
    /// Only version 2 knows the rest. This is the whole pixels from its last evenly spaced node to its head.
    pub neck_px: u8,
    /// How far `nodes` can grow in place.
    pub room_end: u32,
    /// For a head near the middle of the view.
    pub intent: Option<Intent>,
    pub attributes: Attributes,
}

/// Nodes of a snake that have arrived ahead of those that join them to its head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub snake: SnakeId,
    /// How many nodes lie between it and the tail.
    pub from_tail: u16,
    /// Its part of the view's nodes; at least one.
    pub nodes: Range<u32>,
}

impl Piece {
    /// The place, from the tail, of the node after its last.
    pub(super) fn end(&self) -> usize {
        usize::from(self.from_tail) + self.nodes.len()
    }
}

/// All that a client knows as of one snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    pub header: Header,
    /// Whether everything in sight is here and current.
    pub whole: bool,
    /// Whether the snapshot's checksum matched, if it had one.
    pub verified: Option<bool>,
    /// In order of slot.
    pub snakes: Vec<SeenSnake>,
    /// In order of slot, and then from the tail.
    pub pieces: Vec<Piece>,
    pub pellets: Vec<Pellet>,
    /// The last tick of which the pellets are known to show everything. Under version 2 a lost datagram holds it up.
    pub pellets_tick: u64,
    /// The pellets whose places the client has derived, by index, with the resting places that it was sent.
    pub adrift: Vec<(usize, IVec2)>,
    /// Under version 2 a client's views share one list, which the newest holds. In the others this is empty.
    pub nodes: Vec<IVec2>,
}

impl View {
    /// The nodes of one of this view's snakes, in pixels, from the tail to the neck.
    #[inline]
    pub fn nodes(&self, snake: &SeenSnake) -> &[IVec2] {
        &self.nodes[snake.nodes.start as usize..snake.nodes.end as usize]
    }

    pub fn snake(&self, id: SnakeId) -> Option<&SeenSnake> {
        let index = self.snakes.binary_search_by_key(&id.slot, |snake| snake.id.slot).ok()?;
        Some(&self.snakes[index]).filter(|snake| snake.id == id)
    }

    pub fn pieces_of(&self, id: SnakeId) -> &[Piece] {
        let start = self.pieces.partition_point(|piece| piece.snake.slot < id.slot);
        &self.pieces[start..start + self.pieces[start..].iter().take_while(|piece| piece.snake == id).count()]
    }

    /// The nodes of one of this view's pieces, oldest first.
    pub fn piece_nodes(&self, piece: &Piece) -> &[IVec2] {
        &self.nodes[piece.nodes.start as usize..piece.nodes.end as usize]
    }

    /// All but the nodes.
    pub(super) fn clear(&mut self) {
        self.snakes.clear();
        self.pieces.clear();
        self.pellets.clear();
        self.adrift.clear();
    }

    #[inline]
    pub(super) fn check_room_for_snake(&self, limits: Limits) -> Result<(), Malformed> {
        if self.snakes.len() >= limits.snakes {
            Err(Malformed("too many snakes for one view"))
        } else {
            Ok(())
        }
    }

    /// The place at the end for the `count` nodes of one more snake, if the limits allow it.
    #[inline]
    pub(super) fn reserve_snake(&self, count: usize, limits: Limits) -> Result<Range<u32>, Malformed> {
        self.check_room_for_snake(limits)?;
        let (start, end) = (self.nodes.len(), self.nodes.len() + count);
        if end > limits.nodes {
            Err(Malformed("too many nodes for one view"))
        } else {
            Ok(start as u32..end as u32)
        }
    }

    /// Adds a snake of another view as it was there.
    pub(super) fn carry_over(
        &mut self,
        (held, nodes): (&SeenSnake, &[IVec2]),
        limits: Limits,
    ) -> Result<(), Malformed> {
        self.snakes.push(SeenSnake { nodes: self.reserve_snake(nodes.len(), limits)?, ..held.clone() });
        self.nodes.extend_from_slice(nodes);
        Ok(())
    }

    /// Puts arrivals in their places.
    pub(super) fn sort_snakes(&mut self) -> Result<(), Malformed> {
        self.snakes.sort_unstable_by_key(|snake| snake.id.slot);
        let has_twins = self.snakes.windows(2).any(|pair| pair[0].id.slot == pair[1].id.slot);
        if has_twins { Err(Malformed("two snakes in one slot")) } else { Ok(()) }
    }

    pub(crate) fn preload_lists(&self) {
        preload_all(&self.snakes[..]);
        preload_all(&self.pellets[..]);
    }

    /// Loads the nodes that the next snapshot bends from. It must be the view that holds them.
    pub(crate) fn preload_necks(&self) {
        for snake in &self.snakes {
            let [.., older, newer] = self.nodes(snake) else { continue };
            [older, newer].into_iter().for_each(preload);
        }
    }

    pub(super) fn checksum(&self) -> u32 {
        let mut sum = Checksum::new(&self.header);
        for snake in self.snakes.iter().filter(|snake| snake.tick == self.header.tick) {
            let looks = [snake.radius, snake.boosting.into(), snake.ghost.into(), snake.skin];
            sum.add_snake(snake.id, snake.player, looks, snake.head, self.nodes(snake).iter().copied());
        }
        sum.finish(&self.pellets)
    }
}

/// Covers what a snapshot declares current. The server feeds it from the world, and the client from its view.
pub(super) struct Checksum(pub Digest);

impl Checksum {
    pub fn new(header: &Header) -> Self {
        let mut digest = Digest::default();
        digest.add(header.tick);
        digest.add_point(header.centre);
        if let Some(own) = header.own {
            digest.add_point(own.motion.position);
            digest.add(own.motion.heading.0);
            digest.add(own.motion.since_node);
            digest.add(own.score);
        }
        Self(digest)
    }

    /// `looks` is radius, boosting, ghost and skin.
    pub fn add_snake(
        &mut self,
        id: SnakeId,
        player: Option<PlayerId>,
        looks: [u8; 4],
        head: IVec2,
        nodes: impl Iterator<Item = IVec2>,
    ) {
        self.0.add(u64::from(id.slot) << 16 | u64::from(id.generation));
        self.0.add(player.map_or(0, |player| u64::from(player.0) + 1));
        self.0.add(u32::from_le_bytes(looks));
        self.0.add_point(head);
        nodes.for_each(|node| self.0.add_point(node));
    }

    pub fn finish(mut self, pellets: &[Pellet]) -> u32 {
        for pellet in pellets {
            self.0.add_point(pellet.at);
            self.0.add(u32::from(pellet.id.0) << 16 | u32::from(pellet.worth));
        }
        self.0.0 as u32
    }
}
