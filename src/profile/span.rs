//! Reports when each tick, phase and parallel task began and ended, while a trace listens.
//!
//! Put `let _task = profile::task(Phase::Move);` at the top of a parallel task. With no listener, that is one
//! relaxed load.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::Phase;

/// What a stretch of a thread's time went to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Span {
    Tick(u64),
    Phase(Phase),
    /// One thread's share of a phase.
    Task(Phase),
}

/// Is given a span with its start and end, on the thread that ran it.
type Listener = fn(Span, Instant, Instant);

static REPORTING: AtomicBool = AtomicBool::new(false);
static LISTENER: OnceLock<Listener> = OnceLock::new();

/// A process has one listener: the first that it is given.
pub(crate) fn start_reporting(listener: Listener) {
    LISTENER.get_or_init(|| listener);
    REPORTING.store(true, Relaxed);
}

pub(crate) fn stop_reporting() {
    REPORTING.store(false, Relaxed);
}

#[inline]
pub(super) fn report(span: Span, start: Instant, end: Instant) {
    if REPORTING.load(Relaxed)
        && let Some(listener) = LISTENER.get()
    {
        listener(span, start, end);
    }
}

/// A task that is being timed until this is dropped.
#[must_use = "the task ends when this is dropped"]
pub struct TaskTimer(Option<(Phase, Instant)>);

#[inline]
pub fn task(phase: Phase) -> TaskTimer {
    TaskTimer(REPORTING.load(Relaxed).then(|| (phase, Instant::now())))
}

impl Drop for TaskTimer {
    #[inline]
    fn drop(&mut self) {
        if let Some((phase, start)) = self.0 {
            report(Span::Task(phase), start, Instant::now());
        }
    }
}
