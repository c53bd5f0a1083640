//! A square of the world, and the leaders, for the dashboard's map.
//!
//! The HTTP thread makes room for the result. The tick fills it in, a run of slots at a time, so that a large
//! world spreads over several ticks, and it does so only when someone asks.

use std::sync::Arc;
use std::time::Duration;

use krait_proto::Name;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::message::LEADERS;
use serde::Serialize;

use crate::room::{Player, Room};

const SLOTS_PER_TICK: u32 = 16_384;
/// The same pace by the clock, which is kept when ticks are slow: that is when the map is wanted most.
const SLOTS_PER_SECOND: f32 = 60.0 * SLOTS_PER_TICK as f32;
/// With more snakes than this to be expected in the square, only players' heads are marked.
const MOST_EXPECTED_FOR_BODIES: f32 = 1500.0;
const MAX_SNAKES: usize = 2500;
/// Along a body, beside the head and the tail.
const POINTS_PER_BODY: usize = 14;
/// Cells along a side of the density grid. Within this range a cell holds about 16 heads, to even out chance.
const CELLS: (usize, usize) = (24, 128);

#[derive(Debug, Serialize)]
pub(super) struct MapView {
    /// The top left corner and the side, in pixels.
    x: i32,
    y: i32,
    side: i32,
    /// Whether `snakes` has bodies and bots too.
    bodies: bool,
    cells: usize,
    /// Heads in each cell, in rows from the top left.
    density: Vec<u32>,
    /// For each: 1 for a player or else 0, its skin, its radius, its count of points, then x and y of each point.
    snakes: Vec<i32>,
    /// Best first.
    leaders: Vec<Leader>,
    #[serde(skip)]
    next_slot: u32,
    #[serde(skip)]
    drawn: usize,
}

#[derive(Debug, Serialize)]
struct Leader {
    name: Owner,
    bot: bool,
    score: u32,
    head: [i32; 2],
}

/// Becomes a name only on the HTTP thread.
#[derive(Clone, Debug, Serialize)]
#[serde(into = "String")]
enum Owner {
    Bot { slot: u32 },
    Player(Arc<Player>),
}

impl From<Owner> for String {
    fn from(owner: Owner) -> Self {
        match owner {
            Owner::Bot { slot } => Name::of_bot(slot).to_string(),
            Owner::Player(player) => player.name.to_string(),
        }
    }
}

impl MapView {
    /// The square is moved and shrunk to fit the world.
    pub fn new(x: u32, y: u32, side: u32, world: u32) -> Self {
        let side = side.clamp(1, world);
        Self {
            x: x.min(world - side) as i32,
            y: y.min(world - side) as i32,
            side: side as i32,
            bodies: false,
            cells: 0,
            density: vec![0; CELLS.1 * CELLS.1],
            // Filled first, so that the tick meets no page faults either.
            snakes: emptied(vec![-1; MAX_SNAKES * (4 + 2 * (POINTS_PER_BODY + 2))]),
            leaders: Vec::with_capacity(LEADERS),
            next_slot: 0,
            drawn: 0,
        }
    }

    /// Does one tick's share, without allocating, and says whether that was the last.
    /// `age` is the time since the view was asked for.
    pub fn advance(&mut self, room: &Room, age: Duration) -> bool {
        let (snakes, rules) = (room.world().snakes(), room.world().rules());
        if self.next_slot == 0 {
            let expected = snakes.alive() as f32 * (self.side as f32 / rules.world as f32).powi(2);
            self.bodies = expected <= MOST_EXPECTED_FOR_BODIES;
            self.cells = ((expected / 16.0).sqrt() as usize).clamp(CELLS.0, CELLS.1);
            self.density.truncate(self.cells * self.cells);
        }
        let corner = IVec2::new(self.x, self.y);
        let square = Area { min: corner, max: corner + (self.side - 1) };
        let cells_per_px = self.cells as f32 / self.side as f32;
        let last_cell = self.cells - 1;
        let line = |px: i32| ((px as f32 * cells_per_px) as usize).min(last_cell);

        let due = (self.next_slot + SLOTS_PER_TICK).max((age.as_secs_f32() * SLOTS_PER_SECOND) as u32);
        let slots = self.next_slot..due.min(snakes.status.len() as u32);
        self.next_slot = slots.end;
        for slot in slots.filter(|&slot| snakes.is_alive(slot)) {
            let (head, index) = (snakes.head(slot), slot as usize);
            if square.contains(head) {
                self.density[line(head.y - corner.y) * self.cells + line(head.x - corner.x)] += 1;
            }
            if self.leaders.get(LEADERS - 1).is_none_or(|last| snakes.score[index] > last.score) {
                self.rank(room, slot);
            }
            if (self.bodies || snakes.owner[index].player.is_some()) && self.drawn < MAX_SNAKES {
                let length = i32::from(snakes.status[index].segments) * i32::from(rules.segment_spacing);
                if square.grown(length).contains(head) {
                    self.draw(room, slot);
                }
            }
        }
        self.next_slot as usize == snakes.status.len()
    }

