use super::*;
use crate::geometry::{to_fine, to_pixel};
use crate::motion::{Motion, Trail};
use crate::random::Random;
use crate::{Heading, PelletId, PlayerId, SnakeId, Steering, SteeringMode};

const CENTRE: IVec2 = IVec2::splat(8000);

/// Snakes that wriggle and pellets that drift, with no game between them.
struct TestWorld {
    rules: Rules,
    format: Format,
    random: Random,
    tick: u64,
    snakes: Vec<(Motion, Trail, u16)>,
    pellets: Vec<Pellet>,
}

impl SnakeSource for TestWorld {
    fn snake(&self, slot: u32) -> SnakeRef<'_> {
        let (motion, trail, segments) = &self.snakes[slot as usize];
        let (id, radius) = (SnakeId { slot, generation: 3 }, self.rules.radius(*segments));
        SnakeRef {
            id,
            head: to_pixel(motion.position),
            radius,
            boosting: motion.boosting,
            ghost: false,
            trail,
        }
    }

    fn owner(&self, slot: u32) -> (Option<PlayerId>, u8) {
        (slot.is_multiple_of(2).then_some(PlayerId(u32::MAX - slot)), slot as u8 % 64)
    }
}

impl TestWorld {
    fn new(seed: u64, steering: SteeringMode, snakes: usize, pellets: usize) -> Self {
        println!("seed {seed}");
        let rules = Rules { steering, ..Rules::default() };
        let (format, mut random) = (Format::new(&rules, Limits::CLIENT), Random::new(seed, 0));
        let mut spot = || CENTRE + IVec2::new(random.between(-1100, 1100), random.between(-700, 700));
        let mut snake = |slot: usize| {
            let (head, mut trail, segments) = (spot(), Trail::default(), 20 + slot as u16 % 4 * 30);
            trail.reset((0..i32::from(segments)).rev().map(|n| head - IVec2::X * n * 10), &rules);
            (Motion::new(to_fine(head), Heading::RIGHT), trail, segments)
        };
        let snakes = (0..snakes).map(&mut snake).collect();
        let pellets =
            (0..pellets).map(|n| Pellet { at: spot(), id: PelletId(n as u16 % 50), worth: 3 }).collect();
        Self { rules, format, random, tick: u64::from(u32::MAX) - 20, snakes, pellets }
    }

    fn advance(&mut self) {
        self.tick += 3;
        for (motion, trail, segments) in &mut self.snakes {
            let steering = Steering::new(Heading(self.random.bits() as u16), self.random.chance(0.2));
            *segments = (*segments + self.random.below(3) as u16 - 1).max(20);
            for _ in 0..3 {
                self.format.physics.step(motion, steering, 14, true, |node| _ = trail.lay(node, &self.rules));
                trail.trim(*segments, &self.rules, |_, _| {});
            }
        }
        for _ in 0..self.pellets.len().min(4) {
            let index = self.random.below(self.pellets.len() as u32) as usize;
            self.pellets[index].at += self.random.between(-40, 40);
            self.pellets[index].worth += self.random.below(2) as u16;
        }
        self.pellets.sort_by_key(|pellet| {
            (pellet.at.y >> PELLET_CELL_BITS, pellet.at.x >> PELLET_CELL_BITS, pellet.id)
        });
    }

