//! A game that gives every command at random, and what must hold however it does.

use std::collections::HashMap;

use krait_proto::SteeringMode;
use krait_server::game::*;

use crate::common::{full_room, ms, room_of};
use crate::*;

pub struct Mischief {
    /// One tick in this many starts a new round.
    pub resets_one_in: u32,
}

impl Game for Mischief {
    fn tick(&mut self, arena: &mut Arena) {
        let (snakes, world) = (Vec::from_iter(arena.snakes().map(|snake| snake.id())), arena.rules().world);
        let Some(&id) = snakes.get(arena.random_below(snakes.len() as u32) as usize) else { return };
        let (head, anywhere, time) = (
            arena.snake(id).unwrap().head(),
            arena.random_point(0.0),
            ms(100 * u64::from(arena.random_below(30))),
        );
        let (number, bots) = (arena.random_below(1000), Vec::from_iter(arena.bots()));
        let outcome = match arena.random_below(30) {
            _ if arena.random_below(self.resets_one_in) == 0 => return arena.reset(),
            0..3 => arena.set_effect(id, Effect::Speed(0.1 + number as f32 * 0.0024), time),
            3..6 => arena.set_effect(id, Effect::Magnet(1 + (number % 20) as u8), time),
            6 => arena.set_effect(id, Effect::Shield, time),
            7 => arena.set_tag(id, number.to_le_bytes()),
            8 => arena.set_score(id, number),
            9 if number < 200 => arena.kill(id, "was unlucky"),
            10..14 => arena.place_pellet(anywhere, 1 + (number % 9) as u16, (number % 16) as u8),
            14 => arena.clear_pellets(head, 300.0, |pellet| pellet.worth % 2 == 0).map(drop),
            15 if number < 100 => arena.move_boundary(
                Circle { centre: arena.centre(), radius: world as f32 * 0.6 + number as f32 },
                time,
            ),
            16 if number < 100 => arena.add_bot(Brain::Wanderer).map(drop),
            17 if number < 100 && !bots.is_empty() => arena.remove_bot(bots[number as usize % bots.len()]),
            18 => arena.set_team_scores(&[number, 1]),
            19 => arena.set_phase(&number.to_string()),
            _ => Ok(()),
        };
        outcome.unwrap();
    }

    fn spawn(&mut self, arena: &mut Arena, owner: Owner) {
        let spawn = Spawn::new().team(Team(arena.random_below(3) as u8)).score(arena.random_below(400));
        arena.spawn(owner, spawn).unwrap();
    }
}

#[test]
fn one_state_hash_comes_out_on_any_thread_count() {
    let hashes = [1, 2, 5].map(|threads| {
        let mut settings = room_of(3000, 36_000);
        (settings.threads, settings.hunters) = (Some(threads), 8);
        let mut room = room_with(settings, Mischief { resets_one_in: 400 });
        room.join("Ada").unwrap();
        room.run(seconds(6));
        room.state_hash()
    });
    assert_eq!(hashes, [hashes[0]; 3]);
}

/// Collisions and feeding skip most of their tests, by how fast things can close in. Effects change that.
#[test]
fn no_effect_lets_a_head_slip_a_collision_or_a_pellet_slip_a_magnet() {
    for (steering, mut settings) in
        [(SteeringMode::Free, full_room(4000)), (SteeringMode::Pivot, room_of(40, 4000))]
    {
        (settings.steering, settings.arena.bot_top_up_ms) = (steering, 0);
        let mut room = room_with(settings, Mischief { resets_one_in: u32::MAX });
        let (mut last, mut pulled) = (None::<Seen>, 0);
        for _ in 0..3000 {
            let now = room.command(|_, arena| Seen::of(arena));
            for &(id, head, radius, team, _) in &now.heads {
                let Some((before, &(.., old_radius, _, magnet))) =
                    last.as_ref().and_then(|last| Some((last, last.heads.iter().find(|old| old.0 == id)?)))
                else {
                    continue;
                };
                // The game may have changed either since it was last seen, so only what holds on both sides counts.
                let (radius, is_exposed) =
                    (radius.min(old_radius), !now.shielded.contains(&id) && !before.shielded.contains(&id));
                for (other, (other_team, body)) in
                    now.bodies.iter().filter(|(other, _)| before.bodies.contains_key(other))
                {
                    // Where heads meet, one may be spared.
                    let is_deep = body[0].distance(head) > 70.0
                        && body.iter().any(|part| part.distance(head) < radius + 4.0);
                    assert!(!(is_deep && is_exposed && *other_team != team), "{id:?} is inside {other:?}");
                }
                let range = 0.8 * radius * magnet.min(now.heads.iter().find(|new| new.0 == id).unwrap().4);
                for pellet in now.pellets.iter().filter(|pellet| pellet.distance(head) < range) {
                    // The nearest head has it, and may be too far off to move it.
                    let is_nearest =
                        now.heads.iter().all(|other| other.1.distance(*pellet) >= head.distance(*pellet));
                    assert!(
                        !is_nearest || !before.pellets.contains(pellet),
                        "{id:?} did not pull {pellet:?}"
                    );
                    pulled += 1;
                }
            }
            last = Some(now);
        }
        assert!(pulled > 1000, "{pulled}");
    }
}

/// The solid snakes and the pellets after a step.
struct Seen {
    /// With radius, team and magnet.
    heads: Vec<(SnakeId, Point, f32, Option<Team>, f32)>,
    bodies: HashMap<SnakeId, (Option<Team>, Vec<Point>)>,
    shielded: Vec<SnakeId>,
    pellets: Vec<Point>,
}

impl Seen {
    fn of(arena: &Arena) -> Self {
        let solid = || arena.snakes().filter(|snake| !snake.is_ghost());
        let magnet =
            |snake: &Snake| snake.effects().magnet.map_or(arena.rules().magnet_radii, |magnet| magnet.amount);
        Self {
            heads: solid()
                .map(|snake| (snake.id(), snake.head(), snake.radius(), snake.team(), magnet(&snake).into()))
                .collect(),
            bodies: solid().map(|snake| (snake.id(), (snake.team(), snake.body().collect()))).collect(),
            shielded: solid()
                .filter(|snake| snake.effects().shield.is_some())
                .map(|snake| snake.id())
                .collect(),
            pellets: arena
                .pellets_near(arena.centre(), f32::INFINITY)
                .iter()
                .map(|pellet| pellet.position)
                .collect(),
        }
    }
}
