//! The game: snakes and pellets, stepped a tick at a time. It knows no network and no clock.
//!
//! Work is split two ways. What changes snakes goes by *chunks*: runs of snakes, which are kept in the order of the
//! map. What changes the grids goes by *bands*: blocks of whole rows of cells. A task reads shared state and writes
//! only its own part or a private list, and lists merge in a fixed order. Neither split depends on the thread count,
//! so neither does the result.

mod bodies;
mod collision;
mod commands;
mod death;
mod feeding;
mod food;
mod grid;
mod modifiers;
mod movement;
mod saved;
mod snakes;
mod spawn;
mod tasks;

use krait_proto::attributes::MAX_MAGNET_RADII;
use krait_proto::geometry::{Area, FINE, IVec2};
use krait_proto::motion::Physics;
use krait_proto::random::Digest;
use krait_proto::{PelletId, Rules, Steering};

use bodies::Bodies;
pub use commands::News;
pub use death::Death;
use food::Food;
pub use food::{Meal, Pellet, PelletChange};
use grid::Bands;
pub use modifiers::Modifiers;
pub(crate) use saved::SavedWorld;
pub use snakes::Owner;
use snakes::Snakes;
pub(super) use snakes::{CHUNK, Head, Life};
pub use spawn::{Placement, SpawnOrder};
pub(super) use tasks::IndexList;
pub use tasks::Parallelism;

use crate::profile::Phase;
use crate::settings::{ArenaRules, MAX_SLOTS};

/// The snakes are sorted this often. Under the default rules a head moves some 800 px in that time, which is
/// well within a tile of that order.
const TICKS_PER_SORT: u64 = 256;

/// What never changes in a world.
#[derive(Debug)]
struct Constants {
    rules: Rules,
    arena: ArenaRules,
    physics: Physics,
    bands: Bands,
    seed: u64,
}

/// Every point that has entered or left play. Their difference is what snakes and pellets hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct PointTotals {
    pub minted: u64,
    pub burnt: u64,
}

/// The state of one game.
#[derive(Debug)]
pub struct World {
    constants: Constants,
    tick: u64,
    /// The last tick in which the snakes were sorted.
    sorted_tick: Option<u64>,
    snakes: Snakes,
    bodies: Bodies,
    food: Food,
    /// What snakes have spawned with, and what they have spent or died with.
    snake_points: PointTotals,
    ghosts: spawn::Ghosts,
    claims: Vec<(u32, PelletId)>,
    /// These two have an entry for each chunk.
    moves: Vec<movement::Moves>,
    contacts: Vec<Vec<collision::FatalContact>>,
    deaths: Vec<Death>,
    meals: Vec<Meal>,
    modifiers: Modifiers,
    /// `None` without a game.
    news: Option<Vec<News>>,
}

impl World {
    /// A world with its natural food and `slots` vacant places for snakes, at most [`MAX_SLOTS`].
    /// Both sets of rules must have passed their checks.
    pub fn new(rules: &Rules, arena: &ArenaRules, slots: u32, seed: u64) -> Self {
        Self::empty(rules, arena, slots, seed, false).with_natural_food()
    }

    /// The same for a world that a game will command. It keeps its [news](Self::take_news) until that is taken.
    pub fn for_game(rules: &Rules, arena: &ArenaRules, slots: u32, seed: u64) -> Self {
        Self::empty(rules, arena, slots, seed, true).with_natural_food()
    }

    fn empty(rules: &Rules, arena: &ArenaRules, slots: u32, seed: u64, has_game: bool) -> Self {
        let magnet_radii = if has_game { MAX_MAGNET_RADII } else { rules.magnet_radii };
        let longest_reach_px = food::Eater::reach_px(rules.radius(rules.max_segments), magnet_radii, rules);
        let bands = Bands::new(rules.world, slots, 2 * u32::from(longest_reach_px));
        let constants = Constants {
            rules: rules.clone(),
            arena: arena.clone(),
            physics: Physics::new(rules),
            bands,
            seed,
        };
        let mut world = Self {
            tick: 0,
            sorted_tick: None,
            snakes: Snakes::new(),
            bodies: Bodies::new(rules, bands),
            food: Food::new(&constants, slots, bands),
            snake_points: PointTotals::default(),
            ghosts: spawn::Ghosts::default(),
            claims: Vec::new(),
            moves: Vec::new(),
            contacts: Vec::new(),
            deaths: Vec::new(),
            meals: Vec::new(),
            modifiers: Modifiers::new(rules),
            news: has_game.then(Vec::new),
            constants,
        };
        world.grow(slots);
        world
    }

    fn with_natural_food(mut self) -> Self {
        self.food.add_natural(self.constants.arena.natural_pellets(self.constants.rules.world), self.tick);
        self
    }

    /// Adds vacant slots until there are `slots`, which is no fewer than now and at most [`MAX_SLOTS`].
    pub(super) fn grow(&mut self, slots: u32) {
        assert!(slots <= MAX_SLOTS);
        let chunks = (slots as usize).div_ceil(CHUNK);
        self.snakes.grow(slots);
        self.moves.resize_with(chunks, Default::default);
        self.contacts.resize(chunks, Vec::new());
        if self.news.is_some() {
            self.modifiers.grow(slots as usize);
        }
    }

