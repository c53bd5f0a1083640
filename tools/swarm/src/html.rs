//! Reports as one page that needs no other file, no script and no network.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::capacity::Capacity;
use crate::counters::{Slice, TimeHistogram};
use crate::plan::Plan;
use crate::plot::{Axis, plot};
use crate::report::{BOTTLENECK, Report};

pub fn of_run(plan: &Plan, report: &Report) -> Markup {
    let seconds = Axis::of("seconds");
    let over_time = |name: &'static str, value: &dyn Fn(&Slice) -> f64| {
        (name, report.timeline.iter().map(|(end_s, slice)| (*end_s, value(slice))).collect())
    };
    let rates = [
        over_time("received", &|slice| slice.per_client_s(slice.snapshots)),
        over_time("promised", &|_| report.promised_snapshots_per_s),
    ];
    let gaps = [over_time("longest", &|slice| slice.longest_gap.as_secs_f64() * 1000.0)];
    let traffic = [
        over_time("down", &|slice| slice.per_client_s(slice.down_bytes)),
        over_time("up", &|slice| slice.per_client_s(slice.up_bytes)),
    ];
    let seated = [over_time("clients", &|slice| slice.seated.div_duration_f64(plan.slice()))];
    let percentiles =
        Axis { title: "percentile", label: |&nines| ((100.0 * quantile(nines)) as f32).to_string() };
    let [playing @ .., joining] = report.times().map(|(name, times)| (name, by_nines(times)));

    let plots = html! {
        (plot("Snapshots to each client", &seconds, "a second", &rates))
        (plot("Longest gap between snapshots", &seconds, "ms", &gaps))
        (plot("Traffic of each client", &seconds, "B/s", &traffic))
        (plot("Clients in the room", &seconds, "clients", &seated))
        (plot("Latency", &percentiles, "ms", &playing))
        (plot("Time to join", &percentiles, "ms", &[joining]))
    };
    let headline =
        format!("{} clients got {:.2} snapshots a second", report.connected, report.snapshots_per_client_s);
    page(plan, &headline, &warnings(report.faults(), Some(report)), &report.to_string(), plots)
}

pub fn of_capacity(plan: &Plan, found: &Capacity) -> Markup {
    let clients = Axis::of("clients");
    let by_load = |name: &'static str, value: &dyn Fn(&Report) -> f64| {
        (name, found.steps.iter().map(|step| (step.clients.into(), value(step))).collect())
    };
    let rates = [
        by_load("received", &|step| step.snapshots_per_client_s),
        by_load("promised", &|step| step.promised_snapshots_per_s),
    ];
    let times = [
        by_load("round trip", &|step| step.rtt_ms.quantile_ms(0.99)),
        by_load("snapshot gap", &|step| step.snapshot_gap_ms.quantile_ms(0.99)),
    ];
    let traffic = [
        by_load("down", &|step| step.down_bytes_per_client_s),
        by_load("up", &|step| step.up_bytes_per_client_s),
    ];
    let plots = html! {
        (plot("Snapshots to each client", &clients, "a second", &rates))
        (plot("Latency, 99th percentile", &clients, "ms", &times))
        (plot("Traffic of each client", &clients, "B/s", &traffic))
        (plot("The swarm's own CPU", &clients, "cores", &[by_load("CPU", &|step| step.swarm_cpu_cores)]))
    };
    let headline = format!("The server held {} clients", found.capacity);
    page(plan, &headline, &warnings(found.faults(), found.steps.last()), &found.to_string(), plots)
}

/// One nine is the 90th percentile, and two are the 99th.
fn quantile(nines: f64) -> f64 {
    1.0 - 0.1_f64.powf(nines)
}

/// A distribution as points whose x is the number of nines in the percentile.
fn by_nines(times: &TimeHistogram) -> Vec<(f64, f64)> {
    let nines = (0..=80).map(|step| f64::from(step) / 20.0);
    nines.map(|nines| (nines, times.quantile_ms(quantile(nines)))).collect()
}

fn warnings(mut faults: Vec<String>, last: Option<&Report>) -> Vec<String> {
    faults.extend(last.filter(|report| report.swarm_was_bottleneck).map(|_| BOTTLENECK.into()));
    faults
}

fn page(plan: &Plan, headline: &str, warnings: &[String], summary: &str, plots: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "krait-swarm: " (headline) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (headline) }
                p {
                    "krait-swarm " (env!("CARGO_PKG_VERSION")) " against " (plan.server) " for " (plan.seconds) " s, "
                    (format!("{:?}", plan.pattern).to_lowercase()) " pattern"
                    @if plan.impairment().is_some() {
                        ", with " (plan.loss) "% loss and " (plan.delay) " ± " (plan.jitter) " ms of delay each way"
                    }
                }
                @for warning in warnings { p.warning { (warning) } }
                pre { (summary) }
                main { (plots) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::tests::plan;
    use crate::report::Timing;
    use crate::report::tests::report;

    #[test]
    fn a_cause_stays_text() {
        let mut report = report(5, 20);
        report.disconnect_causes.insert("<b>gone</b>".into(), 1);
        let page = of_run(&plan("").unwrap(), &report).into_string();
        assert!(page.contains("&lt;b&gt;gone") && !page.contains("<b>"));
    }

    #[test]
    fn a_run_that_measured_nothing_still_has_a_sound_page() {
        let (plan, timing) = (plan("").unwrap(), Timing { ramp: Default::default(), cpu_cores: 0.0 });
        let nothing = Report::new(&plan, Default::default(), timing);
        for page in [of_run(&plan, &nothing), of_capacity(&plan, &Capacity::default())] {
            assert!(page.0.contains("<svg") && !page.0.contains("NaN") && !page.0.contains("inf"));
        }
    }
}
