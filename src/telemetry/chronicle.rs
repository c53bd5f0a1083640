//! Everything known of the run so far. The scribe and the HTTP thread share it; the tick never locks it.

use std::sync::mpsc::Receiver;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::history::History;
use super::interval_log::IntervalLog;
use super::metrics::Metrics;
use super::status::Status;
use super::{Counters, Report, Sample, Timings, Totals};
use crate::room::{Event, Room, Strain};
use crate::settings::Settings;

/// What never changes in a run.
#[derive(Debug, Serialize)]
pub(crate) struct Identity {
    pub version: &'static str,
    pub boot_id: String,
    pub server_key: String,
    pub world: u32,
    pub tick_rate: u16,
    pub max_players: u32,
    pub threads: usize,
}

impl Identity {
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

pub(crate) struct Chronicle {
    pub identity: Identity,
    books: Mutex<Books>,
}

struct Books {
    inbox: Receiver<Sample>,
    latest: Sample,
    timings: Timings,
    status: Status,
    history: History,
    metrics: Metrics,
    interval_log: Option<IntervalLog>,
}

/// The room at its last tick.
#[derive(Serialize)]
struct Present<'a> {
    #[serde(flatten)]
    identity: &'a Identity,
    uptime_s: f64,
    players: usize,
    spectators: usize,
    snakes: usize,
    bots: usize,
    pellets: usize,
    strain: Strain,
    draining: bool,
}

impl Chronicle {
    pub(super) fn new(
        identity: Identity,
        latest: Sample,
        inbox: Receiver<Sample>,
        interval_log: Option<IntervalLog>,
    ) -> Self {
        let (timings, status, history) = Default::default();
        let metrics = Metrics::new(identity.tick_rate);
        let books = Books { inbox, latest, timings, status, history, metrics, interval_log };
        Self { identity, books: Mutex::new(books) }
    }

    /// Whoever opens the books first brings them up to date, so no answer is older than a tick.
    fn open(&self) -> MutexGuard<'_, Books> {
        let mut guard = self.books.lock().unwrap_or_else(PoisonError::into_inner);
        let books = &mut *guard;
        for sample in books.inbox.try_iter() {
            books.timings.record(&sample.stopwatch);
            books.status.record(&sample);
            books.history.record(&sample, &books.latest);
            books.metrics.record(&sample);
            books.interval_log.iter().for_each(|log| log.push(sample.at, sample.stopwatch));
            books.latest = sample;
        }
        guard
    }

    fn present(&self, Sample { at, census, .. }: &Sample) -> Present<'_> {
        Present {
            identity: &self.identity,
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
    pub fn silence(&self) -> Duration {
        self.open().latest.stopwatch.idle()
    }

    /// The report so far, and the room as it is.
    pub fn stats(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Stats<'a> {
            #[serde(flatten)]
            present: Present<'a>,
            #[serde(flatten)]
            report: Report,
        }
        let books = self.open();
        let report = Report::new(&books.timings, books.latest.totals, &books.latest.census.counters);
        Stats { present: self.present(&books.latest), report }
    }

    /// What the dashboard draws, with the seconds after `after_s`.
    pub fn live(&self, after_s: u64) -> Value {
        let books = self.open();
        let Sample { census, totals, stopwatch, .. } = &books.latest;
        json!({
            "room": self.present(&books.latest),
            "ticks": totals.ticks,
            "dropped_ticks": totals.dropped_ticks,
            "silence_s": stopwatch.idle().as_secs_f32(),
            "rejected": census.counters.rejected_by_reason().collect::<Vec<_>>(),
            "history": books.history.since(after_s),
        })
    }

    /// In Prometheus's text format.
    pub fn metrics(&self) -> String {
        let books = self.open();
        books.metrics.encode(&self.identity, &books.latest)
    }

    pub(super) fn take_status_line(&self) -> Option<String> {
        self.open().status.line.take()
    }

    pub(super) fn note(&self, tick: u64, event: &Event) {
        let books = &mut *self.open();
        books.metrics.note(event);
        books.history.note(books.latest.at, tick, event);
    }

    pub(super) fn close(&self, totals: Totals, counters: &Counters) -> Report {
        let mut books = self.open();
        books.interval_log = None;
        Report::new(&books.timings, totals, counters)
    }
}
