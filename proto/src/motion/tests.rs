use super::*;
use crate::geometry::{HeadingExt, to_fine};
use crate::random::Random;

fn pivot_rules(speed: u16, tick_rate: u16) -> Rules {
    let rules =
        Rules { steering: SteeringMode::Pivot, speed, boost_speed: speed, tick_rate, ..Rules::default() };
    let rules = Rules { magnet_speed: 0, max_segments: 200, ..rules };
    rules.check().unwrap();
    rules
}

/// Steers from the origin for `ticks`, and gives the head, the nodes laid and the points spent.
fn run(rules: &Rules, radius: u8, ticks: u32, steer: impl Fn(u32) -> Steering) -> (Motion, Vec<IVec2>, u32) {
    let (physics, mut motion) = (Physics::new(rules), Motion::new(IVec2::ZERO, Heading::RIGHT));
    let mut nodes = Vec::new();
    let spent = (0..ticks)
        .map(|tick| physics.step(&mut motion, steer(tick), radius, true, |node| nodes.push(node)))
        .sum();
    (motion, nodes, spent)
}

#[test]
fn a_second_covers_180_px_or_380_boosting_for_15_points() {
    for (boost, distance, cost) in [(false, 180, 0), (true, 380, 15)] {
        let (motion, nodes, spent) = run(&Rules::default(), 14, 60, |_| Steering::new(Heading::RIGHT, boost));
        assert_eq!(motion.position, to_fine(IVec2::new(distance, 0)));
        assert_eq!(nodes, (1..=distance / 10).map(|n| IVec2::new(n * 10, 0)).collect::<Vec<_>>());
        assert_eq!(spent, cost);
    }
}

#[test]
fn tapping_boost_costs_as_much_as_holding_it() {
    let (.., spent) = run(&Rules::default(), 14, 600, |tick| Steering::new(Heading::RIGHT, tick % 10 == 0));
    assert_eq!(spent, 15);
}

#[test]
fn boosting_needs_20_points_and_a_solid_body() {
    let physics = Physics::new(&Rules::default());
    assert!(physics.may_boost(20, false) && !physics.may_boost(19, false) && !physics.may_boost(99, true));
}

#[test]
fn turning_takes_the_shorter_way_at_a_rate_that_falls_with_radius() {
    for (radius, wanted, sign) in [(14, Heading(0x7000), 1.0), (28, Heading(0x9000), -1.0)] {
        let (motion, ..) = run(&Rules::default(), radius, 30, |_| Steering::new(wanted, false));
        let rate = Heading::RIGHT.turn_to(motion.heading) as f32 / Heading::PER_RADIAN * 2.0 * sign;
        let limit = 4.2 * 14.0 / f32::from(radius);
        assert!(rate <= limit && rate > limit - 0.01, "{rate} against {limit}");
    }
}

#[test]
fn nodes_stay_10_px_apart_through_turns_and_boosts() {
    let steer = |tick: u32| Steering::new(Heading((tick / 40 * 30_011) as u16), tick % 50 < 20);
    let (_, nodes, _) = run(&Rules::default(), 14, 3000, steer);
    let gaps: Vec<f32> = nodes.windows(2).map(|pair| pair[0].as_vec2().distance(pair[1].as_vec2())).collect();
    assert!(gaps.iter().all(|gap| (gap - 10.0).abs() < 1.5), "only rounding to pixels changes a gap");
    assert!((gaps.iter().sum::<f32>() / gaps.len() as f32 - 10.0).abs() < 0.05);
}

#[test]
fn a_growing_tail_holds_still() {
    let (rules, mut trail) = (Rules::default(), Trail::default());
    trail.reset((0..20).map(|n| IVec2::new(n * 10, 0)), &rules);
    let mut tails = Vec::new();
    for n in 20..25 {
        trail.lay(IVec2::new(n * 10, 0), &rules);
        trail.trim(23, &rules, |_, _| {});
        tails.push(trail.nodes()[0].x);
    }
    assert_eq!((tails, trail.nodes().len()), (vec![0, 0, 0, 10, 20], 23));
}

#[test]
fn pivot_distance_does_not_drift_over_an_hour() {
    for (speed, tick_rate) in [(100, 7), (180, 60), (380, 60), (333, 47), (1, 240)] {
        let ticks = 3600 * u32::from(tick_rate);
        let (motion, ..) = run(&pivot_rules(speed, tick_rate), 14, ticks, |_| Steering::default());
        assert_eq!(motion.position, to_fine(IVec2::new(3600 * i32::from(speed), 0)));
    }
}

#[test]
fn every_pivot_is_a_node_on_a_whole_pixel_at_any_speed_and_tick_rate() {
    for seed in 0..200 {
        println!("seed {seed}");
        let mut random = Random::new(seed, 0);
        let tick_rate = random.between(5, 240);
        let rules = pivot_rules(random.between(20, 22 * tick_rate) as u16, tick_rate as u16);
        let (physics, mut motion) = (Physics::new(&rules), Motion::new(IVec2::ZERO, Heading::RIGHT));
        let (mut nodes, mut pivots) = (vec![IVec2::ZERO], Vec::new());
        for _ in 0..2000 {
            let before = motion;
            let steering = Steering::new(Heading(random.bits() as u16), false);
            physics.step(&mut motion, steering, 14, false, |node| nodes.push(node));
            assert_eq!(motion.position % FINE, IVec2::ZERO);
            if motion.heading != before.heading {
                assert_eq!(before.heading.turn_to(motion.heading).abs(), 0x4000, "no reversal");
                pivots.push(to_pixel(before.position));
            }
        }
        // Segments lie along the nodes, so the body's corners must be the pivots and nothing else.
        nodes.insert(0, IVec2::new(-10, 0));
        nodes.push(to_pixel(motion.position));
        nodes.dedup();
        let way = |from: IVec2, to: IVec2| (to - from).signum();
        assert!(nodes.windows(2).all(|pair| way(pair[0], pair[1]).abs().element_sum() == 1), "a cut corner");
        let corners: Vec<_> =
            nodes.windows(3).filter(|n| way(n[0], n[1]) != way(n[1], n[2])).map(|n| n[1]).collect();
        let just_turned = usize::from(motion.since_pivot == 0);
        assert_eq!(corners, pivots[..pivots.len() - just_turned]);
        assert!(pivots.len() > 3 && pivots.windows(2).all(|pair| pair[0].manhattan_distance(pair[1]) >= 28));
    }
}

#[test]
fn two_quick_presses_make_a_u_turn_one_body_wide() {
    let steer = |tick| Steering::new(if tick == 0 { Heading::DOWN } else { Heading::LEFT }, false);
    let (motion, ..) = run(&pivot_rules(180, 60), 14, 20, steer);
    assert_eq!((to_pixel(motion.position), motion.heading), (IVec2::new(-30, 30), Heading::LEFT));
}

#[test]
fn a_reversal_is_ignored_and_only_two_turns_wait() {
    let rules = pivot_rules(180, 60);
    assert_eq!(run(&rules, 14, 20, |_| Steering::new(Heading::LEFT, false)).0.heading, Heading::RIGHT);
    let presses = [Heading::DOWN, Heading::RIGHT, Heading::DOWN, Heading::LEFT, Heading::DOWN];
    let (motion, ..) = run(&rules, 14, 60, |tick| Steering::new(presses[tick.min(4) as usize], false));
    assert_eq!(to_pixel(motion.position), IVec2::new(30, 150), "the press to the left came third");
}
