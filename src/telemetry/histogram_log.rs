//! Each second's tick times in nanoseconds, as an HdrHistogram interval log.
//!
//! The whole tick is untagged, which is what HdrHistogram's tools read by default. Each phase has its name as a tag.

use std::io::{self, LineWriter, Write};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, SystemTime};

use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{IntervalLogWriterBuilder, Tag};

use super::{BackgroundThread, Timings};
use crate::profile::{Phase, Stopwatch};

/// A minute at 60 Hz. Beyond it, ticks are left out of their interval.
const MAX_WAITING_TICKS: usize = 4096;
const INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct HistogramLog {
    ticks: SyncSender<(Duration, Stopwatch)>,
    _writer: BackgroundThread,
}

impl HistogramLog {
    pub fn start(out: impl Write + Send + 'static) -> io::Result<Self> {
        let (ticks, queue) = sync_channel(MAX_WAITING_TICKS);
        let writer =
            BackgroundThread::start("histogram log", move || write_all(LineWriter::new(out), queue))?;
        Ok(Self { ticks, _writer: writer })
    }

    pub fn push(&self, at: Duration, stopwatch: Stopwatch) {
        let _ = self.ticks.try_send((at, stopwatch));
    }
}

fn write_all(mut out: impl Write, queue: Receiver<(Duration, Stopwatch)>) -> io::Result<()> {
    let (start, mut serializer) = (SystemTime::now(), V2DeflateSerializer::new());
    let mut log = IntervalLogWriterBuilder::new()
        .add_comment("[Histogram log format version 1.3]")
        .with_start_time(start)
        .with_base_time(start)
        .with_max_value_divisor(1e6)
        .begin_log_with(&mut out, &mut serializer)?;
    let mut ticks = queue.into_iter().peekable();
    while let Some(second) = ticks.peek().map(|(at, _)| at.as_secs()) {
        let mut timings = Timings::default();
        while let Some((_, stopwatch)) = ticks.next_if(|(at, _)| at.as_secs() == second) {
            timings.record(&stopwatch);
        }
        let phases = Phase::ALL.map(|phase| (&timings.phases[phase as usize], Tag::new(phase.name())));
        for (times, tag) in [(&timings.tick, None)].into_iter().chain(phases) {
            log.write_histogram(&times.0, Duration::from_secs(second), INTERVAL, tag)
                .map_err(io::Error::other)?;
        }
    }
    Ok(())
}
