//! What inputs and claims can and cannot do.

use krait_proto::geometry::{FINE, HeadingExt, IVec2};
use krait_proto::input::Input;
use krait_proto::motion::Motion;
use krait_proto::random::Random;
use krait_proto::{Heading, PelletId, SnakeId, Steering};

use crate::common::{Sim, empty_room, ms};
use crate::puppet::Puppet;

fn scene(score: u32) -> (Sim, Puppet, SnakeId) {
    let mut settings = empty_room();
    // So that refused pellets never merge.
    settings.arena.drops_per_square = 256;
    let mut sim = Sim::new(settings, 1);
    let puppet = Puppet::join(&mut sim);
    let snake = puppet.centre(&mut sim, score);
    sim.run_tick();
    (sim, puppet, snake)
}

fn toward(heading: Heading, boost: bool) -> Input {
    Input { steering: Steering::new(heading, boost), claim: None }
}

fn motion(sim: &Sim, snake: SnakeId) -> Motion {
    assert!(sim.world().frame().holds(snake));
    *sim.world().frame().snake(snake.slot).motion
}

#[test]
fn an_input_waits_for_its_tick_and_then_holds() {
    let (mut sim, mut puppet, snake) = scene(0);
    let due = sim.world().tick() + 10;
    puppet.send_inputs(&mut sim, due, &[toward(Heading::DOWN, false)]);
    sim.run_until(ms(1000), "a turn", |sim| motion(sim, snake).heading != Heading::RIGHT);
    assert_eq!(sim.world().tick(), due);
    sim.run(ms(500));
    assert_eq!(motion(&sim, snake).heading, Heading::DOWN);
}

#[test]
fn a_burst_of_delayed_inputs_gains_no_distance_and_leaves_no_lag() {
    let (mut sim, mut puppet, snake) = scene(0);
    let (start, first_tick) = (motion(&sim, snake).position, sim.world().tick() + 1);
    (0..59).for_each(|_| sim.run_tick());
    let mut burst = [toward(Heading::UP, true); 61];
    burst[59..].copy_from_slice(&[toward(Heading::RIGHT, false), toward(Heading::DOWN, false)]);
    puppet.send_inputs(&mut sim, first_tick, &burst);
    sim.run_tick();
    assert_eq!(motion(&sim, snake).position - start, IVec2::new(180 * FINE, 0));
    sim.run_tick();
    assert!(Heading::RIGHT.turn_to(motion(&sim, snake).heading) > 0);
}

#[test]
fn no_pattern_of_inputs_moves_or_turns_a_snake_further_than_the_rules_allow() {
    let (mut sim, mut puppet, snake) = scene(90);
    let (mut random, mut fastest_px) = (Random::new(sim.seed, 0), 0.0f32);
    for _ in 0..600 {
        puppet.listen(&mut sim);
        for _ in 0..random.below(4) {
            let first_tick = sim.world().tick().saturating_add_signed(random.between(-70, 5).into());
            let count = random.below(65);
            let inputs = (0..count).map(|_| toward(Heading(random.bits() as u16), random.chance(0.5)));
            puppet.send_inputs(&mut sim, first_tick, &inputs.collect::<Vec<_>>());
        }
        let before = motion(&sim, snake);
        sim.run_tick();
        let after = motion(&sim, snake);
        let moved_px = (after.position - before.position).as_vec2().length() / FINE as f32;
        let speed = if after.boosting { 380.0 } else { 180.0 };
        assert!((moved_px - speed / 60.0).abs() < 0.02, "{moved_px} px in a tick");
        assert!(before.heading.turn_to(after.heading).abs() as f32 / Heading::PER_RADIAN < 4.201 / 60.0);
        assert!(sim.room.occupancy().all(|seat| seat.queued_inputs <= 256));
        fastest_px = fastest_px.max(moved_px);
    }
    assert!(fastest_px > 6.0, "some inputs were taken");
}

/// Drops a pellet of radius 4 beside where the head will be, claims it, and tells whether that fed the snake.
fn claim_at(sim: &mut Sim, puppet: &mut Puppet, snake: SnakeId, aside_px: i32) -> bool {
    let at = sim.world().frame().snake(snake.slot).head + IVec2::new(3, aside_px);
    let pellet: PelletId = sim.room.simulation_mut().world.place_pellet(at, 1);
    puppet.listen(sim);
    puppet.send_inputs(sim, sim.world().tick() + 1, &[Input { claim: Some(pellet), ..Input::default() }]);
    sim.run_tick();
    sim.world().meals().iter().any(|meal| meal.pellet.id == pellet)
}

#[test]
fn a_claim_holds_within_60_px_of_touching() {
    let (mut sim, mut puppet, snake) = scene(0);
    let held = [14 + 4 + 59, 14 + 4 + 62].map(|px| claim_at(&mut sim, &mut puppet, snake, px));
    assert_eq!(held, [true, false]);
}

#[test]
fn claims_beyond_30_a_second_are_refused() {
    let (mut sim, mut puppet, snake) = scene(0);
    let mut second = || (0..60).filter(|_| claim_at(&mut sim, &mut puppet, snake, 70)).count();
    assert_eq!([second(), second(), second()], [59, 30, 30], "a second's worth may be saved up");
}
