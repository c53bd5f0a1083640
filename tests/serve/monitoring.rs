//! Health, metrics, the dashboard's routes and profiles.

use std::io::Read;
use std::net::{TcpStream, UdpSocket};
use std::ops::ControlFlow;
use std::sync::mpsc::channel;

use hdrhistogram::serialization::interval_log::{IntervalLogIterator, LogEntry};
use krait_proto::client::Event;
use krait_server::{Server, Settings};
use serde_json::{Value, json};

use crate::harness::{Folder, Krait, eventually, hear, request};

fn metric(text: &str, series: &str) -> f64 {
    let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in {text}")).parse().unwrap()
}

/// The status and the answer.
fn search(krait: &Krait, query: &[u8]) -> (u16, Value) {
    let agent = ureq::config::Config::builder().http_status_as_error(false).proxy(None).build().new_agent();
    let mut response = agent.post(format!("http://{}/dashboard/players", krait.http)).send(query).unwrap();
    let answer = serde_json::from_reader(response.body_mut().as_reader()).unwrap_or_default();
    (response.status().as_u16(), answer)
}

#[test]
fn health_fails_while_the_tick_stalls_and_the_figures_still_come() {
    let mut settings = Settings::default();
    (settings.bind, settings.http) = ("127.0.0.1:0".parse().unwrap(), "127.0.0.1:0".parse().unwrap());
    // Ticks that are dropped are then counted by the very next one.
    settings.network.catch_up_ticks = 1;
    let mut server = Server::bind(settings).unwrap();
    let http = server.open_http().unwrap().to_string();
    let (tick, permits) = channel();
    let wait = move |_: &mut _| permits.recv().unwrap_or(ControlFlow::Break(()));
    let running = std::thread::spawn(|| server.run(wait));
    let status = |path| request("GET", &http, path, "").0;
    let live = || serde_json::from_str::<Value>(&request("GET", &http, "/dashboard/live/0", "").1).unwrap();
    let end_tick = |number: u64| {
        tick.send(ControlFlow::Continue(())).unwrap();
        eventually("the tick", || Some(live()).filter(|live| live["ticks"] == number))
    };

    end_tick(1);
    eventually("bad health", || (status("/healthz") == 503).then_some(()));
    assert_eq!([status("/"), status("/stats.json")], [200; 2]);
    assert!(metric(&request("GET", &http, "/metrics", "").1, "krait_tick_age_seconds") >= 2.0);
    end_tick(2);
    assert_eq!(status("/healthz"), 200);
    let after = end_tick(3);
    let stalls = after["history"]["stalls"].as_array().unwrap();
    let dropped: u64 = stalls.iter().map(|stall| stall["dropped_ticks"].as_u64().unwrap()).sum();
    assert!(dropped > 100 && after["dropped_ticks"] == dropped, "{stalls:?}");
    drop(tick);
    assert_eq!(running.join().unwrap().unwrap().ticks, 4);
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
    let drops = ["game", "webtransport"]
        .map(|socket| format!("kernel_dropped_datagrams_total{{socket=\"{socket}\"}}"));
    assert_eq!(drops.map(|series| value(&series)), [0.0; 2]);
    assert!(value("cpu_wait_seconds_total") <= value("uptime_seconds") + value("tick_duration_seconds_sum"));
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
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0, "the oldest makes room");
    assert_eq!(krait.get("/healthz").0, 200);
}

#[test]
fn players_are_found_by_name_account_and_id_with_the_best_match_first() {
    let folder = Folder::with(&[]);
    folder.run("keygen --tokens tokens");
    let krait = folder.serve("--bots 0 --world 100000 --seed 1 --token-key tokens.pub");
    let boot_id = krait.json("/stats.json")["boot_id"].as_str().unwrap().to_owned();
    let accounts = [("Åsa", u64::MAX), ("Åsalind", 7), ("#1", 8), ("7", 9)];
    let mut clients = accounts.map(|(name, account)| {
        let line =
            format!("token --signing-key tokens --boot-id {boot_id} --name {name} --player-id {account}");
        krait.join(name, Some(folder.run(&line).1.trim().to_owned()))
    });
    let mut found = |query: &str| {
        clients.iter_mut().for_each(|client| client.update());
        search(&krait, query.as_bytes()).1["players"].as_array().unwrap().clone()
    };
    for (query, names) in [
        (" åSA ", json!(["Åsa", "Åsalind"])),
        ("LIND", json!(["Åsalind"])),
        ("18446744073709551615", json!(["Åsa"])),
        ("7", json!(["Åsalind", "7"])),
        ("#1", json!(["Åsalind", "#1"])),
        ("nobody", json!([])),
    ] {
        assert_eq!(found(query).iter().map(|each| each["player"]["name"].clone()).collect::<Value>(), names);
    }
    let best = found("#0").remove(0);
    assert_eq!([&best["player"]["account"], &best["link"]["transport"]], ["18446744073709551615", "UDP"]);
    assert!(best["seated"] == true && best["snake"]["head"][1].is_i64() && best["link"]["rtt_us"].is_u64());

    assert_eq!([search(&krait, &[b'a'; 1025]).0, search(&krait, b"\xff").0], [413, 400]);
    assert_eq!(krait.get("/dashboard/players").0, 405);
}

#[test]
fn a_player_who_has_died_and_left_is_still_found() {
    let folder = Folder::with(&[("room.toml", "bots = 0\nworld = 1000\n[rules]\nspeed = 350")]);
    let krait = folder.serve("--config room.toml");
    let mut client = krait.join("Viper", None);
    hear(&mut client, |event| matches!(event, Event::Died(_)).then_some(()));
    client.leave();
    let found = eventually("a death and no seat", || {
        search(&krait, b"vip").1["players"].get(0).filter(|found| found["seated"] == false).cloned()
    });
    assert_eq!([&found["snake"], &found["link"], &found["deaths"][0]["killer"]], [&Value::Null; 3]);
    assert_eq!(found["deaths"], krait.json("/dashboard/live/0")["deaths"]);
    assert_eq!(found["deaths"][0]["cause"], "wall");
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
