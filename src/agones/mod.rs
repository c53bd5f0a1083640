//! A room as an Agones GameServer. The tick stores a few numbers; two threads talk to the sidecar.

mod reporter;
mod sidecar;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::room::Room;
use crate::settings::SettingsError;
use reporter::Reporter;
use sidecar::{GameServer, Sidecar, Status};

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
const DEFAULT_PORT: u16 = 9358;
/// The label that `fleet.yaml` has Agones put on an allocated room that the Fleet no longer wants.
const REPLACED_LABEL: &str = "krait-replaced";
/// Between health pings, and between tries. It is under the shortest health period that a Fleet can have.
const SYNC_INTERVAL: Duration = Duration::from_millis(500);
/// How long an exit waits for a sidecar that does not answer.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(3);

/// The sidecar's port, from the variable that Agones sets.
pub fn sidecar_port() -> Result<u16, SettingsError> {
    let Some(text) = std::env::var_os(PORT_VARIABLE) else { return Ok(DEFAULT_PORT) };
    let port = text.to_str().and_then(|text| text.trim().parse().ok()).filter(|&port| port != 0);
    port.ok_or_else(|| SettingsError::Impossible {
        key: PORT_VARIABLE.into(),
        problem: format!("is {text:?}, but must be a port from 1 to 65535"),
    })
}

/// What the threads tell each other.
#[derive(Default)]
struct RoomStatus {
    /// Keys and values, which never change.
    annotations: Vec<(&'static str, String)>,
    /// These three are what the watch has seen.
    stored_draining: Mutex<Option<bool>>,
    has_stored_annotations: AtomicBool,
    is_replaced: AtomicBool,
    /// The rest are from the tick.
    seats: AtomicU64,
    tick: AtomicU64,
    players: AtomicU64,
    draining: AtomicBool,
}

/// Keeps the sidecar informed until [`Agones::shut_down`].
pub struct Agones {
    shared: Arc<RoomStatus>,
    sidecar: Sidecar,
    /// Dropping it ends the reporter's thread.
    keep_going: SyncSender<()>,
    reporter: JoinHandle<()>,
    has_deadline: bool,
}

impl Agones {
    /// For a room that listens already. The sidecar need not be up yet.
    pub fn start(port: u16, room: &Room) -> io::Result<Self> {
        let (sidecar, tick) = (Sidecar::new(port), room.frame().tick());
        let annotations = vec![
            ("krait-public-key", room.public_key().to_string()),
            ("krait-boot-id", room.boot_id().to_string()),
        ];
        let seats = u64::from(room.settings().max_players).into();
        let shared = Arc::new(RoomStatus { annotations, seats, tick: tick.into(), ..RoomStatus::default() });
        let mut reporter = Reporter::new(sidecar.clone(), tick);
        let (keep_going, stopped) = mpsc::sync_channel(0);

        let (watcher, watched) = (sidecar.clone(), Arc::downgrade(&shared));
        thread::Builder::new().name("agones-watch".into()).spawn(move || watch(&watcher, &watched))?;
        let reported = shared.clone();
        let reporter = thread::Builder::new().name("agones".into()).spawn(move || {
            reporter.sync(&reported);
            while stopped.recv_timeout(SYNC_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                reporter.sync(&reported);
            }
        })?;
        Ok(Self { shared, sidecar, keep_going, reporter, has_deadline: false })
    }

    /// Call it after every tick. It drains the room once that `is_terminated`, or the Fleet has replaced it.
    pub fn after_tick(&mut self, room: &mut Room, is_terminated: bool) {
        if !self.has_deadline && (is_terminated || self.shared.is_replaced.load(Relaxed)) {
            let seconds = room.settings().drain_seconds;
            tracing::info!("draining: {} players have {seconds} s to finish", room.player_count());
            room.drain_within(Duration::from_secs(seconds.into()));
            self.has_deadline = true;
        }
        self.shared.seats.store(room.settings().max_players.into(), Relaxed);
        self.shared.tick.store(room.frame().tick(), Relaxed);
        self.shared.players.store(room.player_count() as u64, Relaxed);
        self.shared.draining.store(room.is_draining(), Relaxed);
    }

    /// Asks Agones to end the pod. It is the last thing that the sidecar hears.
    pub fn shut_down(self) {
        let start = Instant::now();
        drop(self.keep_going);
        let _ = self.reporter.join();
        while let Err(error) = self.sidecar.post("shutdown") {
            if start.elapsed() >= SHUTDOWN_TIMEOUT {
                return tracing::warn!("cannot tell Agones of the shutdown: {error}");
            }
            thread::sleep(SYNC_INTERVAL);
        }
    }
}

/// Follows the GameServer as Agones has stored it, which is some time after the request that changes it.
/// It ends once `shared` is gone.
fn watch(sidecar: &Sidecar, shared: &Weak<RoomStatus>) {
    let mut last = Status::default();
    while shared.strong_count() > 0 {
        let outcome = sidecar.watch(|GameServer { status, object_meta }| {
            if let Some(shared) = shared.upgrade() {
                let is_stored = shared
                    .annotations
                    .iter()
                    .all(|(key, value)| object_meta.own_annotation(key) == Some(value));
                shared.has_stored_annotations.store(is_stored, Relaxed);
                *shared.stored_draining.lock().unwrap_or_else(PoisonError::into_inner) = object_meta
                    .labels
                    .get("agones.dev/sdk-krait-draining")
                    .and_then(|value| value.parse().ok());
                shared.is_replaced.store(
                    object_meta.labels.get(REPLACED_LABEL).is_some_and(|value| value == "true"),
                    Relaxed,
                );
            }
            if status != last {
                let port = status.ports.first().map_or(0, |port| port.port);
                let (state, address) = (status.state.escape_debug(), status.address.escape_debug());
                tracing::info!("Agones has this room as {state}, at {address} port {port}");
                last = status;
            }
        });
        if let Err(error) = outcome {
            tracing::debug!("cannot watch Agones: {error}");
        }
        thread::sleep(SYNC_INTERVAL);
    }
}
