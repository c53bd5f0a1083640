//! Single moments of a game, as a client shows them.

use krait_proto::client::{Event, Point, Scene, SessionExt};
use krait_proto::link_emulator::Conditions;
use krait_proto::{Cause, Heading, Role, Steering};

use crate::common::{Sim, empty_room, ms, named, room_of};
use crate::rough;

/// A steady round trip of 150 ms.
fn far() -> Conditions {
    Conditions { delay: ms(75), ..Conditions::default() }
}

fn enter_drawing(sim: &mut Sim, name: &str, link: Conditions) -> usize {
    let peer = sim.enter(named(name), link);
    sim.peers[peer].draws = true;
    peer
}

fn scene(sim: &mut Sim, peer: usize) -> &Scene {
    sim.peers[peer].session.scene(sim.now)
}

#[test]
fn a_pellet_is_swallowed_before_the_server_eats_it_and_the_server_agrees() {
    let mut settings = room_of(0, 16_000);
    settings.arena.food = Some(30_000);
    let mut sim = Sim::new(settings, 2);
    let peer = enter_drawing(&mut sim, "Eater", far());
    let snake = sim.put(peer, [2000, 8000], Heading::RIGHT, 0);
    sim.run(ms(1000));

    let (mut shown, mut eaten) = (Vec::new(), Vec::new());
    let watch_until = sim.now + ms(15_000);
    sim.run_with(ms(16_000), |sim| {
        let now = sim.now;
        sim.peers[peer].session.steer(Steering::new(Heading::RIGHT, false));
        eaten.extend(sim.world().meals().iter().map(|meal| (meal.pellet.id, now)));
        for pellet in scene(sim, peer).pellets.iter().filter(|_| now < watch_until) {
            let is_new =
                pellet.swallowed.is_some_and(|swallow| swallow.by == snake && swallow.progress < 0.1);
            if is_new && shown.iter().all(|&(id, _)| id != pellet.id) {
                shown.push((pellet.id, now));
            }
        }
    });
    assert!(shown.len() > 15, "only {} pellets were swallowed", shown.len());
    for (id, shown_at) in shown {
        let (_, eaten_at) = eaten.iter().find(|meal| meal.0 == id).expect("the server eats it too");
        assert!(*eaten_at > shown_at + ms(75), "{id:?} was shown at {shown_at:?} and eaten at {eaten_at:?}");
    }
}

#[test]
fn others_glide_through_a_short_outage_and_wait_out_a_long_one() {
    let mut sim = Sim::new(empty_room(), 3);
    let (watcher, other) = (enter_drawing(&mut sim, "Watcher", far()), sim.join("Other"));
    sim.put(watcher, [4000, 4000], Heading::RIGHT, 0);
    let other = sim.put(other, [4000, 4200], Heading::RIGHT, 0);
    sim.run(ms(1000));
    let travel_px = |sim: &mut Sim, time| {
        let before = scene(sim, watcher).snake(other).unwrap().head.x;
        sim.run(time);
        scene(sim, watcher).snake(other).unwrap().head.x - before
    };

    sim.peers[watcher].down.conditions.outage = true;
    let gliding_px = travel_px(&mut sim, ms(300));
    assert!((gliding_px - 0.3 * 180.0).abs() < 3.0, "it went {gliding_px} px");
    sim.run(ms(400));
    assert_eq!(travel_px(&mut sim, ms(400)), 0.0);

    sim.peers[watcher].down.conditions.outage = false;
    sim.run(ms(3000));
    let (real, shown) = (sim.snake(watcher).unwrap(), scene(&mut sim, watcher).clone());
    let real_px = [real, other].map(|id| sim.world().frame().snake(id.slot).head.x as f32);
    let error_px =
        (shown.snake(other).unwrap().head.x - shown.own().unwrap().head.x) - (real_px[1] - real_px[0]);
    assert!(error_px.abs() < 2.0, "the two are drawn {error_px} px out of step");
}

