//! What the tick thread copies for one frame: heads, new nodes, changes to pellets, deaths, and who came and went.

use std::sync::Arc;

use krait_proto::attributes::Attributes;
use krait_proto::geometry::IVec2;
use krait_proto::message::GameState;
use krait_proto::{PelletId, PlayerId, SnakeId};

use super::state::Condition;
use crate::room::{Event, Player};
use crate::sim::Frame;
use crate::sim::world::{Death, Owner, PelletChange};

/// A living snake, as it differs from the capture before.
#[derive(Clone, Copy, Debug)]
pub(super) struct SnakeChange {
    pub id: SnakeId,
    pub head: IVec2,
    pub condition: Condition,
    /// The nodes that it has from the capture before: at least two, or none for an arrival.
    pub kept: u32,
    /// How many of the capture's nodes are its.
    pub laid: u32,
}

/// A pellet that a head has pulled from the resting place by which [`PelletChange`]s know it.
#[derive(Clone, Copy, Debug)]
pub(super) struct DriftingPellet {
    pub id: PelletId,
    pub resting: IVec2,
    pub at: IVec2,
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
    /// The last capture of all makes no frame. Only its deaths are written.
    pub is_last: bool,
    /// In order of slot.
    pub snakes: Vec<SnakeChange>,
    pub nodes: Vec<IVec2>,
    /// Of each arrival.
    pub owners: Vec<Owner>,
    /// Those of every tick since the capture before, in order.
    pub pellet_changes: Vec<PelletChange>,
    /// As of `tick`. One may be listed more than once.
    pub drifting: Vec<DriftingPellet>,
    /// With their ticks.
    pub deaths: Vec<(u64, Death)>,
    pub joins: Vec<Arc<Player>>,
    pub departures: Vec<Departure>,
    /// What a game has set on arrivals, or on others since the capture before.
    pub attributes: Vec<(SnakeId, Attributes)>,
    /// What it has published, if that has changed.
    pub game: Option<GameState>,
}

/// What the last capture saw.
#[derive(Debug, Default)]
pub(super) struct LastSeen {
    tick: u64,
    /// For each slot, the generation and the next node's number as of the last capture that saw it alive.
    snakes: Vec<Option<(u16, u32)>>,
    game: GameState,
}

impl Capture {
    /// Adds what happened in one tick. Call it for every tick.
    pub fn add_tick(&mut self, frame: Frame, events: &[Event]) {
        let tick = frame.tick();
        self.tick = tick;
        self.deaths.extend(frame.deaths().iter().map(|&death| (tick, death)));
        self.pellet_changes.extend_from_slice(frame.pellet_changes());
        for event in events {
            match event {
                Event::Joined { player } => self.joins.push(player.clone()),
                Event::Left { player, .. } => self.departures.push(Departure { tick, player: player.id }),
                _ => {}
            }
        }
    }

    /// Adds where the snakes and the drifting pellets are. Call it once, for the capture's last tick.
    pub fn add_positions(&mut self, frame: Frame, game: Option<&GameState>, last: &mut LastSeen) {
        self.game = game.filter(|&game| *game != last.game).cloned();
        self.game.iter().for_each(|game| last.game.clone_from(game));
        let (last_tick, last_seen) = (std::mem::replace(&mut last.tick, frame.tick()), &mut last.snakes);
        last_seen.resize(frame.slots() as usize, None);
        for slot in frame.living() {
            let snake = frame.snake(slot);
            let (nodes, number) = (snake.trail.nodes(), snake.trail.next_number());
            let kept = (last_seen[slot as usize].replace((snake.id.generation, number)))
                .filter(|&(generation, _)| generation == snake.id.generation)
                .map(|(_, earlier)| nodes.len().saturating_sub(number.wrapping_sub(earlier) as usize))
                .filter(|&kept| kept >= 2)
                .unwrap_or(0);
            if kept == 0 {
                self.owners.push(frame.owner(slot));
            }
            let (attributes, set_in) = frame.modifiers().attributes(slot);
            if set_in > if kept == 0 { 0 } else { last_tick } {
                self.attributes.push((snake.id, attributes));
            }
            (kept..nodes.len()).for_each(|index| self.nodes.push(nodes[index]));
            let (score, radius, boosting) = (snake.score, snake.radius, snake.motion.boosting);
            self.snakes.push(SnakeChange {
                id: snake.id,
                head: snake.head,
                condition: Condition { score, radius, boosting, ghost: snake.ghost },
                kept: kept as u32,
                laid: (nodes.len() - kept) as u32,
            });
        }
        frame.drifting_pellets(|pellet| {
            self.drifting.push(DriftingPellet {
                id: pellet.id,
                resting: pellet.resting(),
                at: pellet.pixel(),
            });
        });
    }

    /// An empty capture with room for a typical frame of this many snakes.
    pub fn for_snakes(snakes: usize) -> Self {
        let mut capture = Self {
            snakes: Vec::with_capacity(2 * snakes),
            nodes: Vec::with_capacity(4 * snakes),
            pellet_changes: Vec::with_capacity(4 * snakes),
            drifting: Vec::with_capacity(4 * snakes),
            ..Self::default()
        };
        capture.recycle();
        capture
    }

    /// Empties it, and leaves each list room to double, so that the caller's thread allocates and not the tick's.
    pub fn recycle(&mut self) {
        fn empty<T>(list: &mut Vec<T>, least: usize) {
            let wanted = 2 * list.len() + least;
            list.clear();
            list.reserve(wanted);
        }
        empty(&mut self.snakes, 256);
        empty(&mut self.nodes, 4096);
        empty(&mut self.owners, 256);
        empty(&mut self.pellet_changes, 2048);
        empty(&mut self.drifting, 1024);
        empty(&mut self.deaths, 256);
        empty(&mut self.joins, 256);
        empty(&mut self.departures, 256);
        empty(&mut self.attributes, 0);
        self.game = None;
    }
}
