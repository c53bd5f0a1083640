//! What each thread did in each tick, in the Trace Event JSON that Perfetto opens.

use std::io::{self, BufWriter, Write};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::BackgroundThread;
use crate::profile::{self, Span};

/// Enough for a second of ticks with a thousand slices each. Any more are counted as lost.
const MAX_WAITING_SLICES: usize = 1 << 16;
/// About 200 MB, which a browser still loads.
const MAX_SLICES: u64 = 2_500_000;
/// The writer polls, so that no task pays for waking it.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

static QUEUE: OnceLock<SyncSender<Slice>> = OnceLock::new();
static LOST: AtomicU64 = AtomicU64::new(0);

struct Slice {
    span: Span,
    thread: usize,
    start: Instant,
    end: Instant,
}

fn enqueue(span: Span, start: Instant, end: Instant) {
    let slice = Slice { span, thread: rayon::current_thread_index().unwrap_or(0), start, end };
    if QUEUE.get().is_none_or(|queue| queue.try_send(slice).is_err()) {
        LOST.fetch_add(1, Relaxed);
    }
}

/// A running trace, which ends when this is dropped. A process takes at most one.
pub struct Trace {
    stop: Arc<AtomicBool>,
    _writer: BackgroundThread,
}

impl Trace {
    pub fn start(out: impl Write + Send + 'static, threads: usize) -> io::Result<Self> {
        let (queue, slices) = sync_channel(MAX_WAITING_SLICES);
        QUEUE.set(queue).map_err(|_| io::Error::other("a process can take only one trace"))?;
        let (origin, stop) = (Instant::now(), Arc::new(AtomicBool::new(false)));
        let stopped = stop.clone();
        profile::start_reporting(enqueue);
        let writer = BackgroundThread::start("trace", move || {
            let outcome = write_all(BufWriter::new(out), threads, origin, &slices, &stopped);
            profile::stop_reporting();
            outcome
        })?;
        Ok(Self { stop, _writer: writer })
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.stop.store(true, Release);
    }
}

/// The format lets the closing bracket be missing, so the trace of a killed server opens too.
fn write_all(
    mut out: impl Write,
    threads: usize,
    origin: Instant,
    slices: &Receiver<Slice>,
    stop: &AtomicBool,
) -> io::Result<()> {
    write!(out, r#"[{{"ph":"M","pid":1,"name":"process_name","args":{{"name":"krait"}}}}"#)?;
    for thread in 0..threads {
        // Perfetto takes thread 0 for the idle task, and the one numbered like its process for the main one.
        let (id, args) = (thread + 2, format!(r#"{{"name":"tick-{thread}"}}"#));
        write!(out, ",\n{{\"ph\":\"M\",\"pid\":1,\"tid\":{id},\"name\":\"thread_name\",\"args\":{args}}}")?;
    }
    let (mut written, mut stopping) = (0, false);
    while !stopping && written < MAX_SLICES {
        std::thread::sleep(POLL_INTERVAL);
        stopping = stop.load(Acquire);
        for slice in slices.try_iter().take(MAX_WAITING_SLICES) {
            slice.write(&mut out, origin)?;
            written += 1;
        }
        if let lost @ 1.. = LOST.swap(0, Relaxed) {
            let at = origin.elapsed().as_micros();
            write!(out, ",\n{{\"ph\":\"i\",\"s\":\"g\",\"ts\":{at},\"name\":\"{lost} slices lost\"}}")?;
        }
        out.flush()?;
    }
    if !stopping {
        tracing::warn!("the trace ends here, at its limit of {MAX_SLICES} slices");
    }
    writeln!(out, "]")?;
    out.flush()
}

impl Slice {
    fn write(&self, out: &mut impl Write, origin: Instant) -> io::Result<()> {
        let (category, name) = match self.span {
            Span::Tick(_) => ("tick", "tick"),
            Span::Phase(phase) => ("phase", phase.name()),
            Span::Task(phase) => ("task", phase.name()),
        };
        let [at, length] =
            [self.start - origin, self.end - self.start].map(|time| time.as_nanos() as f64 / 1e3);
        write!(out, ",\n{{\"ph\":\"X\",\"pid\":1,\"tid\":{},", self.thread + 2)?;
        write!(out, r#""cat":"{category}","name":"{name}","ts":{at},"dur":{length}"#)?;
        if let Span::Tick(number) = self.span {
            write!(out, r#","args":{{"tick":{number}}}"#)?;
        }
        write!(out, "}}")
    }
}
