//! What the tick's thread copies for one frame: heads, new nodes, pellets, deaths, and who came and went.

use std::sync::Arc;

use krait_proto::geometry::{IVec2, to_pixel};
use krait_proto::snapshot::Pellet;
use krait_proto::{PlayerId, SnakeId};

use super::state::Condition;
use crate::room::{Event, Player, Room};
use crate::sim::world::{Death, World};

#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    pub id: SnakeId,
    pub head: IVec2,
    pub condition: Condition,
    /// The nodes that it has from the capture before: at least two, or none for an arrival.
    pub kept: u16,
    /// How many of the capture's nodes are its.
    pub laid: u16,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Departure {
    pub tick: u64,
    pub player: PlayerId,
}

/// It goes back and forth between the two threads, and keeps its memory.
#[derive(Debug, Default)]
pub(super) struct Capture {
    pub tick: u64,
    /// The last capture of all has no snakes or pellets, only the deaths since the one before.
    pub is_last: bool,
    /// In order of slot.
    pub snakes: Vec<Sample>,
    pub nodes: Vec<IVec2>,
    /// The player and skin of each arrival.
    pub owners: Vec<(Option<PlayerId>, u8)>,
    pub pellets: Vec<Pellet>,
    /// With their ticks.
    pub deaths: Vec<(u64, Death)>,
    pub joins: Vec<Arc<Player>>,
    pub departures: Vec<Departure>,
}

/// For each slot, the generation and the next node's number as of the last capture that saw it alive.
#[derive(Debug, Default)]
pub(super) struct Bookmarks(Vec<Option<(u16, u32)>>);

impl Capture {
    /// For every tick.
    pub fn note_events(&mut self, room: &Room) {
        self.tick = room.world().tick();
        let tick = self.tick;
        self.deaths.extend(room.world().deaths().iter().map(|&death| (tick, death)));
        for event in room.events() {
            match event {
                Event::Joined { player } => self.joins.push(player.clone()),
                Event::Left { player, .. } => self.departures.push(Departure { tick, player: player.id }),
                _ => {}
            }
        }
    }

    /// For the tick of a frame.
    pub fn copy_world(&mut self, world: &World, Bookmarks(bookmarks): &mut Bookmarks) {
        let snakes = world.snakes();
        bookmarks.resize(snakes.score.len(), None);
        for slot in snakes.living() {
            let snake = snakes.state(slot);
            let (nodes, number) = (snake.trail.nodes(), snake.trail.next_number());
            let bookmark = bookmarks[slot as usize].replace((snake.id.generation, number));
            let kept = bookmark
                .filter(|&(generation, _)| generation == snake.id.generation)
                .map(|(_, earlier)| nodes.len().saturating_sub(number.wrapping_sub(earlier) as usize))
                .filter(|&kept| kept >= 2)
                .unwrap_or(0);
            if kept == 0 {
                self.owners.push((snakes.owner(slot).player, snakes.owner(slot).skin));
            }
            (kept..nodes.len()).for_each(|index| self.nodes.push(nodes[index]));
            let (score, radius) = (snakes.score[slot as usize], snake.radius);
            self.snakes.push(Sample {
                id: snake.id,
                head: snake.head,
                condition: Condition { score, radius, boosting: snake.motion.boosting, ghost: snake.ghost },
                kept: kept as u16,
                laid: (nodes.len() - kept) as u16,
            });
        }
        world.food().pellets().for_each(|pellet| {
            self.pellets.push(Pellet { at: to_pixel(pellet.position), id: pellet.id, worth: pellet.worth });
        });
    }

    /// Gives an empty capture room for frames like `model`.
    pub fn make_room_like(&mut self, model: &Self) {
        self.snakes.reserve(2 * model.snakes.len());
        self.nodes.reserve(4 * model.snakes.len());
        self.pellets.reserve(4 * model.pellets.len());
        self.recycle();
    }

    /// Empties it, and leaves each list room to double, so that growing falls to the thread that calls this.
    pub fn recycle(&mut self) {
        fn empty<T>(list: &mut Vec<T>, least: usize) {
            let wanted = 2 * list.len() + least;
            list.clear();
            list.reserve(wanted);
        }
        empty(&mut self.snakes, 256);
        empty(&mut self.nodes, 4096);
        empty(&mut self.owners, 256);
        empty(&mut self.pellets, 1024);
        empty(&mut self.deaths, 256);
        empty(&mut self.joins, 256);
        empty(&mut self.departures, 256);
    }
}
