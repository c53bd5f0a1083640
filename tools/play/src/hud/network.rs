//! The network overlay, and the rates behind it.

use std::collections::VecDeque;
use std::time::Duration;

use krait_proto::client::Stats;
use macroquad::prelude::*;

use super::{BRIGHT, INFO, LABEL, MARGIN, MUTED, panel};
use crate::draw::{Canvas, TextStyle};

const INTERVAL: Duration = Duration::from_millis(250);
/// Fifteen seconds' worth.
const MAX_SAMPLES: usize = 60;
/// Rates are taken over this many intervals.
const RATE_SPAN: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
struct Sample {
    at: Duration,
    frames: u64,
    stats: Stats,
}

#[derive(Debug, Default)]
pub struct NetworkMonitor {
    frames: u64,
    /// Newest first.
    samples: VecDeque<Sample>,
}

impl NetworkMonitor {
    /// Call it every frame.
    pub fn sample(&mut self, now: Duration, stats: Stats) {
        self.frames += 1;
        if self.samples.front().is_none_or(|last| now >= last.at + INTERVAL) {
            self.samples.truncate(MAX_SAMPLES - 1);
            self.samples.push_front(Sample { at: now, frames: self.frames, stats });
        }
    }

    /// Whether snapshots have stopped, long before the connection times out.
    pub fn is_stalled(&self) -> bool {
        self.samples.len() > RATE_SPAN && self.per_second(|sample| sample.stats.snapshots) == 0.0
    }

    fn per_second(&self, counter: impl Fn(&Sample) -> u64) -> f32 {
        let ends = self.samples.front().zip(self.samples.iter().skip(1).take(RATE_SPAN).next_back());
        ends.map_or(0.0, |(new, old)| {
            counter(new).saturating_sub(counter(old)) as f32 / (new.at - old.at).as_secs_f32()
        })
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let stats = self.samples.front().copied().unwrap_or_default().stats;
        let ms = |time: Duration| format!("{:.1} ms", time.as_secs_f32() * 1e3);
        let kilobytes = |per_second: f32| format!("{:.2} KB/s", per_second / 1e3);
        let rows = [
            ("Round trip", ms(stats.rtt)),
            ("Jitter", ms(stats.jitter)),
            ("Loss down, up", format!("{:.1}%, {:.1}%", stats.loss_down * 100.0, stats.loss_up * 100.0)),
            ("Input lead", ms(stats.lead)),
            ("Interpolation", ms(stats.interpolation_delay)),
            ("Correction", format!("{:.1} px", stats.correction_px)),
            ("Snapshots", format!("{:.0} /s", self.per_second(|sample| sample.stats.snapshots))),
            ("Down", kilobytes(self.per_second(|sample| sample.stats.received_bytes))),
            ("Up", kilobytes(self.per_second(|sample| sample.stats.sent_bytes))),
            ("Frames", format!("{:.0} /s", self.per_second(|sample| sample.frames))),
        ];
        let area = Rect::new(MARGIN, 172.0, 238.0, 300.0);
        panel(canvas, area, 1.0);
        let (left, right) = (area.x + 14.0, area.right() - 14.0);
        canvas.write("NETWORK", vec2(left, area.y + 18.0), LABEL);
        for (index, (label, value)) in rows.iter().enumerate() {
            let y = area.y + 42.0 + 19.0 * index as f32;
            canvas.write(label, vec2(left, y), TextStyle::new(12.0, MUTED));
            canvas.write(value, vec2(right, y), TextStyle::new(12.0, BRIGHT).right());
        }
        self.graph(canvas, Rect::new(left, area.bottom() - 50.0, right - left, 38.0));
    }

    fn graph(&self, canvas: &mut Canvas, area: Rect) {
        let round_trips = || self.samples.iter().map(|sample| sample.stats.latest_rtt);
        let top = round_trips().fold(Duration::from_millis(20), Duration::max);
        canvas.write(
            &format!("Round trip, 0 to {} ms", top.as_millis()),
            area.point() - vec2(0.0, 11.0),
            LABEL,
        );
        canvas.rounded_rect(area, 2.0, MUTED.with_alpha(0.1));
        let step = area.w / MAX_SAMPLES as f32;
        for (age, round_trip) in round_trips().enumerate() {
            let height = (area.h * round_trip.div_duration_f32(top)).max(1.0);
            let x = area.right() - step * (age + 1) as f32;
            canvas.rounded_rect(Rect::new(x, area.bottom() - height, step - 1.0, height), 0.0, INFO);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_follow_the_counters_and_a_silence_is_noticed() {
        let (mut monitor, mut stats) = (NetworkMonitor::default(), Stats::default());
        for frame in 0..2000 {
            stats.snapshots = frame.min(1800) * 2 / 5;
            monitor.sample(Duration::from_millis(frame * 20), stats);
            if frame == 1800 {
                assert!((monitor.per_second(|sample| sample.stats.snapshots) - 20.0).abs() < 0.5);
                assert_eq!(monitor.per_second(|sample| sample.frames).round(), 50.0);
            }
            assert!(frame > 1800 || !monitor.is_stalled());
        }
        assert!(monitor.is_stalled());
        assert_eq!(monitor.samples.len(), MAX_SAMPLES);
    }
}
