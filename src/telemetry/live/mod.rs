//! The figures that HTTP serves while the room runs: `/stats.json`, `/metrics` and the dashboard's charts.

mod deaths;
mod history;
mod incidents;
mod metrics;

use std::collections::VecDeque;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Report, TickSample, Timings};
use crate::room::{Event, Room, Strain};
use crate::settings::Settings;
use deaths::Deaths;
pub(crate) use deaths::PlayerDeath;
use history::History;
use metrics::Metrics;

const DEATHS_SHOWN: usize = 8;

/// What never changes in a run.
#[derive(Debug, Serialize)]
struct RunInfo {
    version: &'static str,
    boot_id: String,
    server_key: String,
    world: u32,
    tick_rate: u16,
    threads: usize,
}

impl RunInfo {
    fn of(settings: &Settings, room: &Room) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            boot_id: room.boot_id().to_string(),
            server_key: room.public_key().to_string(),
            world: settings.world,
            tick_rate: settings.rules.tick_rate,
            threads: settings.thread_count(),
        }
    }
}

/// The room at its last tick.
#[derive(Serialize)]
struct RoomSummary<'a> {
    #[serde(flatten)]
    info: &'a RunInfo,
    uptime_s: f64,
    players: usize,
    max_players: u32,
    spectators: usize,
    snakes: usize,
    bots: usize,
    pellets: usize,
    strain: Strain,
    draining: bool,
}

pub(crate) struct LiveFigures {
    info: RunInfo,
    latest: TickSample,
    history: History,
    pub deaths: Deaths,
    metrics: Metrics,
}

impl LiveFigures {
    pub(super) fn new(settings: &Settings, room: &Room, first: TickSample) -> Self {
        let (info, metrics) = (RunInfo::of(settings, room), Metrics::new(settings.rules.tick_rate));
        let history = History::new(settings.rules.tick_rate);
        Self { info, latest: first, history, deaths: Deaths::default(), metrics }
    }

    pub(super) fn record(&mut self, sample: &TickSample) {
        self.history.record(sample, &self.latest);
        self.metrics.record(sample);
        self.latest = *sample;
    }

    pub(super) fn record_event(&mut self, tick: u64, event: &Event) {
        self.metrics.record_event(event);
        self.deaths.record(tick, event);
    }

    /// The time since a tick last ended.
    pub fn time_since_tick(&self) -> Duration {
        self.latest.stopwatch.idle()
    }

    /// The report so far, and the room as it is.
    pub fn stats(&self, timings: &Timings) -> impl Serialize {
        #[derive(Serialize)]
        struct Stats<'a> {
            #[serde(flatten)]
            summary: RoomSummary<'a>,
            #[serde(flatten)]
            report: Report,
        }
        let TickSample { totals, census, .. } = &self.latest;
        Stats { summary: self.summary(), report: Report::new(timings, *totals, &census.counters) }
    }

    /// What the dashboard draws, with the seconds after `after_s`.
    pub fn dashboard(&self, after_s: u64) -> Value {
        let TickSample { census, totals, stopwatch, .. } = &self.latest;
        json!({
            "room": self.summary(),
            "unix_ms": unix_ms(),
            "ticks": totals.ticks,
            "dropped_ticks": totals.dropped_ticks,
            "silence_s": stopwatch.idle().as_secs_f32(),
            "rejected": census.counters.rejected_by_reason().collect::<Vec<_>>(),
            "kernel_drops": totals.kernel_drops(),
            "deaths": self.deaths.newest_first().take(DEATHS_SHOWN).collect::<Vec<_>>(),
            "history": self.history.since(after_s),
        })
    }

    /// In Prometheus's text format.
    pub fn metrics(&self) -> String {
        self.metrics.encode(&self.info, &self.latest)
    }

    fn summary(&self) -> RoomSummary<'_> {
        let TickSample { at, census, .. } = &self.latest;
        RoomSummary {
            info: &self.info,
            uptime_s: at.as_millis() as f64 / 1e3,
            players: census.players,
            max_players: census.max_players,
            spectators: census.spectators,
            snakes: census.snakes,
            bots: census.bots,
            pellets: census.pellets,
            strain: census.strain,
            draining: census.draining,
        }
    }
}

/// How long the tick's thread worked, and waited for a CPU, from the start of `previous` to that of `next`.
fn work_and_wait(previous: &TickSample, next: &TickSample) -> (Duration, Option<Duration>) {
    let during = previous.cpu_wait.map_or(Duration::ZERO, |[_, during]| during);
    (previous.stopwatch.total().saturating_sub(during), next.cpu_wait.map(|[before, _]| during + before))
}

fn push_bounded<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    if list.len() == most {
        list.pop_front();
    }
    list.push_back(item);
}

fn unix_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
