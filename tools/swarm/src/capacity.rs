//! Stepping the load up, to find the most clients that a server keeps at its full rate of snapshots.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use krait_proto::transport::Reason;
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
    pub limited_by: Option<Limiter>,
    pub steps: Vec<Report>,
}

/// What ended a search before its last load had held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limiter {
    /// Or the path to it.
    Server,
    /// The server's limit on seats, or on connections from one address.
    Settings,
    Swarm,
    Interrupt,
}

impl Limiter {
    /// For a load that did not hold. A slow swarm explains neither a desync nor a refusal by a setting.
    fn of(report: &Report) -> Self {
        let settings = [Reason::Full, Reason::TooManyFromAddress].map(|reason| reason.to_string());
        let is_setting = |cause: &String| settings.iter().any(|setting| cause.contains(setting));
        if report.desyncs > 0 {
            Self::Server
        } else if report.failed_join_causes.keys().any(is_setting) {
            Self::Settings
        } else if report.swarm_was_bottleneck {
            Self::Swarm
        } else {
            Self::Server
        }
    }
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
pub fn step_up(
    step: u32,
    most: u32,
    mut measure: impl FnMut(u32) -> Result<Option<Report>>,
) -> Result<Capacity> {
    let mut found = Capacity::default();
    while found.capacity < most && found.limit.is_none() {
        let Some(report) = measure(found.capacity.saturating_add(step).min(most))? else {
            let limit = Some("the search was interrupted".into());
            return Ok(Capacity { limit, limited_by: Some(Limiter::Interrupt), ..found });
        };
        found.limit = shortfall(&report).map(|why| format!("at {} clients, {why}", report.clients));
        match found.limit {
            Some(_) => found.limited_by = Some(Limiter::of(&report)),
            None => found.capacity = report.clients,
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
    /// What limited it, as a clause.
    pub fn verdict(&self) -> &'static str {
        match self.limited_by {
            None => "the server's limit was never reached",
            Some(Limiter::Server) => "the limit was the server, or the path to it",
            Some(Limiter::Settings) => "the limit was a setting of the server, not its speed",
            Some(Limiter::Swarm) => "the limit was the swarm itself, not the server",
            Some(Limiter::Interrupt) => "no limit had been reached",
        }
    }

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
        write!(out, "\nthe server held {} clients; {limit}\n{}", self.capacity, self.verdict())
    }
}

#[cfg(test)]
mod tests {
    use krait_proto::client::Disconnect;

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
    fn it_says_what_the_limit_was() {
        let limited_by = |last: Option<Report>| {
            let mut steps = [Some(report(10, 20)), last].into_iter();
            let found = step_up(10, 20, |_| Ok(steps.next().unwrap())).unwrap();
            serde_json::to_value(found).unwrap()["limited_by"].as_str().map(str::to_owned)
        };
        let saturated = |rate| Report { swarm_was_bottleneck: true, ..report(20, rate) };
        let refused = |why: Reason| {
            let failed_join_causes = [(Disconnect::Ended(why).to_string(), 3)].into();
            Some(Report { failed_join_causes, ..saturated(20) })
        };
        for (last, expected) in [
            (Some(report(20, 19)), Some("server")),
            (Some(saturated(19)), Some("swarm")),
            (Some(Report { desyncs: 1, ..saturated(19) }), Some("server")),
            (refused(Reason::Full), Some("settings")),
            (refused(Reason::TooManyFromAddress), Some("settings")),
            (Some(saturated(20)), None),
            (None, Some("interrupt")),
        ] {
            assert_eq!(limited_by(last).as_deref(), expected);
        }
    }

    #[test]
    fn the_full_rate_in_bursts_does_not_hold() {
        let mut bursty = report(10, 20);
        bursty.snapshot_gap_ms.record(Duration::from_millis(200));
        assert_eq!(shortfall(&bursty).unwrap(), "1% of the gaps between snapshots were 200 ms or more");
    }
}
