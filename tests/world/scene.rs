//! What the tests share: a world to put snakes on by hand, and plain copies of the world's state.

use krait_proto::geometry::{FINE, HeadingExt, IVec2, Vec2};
use krait_proto::motion::Motion;
use krait_proto::{Cause, Heading, SnakeId, Steering};
use krait_server::Settings;
use krait_server::sim::simulation::Simulation;
use krait_server::sim::world::{Owner, Pellet, Placement, World};

pub const SEED: u64 = 7;
/// Ticks.
pub const SECOND: u32 = 60;

/// The victim's slot, the cause, and the killer's slot.
pub type End = (u32, Cause, Option<u32>);

/// The pixel at an offset from the middle of the default world.
pub fn at(x: i32, y: i32) -> IVec2 {
    IVec2::new(8000 + x, 8000 + y)
}

/// Clockwise from the right.
pub fn degrees(angle: f32) -> Heading {
    Heading::from_radians(angle.to_radians())
}

/// The angle between two headings.
pub fn radians_between(one: Heading, other: Heading) -> f32 {
    one.turn_to(other).abs() as f32 / Heading::PER_RADIAN
}

/// A world with no bots and no food unless asked for. Its snakes go straight on until they are steered.
pub struct Scene {
    pub arena: Simulation,
}

impl Scene {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(change: impl FnOnce(&mut Settings)) -> Self {
        Self::starting_at(0, change)
    }

    pub fn starting_at(tick: u64, change: impl FnOnce(&mut Settings)) -> Self {
        let mut settings = Settings::default();
        (settings.bots, settings.max_players, settings.arena.food) = (0, 200, Some(0));
        settings.seed = Some(SEED);
        change(&mut settings);
        settings.check().unwrap();
        println!("seed {:?}, from tick {tick}", settings.seed);
        Self { arena: Simulation::new(&settings, settings.seed.unwrap(), tick) }
    }

    pub fn world(&self) -> &World {
        &self.arena.world
    }

    /// A solid snake in the lowest vacant slot, lying straight behind its head.
    pub fn add(&mut self, head: IVec2, heading: Heading, score: u32) -> u32 {
        self.place(Placement { head, heading, score, ghost: false })
    }

    pub fn add_ghost(&mut self, head: IVec2, heading: Heading, score: u32) -> u32 {
        self.place(Placement { head, heading, score, ghost: true })
    }

    /// A solid snake whose head the next tick brings to `head`, to the nearest pixel.
    pub fn add_arriving(&mut self, head: IVec2, heading: Heading, score: u32) -> u32 {
        self.add(head - heading.offset(3), heading, score)
    }

    /// A snake wherever the world chooses.
    pub fn spawn(&mut self) -> u32 {
        let slot = self.vacant_slot();
        self.arena.spawn(slot, Owner::default());
        slot
    }

    fn place(&mut self, placement: Placement) -> u32 {
        let slot = self.vacant_slot();
        self.arena.world.place(slot, Owner::default(), placement);
        self.steer(slot, placement.heading, false);
        slot
    }

    fn vacant_slot(&self) -> u32 {
        (0..).find(|&slot| !self.is_alive(slot)).unwrap()
    }

    pub fn steer(&mut self, slot: u32, heading: Heading, boost: bool) {
        self.arena.world.steer(slot, Steering::new(heading, boost));
    }

    /// Plays some ticks, and gives their deaths.
    pub fn run(&mut self, ticks: u32) -> Vec<End> {
        let mut ends = Vec::new();
        for _ in 0..ticks {
            self.arena.step(&mut |_| {});
            ends.extend(self.world().deaths().iter().map(|death| {
                (death.victim.snake.slot, death.cause, death.killer.map(|killer| killer.snake.slot))
            }));
        }
        ends
    }

    /// Plays until `done`, which must come within two minutes, and gives the ticks that it took.
    #[track_caller]
    pub fn ticks_until(&mut self, done: impl Fn(&Self) -> bool) -> u32 {
        let played = (1..=120 * SECOND).find(|_| {
            self.run(1);
            done(self)
        });
        played.expect("it never happened")
    }

    pub fn is_alive(&self, slot: u32) -> bool {
        self.world().frame().is_alive(slot)
    }

    pub fn snake(&self, slot: u32) -> Snake {
        Snake::of(self.world(), slot)
    }

    pub fn head(&self, slot: u32) -> IVec2 {
        self.world().frame().snake(slot).head
    }

    pub fn pellets(&self) -> Vec<Pellet> {
        self.world().frame().pellets().collect()
    }

    /// What all pellets are worth.
    pub fn food_points(&self) -> u32 {
        self.world().frame().pellets().map(|pellet| u32::from(pellet.worth)).sum()
    }
}

/// A fine position in pixels, unrounded.
pub fn pixels(fine: IVec2) -> Vec2 {
    fine.as_vec2() / FINE as f32
}

/// One living snake at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Snake {
    pub id: SnakeId,
    pub motion: Motion,
    pub score: u32,
    pub radius: u8,
    pub ghost: bool,
    /// In pixels, from the tail.
    pub nodes: Vec<IVec2>,
}

impl Snake {
    pub fn of(world: &World, slot: u32) -> Self {
        let (snakes, seen) = (world.frame(), world.frame().snake(slot));
        assert!(snakes.is_alive(slot), "slot {slot} is vacant at tick {}", world.tick());
        Self {
            id: seen.id,
            motion: *seen.motion,
            score: seen.score,
            radius: seen.radius,
            ghost: seen.ghost,
            nodes: seen.trail.nodes().iter().copied().collect(),
        }
    }

    /// In order of slot.
    pub fn all(world: &World) -> Vec<Self> {
        world.frame().living().map(|slot| Self::of(world, slot)).collect()
    }

    /// From a point to its nearest node, in pixels.
    pub fn distance_to(&self, point: Vec2) -> f32 {
        self.nodes.iter().map(|node| node.as_vec2().distance(point)).fold(f32::MAX, f32::min)
    }

    /// Between the nearest nodes of two snakes, in pixels.
    pub fn gap_to(&self, other: &Self) -> f32 {
        other.nodes.iter().map(|node| self.distance_to(node.as_vec2())).fold(f32::MAX, f32::min)
    }
}
