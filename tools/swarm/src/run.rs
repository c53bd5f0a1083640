//! One run from start to end: ramp up, measure, leave.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use indicatif::{ProgressBar, ProgressStyle};

use crate::counters::Counters;
use crate::plan::{Pattern, Plan};
use crate::report::{Report, Timing};
use crate::worker::{Signals, Worker};

/// How often the main thread reads the workers' progress.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Carries out a plan that passed [`Plan::check`]. `interrupted` ends it early, with a report of what there is.
pub fn run(plan: &Plan, interrupted: &AtomicBool) -> Result<Report> {
    let files = u64::from(plan.clients + 4 * plan.threads + 16);
    let allowed = rlimit::increase_nofile_limit(files).context("cannot raise the limit on open files")?;
    ensure!(
        allowed >= files,
        "{} clients need {files} open files, and the hard limit is {allowed}",
        plan.clients
    );
    let seed = RandomState::new().hash_one(());
    let workers: Result<Vec<_>, _> = (0..plan.threads).map(|first| Worker::new(plan, first, seed)).collect();
    let workers =
        workers.with_context(|| format!("cannot open {} sockets to {}", plan.clients, plan.server))?;

    let (signals, origin) = (&Signals::default(), Instant::now());
    thread::scope(|scope| {
        let threads: Vec<_> =
            workers.into_iter().map(|worker| scope.spawn(move || worker.run(origin, signals))).collect();
        let give_up = || interrupted.load(Relaxed) || threads.iter().any(|thread| thread.is_finished());
        let timing = ramp_up_and_measure(plan, origin, signals, give_up);
        signals.stop.store(true, Relaxed);
        let mut total = Counters::default();
        for thread in threads {
            total = total.merge(
                thread.join().expect("a thread of the swarm panicked").context("cannot poll sockets")?,
            );
        }
        Ok(Report::new(plan, total, timing?))
    })
}

fn ramp_up_and_measure(
    plan: &Plan,
    origin: Instant,
    signals: &Signals,
    give_up: impl Fn() -> bool,
) -> Result<Timing> {
    let bar = ProgressBar::new(plan.clients.into());
    bar.set_style(ProgressStyle::with_template("joining   {bar:40} {pos}/{len} clients")?);
    while bar.position() < plan.clients.into() && !give_up() {
        thread::sleep(POLL_INTERVAL);
        bar.set_position(signals.settled.load(Relaxed).into());
    }
    bar.finish_and_clear();
    let ramp = origin.elapsed();
    // Under churn, the room may be empty for a moment.
    let is_empty = || signals.seated.load(Relaxed) == 0 && plan.pattern != Pattern::Churn;
    if give_up() || is_empty() {
        return Ok(Timing { ramp, cpu_cores: 0.0 });
    }

    eprintln!("ramp-up took {:.2} s; measuring for {} s", ramp.as_secs_f64(), plan.seconds);
    signals.measure.store(true, Relaxed);
    let (start, cpu) = (Instant::now(), ProcessTime::try_now()?);
    // The threads start a moment after this, and need that moment to fill their last slice.
    let end = start + Duration::from_secs(plan.seconds.into()) + POLL_INTERVAL;
    let bar = ProgressBar::new(plan.seconds.into());
    bar.set_style(ProgressStyle::with_template(
        "measuring {bar:40} {pos}/{len} s, {msg} clients in the room",
    )?);
    while Instant::now() < end && !give_up() && !is_empty() {
        bar.set_position(start.elapsed().as_secs());
        bar.set_message(signals.seated.load(Relaxed).to_string());
        thread::sleep((5 * POLL_INTERVAL).min(end.saturating_duration_since(Instant::now())));
    }
    bar.finish_and_clear();
    Ok(Timing { ramp, cpu_cores: cpu.try_elapsed()?.div_duration_f64(start.elapsed()) })
}
