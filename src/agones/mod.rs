//! A room as an Agones GameServer. The tick stores three numbers; two threads talk to the sidecar.

mod reporter;
mod sidecar;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::room::Room;
use crate::settings::SettingsError;
use reporter::Reporter;
use sidecar::{Sidecar, Status};

const PORT_VARIABLE: &str = "AGONES_SDK_HTTP_PORT";
const DEFAULT_PORT: u16 = 9358;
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

/// What the tick thread publishes for the reporter.
#[derive(Default)]
struct RoomStatus {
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
}

impl Agones {
    /// For a room that listens already, and has `seats` for players. The sidecar need not be up yet.
    pub fn start(port: u16, room: &Room, seats: u32) -> io::Result<Self> {
        let (sidecar, tick) = (Sidecar::new(port), room.frame().tick());
        let shared = Arc::new(RoomStatus { tick: tick.into(), ..RoomStatus::default() });
        let annotations = vec![
            ("krait-public-key", room.public_key().to_string()),
            ("krait-boot-id", room.boot_id().to_string()),
        ];
        let mut reporter = Reporter::new(sidecar.clone(), annotations, seats.into(), tick);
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
        Ok(Self { shared, sidecar, keep_going, reporter })
    }

    /// Call it after every tick. It only stores three numbers.
    pub fn after_tick(&self, room: &Room) {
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

/// Logs each change of the GameServer's status, which comes some time after the request that causes it.
/// It ends once `shared` is gone.
fn watch(sidecar: &Sidecar, shared: &Weak<RoomStatus>) {
    let mut last = Status::default();
    while shared.strong_count() > 0 {
        let outcome = sidecar.watch(|status| {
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