    fn rank(&mut self, room: &Room, slot: u32) {
        let snakes = room.world().snakes();
        let player = snakes.owner[slot as usize].player.and_then(|id| room.share_player(id));
        let (score, head, bot) = (snakes.score[slot as usize], snakes.head(slot).into(), player.is_none());
        self.leaders.truncate(LEADERS - 1);
        let place = self.leaders.partition_point(|leader| leader.score >= score);
        let name = player.map_or(Owner::Bot { slot }, Owner::Player);
        self.leaders.insert(place, Leader { name, bot, score, head });
    }

    fn draw(&mut self, room: &Room, slot: u32) {
        let snakes = room.world().snakes();
        let (owner, nodes) = (snakes.owner[slot as usize], snakes.trail[slot as usize].nodes());
        let radius = snakes.status[slot as usize].radius;
        self.snakes.extend([owner.player.is_some().into(), owner.skin.into(), i32::from(radius), 0]);
        let start = self.snakes.len();
        self.snakes.extend(snakes.head(slot).to_array());
        if self.bodies {
            let step = nodes.len().div_ceil(POINTS_PER_BODY).max(4);
            let body = nodes.iter().rev().skip(step).step_by(step).chain(nodes.front());
            self.snakes.extend(body.flat_map(IVec2::to_array));
        }
        self.snakes[start - 1] = (self.snakes.len() - start) as i32 / 2;
        self.drawn += 1;
    }
}

fn emptied(mut list: Vec<i32>) -> Vec<i32> {
    list.clear();
    list
}

#[cfg(test)]
mod tests {
    use krait_proto::transport::ServerKey;

    use super::*;
    use crate::profile::Stopwatch;
    use crate::room::Credentials;
    use crate::server::TickRecord;
    use crate::settings::Settings;
    use crate::telemetry::Telemetry;

    fn room(bots: u32, world: u32) -> (Settings, Room) {
        let settings = Settings { bots, world, ..Settings::default() };
        let mut room =
            Room::new(&settings, Credentials { key: ServerKey::generate(), token_key: None }, 1, 0);
        (0..20).for_each(|_| room.tick(Duration::ZERO, &mut |_| {}));
        (settings, room)
    }

    #[test]
    fn a_large_world_is_counted_over_several_ticks_and_drawn_when_zoomed() {
        let (_, room) = room(20_000, 90_000);
        let snakes = room.world().snakes();
        let mut whole = MapView::new(7, 7, u32::MAX, 90_000);
        assert_eq!(
            [whole.advance(&room, Duration::ZERO), whole.advance(&room, Duration::ZERO)],
            [false, true]
        );
        assert_eq!(whole.density.iter().sum::<u32>() as usize, snakes.alive());
        assert!(!whole.bodies && whole.snakes.is_empty());
        let mut scores: Vec<u32> = snakes.living().map(|slot| snakes.score[slot as usize]).collect();
        scores.sort_by(|a, b| b.cmp(a));
        assert_eq!(whole.leaders.iter().map(|leader| leader.score).collect::<Vec<_>>(), scores[..LEADERS]);

        let mut part = MapView::new(40_000, 40_000, 9000, 90_000);
        assert!(part.advance(&room, Duration::from_secs(1)), "a slow tick does it all");
        assert!(part.bodies && part.drawn >= part.density.iter().sum::<u32>() as usize && part.drawn > 100);
    }

    #[test]
    fn being_watched_costs_the_tick_no_allocation() {
        let (settings, room) = room(500, 16_000);
        let mut telemetry = Telemetry::start(&settings, &room).unwrap();
        let mut map_view = MapView::new(0, 0, 16_000, 16_000);
        let allocations = allocation_counter::measure(|| {
            assert!(map_view.advance(&room, Duration::ZERO));
            for second in 0..20 {
                telemetry.record_events(&room);
                let (at, stopwatch) = (Duration::from_secs(second), Stopwatch::start());
                telemetry.record(
                    &room,
                    &TickRecord { at, stopwatch, dropped_ticks: 0, faults: Default::default() },
                );
            }
        });
        assert_eq!((allocations.count_total, map_view.drawn), (0, room.world().snakes().alive()));
    }
}
