//! The workloads, in the order that they run: each beside what it is compared with.

use serde_json::Value;

use crate::programs::Programs;
use crate::server_under_load::RoomTrial;

pub const SWEPT_SNAKES: [u32; 6] = [600, 2000, 10_000, 30_000, 60_000, 100_000];
pub const SWEPT_CLIENTS: [u32; 5] = [250, 1000, 2000, 3000, 4000];
/// 600 ticks of 600 snakes take some 20 ms, which one interruption spoils, so a round has many.
const BRIEF_TRIAL_RUNS: usize = 9;
/// What an open dashboard asks for in a second, and a scrape.
const WATCHED_ROUTES: &[&str] =
    &["/dashboard/live/0", "/dashboard/map/0/0/65000", "/dashboard/map/0/0/65000", "/metrics"];

/// The trials that `--quick` runs: those behind the targets that tuning moves most.
pub const QUICK: &[&str] = &[
    "full-10000",
    "old-full-10000",
    "full-30000",
    "full-2000-clients",
    "floor-2000",
    "full-3000-clients",
    "full-clean",
    "full-lossy",
    "simulate-100000",
    "twins-100000",
    "parallel-100000",
    "floor-3000",
    "serve-3000",
    "parallel-3000",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Group {
    /// The full room, beside the first release
    Full,
    /// Memory, bytes and mixed versions in the full room
    FullOnce,
    /// The simulation alone, in the sparse room
    World,
    /// A server under thousands of clients
    Network,
    /// A thousand clients over each transport
    Web,
    /// What threads, a dashboard and a recording cost
    Overheads,
    /// Bytes to a client
    Bytes,
    /// Bytes to a client in a room that has been played for ten minutes
    Aged,
    /// Tick time against snakes and clients, for the plots
    Sweeps,
}

impl Group {
    pub fn is_repeated(self) -> bool {
        matches!(self, Self::Full | Self::World | Self::Network | Self::Web | Self::Overheads)
    }
}

enum Work {
    /// A command line that prints JSON.
    Command(String),
    /// The same command in two processes at once. The slower one counts.
    Twins(String),
    Room(RoomTrial),
}

pub struct Trial {
    pub group: Group,
    pub name: String,
    work: Work,
}

impl Trial {
    pub fn run(&self, programs: &Programs) -> anyhow::Result<Value> {
        match &self.work {
            Work::Command(line) => programs.start(line, None)?.json(),
            Work::Twins(line) => {
                let (one, other) = (programs.start(line, None)?, programs.start(line, None)?);
                let median = |json: &Value| json["tick_us"]["p50"].as_f64().unwrap_or(f64::NAN);
                Ok(std::cmp::max_by(one.json()?, other.json()?, |one, other| {
                    median(one).total_cmp(&median(other))
                }))
            }
            Work::Room(room) => room.run(programs),
        }
    }
}

pub fn all() -> Vec<Trial> {
    use Group::*;
    use Work::{Command, Room, Twins};
    let simulate = |flags: &str| Command(format!("krait simulate --json {flags}"));
    let room = |server: &str, clients| RoomTrial {
        server: server.into(),
        clients,
        seconds: 8,
        ..RoomTrial::default()
    };
    // The world that gives each of the clients the room that 4,000 have in 42,000 px.
    let players_only = |clients: u32| {
        let world = (42_000.0 * (f64::from(clients) / 4000.0).sqrt()) as u32;
        let server = format!("--bots 0 --max-players {clients} --world {world} --threads 1");
        RoomTrial { pinned: true, ..room(&server, clients) }
    };
    let three_thousand =
        |threads| room(&format!("--bots 0 --max-players 3000 --world 36000 --threads {threads}"), 3000);
    let ten_thousand_bots = room("--bots 10000 --world 65000", 0);
    let default_room = RoomTrial { seconds: 30, ..room("", 100) };

    let mut trials = Vec::new();
    let mut add =
        |group: Group, name: &str, work: Work| trials.push(Trial { group, name: name.into(), work });
    for (group, name, trial) in full_room_trials() {
        add(group, name, Room(trial));
    }
    add(Full, "floor-2000", Command("udp_floor 2000".into()));

    add(World, "node-600", Command("node simple_room.mjs 600".into()));
    for _ in 0..BRIEF_TRIAL_RUNS {
        add(World, "simulate-600", simulate("--snakes 600 --threads 1"));
        add(World, "old-simulate-600", Command("old-krait simulate --json --snakes 600 --threads 1".into()));
        add(World, "aged-600", simulate("--snakes 600 --threads 1 --warm-up 36000"));
        add(World, "short-600", simulate("--snakes 600 --threads 1 --world 64000"));
        add(World, "long-600", simulate("--snakes 600 --threads 1 --world 64000 --segments 400"));
    }
    add(World, "simulate-100000", simulate("--snakes 100000 --threads 1"));
    add(
        World,
        "old-simulate-100000",
        Command("old-krait simulate --json --snakes 100000 --threads 1".into()),
    );
    add(World, "twins-100000", Twins("krait simulate --json --snakes 100000 --threads 1".into()));
    add(World, "parallel-100000", simulate("--snakes 100000 --threads 2"));
    add(World, "simulate-10000", simulate("--snakes 10000 --threads 1"));
    add(World, "node-10000", Command("node simple_room.mjs 10000 12 6".into()));

    add(Network, "floor-3000", Command("udp_floor 3000".into()));
    add(Network, "serve-3000", Room(three_thousand(1)));
    add(Network, "old-serve-3000", Room(three_thousand(1).on_first_release()));
    add(Network, "parallel-3000", Room(RoomTrial { swarm_yields: true, ..three_thousand(2) }));
    add(Network, "serve-4000", Room(players_only(4000)));
    add(Network, "mixed", Room(room("--bots 30000 --world 115000", 1000)));
    add(Network, "crowd", Room(RoomTrial { swarm: "--pattern crowd --verify", age_s: 40, ..room("", 1000) }));

    for web_transport in [None, Some("webtransport"), Some("websocket")] {
        let trial = RoomTrial { web_transport, ..players_only(1000) };
        add(Web, &format!("{}-1000", web_transport.unwrap_or("udp")), Room(trial));
    }

    add(Overheads, "one-thread", Room(room("--threads 1", 100)));
    add(Overheads, "all-threads", Room(room("", 100)));
    add(Overheads, "recorded", Room(RoomTrial { recorded: true, ..room("", 100) }));
    add(Overheads, "unwatched", Room(ten_thousand_bots.clone()));
    add(Overheads, "watched", Room(RoomTrial { polled: WATCHED_ROUTES, ..ten_thousand_bots }));

    add(Bytes, "clean", Room(default_room.clone()));
    add(Bytes, "lossy", Room(RoomTrial { swarm: "--delay 50 --loss 5", ..default_room.clone() }));
    add(Aged, "aged", Room(RoomTrial { age_s: 600, ..default_room }));

    for (snakes, threads) in SWEPT_SNAKES.into_iter().flat_map(|snakes| [(snakes, 1), (snakes, 2)]) {
        let flags = format!("--snakes {snakes} --threads {threads}");
        add(Sweeps, &format!("snakes-{snakes}-threads-{threads}"), simulate(&flags));
    }
    for clients in SWEPT_CLIENTS {
        add(Sweeps, &format!("clients-{clients}"), Room(players_only(clients)));
    }
    trials
}

fn full_room_trials() -> Vec<(Group, &'static str, RoomTrial)> {
    use Group::{Full, FullOnce};
    let full = |world_px: u32, server: String| RoomTrial {
        server,
        full_room_px: Some(world_px),
        seconds: 8,
        ..RoomTrial::default()
    };
    // Each has the area that 10,000 have in 65,000 px. Ten seconds in, the first deaths have left their food.
    let bots = |count: u32, threads: u32| {
        let world_px = (65_000.0 * (f64::from(count) / 10_000.0).sqrt()) as u32;
        RoomTrial { age_s: 8, ..full(world_px, format!("--bots {count} --threads {threads}")) }
    };
    let clients = |clients: u32, world_px: u32| RoomTrial {
        clients,
        pinned: true,
        ..full(world_px, format!("--max-players {clients} --threads 1"))
    };
    let hundred = |swarm| RoomTrial { clients: 100, swarm, seconds: 30, ..full(16_000, String::new()) };
    let in_mode = |mode: &str, trial: RoomTrial| RoomTrial {
        server: format!("{} --mode {mode}", trial.server),
        ..trial
    };
    let brief = |trial| RoomTrial { age_s: 0, seconds: 1, ..trial };
    vec![
        (Full, "full-10000", bots(10_000, 1)),
        (Full, "teams-10000", in_mode("teams", bots(10_000, 1))),
        (Full, "royale-10000", in_mode("royale", bots(10_000, 1))),
        (Full, "old-full-10000", bots(10_000, 1).on_first_release()),
        (Full, "full-30000", bots(30_000, 2)),
        (FullOnce, "full-1000", bots(1000, 1)),
        (FullOnce, "fed-10000", brief(bots(10_000, 1))),
        (FullOnce, "unfed-10000", brief(RoomTrial { without_food: true, ..bots(10_000, 1) })),
        (
            FullOnce,
            "bare-65000",
            brief(RoomTrial { without_food: true, ..full(65_000, "--bots 0 --threads 1".into()) }),
        ),
        (
            FullOnce,
            "bare-process",
            brief(RoomTrial { without_food: true, ..full(2000, "--bots 0 --threads 1".into()) }),
        ),
        (FullOnce, "full-clean", hundred("")),
        (FullOnce, "full-lossy", hundred("--delay 50 --loss 5")),
        (FullOnce, "old-full-clean", hundred("").on_first_release()),
        (FullOnce, "full-verified", RoomTrial { seconds: 5, ..hundred("--verify --delay 50 --loss 5") }),
        (FullOnce, "full-version-1", RoomTrial { old_swarm: true, seconds: 5, ..hundred("--verify") }),
        (Full, "full-3000-clients", clients(3000, 36_000)),
        (Full, "old-full-2000-clients", clients(2000, 30_000).on_first_release()),
        (Full, "teams-2000-clients", in_mode("teams", clients(2000, 30_000))),
        (Full, "full-2000-clients", clients(2000, 30_000)),
    ]
}
