//! The game: snakes and pellets, stepped a tick at a time. It knows no network and no clock.
//!
//! Work is split two ways. Moving goes by *chunks* of slots; everything that looks around goes by *bands*,
//! blocks of whole grid rows. A task reads shared state and writes only its own part or a private list, and
//! lists merge in a fixed order. Neither split depends on the thread count, so neither does the result.

mod bodies;
mod collide;
mod death;
mod feed;
mod food;
mod grid;
mod movement;
mod rules;
mod snakes;
mod spawn;
mod standings;

use krait_proto::geometry::{Area, FINE, IVec2};
use krait_proto::motion::Physics;
use krait_proto::random::Digest;
use krait_proto::{PelletId, Rules, Steering};

pub use bodies::{Bodies, Marker};
pub use death::Death;
pub use feed::Meal;
pub use food::{Food, Pellet};
pub use rules::ArenaRules;
pub use snakes::{Life, MAX_SLOTS, Owner, Snakes, Status};
pub use spawn::Placement;
pub use standings::Ranking;

use crate::phase::Phase;
use grid::Bands;

/// With fewer snakes than this, waking other threads costs more than they save.
const FEWEST_FOR_THREADS: usize = 2500;

/// What never changes in a world.
#[derive(Debug)]
struct Laws {
    rules: Rules,
    arena: ArenaRules,
    physics: Physics,
    bands: Bands,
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
    chunks: Vec<movement::ChunkMail>,
    collisions: Vec<collide::Findings>,
    tables: Vec<feed::Table>,
    deaths: Vec<Death>,
    meals: Vec<Meal>,
}

impl World {
    /// A world with its natural food and `slots` vacant places for snakes, at most [`MAX_SLOTS`].
    /// Both sets of rules must have passed their checks.
    pub fn new(rules: &Rules, arena: &ArenaRules, slots: u32, seed: u64) -> Self {
        assert!(slots <= MAX_SLOTS);
        let bands = Bands::new(rules.world, slots);
        let laws =
            Laws { rules: rules.clone(), arena: arena.clone(), physics: Physics::new(rules), bands, seed };
        let mut world = Self {
            tick: 0,
            snakes: Snakes::new(slots),
            bodies: Bodies::new(rules),
            food: Food::new(&laws),
            ledger: Ledger::default(),
            ghosts: Vec::new(),
            claims: Vec::new(),
            chunks: movement::mail_for(slots, bands),
            collisions: (0..bands.count).map(|_| Default::default()).collect(),
            tables: (0..bands.count).map(|_| Default::default()).collect(),
            deaths: Vec::new(),
            meals: Vec::new(),
            laws,
        };
        for _ in 0..arena.natural_pellets(rules.world) {
            world.grow_pellet();
        }
        world.sow();
        world
    }

    /// Starts the count of ticks at `tick`. For a world that has no snakes yet.
    pub fn starting_at(self, tick: u64) -> Self {
        Self { tick, ..self }
    }

    /// Plays one tick. `steering` has an entry for each slot; `lap` hears of each phase as it ends.
    pub fn step(&mut self, steering: &[Steering], lap: &mut impl FnMut(Phase)) {
        self.tick += 1;
        self.move_snakes(steering);
        lap(Phase::Move);
        self.index_bodies();
        lap(Phase::Index);
        self.collide();
        lap(Phase::Collide);
        self.feed();
        lap(Phase::Feed);
        self.bury_the_dead();
        self.sow();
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
