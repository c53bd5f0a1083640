//! What a server measures of itself.
//!
//! A tick only copies a few hundred bytes into a queue. Other threads do the arithmetic, the logs and the files.

mod background_thread;
mod event_stream;
mod histogram_log;
#[cfg(feature = "http")]
mod live;
mod report;
mod run_stats;
mod stats_thread;
mod status_line;
mod timings;
mod trace;

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

pub(crate) use background_thread::BackgroundThread;
#[cfg(feature = "http")]
pub(crate) use event_stream::player_json;
pub use report::Report;
pub(crate) use run_stats::RunStats;
pub use timings::{Durations, Percentiles, Timings};

use crate::profile::Stopwatch;
use crate::room::Census;
use crate::room::{Counters, Event, Room};
use crate::server::TickRecord;
use crate::server::relay::WebCounts;
use crate::server::socket::SocketFaults;
use crate::settings::Settings;
use event_stream::EventStream;
use histogram_log::HistogramLog;
use run_stats::Aggregates;
use stats_thread::StatsThread;
use trace::Trace;

/// Half a minute of ticks at 60 Hz. The queue is emptied ten times a second.
const MAX_WAITING_SAMPLES: usize = 2048;

/// All that is kept of one tick.
#[derive(Clone, Copy, Debug)]
struct TickSample {
    /// When it began, from the start of the run.
    at: Duration,
    stopwatch: Stopwatch,
    census: Census,
    totals: LoopTotals,
}

/// What the loop counts, beside the room's [`Counters`]. They cover the whole run, so a lost sample
/// loses none of them.
#[derive(Clone, Copy, Debug, Default)]
struct LoopTotals {
    ticks: u64,
    dropped_ticks: u64,
    deaths: u64,
    missed_events: u64,
    faults: SocketFaults,
    web: WebCounts,
}

/// The tick thread's side of the measurements. Nothing here waits or allocates.
pub(crate) struct Telemetry {
    samples: SyncSender<TickSample>,
    totals: LoopTotals,
    /// The seat whose link is sampled next.
    next_seat: usize,
    stats: Arc<RunStats>,
    stats_thread: StatsThread,
    event_stream: Option<EventStream>,
    _trace: Option<Trace>,
}

impl Telemetry {
    /// Opens the files that `settings` name, and starts the threads.
    pub fn start(settings: &Settings, room: &Room) -> io::Result<Self> {
        let open = |path: &Option<_>, append| path.as_deref().map(|path| open(path, append)).transpose();
        let histogram_log = open(&settings.histogram_log, false)?.map(HistogramLog::start).transpose()?;
        let threads = settings.thread_count();
        let trace = open(&settings.trace, false)?.map(|file| Trace::start(file, threads)).transpose()?;
        let event_stream =
            open(&settings.events, true)?.map(|file| EventStream::start(file, room.boot_id())).transpose()?;

        let (samples, queue) = sync_channel(MAX_WAITING_SAMPLES);
        let first = TickSample {
            at: Duration::ZERO,
            stopwatch: Stopwatch::start(),
            census: room.census(&mut 0),
            totals: LoopTotals::default(),
        };
        let stats = Arc::new(RunStats::new(Aggregates {
            queue,
            status: Default::default(),
            histogram_log,
            timings: Timings::default(),
            #[cfg(feature = "http")]
            live: live::LiveFigures::new(settings, room, first),
        }));
        let stats_thread = StatsThread::start(stats.clone())?;
        Ok(Self {
            samples,
            totals: first.totals,
            next_seat: 0,
            stats,
            stats_thread,
            event_stream,
            _trace: trace,
        })
    }

    #[cfg(feature = "http")]
    pub(crate) fn stats(&self) -> Arc<RunStats> {
        self.stats.clone()
    }

    /// Call it after each tick.
    pub fn record(&mut self, room: &Room, tick: &TickRecord) {
        let census = room.census(&mut self.next_seat);
        self.totals.ticks += 1;
        self.totals.deaths += census.deaths as u64;
        self.totals.dropped_ticks = tick.dropped_ticks;
        (self.totals.faults, self.totals.web) = (tick.faults, tick.web);
        self.totals.missed_events = self.event_stream.as_ref().map_or(0, EventStream::missed);
        let _ = self.samples.try_send(TickSample {
            at: tick.at,
            stopwatch: tick.stopwatch,
            census,
            totals: self.totals,
        });
    }

    /// Passes the room's events on to the log and the event stream.
    pub fn record_events(&mut self, room: &Room) {
        let tick = room.frame().tick();
        for event in room.events().iter().filter(|event| !matches!(event, Event::Message { .. })) {
            self.stats_thread.push(tick, event.clone());
            if let Some(stream) = &mut self.event_stream {
                stream.push(tick, event.clone());
            }
        }
    }

    /// Finishes the files and sums the run up.
    pub fn finish(self, room: &Room) -> Report {
        let mut aggregates = self.stats.lock();
        aggregates.histogram_log = None;
        Report::new(&aggregates.timings, self.totals, &room.counters())
    }
}

fn open(path: &Path, append: bool) -> io::Result<File> {
    let file = OpenOptions::new().create(true).write(true).append(append).truncate(!append).open(path);
    file.map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}
