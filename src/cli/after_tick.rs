//! What `krait serve` does between ticks: record, report to Agones, and act on signals.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
#[cfg(feature = "agones")]
use krait_server::internals::{Agones, sidecar_port};
use krait_server::recording::Recorder;
use krait_server::{Room, Server, Settings};
use signal_hook::consts::{SIGINT, SIGTERM};

pub struct AfterTick {
    stop: Arc<AtomicBool>,
    /// Set by SIGTERM under Agones, where that is how a pod is asked to finish.
    drain: Arc<AtomicBool>,
    drain_time: Duration,
    drain_deadline: Option<Instant>,
    recorder: Option<Recorder>,
    #[cfg(feature = "agones")]
    agones: Option<Agones>,
}

impl AfterTick {
    pub fn start(settings: &Settings, server: &Server) -> anyhow::Result<Self> {
        let (stop, drain) = (Arc::<AtomicBool>::default(), Arc::<AtomicBool>::default());
        signal_hook::flag::register(SIGINT, stop.clone())?;
        signal_hook::flag::register(SIGTERM, if settings.agones { &drain } else { &stop }.clone())?;

        let room = server.room();
        #[cfg(feature = "agones")]
        let port = settings.agones.then(sidecar_port).transpose()?;
        Ok(Self {
            stop,
            drain,
            drain_time: Duration::from_secs(settings.drain_seconds.into()),
            drain_deadline: None,
            recorder: settings.record.as_deref().map(|path| record(path, room)).transpose()?,
            #[cfg(feature = "agones")]
            agones: port.map(|port| Agones::start(port, room, settings.max_players)).transpose()?,
        })
    }

    pub fn run(&mut self, room: &mut Room) -> ControlFlow<()> {
        if let Some(Err(error)) = self.recorder.as_mut().map(|recorder| recorder.after_tick(room)) {
            tracing::warn!("the recording has stopped, and the game goes on: {error}");
            self.recorder = None;
        }
        if self.drain_deadline.is_none() && self.drain.load(Ordering::Relaxed) {
            tracing::info!("draining: {} players have {:?} to finish", room.player_count(), self.drain_time);
            self.drain_deadline = Some(Instant::now() + self.drain_time);
            room.drain();
        }
        #[cfg(feature = "agones")]
        if let Some(agones) = &self.agones {
            agones.after_tick(room);
        }
        let time_is_up = self.drain_deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if time_is_up || self.stop.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// The recording ends first, since Agones ends the pod once it hears of the shutdown.
    pub fn finish(self) {
        if let Some(Err(error)) = self.recorder.map(Recorder::finish) {
            tracing::warn!("the recording lacks its end: {error}");
        }
        #[cfg(feature = "agones")]
        if let Some(agones) = self.agones {
            agones.shut_down();
        }
    }
}

fn record(path: &Path, room: &Room) -> anyhow::Result<Recorder> {
    // Unhandled, this signal kills a process that meets its limit on a file's size. Handled, the write fails.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    Recorder::create(path, room).with_context(|| format!("cannot record to {}", path.display()))
}
