//! What `krait serve` does between ticks.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use krait_server::{Room, Server, Settings};
use signal_hook::consts::{SIGINT, SIGTERM};

pub struct Duties {
    stop: Arc<AtomicBool>,
}

impl Duties {
    pub fn start(_settings: &Settings, _server: &Server) -> anyhow::Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, stop.clone())?;
        }
        Ok(Self { stop })
    }

    pub fn after_tick(&mut self, _room: &mut Room) -> ControlFlow<()> {
        if self.stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn finish(self) {}
}
