//! Everything known of the run so far. The stats thread and the HTTP thread share it; the tick never locks it.

use std::sync::mpsc::Receiver;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::histogram_log::HistogramLog;
#[cfg(feature = "http")]
use super::live::LiveFigures;
use super::status_line::StatusLine;
use super::{TickSample, Timings};

pub(crate) struct RunStats(Mutex<Aggregates>);

/// What is worked out from the ticks' samples.
pub(crate) struct Aggregates {
    pub(super) queue: Receiver<TickSample>,
    pub(super) status: StatusLine,
    pub(super) histogram_log: Option<HistogramLog>,
    pub timings: Timings,
    #[cfg(feature = "http")]
    pub live: LiveFigures,
}

impl RunStats {
    pub(super) fn new(aggregates: Aggregates) -> Self {
        Self(Mutex::new(aggregates))
    }

    /// Takes in the waiting samples first, so that no answer is older than a tick.
    pub fn lock(&self) -> MutexGuard<'_, Aggregates> {
        let mut guard = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let aggregates = &mut *guard;
        for sample in aggregates.queue.try_iter() {
            aggregates.timings.record(&sample.stopwatch);
            aggregates.status.record(&sample);
            aggregates.histogram_log.iter().for_each(|log| log.push(sample.at, sample.stopwatch));
            #[cfg(feature = "http")]
            aggregates.live.record(&sample);
        }
        guard
    }
}
