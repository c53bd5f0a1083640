//! `krait simulate`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use cpu_time::ProcessTime;
use indicatif::ProgressBar;
use krait_proto::SteeringMode;
use krait_server::internals::{Durations, Phase, Stopwatch, Timings, threads};
use krait_server::sim::simulation::Simulation;
use krait_server::{Percentiles, Preset, Settings, SettingsError};
use serde::Serialize;

const PHASES: &[Phase] = &Phase::OF_THE_WORLD;
/// Lengths and scores are sampled this often, since that walks every snake.
const TICKS_PER_SAMPLE: u64 = 60;

/// Run the world and its bots alone, as fast as they go
#[derive(clap::Args)]
#[command(after_help = "Examples:
  krait simulate --snakes 600 --threads 1
  krait simulate --snakes 600 --hunters 20 --ticks 36000
  krait simulate --snakes 100000 --json
  krait simulate --config room.toml")]
pub struct Flags {
    /// Play the room of this settings file, but for its seats, seed and mode
    #[arg(long, value_name = "FILE", conflicts_with_all = ["hunters", "segments", "steering"])]
    config: Option<PathBuf>,
    /// Play the room of this preset, or lay the file over it
    #[arg(long, value_name = "classic|lively", conflicts_with_all = ["hunters", "segments", "steering"], value_parser = super::word::<Preset>)]
    preset: Option<Preset>,
    /// Bots; without a file or a preset, the dead respawn at once
    #[arg(long, value_name = "N", required_unless_present_any = ["config", "preset"], value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    snakes: Option<u32>,
    /// How many of those are hunters; the rest are wanderers
    #[arg(long, value_name = "N", default_value_t = 0)]
    hunters: u32,
    /// The levels of skill, from 1 to 5, that hunters take in turn [default: 4]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    hunter_levels: Option<Vec<u8>>,
    /// Ticks to measure
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = clap::value_parser!(u64).range(1..1 << 40))]
    ticks: u64,
    /// Ticks to play before measuring
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = clap::value_parser!(u64).range(..1 << 40))]
    warm_up: u64,
    /// Threads that share a tick [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<u16>,
    /// Decides the whole game
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Segments of a new snake
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(20..=400))]
    segments: u16,
    /// The side of the world [default: 600 snakes to every 16,000² px]
    #[arg(long, value_name = "PX")]
    world: Option<u32>,
    /// How snakes turn
    #[arg(long, value_name = "free|pivot", default_value = "free", value_parser = super::word::<SteeringMode>)]
    steering: SteeringMode,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct BotRecord {
    kills: u64,
    deaths: u64,
    mean_score: f64,
    #[serde(skip)]
    samples: u64,
}

impl BotRecord {
    fn sample(&mut self, score: u32) {
        self.samples += 1;
        self.mean_score += (f64::from(score) - self.mean_score) / self.samples as f64;
    }
}

#[derive(Serialize)]
struct Outcome {
    snakes: u32,
    ticks: u64,
    world: u32,
    threads: usize,
    mean_alive: f64,
    mean_segments: f64,
    deaths: u64,
    pellets_eaten: u64,
    /// At the end.
    pellets: usize,
    cpu_us_per_tick: f64,
    tick_us: Percentiles,
    phases_us: BTreeMap<&'static str, Percentiles>,
    phase_mean_us: BTreeMap<&'static str, f64>,
    state_hash: String,
    bots: BTreeMap<&'static str, BotRecord>,
}

impl Flags {
    /// The room of a settings file or a preset, without its seats.
    fn settings_of_room(&self) -> Result<Settings, SettingsError> {
        let (mut settings, file) = super::starting_settings(self.config.as_deref(), self.preset)?;
        (settings.world, settings.max_players) = (self.world.unwrap_or(settings.world), 0);
        settings.threads = self.threads.or(settings.threads);
        settings.hunter_levels = self.hunter_levels.clone().unwrap_or(settings.hunter_levels);
        settings.bots =
            self.snakes.map_or(Ok(settings.bots), |snakes| wanderers(snakes, settings.hunters))?;
        file.map_or_else(|| settings.check(), |file| file.check(&settings))?;
        Ok(settings)
    }

    /// A room that follows from the flags alone.
    fn settings_for(&self, snakes: u32) -> Result<Settings, SettingsError> {
        let mut settings = Settings::default();
        let rules = &settings.rules;
        let earned_segments = u32::from(self.segments - rules.min_segments);
        let roomy_px = 16_000.0 * (f64::from(snakes) / 600.0).sqrt();
        let smallest_px = 1000 + earned_segments * u32::from(rules.segment_spacing);
        settings.world = self.world.unwrap_or((roomy_px as u32).max(smallest_px));
        settings.arena.spawn_score = earned_segments * u32::from(rules.points_per_segment);
        settings.arena.bot_top_up_ms = 0;
        (settings.bots, settings.hunters, settings.max_players) =
            (wanderers(snakes, self.hunters)?, self.hunters, 0);
        (settings.steering, settings.threads) = (self.steering, self.threads);
        settings.hunter_levels = self.hunter_levels.clone().unwrap_or(settings.hunter_levels);
        settings.check()?;
        Ok(settings)
    }
}

