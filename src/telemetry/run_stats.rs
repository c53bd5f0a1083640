//! Everything known of the run so far. The stats thread and the HTTP thread share it; the tick never locks it.

use std::sync::mpsc::Receiver;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::histogram_log::HistogramLog;
use super::history::History;
use super::metrics::Metrics;
use super::status_line::StatusLine;
use super::{Counters, LoopTotals, Report, TickSample, Timings};
use crate::room::{Event, Room, Strain};
use crate::settings::Settings;

/// What never changes in a run.
#[derive(Debug, Serialize)]
pub(crate) struct RunInfo {
    pub version: &'static str,
    pub boot_id: String,
    pub server_key: String,
    pub world: u32,
    pub tick_rate: u16,
    pub max_players: u32,
    pub threads: usize,
}

impl RunInfo {
    pub fn of(settings: &Settings, room: &Room) -> Self {
        Self {
            version: env!("CARGO_PKG_VERSION"),
            boot_id: room.boot_id().to_string(),
            server_key: room.public_key().to_string(),
            world: settings.world,
            tick_rate: settings.rules.tick_rate,
            max_players: settings.max_players,
            threads: settings.thread_count(),
        }
    }
}

pub(crate) struct RunStats {
    pub info: RunInfo,
    aggregates: Mutex<Aggregates>,
}

/// What is worked out from the ticks' samples.
struct Aggregates {
    queue: Receiver<TickSample>,
    latest: TickSample,
    timings: Timings,
    status: StatusLine,
    history: History,
    metrics: Metrics,
    histogram_log: Option<HistogramLog>,
}

/// The room at its last tick.
#[derive(Serialize)]
struct RoomSummary<'a> {
    #[serde(flatten)]
    info: &'a RunInfo,
    uptime_s: f64,
    players: usize,
    spectators: usize,
    snakes: usize,
    bots: usize,
    pellets: usize,
    strain: Strain,
    draining: bool,
}

impl RunStats {
    pub(super) fn new(
        info: RunInfo,
        latest: TickSample,
        queue: Receiver<TickSample>,
        histogram_log: Option<HistogramLog>,
    ) -> Self {
        let (timings, status, history) = Default::default();
        let metrics = Metrics::new(info.tick_rate);
        let aggregates = Aggregates { queue, latest, timings, status, history, metrics, histogram_log };
        Self { info, aggregates: Mutex::new(aggregates) }
    }

    /// Takes in the waiting samples first, so that no answer is older than a tick.
    fn lock(&self) -> MutexGuard<'_, Aggregates> {
        let mut guard = self.aggregates.lock().unwrap_or_else(PoisonError::into_inner);
        let aggregates = &mut *guard;
        for sample in aggregates.queue.try_iter() {
            aggregates.timings.record(&sample.stopwatch);
            aggregates.status.record(&sample);
            aggregates.history.record(&sample, &aggregates.latest);
            aggregates.metrics.record(&sample);
            aggregates.histogram_log.iter().for_each(|log| log.push(sample.at, sample.stopwatch));
            aggregates.latest = sample;
        }
        guard
    }

    fn summary(&self, TickSample { at, census, .. }: &TickSample) -> RoomSummary<'_> {
        RoomSummary {
            info: &self.info,
            uptime_s: at.as_millis() as f64 / 1e3,
            players: census.players,
            spectators: census.spectators,
            snakes: census.snakes,
            bots: census.bots,
            pellets: census.pellets,
            strain: census.strain,
            draining: census.draining,
        }
    }

    /// The time since a tick last ended.
    pub fn time_since_tick(&self) -> Duration {
        self.lock().latest.stopwatch.idle()
    }

    /// The report so far, and the room as it is.
    pub fn stats(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Stats<'a> {
            #[serde(flatten)]
            summary: RoomSummary<'a>,
            #[serde(flatten)]
            report: Report,
        }
        let aggregates = self.lock();
        let report =
            Report::new(&aggregates.timings, aggregates.latest.totals, &aggregates.latest.census.counters);
        Stats { summary: self.summary(&aggregates.latest), report }
    }

    /// What the dashboard draws, with the seconds after `after_s`.
    pub fn live(&self, after_s: u64) -> Value {
        let aggregates = self.lock();
        let TickSample { census, totals, stopwatch, .. } = &aggregates.latest;
        json!({
            "room": self.summary(&aggregates.latest),
            "ticks": totals.ticks,
            "dropped_ticks": totals.dropped_ticks,
            "silence_s": stopwatch.idle().as_secs_f32(),
            "rejected": census.counters.rejected_by_reason().collect::<Vec<_>>(),
            "history": aggregates.history.since(after_s),
        })
    }

    /// In Prometheus's text format.
    pub fn metrics(&self) -> String {
        let aggregates = self.lock();
        aggregates.metrics.encode(&self.info, &aggregates.latest)
    }

    pub(super) fn take_status_line(&self) -> Option<String> {
        self.lock().status.due.take()
    }

    pub(super) fn record_event(&self, tick: u64, event: &Event) {
        let aggregates = &mut *self.lock();
        aggregates.metrics.record_event(event);
        aggregates.history.record_event(aggregates.latest.at, tick, event);
    }

    pub(super) fn finish(&self, totals: LoopTotals, counters: &Counters) -> Report {
        let mut aggregates = self.lock();
        aggregates.histogram_log = None;
        Report::new(&aggregates.timings, totals, counters)
    }
}
