//! What `krait serve` does between ticks: record, report to Agones, and stop when a signal says so.

use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use krait_server::internals::OutputFile;
#[cfg(feature = "agones")]
use krait_server::internals::{Agones, sidecar_port};
use krait_server::recording::Recorder;
use krait_server::{Room, Server, Settings};
use signal_hook::consts::{SIGINT, SIGTERM};

/// The most recordings of one room, which gets another with each restart.
const MAX_RECORDINGS: u32 = 100_000;

#[derive(Default)]
pub struct AfterTick {
    interrupted: Arc<AtomicBool>,
    terminated: Arc<AtomicBool>,
    /// Until the recorder begins.
    recording: Option<OutputFile>,
    recorder: Option<Recorder>,
    #[cfg(feature = "agones")]
    sidecar_port: Option<u16>,
    #[cfg(feature = "agones")]
    agones: Option<Agones>,
}

impl AfterTick {
    /// Does all that may refuse the start.
    pub fn prepare(settings: &Settings) -> anyhow::Result<Self> {
        let after_tick = Self {
            recording: settings
                .record
                .as_deref()
                .map(|path| open_recording(path, settings.state.is_some()))
                .transpose()?,
            #[cfg(feature = "agones")]
            sidecar_port: settings.agones.then(sidecar_port).transpose()?,
            ..Self::default()
        };
        signal_hook::flag::register(SIGINT, after_tick.interrupted.clone())?;
        signal_hook::flag::register(SIGTERM, after_tick.terminated.clone())?;
        // Unhandled, this signal kills a process that meets its limit on a file's size. Handled, the write fails.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
        Ok(after_tick)
    }

    pub fn begin(&mut self, server: &Server) -> anyhow::Result<()> {
        if let Some(file) = self.recording.take() {
            self.recorder = Some(Recorder::start(file.begin()?, server.room()).context("cannot record")?);
        }
        #[cfg(feature = "agones")]
        if let Some(port) = self.sidecar_port {
            self.agones = Some(Agones::start(port, server.room())?);
        }
        Ok(())
    }

    pub fn run(&mut self, room: &mut Room) -> ControlFlow<()> {
        if let Some(Err(error)) = self.recorder.as_mut().map(|recorder| recorder.after_tick(room)) {
            tracing::warn!("the recording has stopped, and the game goes on: {error}");
            self.recorder = None;
        }
        #[cfg(feature = "agones")]
        if let Some(agones) = &mut self.agones {
            // SIGTERM is how a pod is asked to finish.
            agones.after_tick(room, self.terminated.swap(false, Ordering::Relaxed));
            return self.flow();
        }
        if self.terminated.load(Ordering::Relaxed) {
            room.suspend();
        }
        self.flow()
    }

    fn flow(&self) -> ControlFlow<()> {
        if self.interrupted.load(Ordering::Relaxed) {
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

/// A recording is never overwritten. A room that `restarts` with the same settings goes on in `game.2.krait`, and so on.
fn open_recording(first: &Path, restarts: bool) -> anyhow::Result<OutputFile> {
    let numbered = |number: u32| {
        first.with_extension(number.to_string()).with_added_extension(first.extension().unwrap_or_default())
    };
    let (mut path, mut later) = (first.to_owned(), (2..=MAX_RECORDINGS).filter(|_| restarts).map(numbered));
    loop {
        match (OutputFile::create_new(&path), later.next()) {
            (Err(error), Some(next)) if error.kind() == ErrorKind::AlreadyExists => path = next,
            (opened, _) => return opened.with_context(|| format!("cannot record to {}", path.display())),
        }
    }
}
