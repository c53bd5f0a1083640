//! What a server measures of itself.
//!
//! A tick only copies a few hundred bytes into a queue. Other threads do the arithmetic, the logs and the files.

mod chronicle;
mod event_stream;
mod history;
mod interval_log;
mod metrics;
mod report;
mod scribe;
mod status;
mod timings;
mod trace;
mod worker;

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

pub(crate) use chronicle::{Chronicle, Identity};
pub(crate) use event_stream::identify;
pub use report::Report;
pub use timings::{Durations, Percentiles, Timings};
pub(crate) use worker::Worker;

use crate::profile::Stopwatch;
use crate::room::inspect::Census;
use crate::room::{Counters, Event, Room, Traffic};
use crate::server::TickRecord;
use crate::server::socket::SocketFaults;
use crate::settings::Settings;
use event_stream::EventStream;
use interval_log::IntervalLog;
use scribe::Scribe;
use trace::Trace;

/// Half a minute of ticks at 60 Hz. The queue is emptied ten times a second.
const MAX_WAITING_SAMPLES: usize = 2048;

/// All that is kept of one tick.
#[derive(Clone, Copy, Debug)]
struct Sample {
    /// When it began, from the start of the run.
    at: Duration,
    stopwatch: Stopwatch,
    census: Census,
    totals: Totals,
}

/// What the loop counts, beside the room's [`Counters`]. Being totals, they survive a lost sample.
#[derive(Clone, Copy, Debug, Default)]
struct Totals {
    ticks: u64,
    dropped_ticks: u64,
    deaths: u64,
    missed_events: u64,
    faults: SocketFaults,
}

/// The tick's end of the measurements. Nothing here waits or allocates.
pub struct Telemetry {
    samples: SyncSender<Sample>,
    totals: Totals,
    /// The seat whose link is sampled next.
    next_seat: usize,
    chronicle: Arc<Chronicle>,
    scribe: Scribe,
    event_stream: Option<EventStream>,
    _trace: Option<Trace>,
}

impl Telemetry {
    /// Opens the files that `settings` name, and starts the threads.
    pub fn start(settings: &Settings, room: &Room) -> io::Result<Self> {
        let open = |path: &Option<_>, append| path.as_deref().map(|path| open(path, append)).transpose();
        let interval_log = open(&settings.histogram_log, false)?.map(IntervalLog::start).transpose()?;
        let threads = settings.thread_count();
        let trace = open(&settings.trace, false)?.map(|file| Trace::start(file, threads)).transpose()?;
        let event_stream =
            open(&settings.events, true)?.map(|file| EventStream::start(file, room.boot_id())).transpose()?;

        let (samples, inbox) = sync_channel(MAX_WAITING_SAMPLES);
        let first = Sample {
            at: Duration::ZERO,
            stopwatch: Stopwatch::start(),
            census: room.census(&mut 0),
            totals: Totals::default(),
        };
        let chronicle = Arc::new(Chronicle::new(Identity::of(settings, room), first, inbox, interval_log));
        let scribe = Scribe::start(chronicle.clone())?;
        Ok(Self {
            samples,
            totals: first.totals,
            next_seat: 0,
            chronicle,
            scribe,
            event_stream,
            _trace: trace,
        })
    }

    pub(crate) fn chronicle(&self) -> Arc<Chronicle> {
        self.chronicle.clone()
    }

    /// Call it after each tick.
    pub fn record(&mut self, room: &Room, tick: &TickRecord) {
        let census = room.census(&mut self.next_seat);
        self.totals.ticks += 1;
        self.totals.deaths += census.deaths as u64;
        self.totals.dropped_ticks = tick.dropped_ticks;
        self.totals.faults = tick.faults;
        self.totals.missed_events = self.event_stream.as_ref().map_or(0, EventStream::missed);
        let _ = self.samples.try_send(Sample {
            at: tick.at,
            stopwatch: tick.stopwatch,
            census,
            totals: self.totals,
        });
    }

    /// Passes the room's events on to the log and the event stream.
    pub fn note_events(&mut self, room: &Room) {
        let tick = room.world().tick();
        for event in room.events().iter().filter(|event| !matches!(event, Event::Message { .. })) {
            self.scribe.note(tick, event.clone());
            if let Some(stream) = &mut self.event_stream {
                stream.push(tick, event.clone());
            }
        }
    }

    /// Finishes the files and sums the run up.
    pub fn finish(self, room: &Room) -> Report {
        self.chronicle.close(self.totals, room.counters())
    }
}

fn open(path: &Path, append: bool) -> io::Result<File> {
    let file = OpenOptions::new().create(true).write(true).append(append).truncate(!append).open(path);
    file.map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}
