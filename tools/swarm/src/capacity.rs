//! Stepping the load up, to find the most clients that a server keeps at its full rate of snapshots.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use crate::plan::Plan;
use crate::report::Report;
use crate::run::run;

/// A load holds when clients get this share of the snapshots that the rules promise...
const LEAST_SHARE: f64 = 0.99;
/// ...and 99% of them come within this many intervals of the one before.
const MOST_INTERVALS: f64 = 1.5;
/// Between two steps, for the server to free the seats of the first.
const REST: Duration = Duration::from_secs(1);

#[derive(Debug, Default, Serialize)]
pub struct Capacity {
    /// The most clients that held, or 0.
    pub capacity: u32,
    /// Why the last step did not hold, unless it did.
    pub limit: Option<String>,
    pub steps: Vec<Report>,
}

/// Makes a whole run of each step, so that each starts from an empty room.
pub fn find(plan: &Plan, step: u32, interrupted: &AtomicBool) -> Result<Capacity> {
    step_up(step, plan.clients, |clients| {
        thread::sleep(if clients > step { REST } else { Duration::ZERO });
        eprintln!("trying {clients} clients");
        let report = run(&Plan { clients, ..plan.clone() }, interrupted)?;
        Ok(Some(report).filter(|_| !interrupted.load(Relaxed)))
    })
}

/// `measure` gives nothing for a step that was cut short.
fn step_up(step: u32, most: u32, mut measure: impl FnMut(u32) -> Result<Option<Report>>) -> Result<Capacity> {
    let mut found = Capacity::default();
    while found.capacity < most && found.limit.is_none() {
        let Some(report) = measure(found.capacity.saturating_add(step).min(most))? else {
            return Ok(Capacity { limit: Some("the search was interrupted".into()), ..found });
        };
        found.limit = shortfall(&report).map(|why| format!("at {} clients, {why}", report.clients));
        if found.limit.is_none() {
            found.capacity = report.clients;
        }
        found.steps.push(report);
    }
    Ok(found)
}

/// Why a load did not hold, unless it did.
fn shortfall(report: &Report) -> Option<String> {
    let (rate, promised) = (report.snapshots_per_client_s, report.promised_snapshots_per_s);
    let gap_ms = report.snapshot_gap_ms.quantile_ms(0.99);
    if let Some(fault) = report.faults().into_iter().next() {
        Some(fault)
    } else if rate == 0.0 || rate < LEAST_SHARE * promised {
        Some(format!("each got {rate:.2} of {promised} snapshots a second"))
    } else {
        (gap_ms > MOST_INTERVALS * 1000.0 / promised)
            .then(|| format!("1% of the gaps between snapshots were {gap_ms:.0} ms or more"))
    }
}

impl Capacity {
    /// Finding a limit is what was asked for. Only a desync, or no load that holds, is a failure.
    pub fn faults(&self) -> Vec<String> {
        let failed = self.capacity == 0 || self.steps.iter().any(|step| step.desyncs > 0);
        self.limit.iter().filter(|_| failed).cloned().collect()
    }
}

impl fmt::Display for Capacity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "clients  snapshots/s  gap p99 ms  round trip p99 ms  down B/s  swarm cores")?;
        for step in &self.steps {
            writeln!(
                out,
                "{:>7}{:>13.2}{:>12.1}{:>19.1}{:>10.0}{:>13.2}",
                step.clients,
                step.snapshots_per_client_s,
                step.snapshot_gap_ms.quantile_ms(0.99),
                step.rtt_ms.quantile_ms(0.99),
                step.down_bytes_per_client_s,
                step.swarm_cpu_cores
            )?;
        }
        let limit = self.limit.as_deref().unwrap_or("no more were tried");
        write!(out, "\nthe server held {} clients; {limit}", self.capacity)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tests::report;

    /// The loads tried, the capacity, and whether the search failed, on a server that slows past `limit`.
    fn search(step: u32, most: u32, limit: u32) -> (Vec<u32>, u32, bool) {
        let measure = |clients| Ok(Some(report(clients, if clients <= limit { 20 } else { 19 })));
        let found = step_up(step, most, measure).unwrap();
        (found.steps.iter().map(|step| step.clients).collect(), found.capacity, !found.faults().is_empty())
    }

    #[test]
    fn it_stops_at_the_first_load_that_does_not_hold() {
        assert_eq!(search(100, 1000, 250), (vec![100, 200, 300], 200, false));
        assert_eq!(search(100, 250, 9999), (vec![100, 200, 250], 250, false));
        assert_eq!(search(100, 1000, 50), (vec![100], 0, true));
    }

    #[test]
    fn the_full_rate_in_bursts_does_not_hold() {
        let mut bursty = report(10, 20);
        bursty.snapshot_gap_ms.record(Duration::from_millis(200));
        assert_eq!(shortfall(&bursty).unwrap(), "1% of the gaps between snapshots were 200 ms or more");
    }
}
