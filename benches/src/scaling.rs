//! Each phase's serial share, by Amdahl's law from one thread and two, and what that predicts for many.

use std::fmt::Write;

use serde::Serialize;

use crate::measurements::Measurements;
use crate::targets::short;

const MANY_CORES: f64 = 16.0;
const WORLD_PHASES: &[&str] = &["think", "move", "index", "collide", "feed", "deaths", "spawns"];
const ROOM_PHASES: &[&str] = &["receive", "replicate", "send"];

#[derive(Serialize)]
pub struct Share {
    work: &'static str,
    phase: &'static str,
    one_thread_us: f64,
    two_threads_us: f64,
    serial_share: f64,
    predicted_16_cores_us: f64,
}

pub fn serial_share(one_thread: f64, two_threads: f64) -> f64 {
    (2.0 * two_threads / one_thread - 1.0).clamp(0.0, 1.0)
}

pub fn shares(figures: &Measurements) -> Vec<Share> {
    let works = [
        ("100,000 snakes", ["simulate-100000", "parallel-100000"], WORLD_PHASES),
        ("3,000 clients", ["serve-3000.report", "parallel-3000.report"], ROOM_PHASES),
    ];
    let share = |work: &'static str, trials: [&str; 2], phase: &'static str| {
        let [one, two] = trials.map(|trial| figures.median(&format!("{trial}.phases_us.{phase}.p50")));
        let (one_thread_us, two_threads_us) = (one?, two?);
        let serial_share = serial_share(one_thread_us, two_threads_us);
        let predicted_16_cores_us = one_thread_us * (serial_share + (1.0 - serial_share) / MANY_CORES);
        Some(Share { work, phase, one_thread_us, two_threads_us, serial_share, predicted_16_cores_us })
    };
    let of_work = |(work, trials, phases): (_, _, &'static [&str])| {
        phases.iter().filter_map(move |phase| share(work, trials, phase))
    };
    works.into_iter().flat_map(of_work).collect()
}

pub fn markdown(shares: &[Share]) -> String {
    if shares.is_empty() {
        return String::new();
    }
    let mut text = String::from(
        "\n| Work | Phase | 1 thread, µs | 2 threads, µs | Serial share | 16 cores, µs (predicted) |\n",
    );
    text += "|---|---|--:|--:|--:|--:|\n";
    for share in shares {
        let [one, two, many] =
            [share.one_thread_us, share.two_threads_us, share.predicted_16_cores_us].map(short);
        let percent = 100.0 * share.serial_share;
        let _ =
            writeln!(text, "| {} | {} | {one} | {two} | {percent:.0}% | {many} |", share.work, share.phase);
    }
    text
}