fn wanderers(snakes: u32, hunters: u32) -> Result<u32, SettingsError> {
    let problem = format!("is {hunters}, but `--snakes` includes them and is {snakes}");
    snakes.checked_sub(hunters).ok_or(SettingsError::Impossible { key: "hunters".into(), problem })
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    let settings = match flags.snakes.filter(|_| flags.config.is_none() && flags.preset.is_none()) {
        Some(snakes) => flags.settings_for(snakes)?,
        None => flags.settings_of_room()?,
    };
    let outcome = threads::pool_for(&settings)?.install(|| simulate(flags, &settings));
    Ok(if flags.json { super::write_json(io::stdout(), &outcome) } else { describe(&outcome) }?)
}

fn simulate(flags: &Flags, settings: &Settings) -> Outcome {
    let progress = ProgressBar::new(flags.warm_up + flags.ticks);
    let mut simulation = Simulation::new(settings, flags.seed, 0);
    for _ in 0..flags.warm_up {
        simulation.step(&mut |_| {});
        progress.inc(1);
    }

    let (mut timings, mut records) = (Timings::default(), <[BotRecord; 2]>::default());
    let (mut alive, mut pellets_eaten, mut nodes) = (0, 0, 0);
    let cpu = ProcessTime::now();
    for tick in 0..flags.ticks {
        let mut stopwatch = Stopwatch::start();
        simulation.step(&mut |phase| stopwatch.lap(phase));
        stopwatch.lap(Phase::Spawns);
        timings.record(&stopwatch);

        let (world, snakes) = (&simulation.world, simulation.world.frame());
        alive += snakes.alive();
        pellets_eaten += world.meals().len() as u64;
        let kind = |slot: u32| usize::from(simulation.is_hunter(slot));
        for death in world.deaths() {
            records[kind(death.victim.snake.slot)].deaths += 1;
            if let Some(killer) = death.killer {
                records[kind(killer.snake.slot)].kills += 1;
            }
        }
        if tick.is_multiple_of(TICKS_PER_SAMPLE) {
            for slot in snakes.living() {
                nodes += snakes.snake(slot).trail.nodes().len();
                records[kind(slot)].sample(snakes.snake(slot).score);
            }
            progress.set_position(flags.warm_up + tick);
        }
    }
    let cpu = cpu.elapsed();
    progress.finish_and_clear();

    let [wanderers, hunters] = records;
    Outcome {
        snakes: simulation.bots(),
        ticks: flags.ticks,
        world: settings.world,
        threads: rayon::current_num_threads(),
        mean_alive: alive as f64 / flags.ticks as f64,
        mean_segments: nodes as f64 / (wanderers.samples + hunters.samples).max(1) as f64,
        deaths: wanderers.deaths + hunters.deaths,
        pellets_eaten,
        pellets: simulation.world.frame().pellet_count(),
        cpu_us_per_tick: cpu.as_secs_f64() * 1e6 / flags.ticks as f64,
        tick_us: timings.tick.percentiles(),
        phases_us: timings.by_phase(PHASES, Durations::percentiles),
        phase_mean_us: timings.by_phase(PHASES, Durations::mean_us),
        state_hash: format!("{:016x}", simulation.world.state_hash()),
        bots: [("wanderer", wanderers), ("hunter", hunters)].into(),
    }
}

fn describe(outcome: &Outcome) -> io::Result<()> {
    let Outcome { snakes, world, ticks, threads, mean_segments, deaths, pellets_eaten, pellets, .. } =
        outcome;
    let out = &mut io::stdout().lock();
    writeln!(out, "{snakes} snakes in a {world} px world, {ticks} ticks, {threads} thread(s)")?;
    writeln!(
        out,
        "{mean_segments:.1} segments on average, {deaths} deaths, {pellets_eaten} pellets eaten, {pellets} left"
    )?;
    for (kind, BotRecord { kills, deaths, mean_score, .. }) in
        outcome.bots.iter().filter(|bots| bots.1.samples > 0)
    {
        writeln!(out, "{kind}s: {kills} kills, {deaths} deaths, a mean score of {mean_score:.1}")?;
    }
    writeln!(out, "{:.1} µs of CPU a tick; state hash {}\n", outcome.cpu_us_per_tick, outcome.state_hash)?;
    writeln!(out, "{:8} {:>10} {:>10} {:>10} {:>10}", "µs", "p50", "p99", "p99.9", "max")?;
    let phases = PHASES.iter().map(|phase| (phase.name(), &outcome.phases_us[phase.name()]));
    for (name, time) in phases.chain([("tick", &outcome.tick_us)]) {
        writeln!(out, "{name:8} {:10.1} {:10.1} {:10.1} {:10.1}", time.p50, time.p99, time.p999, time.max)?;
    }
    Ok(())
}
