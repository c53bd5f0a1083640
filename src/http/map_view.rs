//! A square of the world, and the leaders, for the dashboard's map.
//!
//! The HTTP thread allocates the result. The tick fills it in, only when someone asks, and in steps, so that a
//! large world spreads over several ticks.

use std::sync::Arc;
use std::time::Duration;

use krait_proto::Team;
use krait_proto::attributes::EffectKind;
use krait_proto::game::pellet_kind;
use krait_proto::geometry::{Area, IVec2};
use krait_proto::message::bot_name;
use serde::{Serialize, Serializer};

use crate::room::{Player, Room};
use crate::sim::{Frame, TopTen};

const SLOTS_PER_STEP: u32 = 16_384;
/// Of the density grid.
const ROWS_PER_STEP: u32 = 8;
/// A tick takes one step, or more to keep this pace when ticks are slow: that is when the map is wanted most.
const STEPS_PER_SECOND: f32 = 60.0;
/// With more snakes than this to be expected in the square, only players' heads are marked.
const MOST_EXPECTED_FOR_BODIES: f32 = 1500.0;
const MAX_SNAKES: usize = 2500;
/// Of a game's own kinds.
const MAX_PELLETS: usize = 1000;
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
    /// Whole pixels, so the grid may reach a little past the square.
    cell_px: i32,
    /// How much body lies in each cell, in rows from the top left.
    density: Vec<u32>,
    /// Those in the square.
    heads: usize,
    /// For each: 1 for a player or else 0, its skin, its radius, its team's colour or -1, a bit for each of its effects
    /// (speed, shield, magnet), its count of points, then x and y of each point.
    snakes: Vec<i32>,
    /// The x, y and kind of each pellet of a game's own kinds.
    pellets: Vec<[i32; 3]>,
    game: Option<GameView>,
    /// Best first.
    #[serde(serialize_with = "list_leaders")]
    leaders: TopTen<Leader>,
    #[serde(skip)]
    steps: u32,
    #[serde(skip)]
    drawn: usize,
}

