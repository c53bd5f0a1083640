//! Each second's tick times in nanoseconds, as an HdrHistogram interval log.
//!
//! The whole tick is untagged, which is what HdrHistogram's tools read by default. Each phase has its name as a tag.

use std::fs::File;
use std::io::{self, LineWriter};
use std::iter::Peekable;
use std::sync::mpsc::{IntoIter, SyncSender, sync_channel};
use std::time::{Duration, SystemTime};

use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{IntervalLogWriterBuilder, Tag};

use super::log_files::NextFile;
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
    pub fn start(file: File, next_file: NextFile<File>) -> io::Result<Self> {
        let (ticks, queue) = sync_channel(MAX_WAITING_TICKS);
        let writer = BackgroundThread::start("histogram log", move || {
            let (start, mut ticks, mut next) = (SystemTime::now(), queue.into_iter().peekable(), Some(file));
            while let Some(file) = next {
                next = write_file(file, start, &mut ticks, &next_file)?;
            }
            Ok(())
        })?;
        Ok(Self { ticks, _writer: writer })
    }

    pub fn push(&self, at: Duration, stopwatch: Stopwatch) {
        let _ = self.ticks.try_send((at, stopwatch));
    }
}

/// Writes until the ticks end or there is a next file, which it gives.
fn write_file(
    file: File,
    start: SystemTime,
    ticks: &mut Peekable<IntoIter<(Duration, Stopwatch)>>,
    next_file: &NextFile<File>,
) -> io::Result<Option<File>> {
    let (mut builder, mut serializer) = (IntervalLogWriterBuilder::new(), V2DeflateSerializer::new());
    if file.metadata()?.len() == 0 {
        builder
            .add_comment("[Histogram log format version 1.3]")
            .with_start_time(start)
            .with_base_time(start);
    }
    let mut out = LineWriter::new(file);
    let mut log = builder.with_max_value_divisor(1e6).begin_log_with(&mut out, &mut serializer)?;
    while let Some(second) = ticks.peek().map(|(at, _)| at.as_secs()) {
        if let Some(next) = next_file.take() {
            return Ok(Some(next));
        }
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
    Ok(None)
}
