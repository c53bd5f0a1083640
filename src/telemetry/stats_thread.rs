//! The thread that keeps the run's statistics up to date and writes the room's lines in the log.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender, channel, sync_channel};
use std::time::Duration;

use super::{BackgroundThread, RunStats};
use crate::room::Event;

/// Enough for the largest room to empty in one tick. Beyond it, events go unlogged.
pub(super) const MAX_WAITING_EVENTS: usize = 1 << 16;
/// The thread polls, so that no tick pays for waking it.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct StatsThread {
    events: SyncSender<(u64, Event)>,
    /// Dropping it makes the thread catch up once more and end.
    _running: Sender<()>,
    _thread: BackgroundThread,
}

impl StatsThread {
    pub fn start(stats: Arc<RunStats>) -> io::Result<Self> {
        let ((events, queue), (running, stop)) = (sync_channel(MAX_WAITING_EVENTS), channel());
        let thread = BackgroundThread::start("log", move || {
            while stop.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                catch_up(&stats, &queue);
            }
            catch_up(&stats, &queue);
            Ok(())
        })?;
        Ok(Self { events, _running: running, _thread: thread })
    }

    pub fn push(&self, tick: u64, event: Event) {
        let _ = self.events.try_send((tick, event));
    }
}

fn catch_up(stats: &RunStats, queue: &Receiver<(u64, Event)>) {
    for (tick, event) in queue.try_iter() {
        #[cfg(feature = "http")]
        stats.lock().live.record_event(tick, &event);
        log(tick, &event);
    }
    let line = stats.lock().status.due.take();
    if let Some(line) = line {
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
        Event::Died { player, killer, cause, score, .. } => {
            let killer = killer.as_ref().map(|killer| killer.id.0);
            tracing::debug!(tick, player = player.id.0, ?cause, killer, score, "died");
        }
        Event::Chat { player, team_only, text } => {
            tracing::info!(tick, player = player.id.0, team_only, text, "said")
        }
        Event::Killed { .. } | Event::Message { .. } => {}
    }
}