    /// Starts the count of ticks at `tick`. For a world that has no snakes yet.
    pub fn starting_at(self, tick: u64) -> Self {
        Self { tick, ..self }
    }

    /// Tells how many will look at its frames, so that it can keep an index for them. The game does not depend on it.
    pub fn prepare_for(&mut self, viewers: usize) {
        self.bodies.prepare_for(viewers);
    }

    /// Sets what the snake in a slot steers by, from the next tick until it is set again. Tells whether that is a change.
    #[inline]
    pub fn steer(&mut self, slot: u32, steering: Steering) -> bool {
        let index = self.snakes.index_of(slot);
        std::mem::replace(&mut self.snakes.steering[index], steering) != steering
    }

    /// Lets `decide` set the steering at any index, while it reads the world but for its steering.
    pub(super) fn steer_all(&mut self, decide: impl FnOnce(&Self, &mut [Steering])) {
        let mut steering = std::mem::take(&mut self.snakes.steering);
        decide(self, &mut steering);
        self.snakes.steering = steering;
    }

    /// Plays one tick. `lap` hears of each phase as it ends.
    pub fn step(&mut self, lap: &mut impl FnMut(Phase)) {
        self.tick += 1;
        self.modifiers.begin_tick(self.tick, &self.constants.rules, |slot| {
            let index = self.snakes.index_of(slot);
            self.snakes.heads[index].food_clearance = 0;
        });
        if self.sorted_tick.is_none_or(|sorted| self.tick - sorted >= TICKS_PER_SORT) {
            self.snakes.sort(self.parallelism());
            self.sorted_tick = Some(self.tick);
        }
        self.move_snakes();
        lap(Phase::Move);
        self.index_bodies();
        lap(Phase::Index);
        self.collide();
        lap(Phase::Collide);
        self.feed();
        lap(Phase::Feed);
        self.bury_the_dead();
        self.food.land(self.tick, self.parallelism());
        self.food.publish_changes();
        lap(Phase::Deaths);
        self.settle_ghosts();
    }

    fn index_bodies(&mut self) {
        let edits_for = |band: usize| self.moves.iter().map(move |moves| moves.edits.for_band(band));
        self.bodies.apply(self.parallelism(), edits_for);
    }

    /// Keeps snakes whose slots are equal modulo `groups` side by side in memory, as far as the order of the map
    /// allows. That is for bots which decide in the same tick.
    pub(super) fn group_slots(&mut self, groups: u8) {
        self.snakes.groups = groups.into();
    }

    /// Whether the last tick sorted the snakes, which changes their indexes.
    pub(super) fn has_just_sorted(&self) -> bool {
        self.sorted_tick == Some(self.tick)
    }

    /// Drops a pellet at once, for setting a scene. It is among the changes of the next tick.
    pub fn place_pellet(&mut self, pixel: IVec2, worth: u16) -> PelletId {
        let id = self.food.drop_pellet(pixel, worth, self.tick);
        self.food.land(self.tick, Parallelism::SERIAL);
        id
    }

    /// The number of the last tick played.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    pub fn seed(&self) -> u64 {
        self.constants.seed
    }

    pub fn rules(&self) -> &Rules {
        &self.constants.rules
    }

    #[inline]
    pub fn modifiers(&self) -> &Modifiers {
        &self.modifiers
    }

    /// No head pulls or eats a pellet from this far in this tick.
    fn longest_reach_px(&self) -> i32 {
        food::Eater::reach_px(self.constants.thickest(), self.modifiers.top_magnet_radii(), self.rules())
            .into()
    }

    pub(super) fn snakes(&self) -> &Snakes {
        &self.snakes
    }

    pub(super) fn bodies(&self) -> &Bodies {
        &self.bodies
    }

    pub(super) fn food(&self) -> &Food {
        &self.food
    }

    pub fn point_totals(&self) -> PointTotals {
        let PointTotals { minted, burnt } = self.snake_points;
        PointTotals { minted: minted + self.food.points_made, burnt: burnt + self.food.points_expired }
    }

    /// The last tick's deaths in order of slot, and then any that a game has caused since.
    pub fn deaths(&self) -> &[Death] {
        &self.deaths
    }

    /// The last tick's meals.
    pub fn meals(&self) -> &[Meal] {
        &self.meals
    }

    pub fn parallelism(&self) -> Parallelism {
        Parallelism::for_snakes(self.snakes.alive())
    }

    /// Equal for two worlds that hold the same snakes and pellets.
    pub fn state_hash(&self) -> u64 {
        let mut digest = Digest(self.tick);
        self.snakes.digest(&mut digest);
        self.modifiers.digest(self.snakes.living(), self.tick, &mut digest);
        for pellet in self.food.pellets() {
            digest.add_point(pellet.position);
            digest.add(u32::from(pellet.id.0) << 16 | u32::from(pellet.worth));
        }
        digest.0
    }
}

impl Constants {
    /// The fine positions inside the walls.
    fn field(&self) -> Area {
        Area { min: IVec2::ZERO, max: IVec2::splat(self.rules.world as i32 * FINE) }
    }

    /// The radius of the thickest snake that there can be.
    fn thickest(&self) -> u8 {
        self.rules.radius(self.rules.max_segments)
    }
}
