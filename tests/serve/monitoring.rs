//! Health, metrics and profiles.

use std::io::Read;
use std::net::{TcpStream, UdpSocket};
use std::ops::ControlFlow;
use std::sync::mpsc::channel;

use hdrhistogram::serialization::interval_log::{IntervalLogIterator, LogEntry};
use krait_server::{Server, Settings};
use serde_json::Value;

use crate::harness::{Folder, eventually, request};

fn metric(text: &str, series: &str) -> f64 {
    let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in {text}")).parse().unwrap()
}

#[test]
fn health_fails_while_the_tick_stalls_and_the_figures_still_come() {
    let mut settings = Settings::default();
    (settings.bind, settings.http) = ("127.0.0.1:0".parse().unwrap(), "127.0.0.1:0".parse().unwrap());
    let mut server = Server::bind(settings).unwrap();
    let http = server.open_http().unwrap().to_string();
    let (tick, permits) = channel();
    let wait = move |_: &mut _| permits.recv().unwrap_or(ControlFlow::Break(()));
    let running = std::thread::spawn(|| server.run(wait));
    let status = |path| request("GET", &http, path, "").0;

    eventually("bad health", || (status("/healthz") == 503).then_some(()));
    assert_eq!([status("/"), status("/stats.json")], [200; 2]);
    assert!(metric(&request("GET", &http, "/metrics", "").1, "krait_tick_age_seconds") >= 2.0);
    tick.send(ControlFlow::Continue(())).unwrap();
    eventually("good health", || (status("/healthz") == 200).then_some(()));
    drop(tick);
    assert_eq!(running.join().unwrap().unwrap().ticks, 2);
}

#[test]
fn metrics_count_what_happened() {
    let folder = Folder::with(&[]);
    let krait = folder.serve("--bots 0 --world 100000 --seed 1");
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"?", &krait.udp).unwrap();
    let mut client = krait.join("Viper", None);
    let text = eventually("a round trip", || {
        client.update();
        Some(krait.get("/metrics").1).filter(|text| metric(text, "krait_client_rtt_seconds_count") > 0.0)
    });
    let value = |series: &str| metric(&text, &format!("krait_{series}"));

    let ones = ["players", "snakes", "joins_total", "rejected_datagrams_total{reason=\"malformed\"}"];
    assert_eq!((ones.map(value), value("bots")), ([1.0; 4], 0.0));
    let counts = ["tick_duration_seconds_count", "tick_phase_duration_seconds_count{phase=\"move\"}"];
    assert_eq!(counts.map(value), [value("ticks_total"); 2]);
    assert!(value("sent_bytes_total{kind=\"header\"}") > 0.0);
    assert!(text.lines().all(|line| line.starts_with("krait_") || line.starts_with('#')));
}

#[test]
fn bad_requests_and_idle_connections_are_refused_and_the_server_goes_on() {
    let folder = Folder::with(&[]);
    let krait = folder.serve("--bots 20");
    for (path, status) in [("/nothing", 404), ("/dashboard/live/x", 400), ("/dashboard/map/-1/0/0", 400)] {
        assert_eq!(krait.get(path).0, status, "{path}");
    }
    assert_eq!(request("POST", &krait.http, "/stats.json", "").0, 405);
    assert_eq!(krait.json("/dashboard/map/4294967295/0/0")["side"], 1);

    let mut idle: Vec<_> = (0..257).map(|_| TcpStream::connect(&krait.http).unwrap()).collect();
    assert_eq!(idle[256].read(&mut [0]).unwrap(), 0);
    idle.iter_mut().for_each(|stream| _ = stream.shutdown(std::net::Shutdown::Write));
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);
    assert_eq!(krait.get("/healthz").0, 200);
}

#[test]
fn the_trace_and_the_histogram_log_agree_with_the_report() {
    let folder = Folder::with(&[]);
    let (code, _, errors) = folder.run("--seconds 1.5 --report report --trace trace --histogram-log ticks");
    assert_eq!(code, 0, "{errors}");
    let (report, trace, log) = (folder.json("report"), folder.json("trace"), folder.read("ticks"));

    let named = |category: &str, name: &str| -> Vec<&Value> {
        trace
            .as_array()
            .unwrap()
            .iter()
            .filter(|slice| slice["cat"] == category && slice["name"] == name)
            .collect()
    };
    let (ticks, moves) = (named("tick", "tick"), named("phase", "move"));
    assert_eq!([&report["ticks"]; 2], [ticks.len(), moves.len()]);
    let ends = |slice: &Value| {
        let [start, length] = ["ts", "dur"].map(|key| slice[key].as_f64().unwrap());
        (start, start + length)
    };
    for (tick, phase) in ticks.into_iter().zip(moves) {
        assert!(
            tick["tid"] == phase["tid"] && ends(tick).0 <= ends(phase).0 && ends(phase).1 <= ends(tick).1
        );
    }

    let longest_us = |tag: Option<&str>| {
        let maxima = IntervalLogIterator::new(log.as_bytes()).filter_map(|entry| match entry.unwrap() {
            LogEntry::Interval(interval) if interval.tag().as_deref() == tag => Some(interval.max() * 1e3),
            _ => None,
        });
        maxima.fold(0.0, f64::max)
    };
    for (tag, figures) in [(None, &report["tick_us"]), (Some("move"), &report["phases_us"]["move"])] {
        assert!(
            (longest_us(tag) - figures["max"].as_f64().unwrap()).abs() <= 1.0,
            "{tag:?}: {figures}\n{log}"
        );
    }
}
