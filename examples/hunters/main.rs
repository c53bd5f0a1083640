//! Measures how well hunters play. `docs/bots.md` has the results.
//!
//! ```sh
//! cargo run --release --example hunters -- search
//! ```

mod contest;
mod intervals;
#[path = "../../src/modes/mod.rs"]
mod modes;
mod rounds;

use clap::{Parser, ValueEnum};
use krait_proto::SteeringMode;
use krait_server::internals::threads;
use krait_server::sim::bots::Skill;

use contest::Side;

/// Measures how well hunters play. All but the CPU times follows from the seeds
#[derive(Parser)]
struct Flags {
    measurement: Measurement,
    /// Use pivot steering
    #[arg(long)]
    pivot: bool,
    /// Games to play, each with its own seed
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u64).range(1..=100_000))]
    games: u64,
    /// The seed of the first game
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// Decisions a second of hunters without the search. Choose it so that both sides use the same CPU
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..=60))]
    decisions: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Measurement {
    /// Level 5 against the same without its search, which spends the CPU on more decisions
    Search,
    /// Each level against the one below, and level 1 against wanderers
    Levels,
    /// Rounds of teams, in which one team has a hunter in place of a wanderer
    Teams,
    /// Rounds of royale, with a few hunters among wanderers
    Royale,
}

fn main() -> anyhow::Result<()> {
    let Flags { measurement, pivot, games, seed, decisions } = Flags::parse();
    let steering = if pivot { SteeringMode::Pivot } else { SteeringMode::Free };
    let seeds = u64::from(seed)..u64::from(seed) + games;
    println!("{steering:?} steering, seeds {} to {}", seeds.start, seeds.end - 1);
    // On one thread, so that its CPU time is all that the hunters use.
    let pool = threads::pool(1)?;
    let compare = |sides: [Side; 2]| pool.install(|| contest::compare(&sides, steering, seeds.clone()));
    match measurement {
        Measurement::Search => {
            let without = Side {
                name: "no search".into(),
                skill: Some(Skill { searches: false, ..Skill::of_level(5) }),
                decisions_per_s: decisions.unwrap_or(if pivot { 28 } else { 26 }),
            };
            compare([Side::of_level(5), without]);
        }
        Measurement::Levels => {
            compare([Side::of_level(1), Side::wanderers()]);
            (2..=5).for_each(|level| compare([level, level - 1].map(Side::of_level)));
        }
        Measurement::Teams => rounds::teams(steering, seeds)?,
        Measurement::Royale => rounds::royale(steering, seeds)?,
    }
    Ok(())
}
