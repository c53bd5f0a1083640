//! A thread that writes a file or the log, so that the tick never waits for a disk.

use std::io;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

/// How long a stuck file may hold up the exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// Dropping it waits for the work to end, so drop whatever feeds the work first.
pub(crate) struct BackgroundThread {
    name: &'static str,
    ended: Receiver<()>,
}

impl BackgroundThread {
    /// If `work` fails, that is a warning in the log and the game goes on.
    pub fn start(
        name: &'static str,
        work: impl FnOnce() -> io::Result<()> + Send + 'static,
    ) -> io::Result<Self> {
        let (running, ended) = sync_channel(0);
        std::thread::Builder::new().name(name.into()).spawn(move || {
            if let Err(error) = work() {
                tracing::warn!("the {name} has stopped: {error}");
            }
            drop(running);
        })?;
        Ok(Self { name, ended })
    }
}

impl Drop for BackgroundThread {
    fn drop(&mut self) {
        if self.ended.recv_timeout(EXIT_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
            tracing::warn!("the {} is unfinished: its file takes no more", self.name);
        }
    }
}
