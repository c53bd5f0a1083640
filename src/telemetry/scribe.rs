//! The thread that keeps the chronicle up to date and writes the room's lines in the log.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::time::Duration;

use super::{Chronicle, Worker};
use crate::room::Event;

/// Enough for the largest room to empty in one tick. Beyond it, events go unlogged.
pub(super) const MAX_WAITING_EVENTS: usize = 1 << 16;
/// The scribe looks for work, so that no tick pays for waking it.
const ROUND: Duration = Duration::from_millis(100);

pub(super) struct Scribe {
    events: SyncSender<(u64, Event)>,
    /// Dropping it starts the last round.
    _running: Sender<()>,
    _worker: Worker,
}

impl Scribe {
    pub fn start(chronicle: Arc<Chronicle>) -> io::Result<Self> {
        let ((events, inbox), (running, stop)) = (sync_channel(MAX_WAITING_EVENTS), channel());
        let worker = Worker::start("log", move || {
            while stop.recv_timeout(ROUND) == Err(RecvTimeoutError::Timeout) {
                round(&chronicle, &inbox);
            }
            round(&chronicle, &inbox);
            Ok(())
        })?;
        Ok(Self { events, _running: running, _worker: worker })
    }

    pub fn note(&self, tick: u64, event: Event) {
        let _ = self.events.try_send((tick, event));
    }
}

fn round(chronicle: &Chronicle, inbox: &Receiver<(u64, Event)>) {
    for (tick, event) in inbox.try_iter() {
        chronicle.note(tick, &event);
        log(tick, &event);
    }
    if let Some(line) = chronicle.take_status_line() {
        tracing::info!("{line}");
    }
}

fn log(tick: u64, event: &Event) {
    match event {
        Event::Joined { player } => {
            let (name, address) = (player.name.as_str(), player.address);
            tracing::info!(tick, player = player.id.0, account = player.account, name, %address, "joined");
        }
        Event::Resumed { player } => tracing::info!(tick, player = player.id.0, "resumed"),
        Event::Left { player, reason, score } => {
            let (name, reason) = (player.name.as_str(), reason.name());
            tracing::info!(tick, player = player.id.0, account = player.account, name, reason, score, "left");
        }
        Event::Died { player, killer, cause, score } => {
            let killer = killer.as_ref().map(|killer| killer.id.0);
            tracing::debug!(tick, player = player.id.0, ?cause, killer, score, "died");
        }
        Event::Killed { .. } | Event::Message { .. } => {}
    }
}
