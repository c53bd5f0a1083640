//! `krait replay`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context;
use krait_proto::client::{Identity, Point};
use krait_proto::{Cause, SteeringMode};
use krait_server::recording::{Death, Playback};
use serde::Serialize;

/// Summarise a recording: its length and its deaths
#[derive(clap::Args)]
#[command(after_help = "Examples:
  krait replay game.krait           after: krait serve --record game.krait
  krait replay game.krait --json")]
pub struct Flags {
    /// A file from `krait serve --record`
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Summary<'a> {
    ticks: u64,
    seconds: f64,
    truncated: bool,
    started_unix_s: u64,
    world: u32,
    steering: SteeringMode,
    unlisted_deaths: u64,
    deaths: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    tick: u64,
    seconds: f64,
    victim: Party<'a>,
    killer: Option<Party<'a>>,
    cause: Cause,
    cause_text: &'a str,
    score: u32,
    x: f32,
    y: f32,
}

#[derive(Serialize)]
struct Party<'a> {
    name: &'a str,
    /// `None` for a bot.
    player: Option<u32>,
    slot: u32,
}

fn party(who: &Identity) -> Party<'_> {
    Party { name: &who.name, player: who.player.map(|player| player.0), slot: who.id.slot }
}

fn entry(death: &Death) -> Entry<'_> {
    let (victim, killer) = (party(&death.victim), death.killer.as_ref().map(party));
    let Death { tick, time, cause, score, at: Point { x, y }, ref cause_text, .. } = *death;
    Entry { tick, seconds: time.as_secs_f64(), victim, killer, cause, cause_text, score, x, y }
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    let playback =
        Playback::open(&flags.file).with_context(|| format!("cannot read {}", flags.file.display()))?;
    let summary = Summary {
        ticks: playback.ticks(),
        seconds: playback.duration().as_secs_f64(),
        truncated: playback.is_truncated(),
        started_unix_s: playback.started_unix_s(),
        world: playback.rules().world,
        steering: playback.rules().steering,
        unlisted_deaths: playback.unlisted_deaths(),
        deaths: playback.deaths().iter().map(entry).collect(),
    };
    let mut out = BufWriter::new(io::stdout().lock());
    if flags.json { super::write_json(&mut out, &summary) } else { describe(&summary, &mut out) }?;
    Ok(out.flush()?)
}

fn describe(summary: &Summary, out: &mut impl Write) -> io::Result<()> {
    let Summary { ticks, seconds, world, unlisted_deaths, deaths, .. } = summary;
    let total = deaths.len() as u64 + unlisted_deaths;
    writeln!(out, "{seconds:.1} s, {ticks} ticks, a {world} px world, {total} deaths")?;
    if summary.truncated {
        writeln!(out, "truncated: the recording was cut off, and plays up to there")?;
    }
    if !deaths.is_empty() {
        writeln!(out, "\n{:>9} {:>9} {:>6}  death", "seconds", "tick", "score")?;
    }
    for Entry { tick, seconds, victim, killer, cause, cause_text, score, .. } in deaths {
        let how = match cause {
            Cause::Wall => "hit the wall",
            Cause::Body => "ran into ",
            Cause::HeadOn => "met head-on with ",
            Cause::OwnBody => "ran into itself",
            Cause::Left => "left",
            Cause::Boundary => "hit the boundary",
            _ if cause_text.is_empty() => "died",
            _ => cause_text,
        };
        let killer = killer.as_ref().map_or("", |killer| killer.name);
        writeln!(out, "{seconds:9.2} {tick:9} {score:6}  {} {how}{killer}", victim.name)?;
    }
    if *unlisted_deaths > 0 {
        writeln!(out, "and {unlisted_deaths} more")?;
    }
    Ok(())
}
