//! The game: snakes and pellets, stepped a tick at a time. It knows no network and no clock.
//!
//! Work is split two ways. What changes snakes goes by *chunks* of slots; what changes the grids goes by *bands*,
//! blocks of whole rows of cells. A task reads shared state and writes only its own part or a private list, and
//! lists merge in a fixed order. Neither split depends on the thread count, so neither does the result.

mod bodies;
mod collide;
mod death;
mod feed;
mod food;
mod grid;
mod leads;
mod loft;
mod marker;
mod movement;
mod patch;
mod pellet_change;
mod shelf;
mod snakes;
mod spawn;
mod spots;
mod table;

use krait_proto::geometry::{Area, FINE, IVec2};
use krait_proto::motion::Physics;
use krait_proto::random::Digest;
use krait_proto::{PelletId, Rules, Steering};

pub use bodies::Bodies;
pub use death::Death;
pub use feed::Meal;
pub use food::Food;
pub use marker::Marker;
pub use patch::Pellet;
pub use pellet_change::PelletChange;
pub use snakes::{Life, Owner, Snakes, Status};
pub use spawn::Placement;
pub(crate) use spots::ones;

use crate::profile::Phase;
use crate::settings::{ArenaRules, MAX_SLOTS};
use grid::Grid;

/// With fewer snakes than this, waking other threads costs more than they save.
const FEWEST_FOR_THREADS: usize = 2500;
/// From this side up, a world's grids are larger than a core's own cache, and asking for cells early pays.
const SMALLEST_UNCACHED_PX: u32 = 32_000;
const CHUNK_SLOTS: usize = 2048;

/// What never changes in a world.
#[derive(Debug)]
struct Laws {
    rules: Rules,
    arena: ArenaRules,
    physics: Physics,
    /// How far the magnet pulls in a tick at its strongest, in fine units.
    magnet_step: f32,
    outgrows_cache: bool,
    seed: u64,
}

/// Every point that has entered or left play. Their difference is what snakes and pellets hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ledger {
    pub minted: u64,
    pub burnt: u64,
}

/// The state of one game.
#[derive(Debug)]
pub struct World {
    laws: Laws,
    tick: u64,
    snakes: Snakes,
    bodies: Bodies,
    food: Food,
    ledger: Ledger,
    /// Slots of ghosts, with the tick of their spawn, oldest first.
    ghosts: Vec<(u32, u64)>,
    claims: Vec<(u32, PelletId)>,
    /// For each slot, no wall or part of another snake is nearer to the head than this. See `collide` for the unit.
    clearances: Vec<i16>,
    /// These three have a list for each chunk.
    moves: Vec<movement::Moves>,
    dooms: Vec<Vec<collide::Doom>>,
    leads: Vec<Vec<leads::Lead>>,
    /// One for each band.
    tables: Vec<table::Table>,
    deaths: Vec<Death>,
    meals: Vec<Meal>,
}

impl World {
    /// A world with its natural food and `slots` vacant places for snakes, at most [`MAX_SLOTS`].
    /// Both sets of rules must have passed their checks.
    pub fn new(rules: &Rules, arena: &ArenaRules, slots: u32, seed: u64) -> Self {
        assert!(slots <= MAX_SLOTS);
        let (grid, chunks) = (Grid::new(rules.world, slots), (slots as usize).div_ceil(CHUNK_SLOTS));
        let laws = Laws {
            rules: rules.clone(),
            arena: arena.clone(),
            physics: Physics::new(rules),
            magnet_step: f32::from(rules.magnet_speed) * FINE as f32 / f32::from(rules.tick_rate),
            outgrows_cache: rules.world >= SMALLEST_UNCACHED_PX,
            seed,
        };
        let mut world = Self {
            tick: 0,
            snakes: Snakes::new(slots),
            bodies: Bodies::new(rules, grid),
            food: Food::new(&laws, grid),
            ledger: Ledger::default(),
            ghosts: Vec::new(),
            claims: Vec::new(),
            clearances: vec![0; slots as usize],
            moves: (0..chunks).map(|_| Default::default()).collect(),
            dooms: vec![Vec::new(); chunks],
            leads: vec![Vec::new(); chunks],
            tables: (0..grid.bands()).map(|_| Default::default()).collect(),
            deaths: Vec::new(),
            meals: Vec::new(),
            laws,
        };
        for _ in 0..arena.natural_pellets(rules.world) {
            world.grow_pellet();
        }
        world.sow();
        world.food.pending_changes = Vec::new();
        world
    }

    /// Starts the count of ticks at `tick`. For a world that has no snakes yet.
    pub fn starting_at(self, tick: u64) -> Self {
        Self { tick, ..self }
    }

    /// Sets what the snake in a slot steers by, from the next tick until it is set again.
    #[inline]
    pub fn steer(&mut self, slot: u32, steering: Steering) {
        self.snakes.steering[slot as usize] = steering;
    }

    /// Lets `decide` set any slot's steering while it reads the rest of the world.
    pub(super) fn steer_all(&mut self, decide: impl FnOnce(&Self, &mut [Steering])) {
        let mut steering = std::mem::take(&mut self.snakes.steering);
        decide(self, &mut steering);
        self.snakes.steering = steering;
    }

    /// Plays one tick. `lap` hears of each phase as it ends.
    pub fn step(&mut self, lap: &mut impl FnMut(Phase)) {
        self.tick += 1;
        self.move_snakes();
        lap(Phase::Move);
        self.index_bodies();
        lap(Phase::Index);
        self.collide();
        lap(Phase::Collide);
        self.feed();
        lap(Phase::Feed);
        self.bury_the_dead();
        self.sow();
        for patch in &mut self.food.patches {
            patch.rest_pellets(self.laws.rules.tick_rate as u8, &mut self.food.pending_changes);
        }
        self.food.publish_changes();
        lap(Phase::Deaths);
        self.settle_ghosts();
    }

    /// The number of the last tick played.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    pub fn rules(&self) -> &Rules {
        &self.laws.rules
    }

    pub fn snakes(&self) -> &Snakes {
        &self.snakes
    }

    pub fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    pub fn food(&self) -> &Food {
        &self.food
    }

    pub fn ledger(&self) -> Ledger {
        self.ledger
    }

    /// The last tick's deaths, in order of slot.
    pub fn deaths(&self) -> &[Death] {
        &self.deaths
    }

    /// The last tick's meals.
    pub fn meals(&self) -> &[Meal] {
        &self.meals
    }

    /// The fewest chunks or bands that one thread takes: all of them, in a small room.
    pub fn grain(&self) -> usize {
        if self.snakes.alive() < FEWEST_FOR_THREADS { usize::MAX } else { 1 }
    }

    /// Whether it pays to prefetch a cell before reading it.
    pub fn outgrows_cache(&self) -> bool {
        self.laws.outgrows_cache
    }

    /// Equal for two worlds that hold the same snakes and pellets.
    pub fn state_hash(&self) -> u64 {
        let mut digest = Digest(self.tick);
        self.snakes.digest(&mut digest);
        for pellet in self.food.pellets() {
            digest.add_point(pellet.position);
            digest.add(u32::from(pellet.id.0) << 16 | u32::from(pellet.worth));
        }
        digest.0
    }
}

impl Laws {
    /// The fine positions inside the walls.
    fn field(&self) -> Area {
        Area { min: IVec2::ZERO, max: IVec2::splat(self.rules.world as i32 * FINE) }
    }

    /// The radius of the thickest snake that there can be.
    fn thickest(&self) -> u8 {
        self.rules.radius(self.rules.max_segments)
    }
}
