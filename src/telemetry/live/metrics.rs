//! The metrics for Prometheus. Every label's values come from a fixed list, and none from a player.

use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::RunInfo;
use crate::profile::Phase;
use crate::room::{Event, Traffic};
use crate::server::relay::WebRefusal;
use crate::telemetry::TickSample;

type Label = [(&'static str, &'static str); 1];

/// In seconds. The tick's budget is added, so that the share of ticks over it is exact.
const TICK_BOUNDS: [f64; 19] = [
    5e-5, 1e-4, 2e-4, 3e-4, 5e-4, 75e-5, 1e-3, 15e-4, 2e-3, 3e-3, 4e-3, 6e-3, 8e-3, 0.012, 0.025, 0.05, 0.1,
    0.25, 1.0,
];
const PHASE_BOUNDS: [f64; 12] = [1e-5, 25e-6, 5e-5, 1e-4, 25e-5, 5e-4, 1e-3, 2e-3, 4e-3, 8e-3, 0.016, 0.05];
const RTT_BOUNDS: [f64; 12] = [0.001, 0.005, 0.01, 0.02, 0.035, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1.0];
const LOSS_BOUNDS: [f64; 7] = [0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5];

/// What is gathered tick by tick. All else is read off the latest sample at a scrape.
pub(super) struct Metrics {
    tick: Histogram,
    phases: Family<Label, Histogram>,
    rtt: Histogram,
    loss: Histogram,
    leaves: Family<Label, Counter>,
    /// The most so far of each kind. Some are differences, which can dip, and a counter must not.
    sent_bytes: [(&'static str, u64); 8],
    over_budget: u64,
    budget_s: f64,
}

impl Metrics {
    pub fn new(tick_rate: u16) -> Self {
        let budget_s = 1.0 / f64::from(tick_rate);
        let mut tick_bounds = [&TICK_BOUNDS[..], &[budget_s]].concat();
        tick_bounds.sort_by(f64::total_cmp);
        tick_bounds.dedup();
        let leaves = Family::<Label, Counter>::default();
        // A series that starts at 0 shows its first step in `rate`.
        for reason in ["left", "timed_out", "too_slow", "kicked", "banned", "idle"] {
            leaves.get_or_create(&[("reason", reason)]).inc_by(0);
        }
        Self {
            tick: Histogram::new(tick_bounds),
            phases: Family::new_with_constructor(|| Histogram::new(PHASE_BOUNDS)),
            rtt: Histogram::new(RTT_BOUNDS),
            loss: Histogram::new(LOSS_BOUNDS),
            leaves,
            sent_bytes: Traffic::default().bytes_by_kind(),
            over_budget: 0,
            budget_s,
        }
    }

    pub fn record(&mut self, TickSample { stopwatch, census, .. }: &TickSample) {
        let total_s = stopwatch.total().as_secs_f64();
        self.tick.observe(total_s);
        self.over_budget += u64::from(total_s > self.budget_s);
        for phase in Phase::ALL {
            self.phases
                .get_or_create(&[("phase", phase.name())])
                .observe(stopwatch.phase(phase).as_secs_f64());
        }
        for (most, now) in self.sent_bytes.iter_mut().zip(census.counters.traffic.bytes_by_kind()) {
            most.1 = most.1.max(now.1);
        }
        for link in census.links.iter().flatten() {
            self.rtt.observe(link.rtt.as_secs_f64());
            self.loss.observe(link.loss.into());
        }
    }

    pub fn record_event(&self, event: &Event) {
        if let Event::Left { reason, .. } = event {
            self.leaves.get_or_create(&[("reason", reason.name())]).inc();
        }
    }

    pub fn encode(&self, info: &RunInfo, latest: &TickSample) -> String {
        let mut registry = Registry::with_prefix("krait");
        for (name, help, histogram) in [
            ("tick_duration_seconds", "All of a tick's work, receiving and sending included", &self.tick),
            ("client_rtt_seconds", "Smoothed round trips, of a few clients in turn each tick", &self.rtt),
            ("client_loss_ratio", "The share of recent datagrams that those clients lost", &self.loss),
        ] {
            registry.register(name, help, histogram.clone());
        }
        registry.register("tick_phase_duration_seconds", "A tick's work by phase", self.phases.clone());
        self.add_counters(&mut registry, latest);
        self.add_gauges(&mut registry, info, latest);
        let mut text = String::new();
        prometheus_text::encode(&mut text, &registry).expect("a string takes any text");
        text
    }

    fn add_counters(&self, registry: &mut Registry, TickSample { census, totals, .. }: &TickSample) {
        let counters = &census.counters;
        for (name, help, count) in [
            ("ticks", "Ticks played", totals.ticks),
            ("ticks_over_budget", "Ticks that took longer than they last", self.over_budget),
            (
                "ticks_dropped",
                "Ticks that fell due during a stall and were never played",
                totals.dropped_ticks,
            ),
            ("ticks_degraded", "Ticks in which the room shed load", counters.degraded_ticks),
            ("joins", "Clients seated", counters.joins),
            ("joins_refused", "Requests to join that were turned down", counters.refusals),
            ("deaths", "Deaths of snakes, bots included", totals.deaths),
            ("snapshots_sent", "Snapshots sent", counters.snapshots_sent),
            ("received_datagrams", "Datagrams received from anyone", counters.datagrams_received),
            ("received_bytes", "UDP payload received from anyone", counters.bytes_received),
            ("events_missed", "Events that are missing from the event stream", totals.missed_events),
            (
                "web_dropped_datagrams",
                "Datagrams that a slow WebSocket, a fast sender or a full queue lost",
                totals.web.dropped,
            ),
        ] {
            registry.register(name, help, ConstCounter::new(count));
        }
        let drops = [("game", totals.faults.kernel_drops), ("webtransport", totals.web.kernel_drops)];
        let drops = labelled("socket", drops.map(|(socket, count)| (socket, count.into())));
        registry.register(
            "kernel_dropped_datagrams",
            "Datagrams that the kernel dropped before they were read",
            drops,
        );
        let cpu_wait = ConstCounter::new(totals.cpu_wait.as_secs_f64());
        registry.register(
            "cpu_wait_seconds",
            "The time for which the tick was ready to run and had no CPU",
            cpu_wait,
        );
        registry.register("leaves", "Seats given up", self.leaves.clone());
        let sent = labelled("kind", self.sent_bytes);
        registry.register("sent_bytes", "UDP payload sent to clients", sent);
        let rejected = labelled("reason", counters.rejected_by_reason());
        registry.register("rejected_datagrams", "Datagrams received and dropped", rejected);
        let faults = totals.faults;
        let faults = [
            ("unreachable", faults.unreachable),
            ("buffer_full", faults.buffer_full),
            ("other", faults.other),
        ];
        registry.register("socket_errors", "Failed sends and receives", labelled("kind", faults));
        let refusals = labelled("reason", WebRefusal::NAMES.into_iter().zip(totals.web.refusals));
        registry.register("web_refusals", "Browsers' connections that a limit refused or closed", refusals);
    }

    fn add_gauges(&self, registry: &mut Registry, info: &RunInfo, latest: &TickSample) {
        let census = &latest.census;
        for (name, help, value) in [
            ("players", "Seats that players hold", census.players as f64),
            ("max_players", "Seats for players", census.max_players.into()),
            ("spectators", "Seats that spectators hold", census.spectators as f64),
            ("snakes", "Living snakes", census.snakes as f64),
            ("bots", "Living snakes that are bots", census.bots as f64),
            ("pellets", "Pellets in the world", census.pellets as f64),
            ("strain", "0 is normal, 1 thins snapshots, 2 also refuses joins", (census.strain as u8).into()),
            ("draining", "1 once the room takes no newcomers", census.draining.into()),
            ("tick_budget_seconds", "How long a tick lasts", self.budget_s),
            ("tick_age_seconds", "The time since a tick last ended", latest.stopwatch.idle().as_secs_f64()),
            ("uptime_seconds", "The time from the first tick to the last", latest.at.as_secs_f64()),
        ] {
            registry.register(name, help, ConstGauge::<f64>::new(value));
        }
        let (web, open) = (latest.totals.web, Family::<Label, Gauge>::default());
        for (transport, count) in [("webtransport", web.webtransport), ("websocket", web.websocket)] {
            open.get_or_create(&[("transport", transport)]).set(count.into());
        }
        registry.register("web_connections", "Browsers' connections that carry datagrams", open);
        let build = Family::<Label, Gauge>::default();
        build.get_or_create(&[("version", info.version)]).set(1);
        registry.register("build_info", "Always 1", build);
    }
}

fn labelled(
    label: &'static str,
    counts: impl IntoIterator<Item = (&'static str, u64)>,
) -> Family<Label, Counter> {
    let family = Family::<Label, Counter>::default();
    for (value, count) in counts {
        family.get_or_create(&[(label, value)]).inc_by(count);
    }
    family
}
