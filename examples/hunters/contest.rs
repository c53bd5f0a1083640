//! Two kinds of bot in one room, among wanderers.

use std::ops::Range;
use std::time::Duration;

use cpu_time::ThreadTime;
use krait_proto::SteeringMode;
use krait_server::Settings;
use krait_server::sim::bots::{Hunters, Skill};
use krait_server::sim::simulation::{Simulation, bot_owner};

use crate::intervals;

/// The room is nearly twice as crowded as the default one, and a new snake can boost, so that deaths come often.
const WORLD_PX: u32 = 3000;
const WANDERERS: u32 = 24;
const SNAKES_PER_SIDE: u32 = 8;
const SPAWN_SCORE: u32 = 200;
const GAME_SECONDS: u64 = 60;

pub struct Side {
    pub name: String,
    /// Without one, its snakes are wanderers.
    pub skill: Option<Skill>,
    pub decisions_per_s: u64,
}

impl Side {
    pub fn of_level(level: u8) -> Self {
        Self { name: format!("level {level}"), skill: Some(Skill::of_level(level)), decisions_per_s: 20 }
    }

    pub fn wanderers() -> Self {
        Self { name: "wanderers".into(), skill: None, decisions_per_s: 20 }
    }
}

/// How one side fared.
#[derive(Clone, Copy, Default)]
struct Record {
    kills: u32,
    deaths: u32,
    cpu: Duration,
}

impl Record {
    fn total(games: &[[Self; 2]], side: usize) -> Self {
        games.iter().map(|game| game[side]).fold(Self::default(), |sum, record| Self {
            kills: sum.kills + record.kills,
            deaths: sum.deaths + record.deaths,
            cpu: sum.cpu + record.cpu,
        })
    }

    fn kills_per_death(self) -> f64 {
        f64::from(self.kills) / f64::from(self.deaths)
    }
}

/// Plays a game for each seed, and prints how the sides compare.
pub fn compare(sides: &[Side; 2], steering: SteeringMode, seeds: Range<u64>) {
    let games = Vec::from_iter(seeds.map(|seed| play(sides, steering, seed)));
    for (index, Side { name, .. }) in sides.iter().enumerate() {
        let total @ Record { kills, deaths, cpu, .. } = Record::total(&games, index);
        let (ratio, cpu) = (total.kills_per_death(), cpu.as_secs_f64());
        println!(
            "{name:>10}: {kills:5} kills, {deaths:5} deaths, {ratio:6.2} kills per death, {cpu:.2} s of CPU"
        );
    }
    let advantage = |games: &[[Record; 2]]| {
        Record::total(games, 0).kills_per_death() / Record::total(games, 1).kills_per_death()
    };
    let [low, high] = intervals::of_figure(&games, advantage);
    println!("{:.2} times the kills per death ({low:.2} to {high:.2})\n", advantage(&games));
}

/// The sides' snakes take the seats in turn, and the dead respawn at once.
fn play(sides: &[Side; 2], steering: SteeringMode, seed: u64) -> [Record; 2] {
    let mut settings = Settings::default();
    (settings.world, settings.steering) = (WORLD_PX, steering);
    (settings.bots, settings.max_players) = (WANDERERS, 2 * SNAKES_PER_SIDE);
    (settings.arena.spawn_score, settings.arena.bot_top_up_ms) = (SPAWN_SCORE, 0);
    let mut simulation = Simulation::new(&settings, seed, 0);
    let seats = WANDERERS..WANDERERS + 2 * SNAKES_PER_SIDE;
    let side_of = |slot: u32| seats.contains(&slot).then_some(slot as usize % 2);

    // Hunters decide whenever they are asked to, which is as often as their side says.
    settings.wanderers.ticks_per_decision = 1;
    let mut hunters = Vec::new();
    for slot in seats.clone() {
        match sides[slot as usize % 2].skill {
            Some(skill) => hunters.push((
                slot,
                Hunters::new(&simulation.world, &settings.wanderers, [(slot, skill)].into_iter()),
            )),
            None => simulation.set_wandering(slot, true),
        }
    }

    let (mut records, tick_rate) = ([Record::default(); 2], u64::from(settings.rules.tick_rate));
    for tick in 0..GAME_SECONDS * tick_rate {
        for slot in seats.clone() {
            if !simulation.world.frame().is_alive(slot) {
                simulation.spawn(slot, bot_owner(slot));
            }
        }
        for (slot, hunter) in &mut hunters {
            let side = *slot as usize % 2;
            if (tick + u64::from(*slot)) * sides[side].decisions_per_s % tick_rate
                < sides[side].decisions_per_s
            {
                let start = ThreadTime::now();
                hunter.think(&simulation.world);
                records[side].cpu += start.elapsed();
                hunter.decisions().for_each(|(slot, steering)| _ = simulation.world.steer(slot, steering));
            }
        }
        simulation.step(&mut |_| {});
        for death in simulation.world.deaths() {
            if let Some(side) = side_of(death.victim.snake.slot) {
                records[side].deaths += 1;
            }
            if let Some(side) = death.killer.and_then(|killer| side_of(killer.snake.slot)) {
                records[side].kills += 1;
            }
        }
    }
    records
}
