//! Reports as one page that needs no other file, no script and no network.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::capacity::{Capacity, Limiter};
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
    let faults = report.faults();
    let verdict = html! {
        @for fault in &faults { p.verdict.bad { (sentence(fault)) } }
        @if report.swarm_was_bottleneck {
            p.verdict.unsure { strong { "The limit was the swarm itself." } " " (sentence(BOTTLENECK)) }
        }
        p { "This is one load, so it does not give the capacity. " code { "--step" } " finds that." }
    };
    page(plan, &headline, verdict, figures_of_run(report), plots)
}

fn figures_of_run(report: &Report) -> Markup {
    let Report { connected, clients, ramp_s, disconnects, rejoins, deaths, respawns, desyncs, .. } = report;
    let (down, up) = (report.down_bytes_per_client_s, report.up_bytes_per_client_s);
    let (rate, promised) = (report.snapshots_per_client_s, report.promised_snapshots_per_s);
    let facts = [
        ("Joined", format!("{connected} of {clients} in {ramp_s:.2} s")),
        ("Connections", format!("{disconnects} disconnected, {rejoins} joined again")),
        ("Play", format!("{deaths} deaths and {respawns} respawns in {:.1}\u{a0}s", report.measured_s)),
        ("Snapshots", format!("{rate:.2} of {promised} a second each")),
        ("Checksums", format!("{} verified, {desyncs} desyncs", report.verified_snapshots)),
        ("Traffic", format!("{down:.0} B/s down and {up:.0} B/s up, each")),
        ("Swarm's CPU", format!("{:.2} cores", report.swarm_cpu_cores)),
    ];
    html! {
        dl { @for (name, value) in facts { dt { (name) } dd { (value) } } }
        table {
            tr { @for title in ["Milliseconds", "p50", "p99", "p99.9", "max"] { th scope="col" { (title) } } }
            @for (name, times) in report.times() {
                tr {
                    th scope="row" { (name) }
                    @for quantile in [0.5, 0.99, 0.999, 1.0] { td { (format!("{:.1}", times.quantile_ms(quantile))) } }
                }
            }
        }
    }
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
    let headline = match (found.capacity, found.limited_by) {
        (0, Some(Limiter::Swarm | Limiter::Interrupt)) => "No load held, so the capacity is not known".into(),
        (most @ 0, _) | (most, Some(Limiter::Server)) => format!("The server held {most} clients"),
        (most, _) => format!("The server held {most} clients, and may hold more"),
    };
    page(plan, &headline, verdict_of_capacity(plan, found), figures_of_capacity(found), plots)
}

fn verdict_of_capacity(plan: &Plan, found: &Capacity) -> Markup {
    let cores = found.steps.last().map_or(0.0, |step| step.swarm_cpu_cores);
    let advice = html! {
        @match found.limited_by {
            None => { "Every load held. Raise " code { "--clients" } " to find the limit." }
            Some(Limiter::Server) => "The server's dashboard shows where its time went.",
            Some(Limiter::Settings) => {
                "Raise its " code { "max_players" } ", or add this machine to its " code { "trusted_addresses" } "."
            }
            Some(Limiter::Swarm) => {
                "It could not keep up, on " (format!("{cores:.2}")) " cores with " code { "--threads " (plan.threads) }
                ". Give it free cores and more threads, and run it again."
            }
            Some(Limiter::Interrupt) => "Run it to the end to find the limit.",
        }
    };
    let has_failed = !found.faults().is_empty();
    html! {
        div.verdict.bad[has_failed].unsure[!has_failed && found.limited_by != Some(Limiter::Server)] {
            strong { (sentence(found.verdict())) }
            @if let Some(limit) = &found.limit { p { (sentence(limit)) } }
            p { (advice) }
        }
    }
}

fn figures_of_capacity(found: &Capacity) -> Markup {
    let titles =
        ["Clients", "Held", "Snapshots a second", "Gap p99, ms", "Round trip p99, ms", "Swarm cores"];
    html! {
        table.steps {
            tr { @for title in titles { th scope="col" { (title) } } }
            @for step in &found.steps {
                @let has_held = step.clients <= found.capacity;
                tr.failed[!has_held] {
                    th scope="row" { (step.clients) }
                    td { @if has_held { "yes" } @else { "no" } }
                    td { (format!("{:.2}", step.snapshots_per_client_s)) }
                    td { (format!("{:.1}", step.snapshot_gap_ms.quantile_ms(0.99))) }
                    td { (format!("{:.1}", step.rtt_ms.quantile_ms(0.99))) }
                    td { (format!("{:.2}", step.swarm_cpu_cores)) }
                }
            }
        }
    }
}

/// With a capital letter and a full stop.
fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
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

fn page(plan: &Plan, headline: &str, verdict: Markup, figures: Markup, plots: Markup) -> Markup {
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
                (verdict)
                p.setup {
                    "krait-swarm " (env!("CARGO_PKG_VERSION")) " against " (plan.server) " for " (plan.seconds) "\u{a0}s, "
                    (format!("{:?}", plan.pattern).to_lowercase()) " pattern"
                    @if plan.impairment().is_some() {
                        ", with " (plan.loss) "% loss and " (plan.delay) " ± " (plan.jitter) " ms of delay each way"
                    }
                }
                main { (figures) (plots) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capacity::step_up;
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

    /// What the page says before its first figure, when 100 clients hold and the run of 200 gives `last`.
    fn opening(last: Report) -> String {
        let mut steps = [report(100, 20), last].into_iter();
        let found = step_up(100, 200, |_| Ok(steps.next())).unwrap();
        let page = of_capacity(&plan("").unwrap(), &found).into_string();
        page[page.find("<body>").unwrap()..page.find("<main>").unwrap()].to_owned()
    }

    #[test]
    fn the_capacity_and_what_limited_it_come_first() {
        let saturated = Report { swarm_was_bottleneck: true, ..report(200, 15) };
        for (last, headline, verdict, detail) in [
            (
                report(200, 15),
                "100 clients",
                "The limit was the server",
                "At 200 clients, each got 15.00 of 20",
            ),
            (saturated, "100 clients, and may hold more", "The limit was the swarm itself", "--threads 1"),
            (report(200, 20), "200 clients, and may hold more", "limit was never reached", "--clients"),
        ] {
            let opening = opening(last);
            assert!(opening.starts_with(&format!("<body><h1>The server held {headline}</h1>")), "{opening}");
            assert!(opening.contains(verdict) && opening.contains(detail), "{opening}");
        }
    }

    #[test]
    fn a_swarm_too_slow_for_the_first_load_gives_no_capacity() {
        let saturated = |clients| Ok(Some(Report { swarm_was_bottleneck: true, ..report(clients, 15) }));
        let page = of_capacity(&plan("").unwrap(), &step_up(100, 200, saturated).unwrap()).into_string();
        assert!(page.contains("the capacity is not known</h1>") && page.contains("the swarm itself"));
    }

    #[test]
    fn one_load_blames_the_swarm_only_if_it_could_not_keep_up() {
        for swarm_was_bottleneck in [false, true] {
            let page = of_run(&plan("").unwrap(), &Report { swarm_was_bottleneck, ..report(5, 15) });
            assert_eq!(page.0.contains("The limit was the swarm itself"), swarm_was_bottleneck);
        }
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