/// What a game has published.
#[derive(Debug, Serialize)]
struct GameView {
    phase: String,
    banner: String,
    seconds_left: Option<u64>,
    /// The name, colour and score of each.
    teams: Vec<(&'static str, u32, u32)>,
    /// The x, y and radius of where it is, and of where it is going.
    boundary: Option<[[f32; 3]; 2]>,
    zone: Option<[u32; 3]>,
}

impl GameView {
    fn of(room: &Room) -> Option<Self> {
        let (state, frame) = (room.game_state()?, room.frame());
        let teams = (0..state.teams).map(Team).zip(state.team_scores);
        let discs =
            state.boundary.map(|boundary| [frame.tick() as f64, f64::INFINITY].map(|tick| boundary.at(tick)));
        Some(Self {
            phase: state.phase.clone(),
            banner: state.banner.clone(),
            seconds_left: state
                .end_tick
                .map(|end| end.saturating_sub(frame.tick()).div_ceil(frame.rules().tick_rate.into())),
            teams: teams.map(|(team, score)| (team.name(), team.colour(), score)).collect(),
            boundary: discs.map(|discs| discs.map(|disc| [disc.centre.x, disc.centre.y, disc.radius])),
            zone: state.zone.map(|zone| [zone.x, zone.y, zone.radius]),
        })
    }
}

#[derive(Debug, Serialize)]
struct Leader {
    name: Owner,
    /// The player's, or `None` for a bot.
    id: Option<u32>,
    score: u32,
    head: [i32; 2],
}

fn list_leaders<S: Serializer>(leaders: &TopTen<Leader>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(leaders.iter().map(|(_, leader)| leader))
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
            Owner::Bot { slot } => bot_name(slot).to_string(),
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
            cell_px: 0,
            heads: 0,
            density: vec![0; CELLS.1 * CELLS.1],
            // Filled first, so that the tick meets no page faults either.
            snakes: emptied(vec![-1; MAX_SNAKES * (6 + 2 * (POINTS_PER_BODY + 2))]),
            pellets: Vec::with_capacity(MAX_PELLETS),
            game: None,
            leaders: TopTen::default(),
            steps: 0,
            drawn: 0,
        }
    }

    /// Does one tick's share, allocating only for a game's state, and says whether that was the last.
    /// `age` is the time since the view was asked for.
    pub fn advance(&mut self, room: &Room, age: Duration) -> bool {
        let frame = room.frame();
        if self.steps == 0 {
            let expected = frame.alive() as f32 * (self.side as f32 / frame.rules().world as f32).powi(2);
            self.bodies = expected <= MOST_EXPECTED_FOR_BODIES;
            self.cells = ((expected / 16.0).sqrt() as usize).clamp(CELLS.0, CELLS.1);
            self.cell_px = (self.side as usize).div_ceil(self.cells) as i32;
            self.density.truncate(self.cells * self.cells);
            self.game = GameView::of(room);
        }
        let steps = self.steps..(self.steps + 1).max((age.as_secs_f32() * STEPS_PER_SECOND) as u32);
        self.steps = steps.end;
        let share = |per_step: u32, all: u32| {
            steps.start.saturating_mul(per_step).min(all)..steps.end.saturating_mul(per_step).min(all)
        };
        let (slots, rows) = (share(SLOTS_PER_STEP, frame.slots()), share(ROWS_PER_STEP, self.cells as u32));
        let is_done = slots.end == frame.slots() && rows.end as usize == self.cells;

        slots.filter(|&slot| frame.is_alive(slot)).for_each(|slot| self.add_snake(room, slot));
        if !rows.is_empty() {
            let corner =
                |x: usize, y: u32| IVec2::new(self.x, self.y) + IVec2::new(x as i32, y as i32) * self.cell_px;
            let band = Area { min: corner(0, rows.start), max: corner(self.cells, rows.end) - 1 };
            let counts = &mut self.density[rows.start as usize * self.cells..rows.end as usize * self.cells];
            frame.density(band, self.cells, counts);
            if self.bodies && frame.pellets_of_kinds() > 0 {
                frame.pellets_in(band, |pellet| {
                    let kind = Some(pellet_kind(pellet.id))
                        .filter(|&kind| kind > 0 && self.pellets.len() < MAX_PELLETS);
                    self.pellets.extend(kind.map(|kind| [pellet.pixel().x, pellet.pixel().y, kind.into()]));
                });
            }
        }
        is_done
    }

    fn add_snake(&mut self, room: &Room, slot: u32) {
        let (frame, corner) = (room.frame(), IVec2::new(self.x, self.y));
        let (snake, player) = (frame.snake(slot), frame.owner(slot).player);
        let square = Area { min: corner, max: corner + (self.side - 1) };
        self.heads += usize::from(square.contains(snake.head));
        self.leaders.offer(snake.score, || {
            let player = player.and_then(|id| room.share_player(id));
            let id = player.as_ref().map(|player| player.id.0);
            let name = player.map_or(Owner::Bot { slot }, Owner::Player);
            Leader { name, id, score: snake.score, head: snake.head.into() }
        });
        let length_px = i32::from(snake.segments) * i32::from(frame.rules().segment_spacing);
        let is_wanted = (self.bodies || player.is_some()) && self.drawn < MAX_SNAKES;
        if is_wanted && square.grown(length_px).contains(snake.head) {
            self.draw(frame, slot);
        }
    }

    fn draw(&mut self, frame: Frame, slot: u32) {
        let (snake, owner) = (frame.snake(slot), frame.owner(slot));
        let (attributes, _) = frame.modifiers().attributes(slot);
        let colour = attributes.team().map_or(-1, |team| team.colour() as i32);
        let effects = EffectKind::ALL
            .map(|kind| i32::from(attributes.effect(kind, frame.tick()).is_some()) << kind as u32);
        self.snakes.extend([
            owner.player.is_some().into(),
            owner.skin.into(),
            i32::from(snake.radius),
            colour,
            effects.iter().sum(),
            0,
        ]);
        let start = self.snakes.len();
        self.snakes.extend(snake.head.to_array());
        if self.bodies {
            let nodes = snake.trail.nodes();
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
            Room::new(&settings, Credentials { key: ServerKey::generate(), token_key: None }, 1, 0, None);
        (0..20).for_each(|_| room.tick(Duration::ZERO, &mut |_| {}));
        (settings, room)
    }

    #[test]
    fn a_large_world_is_counted_over_several_ticks_and_drawn_when_zoomed() {
        let (_, room) = room(20_000, 90_000);
        let frame = room.frame();
        let mut whole = MapView::new(7, 7, u32::MAX, 90_000);
        let ticks = (1..).find(|_| whole.advance(&room, Duration::ZERO));
        assert_eq!((ticks, whole.heads), (Some(5), frame.alive()));
        let mut density = vec![0; whole.cells * whole.cells];
        let grid = Area { min: IVec2::ZERO, max: IVec2::splat(whole.cells as i32 * whole.cell_px - 1) };
        frame.density(grid, whole.cells, &mut density);
        assert_eq!(whole.density.iter().sum::<u32>(), density.iter().sum::<u32>());
        assert!(
            whole
                .density
                .iter()
                .zip(density)
                .all(|(&banded, at_once)| banded > 0 && banded.abs_diff(at_once) <= 2)
        );
        assert!(!whole.bodies && whole.snakes.is_empty());
        let mut scores: Vec<u32> = frame.living().map(|slot| frame.snake(slot).score).collect();
        scores.sort_by(|a, b| b.cmp(a));
        assert_eq!(whole.leaders.iter().map(|(_, leader)| leader.score).collect::<Vec<_>>(), scores[..10]);

        let mut part = MapView::new(40_000, 40_000, 9000, 90_000);
        assert!(part.advance(&room, Duration::from_secs(1)), "a slow tick does it all");
        assert!(part.bodies && part.drawn >= part.heads && part.drawn > 100);
    }

    #[test]
    fn being_watched_costs_the_tick_no_allocation() {
        let (settings, room) = room(500, 16_000);
        let mut telemetry = Telemetry::start(&settings, &room).unwrap();
        let mut map_view = MapView::new(0, 0, 16_000, 16_000);
        let allocations = allocation_counter::measure(|| {
            while !map_view.advance(&room, Duration::ZERO) {}
            for second in 0..20 {
                telemetry.record_events(&room);
                let (at, stopwatch) = (Duration::from_secs(second), Stopwatch::start());
                telemetry.record(
                    &room,
                    &TickRecord {
                        at,
                        stopwatch,
                        cpu_wait: None,
                        dropped_ticks: 0,
                        faults: Default::default(),
                        web: Default::default(),
                    },
                );
            }
        });
        assert_eq!((allocations.count_total, map_view.drawn), (0, room.frame().alive()));
    }
}