    /// Sends the snakes in `slots` from slot 0's point of view, and checks what arrives against the pond.
    fn send(&self, slots: &[u32], budget_bytes: usize, ends: &mut (Baseline, View)) -> Vec<u8> {
        let motion = self.snakes[0].0;
        let header = Header {
            tick: self.tick,
            inputs_ahead: if self.tick.is_multiple_of(2) { i16::MIN } else { 4 },
            centre: to_pixel(motion.position),
            view_segments: self.snakes[0].2,
            focus: Some(self.snake(0).id),
            own: Some(OwnSnake { motion, score: self.tick as u32 / 7 }),
        };
        let baseline = (ends.0.tick() > 0).then_some((1, &ends.0));
        let (snakes, pellets) = (slots, &self.pellets[..]);
        let request =
            Request { header, baseline, snakes, pellets, budget_bytes, skip_beyond_px: None, checksum: true };
        let (mut sent, mut view) = (Baseline::default(), View::default());
        let bytes = Encoder::default().encode(&request, self, &self.format, &mut sent).to_vec();
        assert!(bytes.len() <= budget_bytes);

        let nothing = View::default();
        let baseline = if read_baseline_age(&mut crate::bits::BitReader::new(&bytes)).unwrap().is_some() {
            &ends.1
        } else {
            &nothing
        };
        decode(&bytes, baseline, &self.format, &mut view).unwrap();
        assert_eq!((view.header, view.verified), (header, Some(true)));
        for seen in &view.snakes {
            assert!(slots.contains(&seen.id.slot), "a snake lingers");
            let snake = self.snake(seen.id.slot);
            assert!(
                seen.tick < self.tick
                    || (seen.head == snake.head && snake.trail.nodes() == &view.nodes(seen))
            );
        }
        assert!(view.pellets.iter().all(|pellet| self.pellets.contains(pellet)), "a pellet lingers");
        let current = view.snakes.iter().filter(|seen| seen.tick == self.tick).count();
        assert_eq!(view.whole, current == slots.len() && view.pellets == self.pellets);
        *ends = (sent, view);
        bytes
    }
}

#[test]
fn a_view_follows_the_world_exactly_through_any_budget_and_gap() {
    for seed in 0..40 {
        let mut world =
            TestWorld::new(seed, [SteeringMode::Free, SteeringMode::Pivot][seed as usize % 2], 40, 300);
        let mut ends = Default::default();
        for _ in 0..60 {
            let gap = if world.random.chance(0.1) { 30 } else { 1 };
            (0..gap).for_each(|_| world.advance());
            let slots: Vec<u32> = (0..40).filter(|&slot| slot == 0 || world.random.chance(0.9)).collect();
            let budget = world.random.between(64, 1200) as usize;
            world.send(&slots, budget, &mut ends);
        }
    }
}

#[test]
fn a_crowd_fills_nearest_first_within_a_second() {
    let mut world = TestWorld::new(1, SteeringMode::Free, 100, 600);
    let (slots, mut ends): (Vec<u32>, (Baseline, View)) = ((0..100).collect(), Default::default());
    world.advance();
    world.send(&slots, 1150, &mut ends);
    assert!(!ends.1.whole);
    for slot in
        slots.iter().filter(|&&slot| world.snake(slot).head.distance_squared(world.snake(0).head) < 250 * 250)
    {
        assert!(ends.1.snake(world.snake(*slot).id).is_some(), "near snake {slot} came late");
    }
    for _ in 1..20 {
        world.advance();
        world.send(&slots, 1150, &mut ends);
    }
    assert!(ends.1.whole);
}

#[test]
fn far_snakes_get_their_turn_when_updates_never_all_fit() {
    let mut world = TestWorld::new(2, SteeringMode::Free, 100, 0);
    let (slots, mut ends): (Vec<u32>, (Baseline, View)) = ((0..100).collect(), Default::default());
    for round in 0..40 {
        world.advance();
        world.send(&slots, if round < 10 { 1150 } else { 220 }, &mut ends);
    }
    assert!(!ends.1.whole && ends.1.snakes.len() == 100);
    assert!(ends.1.snakes.iter().all(|snake| world.tick - snake.tick <= 30));
}

#[test]
fn damaged_snapshots_never_panic_and_the_checksum_notices() {
    let mut world = TestWorld::new(3, SteeringMode::Free, 12, 50);
    let (slots, mut ends): (Vec<u32>, (Baseline, View)) = ((0..12).collect(), Default::default());
    let (mut view, mut noticed) = (View::default(), 0);
    for _ in 0..20 {
        world.advance();
        let baseline = ends.1.clone();
        let bytes = world.send(&slots, 1150, &mut ends);
        for bit in 0..bytes.len() * 8 {
            let mut damaged = bytes.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            if decode(&damaged, &baseline, &world.format, &mut view).is_ok() {
                assert!(
                    view.verified != Some(true)
                        || (view.snakes == ends.1.snakes && view.pellets == ends.1.pellets)
                );
                noticed += usize::from(view.verified == Some(false));
            }
            assert!(decode(&bytes[..bit / 8], &baseline, &world.format, &mut view).is_err());
        }
    }
    assert!(noticed > 1000);
}
