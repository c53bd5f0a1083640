//! What `krait serve` does between ticks.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use krait_server::recording::Recorder;
use krait_server::{Room, Server, Settings};
use signal_hook::consts::{SIGINT, SIGTERM};

pub struct Duties {
    stop: Arc<AtomicBool>,
    recorder: Option<Recorder>,
}

impl Duties {
    pub fn start(settings: &Settings, server: &Server) -> anyhow::Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, stop.clone())?;
        }
        let recorder = settings.record.as_deref().map(|path| {
            Recorder::create(path, server.room())
                .with_context(|| format!("cannot record to {}", path.display()))
        });
        Ok(Self { stop, recorder: recorder.transpose()? })
    }

    pub fn after_tick(&mut self, room: &mut Room) -> ControlFlow<()> {
        if let Some(Err(error)) = self.recorder.as_mut().map(|recorder| recorder.after_tick(room)) {
            tracing::warn!("the recording has stopped, and the game goes on: {error}");
            self.recorder = None;
        }
        if self.stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn finish(self) {
        if let Some(Err(error)) = self.recorder.map(Recorder::finish) {
            tracing::warn!("the recording lacks its end: {error}");
        }
    }
}
