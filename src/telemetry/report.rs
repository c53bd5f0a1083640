//! The summary of a run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::timings::Durations;
use super::{Counters, LoopTotals, Percentiles, Timings};
use crate::profile::Phase;

/// What `--report` writes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Ticks played.
    pub ticks: u64,
    /// Ticks that fell due during a stall and were never played.
    pub dropped_ticks: u64,
    /// Ticks in which the room shed load.
    pub degraded_ticks: u64,
    /// The most players at once.
    pub peak_players: u64,
    /// Clients seated.
    pub joins: u64,
    /// Requests to join that were turned down.
    pub refusals: u64,
    /// Snapshots sent to all clients.
    pub snapshots_sent: u64,
    /// All of a tick's work, receiving and sending included.
    pub tick_us: Percentiles,
    /// The same by phase.
    pub phases_us: BTreeMap<&'static str, Percentiles>,
    /// Each phase's mean. Unlike percentiles, these add up to the tick's.
    pub phase_mean_us: BTreeMap<&'static str, f64>,
    /// UDP payload sent to clients, by what it was spent on.
    pub down_bytes: BTreeMap<&'static str, u64>,
    /// UDP payload received from anyone.
    pub up_bytes: u64,
    /// Datagrams dropped, by reason.
    pub rejected_datagrams: BTreeMap<&'static str, u64>,
    /// Datagrams that the kernel dropped before the server could read them. Only Linux tells.
    pub kernel_dropped_datagrams: u64,
}

impl Report {
    pub(super) fn new(timings: &Timings, totals: LoopTotals, counters: &Counters) -> Self {
        Self {
            ticks: totals.ticks,
            dropped_ticks: totals.dropped_ticks,
            degraded_ticks: counters.degraded_ticks,
            peak_players: counters.peak_players,
            joins: counters.joins,
            refusals: counters.refusals,
            snapshots_sent: counters.snapshots_sent,
            tick_us: timings.tick.percentiles(),
            phases_us: timings.by_phase(&Phase::ALL, Durations::percentiles),
            phase_mean_us: timings.by_phase(&Phase::ALL, Durations::mean_us),
            down_bytes: counters.traffic.bytes_by_kind().into(),
            up_bytes: counters.bytes_received,
            rejected_datagrams: counters.rejected_by_reason().collect(),
            kernel_dropped_datagrams: totals.kernel_drops(),
        }
    }
}
