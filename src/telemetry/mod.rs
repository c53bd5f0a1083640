//! What a server measures of itself.
//!
//! A tick only copies a few hundred bytes into a queue. Other threads do the arithmetic, the logs and the files.

mod event_stream;
mod histogram_log;
#[cfg(feature = "http")]
mod live;
mod log_files;
mod report;
mod run_stats;
mod stats_thread;
mod status_line;
mod timings;
mod trace;

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

use krait_proto::token::BootId;

#[cfg(feature = "http")]
pub(crate) use event_stream::player_json;
#[cfg(feature = "http")]
pub(crate) use live::PlayerDeath;
pub(crate) use log_files::LogFiles;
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
use crate::storage::{BackgroundThread, OutputFile};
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
    /// See [`TickRecord::cpu_wait`].
    cpu_wait: Option<[Duration; 2]>,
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
    /// Between ticks and in them.
    cpu_wait: Duration,
    faults: SocketFaults,
    web: WebCounts,
}

impl LoopTotals {
    fn kernel_drops(&self) -> u64 {
        u64::from(self.faults.kernel_drops) + u64::from(self.web.kernel_drops)
    }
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
    trace: Option<Trace>,
    /// The files of the histogram log, the trace and the event stream, until they begin.
    files: [Option<OutputFile>; 3],
}

impl Telemetry {
    /// Opens the files that `settings` name without changing them, and starts the statistics.
    pub fn start(settings: &Settings, room: &Room) -> io::Result<Self> {
        let files = [
            settings.histogram_log.as_deref().map(OutputFile::replacing).transpose()?,
            settings.trace.as_deref().map(OutputFile::replacing).transpose()?,
            settings.events.as_deref().map(OutputFile::appending).transpose()?,
        ];
        let (samples, queue) = sync_channel(MAX_WAITING_SAMPLES);
        let first = TickSample {
            at: Duration::ZERO,
            stopwatch: Stopwatch::start(),
            cpu_wait: None,
            census: room.census(&mut 0),
            totals: LoopTotals::default(),
        };
        let stats = Arc::new(RunStats::new(Aggregates {
            queue,
            status: Default::default(),
            histogram_log: None,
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
            event_stream: None,
            trace: None,
            files,
        })
    }

    /// Starts to write the files. `previous_run` is the one that saved the room, if it has been taken up.
    pub fn begin(&mut self, room: &Room, previous_run: Option<BootId>) -> io::Result<LogFiles> {
        let ([histogram_log, trace, events], settings) = (std::mem::take(&mut self.files), room.settings());
        let mut logs = LogFiles::default();
        if let Some((file, path)) = histogram_log.zip(settings.histogram_log.as_deref()) {
            self.stats.lock().histogram_log = Some(HistogramLog::start(file.begin()?, logs.add(path))?);
        }
        self.trace = trace.map(|file| Trace::start(file.begin()?, settings.thread_count())).transpose()?;
        if let Some((file, path)) = events.zip(settings.events.as_deref()) {
            self.event_stream =
                Some(EventStream::start(file.begin()?, logs.add(path), room.boot_id(), previous_run)?);
        }
        Ok(logs)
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
        self.totals.cpu_wait += tick.cpu_wait.iter().flatten().sum::<Duration>();
        self.totals.dropped_ticks = tick.dropped_ticks;
        (self.totals.faults, self.totals.web) = (tick.faults, tick.web);
        self.totals.missed_events = self.event_stream.as_ref().map_or(0, EventStream::missed);
        let _ = self.samples.try_send(TickSample {
            at: tick.at,
            stopwatch: tick.stopwatch,
            cpu_wait: tick.cpu_wait,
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
