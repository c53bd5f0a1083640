//! One measurement of a real server under a real swarm, on loopback.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Context;
use serde_json::{Value, json};

use crate::programs::Programs;

/// After the last join, views fill and ghosts turn solid before the server's CPU is counted.
const SETTLE_S: u64 = 2;
const RECORDING: &str = "game.krait";

#[derive(Clone, Debug, Default)]
pub struct RoomTrial {
    /// Flags of `krait serve`.
    pub server: String,
    /// The side of the world, where it is the full room.
    pub full_room_px: Option<u32>,
    /// Leaves out that room's food, to tell the memory of pellets from that of snakes.
    pub without_food: bool,
    /// Whether the server and the swarm are the first release's.
    pub old_server: bool,
    pub old_swarm: bool,
    /// No swarm runs without any.
    pub clients: u32,
    /// That of the swarm, where it connects as browsers do.
    pub web_transport: Option<&'static str>,
    /// Flags of `krait-swarm`.
    pub swarm: &'static str,
    /// How long the room plays before the measured seconds. Without clients both are in the game's time, so that a
    /// server that falls behind is measured over the same part of the game.
    pub age_s: u64,
    pub seconds: u64,
    /// Whether the server and the swarm have a core each.
    pub pinned: bool,
    /// Whether the swarm gives way to the server. Otherwise it keeps one of two cores, and a second thread gains nothing.
    pub swarm_yields: bool,
    /// Routes that are fetched in turn, evenly spaced over each second.
    pub polled: &'static [&'static str],
    pub recorded: bool,
}

impl RoomTrial {
    pub fn on_first_release(self) -> Self {
        Self { old_server: true, old_swarm: true, ..self }
    }

    /// Gives the server's `report`, the `swarm`'s, and figures for the measured seconds alone.
    pub fn run(&self, programs: &Programs) -> anyhow::Result<Value> {
        let Self { server: flags, clients, swarm: swarm_flags, seconds, .. } = self;
        let record = if self.recorded { format!("--record {RECORDING}") } else { String::new() };
        let config = self.full_room_px.map(|px| programs.full_room(px, !self.without_food)).transpose()?;
        let config = config.map(|file| format!("--config {file}")).unwrap_or_default();
        let [old_server, old_swarm] =
            [self.old_server, self.old_swarm].map(|old| if old { "old-" } else { "" });
        let common = "--bind 127.0.0.1:0 --http 127.0.0.1:0 --seed 1 --report report.json";
        let web = self.web_transport.map_or("", |_| "--web 127.0.0.1:0");
        let line = format!("{old_server}krait serve {common} {config} {flags} {record} {web}");
        let mut server = programs.start(&line, self.pinned.then_some(0))?;
        let listening = server.await_result("listening")?;
        server.await_log("")?;
        let address =
            |name: &str| listening.split(' ').find_map(|word| word.strip_prefix(name)).context("no address");
        let http = address("http=")?;
        let target = match self.web_transport {
            Some(transport) => format!("{} --transport {transport}", address("web=")?),
            None => address("udp=")?.to_owned(),
        };
        let get = |route: &str| {
            anyhow::Ok(ureq::get(format!("http://{http}{route}")).call()?.body_mut().read_to_vec()?)
        };
        let stats = || anyhow::Ok(serde_json::from_slice::<Value>(&get("/stats.json")?)?);

        sleep(Duration::from_secs(1));
        let empty_kb = server.peak_kb().context("the server has gone")?;
        let wait_s = self.age_s + SETTLE_S;
        let priority = if self.swarm_yields { "chrt --idle 0" } else { "" };
        let line = format!(
            "{priority} {old_swarm}krait-swarm {target} --json --clients {clients} --seconds {} {swarm_flags}",
            wait_s + seconds + 1
        );
        let dialled = Instant::now();
        let mut swarm =
            (*clients > 0).then(|| programs.start(&line, self.pinned.then_some(1))).transpose()?;
        swarm.as_mut().map(|swarm| swarm.await_log("measuring")).transpose()?;
        let joined_in_s = dialled.elapsed().as_secs_f64();
        let await_tick = |tick: u64| {
            while *clients == 0 && total(&stats()?, "/ticks") < tick as f64 {
                sleep(Duration::from_millis(250));
            }
            anyhow::Ok(())
        };
        sleep(Duration::from_secs(wait_s));
        await_tick(60 * wait_s)?;

        let recorded_bytes = || std::fs::metadata(programs.scratch(RECORDING)).map_or(0, |file| file.len());
        let (before, bytes_before, cpu_before, start) =
            (stats()?, recorded_bytes(), server.cpu()?, Instant::now());
        let pause = Duration::from_secs(1) / self.polled.len().max(1) as u32;
        let mut routes = self.polled.iter().cycle();
        while start.elapsed().as_secs() < *seconds {
            routes.next().map(|route| get(route)).transpose()?;
            sleep(pause);
        }
        await_tick(60 * (wait_s + seconds))?;
        let elapsed_s = start.elapsed().as_secs_f64();
        let cpu_cores = (server.cpu()? - cpu_before).as_secs_f64() / elapsed_s;
        let (after, recorded) = (stats()?, recorded_bytes() - bytes_before);
        let full_kb = server.peak_kb().context("the server has gone")?;

        let swarm = swarm.map(|swarm| swarm.json()).transpose()?;
        server.interrupt()?;
        if self.recorded {
            std::fs::remove_file(programs.scratch(RECORDING))?;
        }
        let report: Value = serde_json::from_slice(&std::fs::read(programs.scratch("report.json"))?)?;

        // The statistics are published now and then, so their own count of ticks is the clock for them.
        let gained = |pointer: &str| total(&after, pointer) - total(&before, pointer);
        let played_s = (gained("/ticks") + gained("/dropped_ticks")) / 60.0;
        let clients = f64::from(*clients);
        Ok(json!({
            "cpu_cores": cpu_cores,
            "cpu_us_per_tick": cpu_cores * 1e6 * played_s / gained("/ticks"),
            "joined_in_s": joined_in_s,
            "peak_kb": full_kb,
            "cpu_us_per_snapshot": cpu_cores * 1e6 * played_s / gained("/snapshots_sent"),
            "down_bytes_per_client_s": gained("/down_bytes") / played_s / clients,
            "dropped_percent": 100.0 * gained("/dropped_ticks") / (60.0 * played_s),
            "kb_per_client": (full_kb - empty_kb) as f64 / clients,
            "recorded_kb_per_s": recorded as f64 / 1000.0 / elapsed_s,
            "tick_mean_us": total(&report, "/phase_mean_us"),
            "report": report,
            "swarm": swarm,
        }))
    }
}

/// A number, or the sum of an object's numbers.
fn total(json: &Value, pointer: &str) -> f64 {
    match json.pointer(pointer) {
        Some(Value::Object(parts)) => parts.values().filter_map(Value::as_f64).sum(),
        number => number.and_then(Value::as_f64).unwrap_or(f64::NAN),
    }
}