#[test]
fn a_spectator_sees_only_places_where_a_head_really_was() {
    let mut sim = Sim::new(room_of(10, 3000), 3);
    let mut options = named("Watcher");
    options.role = Role::Spectator;
    let watcher = sim.enter(options, far());
    let (mut heads, mut compared) = (std::collections::HashMap::new(), 0);
    sim.run_with(ms(6000), |sim| {
        let frame = sim.world().frame();
        heads.extend(
            frame.living().map(|slot| ((frame.snake(slot).id, frame.tick()), frame.snake(slot).head)),
        );
        let shown = scene(sim, watcher).clone();
        let tick = sim.peers[watcher].session.drawn_tick().unwrap().round() as u64;
        let is_known = |id| heads.contains_key(&(id, tick + 6)) && sim.now > ms(2000);
        for snake in shown.focus.and_then(|id| shown.snake(id)).filter(|snake| is_known(snake.who.id)).iter()
        {
            let real = heads[&(snake.who.id, tick)].as_vec2();
            assert!(
                snake.head.distance(Point { x: real.x, y: real.y }) < 6.0,
                "{:?} is not {real}",
                snake.head
            );
            compared += 1;
        }
    });
    assert!(compared > 500, "only {compared} frames");
}

#[test]
fn a_pellet_flies_into_another_head_as_that_is_drawn_to_reach_it() {
    let mut sim = Sim::new(empty_room(), 3);
    let (watcher, other) = (enter_drawing(&mut sim, "Watcher", far()), sim.join("Other"));
    sim.put(watcher, [4000, 4000], Heading::RIGHT, 0);
    let other = sim.put(other, [4000, 4400], Heading::RIGHT, 0);
    let pellet = sim.room.simulation_mut().world.place_pellet([4400, 4400].into(), 1);
    let mut flew = false;
    sim.run_with(ms(3000), |sim| {
        let shown = scene(sim, watcher);
        let Some((pellet, eater)) =
            shown.pellets.iter().find(|seen| seen.id == pellet).zip(shown.snake(other))
        else {
            return;
        };
        assert!(pellet.position.x > eater.head.x && (pellet.swallowed.is_some() || !flew), "{pellet:?}");
        flew |= pellet.swallowed.is_some_and(|swallow| swallow.by == other);
    });
    assert!(flew);
}

#[test]
fn the_statistics_and_the_delay_follow_the_link() {
    let mut sim = Sim::new(room_of(0, 100_000), 4);
    let mut options = named("Watcher");
    options.role = Role::Spectator;
    let peer = sim.enter(options, far());
    sim.peers[peer].draws = true;
    let mut stats_after = |link, time| {
        sim.peers[peer].set_link(link);
        sim.run(time);
        sim.peers[peer].session.stats()
    };
    let calm = stats_after(far(), ms(5000));
    assert!((ms(145)..ms(175)).contains(&calm.rtt) && calm.jitter < ms(3), "{calm:?}");
    assert!(calm.loss_up == 0.0 && calm.loss_down == 0.0 && calm.interpolation_delay < ms(70), "{calm:?}");

    let stormy = stats_after(rough(150), ms(20_000));
    assert!(stormy.jitter > ms(8) && stormy.loss_up > 0.005 && stormy.loss_down > 0.02, "{stormy:?}");
    assert!(stormy.interpolation_delay > calm.interpolation_delay + ms(50), "{stormy:?}");

    let after = stats_after(far(), ms(60_000));
    assert!(after.interpolation_delay < calm.interpolation_delay + ms(10), "{after:?}");
    assert!(after.lead < calm.lead + ms(20), "{after:?}");
}

#[test]
fn a_death_names_the_killer_and_the_kill_names_the_victim() {
    let mut sim = Sim::new(empty_room(), 5);
    let [victim, killer] = ["Víctima", "Убийца"].map(|name| enter_drawing(&mut sim, name, far()));
    let wall = sim.put(killer, [8000, 8000], Heading::RIGHT, 3000);
    sim.put(victim, [7500, 8200], Heading::UP, 0);
    sim.run(ms(2000));

    let Some(Event::Died(death)) = sim.peers[victim].events.last() else { panic!("no death") };
    assert_eq!((death.cause, death.killer.as_ref().unwrap().name.as_str()), (Cause::Body, "Убийца"));
    let Some(Event::Killed(kill)) = sim.peers[killer].events.last() else { panic!("no kill") };
    assert_eq!(kill.victim.name, "Víctima");
    let seen = scene(&mut sim, victim);
    assert!(seen.own().is_none() && seen.focus == Some(wall) && seen.respawn_in.is_some());

    sim.peers[victim].session.respawn();
    sim.run_until(ms(2000), "a new snake", |sim| scene(sim, victim).own().is_some());
}
